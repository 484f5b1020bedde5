"""What the record holds of each post, and which records stand. Pure, and independent of any model."""
