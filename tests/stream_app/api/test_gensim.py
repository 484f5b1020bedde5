import stream_app


def test_gensim_gets_the_events_topics_under_their_numbers(regatta):
    with stream_app.open(regatta / "event") as source:
        lda, dictionary = source.to_gensim()
        shares = lda.get_document_topics(dictionary.doc2bow(["boat", "capsizes", "buoy"]))
        topic, _ = max(shares, key=lambda pair: pair[1])
        assert "capsizes" in source.summarize(topic=int(topic), length=1).posts[0].text
