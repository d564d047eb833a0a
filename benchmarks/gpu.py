"""`python -m benchmarks.gpu [CORPUS...]`: the encoder and a training epoch, on a GPU and the CPU.

The networks have the real ones' shapes, random weights and the starter's tokenizer, so nothing is
downloaded. Each device gets a process of its own, and the trainer picks it as it always does.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import torch
import transformers

from sessionlens.models import STARTER
from sessionlens_common.onnx import OnnxBackend
from sessionlens_tagger.network import TOKENIZER, Network
from sessionlens_trainer.corpus import load
from sessionlens_trainer.tagger.examples import Example, examples
from sessionlens_trainer.tagger.fit import Schedule, Weights, device, fit, predict
from sessionlens_trainer.tagger.model import Classifier, Design
from sessionlens_trainer.tagger.student import SPEC

FICTION = Path(__file__).parents[1] / "data" / "examples" / "fiction.jsonl"
ALONE = 200  # turns that are also read one at a time, as live ones are
MINILM = {"hidden_size": 384, "intermediate_size": 1536, "num_attention_heads": 12}
# Each network's shape, and its batch size in training.
NETWORKS = {
    "MiniLM-L6": (transformers.BertConfig(num_hidden_layers=6, **MINILM), 32),
    "MiniLM-L12": (transformers.BertConfig(num_hidden_layers=12, **MINILM), 32),
    "RoBERTa-base": (transformers.RobertaConfig(max_position_embeddings=514), 16),
}


def timings(lessons: Sequence[Example], folder: Path) -> Iterator[tuple[str, str]]:
    on_gpu = device().type == "cuda"
    yield "device", torch.cuda.get_device_name() if on_gpu else f"{torch.get_num_threads()} threads"
    passages = [example.passage for example in lessons]
    for name, (config, batch) in NETWORKS.items():
        model = Classifier(Design(_untrained(config, folder / name), SPEC))
        schedule = Schedule(1, 1e-4, batch)
        fit(model, lambda _: lessons[:128], schedule, Weights(), folder / "warm-up")
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        spent = _seconds(partial(fit, model, lambda _: lessons, schedule, Weights(), folder / name))
        if model.output.weight.device.type != device().type:
            raise RuntimeError(f"{name} did not train on {device()}")
        memory = f", {torch.cuda.max_memory_allocated() / 2**20:,.0f} MB" if on_gpu else ""
        yield f"{name}: an epoch of {len(lessons):,} turns", f"{spent:.1f} s{memory}"
        if name == "MiniLM-L6":
            yield from _reading(f"{name} in torch", partial(predict, model), passages)
    if not on_gpu:
        served = Network(STARTER / "encoder", OnnxBackend())
        yield from _reading("the starter's int8 encoder, one thread", served.read, passages)


def _reading(name: str, read: Callable, passages: Sequence) -> Iterator[tuple[str, str]]:
    spent = median(_seconds(partial(read, passages)) for _ in range(3))
    yield f"{name}: all turns", f"{len(passages) / spent:,.0f} turns/s"
    alone = median(_seconds(partial(read, [passage])) for passage in passages[:ALONE])
    yield f"{name}: a turn alone", f"{1000 * alone:.1f} ms"


def _untrained(config: transformers.PretrainedConfig, folder: Path) -> str:
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    words = str(STARTER / "encoder" / TOKENIZER)
    transformers.PreTrainedTokenizerFast(tokenizer_file=words).save_pretrained(folder)
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    return str(folder)


def _seconds(work: Callable[[], object]) -> float:
    """Both training and reading end by copying results to the CPU, so the GPU has finished."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _in_process(corpora: Sequence[str], **environment: str) -> dict[str, str]:
    command = [sys.executable, "-m", "benchmarks.gpu", "--here", *corpora]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def main(arguments: Sequence[str]) -> None:
    if "--here" in arguments:
        lessons = examples(load([Path(name) for name in arguments[1:]] or [FICTION]), SPEC)
        with tempfile.TemporaryDirectory() as scratch:
            print(json.dumps(dict(timings(lessons, Path(scratch)))))
        return
    if not torch.cuda.is_available():
        sys.exit("this needs a CUDA GPU, and torch finds none")
    gpu, cpu = _in_process(arguments), _in_process(arguments, CUDA_VISIBLE_DEVICES="")
    print("| measure | GPU | CPU |\n|---|---|---|")
    for what in cpu:
        print(f"| {what} | {gpu.get(what, '')} | {cpu[what]} |")


if __name__ == "__main__":
    main(sys.argv[1:])
