"""From a corpus to a policy part."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sessionlens_common.bundle import Bundle, assemble
from sessionlens_common.transcript import Transcript
from sessionlens_policy.part import Card, inputs
from sessionlens_topics.part import read_topics
from sessionlens_trainer.policy import grid, responses, spaces
from sessionlens_trainer.policy.decisions import decisions
from sessionlens_trainer.policy.sessions import observe, whole_sessions
from sessionlens_trainer.policy.settings import Settings


@contextmanager
def without_policy(parts: Mapping[str, Path]) -> Iterator[Bundle]:
    """A bundle of the other parts, to read sessions with."""
    with tempfile.TemporaryDirectory() as scratch:
        empty = Path(scratch, "policy")
        empty.mkdir()
        yield assemble({**parts, "policy": empty}, Path(scratch, "bundle"))


def train(
    corpus: Sequence[Transcript],
    bundle: Bundle,
    out: Path,
    settings: Settings,
    approved: Sequence[Transcript] = (),
) -> Card:
    """Run again after an interruption, it keeps the policies that it had finished in `out`."""
    records = whole_sessions(corpus)
    # Ratings may name another bundle's topics. An update checks that, and learns from them.
    sessions = [replace(session, ratings={}) for session in observe(bundle, records)]
    grid.require_enough(decisions(sessions))
    topics = len(read_topics(bundle.parts["topics"]))
    embeddings = spaces.topic_embeddings(records, sessions, topics, settings)
    shared = spaces.spaces(embeddings, sessions, settings)
    sessions = [session.with_vectors(shared.shorten) for session in sessions]
    card = grid.train(sessions, shared, settings, inputs(bundle), out)
    responses.write(out, bundle, shared, approved)
    (out / grid.RUN).unlink()
    return card
