"""What each workload asks for, and the right answer to it. Nothing here depends on the server."""
from . import site as shape

READS = ("page", "menu", "list", "category", "subtree")
WRITES = ("edit", "import")
# The share of each operation, in running order: writes change what reads return.
WORKLOADS = {read: {read: 1} for read in READS} | {"mixed": {"page": 95, "edit": 5}} | {write: {write: 1} for write in WRITES}

UNIQUE = "@unique@"  # replaced in each request by a text that no other has
CHANGED = "Changed "
RESERVED = 10  # leaves that only the checker edits, so that the load cannot overwrite an edit under check


def subjects(site, operation, checking=False):
    """The pages that an operation chooses from. One page stands for each category."""
    match operation:
        case "menu":
            return [shape.ROOT]
        case "subtree":
            return site.sections
        case "list" | "import":
            return site.topics
        case "category":
            return [pages[0] for pages in site.newest_by_category.values()]
        case "edit":
            return site.leaves[:RESERVED] if checking else site.leaves[RESERVED:]
    return site.leaves


# The variables that a query may declare. For an import, the subject is the new page's parent.
VARIABLES = {
    "id": lambda site, n: n,
    "document": lambda site, n: f"page{n}",
    "path": shape.Site.path,
    "prefix": lambda site, n: site.path(n) + "/",
    "ref": lambda site, n: "site:" + site.path(n),
    "ancestors": lambda site, n: [site.path(above) for above in site.ancestors(n)],
    "author": lambda site, n: site.author_uuids[site.author_of[n]],
    "category": shape.Site.category,
    "date": shape.Site.date,
    "body": shape.Site.body,
    "title": lambda site, n: CHANGED + UNIQUE,
    "newName": lambda site, n: f"new-{UNIQUE}",
    "newPath": lambda site, n: f"{site.path(n)}/new-{UNIQUE}",
    "newRef": lambda site, n: f"site:{site.path(n)}/new-{UNIQUE}",
}


def expected(site, operation, n):
    """The pages and the authors' names in a correct response."""
    def pages(numbers, *fields):
        return [{field: getattr(site, field)(each) for field in ("title", *fields)} for each in numbers]

    def names(numbers):
        return [site.authors[site.author_of[each]] for each in numbers]

    match operation:
        case "page":
            return pages([n], "date", "body") + pages(site.ancestors(n), "path"), names([n])
        case "menu":
            return pages([*site.sections[:shape.MENU_SECTIONS], *site.topics[:shape.MENU_SECTIONS * shape.TOPICS]], "path"), []
        case "list":
            newest = site.newest(site.leaves_of(n))
            return pages(newest, "path", "date"), names(newest)
        case "category":
            return pages(site.newest_by_category[site.category(n)], "path", "date"), []
        case "subtree":
            return pages(range(n, n + shape.SECTION_SIZE), "path"), []
    return [{"title": CHANGED + UNIQUE}], []


def found(data):
    """The pages and the authors' names in a response, however they are nested."""
    pages, names = [], []

    def visit(value):
        if isinstance(value, dict):
            if "title" in value:
                page = {field: value[field] for field in ("title", "path", "body", "date") if field in value}
                if isinstance(page.get("date"), str):
                    page["date"] = page["date"][:19] + "Z"  # servers spell fractions and UTC differently
                pages.append(page)
            if value.get("author"):
                names.append(value["author"]["name"])
            value = list(value.values())
        if isinstance(value, list):
            for item in value:
                visit(item)

    visit(data)
    return pages, names


def difference(operation, got, wanted):
    """Says how two answers differ, or returns None. Order counts only where the workload asks for one."""
    (pages, names), (wanted_pages, wanted_names) = got, wanted
    if len(pages) != len(wanted_pages):
        return f"{len(pages)} pages instead of {len(wanted_pages)}"
    if operation not in ("list", "category"):
        pages, wanted_pages = (sorted(each, key=lambda page: page.get("path") or "") for each in (pages, wanted_pages))
    for one, other in zip([*pages, names], [*wanted_pages, wanted_names]):
        if one != other:
            return f"{one!r:.300} instead of {other!r:.300}"
    return None
