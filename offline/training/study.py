"""The paper's study: each pooling at each number of topics, scored on the same held-out posts."""

import io
from collections.abc import Sequence
from pathlib import Path

import msgspec
import polars as pl

from offline.base.errors import StreamGridError
from offline.base.folders import write_atomically
from offline.base.progress import Progress, notices, silent
from offline.model.model import Trial
from offline.training.corpus import prepare
from offline.training.options import POOLINGS, TrainOptions
from offline.training.pooling import obstacle, pool
from offline.training.topic_count import best_count, candidates, hold_out, try_count
from offline.training.train import FEWEST_POSTS


class Finding(Trial, frozen=True, kw_only=True):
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
        curve = []
        for count in counts:
            curve.append(try_count(corpus, docs, held_out, count, seed))
            progress("Studying", len(findings) + len(curve), len(pools) * len(counts))
        findings += (
            Finding(
                **msgspec.structs.asdict(trial),
                pooling=pooling,
                documents=docs.shape[0],
                chosen=trial.topics == best_count(curve),
            )
            for trial in curve
        )
    return findings


def plot(findings: Sequence[Finding], path: Path) -> None:
    """Draw the three measures against K, a line for each pooling. The suffix of `path` gives the format."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(13, 4), layout="constrained")
    titles = {
        "perplexity": "Held-out perplexity",
        "similarity": "Mean Jaccard similarity of top terms",
        "empty": "Topics without posts",
    }
    counts = sorted({finding.topics for finding in findings})
    for axes, (measure, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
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
