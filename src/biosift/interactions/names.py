"""Decides which mentions are one node."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from biosift.document import Document
from biosift.interactions.cues import plain_name
from biosift.text.brackets import bracketed_names
from biosift.text.tokens import split_words

GENE = "gene"

_GENES = ("protein", "gene", "gene_or_gene_product")
_GENE_ID = re.compile(r"(?:(?:ncbi|entrez)?_?(?:gene)?(?:id)?:)?(\d+)", re.IGNORECASE)
_PARTS = re.compile(r"\d+|[^\W\d_]+|\+")
_ENDING = re.compile(r"(?<=\w\w)\s+(?:genes?|mRNAs?|transcripts?)$")
_INLINE = re.compile(r"(.{4,}?) ?\((\w{2,8})\)(\W?\w+)")  # interleukin (IL)-2
_FRAGMENT = re.compile(r"[\d.]*(?:[a-z]|alpha|beta|gamma|delta|epsilon|zeta|i+)?|(?:alpha|beta|gamma|delta)\d+")


class Name(NamedTuple):
    kind: str
    key: str
    identifier: str = ""


class Node(NamedTuple):
    name: str
    """Its commonest spelling, with its identifier or type only if another node has the same."""
    type: str
    identifier: str


@lru_cache(maxsize=100_000)
def name_key(spelling: str) -> str:
    """Without case, spaces or hyphens, and with Greek letters spelled out. Numbers stay apart: 1-2 is not 12."""
    if (inline := _INLINE.fullmatch(spelling)) and _abbreviates(name_key(inline[2]), name_key(inline[1])):
        spelling = inline[2] + inline[3]
    parts = _PARTS.findall(" ".join(split_words(_ENDING.sub("", spelling))).lower())
    return "".join(f".{b}" if a.isdigit() and b.isdigit() else b for a, b in pairwise(["", *parts]))


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    numbers = set(re.findall(r"\d+", short)) == set(re.findall(r"\d+", long))
    return 1 < len(short) < len(long) - 2 and short[0] == long[0] and numbers and all(c in letters for c in short)


@lru_cache(maxsize=100_000)
def _spelling(mention: str) -> str:
    return plain_name(" ".join(mention.split()))


class Names:
    """Collects the names in all documents, and only then says which node each is."""

    def __init__(self, synonyms: Mapping[str, str]) -> None:
        self._synonyms = synonyms
        self._spellings: dict[Name, Counter[str]] = defaultdict(Counter)
        self._longs: dict[Name, Counter[Name]] = defaultdict(Counter)

    def add(self, document: Document) -> dict[str, Name]:
        """Each entity's name, by id. The "3" of "Smad2/3" has none."""
        primary = (entity for entity in document.entities if not entity.secondary)
        names = {e.id: name for e in primary if (name := _name(e.type, e.text, e.concept or ""))}
        meanings: dict[Name, Name] = {}
        for one, other in bracketed_names(document, "),;"):
            if one.id in names and other.id in names:
                short, long = sorted((names[one.id], names[other.id]), key=lambda name: len(name.key))
                if short.kind == long.kind and _abbreviates(short.key, long.key):
                    meanings[short] = long._replace(identifier=long.identifier or short.identifier)
        for short, long in meanings.items():
            self._longs[short][long] += 1
        names = {ref: meanings.get(name, name) for ref, name in names.items()}
        for entity in document.entities:
            if entity.id in names:
                self._spellings[names[entity.id]][_spelling(entity.text)] += 1
        return names

    def nodes(self) -> dict[Name, Node]:
        shorts = dict(self._abbreviations())
        given: dict[Name, set[str]] = defaultdict(set)
        for name in self._spellings:
            if name.identifier:
                given[shorts.get(name, name)._replace(identifier="")].add(name.identifier)
        groups: dict[Name, list[Name]] = defaultdict(list)
        for name in self._spellings:
            usual = shorts.get(name, name)._replace(identifier="")
            listed = name.kind == GENE and (self._synonyms.get(name.key) or self._synonyms.get(usual.key))
            identifier = name.identifier or listed or (min(given[usual]) if len(given[usual]) == 1 else "")
            groups[Name(name.kind, "", identifier) if identifier else usual].append(name)
        counts = {group: sum((self._spellings[name] for name in own), Counter[str]()) for group, own in groups.items()}
        nodes: dict[Name, Node] = {}
        taken: set[str] = set()
        for group in sorted(groups, key=lambda group: (-counts[group].total(), group)):
            label = min(counts[group], key=lambda spelling: (-counts[group][spelling], len(spelling), spelling))
            for detail in group.identifier or group.kind, group.key:
                label += f" ({detail})" * (label in taken)
            taken.add(label)
            nodes |= dict.fromkeys(groups[group], Node(label, group.kind, group.identifier))
        return nodes

    def _abbreviations(self) -> Iterator[tuple[Name, Name]]:
        """Each long name with its short one, the commonest last. A short name goes only to its usual meaning."""
        for short, longs in sorted(self._longs.items(), key=lambda item: (item[1].total(), item[0])):
            usual = min(longs, key=lambda long: (-longs[long], long))
            yield from ((long, short) for long in longs if SequenceMatcher(None, long.key, usual.key).ratio() > 0.9)

    def find(self, spelling: str, nodes: Mapping[Name, Node]) -> set[Node]:
        """The nodes that a user may mean by a name or an identifier."""
        key = name_key(spelling)
        wanted = {spelling, f"NCBIGene:{spelling}", self._synonyms.get(key)}
        return {
            node
            for name, node in nodes.items()
            if (node.identifier and node.identifier in wanted)
            or key in (name.key, *map(name_key, self._spellings[name]))
        }


@lru_cache(maxsize=100_000)
def _name(kind: str, mention: str, identifier: str) -> Name | None:
    kind = GENE if kind.lower() in _GENES else kind
    if kind == GENE and (number := _GENE_ID.fullmatch(identifier)):
        identifier = f"NCBIGene:{number[1]}"
    key = name_key(_spelling(mention))
    return None if _FRAGMENT.fullmatch(key) and not identifier else Name(kind, key, identifier)
