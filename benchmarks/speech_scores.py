"""Word, speaker and diarization error, and dialogues made of read speech."""

import re
from itertools import permutations

import numpy as np

from sessionlens_asr.decoding import Recording
from sessionlens_common.audio import RATE

SPELLED = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint"}


def plain_words(text):
    return [SPELLED.get(w, w) for w in re.findall(r"[a-z0-9]+(?:'[a-z]+)?", text.lower())]


def aligned(reference, heard):
    """The edit distance, and the index pairs of the words that were matched or substituted."""
    cost = np.zeros((len(reference) + 1, len(heard) + 1), int)
    cost[0], cost[:, 0] = range(len(heard) + 1), range(len(reference) + 1)
    steps, found = np.arange(len(heard) + 1), np.array(heard, str)
    for i, word in enumerate(reference, 1):
        cost[i, 1:] = np.minimum(cost[i - 1, :-1] + (found != word), cost[i - 1, 1:] + 1)
        cost[i] = np.minimum.accumulate(cost[i] - steps) + steps
    i, j, pairs = len(reference), len(heard), []
    while i and j:
        if cost[i, j] == cost[i - 1, j - 1] + (reference[i - 1] != heard[j - 1]):
            i, j = i - 1, j - 1
            pairs.append((i, j))
        elif cost[i, j] == cost[i - 1, j] + 1:
            i -= 1
        else:
            j -= 1
    return int(cost[-1, -1]), pairs


def compare(script, turns):
    """Of (speaker, text) pairs: words, errors, words heard, and those with the right speaker."""
    said, heard = (
        [(w, who) for who, text in t for w in plain_words(text)] for t in (script, turns)
    )
    errors, pairs = aligned([w for w, _ in said], [w for w, _ in heard])
    first = script[0][0], turns[0][0] if turns else None
    agree = sum((said[i][1] == first[0]) == (heard[j][1] == first[1]) for i, j in pairs)
    return np.array([len(said), errors, len(pairs), max(agree, len(pairs) - agree)])


def diarization_error(rttm, turns, collar=0.25):
    """Seconds wrong, and of speech. Overlap counts, and a collar lies on each side of an edge."""
    rows = [line.split() for line in rttm.read_text(encoding="utf-8").splitlines()]
    truth = [(row[7], float(row[3]), float(row[3]) + float(row[4])) for row in rows]
    at = np.arange(0, max(end for _, _, end in truth) + 5, 0.01)

    def tracks(spans):
        names = sorted({name for name, _, _ in spans})
        speaking = np.zeros((2, len(at)), bool)
        for name, start, end in spans:
            speaking[names.index(name)] |= (at >= start) & (at < end)
        return speaking

    edges = np.array([edge for _, *both in truth for edge in both])
    scored = np.abs(at[:, None] - edges).min(1) > collar
    right, found = tracks(truth), tracks([(t.speaker, t.start, t.end) for t in turns])
    wrong = min(
        (np.maximum(right.sum(0), found.sum(0)) - (right & found[list(order)]).sum(0))[scored].sum()
        for order in permutations(range(2))
    )
    return np.array([wrong, right.sum(0)[scored].sum()]) / 100


def samples(path):
    """A mono recording, between -1 and 1."""
    with path.open("rb") as file:
        return np.concatenate(list(Recording(file).blocks()))[:, 0].astype(np.float32) / 32768


def dialogue(librispeech, readers, utterances, gap=0.0):
    """Two readers in alternation: their samples, and (reader, text, end in seconds)."""
    lines = (librispeech / "transcripts.tsv").read_text(encoding="utf-8").splitlines()
    texts, parts, script = dict(line.split("\t") for line in lines), [], []
    for number in utterances:
        for reader in readers:
            file = sorted((librispeech / reader).glob("*.flac"))[number]
            parts += [samples(file), np.zeros(int(gap * RATE), np.float32)]
            script.append((reader, texts[file.stem], sum(map(len, parts)) / RATE - gap))
    return np.concatenate(parts), script
