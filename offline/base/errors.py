"""The one root exception."""


class StreamGridError(Exception):
    """Something the user can fix. The message is one sentence: the value, the cause and the way out."""
