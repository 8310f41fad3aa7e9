"""A network: token features, then an encoder, then heads."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from biosift.labels.pairs import Pairs
from biosift.labels.sentence import Floats
from biosift.labels.tags import Tags
from biosift.runtime.arrays import Arrays, Backend
from biosift.runtime.features import Features
from biosift.runtime.spec import StageSpec
from biosift.runtime.stage import Stage
from biosift.schema import Schema
from biosift.training.embeddings import (
    CharacterFeatures,
    CharacterModel,
    Inputs,
    StringFeatures,
    TransformerFeatures,
    WordFeatures,
    pick,
)
from biosift.training.examples import Example
from biosift.training.heads import CrfHead, LabelHead, Outputs, RowNames
from biosift.training.pair_head import PairHead
from biosift.training.recipe import StageRecipe


class BiLstm(nn.Module):
    """Reverses each sentence within its own length, which is exact and much faster on a CPU than packing."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.directions = nn.ModuleList(nn.LSTM(width, size, batch_first=True) for _ in range(2))

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        flip = (lengths.unsqueeze(1) - 1 - torch.arange(words.shape[1], device=words.device)) % words.shape[1]
        backward = self.directions[1](pick(words, flip))[0]
        return torch.cat([self.directions[0](words)[0], pick(backward, flip)], dim=2)


class Trunk(nn.Module):
    def __init__(self, recipe: StageRecipe, spec: StageSpec, vector_size: int) -> None:
        super().__init__()
        features: dict[str, TransformerFeatures | WordFeatures | CharacterFeatures | StringFeatures] = {}
        if recipe.transformer and spec.pieces:
            features["transformer"] = TransformerFeatures(recipe.transformer, spec, spec.pieces)
        if recipe.words:
            features["words"] = WordFeatures(recipe.words, vector_size)
        if recipe.characters:
            features["characters"] = CharacterFeatures(recipe.characters, spec)
        if recipe.strings:
            features["strings"] = StringFeatures(spec)
        self.features = nn.ModuleDict(features)
        self.size = sum(feature.size for feature in features.values())
        self.layers = nn.ModuleList()
        if recipe.lstm:
            for _ in range(recipe.lstm.layers):
                self.layers.append(BiLstm(self.size, recipe.lstm.size))
                self.size = 2 * recipe.lstm.size
        self.dropout = nn.Dropout(recipe.dropout)

    def forward(self, inputs: Inputs) -> Tensor:
        words: Tensor = self.dropout(torch.cat([feature(inputs) for feature in self.features.values()], dim=2))
        for layer in self.layers:
            words = self.dropout(layer(words, inputs["lengths"]))
        return words


class Network(nn.Module):
    def __init__(self, recipe: StageRecipe, spec: StageSpec, schema: Schema, arrays: Arrays) -> None:
        super().__init__()
        self.recipe, self.spec, self.schema, self.arrays = recipe, spec, schema, arrays
        self.inputs = Features(spec, arrays)
        self.strings = nn.ModuleList(map(CharacterModel, spec.language_models)).requires_grad_(False)
        trunk = Trunk(recipe, spec, self.inputs.vector_size)
        self._heads: dict[str, tuple[CrfHead | LabelHead | PairHead, float]] = {}
        if recipe.tags:
            tags = Tags(schema.entities, recipe.tags.scheme, spec.tag_layers)
            self._heads["tags"] = CrfHead(trunk.size, tags), recipe.tags.weight
        if recipe.labels:
            for task in spec.tasks:
                self._heads[task.parts] = LabelHead(trunk.size, task), recipe.labels.weights.get(task.parts, 1.0)
        if recipe.pairs:
            head = PairHead(trunk.size, recipe.pairs.size, Pairs(schema), recipe.dropout)
            self._heads["pairs"] = head, recipe.pairs.weight
        self.heads = nn.ModuleDict({name: head for name, (head, _) in self._heads.items()})
        others = len(self.heads) - 1 if recipe.labels and recipe.labels.independent else 0
        self.trunks = nn.ModuleList([trunk, *(Trunk(recipe, spec, self.inputs.vector_size) for _ in range(others))])

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, **inputs: Tensor) -> Outputs:
        words = [trunk(inputs) for trunk in self.trunks]
        heads = enumerate(self.heads.values())
        return {name: values for i, head in heads for name, values in head(words[i % len(words)]).items()}

    def loss(self, batch: Sequence[Example]) -> Tensor:
        """The heads' weighted losses, summed over the batch."""
        inputs = self._tensors(self.inputs.inputs([example.sentence for example in batch]))
        lengths = inputs["lengths"]
        real = torch.arange(int(lengths.max()), device=self.device) < lengths.unsqueeze(1)
        outputs = self(**inputs)
        return torch.stack([weight * head.loss(outputs, batch, real) for head, weight in self._heads.values()]).sum()

    def row_names(self) -> RowNames:
        """By parameter."""
        modules = {
            f"heads.{n}.{m}": rows for n, (head, _) in self._heads.items() for m, rows in head.row_names().items()
        }
        return {n: rows for n in self.state_dict() if (rows := modules.get(n) or modules.get(n.rpartition(".")[0]))}

    def graph(self, name: str) -> nn.Module:
        if name.startswith("strings"):
            return self.strings[int(name.removeprefix("strings"))]
        return self if name == "words" else self.get_submodule(f"heads.pairs.{name}")

    def stage(self, backend: Backend | None = None) -> Stage:
        return Stage(self.spec, self.schema, self.arrays, backend or self.run, self.device.type == "cuda")

    @torch.inference_mode()
    def run(self, graph: str, inputs: Arrays) -> dict[str, Floats]:
        """The runtime's backend."""
        outputs = self.graph(graph)(**self._tensors(inputs))
        return {name: values.float().cpu().numpy() for name, values in outputs.items()}

    def _tensors(self, arrays: Arrays) -> dict[str, Tensor]:
        return {name: torch.as_tensor(array, device=self.device) for name, array in arrays.items()}
