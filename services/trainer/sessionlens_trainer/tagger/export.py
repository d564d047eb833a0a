"""Writes a trained network as the folder that `sessionlens_tagger.network.Network` runs."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import onnx
import torch
from torch import Tensor, nn

from sessionlens_tagger.network import MODEL, TOKENIZER, request
from sessionlens_tagger.passages import Passage
from sessionlens_trainer.tagger.model import Classifier

# float32 suits a GPU. int8 is fastest on a CPU. int4 is half int8's size, and slower.
Precision = Literal["float32", "int8", "int4"]
RUNTIME_OPS = "com.microsoft"
# How many 4-bit weights share one scale.
LAYER_BLOCK = 64
EMBEDDING_BLOCK = 128


def export(model: Classifier, folder: Path, precision: Precision) -> None:
    model.design.spec.write(folder)
    model.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    with tempfile.TemporaryDirectory() as scratch, _quiet():
        graph = _quantise(_trace(model, precision, Path(scratch) / MODEL), precision, Path(scratch))
    for node in graph.graph.node:
        node.ClearField("doc_string")  # the tracer can note source paths here
    onnx.save(graph, folder / MODEL)


@contextmanager
def _quiet() -> Iterator[None]:
    """The converters narrate every node, and importing them turns on the root logger unless it
    has a handler. That is why they are imported under this."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
        logging.root.removeHandler(placeholder)


def _trace(model: Classifier, precision: Precision, path: Path) -> onnx.ModelProto:
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_by_fusion

    traced = copy.deepcopy(model).cpu().eval()
    config = traced.encoder.config
    # The one-node attention has no 4-bit form.
    if precision != "int4" and config.model_type in ("bert", "roberta", "xlm-roberta"):
        for layer in traced.encoder.encoder.layer:
            layer.attention.self = _FusedAttention(layer.attention.self)
    sample = request(model.cutter.cut(Passage("How has your week been?"))[0])
    torch.onnx.export(
        traced,
        tuple(torch.from_numpy(array).repeat(2, 1) for array in sample.values()),
        path,
        dynamo=False,
        opset_version=17,
        do_constant_folding=True,
        input_names=list(sample),
        output_names=["logits", "vector"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in sample}
        | {name: {0: "batch"} for name in ("logits", "vector")},
    )
    options = FusionOptions("bert")
    options.enable_attention = False
    options.enable_skip_layer_norm = False  # on a CPU, several times slower than its parts
    options.enable_embed_layer_norm = False  # it would hide the embeddings from the quantiser
    fused: onnx.ModelProto = optimize_by_fusion(onnx.load(path), optimization_options=options).model
    if all(opset.domain != RUNTIME_OPS for opset in fused.opset_import):
        fused.opset_import.append(onnx.helper.make_opsetid(RUNTIME_OPS, 1))
    widths = (len(model.design.spec.heads), config.hidden_size)
    for output, width in zip(fused.graph.output, widths, strict=True):
        output.type.tensor_type.shape.dim[1].dim_value = width
    return fused


def _quantise(graph: onnx.ModelProto, precision: Precision, scratch: Path) -> onnx.ModelProto:
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    if precision == "float32":
        return graph
    # The heads are tiny, and every error in them lands on a probability.
    heads = [n.name for n in graph.graph.node if n.name.startswith(("/output/", "/attention/"))]
    if precision == "int8":
        quantize_dynamic(
            graph,
            scratch / "int8.onnx",
            op_types_to_quantize=["MatMul", "Attention"],
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,  # processors without VNNI overflow on the full range
            nodes_to_exclude=heads,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        graph = onnx.load(scratch / "int8.onnx")
    words = [n.name for n in graph.graph.node if "word_embeddings" in n.name]
    # Whatever matrices are still float32 are rounded in the first pass.
    for block, nodes in ((LAYER_BLOCK, []), (EMBEDDING_BLOCK, words)):
        quantiser = MatMulNBitsQuantizer(
            graph,
            block_size=block,
            is_symmetric=True,
            accuracy_level=4,  # compute in int8
            nodes_to_exclude=heads,
            nodes_to_include=nodes,
            op_types_to_quantize=("MatMul",),
        )
        quantiser.process()
        graph = quantiser.model.model
    return graph


class _Attention(torch.autograd.Function):
    """Traces as ONNX Runtime's one-node attention, which its optimiser no longer recognises in
    what transformers 5 exports. Served pieces are never padded, so it needs no mask."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, heads: int) -> Tensor:
        return states.clone()  # only the shape matters while tracing

    @staticmethod
    def symbolic(graph: Any, states: Any, weight: Any, bias: Any, heads: int) -> Any:
        node = graph.op(f"{RUNTIME_OPS}::Attention", states, weight, bias, num_heads_i=heads)
        return node.setType(states.type())


class _FusedAttention(nn.Module):
    def __init__(self, original: Any) -> None:
        super().__init__()
        parts = (original.query, original.key, original.value)
        self.weight = nn.Parameter(torch.cat([part.weight for part in parts]).T.contiguous())
        self.bias = nn.Parameter(torch.cat([part.bias for part in parts]))
        self.heads: int = original.num_attention_heads

    def forward(self, states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, None]:
        attend: Callable[..., Tensor] = _Attention.apply
        return attend(states, self.weight, self.bias, self.heads), None
