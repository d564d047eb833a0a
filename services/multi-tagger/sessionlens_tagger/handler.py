"""The multi-tagger service."""

from collections.abc import Sequence

from sessionlens_common import metrics
from sessionlens_common.analyser import Backend
from sessionlens_common.events import TAGGING
from sessionlens_common.handler import Handler
from sessionlens_common.outputs import Tags
from sessionlens_common.store import Store
from sessionlens_common.store.work import Outcome
from sessionlens_tagger.tagger import Tagger


class TaggerHandler(Handler):
    def __init__(self, backend: Backend) -> None:
        super().__init__(TAGGING, lambda bundle: Tagger(bundle, backend))

    def commit(self, store: Store, outcomes: Sequence[Outcome]) -> None:
        """Also counts each code, since a shift in their shares is the first sign of drift."""
        super().commit(store, outcomes)
        for outcome in outcomes:
            if isinstance(outcome.output, Tags):
                speaker = outcome.turn.spoken.speaker
                metrics.SPOKEN.labels(speaker).inc()
                for code in outcome.output.codes:
                    metrics.CODES.labels(speaker, code).inc()
