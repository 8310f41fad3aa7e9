import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", r"ibuprofeno \d+ denied"),
        ("docs/usage.md", "Phosphorylation"),
        ("docs/network.md", "SOCS1 decreases"),
    ],
)
def test_python_examples_run(page, printed, capsys, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(example, {})
    assert re.search(printed, capsys.readouterr().out)


def test_the_readme_shows_the_real_output(cli):
    shown = cli("extract", "--to", "view", "--text", "IL-4 induces the phosphorylation of STAT6.").out
    assert shown.strip() in PAGES[0].read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
