"""Reading and writing a clinic's topics directly."""

import asyncio

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition


def on_kafka(clinic, names):
    async def read():
        consumer = AIOKafkaConsumer(
            bootstrap_servers=clinic.env["SESSIONLENS_KAFKA"], auto_offset_reset="earliest"
        )
        async with consumer:
            consumer.assign([TopicPartition(name, n) for name in names for n in (0, 1)])
            found = []
            while batch := await consumer.getmany(timeout_ms=2000):
                found += [record.value for records in batch.values() for record in records]
            return found

    return asyncio.run(read())


def inject(clinic, messages):
    async def send():
        async with AIOKafkaProducer(bootstrap_servers=clinic.env["SESSIONLENS_KAFKA"]) as producer:
            for name, value, headers in messages:
                await producer.send(name, value, key=b"test", headers=headers)

    asyncio.run(send())
