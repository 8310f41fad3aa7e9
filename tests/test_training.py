"""Tiny networks on a toy corpus, through the whole of train, save, load and predict."""

import json
import re
import shutil

import numpy as np
import pytest
import torch
from lxml import etree
from msgspec.structs import replace
from transformers import BertConfig, BertModel, BertTokenizer

import biosift
from biosift import BiosiftError
from biosift.labels.sentence import Sentence
from biosift.runtime.folder import Folder
from biosift.runtime.model import Model
from biosift.runtime.spec import ModelSpec
from biosift.runtime.stage import Stage
from biosift.runtime.strings import Pool
from biosift.runtime.vectors import split_byte_pairs
from biosift.text.tokens import split_words
from biosift.training import loop, vectors
from biosift.training import recipe as recipes
from biosift.training.distil import teach
from biosift.training.language_model import train_language_model
from biosift.training.narrow import narrow
from biosift.training.network import Network
from biosift.training.papers import read_paper
from biosift.training.recipe import BUILT_IN, read_recipe
from biosift.training.restore import restore
from biosift.training.stages import Corpus, Job, train_stage
from biosift.training.tables import read_vectors
from biosift.training.train import train
from biosift.training.transfer import copy_weights
from builders import SCHEMA, document, outline, rich_corpus, toy_corpus

TRAIN, DEV, RICH = toy_corpus(80, 1), toy_corpus(10, 2), rich_corpus(50, 3)
PROBE = document(
    "[KLM2] induces [ABC4] expression.", "Expression/expression Theme:T2", "Increase/induces Theme:E1 Cause:T1"
)
TAGGER = "[entities]\ncharacters = {}\ntags = {}\ntraining = {epochs = 4, batch_sentences = 8, learning_rate = 0.02}\n"


@pytest.fixture(autouse=True)
def same_arithmetic_on_every_machine(monkeypatch):
    monkeypatch.setattr(loop, "_has_bfloat16", lambda device: False)


@pytest.fixture(scope="module")
def assets(tmp_path_factory):
    """An encoder, the corpus as files, and every kind of embedding under the name that a built-in recipe has for it."""
    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("assets")
    sentences = [split_words(doc.text) for doc in TRAIN]
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    words = sorted({word.lower() for words in sentences for word in words if word.isalpha()})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".[]", *letters, *(f"##{c}" for c in letters), *words]
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder / "encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder / "encoder")
    for name, corpus in ("train", TRAIN), ("dev", DEV), ("other", RICH[:40]), ("other-dev", RICH[40:]):
        biosift.write(corpus, folder / name, format="brat")

    options = vectors.Options(size=12, words=60, epochs=30, threads=1, report=lambda update: None)
    for trainer, names in (
        (vectors.train_fasttext, ["spanish.bin", "spanish-300.bin", "english.vec"]),
        (vectors.train_wang2vec, ["spanish-wang2vec.vec", "spanish-wang2vec-300.vec"]),
        (vectors.train_byte_pairs, ["spanish-bpe-300.vec"]),
    ):
        for name in names:
            trainer(lambda: sentences, folder / name, options)
    for name in "forward", "backward":
        path = folder / f"spanish-{name}.safetensors"
        settings = {"backward": name == "backward", "size": 16, "epochs": 60, "device": "cpu"}
        train_language_model(lambda: sentences, path, report=options.report, **settings)
    (terms := folder / "pharmaconer/terms").mkdir(parents=True)
    (terms / "nomenclator-gazetteer.txt").write_text("cells\n")
    return folder


