"""From a recipe and a corpus to a model folder."""

import random
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace
from safetensors.numpy import save

from biosift.document import Document
from biosift.errors import BiosiftError
from biosift.formats.files import write_bytes
from biosift.formats.reading import read
from biosift.runtime.concepts import collect_concepts
from biosift.runtime.folder import MANIFEST, Folder
from biosift.runtime.model import EntitySource, Model
from biosift.runtime.spec import FORMAT_VERSION, ModelSpec
from biosift.schema import Schema, infer_schema
from biosift.training.card import render_card
from biosift.training.dev import score_model
from biosift.training.export import detach_encoder, export_graphs
from biosift.training.network import Network
from biosift.training.recipe import Recipe
from biosift.training.restore import require_device
from biosift.training.stages import Corpus, Job, train_stage

CHECKPOINTS = "biosift-checkpoints"  # a name that is surely ours, since the folder is deleted

_CARD = "README.md"


def is_trained(folder: Path) -> bool:
    """The card is written last."""
    return (folder / _CARD).is_file()


def train(recipe: Recipe, job: Job, output: Path, *, keep_checkpoints: bool = False) -> list[ModelSpec]:
    """Train every stage, from its checkpoint if `output` has one, then write the model there and score it.

    The models of the recipe's `also` corpora follow, each in a folder inside `output`.
    """
    corpora = _start(recipe, job, output)
    folders = [output, *(output / name for name in recipe.also)]
    progress, stages = {}, {}
    for name in recipe.stages:
        networks, progress[name] = train_stage(recipe, name, corpora, job, _checkpoint(output, name))
        stages[name] = networks[0].recipe
        for network, folder in zip(networks, folders, strict=True):
            for mark in MANIFEST, _CARD:  # so that a folder with files of two runs never passes for a model
                (folder / mark).unlink(missing_ok=True)
            _write_stage(network, folder, name, quantise=recipe.quantise, inner=folder != output)
    specs = []
    for corpus, folder in zip(corpora, folders, strict=True):
        inner = folder != output
        spec = ModelSpec(
            FORMAT_VERSION,
            folder.name if inner else recipe.name or output.resolve().name,
            corpus.schema,
            tuple(stages),
            (recipe.also[folder.name] if inner else recipe.card).description.strip(),
            *_terms(recipe, job),
            inner=inner,
            aliases=recipe.aliases,
            assertions=recipe.assertions,
            concepts=collect_concepts(corpus.train) if recipe.concepts else {},
            recipe=msgspec.to_builtins(stages),
        )
        _write_manifest(spec, folder)
        if corpus.dev:
            spec = replace(spec, scores=_dev_scores(Folder(folder).model(), corpus.dev))
            _write_manifest(spec, folder)
        write_bytes(folder / _CARD, render_card(spec, stages, corpus, recipe.seed, progress).encode())
        specs.append(spec)
    if not keep_checkpoints:
        shutil.rmtree(output / CHECKPOINTS)
    return specs


def train_one_stage(recipe: Recipe, name: str, job: Job, output: Path) -> None:
    """Leave only a checkpoint, so that stages can train side by side and `train` can then finish the model."""
    if name not in recipe.stages:
        raise BiosiftError(f"the recipe has no stage {name!r}: choose from {', '.join(recipe.stages)}")
    train_stage(recipe, name, _start(recipe, job, output), job, _checkpoint(output, name))


def _checkpoint(output: Path, stage: str) -> Path:
    return output / CHECKPOINTS / f"{stage}.safetensors"


def _start(recipe: Recipe, job: Job, output: Path) -> list[Corpus]:
    """Refuse now whatever would otherwise fail after an hour of training."""
    require_device(job.device)
    if output.exists() and not (output / CHECKPOINTS).is_dir() and (output.is_file() or any(output.iterdir())):
        raise BiosiftError(f"{output} is in use, and holds no run to resume. Choose a new folder, or delete it.")
    _terms(recipe, job)
    corpora = [_corpus(recipe, job.train, job.dev, recipe.schema or job.schema)]
    for other in recipe.also.values():
        dev = list(read(job.data / other.dev)) if other.dev else []
        corpora.append(_corpus(recipe, list(read(job.data / other.train)), dev, None))
    (output / CHECKPOINTS).mkdir(parents=True, exist_ok=True)
    return corpora


def _corpus(recipe: Recipe, train: Sequence[Document], dev: Sequence[Document], schema: Schema | None) -> Corpus:
    schema = schema or infer_schema(train)
    schema = schema if recipe.events else Schema(schema.entities)
    schema = schema if recipe.sites else schema.without_secondary()
    if not schema.entities or (recipe.events and not schema.events):
        lacking = "events: try the recipe `entities`" if schema.entities else "entities"
        raise BiosiftError(f"the training documents have no {lacking}")
    texts = dict.fromkeys(document.text for document in train if document.text.strip())
    if not dev:
        held = set(random.Random(recipe.seed).sample(list(texts), round(recipe.dev_share * len(texts))))
        return Corpus(schema, [d for d in train if d.text not in held], [d for d in train if d.text in held])
    if all(document.text in texts for document in dev):
        raise BiosiftError("every dev document is also a training document, so its scores would mean nothing")
    return Corpus(schema, train, dev)


def _terms(recipe: Recipe, job: Job) -> tuple[str, tuple[str, ...]]:
    """The licence and the sources, with those of the models that the stages learn from."""
    bases = [job.model(name).spec for name in dict.fromkeys(n for s in recipe.stages.values() for n in s.models)]
    own = recipe.card.licence.strip()
    licences = dict.fromkeys(
        b.licence.removeprefix(own).strip()
        if b.licence.startswith(own)
        else f"It learned from `{b.name}`, whose terms are: {b.licence}"
        for b in bases
    )
    sources = dict.fromkeys([*recipe.card.sources, *(source for base in bases for source in base.sources)])
    return "\n\n".join(filter(None, [own, *licences])), tuple(sources)


def _write_stage(network: Network, output: Path, name: str, *, quantise: bool, inner: bool) -> None:
    graphs = export_graphs(network, quantise=quantise)
    arrays = {**network.arrays, **(detach_encoder(graphs["words"]) if network.spec.shared else {})}
    write_bytes(output / f"{name}.json", msgspec.json.encode(network.spec))
    if arrays and not inner:
        write_bytes(output / f"{name}.safetensors", save(arrays))
    for graph, model in graphs.items():
        write_bytes(output / f"{name}.{graph}.onnx", model.SerializeToString())


def _write_manifest(spec: ModelSpec, output: Path) -> None:
    write_bytes(output / MANIFEST, msgspec.json.format(msgspec.json.encode(spec)) + b"\n")


def _dev_scores(model: Model, dev: Sequence[Document]) -> dict[str, dict[str, float]]:
    usable: dict[EntitySource, bool] = {"predict": model.finds_entities, "given": model.finds_events}
    scores = score_model(model, dev, [source for source in usable if usable[source]])
    return {name: counts.measures() for name, counts in scores.items()}
