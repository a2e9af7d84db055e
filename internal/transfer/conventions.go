package transfer

import (
	"cmp"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"treecms/internal/contenttype"
	"treecms/internal/transfer/frontmatter"
	"treecms/internal/tree"
)

// Keys of front matter, as plainKey writes them.
var (
	dateKeys = []string{"date", "publishdate", "pubdate", "expirydate", "lastmod", "lastmodifiedat"}
	rankKeys = []string{"weight", "sidebarposition", "navorder", "menuorder", "position"}
)

// applyConventions respells a page's dates, and takes its order and its other addresses from its front matter.
func (r *folderReader) applyConventions(it *item, base string, fields map[string]any) {
	var ranks [3]any
	for key, value := range fields {
		switch plain := plainKey(key); {
		case slices.Contains(dateKeys, plain):
			text, _ := value.(string)
			if iso, _, ok := frontmatter.Date(text); ok {
				fields[key] = iso
			} else if text != "" {
				r.note(it.file, "a date is unreadable or has two readings, so it was kept as text; write it as year-month-day")
			}
		case slices.Contains(rankKeys[:len(ranks)], plain):
			if plain != "weight" || textOf(value) != "0" { // to Hugo, that is no weight
				ranks[slices.Index(rankKeys, plain)] = value
			}
			if plain == "sidebarposition" {
				r.sidebarKeys.Store(true)
			}
		case plain == "slug" && strings.HasPrefix(textOf(value), "/"):
			it.addAlias(base + textOf(value))
		case plain == "aliases" || plain == "redirectfrom" || plain == "slug" || plain == "id" && r.generator == docusaurus:
			for _, address := range texts(value) {
				it.addAlias(address)
			}
		case (plain == "url" || plain == "permalink") && textOf(value) != "" && !strings.Contains(textOf(value), ":"):
			it.addAlias("/" + strings.TrimLeft(textOf(value), "/"))
		}
	}
	delete(fields, contenttype.AliasesField) // it was read as aliases
	for _, value := range ranks {
		r.setRank(it, value)
	}
	if day, title, dated := cutDate(it.name); dated && r.isPost(it.file) {
		if lookup(fields, "date") == nil {
			fields["date"] = day
		}
		it.addAlias(r.postAddress(it.file, base, title, fields))
	}
	it.addAlias(r.hugoAddress(it, fields))
	slices.Sort(it.aliases)
}

func (r *folderReader) setRank(it *item, value any) {
	if it.ranked || value == nil {
		return
	}
	if rank, err := strconv.ParseFloat(textOf(value), 64); err == nil && !math.IsNaN(rank) {
		it.rank, it.ranked = rank, true
	} else {
		r.note(it.file, "its weight or position is not a number, so it is ordered by name")
	}
}

// addAlias takes an address of the old site.
func (it *item) addAlias(address string) {
	if u, err := url.Parse(address); err == nil && u.Opaque == "" {
		address = u.Path
	}
	if address != "" {
		it.aliases = append(it.aliases, strings.TrimSuffix(address, "/index.html"))
	}
}

var datedName = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)-(.+)$`)

// cutDate splits a post's name.
func cutDate(name string) (day, title string, ok bool) {
	if len(name) < 10 || name[4] != '-' {
		return "", "", false
	}
	if m := datedName.FindStringSubmatch(name); m != nil {
		day, _, ok = frontmatter.Date(strings.Join(m[1:4], "-"))
		title = m[4]
	}
	return day, title, ok
}

func inFolder(file, name string) bool {
	return strings.Contains("/"+strings.ToLower(file), "/"+name+"/")
}

func (r *folderReader) isPost(file string) bool {
	return r.generator != treecms && inFolder(file, "_posts") ||
		r.generator == docusaurus && (inFolder(file, "blog") || inFolder(file, "docusaurus-plugin-content-blog"))
}

// permalinkStyles are the patterns that Jekyll knows by name.
var permalinkStyles = map[string]string{
	"":        "/:categories/:year/:month/:day/:title:output_ext",
	"date":    "/:categories/:year/:month/:day/:title:output_ext",
	"pretty":  "/:categories/:year/:month/:day/:title/",
	"ordinal": "/:categories/:year/:y_day/:title:output_ext",
	"none":    "/:categories/:title:output_ext",
}

// postAddress returns the address that a generator gives a dated post, or "".
func (r *folderReader) postAddress(file, base, title string, fields map[string]any) string {
	_, when, ok := frontmatter.Date(textOf(lookup(fields, "date")))
	if !ok {
		return ""
	} else if !inFolder(file, "_posts") {
		return base + when.Format("/2006/01/02/") + title
	}
	above, _, _ := strings.Cut(strings.ToLower("/"+file), "/_posts/")
	categories := append([]string{above}, texts(fields["category"])...)
	if words, ok := fields["categories"].(string); ok {
		categories = append(categories, strings.Fields(words)...)
	} else {
		categories = append(categories, texts(fields["categories"])...)
	}
	title = cmp.Or(textOf(fields["slug"]), title)
	address := strings.NewReplacer(
		":categories", strings.Join(categories, "/"), ":title", title, ":slug", title, ":name", title, ":output_ext", ".html",
		":year", when.Format("2006"), ":short_year", when.Format("06"), ":month", when.Format("01"), ":i_month", when.Format("1"),
		":short_month", when.Format("Jan"), ":day", when.Format("02"), ":i_day", when.Format("2"), ":y_day", when.Format("002"),
		":hour", when.Format("15"), ":minute", when.Format("04"), ":second", when.Format("05"),
	).Replace(cmp.Or(textOf(fields["permalink"]), permalinkStyles[r.permalink], r.permalink))
	return path.Clean("/" + address)
}

// describeCategory gives a folder what its _category_ file says, where its own page does not say otherwise.
func (r *folderReader) describeCategory(it *item, v variant, page *Page) error {
	fields, err := readConfig(r.files, v.file)
	if err != nil {
		return err
	}
	if position := fields["position"]; position != nil && v.locale == "" {
		it.ranked = false
		r.setRank(it, position)
	}
	if label := fields["label"]; label != nil && it.bare {
		fields["title"] = label
	}
	attrs, err := tree.EncodeAttrs(fields, v.locale)
	page.Fields = tree.Fields{Attrs: attrs}.With(page.Attrs...)
	return err
}

// A number before a name orders it, unless it starts a date or a version.
var numberPrefix = regexp.MustCompile(`^(\d+)\s*[-_.]+\s*([^-_.\s\d].*)$`)

// rename gives a page or a folder the name that its generator would.
func (r *folderReader) rename(j job) {
	it, name := j.item, j.item.name
	if j.parent == nil {
		return
	} else if r.generator == treecms {
		it.name, it.former = cmp.Or(it.former, it.name), ""
		return
	}
	if _, title, dated := cutDate(name); dated && r.isPost(it.file) {
		name = title
	} else if collection, ok := strings.CutPrefix(name, "_"); ok && r.generator == jekyll {
		name = collection
	} else if ok && r.generator == docusaurus {
		it.hold = cmp.Or(it.hold, "its name starts with _, which marks a partial")
	} else if r.generator == docusaurus && name != "" && name[0] <= '9' {
		if m := numberPrefix.FindStringSubmatch(name); m != nil {
			name = m[2]
			r.setRank(it, m[1])
		}
	}
	if name != it.name && tree.CheckName(name) == nil {
		it.name, it.former = name, it.name
	}
}

// expired reports whether a page's expiry date has passed.
func expired(value any, now time.Time) bool {
	_, when, ok := frontmatter.Date(textOf(value))
	return ok && when.Before(now)
}
