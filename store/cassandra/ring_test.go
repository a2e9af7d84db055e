package cassandra

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/store"
)

// ringOf gives members, written address/centre/rack, the tokens 0, 10, 20 and so on in turn.
func ringOf(replication Replication, order string) *Ring {
	var members []Member
	for i, text := range strings.Fields(order) {
		part := strings.Split(text, "/")
		at := slices.IndexFunc(members, func(m Member) bool { return m.Address == part[0] })
		if at < 0 {
			at, members = len(members), append(members, Member{Address: part[0], Datacenter: part[1], Rack: part[2]})
		}
		members[at].Tokens = append(members[at].Tokens, int64(10*i))
	}
	return NewRing("k", members, replication)
}

func TestReplicasFollowTheStrategy(t *testing.T) {
	simple, three := Replication{Simple: 2}, Replication{ByCentre: map[string]int{"x": 3}}
	for _, c := range []struct {
		name        string
		replication Replication
		order       string
		token       int64
		want        string
	}{
		{"a token belongs to the node that has it", simple, "a/x/1 b/x/1 c/x/1", 10, "bc"},
		{"the next belongs to the next", simple, "a/x/1 b/x/1 c/x/1", 11, "ca"},
		{"the ring wraps", simple, "a/x/1 b/x/1 c/x/1", 21, "ab"},
		{"a node counts once", simple, "a/x/1 a/x/1 b/x/1 c/x/1", 0, "ab"},
		{"SimpleStrategy ignores racks and centres", simple, "a/x/1 b/x/1 c/x/2 d/y/1", 0, "ab"},
		{"too few nodes", three, "a/x/1 b/x/1", 0, "ab"},
		{"a rack each", three, "a/x/1 b/x/1 c/x/2 d/x/2 e/x/3", 0, "ace"},
		{"too few racks", three, "a/x/1 b/x/1 c/x/1 d/x/2", 0, "abd"},
		{"a centre without copies", three, "a/y/1 b/x/1", 0, "b"},
		{"each centre by itself", Replication{ByCentre: map[string]int{"x": 2, "y": 1}}, "a/x/1 b/y/1 c/y/1 d/x/1 e/x/1", 0, "adb"},
	} {
		ring, got := ringOf(c.replication, c.order), ""
		for _, i := range ring.Replicas(c.token) {
			got += ring.Members[i].Address
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestSharesMatchWhereRandomTokensGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for nodes := 1; nodes <= 8; nodes++ {
		members := make([]Member, nodes)
		for i := range members {
			members[i] = Member{Address: string(rune('a' + i)), Datacenter: "xy"[i%2:][:1], Rack: "123"[random.IntN(3):][:1]}
			for range nodes {
				members[i].Tokens = append(members[i].Tokens, int64(random.Uint64()))
			}
		}
		ring, counted := NewRing("k", members, Replication{ByCentre: map[string]int{"x": 2, "y": 1}}), make([]float64, nodes)
		for range 50_000 {
			for _, i := range ring.Replicas(int64(random.Uint64())) {
				counted[i] += 1.0 / 50_000
			}
		}
		if shares := ring.Shares(); !slices.EqualFunc(shares, counted, func(a, b float64) bool { return math.Abs(a-b) < 0.01 }) {
			t.Errorf("shares are %v, and counted %v", shares, counted)
		}
	}
}

func TestTokensAreCassandras(t *testing.T) {
	_, address := plainNode(t)
	s, forest, random := open(t, commonURL(address)+"&namespace=tokens"), uuid.New(), rand.NewChaCha8([32]byte{})
	check := func(p Partition, columns string, values ...any) {
		t.Helper()
		where := strings.ReplaceAll(columns, ",", " = ? AND") + " = ?"
		var token int64
		must(t, s.session.Query("SELECT token("+columns+") FROM "+p.Table+" WHERE "+where, append([]any{s.forestColumn(forest)}, values...)...).Scan(&token))
		if token != p.Token {
			t.Errorf("%+v has the token %d", p, token)
		}
	}
	for range 20 {
		var node store.Key
		_, _ = random.Read(node.UUID[:])
		_, _ = random.Read(node.Hash[:])
		block := store.Key{Hash: node.Hash}
		must(t, s.Put(t.Context(), forest, []store.Object{{Key: node, Data: []byte{1}}, {Key: block, Data: []byte{1}}}))
		must(t, s.SetLatest(t.Context(), forest, []store.Latest{{UUID: node.UUID, Version: node.Hash, Seq: 1}}))
		check(s.ObjectPartition(forest, node), "forest, node, version", node.UUID[:], node.Hash[:])
		check(s.ObjectPartition(forest, block), "forest, hash", node.Hash[:])
		check(s.LatestPartition(forest, node.UUID), "forest, node", node.UUID[:])
	}
}

func TestReadingARingCreatesNothing(t *testing.T) {
	_, address := plainNode(t)
	for range 2 {
		if _, err := ReadRing(t.Context(), "cassandra://"+address+"/treecms_test_absent"+patient); !fault.Is(err, fault.NotFound) {
			t.Fatalf("ReadRing = %v", err)
		}
	}
}
