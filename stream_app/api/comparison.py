"""Summaries of one frame side by side, scored against a reference if there is one."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field

from offline.base.errors import StreamGridError
from stream_app.protocol import Method, Summary

MEASURES = ("rouge1", "rouge2", "rougeL")
MAX_CHARACTERS = 50_000


class Rouge(Struct):
    precision: float
    recall: float
    f1: float


class Comparison(Struct, kw_only=True):
    start: str | None = field(name="from")
    end: str | None = field(name="to")
    tz: str
    filters: dict[str, Any] = {}
    posts_in_frame: int
    summaries: list[Summary]
    rouge: dict[Method, dict[str, Rouge]] | None


def compare_summaries(summaries: Sequence[Summary], reference: str | None) -> Comparison:
    if not summaries:
        raise StreamGridError("There is nothing to compare; name at least one method.")
    first = summaries[0]
    return Comparison(
        start=first.start,
        end=first.end,
        tz=first.tz,
        filters=first.filters,
        posts_in_frame=first.posts_in_frame,
        summaries=list(summaries),
        rouge=None if reference is None else {one.method: _rouge(one, reference) for one in summaries},
    )


class _Words:
    """The scorer's own tokeniser keeps only a to z; this one reads every script."""

    def tokenize(self, text: str) -> list[str]:
        from icu4py.breakers import WordBreaker

        kept = " ".join(
            word for word in text.casefold().split() if not word.startswith(("http://", "https://"))
        )
        return [word for word in WordBreaker(kept, "und") if any(map(str.isalnum, word))]


def _rouge(summary: Summary, reference: str) -> dict[str, Rouge]:
    from rouge_score.rouge_scorer import RougeScorer

    if not reference.strip() or len(reference) > MAX_CHARACTERS:
        raise StreamGridError(
            f"The reference is empty or too long; give a text of up to {MAX_CHARACTERS:,} characters."
        )
    scores = RougeScorer(MEASURES, tokenizer=_Words()).score(
        reference, "\n".join(p.text for p in summary.posts)
    )
    return {measure: Rouge(*(round(value, 4) for value in scores[measure])) for measure in MEASURES}
