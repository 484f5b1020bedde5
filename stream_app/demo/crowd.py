"""Who posts what, and when, at the made-up festival."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate
from random import Random

from stream_app.demo.script import Campaign, Chatter, Happening
from stream_app.demo.wording import FESTIVAL_TAG, Author, Wording

OPENING_S = int(datetime(2025, 9, 17, tzinfo=UTC).timestamp())
HOUR_S = 3600
DAY_WEIGHTS = (0.75, 1, 1.05, 1.15, 1)
HOUR_WEIGHTS = (4, 2, 1, 0.5, 0.4, 0.6, 1.5, 3, 6, 8, 9, 10, 11, 11, 10, 10, 10, 11, 12, 13, 13, 12, 10, 7)
CLOSING_S = OPENING_S + len(DAY_WEIGHTS) * 24 * HOUR_S
REPOST_CHARACTERS = 120
"""Some clients cut a repost off here."""


@dataclass(eq=False, slots=True)
class Post:
    time_s: int
    author: str
    text: str
    media: list[str] = field(default_factory=list)
    repost_of: "Post | None" = None
    reposts: int = 0


def time_of(at: str) -> int:
    """Return the epoch seconds of a festival day and time.

    >>> time_of("2 01:30") - OPENING_S
    91800
    """
    day, hour, minute = map(int, at.replace(":", " ").split())
    return OPENING_S + ((day - 1) * 24 + hour) * HOUR_S + minute * 60


class Crowd:
    """Each method adds one kind of talk to `posts`, which is in no order."""

    def __init__(self, chatter: Chatter, random: Random) -> None:
        self.posts: list[Post] = []
        self._chatter = chatter
        self._random = random
        self._wording = Wording(chatter.lists, random)
        self._authors = self._wording.invent_authors(5000)
        self._activity = list(accumulate(1 / (rank + 20) for rank in range(len(self._authors))))

    def chat(self, count: int) -> None:
        """Add talk on the standing themes, in a daily rhythm, with its replies and reposts."""
        random, themes = self._random, self._chatter.themes
        weights = [theme.weight for theme in themes]
        for time_s, theme in zip(self._times(count), random.choices(themes, weights, k=count), strict=True):
            post = self._say(time_s, theme.says, theme.tags)
            if random.random() < 0.12:
                self._say(self._after(time_s, 10), [f"@{post.author} {{reply}}"])
            if random.random() < 0.1:
                for _ in range(min(int(random.paretovariate(1.3)), 25)):
                    self._repost(post, self._after(time_s, 60))

    def tell(self, happening: Happening, pictures: Sequence[str]) -> list[Post]:
        """Add a moment's burst, and return the posts that tell it. `pictures` starts with the original."""
        random, start_s = self._random, time_of(happening.at)
        first = Post(start_s, happening.author, f"{happening.first} {FESTIVAL_TAG}", list(pictures[:1]))
        self.posts.append(first)
        tellings, reposts = [first], []
        for time_s in sorted(self._after(start_s, happening.minutes) for _ in range(happening.posts)):
            kind = random.random()
            if kind < 0.42:
                tellings.append(self._say(time_s, happening.says, [happening.tag]))
                if pictures and random.random() < 0.1:
                    tellings[-1].media.append(random.choice(pictures))
            elif kind < 0.8:
                reposts.append(self._repost(first if kind < 0.64 else random.choice(tellings), time_s))
            else:
                self._say(time_s, happening.reactions, [happening.tag])
        return tellings + reposts

    def show(self, captions: Sequence[str], pictures: Sequence[str]) -> None:
        """Add a picture that belongs to no moment and goes round slowly."""
        for time_s in self._times(self._random.randint(4, 12)):
            self._say(time_s, captions).media.append(self._random.choice(pictures))

    def spam(self, campaign: Campaign) -> None:
        random = self._random
        accounts = [f"promo_{random.randrange(10**6):06}" for _ in range(12)]
        for _ in range(campaign.posts):
            link = f"https://example.org/{random.getrandbits(32):08x}"
            text = f"{self._wording.fill(campaign.says)} {FESTIVAL_TAG} {link}"
            self.posts.append(
                Post(time_of(campaign.at) + random.randrange(2400), random.choice(accounts), text)
            )

    def list_showtimes(self) -> None:
        bot = self._chatter.bot
        for day in range(1, len(DAY_WEIGHTS) + 1):
            for time_s in range(time_of(f"{day} 08:45"), time_of(f"{day} 23:00"), 15 * 60):
                self.posts.append(Post(time_s, bot.author, f"{self._wording.fill(bot.says)} {FESTIVAL_TAG}"))

    def _times(self, count: int) -> list[int]:
        weights = [day * hour for day in DAY_WEIGHTS for hour in HOUR_WEIGHTS]
        hours = self._random.choices(range(OPENING_S, CLOSING_S, HOUR_S), weights, k=count)
        return [hour + self._random.randrange(HOUR_S) for hour in hours]

    def _after(self, time_s: int, minutes: int) -> int:
        """Draw a later time: a quick rise and a long tail, `minutes` later on average."""
        return time_s + 10 + int(self._random.gammavariate(1.3, minutes * 60 / 1.3))

    def _someone(self) -> Author:
        return self._random.choices(self._authors, cum_weights=self._activity)[0]

    def _say(self, time_s: int, templates: Sequence[str], tags: Sequence[str] = ()) -> Post:
        author = self._someone()
        self.posts.append(Post(time_s, author.handle, self._wording.write(author, templates, tags)))
        return self.posts[-1]

    def _repost(self, original: Post, time_s: int) -> Post:
        post = Post(time_s, self._someone().handle, f"RT @{original.author}: {original.text}", original.media)
        kind = self._random.random()
        if kind < 0.15:
            post.text = f"{self._wording.fill('{comment}')} {post.text}"
        else:
            post.repost_of = original
            original.reposts += time_s < CLOSING_S
            if kind < 0.45 and len(post.text) > REPOST_CHARACTERS:
                post.text = post.text[: REPOST_CHARACTERS - 1] + "…"
        self.posts.append(post)
        return post