def small(name, assets, *changes):
    """A built-in recipe with the tiny encoder, and a schedule that suits it."""
    recipe = read_recipe(name)
    settings = ["schema=none"]
    for stage, own in recipe.stages.items():
        rate = 0.1 if own.training.optimiser == "sgd" else 0.01
        schedule = f"epochs=24, dev_every=24, batch_sentences=8, learning_rate={rate}, transformer_learning_rate=0.003"
        settings += [f"{stage}.training={{{schedule}}}", f"{stage}.extra=[]", f"{stage}.dropout=0.05"]
        settings += [f"{stage}.distil=none", f"{stage}.feed_forward=none"]
        settings += [f"{stage}.lstm.size=24"] * bool(own.lstm) + [f"{stage}.pairs.size=24"] * bool(own.pairs)
        settings += [f"{stage}.start=none"]
        encoder = own.start and stage == "events"  # which the model that it starts from would bring
        settings += [f"{stage}.mask_entities=true"] * bool(encoder)
        settings += [f"{stage}.transformer.name={assets / 'encoder'}"] * bool(own.transformer or encoder)
    settings += [f"also.{other}={{train='other', dev='other-dev'}}" for other in recipe.also]
    return read_recipe(name, [*settings, *changes])


def fit(recipe, job, checkpoint):
    """The last stage alone."""
    corpus = Corpus(SCHEMA, job.train, job.dev)
    (network,), progress = train_stage(recipe, list(recipe.stages)[-1], [corpus], job, checkpoint)
    return network, progress


@pytest.mark.parametrize("name", sorted(path.stem for path in BUILT_IN.glob("*.toml")))
def test_every_recipe_trains_saves_loads_and_predicts(name, assets, tmp_path):
    spec, *others = train(small(name, assets), Job(TRAIN, DEV, assets), tmp_path)
    folder, model = Folder(tmp_path), biosift.load(tmp_path)
    source = "predict" if model.finds_entities else "given"
    result = model(PROBE, entities=source)
    assert [entity.text for entity in result.entities] == ["KLM2", "ABC4"]
    assert outline(result) == (outline(PROBE) if model.finds_events else [])
    assert f"{list(spec.scores.values())[-1]['f1']:.2f}" in (tmp_path / "README.md").read_text()
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {".json", ".onnx", ".safetensors", ".md"}

    again = Model(spec, [restore(folder, stage).stage() for stage in spec.stages])(PROBE, entities=source)
    assert outline(again) == outline(result)
    assert [e.score for e in again.entities] == pytest.approx([e.score for e in result.entities], abs=0.02)
    assert list(model.pipe([*DEV, PROBE], entities=source))[-1] == result

    for other in others:  # nested entities, sites and events with no argument, on the first model's encoders
        assert min(scores["f1"] for measure, scores in other.scores.items() if "E" in measure) > 90
        assert not list((tmp_path / other.name).glob("*.safetensors"))
        assert restore(Folder(tmp_path / other.name), "events").schema.secondary == ("Part",)


@pytest.mark.parametrize(
    "labels",
    [
        'tasks=["drh"], multi_label=false',
        'tasks=["dr", "h"]',
        'tasks=["dh", "r"], weights={r=0.5}',
        'tasks=["d", "r", "h", "m"], independent=true',
    ],
)
def test_task_splits_learn(labels, assets, tmp_path):
    recipe = small("beesl-small", assets, f"events.labels={{{labels}}}")
    network, progress = fit(recipe, Job(TRAIN, DEV), tmp_path / "checkpoint")
    assert progress.best_score == 100
    assert len(network.trunks) == (4 if "independent" in labels else 1)


def test_each_independent_encoder_starts_from_the_earlier_model(assets, tmp_path):
    base, network = (
        fit(small("beesl-small", assets, "events.training.epochs=1", labels), Job(TRAIN), tmp_path / labels)[0]
        for labels in ("events.labels.independent=false", "events.labels.independent=true")
    )
    copy_weights(base, network, {})
    for trunk in network.trunks:
        torch.testing.assert_close(trunk.state_dict(), base.trunks[0].state_dict())


@pytest.mark.parametrize("name", ["one-pass", "beesl-small", "pharmaconer"])
def test_stages_learn_in_bfloat16_too(name, assets, monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "_has_bfloat16", lambda device: True)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM takes bf16 only in hardware
    recipe = small(name, assets)
    _, progress = fit(recipe, Job(TRAIN, DEV, assets), tmp_path / "checkpoint")
    assert progress.best_score > 70


