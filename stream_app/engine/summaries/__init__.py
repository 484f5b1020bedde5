"""Ways to choose the posts of a summary. Pure: a frame in, picks out."""
