"""What a recipe needs under the data folder, and making those embeddings and models that are not there yet."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from biosift.errors import BiosiftError, fail
from biosift.formats.reading import list_files, read
from biosift.runtime.folder import bundled_models
from biosift.training import vectors
from biosift.training.check import CheckedCorpus
from biosift.training.corpus import read_sentences
from biosift.training.language_model import train_language_model
from biosift.training.loop import Update
from biosift.training.recipe import Embeddings, Recipe, built_in_recipes, read_recipe
from biosift.training.stages import Job
from biosift.training.train import is_trained, train

_VECTORS = {"fasttext": vectors.train_fasttext, "wang2vec": vectors.train_wang2vec, "bpe": vectors.train_byte_pairs}


def plan(recipes: Iterable[Recipe], data: Path) -> dict[str, Recipe | Embeddings]:
    """What must be made first, in order. It is an error if anything is missing that can't be made."""
    steps = dict(step for recipe in recipes for step in _missing(recipe, data))
    if missing := sorted(name for name, step in steps.items() if step is None):
        raise BiosiftError(f"the recipe needs {', '.join(missing)}, which {data} lacks. Say where with --data.")
    return {name: step for name, step in steps.items() if step}


def make(steps: Mapping[str, Recipe | Embeddings], job: Job, announce: Callable[[str], None]) -> None:
    for name, step in steps.items():
        announce(f"First making {job.data / name}")
        if isinstance(step, Embeddings):
            files = [file for source in step.text for file in list_files(job.data / source)]
            train_embeddings(step, files, job.data / name, job.device, job.report)
        else:
            train(step, own_job(step, job), job.data / name)


def own_job(recipe: Recipe, job: Job) -> Job:
    """The job, on the corpus that the recipe names."""
    corpus = CheckedCorpus(job.data / str(recipe.train), fail)
    dev = list(read(job.data / recipe.dev)) if recipe.dev else []
    return replace(job, train=corpus.documents, dev=dev, schema=corpus.schema)


def train_embeddings(
    settings: Embeddings, files: list[Path], output: Path, device: str, report: Callable[[Update], None]
) -> None:
    text, kind = partial(read_sentences, files, fail), settings.kind
    if kind in _VECTORS:
        size, words, epochs = settings.size or 300, settings.words or 100_000, settings.epochs or 10
        _VECTORS[kind](text, output, vectors.Options(size, words, epochs, torch.get_num_threads(), report))
    else:
        size, epochs, backward = settings.size or 512, settings.epochs or 1, kind == "backward-lm"
        train_language_model(text, output, backward=backward, size=size, epochs=epochs, device=device, report=report)


def _missing(recipe: Recipe, data: Path) -> Iterator[tuple[str, Recipe | Embeddings | None]]:
    """Each missing thing with the way to make it, after those that it needs in turn."""
    for name in _files(recipe):
        if not (data / name).exists():
            step = recipe.embeddings.get(name)
            yield from ((text, None) for text in (step.text if step else ()) if not (data / text).exists())
            yield name, step
    for name in (name for stage in recipe.stages.values() for name in stage.models):
        wanted = name in built_in_recipes().keys() - bundled_models() and not is_trained(data / name)
        if wanted and (own := read_recipe(name)).train:
            yield from _missing(own, data)
            yield name, own


def _files(recipe: Recipe) -> Iterator[str]:
    yield from filter(None, [recipe.train, recipe.dev])
    yield from (name for other in recipe.also.values() for name in (other.train, other.dev) if name)
    for stage in recipe.stages.values():
        yield from (extra.corpus for extra in stage.extra)
        yield from stage.distil.text if stage.distil else ()
        if not stage.start:
            yield from (*stage.words.vectors, *stage.words.terms) if stage.words else ()
            yield from stage.strings.models if stage.strings else ()
            yield from filter(None, [stage.transformer and stage.transformer.vocabulary])
