"""From a stage's recipe and its corpora to an untrained network and its examples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import Tensor

from biosift.document import Document
from biosift.labels.graph import count_triggers
from biosift.labels.lexicon import collect_names
from biosift.labels.sentence import mask_word
from biosift.labels.sequence import Task, encode_labels
from biosift.labels.tags import tag_layers
from biosift.runtime.arrays import Arrays, to_int8
from biosift.runtime.features import Features
from biosift.runtime.spec import StageSpec
from biosift.runtime.strings import Strings
from biosift.schema import Schema
from biosift.training.examples import Example, make_examples, training_sentences
from biosift.training.language_model import read_language_model
from biosift.training.network import Network
from biosift.training.pretrained import PRETRAINED, Encoder, join_pieces, read_encoder
from biosift.training.recipe import StageRecipe
from biosift.training.tables import read_term_list, read_vectors
from biosift.training.transfer import copy_weights, share_weights

_MOST_CHARACTERS = 1000
_TRANSFORMER = "features.transformer."


class Material(NamedTuple):
    """What one set of heads learns from: its main corpus, then any further ones."""

    schema: Schema
    corpora: Sequence[Sequence[Document]]


def prepare(
    recipe: StageRecipe, materials: Sequence[Material], data: Path, bases: Sequence[Network], aliases: Mapping[str, str]
) -> list[tuple[Network, list[list[Example]]]]:
    """For each material a network, and each corpus's examples. The networks share their features and encoder."""
    words = Counter[str]()
    for schema, corpora in materials:
        words.update(w for d in chain(*corpora) for s in training_sentences(d, recipe, schema) for w in s.words)
    masks = [mask_word(kind) for schema, _ in materials for kind in schema.entities if recipe.mask_entities]
    if base := next(iter(bases), None):
        spec, arrays, states = base.spec, base.arrays, [model.state_dict() for model in base.strings]
        known = {name.removeprefix(_TRANSFORMER): weight for name, weight in base.trunks[0].state_dict().items()}
        encoder = Encoder(spec.pieces, spec.transformer, {PRETRAINED: known[PRETRAINED]}) if spec.pieces else None
    else:
        spec, arrays, states = _word_features(recipe, words, data)
        encoder = read_encoder(recipe.transformer, [*words, *masks], data) if recipe.transformer else None
    weights: dict[str, Tensor] = {}
    if recipe.transformer and encoder:
        encoder = join_pieces(encoder, words, masks, recipe.transformer.whole_words)
        spec = replace(spec, pieces=encoder.pieces, transformer=encoder.config)
        weights = {_TRANSFORMER + name: weight for name, weight in encoder.weights.items()}
    spec = replace(spec, mask_entities=recipe.mask_entities, thresholds=recipe.thresholds, shared=len(materials) > 1)

    features = Features(spec, arrays)
    prepared: list[tuple[Network, list[list[Example]]]] = []
    for schema, corpora in materials:
        triggers = count_triggers(chain(*corpora))
        examples = [list(make_examples(corpus, recipe, schema, features, triggers)) for corpus in corpora]
        network = Network(recipe, _with_heads(spec, recipe, examples), schema, arrays)
        for trunk in network.trunks:
            trunk.load_state_dict(trunk.state_dict() | weights)
        for module, state in zip(network.strings, states, strict=True):
            module.load_state_dict(state)
        if base:
            copy_weights(bases[len(prepared)], network, aliases)
        if prepared:
            share_weights(prepared[0][0], network)
        prepared.append((network, examples))
    return prepared


def _word_features(
    recipe: StageRecipe, words: Iterable[str], data: Path
) -> tuple[StageSpec, Arrays, list[dict[str, Tensor]]]:
    """All but the transformer: their spec, their arrays, and the language models' weights."""
    spec = StageSpec()
    arrays: dict[str, NDArray[Any]] = {}
    if recipe.words:
        tables = [read_vectors(data / name) for name in recipe.words.vectors]
        tables += [read_term_list(data / name) for name in recipe.words.terms]
        spec = replace(spec, vectors=tuple(table for table, _ in tables))
        for number, (_, vectors) in enumerate(tables):
            arrays |= to_int8(f"vectors{number}", vectors)
    if recipe.characters:
        seen = (word + word.upper() if recipe.capitals else word for word in words)
        common = Counter(character for word in seen for character in word).most_common(_MOST_CHARACTERS)
        spec = replace(spec, characters="".join(sorted(character for character, _ in common)))
    models = [read_language_model(data / name) for name in recipe.strings.models] if recipe.strings else []
    if recipe.strings:
        spec = replace(spec, language_models=tuple(model for model, _ in models), pooling=recipe.strings.pooling)
    return spec, arrays, [state for _, state in models]


def _with_heads(spec: StageSpec, recipe: StageRecipe, examples: list[list[Example]]) -> StageSpec:
    every, labels = list(chain(*examples)), recipe.labels
    return replace(
        spec,
        tags=recipe.tags.scheme if recipe.tags else None,
        tag_layers=tag_layers(example.sentence for example in examples[0]) if recipe.tags else 1,
        lexicon=collect_names([e.sentence for e in examples[0]]) if recipe.tags and recipe.tags.lexicon else {},
        tasks=tuple(_task(parts, labels.multi_label, every) for parts in labels.tasks) if labels else (),
        pairs=recipe.pairs is not None,
    )


def embed_strings(network: Network, examples: Sequence[Example]) -> None:
    """Set each sentence's context, once, and freeze into the network what was pooled on the way."""
    strings = Strings(network.spec, network.arrays, network.run)
    pool = strings.pool()
    list(strings.embed((example.sentence for example in examples), pool))
    if pool and pool.entries:
        counts, states = zip(*pool.entries.values(), strict=True)
        network.spec = replace(network.spec, pooled_words=tuple(pool.entries))
        network.arrays = {**network.arrays, **to_int8("pool", np.stack(states)), "pool_counts": np.array(counts)}


def _task(parts: str, multi_label: bool, examples: Sequence[Example]) -> Task:
    """Only relations and heads come several to a word."""
    task = Task(parts, multi_label and ("r" in parts or "h" in parts))
    words = (word for e in examples for word in encode_labels(e.graph, len(e.sentence.words), task))
    return replace(task, labels=tuple(sorted({label for word in words for label in word})))
