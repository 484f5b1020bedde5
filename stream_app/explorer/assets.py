"""The files that the page and the report are made of."""

from functools import cache
from importlib import resources

CHARTS = "plotly.js"


@cache
def assets() -> dict[str, str]:
    """Return the text of each by name. The charting library comes from its Python package."""
    from plotly.offline import get_plotlyjs

    folder = resources.files("stream_app.explorer") / "static"
    return {file.name: file.read_text("utf-8") for file in folder.iterdir()} | {CHARTS: get_plotlyjs()}
