"""Kernels that lay one picture over another: match keypoints, fit a map to them, compare the pixels.

A map is a 2 × 3 affine matrix from the first picture's pixels to the second's.
"""

import math

import numpy as np
from numpy.typing import NDArray

from offline.base.kernels import Floats, Ints, Mask, kernel
from offline.pictures.look import SKETCH_SIDE, STEPS

MAX_BITS_APART = 34
RATIO = 0.85
MAX_SEEDS = 40
TOLERANCE_PX = 4.0
BLOCK = 8
FLAT = 1.0
"""A block whose slopes have a smaller variance, in grey levels, shows nothing."""
MIN_CORRELATION = 0.5


@kernel
def _ones(bits: np.uint64) -> int:
    """Count set bits, in the form that the compiler turns into one instruction."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@kernel
def match(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> Ints:
    """Pair each descriptor with its nearest, mirrored or not, if it is near and the next clearly farther.

    Returns rows of (bits apart, index in first, index in second, 1 if mirrored), in the order of `first`.
    """
    matches = np.empty((len(first), 4), np.int64)
    apart = np.empty(len(second), np.int32)
    evens, odds = second[:, 0].copy(), second[:, 1].copy()
    count = 0
    for i in range(len(first)):
        nearest, own_even, own_odd = 128 << 16, first[i, 0], first[i, 1]
        for j in range(len(second)):
            even, odd = _ones(own_even ^ evens[j]), _ones(own_odd ^ odds[j])
            apart[j] = even + min(odd, 64 - odd)
            nearest = min(nearest, apart[j] << 16 | j)
        bits, partner = nearest >> 16, nearest & 0xFFFF
        if bits > MAX_BITS_APART:
            continue
        rivals = 0
        for j in range(len(second)):
            rivals += apart[j] * RATIO <= bits
        if rivals == 1:
            matches[count, 0], matches[count, 1], matches[count, 2] = bits, i, partner
            matches[count, 3] = _ones(own_odd ^ odds[partner]) > 32
            count += 1
    return matches[:count]


@kernel
def largest_consensus(first: Ints, second: Ints, mirrored: Ints) -> Mask:
    """Mark the most matched keypoints that roughly follow the shift, turn and zoom of one of them.

    Every one of the leading matches is tried as that seed, so nothing is left to chance.
    """
    count = len(first)
    best, best_votes = np.zeros(count, np.bool_), 0
    for seed in range(min(count, MAX_SEEDS)):
        flip = 1 - 2 * mirrored[seed]
        zoom = (second[seed, 2] + 1.0) / (first[seed, 2] + 1.0)
        turn = math.radians((second[seed, 3] - flip * first[seed, 3]) / STEPS)
        cos, sin = zoom * math.cos(turn), zoom * math.sin(turn)
        follows, votes = np.zeros(count, np.bool_), 0
        for k in range(count):
            x, y = first[k, 0] - first[seed, 0], flip * (first[k, 1] - first[seed, 1])
            u, v = second[k, 0] - second[seed, 0], second[k, 1] - second[seed, 1]
            miss = (cos * x - sin * y - u) ** 2 + (sin * x + cos * y - v) ** 2
            if mirrored[k] == mirrored[seed] and miss <= 0.06 * (u * u + v * v) + (TOLERANCE_PX * STEPS) ** 2:
                follows[k] = True
                votes += 1
        if votes > best_votes:
            best, best_votes = follows, votes
    return best


@kernel
def fit(first: Ints, second: Ints, chosen: Mask) -> tuple[Floats, Mask]:
    """Fit a map, in pixels, to the chosen matches by least squares, dropping outliers ever more strictly.

    Returns it with the matches that it explains: none if they lie on one line.
    """
    mapping, inliers = np.zeros((2, 3)), chosen.copy()
    for slack in (8.0, 4.0, 2.0, 1.0, 1.0):
        sums = np.zeros((5, 3))
        for k in range(len(first)):
            if inliers[k]:
                values = (
                    first[k, 0] / STEPS,
                    first[k, 1] / STEPS,
                    1.0,
                    second[k, 0] / STEPS,
                    second[k, 1] / STEPS,
                )
                for row in range(5):
                    for column in range(3):
                        sums[row, column] += values[row] * values[column]
        count = sums[2, 2]
        x, y = sums[0, 2] / count, sums[1, 2] / count
        xx, xy, yy = sums[0, 0] / count - x * x, sums[0, 1] / count - x * y, sums[1, 1] / count - y * y
        spread = xx * yy - xy * xy
        if not spread > 1:
            return mapping, np.zeros(len(first), np.bool_)
        for axis in range(2):
            mean = sums[3 + axis, 2] / count
            with_x, with_y = sums[3 + axis, 0] / count - mean * x, sums[3 + axis, 1] / count - mean * y
            mapping[axis, 0] = (with_x * yy - with_y * xy) / spread
            mapping[axis, 1] = (with_y * xx - with_x * xy) / spread
            mapping[axis, 2] = mean - mapping[axis, 0] * x - mapping[axis, 1] * y
        for k in range(len(first)):
            miss = 0.0
            for axis in range(2):
                moved = mapping[axis, 0] * first[k, 0] + mapping[axis, 1] * first[k, 1] - second[k, axis]
                miss += (moved / STEPS + mapping[axis, 2]) ** 2
            inliers[k] = miss <= (slack * TOLERANCE_PX) ** 2
    return mapping, inliers


@kernel
def _between_sketches(row: Floats, first: tuple[int, int], side: int) -> tuple[float, float, float]:
    """Restate one row of a map for the two pictures' sketches."""
    by_x, by_y = row[0] * first[0] / side, row[1] * first[1] / side
    return by_x, by_y, (by_x + by_y - 1) / 2 + (row[2] + (1 - row[0] - row[1]) / 2) * SKETCH_SIDE / side


