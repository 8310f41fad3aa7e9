"""Checks against the public corpora and the official scorers' counts. They need BIOSIFT_DATA."""

import csv
import random
import unicodedata
from dataclasses import replace as change
from functools import cache

import pytest
from msgspec.structs import astuple, replace

import biosift
from biosift.formats.reading import read_predictions
from biosift.labels.assemble import assemble_events
from biosift.labels.graph import count_triggers, gold_graphs
from biosift.labels.sentence import build_sentences
from biosift.labels.sequence import Task, decode_labels, encode_labels
from biosift.runtime.folder import Folder
from biosift.runtime.model import Model
from biosift.schema import infer_schema
from biosift.scoring.counts import Counts, total
from biosift.scoring.entities import score_concepts, score_entities
from biosift.scoring.events import group_counts, score_events
from biosift.text.sentences import sentence_bounds
from biosift.training.restore import restore

CORPORA = {"genia": "genia-2011", "pharmaconer": "pharmaconer"}


@cache
def split(data, model, name="dev"):
    return list(biosift.read(data / "corpora" / CORPORA[model] / name))


@cache
def submitted(data, model, name):
    gold = {doc.id: doc for doc in split(data, model)}
    return [(gold[doc.id], doc) for doc in read_predictions(data / "scoring" / name, gold)]


def expected(data, model):
    return list(csv.DictReader((data / f"scoring/{model}-expected.tsv").read_text().splitlines(), delimiter="\t"))


def event_f1(gold, predicted):
    return total(score_events(zip(gold, predicted, strict=True)).values()).f1


def entity_f1(gold, predicted):
    return total(score_entities(zip(gold, predicted, strict=True)).values()).f1


def test_event_counts_equal_the_official_scorers(data):
    @cache
    def scores(name, task, matching):
        counts = score_events(submitted(data, "genia", name), task=int(task), matching=matching)
        groups = dict(zip(("SVT-TOTAL", "EVT-TOTAL", "REG-TOTAL"), group_counts(counts).values(), strict=False))
        return counts | groups | dict.fromkeys(("ALL-TOTAL", "MOD-TOTAL"), total(counts.values()))

    rows = expected(data, "genia")
    assert rows
    for name, task, matching, kind, *counts in map(dict.values, rows):
        assert astuple(scores(name, task, matching).get(kind, Counts())) == tuple(map(int, counts)), (name, task, kind)


def test_entity_counts_equal_the_official_scorers(data):
    dropped, counted = expected(data, "pharmaconer")
    for row in dropped, counted:
        found = total(
            score_entities(submitted(data, "pharmaconer", row["predictions"]), unclear=row is counted).values()
        )
        assert found == Counts(*(int(row[key]) for key in ("gold", "matched", "predicted", "matched")))


@pytest.mark.parametrize(("coding", "least"), [("labels", 91), ("rules", 91), ("grouping", 94)])
def test_gold_events_survive_encoding(data, coding, least):
    train, dev = split(data, "genia", "train"), split(data, "genia")
    schema, triggers, tasks = infer_schema(train), count_triggers(train), [Task("d", False), Task("rh", True)]

    def recode(sentence, graph):
        if coding == "labels":
            return decode_labels(sentence, [(t, encode_labels(graph, len(sentence.words), t)) for t in tasks], schema)
        return graph if coding == "grouping" else change(graph, together=None)

    def through(doc):
        fitted = schema.restrict(doc, {})
        sentences = build_sentences(doc.text, sentence_bounds(fitted), fitted.entities, mask=True)
        graphs = map(recode, sentences, gold_graphs(fitted, sentences, triggers), strict=True)
        return assemble_events(fitted, zip(sentences, graphs, strict=True), schema)

    print(coding, f1 := event_f1(dev, map(through, dev)))
    assert f1 >= least


@pytest.mark.parametrize(("entities", "least"), [("given", 57), ("predict", 50)])
def test_genia_scores_the_same_in_the_trainer(data, genia, entities, least):
    dev, folder = split(data, "genia"), Folder("genia")
    restored = Model(folder.spec, [restore(folder, stage).stage() for stage in folder.spec.stages])
    shipped, again = (event_f1(dev, model.pipe(dev, entities=entities)) for model in (genia, restored))
    print(entities, shipped, again)
    assert shipped >= least
    assert again == pytest.approx(shipped, abs=0.3)


@pytest.mark.parametrize("name", CORPORA)
def test_dev_results_are_the_same_alone_and_in_any_order(data, name, request):
    model, dev = request.getfixturevalue(name), split(data, name)
    shuffled = random.Random(1).sample(dev, len(dev))
    alone = {doc.id: model(doc) for doc in dev}
    assert list(model.pipe(shuffled, workers=3)) == [alone[doc.id] for doc in shuffled]


def test_pharmaconer_scores(data, pharmaconer):
    dev = split(data, "pharmaconer")
    results = list(pharmaconer.pipe(dev))
    concepts = score_concepts(zip(dev, results, strict=True))
    assert (entity_f1(dev, results) >= 88.5, concepts.f1 >= 82, concepts.precision >= 95) == (True, True, True)


@pytest.mark.parametrize(
    "retype",
    [str.upper, lambda c: unicodedata.normalize("NFD", c), lambda c: unicodedata.normalize("NFD", c)[0]],
    ids=["capitals", "decomposed", "no accents"],
)
def test_retyped_notes_lose_little(data, pharmaconer, retype):
    def retyped(doc):
        parts = list(map(retype, doc.text))
        moved = [
            replace(e, start=len("".join(parts[: e.start])), end=len("".join(parts[: e.end]))) for e in doc.entities
        ]
        return replace(doc, text="".join(parts), entities=tuple(moved))

    dev = split(data, "pharmaconer")
    plain, changed = (entity_f1(docs, pharmaconer.pipe(docs)) for docs in (dev, list(map(retyped, dev))))
    print(plain, changed)
    assert changed >= plain - 2


def test_every_sample_file_extracts_with_no_option(cli, data):
    runs = {file.name: cli("extract", file) for file in data.glob("samples/*/*")}
    assert runs
    assert {name: run.err for name, run in runs.items() if run.status or '"start"' not in run.out} == {}
