"""What an analyser is given and must give back. Nothing here does I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray
from pydantic import BaseModel

from sessionlens_common.codes import Scale, Speaker

Tensors = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, slots=True)
class Setting:
    """What is known of a session besides its words."""

    client: str | None = None
    therapist: str | None = None
    condition: str | None = None
    emphasis: Scale | None = None
    pseudonyms: tuple[str | None, str | None] = (None, None)  # the same two, as exports name them


@dataclass(slots=True)
class Spoken:
    """A turn, with the outputs of the analysers that came before."""

    index: int
    speaker: Speaker
    text: str
    outputs: dict[type[BaseModel], BaseModel] = field(default_factory=dict)

    def get[Output: BaseModel](self, kind: type[Output]) -> Output | None:
        """None only on a neighbouring turn, whose own analysis failed or is still to come."""
        output = self.outputs.get(kind)
        return output if isinstance(output, kind) else None

    def __getitem__[Output: BaseModel](self, kind: type[Output]) -> Output:
        output = self.get(kind)
        if output is None:
            raise KeyError(kind.__name__)
        return output


@dataclass(frozen=True, slots=True)
class Window:
    """A turn among its neighbours, in spoken order; fewer of them at a session's edges."""

    setting: Setting
    before: Sequence[Spoken]
    turn: Spoken
    after: Sequence[Spoken]


class Analyser(Protocol):
    """Gives each window an output that depends on that window alone, never on its batch-mates.

    `analyse` is called from worker threads, several at a time.
    """

    @property
    def before(self) -> int: ...

    @property
    def after(self) -> int: ...

    def analyse(self, windows: Sequence[Window]) -> Sequence[BaseModel]: ...


class Backend(Protocol):
    """Runs one of a bundle's ONNX files, in this process or on Triton."""

    def run(self, model: Path, requests: Sequence[Tensors]) -> list[Tensors]: ...


def windows(setting: Setting, turns: Sequence[Spoken], before: int, after: int) -> list[Window]:
    """One window for each of a run of consecutive turns."""
    return [
        Window(setting, turns[max(0, at - before) : at], turn, turns[at + 1 : at + 1 + after])
        for at, turn in enumerate(turns)
    ]
