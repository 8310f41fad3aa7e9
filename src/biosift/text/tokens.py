"""Tokens as offsets, and the plain spelling that models see."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

_INVISIBLE = r"\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe00-\ufe0f\ufeff"
_ACCENTS = r"\u0300-\u036f"
_TOKEN = re.compile(rf"[^\W_]+(?:[{_ACCENTS}]+[^\W_]*|[{_INVISIBLE}]+[^\W_]+)*|[^\s{_INVISIBLE}{_ACCENTS}]")
_DROPPED = re.compile(rf"[\s{_INVISIBLE}{_ACCENTS}\ud800-\udfff]")

# The corpora are ASCII and spell Greek letters out, so "TNF-α" must reach a model as "TNF-alpha".
_GREEK = {
    code: unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in (*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA))
}
_PLAIN = _GREEK | str.maketrans(
    {"ß": "beta", "×": "x"} | dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("‘’′", "'") | dict.fromkeys("“”", '"')
)


def split_tokens(text: str, start: int, end: int, cuts: Sequence[int] = ()) -> list[tuple[int, int]]:
    """Runs of letters and digits, and single marks, also split at the sorted offsets in `cuts`."""
    spans = [match.span() for match in _TOKEN.finditer(text, start, end)]
    for cut in cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]:
        index = bisect_left(spans, (cut,)) - 1
        if index >= 0 and cut < spans[index][1]:
            spans[index : index + 1] = pairwise((spans[index][0], cut, spans[index][1]))
    return spans


def spell(text: str, spans: Sequence[tuple[int, int]]) -> list[str]:
    """Each token without accents, invisible characters, Greek letters or typographic marks."""
    return [word if (word := text[start:end]).isascii() else _plain(word) for start, end in spans]


def split_words(text: str) -> list[str]:
    return [word if word.isascii() else _plain(word) for word in _TOKEN.findall(text)]


@lru_cache(maxsize=4096)
def _plain(word: str) -> str:
    return _DROPPED.sub("", unicodedata.normalize("NFKD", word)).translate(_PLAIN) or "'"
