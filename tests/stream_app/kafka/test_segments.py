"""Both stages without a broker."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.base.times import EARLIEST_US, MINUTE_US
from offline.model.folder import load_model
from offline.model.packing import pack_model
from stream_app.engine.engine import answer
from stream_app.kafka import segments
from stream_app.kafka.address import MAX_SEGMENT_BYTES
from stream_app.kafka.coverage import Coverage
from stream_app.kafka.intake import Intake, Logged
from stream_app.kafka.models import Edition
from stream_app.kafka.segments import Place, encode_segment, make_segments, unpacked
from stream_app.kafka.stamp import Origin, Stamp
from stream_app.kafka.wire import LINE_BITS, read_records
from stream_app.protocol import Request
from tests.stored import scratch_store

MIDNIGHT_US = 999_993_600_000_000


@pytest.fixture(scope="module")
def model(demo):
    return load_model(demo.model)


def post(number):
    return json.dumps({"id": f"p{number}", "time": f"2001-09-09T00:{number:02}:00Z", "text": "jury"}).encode()


def stage_1(model, log, offsets, partition=0, topic_id="t"):
    """`log` maps offsets to values; the offsets between them are transaction markers."""
    held = [offset for offset in offsets if offset in log]
    lines = read_records(partition, held, [log[offset] for offset in held])
    return list(make_segments(model, Place(topic_id, partition), offsets, lines))


def stage_2(model, made):
    origin, edition = (
        Origin(Stamp(2, "event", model.fingerprint), 0),
        Edition(number=0, packed=pack_model(model)),
    )
    owner = Owner()
    owner.intake = Intake(scratch_store(owner), origin, edition)
    owner.intake.take(Logged(offset, *encode_segment(segment)) for offset, segment in enumerate(made))
    owner.event, _, owner.progress = owner.intake.commit()
    return owner


class Owner:
    def ask(self, **fields):
        return answer(self.event, Request(request_id="", **fields))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_coverage_is_the_union_of_its_ranges(ranges):
    coverage, covered = Coverage(), set()
    for start, end in ranges:
        coverage.add(start, end)
        covered.update(range(start, end))
    assert coverage.lacks(np.arange(32)).tolist() == [position not in covered for position in range(32)]
    assert coverage.complete_below == min(set(range(32)) - covered)


LINE = st.one_of(
    st.integers(0, 9).map(post), st.just(b'{"remove": {"id": "p3"}}'), st.just(b"{bad"), st.just(b"")
)
LOG = st.dictionaries(st.integers(0, 11), st.lists(LINE, max_size=4).map(b"\n".join))
BATCH = st.tuples(st.integers(0, 12), st.integers(0, 12)).map(lambda ends: range(*sorted(ends)))


@settings(max_examples=30)
@given(LOG, st.lists(BATCH, max_size=4), st.randoms())
def test_overlapping_batches_in_any_order_count_each_line_once(model, log, batches, random):
    once = stage_2(model, stage_1(model, log, range(12)))
    made = [segment for batch in [*batches, range(5), range(5, 12)] for segment in stage_1(model, log, batch)]
    again = stage_2(model, random.sample(made, len(made)))
    assert (again.ask(kind="status"), again.ask()) == (once.ask(kind="status"), once.ask())
    assert again.progress.absorbed_offsets("t") == {0: 12}


def test_a_gap_holds_the_absorbed_offset_back(model):
    log = {offset: post(offset) for offset in range(9)}
    assert stage_2(
        model, stage_1(model, log, range(3)) + stage_1(model, log, range(5, 9))
    ).progress.absorbed_offsets("t") == {0: 3}


def test_segments_tile_their_offsets_however_many_lines_are_rejected(model, monkeypatch):
    monkeypatch.setattr(segments, "MAX_REJECTED", 700)
    made = stage_1(model, {3: b"\n".join([post(1), post(2), b"x"] * 1500)}, range(2, 6))
    assert [s.start for s in made] + [6 << LINE_BITS] == [2 << LINE_BITS] + [s.end for s in made]
    assert max(len(unpacked(s.rejected)) for s in made) <= 700
    owned = [(s, at) for s in made for at in unpacked(s.positions + s.rejected).tolist()]
    assert all(s.start <= at < s.end for s, at in owned)
    assert sorted(at for _, at in owned) == [(3 << LINE_BITS) + line for line in range(4500)]


def test_the_slowest_moving_partition_holds_bursts_back(model):
    # minute      10  20  30  40
    # partition 0  x       .        (the post of minute 30 is still on its way)
    # partition 1      x       x
    ahead = [
        s for n in range(2) for s in stage_1(model, {n: post(20 + 20 * n)}, range(n, n + 1), partition=1)
    ]
    intake = stage_2(model, ahead + stage_1(model, {0: post(10)}, range(1)))
    assert intake.progress.complete_before_us("t", [0, 1]) == MIDNIGHT_US + 10 * MINUTE_US
    assert intake.progress.complete_before_us("t", [1]) == MIDNIGHT_US + 40 * MINUTE_US
    assert intake.progress.complete_before_us("t", [1, 2]) == EARLIEST_US
    assert intake.progress.complete_before_us("t", []) is None


def test_a_topic_that_is_made_again_has_its_own_offsets(model):
    made = [s for n, at in enumerate("ab") for s in stage_1(model, {0: post(n)}, range(1), topic_id=at)]
    owner = stage_2(model, made)
    assert owner.ask(kind="status").posts == 2
    assert owner.progress.absorbed_offsets("c") == {}


def test_segments_of_large_posts_fit_a_kafka_record(model):
    text = " ".join(f"word{number}" for number in range(9000))
    lines = [
        json.dumps({"id": f"p{n}", "time": 1715977800, "text": f"{n} {text}"}).encode() for n in range(60)
    ]
    made = stage_1(model, {0: b"\n".join(lines)}, range(1))
    assert max(len(encode_segment(segment)[1]) for segment in made) < MAX_SEGMENT_BYTES
    assert stage_2(model, made).ask(kind="status").posts == 60
