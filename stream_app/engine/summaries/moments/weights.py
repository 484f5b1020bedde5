"""The strength of each signal. There is one set for all events; a signal is taken out by its `off` value."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Weights:
    template: float = 1.0
    """The k-th post with the same wording counts k to the minus this. Off: 0."""
    endorsement: float = 0.4
    """A text with r reposts counts 1 + this · ln(1 + r). Off: 0."""
    author: float = 1.0
    """An author's k-th post in an interval counts k to the minus this. Off: 0."""
    name: float = 3.0
    """How much more the rise of a name counts than that of another term. Off: 1."""
    saturation: float = 30.0
    """The most surprise that one term can have, so that a small moment can compete. Off: infinity."""
    base: float = 17.0
    """What a post is worth when nothing in it rose, so that form decides in a quiet frame. Off: near 0."""
    length: float = 0.35
    """A post's score falls with its number of terms to this power. Off: 0."""
    core: float = 0.5
    """It grows with its use of the event's frequent terms to this power. Off: 0."""
    original: float = 0.135
    """Among the tellings of one moment, it grows with its reposts to this power. Off: 0."""
    form: float = 1.0
    """Scales the evidence of a post's form. Off: 0."""
    campaign: float = 0.25
    """It falls with the number of posts made from its template to this power. Off: 0."""
    overlap: float = 0.7
    """It loses this much of the share of its surprise that it has in common with a pick nearby. Off: 0."""
    spread: float = 1.0
    """How readily a pick also spends the terms that others use for the same moment. Off: 0."""
