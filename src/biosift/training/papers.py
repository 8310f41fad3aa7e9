"""A paper's experiments: trains each run, and sets its scores beside the paper's. The plans are in recipes/papers."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from biosift.document import Document
from biosift.errors import BiosiftError
from biosift.formats.files import read_text, write_bytes
from biosift.formats.reading import read
from biosift.runtime.folder import Folder
from biosift.scoring.counts import Counts, total
from biosift.scoring.entities import score_entities
from biosift.scoring.events import group_counts, score_events
from biosift.training.needs import own_job
from biosift.training.recipe import BUILT_IN, Recipe, Settings, StageRecipe, read_recipe
from biosift.training.stages import Job
from biosift.training.train import is_trained, train
from biosift.training.transfer import with_features
from biosift.view.plot import plot_lines

_THRESHOLDS = [step / 10 for step in range(1, 11)]


class Run(Settings):
    recipe: str
    set: tuple[str, ...] = ()


class Row(Settings):
    label: str
    run: str
    paper: float
    threshold: float | None = None
    tagger: str | None = None
    """The run whose entities take the place of the annotated ones."""
    type: str | None = None
    ids: str = ""
    """What the ids of the documents to score begin with."""


class Paper(Settings):
    differences: str
    runs: dict[str, Run]
    tables: dict[str, tuple[Row, ...]]
    curves: dict[str, str] = msgspec.field(default_factory=dict)
    """By label, the runs whose F1 is plotted against the threshold."""

    def recipes(self, names: Sequence[str], changes: Iterable[str]) -> dict[str, Recipe]:
        """Of the runs that are named, or else of all. A change to a stage that a run lacks is passed over."""
        if unknown := set(names) - self.runs.keys():
            raise BiosiftError(f"no run {', '.join(sorted(unknown))}: choose from {', '.join(self.runs)}")
        recipes = {}
        for name in names or self.runs:
            run = self.runs[name]
            lacking = {"entities", "events"} - read_recipe(run.recipe, run.set).stages.keys()
            own = [change for change in changes if change.partition(".")[0] not in lacking]
            recipes[name] = read_recipe(run.recipe, [*run.set, f"name={name}", *own])
        return recipes


def read_paper(name: str) -> Paper:
    return msgspec.convert(tomllib.loads(read_text(BUILT_IN / "papers" / f"{name}.toml")), Paper)


def train_runs(recipes: Mapping[str, Recipe], job: Job, runs: Path, announce: Callable[[str], None]) -> None:
    """Those that are not under `runs` yet."""
    for name, recipe in recipes.items():
        if not is_trained(runs / name):
            announce(f"Training {runs / name}")
            train(recipe, own_job(recipe, job), runs / name)
        elif not _trained_by(recipe, Folder(runs / name)):
            raise BiosiftError(f"{runs / name} was trained with other settings. Delete it, or choose another folder.")


def _trained_by(recipe: Recipe, folder: Folder) -> bool:
    used = msgspec.convert(folder.spec.recipe, dict[str, StageRecipe])
    return used == {n: with_features(s, used.get(n, s)) if s.start else s for n, s in recipe.stages.items()}


def report(paper: Paper, runs: Path, dev: Path) -> Iterator[str]:
    """The tables in Markdown, from those models under `runs` that are trained. The plot is written there too."""
    gold = list(read(dev))

    @cache
    def predict(run: str, threshold: float | None, tagger: str | None) -> list[Document]:
        model = Folder(runs / run).model()
        for stage in model.stages if threshold else ():
            stage.spec = replace(stage.spec, thresholds=replace(stage.spec.thresholds, label=threshold))
        inputs = predict(tagger, None, None) if tagger else gold
        return list(model.pipe(inputs, entities="predict" if model.finds_entities else "given"))

    def score(row: Row) -> Counts:
        pairs = zip(gold, predict(row.run, row.threshold, row.tagger), strict=True)
        scorer = score_events if Folder(runs / row.run).spec.schema.events else score_entities
        counts = scorer(pair for pair in pairs if pair[0].id.startswith(row.ids))
        return (counts | group_counts(counts)).get(row.type, Counts()) if row.type else total(counts.values())

    yield paper.differences.strip()
    for title, rows in paper.tables.items():
        yield f"\n| {title} | precision | recall | F1 | the paper's F1 |\n|---|---|---|---|---|"
        for row in rows:
            ready = all(is_trained(runs / run) for run in (row.run, row.tagger) if run)
            ours = [f"{share:.2f}" for share in score(row).measures().values()] if ready else ["", "", "not run"]
            yield f"| {' | '.join([row.label, *ours])} | {row.paper:.2f} |"
    if curves := {label: run for label, run in paper.curves.items() if is_trained(runs / run)}:
        lines = {label: [(t, score(Row("", run, 0, t)).f1) for t in _THRESHOLDS] for label, run in curves.items()}
        write_bytes(runs / "threshold.svg", plot_lines(lines, "threshold", "F1").encode())
        yield "\n![Event F1 against the threshold](threshold.svg)"
