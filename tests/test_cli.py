import json
import sys
from pathlib import Path

import pytest

import biosift

SENTENCE = "IL-4 induces the phosphorylation of STAT6."
ROOT = Path(__file__).parent.parent


@pytest.fixture
def texts(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    (folder / "a.txt").write_bytes(f"Title\r\n\r\n{SENTENCE}\r\n".encode("utf-8-sig"))
    (folder / "b.txt").write_text("")
    return folder


def test_a_pipe_gets_json_lines(cli):
    record = json.loads(cli("extract", "--text", SENTENCE).out)
    assert (record["version"], record["model"], record["text"]) == (1, "genia", SENTENCE)
    assert record["events"][1]["arguments"] == [{"role": "Theme", "ref": "E1"}, {"role": "Cause", "ref": "T1"}]
    assert record["events"][1]["trigger"] == {"start": 5, "end": 12, "text": "induces"}


def test_the_view_draws_a_tree_and_obeys_no_markup(cli):
    lines = cli("extract", "--to", "view", "--text", f"[bold]\x1b[2J Here. {SENTENCE}").out.splitlines()
    assert lines[1] == "[bold] [2J Here."
    assert [line.rstrip("0123456789. ").strip() for line in lines[5:9]] == [
        'Positive_regulation "induces"',
        '├─ Theme: Phosphorylation "phosphorylation"',
        "│  └─ Theme: STAT",
        "└─ Cause: IL-",
    ]


@pytest.mark.parametrize("stdin", [SENTENCE, json.dumps({"text": SENTENCE})])
def test_standard_input(cli, stdin):
    assert len(json.loads(cli("extract", "-", stdin=stdin.encode()).out)["events"]) == 2


@pytest.mark.parametrize("target", [["out.jsonl"], ["out", "--to", "brat"], ["out", "--to", "bionlp"]])
def test_output_reads_back_and_scores_as_the_library_does(cli, genia, texts, tmp_path, target):
    assert cli("extract", texts, "-o", tmp_path / target[0], *target[1:]).status == 0
    biosift.write(genia.pipe(biosift.read(texts)), tmp_path / "library.jsonl")
    scores = json.loads(cli("evaluate", tmp_path / "library.jsonl", tmp_path / target[0], "--json").out)
    assert (scores["f1"], scores["gold"], scores["documents"]) == (100, 2, 2)


def test_a_bad_file_is_named_and_the_rest_are_done(cli, texts):
    (texts / "a2.txt").write_bytes(b"\x00\x01\x02")
    run = cli("extract", texts, texts / "absent.txt")
    assert (run.status, [json.loads(line)["id"] for line in run.out.splitlines()]) == (1, ["a", "b"])
    assert all(part in run.err for part in ("a2.txt: not text", "absent.txt: No such file", "2 failed"))


def test_output_replaces_neither_an_input_nor_a_result_when_all_fails(cli, texts, tmp_path):
    cli("extract", texts, "-o", path := tmp_path / "out.jsonl")
    before = path.read_bytes()
    assert [cli("extract", source, "-o", path).status for source in (path, "absent.txt")] == [2, 1]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "genia"], "give either files"),
        (["--text", "x", "--model", "nope"], "or one of cancer, genia, genia-large, pathways"),
        (["--text", "x", "--to", "brat"], "name one with -o"),
        (["--text", "x", "-o", "out.xyz"], "can't tell a format"),
    ],
)
def test_wrong_usage_says_how_to_mend_it(cli, arguments, message):
    run = cli("extract", *arguments)
    assert (run.status, run.out, message in run.err) == (2, "", True)


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "biosift.training.restore", None)
    assert "pip install 'biosift[train]'" in cli("extract", "--text", "x", "--device", "cuda").err


def test_spanish_needs_its_model(cli, tmp_path):
    refused = cli("extract", ROOT / "examples/nota.txt")
    assert (refused.status, refused.out, "--model pharmaconer" in refused.err) == (1, "", True)
    (terms := tmp_path / "terms.csv").write_text("nombre;código\nOmeprazol;A02BC01\n", "utf-8")
    run = cli("extract", ROOT / "examples/nota.txt", "--model", "pharmaconer", "--terms", terms)
    found = {entity["text"]: entity for entity in json.loads(run.out)["entities"]}
    assert [found[name].get("assertion") for name in ("penicilina", "ibuprofeno", "omeprazol")] == [
        "allergy",
        "denied",
        None,
    ]
    assert found["omeprazol"]["concept"] == "A02BC01"


def test_given_entities_that_are_absent_are_remarked_on(cli, texts):
    assert "the input has no entities" in cli("extract", texts, "--entities", "given").err


def test_brat_offers_all_the_models_types_and_hides_no_fitting_configuration(cli, tmp_path):
    own = tmp_path / "batch/annotation.conf"
    for types, written in ("Protein", False), ("Drug", True):
        (tmp_path / "annotation.conf").write_text(f"[entities]\n{types}\n")
        assert cli("extract", "--text", "STAT6 is a protein.", "--to", "brat", "-o", own.parent).status == 0
        assert own.exists() == written
    assert "Negative_regulation\tCSite*:<ANY>, Cause*:<ANY>, Site*:<ANY>, Theme*:<ANY>" in own.read_text()
