"""Reading a picture that a post names by path."""

from pathlib import Path

from offline.pictures.limits import MAX_BYTES, TOO_LARGE, Unusable


def read_file(folder: Path, name: str) -> bytes:
    """Return a file's content, or raise Unusable. No `..`, absolute path or link leads out of `folder`."""
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise Unusable("outside the media folder")
        if not path.is_file():  # reading a pipe would never end
            raise Unusable("missing")
        if path.stat().st_size > MAX_BYTES:
            raise Unusable(TOO_LARGE)
        return path.read_bytes()
    except (OSError, ValueError, RuntimeError):  # no permission, a NUL in the name, a loop of links
        raise Unusable("unreadable") from None
