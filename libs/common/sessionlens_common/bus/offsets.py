"""Remembers how far a Kafka consumer has handled its partitions, and commits that."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

COMMIT_SECONDS = 1.0  # a redelivery changes nothing, so a batch needs no round trip of its own


class Offsets:
    def __init__(self, subscriber: Any) -> None:
        self._subscriber = subscriber
        self._handled: dict[TopicPartition, int] = {}

    def note(self, records: Iterable[Any]) -> None:
        for record in records:
            self._handled[TopicPartition(record.topic, record.partition)] = record.offset + 1

    async def commit(self) -> None:
        handled, self._handled = self._handled, {}
        consumer = self._subscriber.consumer
        if handled and consumer:
            # In a rebalance, a partition's next owner reads these events again.
            with suppress(KafkaError):
                ours = consumer.assignment()
                await consumer.commit({p: at for p, at in handled.items() if p in ours})
