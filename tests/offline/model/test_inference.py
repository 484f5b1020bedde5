import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import digamma

from offline.model.inference import ITERATIONS, infer
from offline.model.model import UNASSIGNED, Topics

ALPHA = 0.01


def plain_infer(weights, counts):
    """One document's γ - α and count · φ, with dense arrays."""

    def shared_out(theta):
        phi = theta[:, None] * weights
        return counts * phi / np.maximum(phi.sum(axis=0), 1e-300)

    expected = shared_out(np.ones(len(weights)))
    mass = expected.sum(axis=1)
    total = mass.sum()
    for _ in range(ITERATIONS if total else 0):
        alive = 1 / (ALPHA + mass) <= 8 + 1 / (ALPHA + mass.max())
        expected = shared_out(np.exp(digamma(ALPHA + mass)) * alive)
        before, mass = mass, expected.sum(axis=1)
        if abs(mass - before)[alive].sum() < 0.06 * total:
            break
    if total:
        expected += np.outer(mass / total, counts * ~expected.any(axis=0))
    return mass, expected, total


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 12), st.floats(0.05, 1))
def test_the_kernel_agrees_with_dense_arrays(seed, topic_count, density):
    random, width = np.random.default_rng(seed), 15
    weights = random.random((topic_count, width), np.float32) ** 3
    weights *= random.random(weights.shape) < density
    counts = random.poisson(0.3, (6, width + 2))  # the last two terms are unknown
    matrix, docs = csr_array(weights.T), csr_array(counts)
    topics = Topics(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int16), matrix.data)
    gamma, expected = np.zeros((len(counts), topic_count), np.float32), np.zeros_like(weights)
    best, probability = infer(
        topics, topic_count, ALPHA, docs.indptr, docs.indices, docs.data, gamma=gamma, expected=expected
    )

    plain = [plain_infer(weights.astype(float), doc[:width]) for doc in counts]
    assert expected == pytest.approx(sum(shares for _, shares, _ in plain), abs=0.01)
    for doc, (mass, _, total) in enumerate(plain):
        assert gamma[doc] == pytest.approx(mass, abs=0.01)
        if total:
            assert mass[best[doc]] == pytest.approx(mass.max(), abs=0.01)
            share = (ALPHA + mass.max()) / (ALPHA * topic_count + total)
            assert probability[doc] == pytest.approx(share, abs=0.01)
        else:
            assert (best[doc], probability[doc]) == (UNASSIGNED, 0)
