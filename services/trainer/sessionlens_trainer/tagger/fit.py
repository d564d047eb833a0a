"""The training loop that every network shares. It resumes from its last finished epoch."""

import hashlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sessionlens_tagger.passages import Passage, Piece
from sessionlens_trainer.tagger.examples import Array, Example, stack
from sessionlens_trainer.tagger.model import Classifier

Lessons = Callable[[random.Random], Sequence[Example]]  # one epoch's examples
Judge = Callable[[Classifier], float]  # on held-out data; higher is better

_console = Console(stderr=True)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float
    batch: int = 32
    decay: bool = True  # warm up, then fall in a line to zero
    head_rate: float | None = None  # for the new output layers
    frozen_layers: int | None = None  # the embeddings and this many layers above them stay fixed
    patience: int | None = None  # stop after this many epochs with no better judgement
    most_examples: int | None = None  # in an epoch


@dataclass(frozen=True)
class Weights:
    """Each head's share of the loss, and how much more its positive examples count."""

    heads: Array | None = None
    positives: Array | None = None


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    model: Classifier,
    lessons: Lessons,
    schedule: Schedule,
    weights: Weights,
    stem: Path,
    seed: int = 0,
    judge: Judge | None = None,
) -> None:
    """Leaves the model with its last weights or, given a judge, its best.

    The checkpoint is named after `stem` and after everything that shapes the run, so that a run
    with other data or settings never resumes from it.
    """
    sample = lessons(random.Random(seed))
    checkpoint = stem.with_name(f"{stem.name}-{digest(sample, model.design, schedule, seed)}.pt")
    model.expect(stack(sample))
    model.to(device())
    optimiser = _optimiser(model, schedule)
    state: dict[str, Any] = {"epochs": 0, "judged": [], "best": None}
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model.load_state_dict(state["weights"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
    while state["epochs"] < schedule.epochs and not _stalled(state["judged"], schedule.patience):
        epoch = state["epochs"]
        rng = random.Random(f"{seed} {epoch}")  # so that a resumed run is the same run
        torch.manual_seed(rng.getrandbits(32))
        title = f"{stem.name}, epoch {epoch + 1} of {schedule.epochs}"
        loss = _epoch(model, optimiser, lessons(rng), schedule, weights, epoch, rng, title)
        trained = {n: p.detach().clone() for n, p in model.named_parameters() if p.requires_grad}
        verdict = ""
        if judge:
            score = judge(model)
            verdict = f", held-out score {score:.3f}"
            if score > max(state["judged"], default=-np.inf):
                state["best"] = trained
            state["judged"].append(score)
        state |= {"epochs": epoch + 1, "weights": trained, "optimiser": optimiser.state_dict()}
        _save(state, checkpoint)
        _console.print(f"{title}: loss {loss:.4f}{verdict}", highlight=False)
    if state["best"]:
        model.load_state_dict(state["best"], strict=False)
    model.eval()


def predict(model: Classifier, passages: Sequence[Passage]) -> Array:
    """Logits, a row for each passage."""
    model.to(device()).eval()
    cuts = {passage: model.cutter.cut(passage) for passage in passages}
    order = sorted(cuts, key=lambda passage: _length(cuts[passage]))
    rows: dict[Passage, Array] = {}
    with torch.no_grad(), _half_precision():  # one block, so that the weights are cast once
        for at in range(0, len(order), 32):
            batch = order[at : at + 32]
            logits = _logits(model, [cuts[passage] for passage in batch])
            rows.update(zip(batch, logits.cpu().numpy(), strict=True))
    return np.stack([rows[passage] for passage in passages])


def predict_once(model: Classifier, lessons: Sequence[Example], stem: Path) -> Array:
    """Kept beside the checkpoints, since it takes about as long as an epoch."""
    kept = stem.with_name(f"{stem.name}-{digest(lessons, model.output.weight.tolist())}.npy")
    if not kept.exists():
        partial = kept.with_suffix(".partial.npy")
        np.save(partial, predict(model, [example.passage for example in lessons]))
        partial.replace(kept)
    logits: Array = np.load(kept)
    return logits


def digest(sample: Sequence[Example], *settings: object) -> str:
    described = repr((settings, [example.passage for example in sample])).encode()
    return hashlib.sha256(described + stack(sample).tobytes()).hexdigest()[:12]


def _epoch(
    model: Classifier,
    optimiser: torch.optim.Optimizer,
    lessons: Sequence[Example],
    schedule: Schedule,
    weights: Weights,
    epoch: int,
    rng: random.Random,
    title: str,
) -> float:
    shuffled = rng.sample(lessons, min(len(lessons), schedule.most_examples or len(lessons)))
    # Batches of like length waste no time on padding.
    cut = sorted(((model.cutter.cut(e.passage), e) for e in shuffled), key=lambda c: _length(c[0]))
    batches = [cut[at : at + schedule.batch] for at in range(0, len(cut), schedule.batch)]
    rng.shuffle(batches)
    model.train()
    total = 0.0
    bar = track(batches, title, console=_console, transient=True, disable=not _console.is_terminal)
    for step, batch in enumerate(bar):
        done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
        factor = min(done / 0.06, (1 - done) / 0.94) if schedule.decay else 1.0
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * factor
        with _half_precision():
            logits = _logits(model, [pieces for pieces, _ in batch])
        loss = masked_loss(logits, stack([example for _, example in batch]), weights)
        torch.autograd.backward(loss / schedule.batch)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        total += loss.item()
    return total / len(cut)


def masked_loss(logits: Tensor, targets: Array, weights: Weights) -> Tensor:
    """Summed over the labelled targets alone."""
    share = ~np.isnan(targets) * (1.0 if weights.heads is None else weights.heads)
    return binary_cross_entropy_with_logits(
        logits,
        logits.new_tensor(np.nan_to_num(targets)),
        weight=logits.new_tensor(share),
        pos_weight=None if weights.positives is None else logits.new_tensor(weights.positives),
        reduction="sum",
    )


def _logits(model: Classifier, cuts: Sequence[Sequence[Piece]]) -> Tensor:
    """As in serving, a long turn takes the highest logit among its pieces."""
    pieces = [piece for cut in cuts for piece in cut]
    shape = (len(pieces), max(len(piece.ids) for piece in pieces))
    ids = np.full(shape, model.encoder.config.pad_token_id or 0, np.int64)
    focus, mask = np.zeros(shape, np.float32), np.zeros(shape, np.int64)
    for row, piece in enumerate(pieces):
        ids[row, : len(piece.ids)] = piece.ids
        mask[row, : len(piece.ids)] = 1
        focus[row, piece.start : piece.end] = 1
    logits, _ = model(*(torch.from_numpy(array).to(device()) for array in (ids, focus, mask)))
    return torch.stack([rows.amax(0) for rows in logits.split([len(cut) for cut in cuts])])


def _length(cut: Sequence[Piece]) -> int:
    return len(cut[0].ids)


def _half_precision() -> torch.autocast:
    """bfloat16 trains about three times as fast, where the hardware has it."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu._is_avx512_bf16_supported())
    return torch.autocast(device().type, torch.bfloat16, enabled=native)


def _optimiser(model: Classifier, schedule: Schedule) -> torch.optim.Optimizer:
    if schedule.frozen_layers is not None:
        model.freeze(schedule.frozen_layers)
    body = [p for p in model.encoder.parameters() if p.requires_grad]
    heads = [*model.output.parameters(), *model.attention.parameters()]
    groups = [
        {"params": body, "peak": schedule.rate},
        {"params": heads, "peak": schedule.head_rate or schedule.rate},
    ]
    return torch.optim.AdamW(groups, fused=True)


def _stalled(judged: Sequence[float], patience: int | None) -> bool:
    if not patience or not judged:
        return False
    return len(judged) - 1 - int(np.argmax(judged)) >= patience


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    partial = checkpoint.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(checkpoint)  # an interruption leaves the previous epoch whole
