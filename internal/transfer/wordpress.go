package transfer

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"treecms/internal/fault"
	"treecms/internal/transfer/wxr"
	"treecms/internal/tree"
)

const wordPressTypes = `type Page @index(by: ["_parent", "menuOrder"]) @index(by: ["date"]) {
  title: String @localized
  date: DateTime
  modified: DateTime
  status: String
  menuOrder: Int
  excerpt: String @localized
  body: Markdown @localized
  author: Author
  image: Media
  categories: [Category!]
  tags: [Tag!]
}

type Post @index(by: ["date"]) @index(by: ["title"]) @index(by: ["author", "date"]) @index(by: ["categories", "date"]) @index(by: ["tags", "date"]) {
  title: String @localized
  date: DateTime
  modified: DateTime
  status: String
  sticky: Boolean
  format: String
  excerpt: String @localized
  body: Markdown @localized
  author: Author
  image: Media
  categories: [Category!]
  tags: [Tag!]
}

type Media {
  title: String @localized
  date: DateTime
  url: String
  alt: String @localized
  excerpt: String @localized
  body: Markdown @localized
}

type Author { title: String name: String }
type Category { title: String @localized name: String @localized description: String @localized }
type Tag { title: String @localized name: String @localized description: String @localized }
`

// WordPress is an export from WordPress, in its WXR format.
type WordPress struct {
	File    io.Reader
	Name    string    // for messages
	Now     time.Time // items dated after it are held back
	Locales []string  // nil for the export's language
}

// blog turns an export into a Site. Only what it names is kept, so no password, comment or custom field is.
type blog struct {
	*Site
	WordPress
	home    *url.URL
	about   map[string]any
	records map[string]*record // by kind and key
	inOrder []*record
	counts  map[string]int
}

// record is an item, an author or a term, on its way to its place.
type record struct {
	*item
	folder  string // where it goes if it has no parent; "" for the root
	parent  string // the key of the record that it goes below
	owner   string // the key of the post that an attachment belongs to
	refers  []string
	defined bool
}

// Read streams the file once.
func (w WordPress) Read(ctx context.Context) (*Site, error) {
	site, err := newSite(nil)
	if err != nil {
		return nil, err
	}
	site.Settings = Settings{Types: wordPressTypes, Locales: w.Locales, Guessed: w.Locales == nil, Movable: true}
	b := &blog{Site: site, WordPress: w, home: &url.URL{}, about: map[string]any{}, records: map[string]*record{}, counts: map[string]int{}}
	if err := b.read(ctx); err != nil {
		site.Close()
		return nil, err
	}
	return site, nil
}

func (b *blog) read(ctx context.Context) error {
	for e, err := range wxr.Records(b.File) {
		if err != nil {
			return fault.New(fault.Invalid, "%q, %v", b.Name, err)
		} else if err := cmp.Or(ctx.Err(), b.take(e)); err != nil {
			return err
		}
	}
	root := &item{file: b.Name}
	if err := b.keep(root, "", "Page", b.about); err != nil {
		return err
	}
	b.arrange(root)
	count := func(kind string) string { return english.Plural(b.counts[kind], kind, "") }
	b.Summary = fmt.Sprintf("%s (%s, %s, %s and %d skipped), %s, %s and %s", count("item"), count("page"), count("post"), count("attachment"),
		b.counts["item"]-b.counts["page"]-b.counts["post"]-b.counts["attachment"], count("author"), count("category"), count("tag"))
	return b.finish(root)
}

func (b *blog) take(e *wxr.Element) error {
	switch text := strings.TrimSpace(e.Text); e.Name {
	case "title":
		b.about["title"] = html.UnescapeString(text)
	case "description":
		b.about["excerpt"] = html.UnescapeString(text)
	case "link", "base_blog_url":
		if home, err := url.Parse(text); err == nil && text != "" {
			b.home = home
		}
	case "language":
		if b.Settings.Locales == nil && localePattern.MatchString(text) {
			b.Settings.Locales = []string{text}
		}
	case "author", "wp_author":
		return b.author(e.Get("author_login"), e.Get("author_display_name"))
	case "category":
		return b.term("category", e.Get("category_nicename"), e.Get("cat_name"), e.Get("category_description"), e.Get("category_parent"), true)
	case "tag":
		return b.term("post_tag", e.Get("tag_slug"), e.Get("tag_name"), e.Get("tag_description"), "", true)
	case "term":
		return b.term(strings.ToLower(e.Get("term_taxonomy")), e.Get("term_slug"), e.Get("term_name"), e.Get("term_description"), e.Get("term_parent"), true)
	case "item":
		b.counts["item"]++
		return b.post(e)
	}
	return nil
}

