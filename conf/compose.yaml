# Three brokers and etcd on one machine, for development. In an unpacked distribution, or in server/target/millrace:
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

services:
  etcd:
    image: quay.io/coreos/etcd:v3.5.21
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
    command:
      - start
      - /opt/millrace/conf/container.properties
      - --override=node.id=1
      - --override=etcd.endpoints=http://etcd:2379
      - --override=listeners=HOST://:9092,INTERNAL://:9100
      - --override=advertised.listeners=HOST://localhost:9092,INTERNAL://broker-1:9100
      - --override=listener.security.protocol.map=HOST:PLAINTEXT,INTERNAL:PLAINTEXT
      - --override=inter.broker.listener.name=INTERNAL
    ports: ["127.0.0.1:9092:9092", "127.0.0.1:8080:8080"]
    volumes: ["broker-1:/var/lib/millrace"]

  broker-2:
    <<: *broker
    command:
      - start
      - /opt/millrace/conf/container.properties
      - --override=node.id=2
      - --override=etcd.endpoints=http://etcd:2379
      - --override=listeners=HOST://:9092,INTERNAL://:9100
      - --override=advertised.listeners=HOST://localhost:9093,INTERNAL://broker-2:9100
      - --override=listener.security.protocol.map=HOST:PLAINTEXT,INTERNAL:PLAINTEXT
      - --override=inter.broker.listener.name=INTERNAL
    ports: ["127.0.0.1:9093:9092", "127.0.0.1:8081:8080"]
    volumes: ["broker-2:/var/lib/millrace"]

  broker-3:
    <<: *broker
    command:
      - start
      - /opt/millrace/conf/container.properties
      - --override=node.id=3
      - --override=etcd.endpoints=http://etcd:2379
      - --override=listeners=HOST://:9092,INTERNAL://:9100
      - --override=advertised.listeners=HOST://localhost:9094,INTERNAL://broker-3:9100
      - --override=listener.security.protocol.map=HOST:PLAINTEXT,INTERNAL:PLAINTEXT
      - --override=inter.broker.listener.name=INTERNAL
    ports: ["127.0.0.1:9094:9092", "127.0.0.1:8082:8080"]
    volumes: ["broker-3:/var/lib/millrace"]

volumes:
  etcd:
  broker-1:
  broker-2:
  broker-3:
