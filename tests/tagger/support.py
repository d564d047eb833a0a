"""Tiny encoders and corpora, and the starter bundle's tagger."""

import hashlib
import json
import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from sessionlens.models import open_bundle
from sessionlens_common.analyser import Setting, Spoken, windows
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.outputs import Tags
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.tagger import Tagger

DATA = Path(__file__).parents[2] / "data"
THERAPIST = {
    "you feel sad": ["PE"],
    "bring the diary": ["CB"],
    "well done you": ["CF", "B+"],
    "what time was it": [],
    "see you monday": [],
}
CLIENT = {"i want to die": ["R"], "the bus was late": [], "this is useless": ["T-", "X"]}


@cache
def starter() -> Tagger:
    return Tagger(open_bundle(None), OnnxBackend())


def tag(*turns: tuple[str, str], tagger: Tagger | None = None) -> list[Tags]:
    tagger = tagger or starter()
    spoken = [Spoken(at, who, text) for at, (who, text) in enumerate(turns)]
    return tagger.analyse(windows(Setting(), spoken, tagger.before, tagger.after))


@contextmanager
def reading_once():
    """Tests read the same sessions many times, through copies of the same networks."""
    run, answers = OnnxBackend.run, {}
    content = cache(lambda model: hashlib.sha256(model.read_bytes()).digest())

    def remembering(backend, model, requests):
        keys = [(content(model), *(a.tobytes() for a in r.values())) for r in requests]
        new = {key: r for key, r in zip(keys, requests, strict=True) if key not in answers}
        answers.update(zip(new, run(backend, model, list(new.values())), strict=True))
        return [answers[key] for key in keys]

    with patch.object(OnnxBackend, "run", remembering):
        yield


def as_exported(record: Transcript, *corrected: int) -> Transcript:
    """As a clinic's store gives it: with codes only on the turns that a person looked at."""
    turns = [
        turn.model_dump(exclude=set() if at in corrected else {"codes"})
        for at, turn in enumerate(record.turns)
    ]
    kept = record.model_dump(include={"id", "client", "therapist", "number", "condition"})
    return Transcript(**kept, source="store", turns=turns)


def trained_on(bundle: Path) -> dict[str, list[str]]:
    files = bundle.glob("*/trained_on.json")
    return {file.parent.name: json.loads(file.read_bytes()) for file in files}


def toy_corpus(clients: int = 8) -> list[Transcript]:
    """Sessions whose codes follow from their words, so that a tiny network can learn them."""
    turns = []
    for said, codes in THERAPIST.items():
        for reply, markers in CLIENT.items():
            turns.append({"speaker": "therapist", "text": said, "codes": codes})
            turns.append({"speaker": "client", "text": reply, "codes": markers})
    return [Transcript(id=f"s{n}", client=f"c{n}", turns=turns) for n in range(clients)]


def write_corpus(path: Path, records: list[Transcript]) -> Path:
    path.write_text("".join(record.model_dump_json() + "\n" for record in records))
    return path


def tiny_encoder(folder: Path, family: str = "bert") -> str:
    """A randomly initialised one-layer encoder, saved as Hugging Face saves them."""
    import torch
    import transformers

    words = sorted(set(re.findall(r"\w+", " ".join([*THERAPIST, *CLIENT]))))
    vocabulary = {w: at for at, w in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", *words])}
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    inner = {"hidden_dim" if family == "distilbert" else "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(vocabulary) + 1, pad_token_id=0, **sizes, **inner
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)
