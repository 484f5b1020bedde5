# The demo festival on Kafka:  docker compose up --scale worker=2
# Then open http://127.0.0.1:8642/, or ask kafka://127.0.0.1:9092/festival from the host.
name: streamgrid

x-streamgrid: &streamgrid
  build: .
  init: true
  volumes: [data:/data]

services:
  kafka:
    image: apache/kafka:4.2.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  # Makes up the festival's posts and pictures.
  demo:
    <<: *streamgrid
    command: demo --out /data/demo

  offline:
    <<: *streamgrid
    command: train /data/demo/posts.jsonl --out /data/model
    depends_on:
      demo: {condition: service_completed_successfully}

  # Each worker's folder lies in its own container. A new one is filled from Kafka.
  worker:
    <<: *streamgrid
    command: worker kafka://kafka:19092/festival --model /data/model --data-dir state --metrics-port 9100
    restart: unless-stopped
    depends_on:
      kafka: {condition: service_healthy}
      offline: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/health')"]
      interval: 5s
      start_period: 2m

  # An hour of the festival each second.
  replay:
    <<: *streamgrid
    command: replay /data/demo/posts.jsonl --into kafka://kafka:19092/festival --speed 3600
    depends_on:
      worker: {condition: service_healthy}

  explorer:
    <<: *streamgrid
    command: explore kafka://kafka:19092/festival --host 0.0.0.0 --port 8642
    ports: ["127.0.0.1:8642:8642"]
    depends_on:
      worker: {condition: service_healthy}

volumes:
  data:
  kafka:
