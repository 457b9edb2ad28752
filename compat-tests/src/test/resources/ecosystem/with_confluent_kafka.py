"""The stories of ClientLibrariesTest, told with confluent-kafka."""

import sys

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

story, bootstrap, group, topic, *rest = sys.argv[1:]


def subscribe(group_id, name):
    consumer = Consumer({
        "bootstrap.servers": bootstrap,
        "group.id": group_id,
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
        "isolation.level": "read_committed",
    })
    consumer.subscribe([name])
    return consumer


def take(consumer, count):
    values = []
    while len(values) < count:
        message = consumer.poll()
        if message.error():
            raise KafkaException(message.error())
        values.append(message.value().decode())
    return values


def records(*codecs):
    for codec in codecs:
        producer = Producer({"bootstrap.servers": bootstrap, "compression.type": codec, "enable.idempotence": True})
        # Otherwise the producer learns of the topic only at its next scan, a second later.
        producer.list_topics(topic)
        for n in range(20):
            producer.produce(topic, f"{codec} {n} {'x' * 500}")
        producer.flush()
    consumer = subscribe(group, topic)
    print(*take(consumer, 20 * len(codecs)), sep="\n")
    consumer.commit(asynchronous=False)
    consumer.close()


def transactions(output):
    member = subscribe(group, topic)
    producer = Producer({"bootstrap.servers": bootstrap, "transactional.id": group})
    producer.init_transactions()
    for offset, value in enumerate(take(member, 4)):
        producer.begin_transaction()
        producer.produce(output, value)
        producer.send_offsets_to_transaction([TopicPartition(topic, 0, offset + 1)], member.consumer_group_metadata())
        producer.flush()
        if offset % 2 == 0:
            producer.commit_transaction()
        else:
            producer.abort_transaction()
    member.close()
    reader = subscribe(f"{group}-reader", output)
    print(*take(reader, 2), sep="\n")
    reader.close()


{"records": records, "transactions": transactions}[story](*rest)
