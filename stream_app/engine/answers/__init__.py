"""From a request and the grid to a reply."""
