"""Several stages of one schema as one, which decodes the mean of their logits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from biosift.errors import BiosiftError
from biosift.labels.sentence import Integers, Sentence
from biosift.runtime.spec import Thresholds
from biosift.runtime.stage import Stage

_LOGITS = {"tags", "transitions", "triggers", "roles", "modality", "alone", "together"}
_HIDDEN = {"states", "links"}  # these mean something only to their own network, so they stay apart


class Committee(Stage):
    def __init__(self, members: Sequence[Stage], thresholds: Thresholds) -> None:
        if len(set(map(_columns, members))) > 1:
            raise BiosiftError("the teachers differ in their types and roles, their scheme of tags or its depth")
        if len(readers := [member for member in members if member.spec.language_models]) > 1:
            raise BiosiftError("only one teacher of a stage can have strings")
        lead, self._members = [*readers, *members][0], members
        super().__init__(replace(lead.spec, thresholds=thresholds), lead.schema, lead.arrays, lead.backend, lead.gpu)

    def encode(self, sentences: Sequence[Sentence]) -> dict[str, Any]:
        return _join([member.encode(sentences) for member in self._members])

    def score(self, graph: str, table: Integers, **shared: Any) -> dict[str, Any]:
        own = [dict(zip(shared, values, strict=True)) for values in zip(*shared.values(), strict=True)]
        return _join([member.score(graph, table, **own[i]) for i, member in enumerate(self._members)])


def _columns(stage: Stage) -> tuple[object, ...]:
    """What the columns of its logits stand for."""
    events = (*stage.schema.anchored, *stage.schema.roles) if stage.spec.pairs else ()
    return *stage.schema.entities, *events, stage.spec.tags, stage.spec.tag_layers


def _join(outputs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    joined = {name: [own[name] for own in outputs] for name in outputs[0].keys() & (_LOGITS | _HIDDEN)}
    return {name: values if name in _HIDDEN else np.mean(values, axis=0) for name, values in joined.items()}
