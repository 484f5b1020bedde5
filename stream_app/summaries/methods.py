"""The methods by name."""

from stream_app import protocol
from stream_app.summaries import baselines
from stream_app.summaries.frame import Method
from stream_app.summaries.moments import moments
from stream_app.summaries.paper import paper

METHODS: dict[protocol.Method, Method] = {
    "moments": moments,
    "paper": paper,
    "random": baselines.random,
    "popular": baselines.popular,
    "tfidf": baselines.tfidf,
    "kmeans": baselines.kmeans,
    "lexrank": baselines.lexrank,
}
