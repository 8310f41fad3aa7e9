"""Recipes: TOML files that say which networks to train, and how. docs/training.md describes each setting."""

import tomllib
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from biosift.errors import BiosiftError
from biosift.formats.files import read_text
from biosift.labels.tags import Scheme
from biosift.runtime.spec import Cues, Pooling, Thresholds
from biosift.schema import Schema

BUILT_IN = Path(__file__).parent.parent / "recipes"

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Amount = Annotated[float, Meta(ge=0)]


class Settings(Struct, forbid_unknown_fields=True):
    pass


class Transformer(Settings):
    name: str
    layer_attention: bool = False
    layer_dropout: Share = 0.0
    dropout: Share = 0.0
    word_masking: Share = 0.0
    freeze_embeddings: bool = False
    whole_words: Annotated[int, Meta(ge=0)] = 0
    vocabulary: str | None = None


class Words(Settings):
    vectors: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    word_masking: Share = 0.0

    def __post_init__(self) -> None:
        if not (self.vectors or self.terms):
            raise ValueError("words needs vectors or terms")


class Strings(Settings):
    models: Annotated[tuple[str, ...], Meta(min_length=1)]
    pooling: Pooling | None = None


class Characters(Settings):
    size: Count = 32
    filters: Count = 96
    width: Annotated[int, Meta(ge=1, le=9)] = 3


class Lstm(Settings):
    size: Count = 128
    layers: Count = 1


class TagHead(Settings):
    scheme: Scheme = "BIOES"
    lexicon: bool = False
    weight: Amount = 1.0


class LabelHeads(Settings):
    tasks: tuple[str, ...] = ("d", "rh")
    multi_label: bool = True
    independent: bool = False
    weights: dict[str, Amount] = {}

    def __post_init__(self) -> None:
        if sorted("".join(task for task in self.tasks if task != "m")) != ["d", "h", "r"] or "" in self.tasks:
            raise ValueError('tasks must hold d, r and h once each, as in ["d", "rh"], and may add "m"')
        if unknown := self.weights.keys() - self.tasks:
            raise ValueError(f"weights names {', '.join(sorted(unknown))}, which is not among the tasks")


class PairHeads(Settings):
    size: Count = 128
    weight: Amount = 1.0


class Extra(Settings):
    corpus: str
    epochs: Count | None = None


class Distil(Settings):
    teachers: Annotated[tuple[str, ...], Meta(min_length=1)]
    text: Annotated[tuple[str, ...], Meta(min_length=1)]
    sentences: Count = 100_000
    passes: Annotated[float, Meta(gt=0)] = 1.0
    doubt: Annotated[float, Meta(ge=0, lt=0.5)] = 0.0


class Training(Settings):
    optimiser: Literal["adamw", "sgd"] = "adamw"
    halve_after: Count | None = None
    skip_empty: Share = 0.0
    epochs: Count = 12
    least_steps: Count = 1
    patience: Count | None = None
    dev_every: Count = 1
    batch_sentences: Count = 64
    batch_positions: Count | None = None
    learning_rate: Amount = 1.5e-3
    transformer_learning_rate: Amount = 5e-5
    betas: tuple[Share, Share] = (0.9, 0.99)
    weight_decay: Amount = 0.01
    warmup: Share = 0.06
    clip: Annotated[float, Meta(gt=0)] = 5.0


class StageRecipe(Settings):
    start: str | None = None
    blend: Share = 0.0
    feed_forward: Count | None = None
    mask_entities: bool = False
    transformer: Transformer | None = None
    words: Words | None = None
    characters: Characters | None = None
    strings: Strings | None = None
    lstm: Lstm | None = None
    dropout: Share = 0.1
    tags: TagHead | None = None
    labels: LabelHeads | None = None
    pairs: PairHeads | None = None
    thresholds: Thresholds = Thresholds()
    training: Training = field(default_factory=Training)
    capitals: Share = 0.0
    extra: tuple[Extra, ...] = ()
    distil: Distil | None = None

    def __post_init__(self) -> None:
        if not (self.start or self.transformer or self.words or self.characters or self.strings):
            raise ValueError("a stage needs features: transformer, words, characters or strings")
        if self.capitals and (self.strings or self.labels or self.pairs):
            raise ValueError("capitals is for a stage with tags alone, and without strings")
        if self.distil and (self.strings or self.labels or (self.tags and self.pairs)):
            raise ValueError("distil is for a stage with either tags or pairs, and without labels or strings")
        if self.feed_forward and self.blend:
            raise ValueError("a stage that feed_forward narrows can't blend with the wider one")
        if not (self.tags or self.labels or self.pairs):
            raise ValueError("a stage needs a head: tags, labels or pairs")
        if self.tags and self.mask_entities:
            raise ValueError("a stage can't both tag entities and mask them")

    @property
    def models(self) -> list[str]:
        """Those that it learns from."""
        return [*filter(None, [self.start]), *(self.distil.teachers if self.distil else ())]


