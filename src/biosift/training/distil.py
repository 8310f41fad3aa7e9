"""Has teachers label plain text, for a stage to learn from as well as from its corpus."""

import hashlib
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, compress
from math import log
from operator import attrgetter, ne
from pathlib import Path

import msgspec
import torch
from msgspec.structs import replace

from biosift.document import Document
from biosift.errors import BiosiftError, fail
from biosift.formats.files import write_bytes
from biosift.formats.reading import list_files
from biosift.labels.graph import Graph
from biosift.labels.sentence import Sentence
from biosift.runtime.folder import Folder
from biosift.runtime.model import Model
from biosift.runtime.spec import Thresholds
from biosift.runtime.stage import Stage
from biosift.text.windows import chunks, in_order
from biosift.training.committee import Committee
from biosift.training.corpus import read_texts
from biosift.training.examples import Example, training_sentences
from biosift.training.loop import half_precision
from biosift.training.network import Network
from biosift.training.recipe import Distil
from biosift.training.restore import gpu_model

_CACHE = "biosift-labelled"
_SHARD = 400_000  # characters that are labelled and stored together
_LONGEST = 100  # words. A longer "sentence" is mostly a table or a list.
_LIKELY = 0.3
# Low enough for a graph to carry nearly all of the teachers' probability.
_SOFT = Thresholds(trigger=0.03, argument=0.02, group=0, alone=0, negation=0, speculation=0)

Labelled = list[tuple[list[str], Graph]]


def teach(
    settings: Distil, teachers: Sequence[Folder], student: Network, data: Path, report: Callable[[int], None]
) -> list[Example]:
    """The text's first `settings.sentences` examples. Labels are kept under `data`, for other runs and students."""
    label = _labeller(teachers, student, settings.doubt)
    identity = [t.fingerprint() for t in teachers], student.spec.pairs, student.recipe.mask_entities, settings.doubt

    def cached(texts: list[str]) -> Labelled:
        path = data / _CACHE / f"{hashlib.sha256(msgspec.json.encode((identity, texts))).hexdigest()}.msgpack"
        if not path.exists():
            write_bytes(path, msgspec.msgpack.encode(label(texts)))
        return msgspec.msgpack.decode(path.read_bytes(), type=Labelled)

    examples: list[Example] = []
    threads = torch.get_num_threads()
    shards = chunks(_paragraphs(data / name for name in settings.text), len, _SHARD)
    with ThreadPoolExecutor(threads) as pool:
        for shard in in_order((pool.submit(cached, texts) for texts in shards), threads):
            examples += filter(None, (_example(words, graph, student) for words, graph in shard))
            report(len(examples))
            if len(examples) >= settings.sentences:
                pool.shutdown(cancel_futures=True)
                break
    if not examples:
        raise BiosiftError(f"the teachers found no sentence to label in {', '.join(settings.text)}")
    return examples[: settings.sentences]


def _paragraphs(sources: Iterable[Path]) -> Iterator[str]:
    """Each source's in a fixed random order, so that a part of them is a fair sample."""
    for source in sources:
        lines = list(dict.fromkeys(chain.from_iterable(map(str.splitlines, read_texts(list_files(source), fail)))))
        random.Random(0).shuffle(lines)
        yield from lines


def _labeller(teachers: Sequence[Folder], student: Network, doubt: float) -> Callable[[list[str]], Labelled]:
    schema, recipe, device = student.schema, student.recipe, student.device.type
    for spec in (teacher.spec for teacher in teachers):
        kinds = attrgetter("types" if recipe.pairs and spec.schema.events else "entities")
        if set(kinds(spec.schema)) != set(kinds(schema)):
            raise BiosiftError(f"the teacher {spec.name} has other types than the corpus")
    models = map(Folder.model if device == "cpu" else gpu_model, teachers)
    stages = [stage for model in models for stage in model.stages]
    taggers = [stage for stage in stages if stage.spec.tags]
    linkers = [stage for stage in stages if stage.spec.pairs and stage.spec.mask_entities == recipe.mask_entities]
    if not taggers or (recipe.pairs and not linkers):
        raise BiosiftError(f"no teacher has {'pairs, masked as this stage is' if taggers else 'an entity tagger'}")
    tag_judge = Committee(taggers, taggers[0].spec.thresholds)
    tagger = Model(replace(teachers[0].spec, schema=taggers[0].schema, assertions=None, concepts={}), [tag_judge])
    if recipe.pairs:
        judge, doubted = Committee(linkers, _SOFT), partial(_doubted_events, linkers[0])
    else:
        judge, doubted = tag_judge, partial(_doubted_tags, taggers[0])

    def label(texts: list[str]) -> Labelled:
        documents = tagger.pipe(texts, workers=1) if recipe.pairs else (Document(text=text) for text in texts)
        sentences = [s for d in documents for s in training_sentences(d, recipe, schema) if len(s.words) <= _LONGEST]
        with half_precision(device):
            sentences = list(compress(sentences, doubted(sentences, doubt))) if doubt else sentences
            graphs = list(judge([sentences], tag=not recipe.pairs))
        return [(sentence.words, graph) for sentence, graph in zip(sentences, graphs, strict=True)]

    return label


def _doubted_events(stage: Stage, sentences: list[Sentence], doubt: float) -> Iterator[bool]:
    """Whether a trigger or an argument of each has this chance of being wrong."""
    for graph in Committee([stage], _SOFT)([sentences], tag=False):
        triggers = [min(node.score, 1 - node.score) for node in graph.nodes if node.entity is None]
        arguments = [min(edge.score, 1 - edge.score) * graph.nodes[edge.head].score for edge in graph.edges]
        yield max(triggers + arguments, default=0) >= doubt


def _doubted_tags(stage: Stage, sentences: list[Sentence], doubt: float) -> Iterator[bool]:
    """Whether the tags of each change when the odds of an entity are moved that far, down and up."""
    few, many = (
        [[node[:3] for node in graph.nodes] for graph in Committee([stage], limits)([sentences], tag=True)]
        for limits in (Thresholds(outside_penalty=sign * log(doubt / (1 - doubt))) for sign in (1, -1))
    )
    return map(ne, few, many, strict=True)


def _example(words: list[str], graph: Graph, student: Network) -> Example | None:
    sizes = student.inputs.sizes(words)
    sentence = Sentence([], words, [node for node in graph.nodes if node.entity is not None])
    empty = not any(edge.score >= _LIKELY for edge in graph.edges) if student.spec.pairs else not graph.nodes
    return Example(sentence, graph, sum(sizes), empty) if len(student.inputs.windows(sizes)) == 1 else None
