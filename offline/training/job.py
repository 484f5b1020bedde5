"""The offline job from end to end: exports in, a model folder out."""

from collections.abc import Sequence
from pathlib import Path

from offline.base.progress import Progress, silent
from offline.model.folder import model_writer
from offline.model.model import Model
from offline.posts.options import ReadOptions
from offline.posts.readers import Input, read
from offline.training.corpus import collect
from offline.training.options import TrainOptions

_READING, _TRAINING = ReadOptions(), TrainOptions()


def train_model(
    inputs: Sequence[Input],
    out: Path,
    *,
    reading: ReadOptions = _READING,
    training: TrainOptions = _TRAINING,
    progress: Progress = silent,
) -> Model:
    """Claim `out` before the long work. Whatever model is there stays whole until the new one is."""
    with model_writer(out) as save:
        posts = collect(read(inputs, reading, progress))
        from offline.training.train import (
            train,  # gensim is slow to import, and bad input should not wait for it
        )

        model = train(posts, training, progress)
        save(model)
    return model
