import json

from hypothesis import given, settings
from hypothesis import strategies as st

import stream_app
from offline.posts.readers import read
from offline.training.blank import blank_model
from tests.stored import Fed
from tests.streams import at

ids = st.sampled_from(["1", "2", "629697200650592257", "https://example.org/7"])
record = st.fixed_dictionaries(
    {"id": ids, "time": st.sampled_from([at(0), at(1)]), "text": st.sampled_from(["boat", "buoy"])},
    optional={"author": st.sampled_from(["ana", "bo"]), "edited": st.just(at(2)), "version_of": ids},
)


@settings(max_examples=40)
@given(st.lists(st.lists(record, min_size=1, max_size=5), min_size=1, max_size=2))
def test_it_counts_and_shows_the_posts_that_an_event_has(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("exports")
    for number, records in enumerate(files):
        (folder / f"{number}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    found, fed = stream_app.inspect(folder), Fed(blank_model(), *(batch.posts for batch in read([folder])))
    status, posts = fed.ask(kind="status"), fed.ask(kind="export").posts
    assert (found.posts, found.duplicates) == (status.posts, status.duplicates)
    assert len(found.sample) == min(status.posts, 3)
    assert {(post["id"], post["text"]) for post in found.sample} <= {(post.id, post.text) for post in posts}
