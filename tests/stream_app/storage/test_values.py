from stream_app.storage.values import Cache


def test_the_cache_keeps_what_was_used_last_and_no_more_than_fits():
    cache = Cache(10)
    for key, size in (("a", 4), ("b", 4), ("a", 4), ("c", 4), ("huge", 11)):
        assert cache.get(key, lambda key=key, size=size: (key.upper(), size)) == key.upper()
    assert [cache.peek(key) for key in ("a", "b", "c", "huge")] == ["A", None, "C", None]
