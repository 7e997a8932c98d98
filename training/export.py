"""Export the default model's graphs for ONNX Runtime: `make graphs`.

    python training/export.py FOLDER

The graphs are traced from the modules that PyTorch runs, with each linear layer of a block in 8 bits. They
hold no weights: `gricean.text.backends.conversion` fills them from the published file and the adapters.
"""

import sys
from pathlib import Path

import onnx
import safetensors.numpy
import sources
import torch
from recipe import some
from torch import nn
from torch.export import Dim
from torch.func import functional_call
from torch.onnx.ops import symbolic

from gricean.text.backends.adapter import QuestionNetwork, adaptable
from gricean.text.backends.deberta import RelativeAttention
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.backends.weights import QUESTIONS, Weights
from gricean.text.grounded.scorer import SHIPPED
from gricean.text.grounded.training.examples import TrainingExample
from gricean.text.grounded.training.losses import pairs_of
from gricean.text.grounded.training.trainable import pooled
from gricean.text.strategies import STRATEGIES

BATCH = {0: Dim("pairs"), 1: Dim("tokens", min=2, max=512)}
GELU_FLOOR, GELU_ZERO = 0.17, 24
"""GELU is never below -0.17, so its outputs need only this many of the 256 levels below zero."""


class QuantisedLinear(nn.Module):
    """A linear layer in 8 bits. Each token has a scale of its own, so that no text affects another's."""

    def __init__(self, layer, after_gelu):
        super().__init__()
        self.after_gelu = after_gelu
        self.register_buffer("weight", torch.zeros(layer.weight.T.shape, dtype=torch.int8))
        self.register_buffer("scale", torch.ones(layer.out_features))
        self.register_buffer("bias", torch.ones(layer.out_features))

    def forward(self, states):
        rows = states.flatten(0, 1)
        if self.after_gelu:
            zero, step = GELU_ZERO, (rows.amax(1) / (255 - GELU_ZERO)).clamp(min=GELU_FLOOR / GELU_ZERO)
        else:
            zero, step = 128, (rows.abs().amax(1) / 127).clamp(min=1e-9)
        zeros = torch.full_like(step, zero, dtype=torch.uint8)
        levels = symbolic(
            "QuantizeLinear", (rows, step, zeros), {"axis": 0}, dtype=torch.uint8, shape=rows.shape
        )
        product = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, self.weight, torch.ones(()), self.scale, torch.tensor(zero, dtype=torch.uint8)),
            dtype=torch.float32,
            shape=(rows.shape[0], len(self.scale)),
            version=1,
        )
        return (product * step[:, None]).view(*states.shape[:2], -1) + self.bias


class Smoothed(nn.Module):
    """A module whose input is first multiplied by `smoothing`, which evens out its channels."""

    def __init__(self, module, width):
        super().__init__()
        self.module = module
        self.register_buffer("smoothing", torch.ones(width))

    def forward(self, states, *others, **keywords):
        return self.module(states * self.smoothing, *others, **keywords)


class TabledAttention(RelativeAttention):
    """The attention, with the projections of all distances computed beforehand."""

    def __init__(self, attention):
        attention.num_attention_heads, attention.pos_ebd_size = attention.heads, attention.span
        super().__init__(attention)
        for name in ("key_proj", "query_proj"):
            table = torch.zeros(2 * self.span, len(self.key_proj.scale), dtype=torch.float16)
            getattr(self, name).register_buffer("distances", table)

    def distances(self, _, rows):
        return self.key_proj.distances[rows].float(), self.query_proj.distances[rows.flip(0)].float()


