"""The web page and the one-file report. Both draw with the scripts in static/."""
