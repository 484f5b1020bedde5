"""What the streaming peers do with a post: our vocabulary and topics, in stock gensim."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import LdaModel

from offline.model.folder import load_model

_WORD = re.compile(r"https?://\S+|(@?\w+)")


class GensimTopics:
    def __init__(self, folder: Path) -> None:
        model = load_model(folder)
        self._threshold = model.settings.threshold
        self._seen: dict[str, int] = {}
        self._dictionary = Dictionary()
        self._dictionary.token2id = {term: at for at, term in enumerate(model.terms) if not model.common[at]}
        self._lda = LdaModel(
            num_topics=model.topic_count, id2word=dict(enumerate(model.terms)), alpha=model.settings.alpha
        )
        self._lda.expElogbeta = np.zeros_like(self._lda.expElogbeta)
        self._lda.expElogbeta[model.topics.topics, model.topics.terms] = model.topics.weights

    def cell(self, post: dict[str, str]) -> str:
        """Name the post's cell: its topic and its minute."""
        bag = self._dictionary.doc2bow(_WORD.findall(post["text"].lower()))
        topics = self._lda.get_document_topics(bag, minimum_probability=self._threshold)
        topic, _ = max(topics, key=lambda pair: pair[1], default=(-1, 0))
        return f"{topic}/{post['time'][:16]}"

    def count_cells(self, posts: list[dict[str, str]]) -> Counter[str]:
        """The same for many posts, with one call of gensim for all the texts that were not seen before."""
        new = list({post["text"] for post in posts} - self._seen.keys())
        if new:
            gamma, _ = self._lda.inference(
                [self._dictionary.doc2bow(_WORD.findall(text.lower())) for text in new]
            )
            sure = gamma.max(axis=1) / gamma.sum(axis=1) > self._threshold
            self._seen.update(zip(new, np.where(sure, gamma.argmax(axis=1), -1).tolist(), strict=True))
        return Counter(f"{self._seen[post['text']]}/{post['time'][:16]}" for post in posts)
