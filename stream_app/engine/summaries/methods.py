"""The function that selects posts for each method."""

from stream_app import protocol
from stream_app.engine.summaries import baselines
from stream_app.engine.summaries.frame import Selector
from stream_app.engine.summaries.moments.method import moments
from stream_app.engine.summaries.paper import paper

SELECTORS: dict[protocol.Method, Selector] = {
    "moments": moments,
    "paper": paper,
    "random": baselines.random,
    "popular": baselines.popular,
    "tfidf": baselines.tfidf,
    "kmeans": baselines.kmeans,
    "lexrank": baselines.lexrank,
}
