"""JSON from speech recognisers: WhisperX, Amazon Transcribe, Rev, and other lists of turns."""

from bisect import bisect_right
from collections import Counter
from typing import Any

from sessionlens_common.errors import UserError
from sessionlens_common.readers import columns, times
from sessionlens_common.readers.draft import Cue, Draft

_DEEPEST_LIST = 4
_TURN_LISTS = ("segments", "utterances", "turns", "monologues")


def read_recognised(document: Any) -> list[Draft]:
    try:
        drafts = _amazon(document) or _turn_list(document)
    except AttributeError, LookupError, TypeError:
        raise UserError(
            "the JSON lacks fields that its kind of export has; export it again"
        ) from None
    if drafts is None:
        raise UserError(
            "the JSON holds no list of turns with text; export WhisperX or Amazon Transcribe JSON, "
            'or write {"turns": [{"speaker": ..., "text": ...}]}'
        )
    return drafts


def _amazon(document: Any) -> list[Draft] | None:
    results = document.get("results") if isinstance(document, dict) else None
    if not isinstance(results, dict) or "items" not in results:
        return None
    labels = results.get("speaker_labels") or {}
    segments = (labels[0] if isinstance(labels, list) else labels).get("segments", [])
    for channel in (results.get("channel_labels") or {}).get("channels", []):
        segments += [
            {**item, "speaker_label": channel["channel_label"]} for item in channel["items"]
        ]
    # Older jobs join words to speakers only by time.
    changes = sorted(
        (start, str(segment["speaker_label"]))
        for segment in segments
        if (start := _seconds(segment.get("start_time"))) is not None
    )
    exact = {
        item.get("start_time"): segment["speaker_label"]
        for segment in segments
        for item in segment.get("items", ())
    }
    cues: list[Cue] = []
    for item in results["items"]:
        word, start = str(item["alternatives"][0]["content"]), _seconds(item.get("start_time"))
        if start is None:
            if cues:
                cues[-1].text += word if item.get("type") == "punctuation" else f" {word}"
            continue
        speaker = item.get("speaker_label") or item.get("channel_label")
        speaker = speaker or exact.get(item["start_time"])
        if not speaker and changes:
            speaker = changes[max(bisect_right(changes, start, key=lambda c: c[0]) - 1, 0)][1]
        cues.append(Cue(speaker and str(speaker), word, start, _seconds(item.get("end_time"))))
    return [Draft(cues)]


def _seconds(value: object) -> float | None:
    return times.seconds(str(value))


def _turn_list(document: Any) -> list[Draft] | None:
    """The first list of objects with a speaker and text, read as a table whose header is keys."""
    unlabelled = None
    for entries in _lists(document, _DEEPEST_LIST):
        flat = [_flattened(entry) for entry in entries]
        header = list(dict.fromkeys(key for entry in flat for key in entry))[:50]
        if columns.named_columns(header):
            return columns.read_rows([header, *([e.get(k, "") for k in header] for e in flat)])
        if columns.named_columns([*header, "speaker"]):
            unlabelled = [Draft([Cue(None, "unlabelled")])]
    return unlabelled


def _lists(node: Any, depth: int) -> list[list[dict[str, Any]]]:
    if isinstance(node, list):
        return [node] if node and all(isinstance(entry, dict) for entry in node) else []
    if not isinstance(node, dict) or not depth:
        return []
    keys = sorted(node, key=lambda key: key.lower() not in _TURN_LISTS)
    return [found for key in keys for found in _lists(node[key], depth - 1)]


def _flattened(entry: dict[str, Any]) -> dict[str, str]:
    flat = {k: str(v).strip() for k, v in entry.items() if isinstance(v, str | int | float)}
    if elements := entry.get("elements"):  # Rev gives words, and spaces as punctuation
        flat["text"] = "".join(element["value"] for element in elements)
        if timed := [element for element in elements if "ts" in element]:
            flat["start"], flat["end"] = str(timed[0]["ts"]), str(timed[-1].get("end_ts", ""))
    if isinstance(speaker := entry.get("speaker"), dict):
        flat["speaker"] = str(speaker.get("name") or speaker.get("id", ""))
    if "speaker" not in flat and isinstance(words := entry.get("words"), list):
        votes = Counter(str(w["speaker"]) for w in words if isinstance(w, dict) and "speaker" in w)
        if votes:
            flat["speaker"] = votes.most_common(1)[0][0]
    return flat
