package spool_test

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"treecms/internal/spool"
	"treecms/store"
	"treecms/store/memory"
)

func TestAnOverlayReadsBothLayersAndWritesOnlyItsOwn(t *testing.T) {
	file, err := spool.New()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	under, forest := memory.New(), uuid.New()
	over := spool.Over(under, file)
	var keys []store.Key
	for i, into := range []store.Store{under, over, over} {
		data := fmt.Append(nil, "object", i)
		keys = append(keys, store.Key{Hash: store.Sum(data)})
		if err := into.Put(t.Context(), forest, []store.Object{{Key: keys[i], Data: data}}); err != nil {
			t.Fatal(err)
		}
	}
	for from, want := range map[store.Store]string{over: "[object0 object1 object2]", under: "[object0  ]"} {
		if found, err := from.Get(t.Context(), forest, keys); fmt.Sprintf("%s", found) != want {
			t.Errorf("got %s, %v; want %s", found, err, want)
		}
	}
}
