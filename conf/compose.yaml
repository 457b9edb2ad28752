# Three brokers and etcd on one machine, for development.
# In an unpacked distribution, or in server/target/millrace after `mvn package -DskipTests`:
#   docker compose -f conf/compose.yaml up --build --wait
# Kafka clients use localhost:9092, and other containers broker-1:9100. The console is at http://localhost:8080/.
name: millrace

x-broker: &broker
  build:
    context: ..
    dockerfile: conf/Dockerfile
  depends_on:
    etcd:
      condition: service_healthy
  restart: on-failure
  # Time to hand partitions over and to sync the logs.
  stop_grace_period: 2m
  ulimits:
    nofile: 100000

x-settings: &settings
  KAFKA_ETCD_ENDPOINTS: http://etcd:2379
  KAFKA_LISTENERS: HOST://:9092,INTERNAL://:9100
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL

services:
  etcd:
    image: quay.io/coreos/etcd:v3.5.30
    command:
      - etcd
      - --data-dir=/var/lib/etcd
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
    healthcheck:
      test: [CMD, etcdctl, endpoint, health]
      interval: 2s
    restart: on-failure
    volumes: ["etcd:/var/lib/etcd"]

  broker-1:
    <<: *broker
    environment:
      <<: *settings
      KAFKA_NODE_ID: 1
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,INTERNAL://broker-1:9100
    ports: ["127.0.0.1:9092:9092", "127.0.0.1:8080:8080"]
    volumes: ["broker-1:/var/lib/millrace"]

  broker-2:
    <<: *broker
    environment:
      <<: *settings
      KAFKA_NODE_ID: 2
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9093,INTERNAL://broker-2:9100
    ports: ["127.0.0.1:9093:9092", "127.0.0.1:8081:8080"]
    volumes: ["broker-2:/var/lib/millrace"]

  broker-3:
    <<: *broker
    environment:
      <<: *settings
      KAFKA_NODE_ID: 3
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9094,INTERNAL://broker-3:9100
    ports: ["127.0.0.1:9094:9092", "127.0.0.1:8082:8080"]
    volumes: ["broker-3:/var/lib/millrace"]

volumes:
  etcd:
  broker-1:
  broker-2:
  broker-3:
