"""A made-up stream of chatter with planted moments, in the documented form."""

from random import Random

START_S = 1_750_000_000
BRIDGE = ("bridge", "collapsed", "harbour", "wexcombe")
FERRY = ("ferry", "rescued", "passengers", "dunmarrow")

_WORDS = [
    f"{a}{b}{c}"
    for a in ("ka", "lo", "mi", "nu", "pe", "ro")
    for b in "bdfgklmnprst"
    for c in ("an", "el", "ix", "om")
]


def stream(count=4000, moments=((1500, BRIDGE), (3000, FERRY)), *, gap_s=0.1, seed=0):
    """After each moment's index, a third of the next 400 posts tell it, each in words of its own."""
    random, posts = Random(seed), []
    for number in range(count):
        words = random.sample(_WORDS, 6)
        for first, terms in moments:
            if first <= number < first + 400 and random.random() < 1 / 3:
                words = [terms[0], *random.sample(terms[1:], 2), *words[:3]]
        time_us = int((START_S + number * gap_s) * 1e6)
        posts.append({"id": f"p{number}", "time": time_us, "text": " ".join(words), "author": f"a{number}"})
    return posts
