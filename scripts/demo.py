#!/usr/bin/env python3
"""Install StreamGrid in .venv and run its demo. Arguments go to `streamgrid demo`."""

import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from scripts.environment import prepare, run

if __name__ == "__main__":
    prepare()
    sys.exit(run("stream_app", "demo", *sys.argv[1:]))
