package transfer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"treecms/internal/auth"
	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/tree"
	"treecms/store"
)

// ExportOptions say what to write as Markdown.
type ExportOptions struct {
	Forest    string
	Tree      string // "" if the forest has only one
	Published bool   // and not the draft
}

// ExportResult counts what an export wrote.
type ExportResult struct {
	Tree   string `json:"tree"`
	Nodes  int    `json:"nodes"`
	Assets int    `json:"assets"`
	Notes  []Note `json:"notes"`
}

// sink takes an export's files, each after those of the folders above it.
type sink func(name string, size int64, content io.Reader) error

type exporter struct {
	view      *forest.View
	published *tree.Snapshot // nil unless nodes that it lacks are to be marked
	write     sink
	result    ExportResult
	open      []openFolder
	assets    map[store.Hash]bool // those that the content uses, and whether each is written
	buffer    []byte
}

type openFolder struct {
	node     *tree.Node
	path     string
	children int
}

// export writes one revision of a tree as a folder that imports to the same content.
func export(ctx context.Context, session *forest.Session, options ExportOptions, write sink) (ExportResult, error) {
	x := &exporter{write: write, assets: map[store.Hash]bool{}}
	root, err := x.begin(ctx, session, options)
	if err != nil {
		return x.result, err
	}
	visit := func(n *tree.Node, content *tree.Content) error { return cmp.Or(ctx.Err(), x.node(ctx, n, content)) }
	if err := tree.Visit(ctx, []*tree.Node{root}, visit); err != nil {
		return x.result, err
	} else if err := root.Walk(ctx, visit); err != nil {
		return x.result, err
	}
	for _, id := range slices.SortedFunc(maps.Keys(x.assets), func(a, b store.Hash) int { return slices.Compare(a[:], b[:]) }) {
		if !x.assets[id] {
			if err := x.asset(ctx, id, assetsFolder+"/"+id.String()); err != nil {
				return x.result, err
			}
		}
	}
	manifest, _ := json.MarshalIndent(Settings{Locales: x.view.Schema.Locales, Types: x.view.Schema.SDL, Forest: x.view.Name}, "", "  ") // only strings
	return x.result, x.file(manifestName, append(manifest, '\n'))
}

// begin returns the root of the tree.
func (x *exporter) begin(ctx context.Context, session *forest.Session, options ExportOptions) (root *tree.Node, err error) {
	live, err := session.View(ctx, options.Forest, forest.At{Branch: forest.Published}, "")
	if err != nil {
		return nil, err
	} else if live.Role() < auth.Preview { // it is not bounded as a request is
		return nil, session.Token().Refusal(auth.Preview)
	}
	if x.view = live; !options.Published {
		if x.view, err = session.View(ctx, options.Forest, forest.At{Branch: forest.Draft}, ""); err != nil {
			return nil, err
		}
	}
	trees, err := x.view.Snapshot.Root().Descendants(ctx, 1, nil, maxReported)
	if options.Tree != "" && err == nil {
		root, err = x.view.Snapshot.Root().Child(ctx, options.Tree)
	} else if len(trees) == 1 {
		root = trees[0]
	}
	if err != nil {
		return nil, err
	} else if root == nil {
		names := make([]string, len(trees))
		for i, n := range trees {
			names[i] = n.Name
		}
		return nil, fault.New(fault.NotFound, "name a tree with --tree; this branch of the forest has %q", names)
	}
	other, err := live.Snapshot.Find(ctx, root.UUID)
	if x.result.Tree = root.Name; other == nil || other.Version != root.Version {
		x.published = live.Snapshot
	}
	return root, err
}

