"""The Kafka driver: the Faust worker, the kafka-python client, and the topics between them."""
