"""What a policy sees: one vector for the last ten pairs of turns."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sessionlens_common.analyser import Spoken
from sessionlens_common.outputs import Label, Scores, Tags

Floats = NDArray[np.float32]
Level = Literal["backbone", "content", "personal"]

FRAME = 20  # turns
_FADE = 0.8  # per turn of age
_RECENT_CLIENT_TURNS = 3


class Reading(NamedTuple):
    """What the other analysers made of one turn."""

    by_client: bool
    topic: int | None
    alliance: tuple[float, float, float]
    vector: Floats | None = None


def read(turn: Spoken, shorten: Callable[[Floats], Floats] | None) -> Reading:
    """A turn whose analysis failed reads as neutral and without a subject."""
    label, scores, tags = turn.get(Label), turn.get(Scores), turn.get(Tags)
    by_client = turn.speaker == "client"
    return Reading(
        by_client,
        label.topic.id if label and label.topic else None,
        (scores.alliance.task, scores.alliance.bond, scores.alliance.goal) if scores else (0, 0, 0),
        shorten(tags.vector) if shorten and tags and by_client else None,
    )


def state(
    frame: Sequence[Reading], level: Level, topics: int, vector_size: int, profile: Floats
) -> Floats:
    """Each level adds to the one before."""
    blocks = [backbone(frame, topics)]
    if level != "backbone":
        blocks.append(content(frame, vector_size))
    if level == "personal":
        blocks.append(profile)
    return np.concatenate(blocks)


def backbone(frame: Sequence[Reading], topics: int) -> Floats:
    """The latest topic, the therapist's latest, each speaker's fading topic shares, and the
    client's alliance, now and of late."""
    latest, shares, alliance = [0.0] * (2 * topics), [0.0] * (2 * topics), [0.0] * 3
    anyone_seen = therapist_seen = False
    weight = 1 - _FADE**2  # so that a speaker's weights sum to about one
    for by_client, topic, scores, _ in reversed(frame[-FRAME:]):
        if topic is not None:
            shares[topic if by_client else topics + topic] += weight
            if not anyone_seen:
                latest[topic], anyone_seen = 1.0, True
            if not (by_client or therapist_seen):
                latest[topics + topic], therapist_seen = 1.0, True
        if by_client:
            for scale, score in enumerate(scores):
                alliance[scale] += weight * score
        weight *= _FADE
    return np.array([*latest, *shares, *frame[-1].alliance, *alliance], np.float32)


def content(frame: Sequence[Reading], size: int) -> Floats:
    """The vector of the client's turn, and the mean of their few turns before it."""
    vectors = [turn.vector for turn in frame[-FRAME:] if turn.vector is not None]
    both = np.zeros((2, size), np.float32)
    both[0] = vectors[-1] if vectors else 0
    for vector in vectors[-1 - _RECENT_CLIENT_TURNS : -1]:
        both[1] += vector / _RECENT_CLIENT_TURNS
    return both.ravel()
