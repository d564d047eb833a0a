"""The clinic's bus: FastStream on aiokafka."""

import asyncio
import logging
import ssl
import uuid
from collections import Counter
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from aiokafka.errors import KafkaError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.kafka.message import KafkaAckableMessage
from faststream.security import BaseSecurity, SASLPlaintext, SASLScram256, SASLScram512
from pydantic import BaseModel, ValidationError

from sessionlens_common import metrics
from sessionlens_common.bus import DRAIN_SECONDS, Subscription
from sessionlens_common.bus.offsets import COMMIT_SECONDS, Offsets
from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.events import DEAD, DeadLetter, TurnEvent
from sessionlens_common.retry import persevere
from sessionlens_common.settings import Settings

TIMEOUT_SECONDS = 10
# After a poll that times out, FastStream sleeps as long again, deaf to new events.
NEVER_MS = 10**12
# Kafka answers a fetch as soon as it has data, but Tansu can sit out half of this wait.
FETCH_WAIT_MS = {"live": 40, "bulk": 200}

log = logging.getLogger("faststream")
log.setLevel(logging.ERROR)  # it warns, at every start, that we create topics ourselves


def security(settings: Settings) -> BaseSecurity:
    tls = settings.kafka_tls or settings.kafka_ca_file is not None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file) if tls else None
    except OSError:
        raise UserError("SESSIONLENS_KAFKA_CA_FILE is not a readable PEM certificate") from None
    if settings.kafka_sasl is None:
        return BaseSecurity(context, use_ssl=tls)
    kinds = {"PLAIN": SASLPlaintext, "SCRAM-SHA-256": SASLScram256, "SCRAM-SHA-512": SASLScram512}
    secured: BaseSecurity = kinds[settings.kafka_sasl](
        settings.kafka_username, settings.kafka_password.get_secret_value(), context, use_ssl=tls
    )
    return secured


def servers(settings: Settings) -> list[str]:
    if not settings.kafka:
        raise UserError("set SESSIONLENS_KAFKA to the broker's host:port")
    return [server.strip() for server in settings.kafka.split(",")]


@contextmanager
def broker_faults() -> Iterator[None]:
    try:
        yield
    except (KafkaError, OSError) as error:
        raise Unavailable(f"Kafka ({type(error).__name__})") from None


class KafkaBus:
    def __init__(self, settings: Settings) -> None:
        self._session_ms = int(settings.kafka_session_seconds * 1000)
        self._broker = KafkaBroker(
            servers(settings),
            security=security(settings),
            client_id="sessionlens",
            acks="all",
            enable_idempotence=settings.kafka_idempotent,
            allow_auto_create_topics=False,
            graceful_timeout=DRAIN_SECONDS,
            logger=log,
            apply_types=False,
            serializer=None,
        )
        self._subscribers: list[tuple[Subscription, Any]] = []
        self._offsets: list[Offsets] = []
        self._committing: asyncio.Task[None] | None = None
        self._connected = self._started = False

    def subscribe(self, subscription: Subscription) -> None:
        group = f"sessionlens.{subscription.service}"
        subscriber = self._broker.subscriber(
            *subscription.topics,
            group_id=f"{group}.{uuid.uuid4().hex}" if subscription.broadcast else group,
            auto_offset_reset="latest" if subscription.broadcast else "earliest",
            # FastStream's default commits before the handler runs.
            ack_policy=AckPolicy.MANUAL,
            batch=True,
            max_records=subscription.batch,
            batch_timeout_ms=NEVER_MS,
            fetch_max_wait_ms=FETCH_WAIT_MS[subscription.lane],
            session_timeout_ms=self._session_ms,
            heartbeat_interval_ms=self._session_ms // 5,
            no_reply=True,
        )

        offsets = Offsets(subscriber)

        async def deliver(records: Sequence[Any]) -> None:
            events, malformed = [], []
            for record in records:
                try:
                    events.append(TurnEvent.model_validate_json(record.value or b""))
                except ValidationError:
                    letter = DeadLetter(service=subscription.service, error="Malformed", event=None)
                    malformed.append(letter)
            if malformed:
                metrics.DEAD_LETTERS.labels(subscription.service).inc(len(malformed))
                await persevere(subscription.service, lambda: self.bury(malformed))
            if events:
                await subscription.handle(events)
            if not subscription.broadcast:
                offsets.note(records)
                if not self._started:  # the last batch before a stop
                    await offsets.commit()

        async def parse(records: Any) -> KafkaAckableMessage:
            # The stock parser decodes headers and JSON, so one bad message would fail its batch.
            return KafkaAckableMessage(records, records, consumer=subscriber.consumer)

        async def decode(message: Any) -> Any:
            return message.body

        subscriber(deliver, parser=parse, decoder=decode)
        self._subscribers.append((subscription, subscriber))
        self._offsets.append(offsets)

    async def start(self) -> None:
        try:
            with broker_faults():
                await self._broker.connect()
                self._connected = True  # one lane can be at work while the other still joins
                await self._broker.start()
        except Unavailable:
            await self.stop()
            raise
        self._started = True
        self._committing = asyncio.create_task(self._keep_committing())

    async def stop(self) -> None:
        self._started = False
        if self._committing:
            self._committing.cancel()
        # Committing, leaving the group and flushing all wait for a broker that may be gone.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._commit(), COMMIT_SECONDS)
        with suppress(KafkaError, TimeoutError):
            await asyncio.wait_for(self._broker.stop(), DRAIN_SECONDS + TIMEOUT_SECONDS)
        self._connected = False

    async def publish(self, topic: str, events: Sequence[TurnEvent]) -> None:
        await self._send(topic, ((event.session, event) for event in events))

    async def bury(self, letters: Sequence[DeadLetter]) -> None:
        await self._send(DEAD, ((letter.service, letter) for letter in letters))

    async def check(self) -> None:
        if not self._started or not await self._broker.ping(timeout=2):
            raise Unavailable("Kafka does not answer")

    async def lag(self) -> dict[tuple[str, str], int]:
        waiting: Counter[tuple[str, str]] = Counter()
        for subscription, subscriber in self._subscribers:
            consumer = subscriber.consumer
            for partition in consumer.assignment() if consumer else ():
                # In a rebalance a partition has no position, or is no longer ours.
                with suppress(KafkaError, TimeoutError, AssertionError):
                    position = await asyncio.wait_for(consumer.position(partition), 0.1)
                    behind = (consumer.highwater(partition) or 0) - position
                    waiting[subscription.service, partition.topic] += max(0, behind)
        return dict(waiting)

    async def _keep_committing(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_SECONDS)
            await self._commit()

    async def _commit(self) -> None:
        await asyncio.gather(*(offsets.commit() for offsets in self._offsets))

    async def _send(self, topic: str, messages: Iterable[tuple[str, BaseModel]]) -> None:
        if not self._connected:
            raise Unavailable("Kafka is not connected yet")
        with broker_faults():
            async with asyncio.timeout(TIMEOUT_SECONDS):
                sent: list[Awaitable[object]] = [
                    await self._broker.publish(
                        message.model_dump_json().encode(), topic, key=key.encode(), no_confirm=True
                    )
                    for key, message in messages
                ]
                await asyncio.gather(*sent)
