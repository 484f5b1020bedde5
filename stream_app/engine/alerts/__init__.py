"""Alerts: each moment once, as it happens, from the posts before it alone."""
