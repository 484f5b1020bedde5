"""Text to words and terms, copies, and the vocabulary."""
