"""Match counts, and the measures that follow from them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set

from msgspec import Struct


class Counts(Struct, frozen=True):
    gold: int = 0
    gold_matched: int = 0
    predicted: int = 0
    predicted_matched: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(*(getattr(self, name) + getattr(other, name) for name in self.__struct_fields__))

    @property
    def precision(self) -> float:
        return 100 * self.predicted_matched / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return 100 * self.gold_matched / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)

    def measures(self) -> dict[str, float]:
        return {name: round(getattr(self, name), 2) for name in ("precision", "recall", "f1")}


def count_sets(gold: Set[Hashable], predicted: Set[Hashable]) -> Counts:
    matched = len(gold & predicted)
    return Counts(len(gold), matched, len(predicted), matched)


def total(counts: Iterable[Counts]) -> Counts:
    return sum(counts, Counts())


def total_by_type(documents: Iterable[Mapping[str, Counts]]) -> dict[str, Counts]:
    sums: dict[str, Counts] = defaultdict(Counts)
    for kind, counts in (item for document in documents for item in document.items()):
        sums[kind] += counts
    return sums
