"""An event on disk: the record of its posts, and the data derived from it by each model."""
