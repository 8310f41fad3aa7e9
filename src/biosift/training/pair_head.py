"""The heads that find triggers, score their arguments, and group the arguments into events."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from biosift.labels.graph import Modality
from biosift.labels.pairs import COLUMNS, Pairs
from biosift.training.examples import Example
from biosift.training.heads import Outputs, RowNames, binary_loss, rare_logits
from biosift.training.pair_targets import PairTargets

_NEAR = 8  # words on each side of each end that the context takes in
_FAR = 40  # longer distances share one embedding
_MOST_BETWEEN = 8


def _small_embedding(count: int, size: int) -> nn.Embedding:
    table = nn.Embedding(count, size)
    nn.init.normal_(table.weight, std=0.1)
    return table


class PairVectors(nn.Module):
    """One vector for two words, from their states and kinds, their distance, and the words around them."""

    def __init__(self, size: int, kinds: int, dropout: float) -> None:
        super().__init__()
        self.size = size
        self.kinds = nn.ModuleList(_small_embedding(kinds, size) for _ in range(2))
        self.places = nn.ModuleList(_small_embedding(2 * _NEAR + 3, size) for _ in range(2))
        self.distance = _small_embedding(2 * _FAR + 1, 2 * size)
        self.between = _small_embedding(_MOST_BETWEEN + 1, 2 * size)
        self.hidden = nn.Linear(4 * size, 2 * size)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, table: Tensor, views: tuple[int, int]) -> Tensor:
        """`states` has three rows a word: as a trigger, as an argument and as context. `views` picks the ends'."""
        ends = table[:, 0:2]
        one, other = (embedding(3 * ends[:, i] + views[i], states) + self.kinds[i](table[:, 2 + i]) for i in range(2))
        # Words past the sentence's edge repeat its edge word, which a maximum does not notice.
        around = (ends.unsqueeze(2) + torch.arange(-_NEAR, _NEAR + 1, device=table.device)).flatten(1)
        around = torch.minimum(torch.maximum(around, table[:, 4:5]), table[:, 5:6])
        context = embedding(3 * around + 2, states)
        for i, places in enumerate(self.places):
            context = context + places((around - ends[:, i : i + 1]).clamp(-_NEAR - 1, _NEAR + 1) + _NEAR + 1)
        features = torch.cat([one, other, one * other, context.amax(dim=1) - 1], dim=1)
        distance = self.distance((ends[:, 1] - ends[:, 0]).clamp(-_FAR, _FAR) + _FAR)
        hidden = self.hidden(features) + distance + self.between(table[:, 6].clamp(max=_MOST_BETWEEN))
        vectors: Tensor = self.dropout(nn.functional.gelu(hidden))
        return vectors


class PairScorer(nn.Module):
    def __init__(self, size: int, pairs: Pairs, dropout: float) -> None:
        super().__init__()
        self.vectors = PairVectors(size, len(pairs.kinds), dropout)
        self.roles = rare_logits(2 * size, max(1, len(pairs.roles)))
        self.modality = rare_logits(2 * size, len(Modality._fields))
        self.alone = None if pairs.schema.needs_entities else rare_logits(2 * size, 1)
        self.links = nn.Linear(2 * size, size // 2 + 1)

    def forward(self, states: Tensor, table: Tensor) -> Outputs:
        vectors = self.vectors(states.reshape(-1, self.vectors.size), table, (0, 1))
        layers = {"roles": self.roles, "modality": self.modality, "links": self.links, "alone": self.alone}
        return {name: layer(vectors) for name, layer in layers.items() if layer}


class GroupScorer(nn.Module):
    def __init__(self, size: int, pairs: Pairs, dropout: float) -> None:
        super().__init__()
        self.vectors = PairVectors(size, len(pairs.kinds), dropout)
        self.hidden = nn.Linear(2 * size + 3 * (size // 2 + 1), size)
        self.output = nn.Linear(size, 1)

    def forward(self, states: Tensor, table: Tensor, links: Tensor) -> Outputs:
        one, other = embedding(table[:, COLUMNS], links), embedding(table[:, COLUMNS + 1], links)
        vectors = self.vectors(states.reshape(-1, self.vectors.size), table, (1, 1))
        hidden = self.hidden(torch.cat([vectors, one, other, one * other], dim=1))
        return {"together": self.output(nn.functional.gelu(hidden))}


class PairHead(nn.Module):
    def __init__(self, width: int, size: int, pairs: Pairs, dropout: float) -> None:
        super().__init__()
        self.coding, self._targets = pairs, PairTargets(pairs)
        self.triggers = rare_logits(width, len(pairs.anchored) + 1)
        self.states = nn.Linear(width, 3 * size)
        self.pairs = PairScorer(size, pairs, dropout)
        self.groups = GroupScorer(size, pairs, dropout)

    def row_names(self) -> RowNames:
        names = {"triggers": [*self.coding.anchored, ""], "pairs.roles": self.coding.roles}
        names |= {f"{part}.vectors.kinds.{i}": list(self.coding.kinds) for part in ("pairs", "groups") for i in (0, 1)}
        return {module: [(name,) for name in rows] for module, rows in names.items()}

    def forward(self, words: Tensor) -> Outputs:
        return {"triggers": self.triggers(words), "states": self.states(words)}

    def loss(self, outputs: Outputs, batch: Sequence[Example], real: Tensor) -> Tensor:
        logits, states = outputs["triggers"][real], outputs["states"]
        wanted = self._targets(batch, logits.detach().float().sigmoid().cpu().numpy(), real.shape[1])
        loss = binary_loss(logits, wanted.triggers)
        if not len(wanted.pairs):
            return loss
        scored = self.pairs(states, torch.as_tensor(wanted.pairs, device=real.device))
        roles = scored["roles"][:, : len(self.coding.roles)]
        logits = torch.cat([roles, *(scored[name] for name in ("modality", "alone") if name in scored)], dim=1)
        loss = loss + binary_loss(logits, wanted.answers, wanted.weights)
        if len(wanted.siblings):
            grouped = self.groups(states, torch.as_tensor(wanted.siblings, device=real.device), scored["links"])
            loss = loss + binary_loss(grouped["together"], wanted.together[:, :1], wanted.together[:, 1:])
        return loss
