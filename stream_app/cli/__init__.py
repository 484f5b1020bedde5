"""The commands: a file each, each a thin wrapper on a silent library call."""
