"""The offline job: posts in, model out."""
