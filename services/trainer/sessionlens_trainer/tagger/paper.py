"""The four models of Mehta et al. (2022), "Psychotherapy is Not One Thing", and their protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, pstdev
from typing import Literal

import numpy as np
from sklearn.metrics import fbeta_score

from sessionlens_common.codes import INTERVENTIONS
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.interventions import THRESHOLD, gated
from sessionlens_tagger.specs import ANY_CODE, Context, NetworkSpec, TaggerSpec
from sessionlens_trainer.corpus import labels, split
from sessionlens_trainer.evaluation import tagging
from sessionlens_trainer.evaluation.tables import Row, Table, figure
from sessionlens_trainer.tagger.examples import Example, examples, stack
from sessionlens_trainer.tagger.export import export
from sessionlens_trainer.tagger.fit import Schedule, Weights, fit, predict
from sessionlens_trainer.tagger.model import Classifier, Design
from sessionlens_trainer.tagger.recipe import MINILM, write_scores

Paradigm = Literal["stand-alone", "pipeline", "multitask9", "multitask10"]

NO_CODE = "NC"
NINE = tuple(INTERVENTIONS)
# Each paradigm's networks, and their heads.
NETWORKS: dict[Paradigm, dict[str, tuple[str, ...]]] = {
    "stand-alone": {"classes": (*NINE, NO_CODE)},
    "pipeline": {"binary": (ANY_CODE,), "classes": NINE},
    "multitask9": {"shared": (*NINE, ANY_CODE)},
    "multitask10": {"shared": (*NINE, NO_CODE, ANY_CODE)},
}
BINARY_WEIGHT = 2.0  # against a label's 1; the paper says only that it is higher


@dataclass(frozen=True)
class Protocol:
    encoder: str
    schedule: Schedule
    seeds: int
    paradigm: Paradigm = "multitask9"  # the paper's best
    context: Context = "none"


PROTOCOLS = {
    "paper": Protocol(
        "FacebookAI/roberta-base", Schedule(50, 1e-5, batch=16, decay=False, patience=5), seeds=3
    ),
    "small": Protocol(MINILM, Schedule(6, 1e-4, batch=16, head_rate=2e-3), seeds=1),
}


def train(
    corpus: Sequence[Transcript], protocol: Protocol, out: Path, work: Path, float32: bool = False
) -> Table:
    """Writes the seed that did best on validation as a tagger part, and scores all on test."""
    learn, validation, test = (_turns(side, protocol) for side in split_by_client(corpus))
    best, runs = -np.inf, []
    for seed in range(protocol.seeds):
        models = {
            name: _network(heads, learn, validation, protocol, work / f"{name}-seed{seed}", seed)
            for name, heads in NETWORKS[protocol.paradigm].items()
        }
        tested = _coded(list(models.values()), test)
        runs.append(tagging.measures(tested) | tagging.class_f1(tested))
        score = _macro_f1(list(models.values()), validation)
        if score > best:
            best = score
            for name, model in models.items():
                export(model, out / name, "float32" if float32 else "int8")
    TaggerSpec(networks=list(NETWORKS[protocol.paradigm])).write(out)
    table = {name: _spread([run[name] for run in runs]) for name in runs[0] if name != "turns"}
    about = {"paradigm": protocol.paradigm, "context": protocol.context, "seeds": protocol.seeds}
    write_scores(out, about | {"test turns": len(test), "test": table})
    return table


def split_by_client(corpus: Sequence[Transcript]) -> list[list[Transcript]]:
    """70%, 15% and 15% of the clients."""
    coded = [r for r in corpus if any(NINE[0] in labels(r, turn) for turn in r.turns)]
    try:
        rest, test = split(coded, 0.15, exact=True)
        return [*split(rest, 0.15 / 0.85, exact=True), test]
    except UserError:
        raise UserError(
            "training needs therapist turns with intervention codes from at least three clients: "
            "to learn from, to choose the model on, and to test it on"
        ) from None


def loss_weights(turns: Sequence[Example], heads: Sequence[str]) -> Weights:
    """1 - n_i / n for label i, and likewise for the binary task's two classes."""
    rates = np.nansum(stack(_for_heads(turns, heads)), 0) / np.float32(len(turns))
    shares, positives = 1 - rates, np.ones_like(rates)
    if ANY_CODE in heads:
        at = heads.index(ANY_CODE)
        coded = rates[at].clip(0.01, 0.99)
        shares[at] = coded * BINARY_WEIGHT
        positives[at] = (1 - coded) / coded
    return Weights(shares, positives)


