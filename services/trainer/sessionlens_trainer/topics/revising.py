"""Changes to a topics part that leave its topic ids meaning what they did."""

import json
import shutil
from pathlib import Path

from sessionlens_common.bundle import Bundle
from sessionlens_common.errors import UserError
from sessionlens_topics.part import read_topics, write_topics

_LINEAGE = "lineage.json"
_LONGEST_NAME = 60


def same_topics(bundle: Bundle) -> list[str]:
    """The versions of the bundles known to number their topics as this one does, and its own."""
    file = bundle.parts["topics"] / _LINEAGE
    return [*(json.loads(file.read_bytes()) if file.exists() else []), bundle.version]


def inherit(bundle: Bundle, out: Path) -> Path:
    """A copy of the part for a later bundle, in which this bundle's ratings stay usable."""
    shutil.copytree(bundle.parts["topics"], out, copy_function=shutil.copyfile)
    (out / _LINEAGE).write_text(json.dumps(same_topics(bundle)), encoding="utf-8")
    return out


def rename(part: Path, topic: int, name: str) -> None:
    topics = read_topics(part)
    name = " ".join(name.split())
    if not 0 <= topic < len(topics):
        known = "; ".join(f"{one.id} {one.name}" for one in topics)
        raise UserError(f"there is no topic {topic}: choose from {known}")
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise UserError(f"a topic's name needs 1 to {_LONGEST_NAME} printable characters")
    if any(other.name.casefold() == name.casefold() and other.id != topic for other in topics):
        raise UserError("another topic already has that name")
    topics[topic].name = name
    write_topics(part, topics)
