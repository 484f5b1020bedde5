"""The embedded driver: an event in a folder."""
