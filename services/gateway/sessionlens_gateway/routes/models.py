"""The current bundle: its scores, its topics and their names."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path
from pydantic import BaseModel, Field

from sessionlens_common import portrait
from sessionlens_common.store import reading, upsert
from sessionlens_common.store.tables import topic_name
from sessionlens_gateway.access import Custodian, Staff
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.schemas import Input, Short

router = APIRouter(prefix="/models", tags=["models"])


class TopicInfo(BaseModel):
    id: int
    name: str
    words: list[str]


class Models(BaseModel):
    version: str
    scores: dict[str, dict[str, Any]] = Field(description="By part, as measured in training.")
    portrait: portrait.Portrait | None


class Naming(Input):
    name: Short


@router.get("")
def read_models(platform: Wired, _: Staff) -> Models:
    bundle = platform.catalog.current
    scores = {name: part.scores for name, part in bundle.manifest.parts.items() if part.scores}
    return Models(version=bundle.version, scores=scores, portrait=portrait.read(bundle))


@router.get("/topics")
def list_topics(platform: Wired, _: Staff) -> list[TopicInfo]:
    with platform.store.read() as db:
        names = reading.topic_names(db, platform.catalog.current.version)
    return [t.model_copy(update={"name": names.get(t.id, t.name)}) for t in _topics(platform)]


@router.put("/topics/{topic}", status_code=204)
def name_topic(platform: Wired, _: Custodian, topic: Annotated[int, Path()], new: Naming) -> None:
    """Everybody sees the new name, in every session that this bundle analysed."""
    if topic not in {known.id for known in _topics(platform)}:
        raise HTTPException(404, "no such topic")
    key = {"bundle": platform.catalog.current.version, "topic": topic}
    with platform.store.write() as db:
        insert = upsert(db.dialect.name, topic_name).values(**key, name=new.name)
        db.execute(insert.on_conflict_do_update(topic_name.primary_key, set_={"name": new.name}))


def _topics(platform: Platform) -> list[TopicInfo]:
    listed = (platform.catalog.current.parts["topics"] / "topics.json").read_bytes()
    return [TopicInfo(**topic) for topic in json.loads(listed)]
