"""The AsyncAPI description of the Kafka topics and the WebSockets."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic.json_schema import models_json_schema

from sessionlens_common.events import DEAD, DeadLetter, Step, TurnEvent, topics
from sessionlens_gateway.schemas import Received, Update


def document(steps: Sequence[Step]) -> dict[str, Any]:
    _, schemas = models_json_schema(
        [(model, "serialization") for model in (TurnEvent, DeadLetter, Update, Received)],
        ref_template="#/components/schemas/{model}",
    )

    def channel(address: str, payload: type) -> dict[str, Any]:
        message = {"payload": {"$ref": f"#/components/schemas/{payload.__name__}"}}
        return {"address": address, "messages": {payload.__name__: message}}

    channels = {n: channel(n, DeadLetter if n == DEAD else TurnEvent) for n in topics(steps)}
    channels["follow"] = channel("/sessions/{sid}/follow", Update) | {
        "parameters": {"sid": {"description": "The session's id."}},
        "bindings": {
            "ws": {"query": {"type": "object", "properties": {"cursor": {"type": "string"}}}}
        },
    }
    channels["audio"] = channel("/sessions/{sid}/audio", Received) | {
        "description": "Send binary frames of 16-bit samples at 16 kHz. Each is acknowledged.",
        "parameters": channels["follow"]["parameters"],
    }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "SessionLens events", "version": version("sessionlens")},
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": {
            f"send.{name}": {"action": "send", "channel": {"$ref": f"#/channels/{name}"}}
            for name in channels
        },
        "components": {"schemas": schemas["$defs"]},
    }
