"""An entailment model with learned weights: a network for each question, sharing the base parameters."""

import hashlib
from collections.abc import Iterator
from copy import deepcopy
from itertools import chain

import torch
from torch import Tensor, nn

from gricean.core.errors import InputError
from gricean.text.backends.weights import SCALE, QuestionForm, Tensors


class LowRankLinear(nn.Module):
    """layer(x) + 2 · x · downᵀ · upᵀ. The layer's own weight is neither changed nor given a gradient."""

    def __init__(self, layer: nn.Module, up: Tensor, down: Tensor) -> None:
        super().__init__()
        self.layer = layer
        self.up, self.down = nn.Parameter(up, requires_grad=False), nn.Parameter(down, requires_grad=False)

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        low = nn.functional.linear(rows, self.down.to(rows.dtype))
        changed: Tensor = self.layer(rows).addmm_(low, self.up.to(rows.dtype).T, alpha=SCALE)
        return changed.view(*states.shape[:-1], -1)


class QuestionNetwork(nn.Module):
    """From a batch of pairs to one question's logits: the body, its low-rank changes and an output layer.

    `body` is a classifier without its output layer. It is left as it is, and its parameters are not copied.
    """

    def __init__(self, body: nn.Module, form: QuestionForm, tensors: Tensors) -> None:
        super().__init__()
        device = next(body.parameters()).device
        own = {name: torch.tensor(t, dtype=torch.float32, device=device) for name, t in tensors.items()}
        self.form = form
        self.body = deepcopy(body, {id(t): t for t in chain(body.parameters(), body.buffers())})
        for name, layer in list(adaptable(self.body)):
            if f"{name}.up" in own:
                self.body.set_submodule(name, LowRankLinear(layer, own[f"{name}.up"], own[f"{name}.down"]))
        self.head: nn.Module = _linear(own["head.weight"], own["head.bias"])

    def forward(self, hypothesis: Tensor, **inputs: Tensor) -> Tensor:
        """Logits as pairs × outputs. `hypothesis` is 1 at the tokens of each pair's second text."""
        logits: Tensor = self.head(self.features(hypothesis, **inputs)[0])
        return logits

    def features(self, hypothesis: Tensor, **inputs: Tensor) -> list[Tensor]:
        """What the output layer reads, and then what each early exit reads, in float32."""
        form = self.form
        outputs = self.body(**inputs, output_hidden_states=bool(form.layers or form.exits))
        shares = (hypothesis / hypothesis.sum(1, keepdim=True).clamp(min=1))[:, None]
        means = {n: (shares @ outputs.hidden_states[n].float())[:, 0] for n in {*form.layers, *form.exits}}
        final = torch.cat([outputs.logits.float(), *(means[n] for n in form.layers)], dim=1)
        return [final, *(means[n] for n in form.exits)]


def merge(tensors: Tensors, network: nn.Module) -> None:
    """Add low-rank changes to the network's own weights."""
    for name, layer in adaptable(network) if tensors else ():
        if not {f"{name}.up", f"{name}.down"} <= tensors.keys():
            raise InputError(f"The weights are damaged: they lack the layer {name}.")
        up, down = (torch.tensor(tensors[f"{name}.{part}"]).to(layer.weight) for part in ("up", "down"))
        layer.weight.addmm_(up, down, alpha=SCALE)


def adaptable(network: nn.Module) -> Iterator[tuple[str, nn.Linear]]:
    """The linear layers of the numbered blocks."""
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear) and any(part.isdigit() for part in name.split(".")):
            yield name, layer


def fingerprint(network: nn.Module) -> str:
    """A digest of some values of every parameter, the same in any precision and under any model name."""
    starts = {tuple(parameter.flatten()[:32].bfloat16().tolist()) for parameter in network.parameters()}
    return hashlib.sha256(repr(sorted(starts)).encode()).hexdigest()


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = (nn.Parameter(tensor, requires_grad=False) for tensor in (weight, bias))
    return layer
