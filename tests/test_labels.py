from collections import Counter
from dataclasses import replace as change
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from biosift.labels.assemble import assemble_events
from biosift.labels.graph import Edge, Graph, gold_graphs
from biosift.labels.lexicon import Lexicon, collect_names
from biosift.labels.sentence import Node, Sentence, build_sentences
from biosift.labels.sequence import Task, decode_labels, encode_labels
from biosift.labels.tags import Tags
from biosift.text.sentences import sentence_bounds
from builders import SCHEMA, document, outline

NESTED = document(
    "[IL-1] and [IL-6] turn on [CRP] expression, and [A] binds [B].",
    "Expression/expression Theme:T3",
    "Increase/turn~on Theme:E1 Cause:T1",
    "Increase/turn~on Theme:E1 Cause:T2",
    "Binding/binds Theme:T4 Theme:T5",
)
SPLITS = [["drh"], ["d", "rh"], ["dr", "h"], ["dh", "r"], ["d", "r", "h"]]


def gold(doc):
    (sentence,) = build_sentences(doc.text, sentence_bounds(doc), doc.entities, mask=True)
    return sentence, gold_graphs(doc, [sentence], Counter())[0]


def assembled(doc, sentence, graph):
    return assemble_events(doc, [(sentence, graph)], SCHEMA)


def through_labels(doc, parts, multi_label):
    sentence, graph = gold(doc)
    tasks = [Task(part, multi_label) for part in parts]
    labels = [(task, encode_labels(graph, len(sentence.words), task)) for task in tasks]
    return assembled(doc, sentence, decode_labels(sentence, labels, SCHEMA))


def test_labels_name_each_head_by_type_and_relative_position():
    doc = document("[A] binds [B] and joins [C].", "Binding/binds Theme:T1 Theme:T2", "Binding/joins Theme:T1 Theme:T3")
    sentence, graph = gold(doc)
    assert sentence.words[:3] == ["[Protein]", "binds", "[Protein]"]
    labels = encode_labels(graph, len(sentence.words), Task("rh", True))
    assert [list(labels[word]) for word in (0, 2)] == [["Theme Binding+1", "Theme Binding+2"], ["Theme Binding-1"]]


@pytest.mark.parametrize("parts", SPLITS)
@pytest.mark.parametrize("multi_label", [False, True])
def test_every_task_split_decodes_to_the_events(parts, multi_label):
    assert outline(through_labels(NESTED, parts, multi_label)) == outline(NESTED)


def test_one_word_can_trigger_two_types():
    doc = document("[A] overexpression.", "Expression/overexpression Theme:T1", "Increase/overexpression Theme:E1")
    assert outline(through_labels(doc, ["d", "rh"], True)) == outline(doc)


def test_the_extra_part_carries_negation():
    doc = document("No [A] expression.", "Expression/expression Theme:T1 negated")
    assert outline(through_labels(doc, ["d", "rh", "m"], True)) == ["not Expression(Theme=A)"]


def test_a_role_without_a_head_is_dropped():
    sentence, graph = gold(NESTED)
    labels = {part: encode_labels(graph, len(sentence.words), Task(part, True)) for part in "drh"}
    labels["h"] = [{"": 1.0} for _ in sentence.words]
    assert not decode_labels(sentence, [(Task(part, True), labels[part]) for part in "drh"], SCHEMA).edges


@pytest.mark.parametrize(("threshold", "wanted"), [(0.5, [["a", "b"], ["c"]]), (1.0, [["b"], ["c"]])])
def test_threshold_falls_back_on_the_best_label(threshold, wanted):
    scores = np.array([[0.6, 0.9, 0.1], [0.1, 0.2, 0.3]])
    assert list(map(list, Task("rh", True, ("a", "b", "c")).choose(scores, threshold))) == wanted


def test_grouping_holds_what_the_rules_cannot():
    doc = document("[A], [B] and [C] form a complex.", "Binding/complex Theme:T1 Theme:T2 Theme:T3")
    sentence, graph = gold(doc)
    assert outline(assembled(doc, sentence, graph)) == outline(doc)
    assert len(assembled(doc, sentence, change(graph, together=None)).events) == 3


@given(
    st.lists(st.sampled_from(list(SCHEMA.events)), min_size=5, max_size=5),
    st.sets(st.tuples(st.integers(2, 6), st.integers(0, 6), st.sampled_from(["Theme", "Cause"])), max_size=14),
)
def test_any_graph_assembles_into_valid_events(kinds, links):
    doc = document("[A] [B] c d e f g")
    doc = replace(doc, entities=(replace(doc.entities[0], id="E1"), doc.entities[1]))
    sentence, _ = gold(doc)
    nodes = [*sentence.entities, *(Node(kind, i, i + 1, i) for i, kind in enumerate(kinds, 2))]
    result = assembled(doc, sentence, Graph(nodes, [Edge(*link) for link in sorted(links)]))
    result.check()
    assert SCHEMA.restrict(result, {}).events == tuple(result.inner_first())


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 1000))
def test_the_best_valid_tags_and_their_probabilities(scheme, lengths, seed):
    tags, chance = Tags(["X"], scheme), np.random.default_rng(seed)
    scores = -chance.random((sum(lengths), len(tags.labels)), dtype=np.float32)
    moves = chance.random((len(tags.labels),) * 2, dtype=np.float32) + tags.barred
    found = tags.decode(scores[:, None], np.array(lengths), moves - tags.barred)
    for own, nodes in zip(np.split(scores, np.cumsum(lengths)[:-1]), found, strict=False):

        def total(path, own=own):
            return own[range(len(path)), path].sum() + moves[[0, *path], [*path, 0]].sum()

        paths = np.array(list(product(range(len(tags.labels)), repeat=len(own))))
        totals = np.array(list(map(total, paths)))
        chosen = tags.encode(Sentence([], [""] * len(own), nodes))[0]
        assert total(chosen) == pytest.approx(totals.max(), abs=1e-4)
        shares = np.exp(totals) @ (paths == chosen) / np.exp(totals).sum()
        assert [n.score for n in nodes] == pytest.approx([shares[n.first : n.stop].min() for n in nodes], abs=1e-4)


def test_the_lexicon_adds_only_names_that_are_nearly_always_mentions():
    def sentence(marked):
        doc = document(marked)
        return build_sentences(doc.text, [(0, len(doc.text))], doc.entities, mask=False)[0]

    corpus = ["[Folic acid] and [CAT] rose.", "Less [folic acid], no [iron].", "An iron will, in an iron cat."]
    lexicon = Lexicon(collect_names(list(map(sentence, corpus))))
    probe = sentence("The cat had FOLIC acid, iron, [CAT 2], CAT and folic")
    found = lexicon.complete(probe.words, probe.entities)
    assert [" ".join(probe.words[node.first : node.stop]) for node in found] == ["FOLIC acid", "CAT 2", "CAT"]
