//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// shape is a column of the table: a folder of Markdown files.
type shape struct {
	name         string
	pages, bytes int
	folder       func(page int) string // nil for the user's own content
}

func chooseShapes() (list []shape, _ error) {
	const levels = 200
	all := []shape{
		{"small", 200, 1000, func(page int) string { return fmt.Sprint("s", page/20) }},
		{"large", *size, 1000, func(page int) string { return fmt.Sprintf("s%d/t%d", page/1000, page/100%10) }},
		{"deep", 5 * levels, 1000, func(page int) string { return strings.Repeat("d/", page%levels) }},
		{"wide", *size, 1000, func(int) string { return "all" }},
		{"bodies", fewestPages, 1 << 20, func(int) string { return "long" }},
	}
	for name := range strings.FieldsFuncSeq(*shapeNames, func(r rune) bool { return r == ',' }) {
		i := slices.IndexFunc(all, func(s shape) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no shape %q", name)
		}
		list = append(list, all[i])
	}
	if *content != "" {
		list = append(list, shape{name: "content"})
	}
	return list, nil
}

// write returns the folder that has the shape's files.
func (s shape) write(to string) string {
	if s.folder == nil {
		return *content
	}
	random := rand.New(rand.NewPCG(1, 2))
	for page := range s.pages {
		folder := filepath.Join(to, s.folder(page))
		text := fmt.Sprintf("---\ntitle: Page %d\ndate: 2020-%02d-%02d\n---\n%s", page, 1+page%12, 1+page%28, body(random, s.bytes))
		must(os.MkdirAll(folder, 0o700))
		must(os.WriteFile(filepath.Join(folder, fmt.Sprintf("p%d.md", page)), []byte(text), 0o600))
	}
	return to
}

var vocabulary = strings.Fields("a the of and in river stone garden window morning letter market carries follows quiet northern harbour café")

// body returns sections of prose, with a list and a link in each and now and then some code.
func body(random *rand.Rand, bytes int) string {
	words := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		return strings.Join(list, " ")
	}
	var text strings.Builder
	for text.Len() < bytes {
		fmt.Fprintf(&text, "## %s\n\n%s *%s* [%s](/).\n\n%s.\n\n- %s\n- %s\n\n", words(3), words(70), words(2), words(2), words(70), words(8), words(8))
		if random.IntN(10) == 0 {
			fmt.Fprintf(&text, "```go\nfunc main() {\n\tfmt.Println(%q)\n}\n```\n\n", words(4))
		}
	}
	return text.String()
}