func (x *exporter) node(ctx context.Context, n *tree.Node, content *tree.Content) error {
	for len(x.open) > 0 && x.open[len(x.open)-1].node.UUID != n.Parent().UUID {
		x.open = x.open[:len(x.open)-1]
	}
	facts, base := nodeFacts{UUID: n.UUID, Type: content.Type}, ""
	if len(x.open) > 0 {
		up := &x.open[len(x.open)-1]
		up.children++
		name := x.fileName(n)
		if facts.Order, base = up.children, up.path+name; name != n.Name {
			facts.Name = n.Name
		}
	}
	live := n
	if x.published != nil {
		var err error
		if live, err = x.published.Find(ctx, n.UUID); err != nil {
			return err
		}
	}
	if facts.Unpublished = live == nil; live != nil && heldMark(content.Fields) != "" {
		shown, err := live.Content(ctx)
		if err != nil {
			return err
		} else if heldMark(shown.Fields) != "" { // it was published by name, which an import cannot know
			content = &tree.Content{Fields: content.With(tree.Attr{Name: contenttype.HeldField})}
		}
	}
	locales := x.survey(content.Fields)
	if n.Size() > 1 || base == "" {
		if base != "" {
			base += "/"
		}
		x.open, base = append(x.open, openFolder{node: n, path: base}), base+"_index"
	} else if id, ok := x.fileOf(content.Fields); ok && facts.Name == "" && path.Ext(base) != "" {
		if err := x.asset(ctx, id, base); err != nil {
			return err
		}
	}
	x.result.Nodes++
	for _, locale := range locales {
		x.buffer, facts = appendMarkdown(x.buffer[:0], content.Fields, locale, facts), nodeFacts{}
		if err := x.file(strings.TrimSuffix(base+"."+locale, ".")+".md", x.buffer); err != nil {
			return err
		}
	}
	return nil
}

// survey notes the assets that a node uses, and returns its locales.
func (x *exporter) survey(fields tree.Fields) []string {
	for _, id := range x.view.Schema.Assets(fields) {
		if !x.assets[id] {
			x.assets[id] = false
		}
	}
	locales := []string{""}
	for _, attr := range fields.Attrs {
		if !slices.Contains(locales, attr.Locale) {
			locales = append(locales, attr.Locale)
		}
	}
	return locales
}

// fileOf returns the asset that a node stands for.
func (x *exporter) fileOf(fields tree.Fields) (store.Hash, bool) {
	address, _ := tree.Unquote(fields.Exact(FileAttribute, ""))
	text, own := strings.CutPrefix(address, assetsOf(x.view.Name))
	id, ok := store.ParseHash(text)
	return id, ok && own && id.String() == text
}

func (x *exporter) asset(ctx context.Context, id store.Hash, name string) error {
	info, err := x.view.Asset(ctx, id)
	if x.assets[id] = true; info == nil {
		x.result.Notes = append(x.result.Notes, Note{File: name, Reason: "an asset that the content names, but the forest does not have", Skipped: true})
		return err
	}
	content, err := x.view.OpenAsset(ctx, id)
	if err != nil {
		return err
	}
	defer content.Close()
	x.result.Assets++
	return x.write(name, info.Size, content)
}

func (x *exporter) file(name string, content []byte) error {
	return x.write(name, int64(len(content)), bytes.NewReader(content))
}

// takenName matches, in lower case, the names that mean something else to Windows or to an import.
var takenName = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(\.|$)|^(_?index|_assets|_drafts|_treecms\.json|node_modules|__macosx|thumbs\.db|desktop\.ini)$`)

// fileName returns a node's name if every file system can have it and an import reads it back, and otherwise one
// that no sibling can have.
func (x *exporter) fileName(n *tree.Node) string {
	const longest, longestPath = 200, 700
	name, end := n.Name, ending(n.Name)
	_, err := x.view.Schema.Locales.Stored(strings.TrimPrefix(end, "."))
	if len(name) <= longest && len(x.open[len(x.open)-1].path) <= longestPath && !strings.ContainsAny(name, `\:*?"<>|~`) &&
		name[0] != '.' && !strings.HasSuffix(name, " ") && (end == "" || err != nil && !slices.Contains(markdownEndings, end)) &&
		!takenName.MatchString(strings.ToLower(name)) {
		return name
	} else if up := x.open[len(x.open)-1]; len(up.path) > longestPath {
		return fmt.Sprintf("~%d", up.children)
	}
	slug := slugOf(name)
	return fmt.Sprintf("%s~%d", strings.ToValidUTF8(slug[:min(len(slug), 60)], ""), x.open[len(x.open)-1].children)
}
