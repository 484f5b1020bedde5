"""What a user may choose about training, and what is fixed."""

from dataclasses import dataclass

from offline.base.errors import StreamGridError

POOLINGS = ("hashtag", "author", "time", "nearest", "none")
MAX_TOPICS = 1000
ALPHA = 0.01
THRESHOLD = 0.2
"""A post is assigned when its best topic's probability exceeds this."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainOptions:
    pooling: str = "auto"
    topics: int | None = None
    """None chooses the number from the posts."""
    seed: int = 0
    stop_words: tuple[str, ...] = ()
    """Dropped from every post, beside the stop words of its language."""

    def __post_init__(self) -> None:
        if self.pooling not in ("auto", *POOLINGS):
            raise StreamGridError(f"There is no pooling {self.pooling!r}; use auto, {', '.join(POOLINGS)}.")
        if self.topics is not None and not (isinstance(self.topics, int) and 1 <= self.topics <= MAX_TOPICS):
            raise StreamGridError(f"Cannot train {self.topics!r} topics; ask for 1 to {MAX_TOPICS}.")
        if not 0 <= self.seed < 2**32:
            raise StreamGridError(f"The seed {self.seed} is out of range; use 0 to {2**32 - 1}.")
        if isinstance(self.stop_words, str):
            raise StreamGridError(f"The stop words {self.stop_words!r} are one string; pass a list of words.")
