"""What one picture may cost."""

MAX_BYTES = 30_000_000
MAX_PIXELS = 64_000_000
DOWNLOAD_SECONDS = 20.0
MAX_REDIRECTS = 5
SIDE_BY_SIDE = 16
TOO_LARGE = "too large"


class Unusable(Exception):
    """A picture is passed over. The message is the reason, in words that follow a count."""
