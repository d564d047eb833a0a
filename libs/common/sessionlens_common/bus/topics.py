"""Creating the Kafka topics."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import NoError, TopicAlreadyExistsError, for_code
from faststream.kafka.security import parse_security

from sessionlens_common.bus.kafka import TIMEOUT_SECONDS, broker_faults, security, servers
from sessionlens_common.errors import UserError
from sessionlens_common.settings import Settings


async def missing(settings: Settings, names: Collection[str]) -> list[str]:
    async with _admin(settings) as admin:
        return sorted(set(names) - set(await admin.list_topics()))


async def create(settings: Settings, names: Collection[str]) -> list[str]:
    """Create those that are missing, and say which they were."""
    wanted = await missing(settings, names)
    if not wanted:
        return []
    async with _admin(settings) as admin:
        response = await admin.create_topics(
            [NewTopic(n, settings.kafka_partitions, settings.kafka_replication) for n in wanted]
        )
    # The client returns each topic's error, and raises none of them.
    for name, code, *_ in response.topic_errors:
        if (error := for_code(code)) not in (NoError, TopicAlreadyExistsError):
            raise UserError(f"Kafka refused to create the topic {name}: {error.__name__}")
    return wanted


@asynccontextmanager
async def _admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(
        bootstrap_servers=servers(settings),
        request_timeout_ms=TIMEOUT_SECONDS * 1000,
        **parse_security(security(settings)),
    )
    try:
        with broker_faults():
            await admin.start()
            yield admin
    finally:
        await admin.close()