// idOf gives a record the same UUID in every export of its site, so that a new slug makes no new page.
func (b *blog) idOf(key string) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(strings.ToLower(b.home.Host+strings.TrimSuffix(b.home.Path, "/"))+"#"+key))
}

// keep stores an item's values, without the empty ones.
func (b *blog) keep(it *item, key, kind string, values map[string]any) (err error) {
	page := Page{Fields: tree.Fields{Type: kind}}
	if key != "" {
		page.UUID = b.idOf(key)
	}
	if page.Attrs, err = tree.EncodeAttrs(values, ""); err != nil {
		return err
	}
	page.Attrs = slices.DeleteFunc(page.Attrs, func(attr tree.Attr) bool { return attr.Value == `""` || attr.Value == "null" })
	return b.put(it, page)
}

func (b *blog) add(key, kind string, r *record) {
	b.records[key], b.inOrder = r, append(b.inOrder, r)
	b.counts[kind]++
}

func authorKey(login string) string { return "author/" + strings.ToLower(login) }

// author keeps the name that the site shows. Logins stay out of the content, and so does a name that is an address.
func (b *blog) author(login, shown string) error {
	if b.records[authorKey(login)] != nil {
		return nil
	}
	name := html.UnescapeString(cmp.Or(shown, login))
	if strings.Contains(name, "@") {
		name = fmt.Sprintf("Author %d", b.counts["author"]+1)
	}
	r := &record{item: &item{name: slugOf(name), file: "author " + name}, folder: "authors"}
	if r.name = cmp.Or(r.name, "author"); !strings.Contains(login, "@") {
		r.aliases = []string{"/author/" + slugOf(login)}
	}
	b.add(authorKey(login), "author", r)
	return b.keep(r.item, authorKey(login), "Author", map[string]any{"title": name, "name": name})
}

func termKey(taxonomy, slug string) string { return taxonomy + "/" + tree.Fold(nameOf(slug)) }

// term takes a category or a tag. One that only an item mentions is not defined.
func (b *blog) term(taxonomy, slug, name, description, parent string, defined bool) error {
	kind, folder := "Category", "categories"
	if taxonomy == "post_tag" {
		kind, folder = "Tag", "tags"
	} else if taxonomy != "category" {
		b.skip(taxonomy+" "+nameOf(slug), "a menu, or a term that is neither a category nor a tag")
		return nil
	}
	key := termKey(taxonomy, slug)
	r := b.records[key]
	if r == nil {
		r = &record{item: &item{name: cmp.Or(nameOf(slug), taxonomy), file: strings.ToLower(kind) + " " + nameOf(slug)}, folder: folder}
		b.add(key, strings.ToLower(kind), r)
	} else if r.defined || !defined {
		return nil
	}
	if r.defined, name = defined, html.UnescapeString(name); parent != "" {
		r.parent = termKey(taxonomy, parent)
	}
	return b.keep(r.item, key, kind, map[string]any{"title": name, "name": name, "description": description})
}

// nameOf makes a name of a slug, which WordPress keeps percent-encoded.
func nameOf(slug string) string {
	if plain, err := url.PathUnescape(slug); err == nil {
		slug = plain
	}
	const room = 12 // for a number that tells it from a sibling
	slug = strings.Map(func(r rune) rune {
		if r == '/' || unicode.IsControl(r) {
			return '-'
		}
		return r
	}, strings.ToValidUTF8(slug, ""))
	return strings.Trim(strings.ToValidUTF8(slug[:min(len(slug), tree.MaxName-room)], ""), ". ")
}

func slugOf(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) && r != '_' })
	return nameOf(strings.Join(words, "-"))
}
