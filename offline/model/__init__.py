"""The model, its folder, and the topics that it gives to texts."""
