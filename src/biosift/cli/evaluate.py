"""`evaluate`: predictions against gold annotations."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec.structs import asdict
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from typer import Argument, Option

from biosift.cli.console import refuse_overwrite
from biosift.errors import BiosiftError
from biosift.formats.files import write_bytes
from biosift.formats.reading import read, read_predictions
from biosift.scoring.counts import Counts, total, total_by_type
from biosift.scoring.entities import score_concepts, score_entities
from biosift.scoring.events import Matching, group_counts, score_events
from biosift.scoring.mistakes import Mistake, entity_mistakes, event_mistakes
from biosift.scoring.pairing import Pair, by_id, pair_up
from biosift.view.arcs import draw_html
from biosift.view.page import escape
from biosift.view.page import page as frame
from biosift.view.terminal import printable

Measure = Literal["events", "entities", "concepts"]


def evaluate(
    gold: Annotated[Path, Argument(exists=True, help="A folder or file of annotated documents.")],
    predicted: Annotated[Path, Argument(exists=True, help="The same documents, as a system annotated them.")],
    measure: Annotated[Measure | None, Option(help="The headline. By default events, if the gold has any.")] = None,
    task: Annotated[int, Option(min=1, max=3, help="1: events, 2: with sites, 3: negation and speculation.")] = 1,
    matching: Annotated[Matching, Option(help="How closely events must agree.")] = "approximate-recursive",
    count_unclear: Annotated[bool, Option("--count-unclear", help="Score entities of the type UNCLEAR too.")] = False,
    count_null: Annotated[bool, Option("--count-null", help="Score <null> as a concept code.")] = False,
    errors: Annotated[
        bool, Option("--errors", help="List the misses and false alarms, and count their kinds.")
    ] = False,
    page: Annotated[Path | None, Option("--page", dir_okay=False, help="Draw gold beside predicted, as HTML.")] = None,
    against: Annotated[
        Path | None, Option(exists=True, help="Another system's predictions, for a paired test.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score predictions as the shared tasks do."""
    from biosift.scoring.resampling import interval, paired_test

    refuse_overwrite(page, filter(None, (gold, predicted, against)))
    wanted = by_id(read(gold), gold)
    if not any(document.entities or document.events for document in wanted.values()):
        raise BiosiftError(f"{gold} has no annotations to score against")
    found = by_id(read_predictions(predicted, wanted), predicted)
    pairs = pair_up(wanted, found)

    scorers: dict[Measure, Callable[[Pair], dict[str, Counts]]] = {}
    if any(document.events for document in wanted.values()):
        scorers["events"] = lambda pair: score_events([pair], task=task, matching=matching)
    scorers["entities"] = lambda pair: score_entities([pair], unclear=count_unclear)
    if any(entity.concept for document in wanted.values() for entity in document.entities):
        scorers["concepts"] = lambda pair: {"codes": score_concepts([pair], null=count_null)}
    measure = measure or ("events" if task > 1 else next(iter(scorers)))
    if measure not in scorers:
        raise BiosiftError(f"{gold} has no {measure} to score against")
    if measure == "concepts" and (errors or page):
        raise BiosiftError("--errors and --page are for events and entities")
    by_document = {name: list(map(scorer, pairs)) for name, scorer in scorers.items()}
    scores = {name: total_by_type(documents) for name, documents in by_document.items()}
    ours = [total(counts.values()) for counts in by_document[measure]]
    extras: dict[str, Any] = {"interval": interval(ours)}
    if against:
        others = pair_up(wanted, by_id(read_predictions(against, wanted), against))
        theirs = [total(scorers[measure](pair).values()) for pair in others]
        lead, (span, p) = total(ours).f1 - total(theirs).f1, paired_test(ours, theirs)
        extras["against"] = {"f1": round(total(theirs).f1, 2), "lead": round(lead, 2), "interval": span, "p": p}
    mistakes = [
        list(
            event_mistakes(*pair, task, matching)
            if measure == "events"
            else entity_mistakes(*pair, unclear=count_unclear)
        )
        for pair in pairs * bool(errors or page)
    ]
    if page:
        write_bytes(page, "".join(frame("Gold and predicted", map(_beside, pairs, mistakes, strict=True))).encode())
    if errors:
        extras["errors"] = [mistake._asdict() for mistake in chain(*mistakes)]
        extras["error_counts"] = dict(sorted(Counter(f"{m.part}, {m.cause}" for m in chain(*mistakes)).items()))

    if as_json:
        sections = {name: _section(counts) for name, counts in scores.items()}
        settings: dict[str, Any] = {"task": task, "matching": matching} if "events" in scores else {}
        settings |= {"documents": len(wanted), "missing": sorted(wanted.keys() - found.keys())}
        return print(json.dumps({"measure": measure, **sections[measure], **settings, **sections, **extras}, indent=2))
    for mistake in chain(*mistakes) if errors else ():
        print(
            printable(f"{mistake.document}:{mistake.start} {_line(mistake)}"),
            printable(f"    {mistake.context}"),
            sep="\n",
        )
    for name in sorted(scores, key=lambda name: name != measure):
        title = f"Events: task {task}, {matching} matching" if name == "events" else name.capitalize()
        Console(width=120).print(_table(title, scores[name]))
    return print("\n".join(_remarks(measure, total(ours).f1, extras)))


def _line(mistake: Mistake) -> str:
    return f"{mistake.side} ({mistake.part}, {mistake.cause}): {mistake.annotation}"


def _beside(pair: Pair, mistakes: list[Mistake]) -> str:
    gold, predicted = pair
    sides = draw_html(gold, f"{gold.id}: gold") + draw_html(predicted, f"{gold.id}: predicted")
    listed = "".join(f"<li>{escape(_line(m))}<br><small>{escape(m.context)}</small></li>" for m in mistakes)
    return f'<div class="pair">{sides}</div><details><summary>Mistakes: {len(mistakes)}</summary>{listed}</details>'


def _remarks(measure: str, f1: float, extras: dict[str, Any]) -> Iterator[str]:
    for name, count in extras.get("error_counts", {}).items():
        yield f"{name:<28}{count:>6}{count / len(extras['errors']):>8.1%}"
    yield "F1 of {}: {:.2f}, with a 95% interval of {:.2f} to {:.2f}".format(measure, f1, *extras["interval"])
    if "against" in extras:
        line = "The other system has {f1:.2f}. Lead: {lead:+.2f} ({interval[0]:+.2f} to {interval[1]:+.2f}), p = {p}"
        yield line.format(**extras["against"])


def _section(counts: dict[str, Counts]) -> dict[str, Any]:
    def figures(count: Counts) -> dict[str, Any]:
        return count.measures() | asdict(count)

    parts = {"types": dict(sorted(counts.items())), "groups": group_counts(counts)}
    return figures(total(counts.values())) | {
        key: {k: figures(c) for k, c in part.items()} for key, part in parts.items()
    }


def _table(title: str, counts: dict[str, Counts]) -> Table:
    headings = "gold", "predicted", "matched", "precision", "recall", "F1"
    table = Table(title, *(Column(heading, justify="right") for heading in headings), box=None, padding=(0, 2, 0, 0))
    rows = [*sorted(counts.items()), *group_counts(counts).items()] if title != "Concepts" else []
    for name, count in [*rows, ("All", total(counts.values()))]:
        numbers = count.gold, count.predicted, count.gold_matched
        shares = (f"{share:.2f}" for share in count.measures().values())
        table.add_row(Text(printable(name)), *map(str, numbers), *shares, style="" if name in counts else "bold")
    table.add_row()
    return table
