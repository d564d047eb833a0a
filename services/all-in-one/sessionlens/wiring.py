"""Which analysers there are. Embedded and clinic wirings both start from this list."""

from collections.abc import Sequence

from sessionlens_alliance.handler import ScorerHandler
from sessionlens_common.analyser import Backend
from sessionlens_common.bundle import Bundle
from sessionlens_common.events import Step
from sessionlens_common.handler import Handler
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.store.recording import Reach
from sessionlens_policy.handler import RecommenderHandler
from sessionlens_tagger.handler import TaggerHandler
from sessionlens_topics.handler import LabelerHandler


def handlers(backend: Backend, suggestions: bool = True) -> list[Handler]:
    analysers = [
        TaggerHandler(backend),
        ScorerHandler(),
        LabelerHandler(),
    ]
    return [*analysers, RecommenderHandler(analysers, suggestions)]


def steps() -> list[Step]:
    return [handler.step for handler in handlers(OnnxBackend())]


def reach(wired: Sequence[Handler], bundle: Bundle) -> Reach:
    """Leaves out the recommender, which is asked again after any change to an earlier turn."""
    analysers = [handler.analyser(bundle) for handler in wired[:-1]]
    return Reach(max(a.before for a in analysers), max(a.after for a in analysers))
