"""An event on disk."""
