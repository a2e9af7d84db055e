package delivery_test

import (
	"bytes"
	"testing"

	"treecms/internal/forest"
)

// BenchmarkRead goes from a request's bytes to its reply's, on a warm site of 10,000 pages.
func BenchmarkRead(b *testing.B) {
	f := newSite(b, 10)
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			payload := request(w.query, map[string]string{"v": w.argument})
			want := bytes.Clone(f.answer(forest.At{}, payload))
			if bytes.Count(want, []byte(`"title":`)) != w.titles {
				b.Fatalf("want %d titles in %.1000s", w.titles, want)
			}
			b.ReportAllocs()
			for b.Loop() {
				if got := f.answer(forest.At{}, payload); len(got) != len(want) {
					b.Fatalf("the answer changed: %.1000s", got)
				}
			}
		})
	}
}
