"""The flattening rules, names and outputs, on hand-built documents."""

import csv
import io
import json

import networkx
import openpyxl
import pytest
from indra.statements import stmts_from_json
from msgspec.structs import replace

import biosift
from biosift import build_network
from biosift.errors import BiosiftWarning
from builders import document

UP, DOWN, MADE = "Positive_regulation", "Negative_regulation", "Gene_expression"


def edges(*documents, **options):
    found = build_network(documents, **options)
    return sorted(f"{e.source.name} {e.sign or '?'} {e.target.name} {e.mechanism}{' *' * e.inferred}" for e in found)


def raises(source, target, id="doc", flag="", **meta):
    return replace(
        document(f"[{source}] raises [{target}].", f"{UP}/raises Theme:T2 Cause:T1 {flag}", id=id), meta=meta
    )


@pytest.mark.parametrize(
    ("marked", "events", "wanted"),
    [
        (
            "[AA] stops [BB] making",
            [f"{MADE}/making Theme:T2", f"{DOWN}/stops Theme:E1 Cause:T1"],
            ["AA - BB expression"],
        ),
        ("[AA] counteracts [BB]", [f"{UP}/counteracts Theme:T2 Cause:T1"], ["AA ? BB activity"]),
        ("[AA] derepresses [BB]", [f"{DOWN}/derepresses Theme:T2 Cause:T1"], ["AA ? BB activity"]),
        ("[AA] rules [BB]", ["Regulation/rules Theme:T2 Cause:T1"], ["AA ? BB activity"]),
        (
            "[AA] stops the fall of [BB] by [CC]",
            [f"{DOWN}/fall Theme:T2 Cause:T3", f"{DOWN}/stops Theme:E1 Cause:T1"],
            ["AA + BB activity", "CC - BB activity"],
        ),
        (
            "[AA] rules the rise of [BB]",
            [f"{UP}/rise Theme:T2", "Regulation/rules Theme:E1 Cause:T1"],
            ["AA ? BB activity"],
        ),
        (
            "[AA] speeds [BB] decay",
            ["Protein_catabolism/decay Theme:T2", f"{UP}/speeds Theme:E1 Cause:T1"],
            ["AA - BB degradation"],
        ),
        ("[AA] strips [BB]", ["Dephosphorylation/strips Theme:T2 Cause:T1"], ["AA - BB phosphorylation"]),
        ("[AA] making lifts [BB]", [f"{MADE}/making Theme:T1", f"{UP}/lifts Theme:T2 Cause:E1"], ["AA + BB activity"]),
        ("Less [AA] lifts [BB]", [f"{DOWN}/Less Theme:T1", f"{UP}/lifts Theme:T2 Cause:E1"], ["AA - BB activity *"]),
        ("Loss of [AA] lifts [BB]", [f"{DOWN}/Loss Theme:T1", f"{UP}/lifts Theme:T2 Cause:E1"], ["AA - BB activity *"]),
        (
            "Tagged [AA] lifts [BB]",
            ["Phosphorylation/Tagged Theme:T1", f"{UP}/lifts Theme:T2 Cause:E1"],
            ["AA ? BB activity"],
        ),
        (
            "Dosing [AA] lifts [BB]",
            ["Planned_process/Dosing Instrument:T1", f"{UP}/lifts Theme:T2 Cause:E1"],
            ["AA + BB activity"],
        ),
        (
            "[AA] turns [BB] into [CC]",
            ["Conversion/turns Theme:T2 Product:T3", f"{UP}/turns Theme:E1 Cause:T1"],
            ["AA + CC synthesis", "AA - BB conversion"],
        ),
        (
            "[AA] stops the rise of [BB]",
            [f"{UP}/rise Theme:T2 Cause:T1", f"{DOWN}/stops Theme:E1 Cause:T1"],
            ["AA - BB activity"],
        ),
        ("[AA] knockdown greatly lifts [BB]", [f"{UP}/lifts Theme:T2"], ["AA - BB activity *"]),
        ("With [AA] lifted [BB]", [f"{UP}/lifted Theme:T2"], []),
        ("Silencing of [AA] induced [BB]", [f"{UP}/induced Theme:T2 Cause:T1"], ["AA - BB activity *"]),
        ("Loss of [AA] induced [BB]", [f"{UP}/induced Theme:T2 Cause:T1"], ["AA ? BB activity"]),
        ("[BB] binds [AA]", ["Binding/binds Theme:T1 Theme:T2"], ["AA ? BB binding"]),
        ("[AA] inhibition of [BB]", [f"{DOWN}/inhibition Theme:T2 Cause:T1"], ["AA - BB activity"]),
        (
            "Loss of [AA]-induced [BB]",
            [f"{UP}/induced Theme:T2 Cause:T1", f"{DOWN}/Loss Theme:E1"],
            ["AA + BB activity"],
        ),
        ("[AA] siRNA lowers [AA]", [f"{DOWN}/lowers Theme:T2 Cause:T1"], []),
        ("[AA] lifts [AA]", [f"{UP}/lifts Theme:T2 Cause:T1"], ["AA + AA activity"]),
        (
            "[AA] lifts [Smad2]/[3]",
            [f"{UP}/lifts Theme:T2 Cause:T1", f"{UP}/lifts Theme:T3 Cause:T1"],
            ["AA + Smad2 activity"],
        ),
        ("[AA] lifts [BB] making", [f"{MADE}/making Theme:T2 negated", f"{UP}/lifts Theme:E1 Cause:T1"], []),
    ],
)
def test_flattening(marked, events, wanted):
    assert edges(document(marked, *events)) == wanted


