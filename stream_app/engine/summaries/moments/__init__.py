"""`moments`, the default method: the posts that add the most to the story so far.

What a digest (`summaries/digest.py`) keeps of a run of posts:
    voices.py      who is really speaking: copies, templates and one author's flood count for little
    steps.py       how much each term was used, step by step
    surprise.py    how far a term's use rose above its background
    shortlist.py   the candidates, and a sample of the reports

What a question does with it:
    outline.py     the frame's own steps and candidates
    finding.py     its moments, which `surges.py` groups
    story.py       what its reports say, and what the picks have left untold
    support.py     which reports back a candidate
    strays.py      which candidates are about something else
    signals.py     the table of features by which a candidate is scored
    scoring.py     their weighted sum
    lead.py        the post that says what happened
    figures.py     the latest telling of a figure that changed
    about.py       the posts that bear on a few words
    picking.py     the greedy choice
    method.py      all that in order

`weights.py` reads what `scripts/fit.py` fitted.
"""
