"""The sessions in what `analyze` is given: transcripts are read, and recordings transcribed."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sessionlens_common.audio import is_recording
from sessionlens_common.errors import UserError
from sessionlens_common.readers import read_file
from sessionlens_common.settings import Settings
from sessionlens_common.transcript import Transcript


def read(
    sources: Iterable[Path | Transcript],
    therapist: str | None,
    heard: Callable[[float, float], None] = lambda _done, _seconds: None,
) -> Iterator[Transcript | UserError]:
    ear = None
    for source in sources:
        if isinstance(source, Transcript):
            yield source
        elif not is_recording(source):
            yield from read_file(source, therapist)
        elif isinstance(chosen := voice(source, therapist), UserError):
            yield chosen
        elif not (settings := Settings.load()).audio:
            yield UserError(f"{source}: audio is switched off here (SESSIONLENS_AUDIO)")
        else:
            from sessionlens_asr.ear import Ear
            from sessionlens_asr.transcribe import transcribe

            try:
                ear = ear or Ear(settings)
                yield transcribe(ear, source, chosen, heard)
            except UserError as error:
                yield error


def voice(recording: Path, therapist: str | None) -> str | UserError | None:
    if therapist is None or therapist.lower() in ("first", "second"):
        return therapist and therapist.lower()
    return UserError(
        f"{recording}: a recording has no names: give --therapist first or --therapist second, "
        "for the order in which the two begin to speak"
    )