def test_a_stopped_run_resumes_to_the_same_weights(assets, tmp_path):
    def stop(update):
        if update.epoch == 3:
            raise KeyboardInterrupt

    recipe = small("beesl-small", assets, "events.training.epochs=4")
    whole, _ = fit(recipe, Job(TRAIN), tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        fit(recipe, Job(TRAIN, report=stop), tmp_path / "broken")
    updates = []
    resumed, _ = fit(recipe, Job(TRAIN, report=updates.append), tmp_path / "broken")
    assert updates[0].epoch == 3
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    with pytest.raises(BiosiftError, match="another recipe or other data"):
        fit(recipe, Job(TRAIN[1:]), tmp_path / "broken")


def test_a_run_that_starts_from_a_model_resumes(assets, tmp_path):
    (path := tmp_path / "tagger.toml").write_text(f"{TAGGER}words.vectors = ['english.vec', 'spanish.bin']")
    train(read_recipe(path), Job(TRAIN, DEV, assets), tmp_path / "base")
    recipe, updates = read_recipe(path, [f"entities.start={tmp_path / 'base'}"]), []
    fit(recipe, Job(TRAIN), tmp_path / "checkpoint")
    for _ in range(3):
        fit(recipe, Job(TRAIN, report=updates.append), tmp_path / "checkpoint")
    assert not updates


def test_bad_epochs_halve_the_rate_and_then_stop_training(assets, tmp_path):
    schedule = "events.training={dev_every=1, halve_after=2, patience=5, learning_rate=0, transformer_learning_rate=0}"
    _, progress = fit(small("beesl-small", assets, schedule), Job(TRAIN, DEV), tmp_path / "c")
    assert (progress.halvings, progress.epoch) == ([3, 5], 6)


def test_train_command_and_its_refusals(cli, assets, tmp_path):
    (recipe := tmp_path / "tagger.toml").write_text(TAGGER)
    command = "train", recipe, "--train", assets / "train", "--dev", assets / "dev", "-o", tmp_path / "model"
    assert cli(*command, "--stage", "entities").status == 0
    run = cli(*command)
    assert (run.status, "epoch" in run.err, "F1 100.00" in run.err) == (0, False, True)
    record = json.loads(cli("extract", "--model", tmp_path / "model", "--text", PROBE.text).out)
    assert (record["model"], len(record["entities"])) == ("model", 2)
    for change, message in [((), "is in use"), (("--set", "entities.epochs=1"), "unknown field `epochs`")]:
        run = cli(*command, *change)
        assert (run.status, message in run.err) == (2, True)


def test_missing_files_are_named_before_training(cli, tmp_path):
    run = cli("train", "genia", "--data", tmp_path, "-o", tmp_path / "model")
    assert run.status == 2
    assert all(name in run.err for name in ("genia-2011/train", "pathways-2013/dev", "text/en", "--data"))
    assert "english.vec" not in run.err  # which the recipe can make


def test_one_command_makes_the_vectors_and_the_teacher_first(cli, assets, monkeypatch, tmp_path):
    biosift.write(TRAIN, tmp_path / "all", format="brat")
    biosift.write(TRAIN[4:5] + TRAIN[3:4], tmp_path / "few", format="brat")
    (tmp_path / "text").write_text("\n".join(doc.text for doc in toy_corpus(400, 5)))
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps/teacher.toml").write_text(
        f"train = 'all'\nembeddings.'v.vec' = {{kind = 'fasttext', text = ['text'], size = 8}}\n"
        f"card.licence = 'Share alike.'\n{TAGGER}words.vectors = ['v.vec']"
    )
    distil = "distil = {teachers = ['teacher'], text = ['text'], passes = 4}"
    (tmp_path / "student.toml").write_text(f"train = 'few'\n{TAGGER}{distil}")
    monkeypatch.setattr(recipes, "BUILT_IN", tmp_path)
    run = cli("train", "student", "--data", tmp_path, "--dev", assets / "dev", "-o", tmp_path / "model")
    assert re.findall(r"First making .*/(.+)", run.err) == ["v.vec", "teacher"]
    assert "F1 100.00" in run.err.splitlines()[-2]
    assert "`teacher`, whose terms are: Share alike." in (tmp_path / "model/README.md").read_text()


