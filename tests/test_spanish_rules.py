import pytest
from msgspec.structs import replace

from biosift.document import Span
from biosift.runtime.assertions import Assertions
from biosift.runtime.concepts import Linker, collect_concepts
from biosift.runtime.folder import Folder
from biosift.text.sentences import sentence_bounds
from builders import document

CODES = {
    "prednisona": "1", "vitamina B6": "2", "ácido fólico": "3", "corticoide": "4", "amikacina": "5", "quinina": "6",
    "Ca": "7", "CA": "8", "CK 5/6": "9", "lactato deshidrogenasa": "10", "PCR": "11", "sulfato": "12", "CD4": "13",
    "magnesio": "14", "anticuerpos antitiroideos": "15", "ciprofloxacino": "16", "hidralazina": "17",
}  # fmt: skip


def codes(marked, terms=()):
    return [entity.concept for entity in Linker(CODES, dict(terms))(document(marked))]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("PREDNISONA", "1"),
        ("vitamina B-6", "2"),
        ("Acido\nfolico", "3"),
        ("corticoides", "4"),
        ("amicacina", "5"),
        ("antitiroideos", "15"),
        ("Ac antitiroideos", "15"),
        ("ciprofloxacina", "16"),
        ("hidralacina", "17"),
        ("Ca", "7"),
        ("CK5/6", "9"),
    ],
)
def test_other_spellings_get_the_code(name, code):
    assert codes(f"[{name}]") == [code]


@pytest.mark.parametrize(
    "name", ["prednisolona", "vitamina B12", "vitamina B", "cinina", "ca", "CK 56", "sulfito", "CD40", "magnesia"]
)
def test_look_alikes_and_ambiguous_names_get_none(name):
    assert codes(f"[{name}]") == [None]


def test_an_abbreviation_takes_the_code_of_its_definition():
    assert codes("[lactato deshidrogenasa] ([LDH]) alta. La [LDH] bajó.") == ["10"] * 3
    assert codes("[prednisona] ([MTX])") == ["1", None]


def test_the_users_terms_go_first():
    assert codes("[prednisonas] y [zolpidem] y [quinina]", {"Prednisona": "A", "zolpidem": "B"}) == ["A", "B", "6"]


def test_a_name_gets_the_code_that_most_of_its_mentions_have():
    doc = document("[a] [a] [a] [b] [b]")
    entities = tuple(replace(entity, concept=code) for entity, code in zip(doc.entities, "11234", strict=True))
    assert collect_concepts([replace(doc, entities=entities)]) == {"a": "1", "b": ""}


@pytest.mark.parametrize(
    ("marked", "wanted"),
    [
        ("No toma [A] ni [B], pero sí [C].", "dd-"),
        ("NIEGA CONSUMO DE TABACO, [A] O [B].", "dd"),
        ("Niega [A] y toma [B].", "d-"),
        ("Niega [A], [B] 20 mg al día.", "d-"),
        ("Positivo para [A] y [B], y negativo para [C], [D] y [E].", "--ddd"),
        ("[A] y [B] fueron negativos; [C] positivo.", "dd-"),
        ("Positividad para [A], [B], [C] negativo.", "--d"),
        ("[A] (-) y [B] (+).", "d-"),
        ("Recibió [A], hemocultivos negativos.", "-"),
        ("Dieta sin [A], [B] y [C] por vía oral.", "d--"),
        ("Sigue sin [A], [B] ni [C].", "ddd"),
        ("Sin fiebre, se inicia [A].", "-"),
        ("No mejoró con [A]. Sin embargo [B] funcionó.", "--"),
        ("Sin incidencias con tratamiento con [A].", "-"),
        ("Alérgica a [A] y [B], en tratamiento con [C].", "aa-"),
        ("Alergias:\n- [A]\n- [B]\nTratamiento:\n- [C]", "aa-"),
        ("Alergias: no conocidas. [A] a diario.", "-"),
        ("Sin alergias conocidas, [A] a diario.", "-"),
        ("Niega alergia a [A].", "d"),
    ],
)
def test_denials_and_allergies(marked, wanted):
    doc = document(marked)
    doc = replace(doc, sentences=tuple(Span(*bounds) for bounds in sentence_bounds(doc)))
    found = Assertions(Folder("pharmaconer").spec.assertions)(doc)
    assert "".join((entity.assertion or "-")[0] for entity in found) == wanted
