"""What a model folder says about itself in JSON."""

from typing import Any, Literal

from msgspec import Raw, Struct

from biosift.labels.lexicon import Names
from biosift.labels.sequence import Task
from biosift.labels.tags import Scheme
from biosift.schema import Schema

FORMAT_VERSION = 1

Pooling = Literal["min", "max", "mean"]


class Thresholds(Struct, frozen=True, forbid_unknown_fields=True):
    """The probability from which each kind of decision is a yes."""

    label: float = 0.5
    trigger: float = 0.5
    argument: float = 0.5
    group: float = 0.5
    alone: float = 0.5
    negation: float = 0.5
    speculation: float = 0.5
    outside_penalty: float = 0.0
    """Taken from the log probability of the tag for no entity. It trades precision for recall."""


class Pieces(Struct, frozen=True):
    """How words become a transformer's word pieces."""

    tokenizer: Raw
    opening: tuple[int, ...]
    closing: tuple[int, ...]
    unknown: int
    padding: int
    mask: int
    limit: int
    """The most pieces in one window, without the opening and closing ones."""
    size: int
    joined: tuple[tuple[int, ...], ...] = ()
    """Spellings of entity masks and frequent words. Each is one piece, numbered from `size`."""


class Vectors(Struct, frozen=True):
    """The rows of a table of frozen vectors."""

    words: tuple[str, ...]
    ngrams: tuple[int, int] | None = None
    """fastText's shortest and longest n-gram. The rows after the words are then its hash buckets."""
    byte_pairs: bool = False
    """Whether `words` are BPEmb's pieces, in the order of their merges."""


class LanguageModel(Struct, frozen=True):
    characters: str
    backward: bool
    embedding: int
    size: int


class StageSpec(Struct, frozen=True):
    """One network's inputs and outputs."""

    mask_entities: bool = False
    pieces: Pieces | None = None
    vectors: tuple[Vectors, ...] = ()
    characters: str = ""
    language_models: tuple[LanguageModel, ...] = ()
    pooling: Pooling | None = None
    pooled_words: tuple[str, ...] = ()
    tags: Scheme | None = None
    tag_layers: int = 1
    lexicon: Names = {}
    tasks: tuple[Task, ...] = ()
    pairs: bool = False
    thresholds: Thresholds = Thresholds()
    shared: bool = False
    """Whether the encoder's weights are among the stage's arrays, for several models to use, and not in its graphs."""
    transformer: dict[str, Any] = {}
    """The Hugging Face configuration, from which the trainer rebuilds the encoder."""

    @property
    def finds_events(self) -> bool:
        return self.pairs or bool(self.tasks)

    @property
    def graphs(self) -> tuple[str, ...]:
        strings = (f"strings{number}" for number in range(len(self.language_models)))
        return (*strings, "words", *(("pairs", "groups") if self.pairs else ()))


class Cues(Struct, frozen=True, forbid_unknown_fields=True):
    """The phrases of one language that deny a mention, or list it as an allergy. docs/spanish.md has the rules."""

    before: dict[str, tuple[str, ...]] = {}
    """By assertion, as are the next two. These reach forward over a few other words."""
    just_before: dict[str, tuple[str, ...]] = {}
    after: dict[str, tuple[str, ...]] = {}
    links: tuple[str, ...] = ()
    """May stand between a cue and its first mention. Later they begin a new clause."""
    joins: tuple[str, ...] = ()
    ands: tuple[str, ...] = ()
    """Both part the items of a list."""
    fillers: tuple[str, ...] = ()
    stops: tuple[str, ...] = ()


class ModelSpec(Struct, frozen=True):
    version: int
    name: str
    schema: Schema
    stages: tuple[str, ...]
    description: str = ""
    licence: str = ""
    sources: tuple[str, ...] = ()
    inner: bool = False
    """Whether the stages' arrays are those of the model in whose folder this one lies."""
    aliases: dict[str, str] = {}
    assertions: Cues | None = None
    concepts: dict[str, str] = {}
    """The code of each mention in the training data."""
    recipe: dict[str, Any] = {}
    scores: dict[str, dict[str, float]] = {}
