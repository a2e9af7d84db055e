package frontmatter

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestTheQuickReaderAgreesWithTheLibraryOrDeclines(t *testing.T) {
	starts := []string{"a: ", "b: ", "c-d:  ", "null: ", "e:", "f:", "- ", "  - ", " ", "#", ""}
	parts := strings.Split(`x|two words|7|0|012|3.10|1e3|2024-1-2|2024-01-02T03:04:05Z|1_00-2|true|True|null|~|no|é|/a/b|"q"|'s'|"a\n"|'\'|[x, 1]|["a,b"]|{"k":[1.50,null]}|[]|[|]|,|:| |#|"|'|-|&|*|?|%|\`, "|")
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 50_000 {
		text := "\n"
		for range 1 + random.IntN(3) {
			text += starts[random.IntN(len(starts))]
			for range random.IntN(4) {
				text += parts[random.IntN(len(parts))]
			}
			text += "\n"
		}
		if got, ok := parseSimple(text); ok {
			accepted++
			if want, failure := parseAnyYAML(text); failure != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q gave %#v; the library gives %#v (%v)", text, got, want, failure)
			}
		}
	}
	if accepted < 2000 {
		t.Errorf("it read only %d", accepted)
	}
}
