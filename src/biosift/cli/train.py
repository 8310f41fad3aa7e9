"""`check`, `train`, `search` and `reproduce`: from a corpus and a recipe to models."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec.structs import replace
from typer import Argument, Option

from biosift.cli.console import Failures, say, say_scores, training_progress
from biosift.errors import BiosiftError, InputError, needs_extra
from biosift.loading import Device
from biosift.view.terminal import printable

if TYPE_CHECKING:
    from biosift.training.check import CheckedCorpus
    from biosift.training.recipe import Recipe
    from biosift.training.stages import Job

RecipeName = Annotated[str, Argument(help="A TOML file, or a built-in recipe such as events, entities or beesl.")]
Train = Annotated[Path | None, Option(exists=True, help="The documents to learn from, unless the recipe names them.")]
Dev = Annotated[Path | None, Option(exists=True, help="Documents that choose the epoch. By default 15% of --train.")]
Data = Annotated[Path, Option(help="The folder of the corpora, vectors and language models that the recipe names.")]
Changes = Annotated[list[str] | None, Option("--set", help="Change a setting, as in events.training.epochs=3.")]
Encoder = Annotated[str | None, Option(help="A Hugging Face name or folder, in place of the recipe's transformer.")]
Start = Annotated[str | None, Option(help="A bundled model or a model folder to go on from, for a small corpus.")]
TrainDevice = Annotated[Device | None, Option(help="By default cuda, where there is a GPU.")]
Threads = Annotated[int | None, Option(min=1, help="By default one a core.")]


def check(corpus: Annotated[Path, Argument(exists=True, help="Annotated documents, such as a brat folder.")]) -> None:
    """Name each fault in a corpus, and each annotation that a model could not learn."""
    failures = Failures()
    _describe(_read(corpus, failures), print, None)
    failures.exit()


def train(
    recipe: RecipeName,
    output: Annotated[Path, Option("-o", "--output", help="The model folder to make, or a stopped run's.")],
    train: Train = None,
    dev: Dev = None,
    data: Data = Path(),
    changes: Changes = None,
    encoder: Encoder = None,
    start: Start = None,
    stage: Annotated[
        str | None, Option(help="Train only this stage. A run without it then finishes the model.")
    ] = None,
    keep_checkpoints: Annotated[bool, Option("--keep-checkpoints", help="To export again later.")] = False,
    device: TrainDevice = None,
    threads: Threads = None,
) -> None:
    """Train a model. A stopped run goes on when it is given again."""
    with needs_extra("train"):
        from biosift.training import train as trainer
        from biosift.training.recipe import read_recipe

    settings = read_recipe(recipe, _overrides(recipe, changes, encoder, start))
    with _job(settings, train, dev, data, device, threads) as job:
        if stage:
            return trainer.train_one_stage(settings, stage, job, output)
        specs = trainer.train(settings, job, output, keep_checkpoints=keep_checkpoints)
    for spec in specs:
        for name, scores in spec.scores.items():
            say_scores(f"{spec.name}: {name}" if len(specs) > 1 else name, scores)
    return say(f"Done. Use it with: biosift extract --model {output if output.parent.name else f'./{output}'}")


def search(
    recipe: RecipeName,
    output: Annotated[Path, Option("-o", "--output", help="A folder for the trials' models, or a stopped search's.")],
    train: Train = None,
    dev: Dev = None,
    trials: Annotated[int, Option(min=1, help="How many there are in the end, with those already done.")] = 20,
    data: Data = Path(),
    changes: Changes = None,
    encoder: Encoder = None,
    start: Start = None,
    device: TrainDevice = None,
    threads: Threads = None,
) -> None:
    """Try settings from the ranges in a recipe's search table, and name the best."""
    with needs_extra("train"):
        from biosift.training import search as searcher
        from biosift.training.recipe import read_recipe

    def describe(result: searcher.Result) -> str:
        return f"{result.folder}: dev F1 {result.f1:.2f} with {' '.join(f'--set {s!r}' for s in result.settings)}"

    overrides = _overrides(recipe, changes, encoder, start)
    with _job(read_recipe(recipe, overrides), train, dev, data, device, threads) as job:
        print(describe(searcher.search(recipe, overrides, job, output, trials, lambda result: say(describe(result)))))