class Card(Settings):
    description: str = ""
    licence: str = "Not stated. The terms of the training data and of the encoder apply."
    sources: tuple[str, ...] = ()


class Companion(Settings):
    train: str
    dev: str | None = None
    description: str = ""


class Embeddings(Settings):
    kind: Literal["fasttext", "wang2vec", "bpe", "forward-lm", "backward-lm"]
    text: tuple[str, ...]
    size: Count | None = None
    words: Count | None = None
    epochs: Count | None = None


class Range(Settings):
    low: int | float
    high: int | float
    log: bool = False


class Recipe(Settings):
    name: str | None = None
    train: str | None = None
    dev: str | None = None
    embeddings: dict[str, Embeddings] = {}
    seed: Annotated[int, Meta(ge=0)] = 1
    quantise: bool = True
    schema: Schema | None = None
    sites: bool = True
    dev_share: Share = 0.15
    also: dict[Annotated[str, Meta(pattern=r"^\w[\w-]*$")], Companion] = {}
    aliases: dict[str, str] = {}
    concepts: bool = False
    assertions: Cues | None = None
    card: Card = field(default_factory=Card)
    search: dict[str, Range | tuple[bool | int | float | str, ...]] = {}
    entities: StageRecipe | None = None
    events: StageRecipe | None = None

    def __post_init__(self) -> None:
        if not self.stages:
            raise ValueError("a recipe needs an [entities] stage, an [events] stage or both")
        if self.entities and (self.entities.labels or self.entities.pairs):
            raise ValueError("labels and pairs belong in the [events] stage")
        if self.events and not (self.events.labels or self.events.pairs):
            raise ValueError("the [events] stage needs labels or pairs")
        if self.entities and self.events and self.events.tags:
            raise ValueError("only one stage can have tags")
        if self.also and any(stage.strings for stage in self.stages.values()):
            raise ValueError("corpora under `also` can't share strings")

    @property
    def stages(self) -> dict[str, StageRecipe]:
        return {name: stage for name, stage in (("entities", self.entities), ("events", self.events)) if stage}


def built_in_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted([*BUILT_IN.glob("*.toml"), *BUILT_IN.glob("steps/[!_]*.toml")])}


def read_recipe(source: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """A built-in recipe or a TOML file, changed by overrides such as `events.training.epochs=3`."""
    try:
        return msgspec.convert(reduce(_merge, map(_parse, overrides), _load(str(source), Path(), ())), Recipe)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise BiosiftError(f"recipe {source}: {error}") from None


def _load(source: str, folder: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
    """A file's settings, laid over those of the recipe that it `extends`."""
    names = built_in_recipes()
    path = names.get(source, folder / source).resolve()
    if not path.is_file():
        raise BiosiftError(f"no recipe {source}: give a TOML file, or one of {', '.join(names)}")
    if path in seen:
        raise BiosiftError(f"the recipe {source} extends itself")
    settings = tomllib.loads(read_text(path))
    if "extends" in settings:
        settings = _merge(_load(str(settings.pop("extends")), path.parent, (*seen, path)), settings)
    return settings


def _merge(base: Any, changes: Any) -> Any:
    if isinstance(changes, dict):
        base = base if isinstance(base, dict) else {}
        return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
    return None if changes == "none" else changes


def _parse(override: str) -> Any:
    key, equals, text = override.partition("=")
    if not equals:
        raise BiosiftError(f"{override!r} is not a setting and its value, such as events.training.epochs=3")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    for name in reversed(key.strip().split(".")):
        value = {name: value}
    return value
