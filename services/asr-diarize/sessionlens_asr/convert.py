"""The makers' weights in the formats that we run. Their own converters would need torch."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from sessionlens_common.errors import UserError

VOICE_SHA256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"
# The file is a pickle, so it is pinned and never loaded. These are its tensors' byte offsets:
# for each LSTM layer, the input and hidden weights, and their two biases.
_LSTM_AT = (
    (269883, 433723, 5676603, 5680699),
    (1482299, 2530875, 5684795, 5688891),
    (3579451, 4628027, 5692987, 5697083),
)
_LINEAR_AT = (7731, 6699)
_MELS, _WIDTH = 40, 256


def whisper(source: Path, out: Path) -> None:
    """From a Hugging Face checkpoint to CTranslate2's format, in int8."""
    shape, decoding = (
        json.loads((source / name).read_bytes())
        for name in ("config.json", "generation_config.json")
    )
    tensors = load_file(source / "model.safetensors")

    def fill(part: Any, *names: str) -> None:
        weights = [tensors[f"model.{name}.weight"].astype(np.float32) for name in names]
        biases = [  # keys have none
            tensors.get(f"model.{name}.bias", np.zeros(len(weight))).astype(np.float32)
            for name, weight in zip(names, weights, strict=True)
        ]
        fields = ("gamma", "beta") if hasattr(part, "gamma") else ("weight", "bias")
        for field, values in zip(fields, (weights, biases), strict=True):
            setattr(part, field, np.concatenate(values))

    def attention(part: Any, name: str, *fused: list[str]) -> None:
        fill(part.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(part.linear, (*fused, ["out"]), strict=True):
            fill(linear, *(f"{name}.{projection}_proj" for projection in group))

    sides = ("encoder", "decoder")
    spec = WhisperSpec(*(shape[f"{s}_{n}"] for s in sides for n in ("layers", "attention_heads")))
    for side in sides:
        stack = getattr(spec, side)
        positions = tensors[f"model.{side}.embed_positions.weight"]
        stack.position_encodings.encodings = positions.astype(np.float32)
        fill(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", ["q", "k", "v"])
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", ["q"], ["k", "v"])
            fill(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            fill(layer.ffn.linear_0, f"{name}.fc1")
            fill(layer.ffn.linear_1, f"{name}.fc2")
    fill(spec.encoder.conv1, "encoder.conv1")
    fill(spec.encoder.conv2, "encoder.conv2")
    embeddings = tensors["model.decoder.embed_tokens.weight"].astype(np.float32)
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings
    tensors.clear()

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokens = (tokenizer.id_to_token(n) for n in range(len(embeddings)))
    spec.register_vocabulary([f"<|{n}|>" if t is None else t for n, t in enumerate(tokens)])
    spec.config.suppress_ids = decoding["suppress_tokens"]
    spec.config.suppress_ids_begin = decoding["begin_suppress_tokens"]
    spec.config.alignment_heads = decoding["alignment_heads"]
    spec.config.lang_ids = sorted(decoding.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(out))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, out / name)


def voice_encoder(checkpoint: bytes, out: Path) -> None:
    """Resemblyzer's network as ONNX: mel frames (time, batch, 40) in, a vector each out."""
    if hashlib.sha256(checkpoint).hexdigest() != VOICE_SHA256:
        raise UserError("the Resemblyzer package does not hold the expected voice encoder")

    def read(at: int, *shape: int) -> NDArray[np.float32]:
        return np.frombuffer(checkpoint, "<f4", int(np.prod(shape)), at).reshape(shape)

    def gates(at: int, *inner: int) -> NDArray[np.float32]:
        # torch has input, forget, cell, output; ONNX has input, output, forget, cell.
        return read(at, 4, _WIDTH, *inner)[[0, 3, 1, 2]].reshape(1, 4 * _WIDTH, *inner)

    values: dict[str, NDArray[Any]] = {
        "weight": read(_LINEAR_AT[0], _WIDTH, _WIDTH),
        "bias": read(_LINEAR_AT[1], _WIDTH),
        "first": np.array([0]),
        "second": np.array([1]),
    }
    nodes = []
    for n, (inputs, hidden, *biases) in enumerate(_LSTM_AT):
        values[f"w{n}"] = gates(inputs, _WIDTH if n else _MELS)
        values[f"r{n}"] = gates(hidden, _WIDTH)
        values[f"b{n}"] = np.concatenate([gates(at) for at in biases], axis=1)
        given = [f"x{n}", f"w{n}", f"r{n}", f"b{n}", "lengths"]
        nodes.append(helper.make_node("LSTM", given, [f"y{n}", f"h{n}"], hidden_size=_WIDTH))
        nodes.append(helper.make_node("Squeeze", [f"y{n}", "second"], [f"x{n + 1}"]))
    nodes[-1] = helper.make_node("Squeeze", [f"h{len(_LSTM_AT) - 1}", "first"], ["last"])
    nodes.append(helper.make_node("Gemm", ["last", "weight", "bias"], ["raw"], transB=1))
    nodes.append(helper.make_node("Relu", ["raw"], ["vectors"]))
    graph = helper.make_graph(
        nodes,
        "voice",
        [
            helper.make_tensor_value_info("x0", onnx.TensorProto.FLOAT, [None, None, _MELS]),
            helper.make_tensor_value_info("lengths", onnx.TensorProto.INT32, [None]),
        ],
        [helper.make_tensor_value_info("vectors", onnx.TensorProto.FLOAT, [None, _WIDTH])],
        [numpy_helper.from_array(value, name) for name, value in values.items()],
    )
    onnx.save(
        helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), out
    )
