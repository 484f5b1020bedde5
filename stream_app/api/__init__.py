"""The Python API: the ways into an event, and the questions to ask of it."""
