"""The names of a training corpus, to catch those of their mentions that a tagger misses."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from biosift.labels.sentence import Node, Sentence

Names = dict[str, tuple[str, float]]
"""Each name's type, and the share of its uses that are mentions."""

_LEAST_SHARE = 0.6
_ABBREVIATION = 4  # characters, up to which case counts


class Lexicon:
    def __init__(self, names: Mapping[str, tuple[str, float]]) -> None:
        self._names = names
        self._lengths: dict[str, dict[int, None]] = {}
        for words in sorted(map(str.split, names), key=len, reverse=True):
            self._lengths.setdefault(words[0].lower(), {})[len(words)] = None

    def complete(self, words: Sequence[str], found: list[Node]) -> list[Node]:
        return sorted([*found, *self.missed(words, found)], key=lambda node: (node.first, -node.stop))

    def missed(self, words: Sequence[str], found: Sequence[Node]) -> Iterator[Node]:
        """The longest names, from left to right, that touch no mention."""
        taken = {word for node in found for word in range(node.first, node.stop)}
        for first, word in enumerate(map(str.lower, words) if self._names else ()):
            for length in self._lengths.get(word, ()):
                places = range(first, min(first + length, len(words)))
                if taken.isdisjoint(places) and (entry := self._names.get(_key(words[first : places.stop]))):
                    taken.update(places)
                    yield Node(entry[0], first, places.stop, first, entry[1])


def collect_names(sentences: Sequence[Sentence]) -> Names:
    """Those that are a mention wherever they stand, or nearly."""
    types: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for node in sentence.entities:
            types[_key(sentence.words[node.first : node.stop])][node.type] += 1
    every = Lexicon(dict.fromkeys(types, ("", 1.0)))
    plain = Counter(_key(s.words[n.first : n.stop]) for s in sentences for n in every.missed(s.words, s.entities))
    return {
        name: (counts.most_common(1)[0][0], round(share, 2))
        for name, counts in sorted(types.items())
        if (share := counts.total() / (counts.total() + plain[name])) >= _LEAST_SHARE
    }


def _key(words: Sequence[str]) -> str:
    return " ".join(word.lower() if len(word) > _ABBREVIATION else word for word in words)
