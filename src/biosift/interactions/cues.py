"""Wording that changes what a finding means, and that a model's events often miss.

A wrong edge costs more than a missing one, so a cue only ever withholds support or a sign, or marks a perturbed
cause. In the text that the patterns see, each mention is a run of §, so that they can step over lists of names.
"""

import re
from collections.abc import Iterable

from biosift.document import Entity, Offsets, Trigger

_REAGENT = r"(?:(?:si|sh|sg)RNAs?|RNAi|antisense(?: oligo\w*)?|morpholinos?|small (?:interfering|hairpin) RNAs?)"
_LOSS = (
    r"(?:knock(?:ed|ing)?[- ]?(?:down|out)s?|KO|silenc(?:ing|ed)|deplet(?:ion|ing|ed)|delet(?:ion|ing|ed)|loss"
    r"|lack(?:ing)?|absence|deficien(?:cy|t)|(?:haplo)?insufficiency|null|ablat(?:ion|ing|ed)|disrupti(?:on|ng)"
    r"|inactivati(?:on|ng)|inhibit(?:ion|ing)|block(?:ade|age|ing)|neutrali[sz](?:ation|ing)|down-?regulati(?:on|ng)"
    rf"|suppressi(?:on|ng)|dominant[- ]negative|kinase[- ]dead|{_REAGENT})"
)
_BLOCKER = r"(?:inhibitors?|antagonists?|blockers?)"
_ALTERED = r"(?:muta(?:nts?|tions?|ted)|variants?|truncat(?:ed|ion)|antibod(?:y|ies)|m?Abs?|anti)"
_OF = r"(?:of|in|for|to|against|targeting)"
_FILLER = r"(?:the|an?|both|either|endogenous|human|mouse|murine|specific|directed|form|mutant|antibod(?:y|ies)|anti)"
_OTHERS = r"(?:§+(?:,? (?:and|or|nor) |, |/))*"
_LATER = r"(?:(?:,? (?:and|or) |, |/)§+)*"
_LINKED = r"[- ]?(?:(?:specific|selective|targeted|targeting|gene|protein|kinase|double|conditional|was|were|is)[- ])*"


def _before(cue: str) -> re.Pattern[str]:
    return re.compile(rf"\b({cue})[- ](?:(?:{_OF}|{_FILLER})[- ])*{_OTHERS}\Z", re.IGNORECASE)


def _after(cue: str) -> re.Pattern[str]:
    """In "IL-10 inhibition of TNF", it is not IL-10 that is inhibited."""
    return re.compile(rf"{_LATER}{_LINKED}({cue})(?!\w| of )", re.IGNORECASE)


_PERTURBATIONS = (
    (-1, _before(rf"{_LOSS}|{_BLOCKER} of"), _after(rf"{_LOSS}|{_BLOCKER}|\(?[-−–]/[-−–]\)?")),
    (0, _before(_ALTERED), _after(_ALTERED)),  # an antibody may block or stimulate, and a mutant gain or lose
)
_ACTS = re.compile(r"[- ](?:induced|mediated|dependent|stimulated|driven|triggered|activated)\b")
_OF_GENES = re.compile(rf"knock|KO|silenc|deplet|delet|deficien|{_REAGENT}", re.IGNORECASE)
_SUBJECT = re.compile(rf"(?:[- ](?:{_LOSS}|{_BLOCKER}))?(?: \w+ly)? ", re.IGNORECASE)
_LOSS_STEMS = re.compile(r"knock|silenc|deplet|delet|loss|defici|ablat|inhibit|block|neutrali|antagonist|rna|disrupt")
_IN_NAME = re.compile(rf"^(?:si|sh)-?(?=[A-Z][A-Za-z0-9]|p\d)|[- ]?(?:{_REAGENT}|\(?-/-\)?)$|[- ](?:{_LOSS})$")

