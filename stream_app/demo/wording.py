"""Turns templates into sentences, and gives each author a way of typing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

_LIST = re.compile(r"\{(\w+)\}")
_ALTERNATIVES = re.compile(r"\[([^\[\]]*)\]")
_SENTENCE_START = re.compile(r"(?:^|(?<=[.?!] ))[a-z](?!ttp)")
FESTIVAL_TAG = "#Larkhaven"


@dataclass(frozen=True, slots=True)
class Author:
    handle: str
    lower_case: bool = False
    emoji_share: float = 0.0
    tag_share: float = 1.0


@dataclass(frozen=True, slots=True)
class Wording:
    lists: Mapping[str, Sequence[str]]
    random: Random

    def fill(self, template: str) -> str:
        """Draw every {list} and [one|other] of a template.

        >>> Wording({"film": ["Quarry Song"]}, Random(0)).fill("[saw|saw] {film}. [|] go")
        'Saw Quarry Song. Go'
        """
        choice = self.random.choice
        while "{" in template or "[" in template:
            template = _ALTERNATIVES.sub(lambda found: choice(found[1].split("|")), template)
            template = _LIST.sub(lambda found: choice(self.lists[found[1]]), template)
        text = " ".join(template.split()).replace(" ,", ",")
        return _SENTENCE_START.sub(lambda found: found[0].upper(), text)

    def write(self, author: Author, templates: Sequence[str], tags: Sequence[str] = ()) -> str:
        """Word one of the templates as this author would."""
        random = self.random
        text = self.fill(random.choice(templates))
        words = [text.lower() if author.lower_case else text]
        if random.random() < author.emoji_share:
            words.append(random.choice(self.lists["emoji"]))
        if tags and random.random() < author.tag_share / 2:
            words.append(random.choice(tags))
        if random.random() < author.tag_share:
            words.append(FESTIVAL_TAG)
        return " ".join(words)

    def invent_authors(self, count: int) -> list[Author]:
        """Invent up to `count` authors, each with a handle of their own."""
        random = self.random
        handles = dict.fromkeys(
            random.choice(self.lists["first_name"])
            + random.choice(("_", ""))
            + random.choice(self.lists["last_name"])
            + random.choice(("", str(random.randrange(2, 99))))
            for _ in range(count)
        )
        return [
            Author(handle, random.random() < 0.15, random.choice((0, 0, 0.1, 0.5)), random.uniform(0.4, 1))
            for handle in handles
        ]
