"""Following a query's program through one block's index. Sets of texts and of posts are bits, 64 a number."""

import numpy as np

from offline.base.arrays import place_among
from offline.base.kernels import Ints, kernel, step
from stream_app.engine.search.postings import FAR
from stream_app.engine.search.program import AND, ANY_ENDING, NOT, OR, PHRASE_OR_FAR

_ANY_ENDING = ANY_ENDING[0]
_ONE = np.uint64(1)
_DE_BRUIJN, _TOP = np.uint64(0x03F79D71B4CB0A89), np.uint64(58)
"""Each power of two, times this number, has other top six bits. So those tell which one it is."""
_BIT_PLACES = np.argsort(_DE_BRUIJN << np.arange(64, dtype=np.uint64) >> _TOP)


@kernel
def matching_posts(
    letters: Ints,
    letter_ends: Ints,
    indptr: Ints,
    postings: Ints,
    positions: Ints,
    long_texts: Ints,
    first_posts: Ints,
    next_posts: Ints,
    steps: Ints,
    asked: Ints,
    asked_ends: Ints,
) -> Ints:
    """Take the arrays of a `WordIndex` and of a `Program`, and return the ascending posts that match."""
    spans = np.empty((len(asked_ends) - 1, 2), np.int64)
    for word in range(len(spans)):
        first, last = _find(letters, letter_ends, asked[asked_ends[word] : asked_ends[word + 1]])
        spans[word, 0], spans[word, 1] = indptr[first], indptr[last]
    stack, depth = np.empty((len(steps), _size(len(first_posts))), np.uint64), 0
    for at in range(len(steps)):
        kind, own = steps[at, 0], spans[steps[at, 1] : steps[at, 2]]
        if kind == NOT:
            _invert(stack[depth - 1], len(first_posts))
        elif kind == AND:
            depth -= 1
            _intersect(stack[depth - 1], stack[depth])
        elif kind == OR:
            depth -= 1
            _unite(stack[depth - 1], stack[depth])
        else:
            _fill(stack[depth], postings[own[0, 0] : own[0, 1]])
            if len(own) > 1:
                doubted = long_texts[: len(long_texts) * (kind == PHRASE_OR_FAR)]
                _keep_phrase(stack[depth], own, postings, positions, doubted)
            depth += 1
    return _posts_of(stack[0], first_posts, next_posts)


@kernel
def link_posts(text_numbers: Ints, next_posts: Ints) -> None:
    """Give each post the next one with its text, or 0 if it is the last."""
    following = np.zeros(len(text_numbers), np.int64)
    for post in range(len(text_numbers) - 1, -1, -1):
        next_posts[post], following[text_numbers[post]] = following[text_numbers[post]], post


@kernel
def _keep_phrase(texts: Ints, spans: Ints, postings: Ints, positions: Ints, doubted: Ints) -> None:
    """Of the texts with the first word, keep those with all in a row, and the `doubted` with all at all."""
    others = np.empty_like(texts)
    for word in range(1, len(spans)):
        _fill(others, postings[spans[word, 0] : spans[word, 1]])
        _intersect(texts, others)
    # Each occurrence says where the phrase would have to start: at text · 2¹⁶ + position - word.
    starts, count = np.empty(spans[0, 1] - spans[0, 0], np.int64), 0
    votes = np.zeros(len(starts), np.int32)
    for word in range(len(spans)):
        for at in range(spans[word, 0], spans[word, 1]):
            if not _has(texts, postings[at]) or positions[at] == FAR:
                continue
            start = (np.int64(postings[at]) << 16) + positions[at] - word
            if word == 0:
                starts[count], count = start, count + 1
            place = place_among(starts[:count], start) if word else count - 1
            if place >= 0:
                votes[place] += 1
    _fill(others, doubted)
    _intersect(texts, others)
    for place in range(count):
        if votes[place] == len(spans):
            _add(texts, starts[place] >> 16)


@kernel
def _posts_of(texts: Ints, first_posts: Ints, next_posts: Ints) -> Ints:
    """Each text's first post joins a queue, and each post there brings in the next. No step branches."""
    queue, done = np.empty(len(next_posts) + 1, np.uint32), np.uint64(0)
    count = _list(texts, queue)
    for at in range(count):
        queue[at] = first_posts[queue[at]]
    posts = np.zeros(_size(len(next_posts)), np.uint64)
    while done < count:
        post, done = queue[done], done + _ONE
        _add(posts, post)
        queue[count] = next_posts[post]
        count += np.uint64(next_posts[post] != 0)
    found = np.empty(count, np.int32)
    _list(posts, found)
    return found


@step
def _find(letters: Ints, ends: Ints, word: Ints) -> tuple[int, int]:
    """Return the first of the index's words that a word or prefix stands for, and the one after the last."""
    if len(word) and word[-1] == _ANY_ENDING:
        return _words_before(letters, ends, word[:-1]), _words_before(letters, ends, word)
    first = _words_before(letters, ends, word)
    found = first < len(ends) - 1 and _compare(letters[ends[first] : ends[first + 1]], word) == 0
    return first, first + found


@step
def _words_before(letters: Ints, ends: Ints, word: Ints) -> int:
    low, high = 0, len(ends) - 1
    while low < high:
        middle = (low + high) >> 1
        if _compare(letters[ends[middle] : ends[middle + 1]], word) < 0:
            low = middle + 1
        else:
            high = middle
    return low


@step
def _compare(word: Ints, other: Ints) -> int:
    for at in range(min(len(word), len(other))):
        if word[at] != other[at]:
            return -1 if word[at] < other[at] else 1
    return len(word) - len(other)


@step
def _size(members: int) -> int:
    return members // 64 + 1


@step
def _add(bits: Ints, member: int) -> None:
    bits[np.uint64(member >> 6)] |= _ONE << np.uint64(member & 63)


@step
def _has(bits: Ints, member: int) -> bool:
    return bool(bits[np.uint64(member >> 6)] >> np.uint64(member & 63) & _ONE)


@step
def _list(bits: Ints, members: Ints) -> np.uint64:
    """Write the members in ascending order, and return their number."""
    count = np.uint64(0)
    for at in range(len(bits)):
        left = bits[at]
        while left:
            lowest = left & ~(left - _ONE)
            members[count] = 64 * at + _BIT_PLACES[lowest * _DE_BRUIJN >> _TOP]
            left, count = left & (left - _ONE), count + _ONE
    return count


@step
def _fill(bits: Ints, members: Ints) -> None:
    for at in range(len(bits)):
        bits[at] = 0
    for member in members:
        _add(bits, member)


@step
def _invert(bits: Ints, members: int) -> None:
    for at in range(len(bits)):
        bits[at] = ~bits[at]
    bits[-1] &= (_ONE << np.uint64(members & 63)) - _ONE


@step
def _intersect(bits: Ints, others: Ints) -> None:
    for at in range(len(bits)):
        bits[at] &= others[at]


@step
def _unite(bits: Ints, others: Ints) -> None:
    for at in range(len(bits)):
        bits[at] |= others[at]
