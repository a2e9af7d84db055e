package transfer

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"treecms/internal/fault"
	"treecms/internal/transfer/frontmatter"
	"treecms/internal/transfer/wxr"
)

func postKey(id string) string { return "post/" + id }

// skipReason says why an item is no content. A plug-in's items, such as orders and the entries of forms, can hold
// anything, so one counts only if the site gave it an address of its own.
func skipReason(kind, status string, link *url.URL) string {
	switch {
	case status == "trash" || status == "auto-draft":
		return "in the bin, or never saved"
	case kind == "post" || kind == "page" || kind == "attachment":
		return ""
	case slices.Contains([]string{"nav_menu_item", "revision", "custom_css", "customize_changeset", "oembed_cache", "user_request"}, kind) || strings.HasPrefix(kind, "wp_"):
		return "a menu item, a revision or another part of WordPress itself"
	case link.RawQuery != "" || !strings.Contains(strings.Trim(link.Path, "/"), "/"):
		return "a plug-in's item that has no public address"
	}
	return ""
}

func (b *blog) post(e *wxr.Element) error {
	id, kind, status := e.Get("post_id"), strings.ToLower(cmp.Or(e.Get("post_type"), "post")), strings.ToLower(e.Get("status"))
	file := fmt.Sprintf("%s %s at line %d", kind, id, e.Line)
	link, err := url.Parse(e.Get("link"))
	if err != nil {
		link = &url.URL{}
	}
	if reason := skipReason(kind, status, link); reason != "" {
		if b.skip(file, reason); status == "trash" {
			b.Settings.Binned = append(b.Settings.Binned, b.idOf(postKey(id)))
		}
		return nil
	} else if id == "" || b.records[postKey(id)] != nil {
		b.note(file, "it has no ID, or that of an earlier item")
		id = fmt.Sprintf("%s-%d", id, b.counts["item"])
	}
	title := html.UnescapeString(e.Get("title"))
	r := &record{item: &item{name: cmp.Or(nameOf(e.Get("post_name")), slugOf(title), nameOf(id)), file: file}, parent: postKey(e.Get("post_parent"))}
	values := map[string]any{"title": title, BodyAttribute: e.Raw("content"), "excerpt": e.Raw("excerpt")}
	date, readable := postTime(e.Get("post_date"), e.Get("post_date_gmt"))
	if !date.IsZero() {
		values["date"], r.rank = date.Format(time.RFC3339), float64(date.Unix())
	} else if !readable {
		return fault.New(fault.Invalid, "%q, line %d: the date %q is unreadable or has two readings; write it as year-month-day", b.Name, e.Line, e.Get("post_date"))
	}
	switch r.ranked = true; {
	case e.Raw("post_password") != "":
		r.hold, status = "it is protected by a password", "protected"
	case status != "publish" && (status != "inherit" || kind != "attachment"):
		r.hold = fmt.Sprintf("its status is %.20q", status)
	case date.After(b.Now):
		r.hold = "its date is in the future"
	}
	if link.RawQuery == "" && link.Path != "" {
		b.addAddresses(r, link.Path)
	}
	if err := b.details(e, r, kind, link, values); err != nil {
		return err
	}
	if kind == "attachment" {
		r.folder, r.owner, r.parent, values["url"] = "media", r.parent, "", e.Get("attachment_url")
		b.add(postKey(id), kind, r)
		return b.keep(r.item, postKey(id), "Media", values)
	}
	if modified, _ := postTime(e.Get("post_modified"), e.Get("post_modified_gmt")); !modified.IsZero() {
		values["modified"] = modified.Format(time.RFC3339)
	}
	if values["status"] = status; kind == "page" {
		order, _ := strconv.ParseInt(e.Get("menu_order"), 10, 32)
		r.rank, values["menuOrder"] = float64(order), order
		delete(values, "format")
		b.add(postKey(id), kind, r)
		return b.keep(r.item, postKey(id), "Page", values)
	}
	if r.folder, values["sticky"] = cmp.Or(nameOf(kind), "posts"), e.Get("is_sticky") == "1"; kind == "post" {
		r.folder = "posts"
	}
	b.add(postKey(id), "post", r)
	return b.keep(r.item, postKey(id), "Post", values)
}

// addAddresses takes a path of the old site, from its host and from its home page.
func (b *blog) addAddresses(r *record, path string) {
	r.aliases = append(r.aliases, path)
	if below, ok := strings.CutPrefix(path, strings.TrimSuffix(b.home.Path, "/")+"/"); ok {
		r.aliases = append(r.aliases, "/"+below)
	}
}

