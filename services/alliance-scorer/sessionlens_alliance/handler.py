"""The alliance-scorer service."""

from sessionlens_alliance.scorer import Scorer
from sessionlens_common.events import SCORING, TAGGING
from sessionlens_common.handler import Handler


class ScorerHandler(Handler):
    def __init__(self) -> None:
        super().__init__(SCORING, Scorer, needs=[TAGGING])