def reproduce(
    paper: Annotated[Literal["events", "spanish"], Argument(help="BeeSL, or the Spanish tagger.")],
    output: Annotated[Path, Option("-o", "--output", help="A folder for the runs' models, or a stopped command's.")],
    only: Annotated[list[str] | None, Option(help="Train this run and not the others. May be repeated.")] = None,
    data: Data = Path(),
    changes: Changes = None,
    device: TrainDevice = None,
    threads: Threads = None,
) -> None:
    """Run a paper's experiments, and print its tables with our figures beside its own."""
    with needs_extra("train"):
        from biosift.training import needs, papers
        from biosift.training.loop import best_device, use_threads
        from biosift.training.stages import Job

    use_threads(threads)
    experiments = papers.read_paper(paper)
    recipes = experiments.recipes(only or (), changes or ())
    with training_progress() as report:
        job = Job((), (), data, device or best_device(), report)
        needs.make(needs.plan(recipes.values(), data), job, say)
        papers.train_runs(recipes, job, output, say)
    for line in papers.report(experiments, output, data / str(next(iter(recipes.values())).dev)):
        print(line)


def _overrides(recipe: str, changes: list[str] | None, encoder: str | None, start: str | None) -> list[str]:
    from biosift.runtime.folder import Folder
    from biosift.training.recipe import read_recipe

    stages = read_recipe(recipe, changes or ()).stages
    if encoder and start:
        raise BiosiftError("--start brings its own encoder. Leave out --encoder.")
    keys = [f"{name}.transformer.name" for name, stage in stages.items() if encoder and stage.transformer]
    keys += [f"{name}.start" for name in stages if start and name in Folder(start).spec.stages]
    if (encoder or start) and not keys:
        raise BiosiftError(f"the recipe has no {'transformer to replace' if encoder else f'stage that {start} has'}")
    return [*(changes or ()), *(f"{key}={json.dumps(encoder or start, ensure_ascii=False)}" for key in keys)]


def _read(source: Path, failures: Failures) -> CheckedCorpus:
    from biosift.training.check import CheckedCorpus

    corpus = CheckedCorpus(source, failures)
    if left_out := corpus.unannotated:
        say(f"note: {len(left_out)} texts have no annotation file and are left out, such as {left_out[0]}")
    return corpus


def _describe(corpus: CheckedCorpus, show: Callable[[str], None], most: int | None) -> None:
    schema, (scores, lost) = corpus.schema, corpus.limits()
    empty = sum(not (document.entities or document.events) for document in corpus.documents)
    lines = [
        f"{len(corpus.documents)} documents, {empty} of them with nothing marked; {len(schema.entities)} entity types "
        f"and {len(schema.events)} event types, from {corpus.configuration or 'the annotations'}"
    ]
    lists = {f"Can't be learned, but still scored: {cause}": places for cause, places in lost.items()}
    lists["Learned, though annotation.conf lacks the type or a role"] = corpus.undeclared()
    for heading, places in lists.items():
        lines += [f"{heading} ({len(places)})", *(f"  {place}" for place in places[:most])] * bool(places)
        lines += ["  `biosift check` lists the rest"] * (len(places[:most]) < len(places))
    lines += [f"{name}: the best F1 that the labels allow is {counts.f1:.2f}" for name, counts in scores.items()]
    show("\n".join(map(printable, lines)))


@contextmanager
def _job(
    recipe: Recipe, train: Path | None, dev: Path | None, data: Path, device: Device | None, threads: int | None
) -> Iterator[Job]:
    from biosift.training.loop import best_device, use_threads
    from biosift.training.needs import make, plan
    from biosift.training.stages import Job

    use_threads(threads)
    steps = plan(
        [replace(recipe, train=None if train else recipe.train, dev=None if train or dev else recipe.dev)], data
    )
    if not train:
        if not recipe.train:
            raise BiosiftError("give the annotated documents to learn from with --train")
        train, dev = data / recipe.train, dev or (data / recipe.dev if recipe.dev else None)
    failures = Failures()
    corpus, held = _read(train, failures), _read(dev, failures).documents if dev else []
    if failures.count:
        raise InputError("nothing was trained. Mend or remove the files named above.")
    _describe(corpus, say, 3)
    with training_progress() as report:
        job = Job(corpus.documents, held, data, device or best_device(), report, corpus.schema)
        make(steps, job, say)
        yield job
