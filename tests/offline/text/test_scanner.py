import os
import re
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.errors import TypingError

from offline.base.kernels import kernel, step
from offline.text.words import split

PIECES = [*"aont28 -.,:/@#'!😱🇳", "rt @", "'s", "n't", "a_b", "ooo", "888", " - ", "...", "http://", "www."]
PIECES += [".com/", "long " * 20]

MENTION = re.compile(r"@(?=\w)(?:\w|[.@](?=[a-z]))*")
WORD = r"(?:[a-z\d]?\d - (?=\d))?[a-z\d](?:[a-z\d%s]|(?<=n)'(?=t)|(?<=\d)[-.,:](?=\d))*"
PLAIN, TAG, SYMBOL = re.compile(WORD % ""), re.compile(WORD % "_"), re.compile("😱|🇳🇳?")
POSSESSIVE = re.compile(r"(?<=[a-z])'s(?![a-z\d])")
LINK = r"(?::/[/.]|(?:\.[a-z][a-z\d]*)*\.[a-z][a-z\d]{1,3}/%s)[^ 😱🇳]*"
LINK_TAIL, WWW_TAIL = re.compile(LINK % ""), re.compile(LINK % r"|\.[a-z]")


def plain_scan(text):
    """Each word with whether it is a tag, and whether the text is cut, by regular expressions."""
    words, i, word_end = [], 0, 0
    while i < len(text):
        tag = text[:i].endswith("#")
        if mention := MENTION.match(text, i):
            i = mention.end()
        elif symbol := SYMBOL.match(text, i):
            words.append((symbol[0], False))
            i = word_end = symbol.end()
        elif raw := (TAG if tag else PLAIN).match(text, i):
            i = (POSSESSIVE.match(text, raw.end()) or raw).end()
            word = re.sub("[ ']", "", raw[0])
            tail = WWW_TAIL if text[raw.start() : i] == "www" else LINK_TAIL
            if not tag and (link := tail.match(text, i)):
                i = link.end()
                text = text[: link.start()] + re.sub(r"\.(?!\.{0,2}$)", "x", link[0]) + text[i:]
            elif word not in ("rt", "mt") or "@" not in text[i : i + 2]:
                if re.search(r"([a-z])\1\1", raw[0]):
                    word = "".join("".join(run) if c.isdigit() else c for c, run in groupby(word))
                words.append((re.sub(r"^(\d)\1{4,}$", r"\1\1\1", word), tag))
                word_end = i
        else:
            i += 1
    ellipsis = text.find("...", word_end)
    cut = len(words) > 1 and 100 <= ellipsis <= 300
    return words[: len(words) - (cut and ellipsis - word_end <= 1)], cut


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), min_size=3))
def test_the_scanner_agrees_with_regular_expressions(texts):
    words = split(texts)
    found = list(zip(words.spell(np.arange(len(words.keys))), words.tagged.tolist(), strict=True))
    for number, text in enumerate(texts):
        assert (found[words.indptr[number] : words.indptr[number + 1]], words.cut[number]) == plain_scan(text)


ODD = [*"_\n\0\u200d\ud800東ﷺ\U0010ffff"]
FUZZER = f"""
import random
import numpy as np
from offline.text.scanner import spelling_keys
from offline.text.words import split

try:
    spelling_keys(np.zeros(2, np.uint32), np.array([1]), 2, np.zeros(1, np.uint64))
    raise SystemExit("bounds are not checked")
except IndexError:
    pass
dice, pieces = random.Random(0), {PIECES + ODD!a}
for _ in range(20_000):  # a batch's last text is the one that could be read past
    split(["".join(dice.choices(pieces, k=dice.randrange(6))) for _ in range(dice.randrange(3))])
"""


def test_the_scanner_stays_in_bounds():
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run([sys.executable, "-c", FUZZER], env=checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_step_counts_no_references_and_so_cannot_allocate():
    allocating = step(lambda: len(np.empty(3)))
    with pytest.raises(TypingError, match="NRT"):
        kernel(lambda: allocating())()