def _spec(heads: Sequence[str], context: Context) -> NetworkSpec:
    return NetworkSpec(heads=list(heads), window=256, context=context, context_window=96)


def _turns(records: Sequence[Transcript], protocol: Protocol) -> list[Example]:
    return examples(records, _spec(NINE, protocol.context))


def _for_heads(turns: Sequence[Example], heads: Sequence[str]) -> list[Example]:
    """Without a No Code head, the nine classes are learnt from coded turns alone."""
    found = []
    for turn in turns:
        coded = bool(turn.targets.any())
        known = {ANY_CODE: float(coded), NO_CODE: float(not coded)}
        if coded or NO_CODE in heads:
            known |= dict(zip(NINE, turn.targets.tolist(), strict=True))
        if not known.keys().isdisjoint(heads):
            targets = np.array([known.get(name, np.nan) for name in heads], np.float32)
            found.append(Example(turn.passage, turn.speaker, targets))
    return found


def _network(
    heads: Sequence[str],
    learn: Sequence[Example],
    validation: Sequence[Example],
    protocol: Protocol,
    stem: Path,
    seed: int,
) -> Classifier:
    lessons = _for_heads(learn, heads)
    if not any(turn.targets.any() for turn in learn):
        raise UserError("no turn of the clients to learn from has an intervention code")
    if heads == NINE:  # the pipeline's second model is only ever asked about coded turns
        validation = [turn for turn in validation if turn.targets.any()] or validation

    def judge(model: Classifier) -> float:
        scores = [_binary_f2(model, validation)] if ANY_CODE in heads else []
        return fmean(scores + ([_macro_f1([model], validation)] if len(heads) > 1 else []))

    model = Classifier(Design(protocol.encoder, _spec(heads, protocol.context), "pooler"), seed)
    fit(model, lambda _: lessons, protocol.schedule, loss_weights(learn, heads), stem, seed, judge)
    return model


def _coded(models: Sequence[Classifier], turns: Sequence[Example]) -> tagging.Coded:
    heads = [name for model in models for name in model.design.spec.heads]
    logits = np.hstack([predict(model, [turn.passage for turn in turns]) for model in models])
    probabilities = [gated(dict(zip(heads, row, strict=True))) for row in logits.tolist()]
    return tagging.Coded(
        tagging.marks(np.array(NINE)[turn.targets == 1].tolist() for turn in turns),
        tagging.marks([code for code in NINE if p[code] >= THRESHOLD] for p in probabilities),
    )


def _macro_f1(models: Sequence[Classifier], turns: Sequence[Example]) -> float:
    return tagging.macro_f1(tagging.counts(_coded(models, turns)))


def _binary_f2(model: Classifier, turns: Sequence[Example]) -> float:
    logits = predict(model, [turn.passage for turn in turns])
    given = logits[:, model.design.spec.heads.index(ANY_CODE)] >= 0
    return float(fbeta_score(stack(turns).any(1), given, beta=2, average="macro", zero_division=0))


def _spread(values: Sequence[float | None]) -> Row:
    known = [value for value in values if value is not None]
    if not known:
        return {"mean": None, "spread over seeds": None}
    return {"mean": figure(fmean(known)), "spread over seeds": figure(pstdev(known))}
