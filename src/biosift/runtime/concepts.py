"""Links mentions to concept codes by their spelling.

A wrong code is worse than none, so there is no edit distance here. Names match only when they are the same once case,
accents, punctuation, plurals and spelling variants are set aside, and only when all such names have one code.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from biosift.document import Document, Entity
from biosift.text.brackets import bracketed_names
from biosift.text.tokens import split_words

_PARTS = re.compile(r"\d+(?: [.,] \d+)*|[^\W\d]+|\+")
_ENDING = re.compile(r"(?:es|e|s|(?<=.{8})[ao]s?)$")  # gender only on long words: magnesia is not magnesio
_IDLE = re.compile(r"^(?:anticuerpos?|ac) (?=anti)|(?<= )(?:de|del|la|el|los|las) ")
_SOUNDS = {"ph": "f", "th": "t", "y": "i", "k": "c", "qu": "c", "v": "b", "nm": "m", "nb": "mb", "np": "mp"}
_SOUNDS |= {"ze": "ce", "zi": "ci"}
_SOUND = re.compile(r"(?!^(?:k|qu)(?!inas))(?:" + "|".join(_SOUNDS) + ")")  # quinina is not cinina
_DOUBLED = re.compile(r"([a-z])\1")
_SHORTEST_WORD = 6  # a shorter one may be an abbreviation, in which every letter counts


def _keys(name: str) -> tuple[str, str, str]:
    """From the strictest to the most tolerant."""
    parts = _PARTS.findall(" ".join(split_words(name)))
    # Digits stay apart, so that "CK 5/6" is not "CK 56".
    parts = [f"<{part.replace(' ', '').replace(',', '.')}>" if part[0].isdigit() else part for part in parts]
    lower = " ".join(parts).lower()
    return "".join(parts), lower.replace(" ", ""), "".join(map(_stem, _IDLE.sub("", lower).split()))


def _stem(word: str) -> str:
    if len(word) < _SHORTEST_WORD or not word.isalpha():
        return word
    return _ENDING.sub("", _DOUBLED.sub(r"\1", _SOUND.sub(lambda match: _SOUNDS[match[0]], word)))


class _Index:
    def __init__(self, codes: Mapping[str, str]) -> None:
        self._levels: list[dict[str, str]] = [{}, {}, {}]
        for name, code in codes.items():
            for level, key in zip(self._levels, _keys(name), strict=True):
                level[key] = code if level.get(key, code) == code else ""

    def find(self, keys: Sequence[str]) -> str | None:
        """None for an unknown name, and an empty code for one that is ambiguous or known to have no code."""
        return next((level[key] for level, key in zip(self._levels, keys, strict=True) if key in level), None)


class Linker:
    def __init__(self, trained: Mapping[str, str], terms: Mapping[str, str]) -> None:
        self._indexes = _Index(terms), _Index(trained)

    def __call__(self, document: Document) -> tuple[Entity, ...]:
        """The entities, with a code on each that has none and can be given one."""
        keys = {entity.text: _keys(entity.text) for entity in document.entities}
        codes = {name: self._find(key) for name, key in keys.items()}
        defined: dict[str, str | None] = {}
        for long, short in _abbreviations(document):
            # What the document says that an abbreviation means goes before what it meant elsewhere.
            defined[keys[short][1]] = codes[long] or codes[short]
            defined[keys[long][1]] = codes[long] or codes[short]
        return tuple(
            entity if entity.concept else replace(entity, concept=code or None)
            for entity in document.entities
            for code in [defined.get(keys[entity.text][1], codes[entity.text])]
        )

    def _find(self, keys: Sequence[str]) -> str | None:
        return next((code for index in self._indexes if (code := index.find(keys)) is not None), None)


def _abbreviations(document: Document) -> Iterable[tuple[str, str]]:
    """Each long name and its short one, from "alanina aminotransferasa (ALT)" or "ALT (alanina aminotransferasa)"."""
    for one, other in bracketed_names(document, ")"):
        short, long = sorted((one.text, other.text), key=len)
        wanted, letters = (Counter(filter(str.isalnum, _keys(name)[1])) for name in (short, long))
        # In any order, as Spanish names have English abbreviations.
        if short.isupper() and len(short) <= 6 and len(long) > 2 * len(short) and wanted <= letters:
            yield long, short


def collect_concepts(documents: Iterable[Document]) -> dict[str, str]:
    """Each annotated name's code, where most of its mentions agree. An empty code says that it has none."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for entity in document.entities:
            votes[" ".join(entity.text.split())][entity.concept or ""] += 1
    best = {name: (*counts.most_common(1)[0], counts.total()) for name, counts in sorted(votes.items())}
    return {name: code if 2 * count > total else "" for name, (code, count, total) in best.items()}
