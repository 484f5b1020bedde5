"""The strength of each signal. There is one set for all events; a signal is taken out by its `off` value."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Weights:
    template: float = 1.5
    """The k-th post with the same wording counts k to the minus this. Off: 0."""
    echo: float = 0.25
    """What a reply or a quoted repost counts. Off: 1."""
    author: float = 1.0
    """An author's k-th post in an interval counts k to the minus this. Off: 0."""
    name: float = 3.0
    """How much more the rise of a name counts than that of another term. Off: 1."""
    saturation: float = 30.0
    """The most surprise that one term can have, so that a small moment can compete. Off: infinity."""
    base: float = 12.0
    """What a post is worth when nothing in it rose, so that form decides in a quiet frame. Off: near 0."""
    length: float = 0.3
    """A post's score falls with its number of terms to this power. Off: 0."""
    core: float = 0.2
    """It grows with its use of the event's frequent terms to this power. Off: 0."""
    popularity: float = 0.035
    """It grows with its reposts to this power. Off: 0."""
    form: float = 1.0
    """Scales the evidence of a post's form. Off: 0."""
    campaign: float = 0.3
    """It falls with the number of posts made from its template to this power. Off: 0."""
    overlap: float = 1.0
    """It falls with the share of its surprise that a pick nearby has told, to this power. Off: 0."""
    spread: float = 2.0
    """How readily a pick also spends the terms that others use for the same moment. Off: 0."""
    likeness: float = 2.0
    """It falls with its cosine to any pick, however far in time, to this power. Off: 0."""
    x1: float = 0.0
    x2: float = 0.0
    x3: float = 0.0
    x4: float = 0.0
