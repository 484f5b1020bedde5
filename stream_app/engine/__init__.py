"""The grid, summaries and answers. It knows nothing of Kafka, RocksDB, the clock or the terminal."""
