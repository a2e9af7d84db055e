package transfer

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"treecms/internal/fault"
	"treecms/internal/transfer/frontmatter"
)

// generator is the program that a folder was written for.
type generator int

const (
	plain generator = iota
	hugo
	jekyll
	docusaurus
	treecms // an export, to which no convention applies
)

// layout says which of a project's folders hold content, and where in the tree that goes.
type layout struct {
	generator   generator
	root        mount
	mounted     map[string]bool // folders that go where the mounts say, and not where they lie
	locales     []string        // from the configuration, the default first
	settings    Settings        // of an export
	unpublished []string        // patterns for the paths that the configuration holds back

	permalinks map[string]string // of Hugo

	// Of Jekyll:
	permalink   string
	excluded    []string
	collections []string
}

// mount is the folders that make up one node's children.
type mount struct {
	folders []folder
	below   map[string]*mount
}

type folder struct {
	path, locale string
	static       bool // even its Markdown is plain files
	pagesOnly    bool // its other files are the site's code
}

func (l *layout) add(at string, f folder) {
	m := &l.root
	for name := range strings.FieldsFuncSeq(at, func(r rune) bool { return r == '/' }) {
		if m.below == nil {
			m.below = map[string]*mount{}
		}
		m.below[name] = cmp.Or(m.below[name], &mount{})
		m = m.below[name]
	}
	m.folders, l.mounted[f.path] = append(m.folders, f), true
}

// project is the top of a folder, with names in any letter case.
type project struct {
	files fs.FS
	names map[string]string
}

func (p project) find(names ...string) string {
	for _, name := range names {
		if found := p.names[name]; found != "" {
			return found
		}
	}
	return ""
}

func (p project) glob(pattern string) []string {
	found, _ := fs.Glob(p.files, pattern) // the patterns are sound
	return found
}

func detectLayout(files fs.FS, now time.Time) (*layout, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, unreadable(".", err)
	}
	p, l := project{files, map[string]string{}}, &layout{mounted: map[string]bool{}}
	for _, entry := range entries {
		p.names[strings.ToLower(entry.Name())] = entry.Name()
	}
	hugoConfig := p.find("hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config.toml", "config.yaml", "config.yml", "config.json")
	switch {
	case p.find(manifestName) != "":
		err = l.export(p)
	case len(p.glob("docusaurus.config.*"))+len(p.glob("i18n/*/docusaurus-plugin-content-*")) > 0:
		l.docusaurus(p)
	case p.find("content") != "" && (hugoConfig != "" || len(p.glob("config/_default")) > 0):
		err = l.hugo(p, hugoConfig, now)
	case p.find("_config.yml", "_config.yaml", "_config.toml", "_posts") != "":
		err = l.jekyll(p)
	default:
		l.add("", folder{path: "."})
	}
	return l, err
}

func (l *layout) export(p project) error {
	name := p.find(manifestName)
	fields, err := readConfig(p.files, name)
	if err != nil {
		return err
	}
	data, _ := json.Marshal(fields) // it was JSON
	if err := json.Unmarshal(data, &l.settings); err != nil {
		return fault.New(fault.Invalid, "%q is not as an export writes it: %v", name, err)
	}
	l.generator, l.locales = treecms, l.settings.Locales
	l.add("", folder{path: "."})
	return nil
}

func (l *layout) hugo(p project, name string, now time.Time) error {
	l.generator = hugo
	config := map[string]any{}
	for _, file := range slices.Concat(p.glob("config/_default/hugo.*"), p.glob("config/_default/config.*"), p.glob("config/_default/languages.*"), []string{name}) {
		fields, err := readConfig(p.files, file)
		if err != nil {
			return err
		}
		if stem(path.Base(file)) == "languages" {
			fields = map[string]any{"languages": fields}
		}
		maps.Copy(config, fields)
	}
	l.permalinks = hugoPermalinks(config)
	languages, _ := lookup(config, "languages").(map[string]any)
	if first := textOf(lookup(config, "defaultcontentlanguage")); first != "" || len(languages) > 0 {
		l.locales = []string{cmp.Or(first, "en")}
	}
	for _, locale := range slices.Sorted(maps.Keys(languages)) {
		if !sameLocale(locale, l.locales[0]) {
			l.locales = append(l.locales, locale)
		}
		language, _ := languages[locale].(map[string]any)
		if dir := path.Clean(textOf(lookup(language, "contentdir"))); dir != "." {
			l.add("", folder{path: dir, locale: locale})
		}
	}
	if content := p.find("content"); !l.mounted[content] {
		l.add("", folder{path: content})
	}
	for _, rule := range holdingRules(lookup(config, "cascade"), now) {
		target, _ := lookup(rule, "target").(map[string]any)
		below := strings.TrimSuffix(textOf(lookup(target, "path")), "/**")
		if strings.Contains(below, "{") || strings.Contains(below, "**") { // beyond matches, so it may mean any page
			below = ""
		}
		for dir := range l.mounted {
			pattern := strings.ToLower(path.Join(dir, below))
			l.unpublished = append(l.unpublished, pattern, pattern+".*")
		}
	}
	if static := p.find("static"); static != "" {
		l.add("", folder{path: static, static: true})
	}
	return nil
}

