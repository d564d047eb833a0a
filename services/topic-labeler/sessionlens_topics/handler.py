"""The topic-labeler service."""

from sessionlens_common.events import LABELING
from sessionlens_common.handler import Handler
from sessionlens_topics.labeler import Labeler


class LabelerHandler(Handler):
    def __init__(self) -> None:
        super().__init__(LABELING, Labeler)
