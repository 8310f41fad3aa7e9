"""Trains one stage of a recipe."""

import hashlib
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice
from math import inf
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec
import torch
from msgspec.structs import replace

from biosift.document import Document
from biosift.errors import BiosiftError
from biosift.formats.reading import read
from biosift.labels.graph import count_triggers
from biosift.labels.sentence import Floats
from biosift.runtime.arrays import Arrays
from biosift.runtime.folder import Folder, bundled_models
from biosift.runtime.model import Model
from biosift.runtime.spec import FORMAT_VERSION, ModelSpec, Thresholds
from biosift.schema import Schema
from biosift.training.checkpoint import Progress
from biosift.training.dev import score_model, summed_span_f1
from biosift.training.distil import teach
from biosift.training.examples import Example, in_capitals, make_batches, make_examples
from biosift.training.loop import Batch, DevScores, Update, fit
from biosift.training.narrow import narrow
from biosift.training.network import Network
from biosift.training.prepare import Material, embed_strings, prepare
from biosift.training.recipe import Recipe, StageRecipe
from biosift.training.restore import restore
from biosift.training.transfer import blend, with_features

_MOST_PASSES = 10


@dataclass(frozen=True)
class Job:
    """What a recipe is trained on, and where."""

    train: Sequence[Document]
    dev: Sequence[Document] = ()
    data: Path = Path()
    """The folder in which the recipe's own corpora, vectors and language models are looked for."""
    device: str = "cpu"
    report: Callable[[Update], None] = lambda update: None
    schema: Schema | None = None
    """By default, what the annotations show."""

    def model(self, name: str) -> Folder:
        """A bundled one, or a folder under `data` or else as its path says."""
        return Folder(self.data / name if name not in bundled_models() and (self.data / name).is_dir() else name)


class Corpus(NamedTuple):
    """The documents of one model. A recipe's models share their encoders."""

    schema: Schema
    train: Sequence[Document]
    dev: Sequence[Document]


def train_stage(
    recipe: Recipe, name: str, corpora: Sequence[Corpus], job: Job, checkpoint: Path
) -> tuple[list[Network], Progress]:
    """A network for each corpus. The stage's `extra` corpora go to the first."""
    settings, bases, aliases = recipe.stages[name], [], {}
    if settings.start:
        folders = _for_each_corpus(job.model(settings.start), recipe)
        bases = [restore(folder, name) for folder in folders]
        aliases = folders[0].spec.aliases | {new: old for old, new in recipe.aliases.items()}
        settings = with_features(settings, bases[0].recipe)
    further = [list(read(job.data / extra.corpus)) for extra in settings.extra]
    materials = [
        Material(schema, [[schema.restrict(d, recipe.aliases) for d in own] for own in [train, *further * (i == 0)]])
        for i, (schema, train, _) in enumerate(corpora)
    ]
    torch.manual_seed(recipe.seed)
    prepared = prepare(settings, materials, job.data, bases, aliases)
    for network, examples in prepared:
        if not examples[0]:
            raise BiosiftError(f"the training documents have no sentence that the {name} stage can learn from")
        embed_strings(network.to(job.device), list(chain(*examples)))
    networks = [network for network, _ in prepared]
    if settings.feed_forward:
        narrow(networks, settings.feed_forward, [example.sentence for _, own in prepared for example in own[0]])
    taught = _taught(recipe, name, networks, job)
    # Thresholds and blending play no part in the updates, so a finished run can be exported again with others.
    updates = replace(settings, thresholds=Thresholds(), blend=0.0)
    identity = hashlib.sha256(msgspec.msgpack.encode((recipe.seed, updates, materials, taught)))
    for key in sorted(key for key in networks[0].arrays if "pool" not in key):  # safetensors loads in any order
        identity.update(bytes(networks[0].arrays[key]))
    scorers = [_scorer(network, own.dev, recipe) for network, own in zip(networks, corpora, strict=True) if own.dev]
    progress = fit(
        networks,
        list(_epochs(settings, prepared, taught, recipe.seed)),
        name=name,
        score=(lambda: DevScores(*map(fmean, zip(*(own() for own in scorers), strict=True)))) if scorers else None,
        seed=recipe.seed,
        checkpoint=checkpoint,
        fingerprint=identity.hexdigest(),
        report=job.report,
    )
    if bases and settings.blend:
        blend(bases, networks, aliases, settings.blend)
    return networks, progress


