package tree

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestUnquoteAgreesWithTheJSONDecoder(t *testing.T) {
	parts := []string{"a", "n", "é", "😀", `\n`, `\"`, `\\`, `\t`, `\r`, `\b`, `\f`, `\/`, `\u0001`, `\ud83d\ude00`, `\x`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var inner strings.Builder
		for range random.IntN(6) {
			inner.WriteString(parts[random.IntN(len(parts))])
		}
		value, want := `"`+inner.String()+`"`, ""
		err := json.Unmarshal([]byte(value), &want)
		if got, ok := Unquote(value); got != want || ok != (err == nil) {
			t.Fatalf("Unquote(%s) = %q, %t; want %q, %v", value, got, ok, want, err)
		}
	}
}
