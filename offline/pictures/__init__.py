"""Opening pictures, and the features by which their copies are known."""
