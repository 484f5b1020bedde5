"""The paper's study: each pooling at each number of topics, scored on the same held-out posts."""

import io
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from gensim.corpora import Dictionary
from gensim.matutils import Sparse2Corpus
from gensim.models import CoherenceModel
from scipy.sparse import csr_array

from offline.base.errors import StreamGridError
from offline.base.folders import write_atomically
from offline.base.progress import Progress, notices, silent
from offline.model.model import Trial
from offline.training.corpus import prepare
from offline.training.lda import Counts, fit, starting_topics
from offline.training.options import POOLINGS, TrainOptions
from offline.training.pooling import obstacle, pool
from offline.training.topic_count import best_count, candidates, hold_out, score, top_terms
from offline.training.train import FEWEST_POSTS


class Finding(Trial, frozen=True, kw_only=True):
    coherence: float
    pooling: str
    documents: int
    chosen: bool
    """Whether the rule of `--topics auto` takes this number among the pooling's findings."""


def study(
    posts: pl.DataFrame,
    *,
    poolings: Sequence[str] = (),
    topics: Sequence[int] = (),
    seed: int = 0,
    stop_words: Sequence[str] = (),
    progress: Progress = silent,
) -> list[Finding]:
    """By default, try every pooling that can work, and numbers of topics up to twice what suits the event."""
    for count in topics or [1]:  # refuse what training would
        TrainOptions(topics=count, seed=seed)
    if unknown := set(poolings) - set(POOLINGS):
        raise StreamGridError(f"There is no pooling {min(unknown)!r}; use {', '.join(POOLINGS)}.")
    corpus, held_out = hold_out(prepare(posts, stop_words), seed)
    if len(corpus) < FEWEST_POSTS or not held_out.hidden.nnz:
        raise StreamGridError(
            "Too few different posts have two terms to hold some out; study a larger event."
        )
    suited = candidates(len(corpus))
    counts = sorted(set(topics)) or [*suited[-6:], 2 * suited[-1]]
    if counts[-1] > len(corpus):
        raise StreamGridError(
            f"{counts[-1]} topics are more than the {len(corpus)} posts to train on; ask for fewer."
        )

    pools = {}
    for pooling in poolings or POOLINGS:
        if not poolings and (reason := obstacle(corpus, pooling)):
            notices.info(f"Left out pooling by {pooling}: {reason}.")
        else:
            pools[pooling] = pool(corpus, pooling)
    findings: list[Finding] = []
    for pooling, docs in pools.items():
        curve, coherences = [], []
        for count in counts:
            trained = fit(docs, starting_topics(docs, corpus, count, seed))
            curve.append(score(trained, corpus, held_out))
            coherences.append(round(coherence(trained, corpus.posts), 2))
            progress("Studying", len(findings) + len(curve), len(pools) * len(counts))
        findings += (
            Finding(
                **msgspec.structs.asdict(trial),
                coherence=coherent,
                pooling=pooling,
                documents=docs.shape[0],
                chosen=trial.topics == best_count(curve),
            )
            for trial, coherent in zip(curve, coherences, strict=True)
        )
    return findings


def coherence(counts: Counts, posts: csr_array) -> float:
    """gensim's UMass coherence of the topics' top terms, on single posts: 0 at best, and lower if worse."""
    topics, terms = top_terms(counts)
    needed, numbers = np.unique(terms, return_inverse=True)
    names = numbers.astype(str)
    lists = [part.tolist() for part in np.split(names, np.flatnonzero(np.diff(topics)) + 1) if len(part) > 1]
    if not lists:
        return 0.0
    dictionary = Dictionary()
    dictionary.token2id = {str(number): number for number in range(len(needed))}
    bags = Sparse2Corpus(posts[:, needed], documents_columns=False)
    return float(
        CoherenceModel(topics=lists, corpus=bags, dictionary=dictionary, coherence="u_mass").get_coherence()
    )


def plot(findings: Sequence[Finding], path: Path) -> None:
    """Draw the four measures against K, a line for each pooling. The suffix of `path` gives the format."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(17, 4), layout="constrained")
    titles = {
        "perplexity": "Held-out perplexity",
        "coherence": "UMass coherence of top terms",
        "similarity": "Mean Jaccard similarity of top terms",
        "empty": "Topics without posts",
    }
    counts = sorted({finding.topics for finding in findings})
    for axes, (measure, title) in zip(figure.subplots(1, 4), titles.items(), strict=True):
        for pooling in dict.fromkeys(finding.pooling for finding in findings):
            line = [finding for finding in findings if finding.pooling == pooling]
            values = [getattr(finding, measure) for finding in line]
            axes.plot(counts, values, marker="o", color=f"C{POOLINGS.index(pooling)}", label=pooling)
        axes.set(title=title, xlabel="Topics (K)", xscale="log")
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylim(-0.005, max(0.1, axes.get_ylim()[1]))
    figure.legend(*axes.get_legend_handles_labels(), title="Pooling", loc="outside right upper")
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower())
    write_atomically(path, picture.getvalue())