def _for_each_corpus(folder: Folder, recipe: Recipe) -> list[Folder]:
    """A model, then for each corpus under `also` its inner model of that name, or itself again."""
    return [folder, *(Folder(path) if (path := folder.path / other).is_dir() else folder for other in recipe.also)]


def _taught(recipe: Recipe, name: str, networks: Sequence[Network], job: Job) -> list[list[Example]]:
    """For each network, the examples that its teachers labelled, in a random order."""
    if not (distil := recipe.stages[name].distil):
        return [[] for _ in networks]

    def report(done: int) -> None:
        job.report(Update(f"{name}, labelling", done, distil.sentences, 1, 0.0))

    teachers = zip(*(_for_each_corpus(job.model(teacher), recipe) for teacher in distil.teachers), strict=True)
    found = [teach(distil, own, network, job.data, report) for own, network in zip(teachers, networks, strict=True)]
    return [random.Random(recipe.seed).sample(examples, len(examples)) for examples in found]


def _epochs(
    settings: StageRecipe,
    prepared: Sequence[tuple[Network, list[list[Example]]]],
    taught: Sequence[list[Example]],
    seed: int,
) -> Iterator[list[Batch]]:
    """An epoch goes over a small corpus several times, so that training has `least_steps`."""
    until, training = [None, *(extra.epochs for extra in settings.extra)], settings.training
    share = settings.distil.passes / training.epochs if settings.distil else 0
    supplies = [(cycle(own), round(share * len(own))) for own in taught]
    for epoch in range(training.epochs):
        chance = random.Random(f"{seed} {epoch}")
        batches: list[Batch] = []
        for _ in range(_MOST_PASSES):
            for (network, corpora), supply in zip(prepared, supplies, strict=True):
                examples = [e for own, last in zip(corpora, until, strict=False) if epoch < (last or inf) for e in own]
                examples += islice(*supply)
                if settings.capitals:
                    examples = [in_capitals(e) if chance.random() < settings.capitals else e for e in examples]
                batches += [(network, batch) for batch in make_batches(examples, training, chance)]
            if len(batches) * training.epochs >= training.least_steps:
                break
        chance.shuffle(batches)
        yield batches


def _scorer(network: Network, dev: Sequence[Document], whole: Recipe) -> Callable[[], DevScores]:
    recipe, schema = network.recipe, network.schema
    frozen: dict[tuple[str, bytes], dict[str, Floats]] = {}

    def run(graph: str, inputs: Arrays) -> dict[str, Floats]:
        """The language models don't learn, so they read the dev set once."""
        if not graph.startswith("strings"):
            return network.run(graph, inputs)
        if (key := (graph, inputs["characters"].tobytes())) not in frozen:
            frozen[key] = network.run(graph, inputs)
        return frozen[key]

    stage = network.stage(run)
    model = Model(ModelSpec(FORMAT_VERSION, "", schema, (), aliases=whole.aliases), [stage])
    stops_on_spans = recipe.training.patience and recipe.labels and not (recipe.pairs or recipe.strings)
    fitted = [schema.restrict(document, whole.aliases) for document in dev if stops_on_spans]
    examples = list(make_examples(fitted, recipe, schema, network.inputs, count_triggers(fitted)))

    def score() -> DevScores:
        *_, main = score_model(model, dev, ["predict" if recipe.tags else "given"]).values()
        return DevScores(main.f1, summed_span_f1(stage, examples) if stops_on_spans else main.f1)

    return score
