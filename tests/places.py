"""Where the tests find files outside their own folder."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("STREAMGRID_REAL_DATA") or ROOT.parent / "shared")
"""Real events, exports and pictures, which are not the project's to ship. Tests of them skip without it."""
