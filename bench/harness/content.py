"""The site in TreeCMS: how it is loaded through the public API, and each schema's queries."""
import itertools
import posixpath

from .site import ROOT

BATCH = 4000  # about half of the limit on a request's size

TYPES = """
type Page @index(by: ["category", "date"]) @index(by: ["_parent", "date"]) {
  title: String!
  date: DateTime
  category: String
  body: Markdown
  author: Author
}
type Author { name: String! }
"""

TYPED = {
    "page": """query($path: String!) { page(tree: "site", path: $path) {
        title date body author { name } _ancestors { path: _path ... on Page { title } } } }""",
    "menu": """{ page(tree: "site", path: "/") {
        _descendants(depth: 2, first: 110) { nodes { path: _path ... on Page { title } } } } }""",
    "list": """query($path: String!) { pageList(tree: "site", parent: $path, orderBy: [date_DESC], first: 20) {
        nodes { title path: _path date author { name } } } }""",
    "category": """query($category: String!) { pageList(where: {category: {eq: $category}}, orderBy: [date_DESC], first: 20) {
        nodes { title path: _path date } } }""",
    "subtree": """query($path: String!) { page(tree: "site", path: $path) {
        title path: _path _descendants(first: 2000) { nodes { path: _path ... on Page { title } } } } }""",
}

# The fixed schema has no filters and follows no references, so the client names the author.
FIXED = {
    "page": """query($path: String!, $author: UUID!) { forest(name: "FOREST") {
        tree(name: "site") { node(path: $path) {
            TITLE date: attribute(name: "date") body: attribute(name: "body") ancestors { TITLE path } } }
        author: node(uuid: $author) { name: attribute(name: "name") } } }""",
    "menu": """{ forest(name: "FOREST") { tree(name: "site") { root {
        descendants(depth: 2, first: 110) { nodes { TITLE path } } } } } }""",
    "subtree": """query($path: String!) { forest(name: "FOREST") { tree(name: "site") { node(path: $path) {
        TITLE path descendants(first: 2000) { nodes { TITLE path } } } } } }""",
}

WRITES = {
    "edit": """mutation($ref: String!, $title: String!) {
        edit(forest: "FOREST", edits: [{update: {node: {path: $ref}, set: {title: $title}}}]) {
            nodes { TITLE } userErrors { message } }
        publish(forest: "FOREST", nodes: [{path: $ref}]) { userErrors { message } } }""",
    "import": """mutation($ref: String!, $newName: String!, $newRef: String!, $title: String!, $date: String!,
                          $category: String!, $body: String!, $author: String!) {
        edit(forest: "FOREST", edits: [{add: {parent: {path: $ref}, name: $newName, type: "Page",
            attributes: {title: $title, date: $date, category: $category, body: $body, author: $author}}}]) {
            nodes { TITLE } userErrors { message } }
        publish(forest: "FOREST", nodes: [{path: $newRef}]) { userErrors { message } } }""",
}


def queries(schema, forest):
    texts = {"typed": TYPED, "fixed": FIXED}[schema] | WRITES
    return {name: text.replace("FOREST", forest).replace("TITLE", 'title: attribute(name: "title")') for name, text in texts.items()}


def edits(site):
    for n, name in site.authors.items():
        yield {"add": {"parent": {"path": "authors:/"}, "name": f"author-{n}", "uuid": site.author_uuids[n],
                       "type": "Author", "attributes": {"name": name}}}
    for n in site.numbers():
        fields = {"title": site.title(n), "date": site.date(n), "category": site.category(n), "body": site.body(n),
                  "author": site.author_uuids[site.author_of[n]]}
        if n == ROOT:
            yield {"update": {"node": {"path": "site:/"}, "type": "Page", "set": fields}}
        else:
            parent, name = posixpath.split(site.path(n))
            yield {"add": {"parent": {"path": "site:" + parent}, "name": name, "type": "Page", "attributes": fields}}


def load(connection, forest, site, typed):
    """Makes a public forest that holds the site, and publishes it."""
    def mutate(call, declarations="", **variables):
        connection.mutate(f"mutation($forest: String! {declarations}) {{ {call} {{ userErrors {{ message }} }} }}",
                          forest=forest, **variables)

    mutate("createForest(name: $forest, public: true)")
    if typed:
        mutate("setContentTypes(forest: $forest, sdl: $sdl)", "$sdl: String!", sdl=TYPES)
    for tree in ("authors", "site"):
        mutate("createTree(forest: $forest, name: $tree)", "$tree: String!", tree=tree)
    stream = edits(site)
    while batch := list(itertools.islice(stream, BATCH)):
        mutate("edit(forest: $forest, edits: $edits)", "$edits: [Edit!]!", edits=batch)
    mutate("publish(forest: $forest)")
