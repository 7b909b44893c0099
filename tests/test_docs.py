import re

import pytest

from nnsweep.pipeline.config import load_config
from tests.helpers import ROOT, write

PAGES = [
    ROOT / "README.md",
    ROOT / "config/README.md",
    ROOT / "examples/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {"__name__": "__main__"})
    printed = capfd.readouterr()
    assert printed.out and "Warning" not in printed.err


def test_the_configurations_are_valid(tmp_path):
    for text in (text for page in PAGES for text in blocks(page, "yaml")):
        assert load_config(write(tmp_path / "example.yaml", text)).sweeps


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
