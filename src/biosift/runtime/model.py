"""A model: text in, entities and events out."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Literal, get_args

from msgspec.structs import replace

from biosift.document import Document, Entity, Span
from biosift.errors import BiosiftError
from biosift.labels.assemble import assemble_events
from biosift.labels.graph import Graph
from biosift.labels.sentence import Sentence, build_sentences
from biosift.runtime.assertions import Assertions
from biosift.runtime.concepts import Linker
from biosift.runtime.spec import ModelSpec
from biosift.runtime.stage import Stage
from biosift.text.sentences import sentence_bounds
from biosift.text.windows import chunks, in_order

EntitySource = Literal["predict", "given"]

_CHUNK = 40_000  # characters that one worker annotates together
_GPU_CHUNK = 400_000
_MOST_WORKERS = 8  # by default; more threads only queue for the interpreter


class Model:
    """What `biosift.load` returns. One model serves any number of threads."""

    def __init__(self, spec: ModelSpec, stages: Sequence[Stage], terms: Mapping[str, str] | None = None) -> None:
        self.name = spec.name
        self.schema = spec.schema
        self.stages = stages
        self.finds_entities = any(stage.spec.tags for stage in stages)
        self.finds_events = any(stage.spec.finds_events for stage in stages)
        self.linker = Linker(spec.concepts, terms or {}) if spec.concepts or terms else None
        self._assertions = Assertions(spec.assertions) if spec.assertions else None
        names = spec.aliases | {kind: kind for kind in spec.schema.entities}
        self._types = {name.casefold(): kind for name, kind in names.items() if kind in spec.schema.entities}

    def __repr__(self) -> str:
        return f"Model({self.name!r}, entities={list(self.schema.entities)}, events={list(self.schema.events)})"

    def __call__(self, text: str | Document, *, entities: EntitySource = "predict") -> Document:
        """One annotated document. With `entities="given"`, the document's own entities are kept and used."""
        return self._annotate([_document(text)], given=self._given(entities))[0]

    def pipe(
        self, texts: Iterable[str | Document], *, entities: EntitySource = "predict", workers: int | None = None
    ) -> Iterator[Document]:
        """As calling the model on each text, but faster. It reads only a little ahead, and keeps the order."""
        if isinstance(texts, str):
            raise TypeError("pipe takes many texts. For one, call the model itself.")
        workers = min(_MOST_WORKERS, cores()) if workers is None else workers
        return self._stream(map(_document, texts), self._given(entities), workers)

    def entity_type(self, name: str) -> str | None:
        """The model's own type that a given entity of this type counts as."""
        return self._types.get(name.casefold())

    def _given(self, source: EntitySource) -> bool:
        if source not in get_args(EntitySource):
            raise BiosiftError(f'entities is "predict" or "given", not {source!r}')
        if source == "predict" and not self.finds_entities:
            raise BiosiftError(f"{self.name} has no entity tagger: give it entities, and say so with --entities given")
        return source == "given"

    def _stream(self, documents: Iterable[Document], given: bool, workers: int) -> Iterator[Document]:
        blocks = document_chunks(documents, _GPU_CHUNK) if self.stages[0].gpu else tapered_chunks(documents, workers)
        with ThreadPoolExecutor(workers) as pool:
            futures = (pool.submit(self._annotate, block, given=given) for block in blocks)
            yield from chain.from_iterable(in_order(futures, 2 * workers))

    def _annotate(self, documents: list[Document], *, given: bool) -> list[Document]:
        documents = [self._blank(document, given=given) for document in documents]
        for stage in self.stages:
            tag = not given and stage.spec.tags is not None
            if not tag and not stage.spec.finds_events:
                continue
            sentences = [self._sentences(document, stage, tag=tag) for document in documents]
            graphs = stage(sentences, tag=tag)
            for number, own in enumerate(sentences):
                document, results = documents[number], list(zip(own, graphs, strict=False))
                if tag:
                    document = replace(document, entities=_name_entities(document.text, results))
                if stage.spec.finds_events:
                    document = assemble_events(document, results, self.schema)
                documents[number] = document
        if self.linker:
            documents = [replace(document, entities=self.linker(document)) for document in documents]
        if self._assertions:
            documents = [replace(document, entities=self._assertions(document)) for document in documents]
        return documents

    def _blank(self, document: Document, *, given: bool) -> Document:
        """The input without the annotations that are to be predicted, or that rest on those."""
        own = (entity for entity in document.entities if given and not entity.secondary)
        entities = tuple(replace(e, text=e.text or document.text[e.start : e.end]) for e in own)
        kept = {entity.id for entity in entities}
        document = replace(
            document,
            entities=entities,
            events=(),
            sentences=(),
            equivalences=tuple(group for group in document.equivalences if kept.issuperset(group)),
            relations=tuple(r for r in document.relations if kept.issuperset(a.ref for a in r.arguments)),
            model=self.name,
        )
        document.check()
        return replace(document, sentences=tuple(Span(*bounds) for bounds in sentence_bounds(document)))

    def _sentences(self, document: Document, stage: Stage, *, tag: bool) -> list[Sentence]:
        entities = [replace(e, type=kind) for e in document.entities if (kind := self.entity_type(e.type))]
        bounds = [(span.start, span.end) for span in document.sentences]
        needed = not tag and self.schema.needs_entities
        return build_sentences(document.text, bounds, entities, mask=stage.spec.mask_entities, need_entity=needed)


def cores() -> int:
    """Those that this process may use, which a batch system can make fewer than the machine has."""
    return os.process_cpu_count() or 1


def document_chunks[T](items: Iterable[T], limit: int = _CHUNK) -> Iterator[list[T]]:
    return chunks(items, lambda item: len(item.text) + 50 if isinstance(item, Document) else 50, limit)


def tapered_chunks(documents: Iterable[Document], workers: int) -> Iterator[list[Document]]:
    """Chunks, of which the last are small, so that the workers end together and all share a short input."""
    held: deque[list[Document]] = deque()
    for chunk in document_chunks(documents):
        held.append(chunk)
        if len(held) > 2 * (workers - 1):
            yield held.popleft()
    yield from document_chunks(chain(*held), _CHUNK // 4)


def _document(item: str | Document) -> Document:
    if not isinstance(item, str | Document):
        raise TypeError(f"a model takes a str or a Document, not {type(item).__name__}")
    return Document(text=item) if isinstance(item, str) else item


def _name_entities(text: str, results: Iterable[tuple[Sentence, Graph]]) -> tuple[Entity, ...]:
    entities: list[Entity] = []
    for sentence, graph in results:
        for i, node in enumerate(sentence.entities):
            start, end = sentence.offsets(node)
            name = f"T{len(entities) + 1}"
            entities.append(Entity(name, node.type, start, end, text[start:end], round(node.score, 4)))
            graph.nodes[i] = node._replace(entity=name)
    return tuple(entities)
