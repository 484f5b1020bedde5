#!/usr/bin/env python3
"""Install StreamGrid in .venv and run its tests. Arguments go to pytest."""

import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from scripts.environment import ROOT, prepare, run

if __name__ == "__main__":
    prepare("dev,bench")
    sys.exit(run("pytest", *sys.argv[1:], folder=ROOT))