_CLAUSE = re.compile(r"[;:]|\b(?:but|whereas|while|although|though|however|yet)\b(?! not\b)", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(?:not(?! only| surprisingly)|no|neither|nor|never|none|cannot|without|fail(?:s|ed|ure|ing)?|unable|inability"
    r"|insufficient|little|hardly|barely|independent(?:ly)? of|dispensable)\b|n['’]t\b",
    re.IGNORECASE,
)
_NOT_SEEN = re.compile(r"\b(?:not|never)(?: be| been)? (?:detect|observ|demonstrat|seen|found|confirm)|\bundetectable")
_CONTRAST = re.compile(r";|\b(?:whereas|while)\b")
_OPPOSES = r"\b(?:counteract|antagoni[sz]|revers|prevent|block|abolish|abrogat|reliev|attenuat|inhibit|suppress)"
_REVERSAL = re.compile(rf"{_OPPOSES}(?:e?s|ed) the \Z")
_AGAINST = {1: re.compile(_OPPOSES), -1: re.compile(r"\b(?:de-?repress|dis-?inhibit)")}
_DENYING_TRIGGER = re.compile(r"\b(?:un(?:affected|changed|altered|responsive)|independent|dispensable|resistant)")
_EXCLUDED = re.compile(
    rf"(?i)\b(?:not(?! only)|neither|nor|rather than|unlike)(?: that)?(?: of| by| with| to)? {_OTHERS}\Z"
)
_HEDGE = re.compile(
    r"\b(?:may|might|could|whether|if|possib\w+|perhaps|putative|potentially|hypothesi[sz]\w*|speculat\w+|unclear"
    r"|unknown|to (?:test|determine|examine|investigate|assess))\b",
    re.IGNORECASE,
)
_NEAR = 5  # words between a denial and its trigger
_REACH = 300  # characters


def plain_name(mention: str) -> str:
    """Without a reagent that the model took into the name, as in "PTEN siRNA" and "shPTEN"."""
    return _IN_NAME.sub("", mention)


def belies(trigger: Trigger, sign: int) -> bool:
    """Whether the word says the opposite of the sign that a model gave it."""
    return bool(sign and _AGAINST[sign].match(trigger.text.lower()))


def names_a_loss(text: str) -> bool:
    """A quick test, which most sentences fail."""
    return bool(_LOSS_STEMS.search(text.lower()))


class Wording:
    """One sentence."""

    def __init__(self, text: str, bounds: Offsets, entities: Iterable[Entity]) -> None:
        self._start = bounds[0]
        characters = list(text[slice(*bounds)])
        for entity in entities:
            characters[entity.start - self._start : entity.end - self._start] = "§" * (entity.end - entity.start)
        self._text = re.sub(r"\s", " ", re.sub("[‐‑]", "-", "".join(characters)))

    def perturbation(self, cause: Entity, effects: Iterable[Trigger]) -> int:
        """-1 where the cause is taken away, 0 where it is altered in an unknown way, and else 1."""
        if plain_name(cause.text) != cause.text:
            return -1
        start, end = cause.start - self._start, cause.end - self._start
        taken = [(trigger.start - self._start, trigger.end - self._start) for trigger in effects]
        for sign, before, after in _PERTURBATIONS:
            # In "loss of IL-4-induced CD23", it is not IL-4 that is lost. Without the hyphen it may be either.
            acts = _ACTS.match(self._text, end)
            ahead = None if acts and acts[0][0] == "-" else before.search(self._text, max(0, start - 100), start)
            for match in filter(None, (ahead, after.match(self._text, end))):
                if not any(first < match.end(1) and match.start(1) < stop for first, stop in taken):
                    return 0 if acts and not _OF_GENES.match(match[1]) else sign
        return 1

    def is_lost_subject(self, mention: Entity, trigger: Trigger) -> bool:
        """As in "knockdown of A raised", where models often miss the cause."""
        adjacent = _SUBJECT.fullmatch(self._text, mention.end - self._start, trigger.start - self._start)
        return bool(adjacent and trigger.text.endswith(("ed", "s")) and self.perturbation(mention, [trigger]) == -1)

    def denies(self, trigger: Trigger, mentions: Iterable[Entity]) -> bool:
        end = trigger.end - self._start
        return bool(
            _DENYING_TRIGGER.search(trigger.text)
            or _DENIAL.search(" ".join(self._lead(trigger).split()[-_NEAR:]))
            or _NOT_SEEN.search(_CLAUSE.split(self._text[end : end + _REACH // 3])[0])
            or any(_EXCLUDED.search(self._text, max(0, (at := m.start - self._start) - 100), at) for m in mentions)
        )

    def hedges(self, trigger: Trigger) -> bool:
        return self._text.endswith("?") or bool(_HEDGE.search(self._lead(trigger)))

    def clouds(self, trigger: Trigger, source: Entity, target: Entity) -> bool:
        """Whether the finding spans a contrast, or its source does the opposite: "A prevents the induction of B"."""
        places = [span.start - self._start for span in (trigger, source, target)]
        between = self._text[max(source.end - self._start, places[0] - 40) : places[0]]
        opposite = source.end >= trigger.start - 40 and _REVERSAL.search(between)
        return bool(opposite or _CONTRAST.search(self._text, min(places), max(places)))

    def _lead(self, trigger: Trigger) -> str:
        """The trigger's clause, up to it."""
        at = max(0, trigger.start - self._start)
        return _CLAUSE.split(self._text[max(0, at - _REACH) : at])[-1]
