"""Where the pictures of posts may come from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True, kw_only=True)
class PictureOptions:
    media_folder: Path | None = None
    """Where paths in posts start, and what they cannot leave. By default the export's own folder."""
    download: bool = False
    """Fetch the media that are http or https addresses."""
    allow_private: bool = False
    """Let downloads reach this computer and its local network."""
