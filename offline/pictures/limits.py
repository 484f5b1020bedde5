"""What one picture may cost."""

MAX_BYTES = 30_000_000
MAX_PIXELS = 64_000_000
DOWNLOAD_SECONDS = 20.0
MAX_REDIRECTS = 5
TRIES = 4
"""Of a download that the server puts off."""
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60.0
SIDE_BY_SIDE = 16
TOO_LARGE = "too large"
THROTTLED = "held back by a busy server, which a later run asks again"


class Unusable(Exception):
    """A picture is passed over. The message is the reason, in words that follow a count."""
