"""Builds the encoder, tagger, safety and alliance parts of a bundle."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sessionlens_common.bundle import SCORES
from sessionlens_common.codes import RISK
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.specs import TaggerSpec
from sessionlens_trainer.alliance.parts import write_signals
from sessionlens_trainer.corpus import field, labels, split, without_revision
from sessionlens_trainer.evaluation import safety, tagging
from sessionlens_trainer.evaluation.predict import analyse, loose_bundle
from sessionlens_trainer.tagger import calibrate, reader, student, teacher
from sessionlens_trainer.tagger.compact import compact
from sessionlens_trainer.tagger.export import export
from sessionlens_trainer.tagger.fit import Schedule

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
HELD_OUT = 0.12


@dataclass(frozen=True)
class Stage:
    encoder: str
    schedule: Schedule


@dataclass(frozen=True)
class Recipe:
    teacher: Stage | None
    student: Stage
    reader: Stage
    revise: bool = True  # the reader, on the harmless turns that it flags


_BRIEF = Schedule(1, 2e-4, batch=16, head_rate=5e-3, frozen_layers=3, most_examples=1200)
RECIPES = {
    "default": Recipe(
        teacher=Stage(
            "sentence-transformers/all-mpnet-base-v2",
            Schedule(3, 8e-5, batch=24, head_rate=2e-3, frozen_layers=3),
        ),
        student=Stage(MINILM, Schedule(6, 2e-4, head_rate=2e-3, frozen_layers=0)),
        reader=Stage(
            "sentence-transformers/all-MiniLM-L12-v2",
            Schedule(3, 1e-4, head_rate=1e-3, frozen_layers=0),
        ),
    ),
    "quick": Recipe(None, Stage(MINILM, _BRIEF), Stage(MINILM, _BRIEF), revise=False),
}


def train_parts(
    corpus: Sequence[Transcript],
    out: Path,
    preset: str | Recipe,
    work: Path | None = None,
    float32: bool = False,
) -> dict[str, Path]:
    """Writes each part as a folder under `out`. A later call resumes from what is in `work`."""
    recipe = _recipe(preset)
    work = work or out / "checkpoints"
    learn, held_out = split(without_revision(corpus), HELD_OUT)
    unmet, unmet_held_out = _kept_for_revision(corpus)
    _require_labels(learn, held_out)
    parts = {name: out / name for name in ("encoder", "tagger", "safety", "alliance")}

    large = None
    if recipe.teacher:
        large = teacher.train(learn, recipe.teacher.encoder, recipe.teacher.schedule, work)
    small = student.train(learn, recipe.student.encoder, recipe.student.schedule, work, large)
    compact(small)
    export(small, parts["encoder"], "float32" if float32 else "int8")
    calibrate.encoder_spec(parts["encoder"], held_out).write(parts["encoder"])
    TaggerSpec().write(parts["tagger"])

    stock = reader.Stock(learn)
    second = reader.train(stock, recipe.reader.encoder, recipe.reader.schedule, work)
    if recipe.revise:
        reader.revise(second, stock, unmet, recipe.reader.schedule, work)
    compact(second)
    export(second, parts["safety"], "float32" if float32 else "int4")
    calibrate.write_safety_spec(parts["encoder"], parts["safety"], [*held_out, *unmet_held_out])
    write_signals(parts["alliance"])

    analysed = analyse(loose_bundle(parts), held_out)
    note = "on the held-out records that also chose the thresholds"
    write_scores(parts["tagger"], {note: tagging.overall(analysed)})
    write_scores(parts["safety"], {note: safety.overall(analysed)})
    return parts


def write_scores(part: Path, scores: Mapping[str, object]) -> None:
    (part / SCORES).write_text(json.dumps(scores, indent=1), encoding="utf-8")


def _recipe(preset: str | Recipe) -> Recipe:
    if isinstance(preset, Recipe):
        return preset
    if preset not in RECIPES:
        raise UserError(f"there is no preset {preset}: choose {' or '.join(RECIPES)}")
    return RECIPES[preset]


def _kept_for_revision(corpus: Sequence[Transcript]) -> tuple[list[Transcript], list[Transcript]]:
    """No network meets these before the reader's last epoch, so they show its true mistakes."""
    kept = [record for record in corpus if field(record, "revision")]
    return split(kept, HELD_OUT) if kept else ([], [])


def _require_labels(learn: Sequence[Transcript], held_out: Sequence[Transcript]) -> None:
    """A safety flag that never saw risk language would stay silent, and look as if it worked."""

    def risk_labels(records: Sequence[Transcript]) -> set[bool | None]:
        return {labels(record, turn).get(RISK) for record in records for turn in record.turns}

    if not risk_labels(learn) >= {True, False} or False not in risk_labels(held_out):
        raise UserError(
            "the corpus has too few client turns labelled for risk language (R) to train a safety "
            "flag: add the project's data/train folder, or use `sessionlens train tagger`"
        )
