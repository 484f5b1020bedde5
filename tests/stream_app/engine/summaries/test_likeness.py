import json
from itertools import combinations
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from offline.pictures.features import describe
from offline.pictures.look import MAX_KEYPOINTS, decode_look, encode_look
from scripts.picture_pairs import COPIES, DECOYS
from stream_app.engine.summaries import album
from stream_app.engine.summaries.likeness import same_picture
from tests import places
from tests.pictures import drawing, look_of

SHARED = places.SHARED / "pictures"


@pytest.fixture(scope="module")
def originals():
    return [look_of(drawing(seed)) for seed in range(12)]


@pytest.mark.parametrize("change", COPIES)
def test_an_altered_copy_is_its_original_and_no_other(originals, change):
    copy = look_of(COPIES[change](drawing(5)))
    assert [same_picture(copy, look) for look in originals] == [seed == 5 for seed in range(12)]
    assert same_picture(originals[5], copy)


@pytest.mark.parametrize("change", DECOYS)
def test_a_shared_caption_or_frame_makes_no_pair(change):
    looks = [look_of(DECOYS[change](drawing(seed))) for seed in range(4)]
    assert not any(same_picture(*pair) for pair in combinations(looks, 2))


def test_screenshots_of_different_posts_differ():
    def screenshot(seed):
        picture = Image.new("RGB", (600, 400), "white")
        words = Random(seed).choices(["jury", "storm", "the", "harbour", "of", "screening", "queue"], k=32)
        text = "\n".join(" ".join(words[at : at + 8]) for at in range(0, 32, 8))
        ImageDraw.Draw(picture).text(
            (20, 20), f"Larkhaven Echo\n\n{text}\n\nReply  Repost", "black", font_size=30
        )
        return picture

    assert not any(
        same_picture(*pair) for pair in combinations([look_of(screenshot(n)) for n in range(4)], 2)
    )
    assert same_picture(look_of(screenshot(0)), look_of(screenshot(0).resize((360, 240))))


def test_plain_pictures_fold_with_their_resized_copies_only():
    shade = Image.linear_gradient("L").resize((400, 300))
    plain = [Image.new("RGB", (400, 300), colour) for colour in ("#c80000", "#006600", "white", "white")]
    ImageDraw.Draw(plain[-1]).circle((120, 100), 30, "black")
    plain += [ImageOps.colorize(shade, "navy", colour) for colour in ("orange", "white")]
    shelf = album.Album(len(plain))
    assert [shelf.file(key, look_of(picture)) for key, picture in enumerate(plain)] == list(range(6))
    assert [shelf.file(-1, look_of(picture.resize((160, 120)))) for picture in plain] == list(range(6))


def test_the_album_compares_only_a_shortlist(originals, monkeypatch):
    compared = []
    monkeypatch.setattr(album, "same_picture", lambda *pair: compared.append(pair) or same_picture(*pair))
    shelf = album.Album(12)
    assert [shelf.file(key, look) for key, look in enumerate(originals)] == list(range(12))
    assert shelf.file(-1, look_of(ImageOps.mirror(drawing(7)))) == 7
    assert len(compared) < 13 * album.SHORTLIST  # half of all the pairs


@given(st.binary(max_size=40), st.integers(0, 20_000))
def test_a_look_of_the_wrong_length_or_version_is_none(originals, junk, at):
    data = originals[0].data
    assert decode_look(junk) is None
    assert decode_look(b"\2" + data[1:]) is None
    assert decode_look(data + bytes(24 * MAX_KEYPOINTS)) is None
    assert (decode_look(data[:at]) is None) == (at < len(data) and (at < 9224 or (len(data) - at) % 24 > 0))


@given(st.integers(0, 99), st.sampled_from([1, 2, 300, 65_535]), st.sampled_from([1, 50, 5000, 65_536]))
def test_forged_features_do_no_harm_and_order_does_not_matter(originals, seed, side, reach):
    real = originals[0]
    keypoints = np.random.default_rng(seed).integers(reach, size=real.keypoints.shape, dtype=np.uint16)
    if seed % 2:
        keypoints += real.keypoints
    forged = decode_look(
        encode_look((side, 240), real.colour, originals[1].sketch, keypoints, real.descriptors)
    )
    assert not same_picture(real, forged)
    assert not same_picture(forged, real)
    assert same_picture(forged, forged)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the real pictures in ../shared are absent")
def test_real_copies_are_all_found_with_no_false_pair():
    looks = {path.name: decode_look(describe(path.read_bytes())[0]) for path in sorted(SHARED.glob("*/*"))}
    labels = json.loads((SHARED / "same.json").read_bytes())
    groups = [*labels["same"], [name for name in looks if name.startswith("ukbench00120")]]
    found = {(one, other) for one, other in combinations(looks, 2) if same_picture(looks[one], looks[other])}
    assert found - set(map(tuple, labels["unsure"])) == {pair for g in groups for pair in combinations(g, 2)}
