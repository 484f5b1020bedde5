"""Events with ground truth: a folder for each, with `posts.csv.gz` and `truth.json`.

`truth.json` has the frame as `from` and `to`, and lists of `facts` or a `timeline`, in which each entry has
the ids of the posts that it is `told_by`. It may list the ids of `informative` or `on_subject` posts.
"""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

import stream_app
from offline.base.kernels import Floats, Ints, Mask
from offline.base.times import EARLIEST_US, LATEST_US, MINUTE_US, parse_time
from offline.model.model import Model
from offline.text.words import Words, split
from stream_app.engine.grid.columns import Columns
from stream_app.engine.selection import Selection
from stream_app.storage.folder.embedded import EmbeddedDriver

SHORT_EVENT_US, SLICE_US, SLICE_LENGTH = 300 * MINUTE_US, 15 * MINUTE_US, 3
"""An event no longer than the first is also summarized in slices."""
HALF_LENGTH = 8


@dataclass(frozen=True, eq=False)
class Judged:
    name: str
    truth: dict[str, Any]
    model: Model
    posts: Columns
    ids: list[str]
    texts: list[str]

    @property
    def family(self) -> str:
        """Folders named KIND-SUBJECT with one subject are versions of one event."""
        return self.name.split("-", 1)[-1]

    @cached_property
    def words(self) -> Words:
        return split(self.texts)

    @cached_property
    def originals(self) -> Ints:
        return np.unique(self.posts.copy_key, return_index=True)[1]

    @cached_property
    def told(self) -> Mask:
        """Facts × posts."""
        facts = [*self.truth.get("facts", []), *self.truth.get("timeline", [])]
        return np.array([self._among(fact["told_by"]) for fact in facts])

    @property
    def worths(self) -> Floats:
        """What telling each fact gains. Two lists of one event's facts overlap, so each counts for less."""
        return np.full(len(self.told), 0.6 if "facts" in self.truth and "timeline" in self.truth else 1.0)

    @cached_property
    def informative(self) -> Mask | None:
        return self._among(self.truth["informative"]) if "informative" in self.truth else None

    @cached_property
    def relevant(self) -> Mask | None:
        return self._among(self.truth["on_subject"]) if "on_subject" in self.truth else self.informative

    @property
    def frames(self) -> list[tuple[int, int, int]]:
        """The start, end and length of the summaries to learn from."""
        start_us, end_us = (parse_time(self.truth[side], ZoneInfo("UTC")) for side in ("from", "to"))
        starts = range(start_us, end_us, SLICE_US) if end_us - start_us <= SHORT_EVENT_US else ()
        length = 10 if len(self.told) <= 10 else 20
        return [(start_us, end_us, length), *((at, at + SLICE_US, SLICE_LENGTH) for at in starts)]

    @property
    def halves(self) -> list[tuple[int, int, int]]:
        """Likewise for the first, middle and last half of the posts, unless the event has slices."""
        quarters_us = self.posts.time_us[np.linspace(0, len(self.ids) - 1, 5).astype(int)].tolist()
        halves = [(quarters_us[at], quarters_us[at + 2], HALF_LENGTH) for at in range(3)]
        return [] if self.frames[1:] else halves

    def _among(self, ids: list[str]) -> Mask:
        chosen = set(ids)
        return np.array([id in chosen for id in self.ids])


def deal(events: Sequence[Judged], folds: int) -> list[list[Judged]]:
    """Share events among folds, the largest first, so that each fold has all sorts. Families stay whole."""
    families = list(
        dict.fromkeys(event.family for event in sorted(events, key=lambda event: -len(event.ids)))
    )
    dealt = [[event for event in events if families.index(event.family) % folds == at] for at in range(folds)]
    return [fold for fold in dealt if fold]


def read_event(folder: Path, out: Path) -> Judged:
    """Build an event with default settings in the folder `out`, and read all its posts."""
    stream_app.build(folder / "posts.csv.gz", out)
    with closing(EmbeddedDriver(out)) as driver:
        everything = Selection(driver.event().stored)
        posts = everything.between(EARLIEST_US, LATEST_US)
        bodies, model = everything.bodies(posts), driver.model
    truth = json.loads((folder / "truth.json").read_text(encoding="utf-8"))
    return Judged(
        folder.name, truth, model, posts, [body.id for body in bodies], [body.text for body in bodies]
    )


def event_folders(root: Path) -> list[Path]:
    folders = sorted(path.parent for path in root.glob("*/truth.json"))
    if not folders:
        raise SystemExit(f"{root} has no folder with a truth.json; name the folder that holds the events.")
    return folders