class Embeddings(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body = body

    def forward(self, rows):
        deberta = self.body.deberta
        return deberta.embeddings(inputs_embeds=rows), deberta.encoder.get_rel_embedding()


class Block(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.positions, self.body = body.deberta.encoder.get_rel_pos, body.deberta.encoder.layer[0]
        block = self.body
        for name, layer in list(block.named_modules()):
            if isinstance(layer, nn.Linear):
                block.set_submodule(name, QuantisedLinear(layer, after_gelu=name == "output.dense"))
        width = body.config.hidden_size
        block.attention.self = Smoothed(TabledAttention(block.attention.self), width)
        block.attention.output.dense = Smoothed(block.attention.output.dense, width)
        block.intermediate.dense = Smoothed(block.intermediate.dense, width)
        block.output.dense = Smoothed(block.output.dense, body.config.intermediate_size)

    def forward(self, states, mask):
        return self.body(states, mask[:, None, None], relative_pos=self.positions(states))[0]


class Pooler(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body = body

    def forward(self, states):
        return self.body.pooler(states)


class WithoutWeights(nn.Module):
    """A module whose tensors are inputs, so that the exporter cannot fold them into constants."""

    def __init__(self, module):
        super().__init__()
        self.module, self.names = [module], list(module.state_dict())

    def forward(self, inputs, tensors):
        return functional_call(self.module[0], dict(zip(self.names, tensors, strict=True)), tuple(inputs))


def export(module, inputs, outputs, path):
    """Write the module's graph. Its tensors are named as in the published file, and left empty."""
    tensors = module.state_dict()
    names = [name.removeprefix("body.").replace(".module.", ".") for name in tensors]
    graph = torch.onnx.export(
        WithoutWeights(module).eval(),
        (list(inputs.values()), list(tensors.values())),
        input_names=[*inputs, *names],
        output_names=outputs,
        dynamic_shapes=([BATCH] * len(inputs), [None] * len(tensors)),
        opset_version=20,
        verbose=False,
    ).model_proto
    used = {name for node in graph.graph.node for name in node.input}
    for value in list(graph.graph.input)[len(inputs) :]:
        graph.graph.input.remove(value)
        if value.name in used:
            kind = value.type.tensor_type
            shape = [size.dim_value for size in kind.shape.dim]
            empty = graph.graph.initializer.add(name=value.name, data_type=kind.elem_type, dims=shape)
            empty.data_location = onnx.TensorProto.EXTERNAL
            empty.external_data.add(key="location", value="weights")
    for part in (
        *graph.graph.node,
        *graph.graph.input,
        *graph.graph.output,
        *graph.graph.initializer,
        graph.graph,
    ):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    del graph.graph.value_info[:]
    path.write_bytes(graph.SerializeToString())


def export_graphs(body, folder):
    """Write the graphs of a DeBERTa-v3 body, which is of no further use afterwards."""
    states, mask = torch.ones(3, 7, body.config.hidden_size), torch.ones(3, 7, dtype=torch.int64)
    export(Embeddings(body), {"rows": states}, ["states", "distances"], folder / "embeddings.onnx")
    linear = QuantisedLinear(nn.Linear(64, 16), after_gelu=False)
    export(linear, {"states": torch.ones(3, 7, 64)}, ["sums"], folder / "linear.onnx")
    export(Pooler(body), {"states": states}, ["summary"], folder / "pooler.onnx")
    export(Block(body), {"states": states, "mask": mask}, ["next"], folder / "block.onnx")


def input_ranges(model, weights, examples):
    """For each linear layer, the usual size of each channel of its input beside the largest of its token.

    It is the fourth root of the mean fourth power, so that a channel that is seldom large counts too.
    """
    body, powers, counts = model.body(weights), {}, {}

    def note(name, states):
        rows = states.flatten(0, -2).float()
        rows = rows / rows.abs().amax(1, keepdim=True).clamp(min=1e-9)
        powers[name] = powers.get(name, 0) + rows.pow(4).sum(0)
        counts[name] = counts.get(name, 0) + len(rows)

    for name, layer in adaptable(body):
        if not name.endswith(("query_proj", "key_proj")):  # their input is that of value_proj
            layer.register_forward_pre_hook(lambda _, inputs, name=name: note(name, inputs[0]))
    with torch.no_grad():
        for question in QUESTIONS:
            network = QuestionNetwork(body, weights.forms[question], weights.of(question))
            pooled(
                model, network, [pair for each in examples for pair in pairs_of(each, question, weights)[:1]]
            )
    return {name: (powers[name] / counts[name]).pow(0.25).half().numpy() for name in powers}


def main(folder):
    model, weights = EntailmentModel(None, "cpu", "float32"), Weights.read(SHIPPED)
    scenarios = some(sources.model_written("train/run1"), 12) + some(sources.model_written("train/posts"), 60)
    ranges = input_ranges(model, weights, [TrainingExample.of(each, STRATEGIES) for each in scenarios])
    safetensors.numpy.save_file(ranges, Path(folder, "ranges.safetensors"))
    export_graphs(model.body(weights), Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
