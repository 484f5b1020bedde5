import pytest

from offline.posts.readers.records import posts_of_records
from offline.training.train import train
from tests.stored import Fed
from tests.streams import Stream

CLAIM = "Second boat sank near the northern lighthouse, coastguard says"


@pytest.fixture(scope="package")
def rumour():
    """An hour with a claim that spreads, is reworded, and is then denied in several ways."""
    stream = Stream().chatter()
    stream.post("first", 10, "Coastguard says second boat sank near northern lighthouse", id="first")
    stream.post("claim", 12, f"BREAKING: {CLAIM}", id="claim", author="pier_news", reposts=90)
    for number in range(30):
        stream.post("repost", 12.5 + number / 5, f"RT @pier_news: BREAKING: {CLAIM}")
    for number in range(6):
        stream.post("wording", 13 + number, f"{CLAIM} {stream.words(1)}")
    denial = "Coastguard: reports that a second boat sank near the lighthouse are false"
    stream.post("denial", 30, denial, id="denial", author="coastguard", reposts=60)
    for number in range(20):
        stream.post("echo", 30.5 + number / 5, f"RT @coastguard: {denial}")
    stream.post("negation", 31, "No boat sank, the crew waved from the lighthouse", id="negation")
    stream.post("reply", 14, "@pier_news that is not true, I am standing there", id="reply")
    stream.post("aside", 15, "I have not had lunch and the tea is fake", id="aside")
    return Fed(train(posts_of_records(stream.posts).posts), stream.posts)