// details takes an item's references and former slugs, and notes what it leaves out.
func (b *blog) details(e *wxr.Element, r *record, kind string, link *url.URL, values map[string]any) (err error) {
	refer := func(key string) string {
		r.refers = append(r.refers, key)
		return b.idOf(key).String()
	}
	lists, left := map[string][]string{}, map[string]bool{}
	for _, child := range e.Children {
		taxonomy, slug := strings.ToLower(child.Attrs["domain"]), child.Attrs["nicename"]
		key, value, text := child.Get("meta_key"), child.Get("meta_value"), strings.TrimSpace(child.Text)
		switch {
		case child.Name == "comment":
			left["its comments are not imported"] = true
		case key == "_wp_old_slug" && link.RawQuery == "" && link.Path != "" && nameOf(value) != "":
			parent := strings.TrimSuffix(link.Path, "/")
			b.addAddresses(r, parent[:strings.LastIndexByte(parent, '/')+1]+nameOf(value))
		case key == "_wp_attachment_image_alt" && kind == "attachment":
			values["alt"] = value
		case key != "" && key[0] != '_':
			left["its custom fields are not imported"] = true
		case kind == "attachment":
		case key == "_thumbnail_id":
			values["image"] = refer(postKey(value))
		case child.Name == "creator" && text != "":
			values["author"], err = refer(authorKey(text)), cmp.Or(err, b.author(text, ""))
		case child.Name != "category" || slug == "":
		case taxonomy == "post_format":
			values["format"] = strings.TrimPrefix(slug, "post-format-")
		case taxonomy == "category" || taxonomy == "post_tag" || taxonomy == "tag":
			field := "categories"
			if taxonomy != "category" {
				taxonomy, field = "post_tag", "tags"
			}
			if id := refer(termKey(taxonomy, slug)); !slices.Contains(lists[field], id) {
				lists[field] = append(lists[field], id)
			}
			values[field], err = lists[field], cmp.Or(err, b.term(taxonomy, slug, text, "", "", false))
		default:
			left["its terms that are neither categories nor tags are not imported"] = true
		}
	}
	for reason := range left {
		b.note(r.file, reason)
	}
	return err
}

// postTime finds the zone of a local time from the same time in UTC. WordPress writes zeros for a time that is not set.
func postTime(local, utc string) (when time.Time, readable bool) {
	_, wall, hasWall := frontmatter.Date(local)
	_, instant, hasInstant := frontmatter.Date(utc)
	switch offset := wall.Sub(instant).Round(time.Minute); {
	case hasWall && hasInstant && offset.Abs() <= 14*time.Hour:
		return instant.In(time.FixedZone("", int(offset.Seconds()))), true
	case hasWall:
		return wall, true
	case hasInstant:
		return instant, true
	}
	return time.Time{}, strings.Trim(local, "0-/.:TZ ") == ""
}

// arrange puts each record below its parent, or else in its folder, and holds back what only held items need.
func (b *blog) arrange(root *item) {
	for _, r := range b.inOrder {
		// A parent that the export lacks may be private.
		if id, isPost := strings.CutPrefix(r.parent, "post/"); isPost && b.records[r.parent] == nil && id != "" && id != "0" {
			r.hold = cmp.Or(r.hold, "its parent is in the bin or not in the export")
		}
	}
	held := map[*record]bool{}
	for _, r := range b.inOrder {
		held[r] = b.lineage(r)
	}
	shown, hidden := map[*record]bool{}, map[*record]bool{}
	for _, r := range b.inOrder {
		for _, key := range r.refers {
			for target := b.records[key]; target != nil; target = b.records[target.parent] {
				shown[target], hidden[target] = shown[target] || !held[r], hidden[target] || held[r]
			}
		}
	}
	for _, r := range b.inOrder {
		switch owner := b.records[r.owner]; {
		case r.hold != "" || shown[r]:
		case r.owner != "" && (owner == nil || held[owner]):
			r.hold = "it belongs to no published item"
		case r.folder == "authors" || hidden[r] && r.owner == "":
			r.hold = "no published item refers to it"
		}
	}
	// What is published keeps its name, if a draft has the same.
	slices.SortStableFunc(b.inOrder, func(x, y *record) int { return bit(x.hold != "") - bit(y.hold != "") })
	folders := map[string]*item{"": root}
	for _, r := range b.inOrder {
		if folders[r.folder] == nil {
			// What others refer to comes first, in case its nodes get other UUIDs.
			first := slices.Contains([]string{"authors", "categories", "tags", "media"}, r.folder)
			folders[r.folder] = &item{name: r.folder, file: "folder " + r.folder, bare: true, ranked: first, rank: math.Inf(-1)}
		}
		into := folders[r.folder]
		if parent := b.records[r.parent]; parent != nil {
			into = parent.item
		}
		into.children = append(into.children, r.item)
		b.addTermAddress(r)
	}
	for name, folder := range folders {
		if name != "" {
			root.children = append(root.children, folder)
		}
	}
}

// lineage reports whether a record or one above it is held back. It cuts a loop of parents.
func (b *blog) lineage(r *record) (held bool) {
	seen := map[*record]bool{}
	for at := r; at != nil; at = b.records[at.parent] {
		if seen[at], held = true, held || at.hold != ""; seen[b.records[at.parent]] {
			b.note(at.file, "it is its own ancestor, so it was put at the top")
			at.parent = ""
		}
	}
	return held
}

func (b *blog) addTermAddress(r *record) {
	if base, ok := map[string]string{"categories": "/category", "tags": "/tag"}[r.folder]; ok {
		path := ""
		for at := r; at != nil; at = b.records[at.parent] {
			path = "/" + at.name + path
		}
		r.aliases = append(r.aliases, base+path)
	}
}
