"""The post, and the readers that make posts of exports."""