@kernel
def warp(
    sketch: NDArray[np.uint8], mapping: Floats, first: tuple[int, int], second: tuple[int, int]
) -> Floats:
    """Lay the second picture's sketch on the first's, given both pictures' sizes; NaN where it ends."""
    u_by_x, u_by_y, u_start = _between_sketches(mapping[0], first, second[0])
    v_by_x, v_by_y, v_start = _between_sketches(mapping[1], first, second[1])
    seen = np.empty((SKETCH_SIDE, SKETCH_SIDE))
    for y in range(SKETCH_SIDE):
        for x in range(SKETCH_SIDE):
            u, v = u_by_x * x + u_by_y * y + u_start, v_by_x * x + v_by_y * y + v_start
            if 0 <= u < SKETCH_SIDE - 1 and 0 <= v < SKETCH_SIDE - 1:
                left, top = int(u) & 0xFF, int(v) & 0xFF  # known to be positive, they index faster
                across, down = u - np.floor(u), v - np.floor(v)
                upper = sketch[top, left] * (1 - across) + sketch[top, left + 1] * across
                lower = sketch[top + 1, left] * (1 - across) + sketch[top + 1, left + 1] * across
                seen[y, x] = upper * (1 - down) + lower * down
            else:
                seen[y, x] = np.nan
    return seen


@kernel
def agreement(sketch: NDArray[np.uint8], seen: Floats) -> tuple[float, float, float]:
    """Compare two aligned sketches block by block, by the correlation of their slopes, which a tint keeps.

    Returns the share of the first that both cover, the share of that with detail, and the share of the
    detail that differs.
    Blocks count more towards the middle, as frames, captions and logos keep to the edges.
    """
    covered, area, detailed, changed = 0, 0.0, 0.0, 0.0
    for top in range(0, SKETCH_SIDE, BLOCK):
        for left in range(0, SKETCH_SIDE, BLOCK):
            correlation, detail_a, detail_b, inside = 1.0, 0.0, 0.0, True
            # Across and down are judged apart: any two paragraphs agree on where their lines are.
            for down in range(2):
                n = sum_a = sum_b = aa = bb = ab = 0.0
                for y in range(top, min(top + BLOCK, SKETCH_SIDE - 2)):
                    for x in range(left, min(left + BLOCK, SKETCH_SIDE - 2)):
                        b = seen[y + 2 * down, x + 2 - 2 * down] - seen[y, x]
                        if not math.isnan(b):
                            a = 1.0 * sketch[y + 2 * down, x + 2 - 2 * down] - sketch[y, x]
                            n, sum_a, sum_b = n + 1, sum_a + a, sum_b + b
                            aa, bb, ab = aa + a * a, bb + b * b, ab + a * b
                inside &= n >= BLOCK * BLOCK / 3
                aa, bb = aa / n - (sum_a / n) ** 2, bb / n - (sum_b / n) ** 2
                ab = ab / n - sum_a * sum_b / n**2
                correlation = min(correlation, (ab + FLAT / 2) / math.sqrt((aa + FLAT / 2) * (bb + FLAT / 2)))
                detail_a, detail_b = max(detail_a, aa), max(detail_b, bb)
            if not inside:
                continue
            x_share, y_share = (left + BLOCK / 2) / SKETCH_SIDE, (top + BLOCK / 2) / SKETCH_SIDE
            weight = (x_share * (1 - x_share) * y_share * (1 - y_share)) ** 1.5
            covered, area = covered + 1, area + weight
            if max(detail_a, detail_b) > FLAT:
                detailed += weight
                changed += weight * (correlation < MIN_CORRELATION)
    return covered / (SKETCH_SIDE // BLOCK) ** 2, detailed / area, changed / detailed
