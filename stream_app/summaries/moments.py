from stream_app.summaries.paper import paper as moments

__all__ = ["moments"]
