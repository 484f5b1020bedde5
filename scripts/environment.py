"""The checkout's virtual environment, made and filled with nothing but Python itself."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(extra: str = "") -> None:
    """Install the project, with an extra such as "dev", unless pyproject.toml is as it was last time."""
    stamp = FOLDER / f"installed-{extra or 'plain'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(
            f"StreamGrid needs Python 3.11 to 3.13, not {sys.version.split()[0]}; run this with one of those."
        )
    print(
        f"Installing StreamGrid in {FOLDER}; this takes a minute or two, once.", file=sys.stderr, flush=True
    )
    if subprocess.call([sys.executable, "-m", "venv", FOLDER]):
        sys.exit("No virtual environment could be made; on Debian or Ubuntu, install python3-venv.")
    if run("pip", "install", "--quiet", "--editable", f"{ROOT}[{extra}]" if extra else str(ROOT)):
        sys.exit("The dependencies could not be installed; see pip's message above.")
    stamp.write_text(wanted)


def run(module: str, *arguments: str, folder: Path | None = None) -> int:
    """Run a module in the environment, and return its exit status."""
    return subprocess.call([PYTHON, "-m", module, *arguments], cwd=folder)
