"""WebVTT, SubRip, and Teams' older Word layout: speech under `start --> end` lines.

Exports break both specifications (unpadded times, a bare `<3`, blank lines inside a cue),
so a cue here is simply everything from one timing line to the next.
"""

import html
import re
from dataclasses import dataclass, field

from sessionlens_common.readers import margins, times
from sessionlens_common.readers.draft import Cue, Draft, counted
from sessionlens_common.readers.labels import Line, mark_speakers

_TIMING = re.compile(
    rf"^[ \t]{{0,20}}(?:\d+ )?(?:{times.CLOCK}[ \t]{{0,9}}(?:--?>|[–—→]>?)[ \t]{{0,9}}{times.CLOCK}"
    rf"|\d:\d\d:\d\d\.\d{{3}},{times.CLOCK})(?:[ \t]+\w+:\S+)*+[ \t]*$",
    re.MULTILINE,
)
_UNPADDED = re.compile(r":\d[:.]")
_ID = re.compile(r'\d+(?: "(?P<name>[^"]*)".*)?|[\da-f]{8}-[\da-f-]{27}\S*', re.IGNORECASE)
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,40})?\s([^<>]{0,200})>", re.IGNORECASE)
_MARKUP = re.compile(
    r"</?(?:[biucv]|ruby|rt|lang|font)(?:\.[\w.-]{1,80}| [^<>]{0,200})?>|<[\d:.]{9,12}>"
    r"|\{\\[^{}]{0,40}\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{2,8};")  # html.unescape alone would also rewrite "pen&notebook"
_COMMENT = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")


@dataclass
class _Block:
    timing: str
    lines: list[Line] = field(default_factory=list)
    voice: str | None = None


def is_captions(text: str) -> bool:
    return bool(_TIMING.search(text, 0, 20_000))


def read_captions(text: str) -> Draft:
    heading, blocks = _blocks(text)
    _drop_ids(heading, blocks, text.lstrip().upper().startswith("WEBVTT"))
    for block in blocks:
        _read_markup(block)
    lines = [line for block in blocks for line in block.lines]
    notes = [] if any(line.speaker for line in lines) else mark_speakers(lines)[1]
    if last := blocks[-1].lines:
        end = margins.past_spoken(last, 0)
        notes += margins.left_out(last[end:], "after")
        blocks[-1].lines = [line for line in last[:end] if not margins.is_furniture(line)]
    unpadded = any(_UNPADDED.search(block.timing) for block in blocks)
    # Named before sorting: an unnamed cue belongs to the one written before it.
    cues: list[Cue] = []
    speaker, unnamed = None, 0
    for block in blocks:
        span = times.span(block.timing, unpadded)
        for line in block.lines:
            unnamed += line is block.lines[0] and not line.speaker
            speaker = line.speaker or speaker
            cues.append(Cue(speaker, line.text, *span))
    if unnamed and speaker:
        notes.append(f"Read {counted(unnamed, 'cue')} with no name as part of the turn before.")
    return Draft(_in_order(cues), [line.raw for line in heading], notes)


def _in_order(cues: list[Cue]) -> list[Cue]:
    """Sorted by start, unless the clock starts again, as where two recordings were joined."""
    latest = 0.0
    for cue in cues:
        start = cue.start or 0.0
        if start < latest - 300 or (start < latest / 10 and latest > 60):
            return cues
        latest = max(latest, start)
    return sorted(cues, key=lambda cue: cue.start or 0.0)


def _blocks(text: str) -> tuple[list[Line], list[_Block]]:
    blocks = [_Block("")]
    after_blank, in_comment = True, False
    for number, typed in enumerate(text.split("\n"), 1):
        raw = typed.strip()
        if _TIMING.match(raw):
            blocks.append(_Block(raw))
            in_comment = False
        elif not raw or (after_blank and _COMMENT.match(raw) and text.startswith("WEBVTT")):
            in_comment = bool(raw)
        elif not in_comment and raw != "WEBVTT":
            blocks[-1].lines.append(Line(raw, number, after_blank))
        after_blank = not raw
    return blocks[0].lines, blocks[1:]


def _drop_ids(heading: list[Line], blocks: list[_Block], is_vtt: bool) -> None:
    """The line before a timing line is its id, if this file has ids. Webex names speakers there."""
    before = [heading, *(block.lines for block in blocks[:-1])]
    ids = [_ID.fullmatch(lines[-1].raw) if lines else None for lines in before]
    usual = 2 * sum(map(bool, ids)) >= len(blocks)
    apart = [len(lines) > 1 and lines[-1].opens_block for lines in before]
    free_form = is_vtt and not usual and 2 * sum(apart) >= len(blocks)
    for lines, match, is_apart, block in zip(before, ids, apart, blocks, strict=True):
        if (match and (usual or is_apart)) or (free_form and is_apart):
            lines.pop()
            block.voice = match["name"] if match else None


def _read_markup(block: _Block) -> None:
    """Split the block's lines at voice tags, and take all other markup out."""
    lines: list[Line] = []
    for line in block.lines:
        untagged, *tagged = _VOICE.split(line.raw)
        voices = [None if lines else block.voice, *tagged[::2]]
        for voice, marked in zip(voices, [untagged, *tagged[1::2]], strict=True):
            text = _unescape(_MARKUP.sub("", marked)).strip().removeprefix(">> ")
            if text or voice:
                name = _unescape(voice or "").strip() or None
                lines.append(
                    Line(text, line.number, line.opens_block or not lines, name, text=text)
                )
    block.lines = lines


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text)
