package resolver_test

import (
	"fmt"
	"testing"
	"time"

	"treecms/store"
	"treecms/store/memory"
)

// lagging makes a server trust the published head that it has read for the whole of a test.
type lagging struct{ store.Store }

func (lagging) Lease() time.Duration { return time.Hour }

func TestACursorFromAServerThatIsAheadNeverLeadsBackwards(t *testing.T) {
	const root = `tree(name:"site"){root{%s}}`
	const cursor = `pageInfo{next:endCursor}`
	for name, c := range map[string]struct{ fields, want string }{
		"children":    {fmt.Sprintf(root, `children(first:1%s){nodes{path}`+cursor+`}`), `"path":"/c"`},
		"descendants": {fmt.Sprintf(root, `descendants(first:1%s){nodes{path}`+cursor+`}`), `"path":"/c"`},
		"history":     {`history(first:1%s){nodes{id}` + cursor + `}`, `"nodes":[{"id"`},
		"sync":        {`sync(first:2%s){nodes{path} next:token}`, `"nodes":[{"path":"/c"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			data := memory.New()
			ahead := newSiteIn(t, data, "a", "b")
			const publish = `mutation{publish(forest:"f"){revision{id}}}`
			old := field[string](t, ahead.run(publish, nil), "id")
			behind := serve(t, lagging{data})
			const revision = `{forest(name:"f"){revision{id}}}`
			expect(t, behind.run(revision, nil), old)
			ahead.edit(`{remove:{node:{path:"site:/b"}}}`, "revision{id}")
			ahead.add("c")
			ahead.run(publish, nil)
			expect(t, behind.run(revision, nil), old)

			query, argument := `{forest(name:"f"){`+c.fields+`}}`, ",after:%q"
			if name == "sync" {
				argument = ",token:%q"
			}
			next := field[string](t, ahead.run(fmt.Sprintf(query, ""), nil), "next")
			expect(t, behind.run(fmt.Sprintf(query, fmt.Sprintf(argument, next)), nil), c.want)
		})
	}
}
