package forest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/store/memory"
)

func TestASignInCodeWorksOnceOnAnyServerUntilItOrItsMakerEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data, ctx := memory.New(), t.Context()
		first, second := join(t, data, 0).service, join(t, data, 0).service
		admin := must(first.Session(ctx, must(first.EnsureAdmin(ctx, ""))))
		refused := func(code string) bool {
			_, _, err := must(second.Session(ctx, "")).SignIn(ctx, code)
			return fault.Is(err, fault.NotFound)
		}
		used, late := must(admin.CreateSignIn(ctx)), must(admin.CreateSignIn(ctx))
		same(t, "refusals of the first and the second use", []bool{refused(used), refused(used)}, []bool{false, true})
		time.Sleep(forest.SignInLife)
		same(t, "refusal of an expired code", refused(late), true)
		orphan := must(admin.CreateSignIn(ctx))
		if err := admin.RevokeToken(ctx, admin.Token().ID); err != nil {
			t.Fatal(err)
		}
		same(t, "refusal of a revoked token's code", refused(orphan), true)
	})
}