def test_a_student_learns_events_that_only_its_teachers_saw(assets, tmp_path):
    (tmp_path / "text").write_text("\n".join(doc.text for doc in toy_corpus(300, 5)))
    train(small("genia-narrow", assets, "entities.training.epochs=8"), Job(TRAIN, DEV, assets), tmp_path / "teacher")
    distil = f"events.distil={{teachers=['teacher', 'teacher'], text=['{tmp_path}/text'], passes=8}}"
    recipe = small("genia-narrow", assets, "entities=none", "events.transformer.vocabulary=none", distil)
    job = Job(TRAIN[3::5], DEV, tmp_path)  # none of these has an event
    network, progress = fit(recipe, job, tmp_path / "checkpoint")
    assert progress.best_score == 100
    assert outline(Model(ModelSpec(1, "", SCHEMA, ()), [network.stage()])(PROBE, entities="given")) == outline(PROBE)
    assert len(list(tmp_path.glob("biosift-labelled/*"))) == 1


def test_a_teacher_without_events_finds_the_entities_for_one_without_a_tagger(assets, tmp_path):
    (tmp_path / "text").write_text("\n".join(doc.text for doc in toy_corpus(300, 5)))
    for name, change in ("tagger", "events=none"), ("linker", "entities=none"):
        train(
            small("genia-narrow", assets, "entities.training.epochs=8", change),
            Job(TRAIN, DEV, assets),
            tmp_path / name,
        )
    student = restore(Folder(tmp_path / "linker"), "events")

    def labelled(**changes):
        settings = recipes.Distil(("tagger", "linker"), ("text",), **changes)
        return teach(settings, [Folder(tmp_path / name) for name in settings.teachers], student, tmp_path, print)

    examples = labelled(sentences=50)
    assert len(examples) == 50
    assert 0 < sum(example.empty for example in examples) < 25
    assert 0 < len(labelled(doubt=1e-5)) < len(labelled())
    with pytest.raises(BiosiftError, match="no sentence to label"):
        labelled(doubt=0.45)

    student = restore(Folder(tmp_path / "tagger"), "entities")
    every, doubted = labelled(), labelled(doubt=0.002)
    assert 0 < len(doubted) < len(every)
    tagged = {tuple(e.sentence.words): [node[:3] for node in e.sentence.entities] for e in every}
    assert all([node[:3] for node in e.sentence.entities] == tagged[tuple(e.sentence.words)] != [] for e in doubted)


def test_a_gpus_padded_batches_give_the_same_outputs(assets, tmp_path):
    network, _ = fit(small("beesl-small", assets, "events.training.epochs=1"), Job(TRAIN), tmp_path / "checkpoint")
    sentences = [Sentence([], split_words(doc.text)) for doc in RICH]
    padded = Stage(network.spec, SCHEMA, network.arrays, network.run, gpu=True)
    np.testing.assert_allclose(padded.encode(sentences)["rh"], network.stage().encode(sentences)["rh"], atol=1e-4)


def test_narrowing_drops_the_units_that_others_can_stand_in_for(assets, tmp_path):
    network, _ = fit(small("beesl-small", assets, "events.training.epochs=1"), Job(TRAIN), tmp_path / "checkpoint")
    sentences = [Sentence([], split_words(doc.text)) for doc in TRAIN]
    with torch.no_grad():
        for layer in network.trunks[0].features["transformer"].encoder.encoder.layer:
            layer.intermediate.dense.weight[:48] = layer.intermediate.dense.bias[:48] = 0
    before = network.stage().encode(sentences)["rh"]
    narrow([network], 48, sentences)
    rebuilt = Network(network.recipe, network.spec, SCHEMA, network.arrays).eval()
    rebuilt.load_state_dict(network.state_dict())
    assert network.spec.transformer["intermediate_size"] == 48
    np.testing.assert_allclose(rebuilt.stage().encode(sentences)["rh"], before, atol=0.02)