func (l *layout) docusaurus(p project) {
	l.generator = docusaurus
	for _, at := range []string{"docs", "blog"} {
		if dir := p.find(at); dir != "" {
			l.add(at, folder{path: dir})
		}
	}
	for _, dir := range p.glob("src/pages") {
		l.add("", folder{path: dir, pagesOnly: true})
	}
	for _, dir := range p.glob("static") {
		l.add("", folder{path: dir, static: true})
	}
	version := func(dir string) string {
		if name, ok := strings.CutPrefix(path.Base(dir), "version-"); ok {
			return "docs/" + name
		}
		return "docs"
	}
	for _, dir := range p.glob("versioned_docs/version-*") {
		l.add(version(dir), folder{path: dir})
	}
	for _, dir := range slices.Concat(p.glob("i18n/*/docusaurus-plugin-content-docs/*"), p.glob("i18n/*/docusaurus-plugin-content-*")) {
		f := folder{path: dir, locale: strings.Split(dir, "/")[1]}
		switch name := path.Base(dir); {
		case name == "current" || strings.HasPrefix(name, "version-") && path.Ext(name) != ".json":
			l.add(version(dir), f)
		case name == "docusaurus-plugin-content-blog":
			l.add("blog", f)
		case name == "docusaurus-plugin-content-pages":
			f.pagesOnly = true
			l.add("", f)
		}
	}
	// The configuration is a program, but this line of it is nearly always a literal.
	for _, name := range p.glob("docusaurus.config.*") {
		program, _ := fs.ReadFile(p.files, name)
		if _, rest, ok := strings.Cut(string(program), "defaultLocale:"); ok {
			if parts := strings.FieldsFunc(rest[:min(len(rest), 40)], func(r rune) bool { return strings.ContainsRune(" \t'\"`,", r) }); len(parts) > 0 && looksLikeLocale(parts[0]) {
				l.locales = parts[:1]
			}
		}
	}
}

func (l *layout) jekyll(p project) error {
	config, err := readConfig(p.files, p.find("_config.yml", "_config.yaml", "_config.toml"))
	if err != nil {
		return err
	}
	l.generator, l.permalink, l.excluded = jekyll, textOf(config["permalink"]), texts(config["exclude"])
	l.excluded = append(l.excluded, "Gemfile", "Gemfile.lock", "*.gemspec", "vendor/bundle", "vendor/cache", "vendor/gems", "vendor/ruby")
	l.collections = append([]string{"posts", "drafts", "pages"}, texts(config["collections"])...)
	declared, _ := config["collections"].(map[string]any)
	for name, options := range declared {
		options, _ := options.(map[string]any)
		if l.collections = append(l.collections, name); name != "posts" && !slices.Contains(yesWords, word(options["output"])) {
			l.unpublished = append(l.unpublished, "_"+name)
		}
	}
	defaults, _ := config["defaults"].([]any)
	for _, rule := range defaults {
		rule, _ := rule.(map[string]any)
		scope, _ := rule["scope"].(map[string]any)
		values, _ := rule["values"].(map[string]any)
		if kind := textOf(scope["type"]); slices.Contains(noWords, word(values["published"])) {
			if kind = "_" + kind; kind == "_" || kind == "_pages" {
				kind = "*"
			}
			l.unpublished = append(l.unpublished, cmp.Or(textOf(scope["path"]), kind))
		}
	}
	l.add("", folder{path: "."})
	return nil
}

// matches reports whether a path is, or lies in, what one of Jekyll's patterns names.
func matches(patterns []string, name string) bool {
	for ; len(patterns) > 0 && name != "."; name = path.Dir(name) {
		for _, pattern := range patterns {
			if ok, _ := path.Match(strings.Trim(path.Clean(pattern), "/"), name); ok {
				return true
			}
		}
	}
	return false
}

// notContent reports whether a Jekyll site leaves a file or a folder out.
func (l *layout) notContent(full string, isDir bool) bool {
	if l.generator != jekyll {
		return false
	}
	name := path.Base(full)
	if collection, ok := strings.CutPrefix(name, "_"); ok && (!isDir || !slices.Contains(l.collections, strings.ToLower(collection))) {
		return stem(name) != "_index"
	}
	return matches(l.excluded, full)
}

// readConfig reads a YAML, TOML or JSON file, or none if the name is empty.
func readConfig(files fs.FS, name string) (map[string]any, error) {
	if name == "" {
		return map[string]any{}, nil
	}
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	fields, err := frontmatter.ParseData(data, strings.ToLower(path.Ext(name)))
	if err != nil {
		return nil, fault.New(fault.Invalid, "%q, %v", name, err)
	}
	return fields, nil
}

// lookup returns the value of a key in any spelling. The key is given as plainKey writes it.
func lookup(fields map[string]any, key string) any {
	if value, ok := fields[key]; ok {
		return value
	}
	for written, value := range fields {
		if plainKey(written) == key {
			return value
		}
	}
	return nil
}

// textOf returns a string, or a number as it was written, or else "".
func textOf(value any) string {
	if number, ok := value.(json.Number); ok {
		return number.String()
	}
	text, _ := value.(string)
	return strings.TrimSpace(text)
}

// texts returns the texts of a value that may be one or a list.
func texts(value any) (list []string) {
	items, ok := value.([]any)
	if !ok {
		items = []any{value}
	}
	for _, item := range items {
		if text := textOf(item); text != "" {
			list = append(list, text)
		}
	}
	return list
}
