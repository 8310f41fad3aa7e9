"""The bundled models, through the library."""

import shutil
import unicodedata
from itertools import count, islice

import onnx
import pytest
from msgspec.structs import replace
from onnx.numpy_helper import to_array

import biosift
from biosift import BiosiftError
from biosift.runtime.folder import BUNDLED, Folder
from builders import document, outline

SENTENCE = "IL-4 induces the phosphorylation of STAT6."
EVENTS = ["Phosphorylation(Theme=STAT6)", "Positive_regulation(Cause=IL-4, Theme=Phosphorylation(Theme=STAT6))"]
NOTE = "Se pautó amoxicilina y ácido fólico, con creatinina normal."


def names(doc):
    doc.check()
    return [entity.text for entity in doc.entities]


def test_nested_events_from_raw_text(genia):
    doc = genia(SENTENCE)
    assert (names(doc), outline(doc), doc.model) == (["IL-4", "STAT6"], EVENTS, "genia")


def test_negation_and_speculation(genia):
    events = genia("IL-6 did not induce SOCS3 expression. We examined whether TRAF2 binds CD40.").events
    assert [(e.type, e.negated, e.speculated) for e in events] == [
        ("Gene_expression", False, False),
        ("Positive_regulation", True, False),
        ("Binding", False, True),
    ]


def test_given_entities_keep_their_ids_and_the_inputs_events_are_not_read(genia):
    doc = document("[Foo] induces the phosphorylation of [Bar] by [zinc].", "Binding/by Theme:T1", kind="gene")
    first, second, third = doc.entities
    doc = replace(doc, entities=(replace(first, id="E1", concept="42"), second, replace(third, type="Chemical")))
    result = genia(doc, entities="given")
    assert result.entities == doc.entities
    assert outline(result) == [event.replace("IL-4", "Foo").replace("STAT6", "Bar") for event in EVENTS]
    assert result == genia(replace(doc, events=()), entities="given")


@pytest.mark.parametrize(
    "prefix", ["\ufeff", "💊 Results\r\n\r\n", "ACGT" * 5000 + ". ", "and so on, " * 600 + "while "]
)
def test_offsets_hold_and_nothing_is_cut_off(genia, prefix):
    doc = genia(prefix + SENTENCE)
    assert (names(doc)[-2:], outline(doc)) == (["IL-4", "STAT6"], EVENTS)


def test_greek_letters_are_found_as_their_names_are(genia):
    assert [names(genia(f"{name} expression rose.")) for name in ("TNF-α", "TNF-alpha")] == [["TNF-α"], ["TNF-alpha"]]


def test_empty_documents(genia):
    results = genia.pipe(["", " \n", SENTENCE, "\u200b"])
    assert [len(doc.entities) for doc in results] == [0, 0, 2, 0]
    assert not list(genia.pipe([]))


@pytest.mark.parametrize(("name", "text"), [("genia", SENTENCE), ("pharmaconer", NOTE)])
def test_a_result_depends_on_its_document_alone(name, text, request):
    model = request.getfixturevalue(name)
    texts = [f"{'Then ' * (n % 7)}{text} {text[n % 30 :]}" for n in range(90)]
    alone = list(map(model, texts))
    assert list(model.pipe(texts * 8, workers=3)) == alone * 8
    assert list(model.pipe(texts[::-1], workers=1)) == alone[::-1]


def test_pipe_is_lazy(genia):
    endless = (f"Sample {n} was washed." for n in count())
    assert [doc.text for doc in islice(genia.pipe(endless, workers=1), 2)] == [
        f"Sample {n} was washed." for n in (0, 1)
    ]


@pytest.mark.parametrize(
    "change",
    [str, str.upper, lambda s: unicodedata.normalize("NFD", s), lambda s: s.replace("o f", "o\nf").replace("ó", "o")],
)
def test_spanish_mentions_and_codes_however_they_are_typed(pharmaconer, change):
    doc = pharmaconer(change(NOTE))
    assert names(doc) == list(map(change, ["amoxicilina", "ácido fólico", "creatinina"]))
    assert [e.concept for e in doc.entities] == [e.concept for e in pharmaconer(NOTE).entities if e.concept]


def test_a_mention_is_whole_at_any_window_edge(pharmaconer):
    texts = [f"{'y sigue bien ' * 60}{'y ' * shift}con ácido fólico{' y sigue bien' * 60}" for shift in range(0, 90, 2)]
    assert {tuple(names(doc)) for doc in pharmaconer.pipe(texts)} == {("ácido fólico",)}


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.json", b'{"version": 99}', "newer biosift"),
        ("entities.words.onnx", b"", "entities.words.onnx"),
        ("entities.safetensors", b"cut", "entities.safetensors"),
    ],
)
def test_a_damaged_folder_is_named(file, content, message, tmp_path):
    shutil.copytree(BUNDLED / "pharmaconer", tmp_path / "model")
    (tmp_path / "model" / file).write_bytes(content)
    with pytest.raises(BiosiftError, match=message):
        biosift.load(tmp_path / "model")


def test_integer_products_cannot_overflow_without_vnni():
    folder = Folder("genia-large")
    graph = onnx.load_from_string(folder.read("events.words.onnx")).graph
    stored = {w.name: to_array(w) for w in graph.initializer if w.raw_data} | dict(folder.stage("events")[1])
    weights = [w for key, w in stored.items() if ".encoder.layer." in key and w.dtype == "int8"]
    assert 2 * 255 * max(int(abs(w).max()) for w in weights) < 2**15