@pytest.mark.parametrize("name", ["events", "spanish"])
def test_each_row_of_a_papers_tables_has_a_run(name):
    paper = read_paper(name)
    rows = [row for table in paper.tables.values() for row in table]
    assert {run for row in rows for run in (row.run, row.tagger) if run} == paper.recipes((), ()).keys()


def test_reproduce_prints_our_figures_beside_the_papers(cli, assets, tmp_path):
    schedule = "epochs=24, dev_every=24, batch_sentences=8, learning_rate=0.01, transformer_learning_rate=0.003"
    changes = "train=train", "dev=dev", f"events.transformer.name={assets}/encoder", f"events.training={{{schedule}}}"
    changes += ("events.start=none",)
    command = "reproduce", "events", "--data", assets, "-o", tmp_path, "--only", "multi-task-multi-label"
    command += tuple(f"--set={change}" for change in changes)
    first, again = cli(*command), cli(*command)
    assert "BeeSL | 100.00 | 100.00 | 100.00 | 65.04 |" in first.out
    assert "| not run | 62.37 |" in first.out
    assert (again.out, again.err) == (first.out, "")
    assert len(etree.parse(tmp_path / "threshold.svg").find("{*}polyline").get("points").split()) == 10
    assert "other settings" in cli(*command, "--set", "events.dropout=0.2").err


def test_every_step_that_a_recipe_learns_from_is_a_recipe_with_a_corpus():
    every = {name: read_recipe(name) for name in recipes.built_in_recipes()}
    assert all(every[name].train for r in every.values() for stage in r.stages.values() for name in stage.models)


def test_search_resumes_and_names_the_best(cli, assets, tmp_path):
    (recipe := tmp_path / "tagger.toml").write_text(TAGGER + '[search]\n"entities.dropout" = {low = 0.0, high = 0.2}')
    command = "search", recipe, "--train", assets / "train", "--dev", assets / "dev", "-o", tmp_path / "trials"
    assert cli(*command, "--trials", 1).status == 0
    shutil.rmtree(tmp_path / "trials/trial-0")
    run = cli(*command, "--trials", 2)
    assert "dev F1 100.00 with --set 'entities.dropout=0." in run.out
    assert [path.name for path in (tmp_path / "trials").glob("trial-*")] == ["trial-1"]


def test_byte_pairs_merge_by_rank(assets):
    assert split_byte_pairs("abc12", {"bc": 0, "ab": 1, "▁a": 2, "00": 3}) == ["▁a", "bc", "00"]
    assert [read_vectors(assets / name)[0].byte_pairs for name in ("spanish-bpe-300.vec", "english.vec")] == [
        True,
        False,
    ]


def test_wang2vec_tells_left_from_right(tmp_path):
    sentences = [[name, "x"] if name < "c" else ["x", name] for name in "abcd"] * 3000
    vectors.train_wang2vec(lambda: sentences, tmp_path / "v.bin", vectors.Options(8, 10, 20, 1, lambda update: None))
    spec, table = read_vectors(tmp_path / "v.bin")
    a, b, c = (table[spec.words.index(word)] for word in "abc")
    assert np.linalg.norm(a - b) < np.linalg.norm(a - c) / 2


@pytest.mark.parametrize(("pooling", "wanted"), [("min", [2, 0]), ("max", [5, 5]), ("mean", [3, 2.25])])
def test_pools_start_from_what_training_saw(pooling, wanted):
    pool = Pool(pooling, {"a": (2, np.array([2.0]))}.get)
    assert [pool.add("a", np.array([state]))[0] for state in (5.0, 0.0)] == wanted


def test_concepts_come_from_the_training_data(tmp_path):
    coded = [replace(doc, entities=tuple(replace(e, concept=e.text.lower()) for e in doc.entities)) for doc in TRAIN]
    (recipe := tmp_path / "tagger.toml").write_text("concepts = true\n" + TAGGER)
    train(read_recipe(recipe), Job(coded), tmp_path / "model")
    assert [entity.concept for entity in biosift.load(tmp_path / "model")(PROBE.text).entities] == ["klm2", "abc4"]
