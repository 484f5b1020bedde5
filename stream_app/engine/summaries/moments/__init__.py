"""`moments`, the default method: the posts that add the most to the story so far.

What is kept of a run of posts (`summaries/digest.py`):
    voices.py      who is really speaking: copies, templates and one author's flood count for little
    steps.py       how much each term was used, step by step
    surprise.py    how far a term's use rose above its background
    shortlist.py   the candidates, and a sample of the reports

What is done with it for a question:
    finding.py     the moments: surges of terms that are used together
    story.py       what the picks have told so far, and what is left
    signals.py     the table of features by which a candidate is scored
    choice.py      the greedy choice
    figures.py     the latest telling of a figure that changed
    about.py       the posts that bear on a few words
    method.py      all that in order

What was fitted (`scripts/fit.py`): weights.py, and its data.
"""
