"""`moments`, the default method: the posts that best tell what was suddenly being said.

voices.py    who is really speaking: copies, templates and one author's flood count for little
surprise.py  how far each term rose, in voices, around each post
form.py      how much a post looks like a report that stands on its own
choice.py    the greedy choice, in which a post spends the surprise that it tells
method.py    the steps in order, and the burst that explains each pick
"""

from stream_app.engine.summaries.moments.method import moments
from stream_app.engine.summaries.moments.weights import Weights

__all__ = ["Weights", "moments"]
