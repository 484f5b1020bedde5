"""StreamGrid."""
