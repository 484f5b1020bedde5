"""Live feeds, and following one into a folder or onto Kafka."""
