"""The generated site. A page is a function of its number, so a site of any size is streamed and never held."""
import functools
import heapq
import random
import time
import uuid

AUTHORS, CATEGORIES, TOPICS, LEAVES = 50, 20, 10, 100
TITLE_WORDS, BODY_WORDS, NEWEST, MENU_SECTIONS = 5, 280, 20, 10
TOPIC_SIZE = 1 + LEAVES
SECTION_SIZE = 1 + TOPICS * TOPIC_SIZE
ROOT = 1

TEXT_WORDS = 1 << 20
EPOCH, SPAN = 1_577_836_800, 6 * 365 * 86_400  # six years from 2020
# Shares no factor with SPAN or TEXT_WORDS, so no two pages have the same date or body.
STRIDE = 116_941_919


class Site:
    """Pages are numbered from 1 in document order: the root, then each section, topic and leaf."""

    def __init__(self, pages, seed=1):
        self.size = 1 + max(1, round(pages / SECTION_SIZE)) * SECTION_SIZE
        self.sections = range(ROOT + 1, self.size + 1, SECTION_SIZE)
        self.topics = [section + 1 + t * TOPIC_SIZE for section in self.sections for t in range(TOPICS)]
        chance = random.Random(seed)
        vocabulary = ["".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 10))) for _ in range(5000)]
        self.text = chance.choices(vocabulary, k=TEXT_WORDS + BODY_WORDS)
        self.authors = {n: " ".join(chance.choices(vocabulary, k=2)).title() for n in range(1, AUTHORS + 1)}
        self.author_uuids = {n: str(uuid.UUID(int=chance.getrandbits(128), version=4)) for n in self.authors}
        self.author_of = chance.choices(range(1, AUTHORS + 1), k=self.size + 1)
        self.category_of = chance.choices(range(CATEGORIES), k=self.size + 1)

    def numbers(self):
        return range(ROOT, self.size + 1)

    @functools.cached_property
    def leaves(self):
        return [leaf for topic in self.topics for leaf in self.leaves_of(topic)]

    def leaves_of(self, topic):
        return range(topic + 1, topic + TOPIC_SIZE)

    def place(self, n):
        """A page's position among its siblings, after those of its ancestors. Empty for the root."""
        if n == ROOT:
            return ()
        section, rest = divmod(n - ROOT - 1, SECTION_SIZE)
        if rest == 0:
            return (section,)
        topic, rest = divmod(rest - 1, TOPIC_SIZE)
        return (section, topic, rest - 1) if rest else (section, topic)

    def ancestors(self, n):
        """The pages above one, root first."""
        place, chain = self.place(n), [ROOT]
        for position, size in zip(place, (SECTION_SIZE, TOPIC_SIZE)):
            chain.append(chain[-1] + 1 + position * size)
        return chain[:len(place)]

    def path(self, n):
        return "/" + "/".join(f"{letter}{position}" for letter, position in zip("stp", self.place(n)))

    def words(self, start, count):
        start %= TEXT_WORDS
        return " ".join(self.text[start:start + count])

    def title(self, n):
        return self.words(n * 7, TITLE_WORDS).capitalize()

    def body(self, n):
        return self.words(n * STRIDE, BODY_WORDS)

    def instant(self, n):
        return EPOCH + n * STRIDE % SPAN

    def date(self, n):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.instant(n)))

    def category(self, n):
        return f"category-{self.category_of[n]}"

    def newest(self, pages):
        return heapq.nlargest(NEWEST, pages, key=self.instant)

    @functools.cached_property
    def newest_by_category(self):
        members = {}
        for n in self.numbers():
            members.setdefault(self.category(n), []).append(n)
        return {category: self.newest(pages) for category, pages in members.items()}

    def text_bytes(self):
        """About how much text the pages hold."""
        sample = self.numbers()[:1000]
        return self.size * sum(len(self.body(n)) + len(self.title(n)) for n in sample) // len(sample)