@pytest.mark.parametrize(
    ("cause", "wanted"),
    [
        *(
            (cause, ["AA - BB activity *"])
            for cause in (
                "Knockdown of [AA]", "[AA] knockout", "[AA] deficiency", "[AA] siRNA", "[AA siRNA]", "[shAA]",
                "An inhibitor of [AA]", "An [AA]-specific inhibitor", "[AA](-/-) serum", "siRNA against the [AA] gene",
                "Antisense oligonucleotides to [AA]",
            )
        ),
        ("Anti-[AA]", ["AA ? BB activity"]),
        ("Mutant [AA]", ["AA ? BB activity"]),
        ("The kinase inhibitor [AA]", ["AA + BB activity"]),
        ("Not only [AA]", ["AA + BB activity"]),
        ("[AA] rises, whereas zinc", ["AA ? BB activity"]),
        ("[AA] prevents the", ["AA ? BB activity"]),
        ("Unlike [AA], zinc", []),
        ("[AA] never", []),
        ("Zinc but not [AA]", []),
        ("We asked whether [AA]", []),
    ],
)  # fmt: skip
def test_wording_that_the_events_lack(cause, wanted):
    assert edges(document(f"{cause} lifts [BB].", f"{UP}/lifts Theme:T2 Cause:T1")) == wanted


def test_only_distinct_sound_papers_support_and_the_rest_stay_visible():
    documents = [
        raises("AA", "BB", "a", pmid="1"),
        raises("AA", "BB", "b", pmid="1"),
        raises("AA", "BB", "c"),
        raises("AA", "BB", "d", "negated"),
        raises("AA", "BB", "e", "speculated"),
        raises("AA", "BB", "f", pmid="2"),
        biosift.Document(text="", meta={"pmid": "2", "retracted": True}),
        raises("CC", "BB", "g", "negated"),
    ]
    (edge,) = build_network(documents)
    assert (edge.papers, [e.status for e in edge.evidence[2:]]) == (2, ["negated", "speculated", "retracted"])
    assert [edge.papers for edge in build_network(documents, min_papers=0)] == [2, 0]


def test_spellings_merge_and_different_genes_do_not():
    defines = [document(text) for text in ("[interleukin-2] ([IL-2])", "[androgen receptor] ([AR])") * 2]
    other = document("[amphiregulin] ([AR]) raises [ZZ].", f"{UP}/raises Theme:T3 Cause:T2")
    names = "IL-2", "IL2", "Interleukin 2", "interleukin (IL)-2", "IL-1α", "IL-1alpha", "IL-1β", "IL-12", "AR"
    found = build_network([*defines, other, *(raises(name, "ZZ", name) for name in names)])
    assert {edge.source.name: edge.papers for edge in found} == {
        "IL-2": 4, "IL-1α": 2, "IL-1β": 1, "IL-12": 1, "AR": 1, "AR (gene)": 1,
    }  # fmt: skip


def test_given_identifiers_win():
    def coded(name, code, id):
        doc = raises(name, "ZZ", id)
        return replace(doc, entities=(replace(doc.entities[0], concept=code), doc.entities[1]))

    found = build_network(
        [coded("p53", "7157", "a"), coded("p53", "7157", "b"), coded("TP53", "7157", "c"), coded("p53", "22059", "d")]
    )
    assert [(edge.source.name, edge.papers) for edge in found] == [("p53", 3), ("p53 (NCBIGene:22059)", 1)]


