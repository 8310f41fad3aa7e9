"""Makes a transformer faster by dropping the units of its feed-forward layers that matter least."""

from collections.abc import Sequence
from functools import partial

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from biosift.errors import BiosiftError
from biosift.labels.sentence import Sentence
from biosift.training.network import Network

_SAMPLE = 600  # sentences on which the units are watched
_ROUNDS = 6  # a unit's worth changes as its near twins go, so they go in steps
_RIDGE = 1e-4


@torch.no_grad()
def narrow(networks: Sequence[Network], width: int, sentences: Sequence[Sentence]) -> None:
    """Keep `width` units a layer in the networks' shared encoder, and refit their outputs to stand in for the rest."""
    modules = dict(networks[0].eval().named_modules())
    layers = [
        (first, second)
        for name, first in modules.items()
        for second in [modules.get(name.replace("intermediate.", "output."))]
        if name.endswith("intermediate.dense") and isinstance(first, nn.Linear) and isinstance(second, nn.Linear)
    ]
    if not layers or width > layers[0][0].out_features:
        raise BiosiftError(f"feed_forward needs an encoder of BERT's kind, with at least {width} such units a layer")
    moments = [second.weight.new_zeros(second.in_features + 1, second.in_features + 1) for _, second in layers]
    hooks = [
        layer[1].register_forward_pre_hook(partial(_watch, own)) for layer, own in zip(layers, moments, strict=True)
    ]
    networks[0].stage().encode(sentences[:: max(1, len(sentences) // _SAMPLE)])
    for hook in hooks:
        hook.remove()
    for (first, second), moment in zip(layers, moments, strict=True):
        kept, weights = _select(moment.double(), torch.column_stack([second.weight, second.bias]).double(), width)
        first.weight.data, first.bias.data = first.weight[kept], first.bias[kept]
        second.weight.data, second.bias.data = weights[:, :-1].float().contiguous(), weights[:, -1].float()
    for network in networks:
        network.spec = replace(network.spec, transformer=network.spec.transformer | {"intermediate_size": width})


def _watch(moment: Tensor, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
    """Sum the products of the units' values, with a last unit that is always 1, for the bias."""
    values = nn.functional.pad(inputs[0].flatten(0, -2), (0, 1), value=1)
    moment.addmm_(values.T, values)


def _select(moment: Tensor, weights: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The kept units and their least-squares weights. A unit's worth is the error that a refit without it adds."""
    moment += torch.eye(len(moment), device=moment.device) * _RIDGE * moment.diagonal().mean()
    wanted, kept = weights @ moment, torch.arange(len(moment), device=moment.device)
    inverse = moment.inverse()
    for count in torch.linspace(len(kept) - 1, width, _ROUNDS + 1)[1:].round().int().tolist():
        worth = weights.square().sum(0) / inverse.diagonal()
        kept = torch.cat([kept[worth[:-1].topk(count).indices.sort().values], kept[-1:]])
        inverse = moment[kept][:, kept].inverse()
        weights = wanted[:, kept] @ inverse
    return kept[:-1], weights
