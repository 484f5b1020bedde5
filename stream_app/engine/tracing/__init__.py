"""Who said a thing first, how it spread, and who denied or corrected it."""