@pytest.mark.parametrize(
    "table",
    [
        'hgnc_id\tsymbol\talias_symbol\tentrez_id\nHGNC:1\tAAA1\t"p9|BBB2|X1"\t11\nHGNC:2\tBBB2\tX1\t22\n',
        "Approved symbol\tAlias symbols\tNCBI Gene ID\r\nAAA1\tp9, BBB2, X1\t11.0\r\nBBB2\tX1\t22\r\n",
        "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\n9606\t11\tAAA1\t-\tp9|BBB2|X1\n9606\t22\tBBB2\t-\tX1\n",
    ],
    ids=["HGNC", "HGNC custom", "NCBI"],
)
def test_synonym_tables(table, tmp_path):
    (path := tmp_path / "genes.txt").write_text(table)
    documents = [raises(name, "ZZ", name) for name in ("AAA-1", "p9", "BBB2", "X1")]
    found = {(edge.source.identifier, edge.papers) for edge in build_network(documents, synonyms=path)}
    assert found == {("NCBIGene:11", 2), ("NCBIGene:22", 1), ("", 1)}
    assert edges(*documents[1:], synonyms=path, genes=["AAA1"]) == ["p9 + ZZ activity"]


def test_filters():
    documents = [raises("AA", "IL-2"), raises("IL2", "BB"), raises("AA", "BB", "a"), raises("AA", "BB", "b")]
    assert edges(*documents, genes=["il 2"], direction="in") == ["AA + IL2 activity"]
    assert edges(*documents, genes=["IL-2"], direction="out") == ["IL2 + BB activity"]
    assert edges(*documents, min_papers=2) == ["AA + BB activity"]
    weak = replace(documents[0], events=(replace(documents[0].events[0], score=0.4),))
    assert (len(edges(weak, min_score=0.4)), edges(weak, min_score=0.5)) == (1, [])
    with pytest.warns(BiosiftWarning, match="no document mentions CC"):
        assert edges(*documents, genes=["CC"]) == []


@pytest.fixture
def results(tmp_path):
    kinds = MADE, "Phosphorylation", "Degradation", "Localization"
    documents = [
        raises("SEPT2", "=1+1", "007"),
        raises("SEPT2", "=1+1", "x", "negated", pmid="5"),
        raises("NN", "MM", "y", "negated"),
        document("[A\x0bA] binds\x0c [<b>\nB].", "Binding/binds Theme:T1 Theme:T2"),
        *(
            document("[CC] stops [DD] there", f"{kind}/there Theme:T2", f"{DOWN}/stops Theme:E1 Cause:T1")
            for kind in kinds
        ),
    ]
    biosift.write(documents, tmp_path / "results.jsonl")
    return tmp_path / "results.jsonl"


def test_tables_keep_text_as_text(cli, results, tmp_path):
    rows = list(csv.DictReader(io.StringIO(cli("network", results).out.removeprefix("\ufeff"))))
    (row,) = [row for row in rows if row["source"] == "SEPT2"]
    assert [row[key] for key in ("target", "sign", "papers", "negated")] == ["'=1+1", "+", "1", "1"]
    assert "1 more are only negated" in cli("network", results, "-o", tmp_path / "edges.xlsx").err
    book = openpyxl.load_workbook(tmp_path / "edges.xlsx")
    cells = [cell for name in ("edges", "evidence") for row in book[name] for cell in row]
    assert {(c.value, c.data_type) for c in cells if c.value in ("SEPT2", "007", "=1+1")} == {
        ("SEPT2", "s"),
        ("007", "s"),
        ("=1+1", "s"),
    }


def test_graph_files_assert_nothing_that_is_negated(cli, results, tmp_path):
    for name in "n.graphml", "n.sif":
        assert cli("network", results, "-o", tmp_path / name, "--min-papers", 0).status == 0
    graph = networkx.read_graphml(tmp_path / "n.graphml")
    assert (graph.number_of_edges(), [e["interaction"] for e in graph["NN"]["MM"].values()]) == (7, ["unsupported"])
    lines = [line.split("\t") for line in (tmp_path / "n.sif").read_text("utf-8").splitlines()]
    assert (len(lines), {len(line) for line in lines}, ["<b> B", "binds", "A A"] in lines) == (6, {3}, True)


def test_indra_loads_every_statement(cli, results):
    run = cli("network", results, "--to", "indra")
    statements = stmts_from_json(written := json.loads(run.out))
    assert (len(statements), "no statement for 1 edges" in run.err) == (len(written), True)
    by_type = {type(statement).__name__: statement for statement in statements}
    assert by_type.keys() == {"Activation", "Complex", "DecreaseAmount", "Dephosphorylation", "IncreaseAmount"}
    assert [(e.pmid, e.epistemics["negated"]) for e in by_type["Activation"].evidence] == [(None, False), ("5", True)]


def test_plain_text_is_not_mistaken_for_results(cli, tmp_path):
    (tmp_path / "a.txt").write_text("IL-4 induces CD23.")
    run = cli("network", tmp_path / "a.txt", "-o", tmp_path / "edges.csv")
    assert (run.status, "biosift extract" in run.err, (tmp_path / "edges.csv").exists()) == (1, True, False)
