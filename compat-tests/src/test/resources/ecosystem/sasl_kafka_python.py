"""For each MECHANISM:user:password, writes a record over SASL_SSL, then reads and commits it in a group."""

import sys

from kafka import KafkaConsumer, KafkaProducer

bootstrap, authority, topic, *logins = sys.argv[1:]

for login in logins:
    mechanism, user, password = login.split(":")
    settings = {
        "bootstrap_servers": bootstrap,
        "security_protocol": "SASL_SSL",
        "ssl_cafile": authority,
        "sasl_mechanism": mechanism,
        "sasl_plain_username": user,
        "sasl_plain_password": password,
    }
    producer = KafkaProducer(acks="all", **settings)
    producer.send(topic, mechanism.encode()).get()
    producer.close()
    consumer = KafkaConsumer(topic, group_id=topic, auto_offset_reset="earliest", enable_auto_commit=False, **settings)
    print(next(consumer).value.decode())
    consumer.commit()
    consumer.close()
