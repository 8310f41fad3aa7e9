"""Weights that pass from one network to another: copied to start from a model, or shared among corpora."""

from collections.abc import Mapping, Sequence
from typing import cast

import torch
from msgspec.structs import replace

from biosift.labels.sentence import mask_word
from biosift.runtime.features import PieceTable
from biosift.runtime.spec import Pieces
from biosift.training.network import Network
from biosift.training.recipe import StageRecipe

_FEATURES = ("mask_entities", "transformer", "words", "characters", "strings", "lstm")


def with_features(recipe: StageRecipe, base: StageRecipe) -> StageRecipe:
    """The recipe's heads and training, over the features and encoder of the model that it starts from."""
    return replace(recipe, **{name: getattr(base, name) for name in _FEATURES})


@torch.no_grad()
def copy_weights(base: Network, network: Network, aliases: Mapping[str, str]) -> None:
    """All that the two have in common. Rows that stand for types are matched by name, or else by alias."""
    old, old_rows, rows = base.to(network.device).state_dict(), base.row_names(), network.row_names()
    for number in range(len(base.trunks), len(network.trunks)):
        old |= base.trunks[0].state_dict(prefix=f"trunks.{number}.")
    for name, weight in network.state_dict().items():
        if name in rows and name in old_rows and (weight.shape[1:] == old[name].shape[1:] or "transitions" in name):
            places = {key: number for number, key in enumerate(old_rows[name])}
            found = [places.get(key, places.get((aliases.get(str(key[0])), *key[1:]))) for key in rows[name]]
            to, source = [i for i, at in enumerate(found) if at is not None], [at for at in found if at is not None]
            if "transitions" in name:
                weight[torch.tensor(to).unsqueeze(1), to] = old[name][source][:, source]
            else:
                weight[to] = old[name][source]
        elif name.endswith("joined.weight") and name in old:
            weight[: len(old[name])] = old[name]
            for kind in aliases.keys() - base.schema.entities & set(network.schema.entities):
                if aliases[kind] in base.schema.entities and network.spec.mask_entities:
                    weight[_mask_row(network, kind)] = old[name][_mask_row(base, aliases[kind])]
        elif name in old and weight.shape == old[name].shape:
            weight.copy_(old[name])


@torch.no_grad()
def blend(bases: Sequence[Network], networks: Sequence[Network], aliases: Mapping[str, str], share: float) -> None:
    """Move each weight that came from a base a share of the way back to it."""
    parameters = list(torch.nn.ModuleList(networks).parameters())
    trained = [parameter.clone() for parameter in parameters]
    for base, network in zip(bases, networks, strict=True):
        copy_weights(base, network, aliases)
    for parameter, own in zip(parameters, trained, strict=True):
        parameter.lerp_(own, 1 - share)


def _mask_row(network: Network, kind: str) -> int:
    pieces = cast(Pieces, network.spec.pieces)
    return pieces.joined.index(PieceTable(pieces).spelling(mask_word(kind)))


def share_weights(owner: Network, network: Network) -> None:
    """Make one parameter of each pair that stands for no type. Each network keeps the heads for its own schema."""
    own, others = network.row_names(), dict(owner.named_parameters())
    for name, _ in list(network.named_parameters()):
        if name not in own and name in others:
            module, _, attribute = name.rpartition(".")
            setattr(network.get_submodule(module), attribute, others[name])
