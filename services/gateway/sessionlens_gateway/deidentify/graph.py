"""Turns a BERT token classifier's safetensors into 8-bit ONNX. The usual exporters need torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from sessionlens_gateway.deidentify.entities import KINDS

_RUNTIME = "com.microsoft"  # ONNX Runtime's own fused operators
_BLOCK = 128  # values to a scale: with one scale a tensor, BERT's outliers drown the rest


def convert(source: Path, out: Path) -> None:
    """The model takes one window's `ids`, and gives each token's `chances` of the KINDS."""
    config = json.loads((source / "config.json").read_bytes())
    graph = _Graph(load_file(source / "model.safetensors"), config["layer_norm_eps"])
    state = graph.embed("bert.embeddings")
    for layer in range(config["num_hidden_layers"]):
        state = graph.layer(state, f"bert.encoder.layer.{layer}", config["num_attention_heads"])
    labels = [config["id2label"][str(at)] for at in range(len(config["id2label"]))]
    pooling = np.array([[label[2:] == kind for kind in KINDS] for label in labels], np.float32)
    weight, bias = (graph.weights[f"classifier.{part}"] for part in ("weight", "bias"))
    logits = graph.add("Add", graph.add("MatMul", state, weight.T), bias)
    chances = graph.add("MatMul", graph.add("Softmax", logits), pooling)
    whole = helper.make_graph(
        [*graph.nodes, helper.make_node("Identity", [chances], ["chances"])],
        "names",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info("chances", TensorProto.FLOAT, [1, "tokens", len(KINDS)])],
        graph.constants,
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    onnx.save(helper.make_model(whole, opset_imports=operators, ir_version=8), out)


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], epsilon: float) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._epsilon = epsilon

    def add(self, operator: str, *inputs: str | NDArray[Any], **options: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **options))
        return output

    def embed(self, name: str) -> str:
        words, places, types = (
            self.weights[f"{name}.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        rows = self.add("Gather", words.astype(np.float16), "ids")
        length = self.add("Shape", "ids", start=1)
        placed = self.add("Slice", places + types[0], np.array([0], np.int64), length)
        return self._norm(self.add("Cast", rows, to=TensorProto.FLOAT), placed, name)

    def layer(self, state: str, name: str, heads: int) -> str:
        asked = [
            self._dense(state, f"{name}.attention.self.{p}") for p in ("query", "key", "value")
        ]
        heard = self.add("MultiHeadAttention", *asked, domain=_RUNTIME, num_heads=heads)
        mixed = self._dense(heard, f"{name}.attention.output.dense")
        state = self._norm(state, mixed, f"{name}.attention.output")
        wide = self.add("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._norm(state, self._dense(wide, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, state: str, name: str) -> str:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, -1, _BLOCK)
        scales = np.abs(blocks).max(axis=2, keepdims=True) / np.float32(127)
        levels = (np.round(blocks / scales) + 128).astype(np.uint8)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        product = self.add("MatMulNBits", state, levels, scales.ravel(), domain=_RUNTIME, **shape)
        return self.add("Add", product, bias)

    def _norm(self, first: str, second: str, name: str) -> str:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self.add("Add", first, second)
        return self.add("LayerNormalization", total, scale, bias, epsilon=self._epsilon)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name
