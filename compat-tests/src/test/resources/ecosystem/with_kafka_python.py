"""The stories of ClientLibrariesTest, told with kafka-python."""

import sys
from itertools import islice

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

story, bootstrap, group, topic, *rest = sys.argv[1:]


def subscribe(group_id, name):
    return KafkaConsumer(
        name,
        bootstrap_servers=bootstrap,
        group_id=group_id,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
    )


def take(consumer, count):
    return [message.value.decode() for message in islice(consumer, count)]


def records(*codecs):
    for codec in codecs:
        producer = KafkaProducer(
            bootstrap_servers=bootstrap, compression_type=None if codec == "none" else codec, enable_idempotence=True
        )
        for sent in [producer.send(topic, f"{codec} {n} {'x' * 500}".encode()) for n in range(20)]:
            sent.get()
        producer.close()
    consumer = subscribe(group, topic)
    print(*take(consumer, 20 * len(codecs)), sep="\n")
    consumer.commit()
    consumer.close()


def transactions(output):
    member = subscribe(group, topic)
    producer = KafkaProducer(bootstrap_servers=bootstrap, transactional_id=group)
    producer.init_transactions()
    for offset, value in enumerate(take(member, 4)):
        producer.begin_transaction()
        producer.send(output, value.encode()).get()
        producer.send_offsets_to_transaction({TopicPartition(topic, 0): OffsetAndMetadata(offset + 1, "", -1)}, group)
        if offset % 2 == 0:
            producer.commit_transaction()
        else:
            producer.abort_transaction()
    producer.close()
    member.close()
    reader = subscribe(f"{group}-reader", output)
    print(*take(reader, 2), sep="\n")
    reader.close()


{"records": records, "transactions": transactions}[story](*rest)
