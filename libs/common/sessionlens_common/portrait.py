"""The figures that the monitor's Models page draws, kept as a part of the bundle."""

import hashlib
import json

from pydantic import BaseModel

from sessionlens_common.bundle import Bundle

PART, FILE = "portrait", "portrait.json"


class Matrices(BaseModel):
    """Of the therapist turns labelled with a row's class, the share that have a column's."""

    classes: list[str]
    turns: list[int]
    confusion: list[list[float]]
    co_occurrence: list[list[float]]


class Course(BaseModel):
    path: list[tuple[float, float, int]]  # ten suggestions' mean place, and their commonest topic
    transitions: list[tuple[int, int, float]]  # from, to, and the share of those from there
    served: bool


class Portrait(BaseModel):
    of: str  # a checksum of the parts that it shows
    sessions: int
    tagger: Matrices | None
    policies: dict[str, Course]


def subject(bundle: Bundle) -> str:
    parts = bundle.manifest.parts
    shown = {name: parts[name].files for name in ("encoder", "tagger", "policy") if name in parts}
    return hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()


def read(bundle: Bundle) -> Portrait | None:
    """None too where a part has been retrained since it was drawn."""
    if PART not in bundle.parts:
        return None
    drawn = Portrait.model_validate_json((bundle.parts[PART] / FILE).read_bytes())
    return drawn if drawn.of == subject(bundle) else None
