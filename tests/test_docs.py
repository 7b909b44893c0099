"""The manual is true: its examples run and print what it shows, and its tables follow the code."""

import doctest
import importlib
import inspect
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import nnsweep as nn
from docs import generate
from nnsweep.cli import app
from nnsweep.pipeline.catalogue import catalogue
from nnsweep.pipeline.config import load_config
from tests import pages
from tests.helpers import ROOT, write
from tests.pages import PAGES, agrees, blocks

WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("nnsweep/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(pages.has_examples, PAGES)), ids=name_of)
def test_a_page_prints_what_it_shows(page, tmp_path):
    if page == pages.ON_SLURM and os.environ.get("NNSWEEP_TEST_SLURM"):
        pytest.skip("tests/test_slurm.py follows it on the real Slurm")
    pages.check(page, tmp_path)


@pytest.mark.parametrize("module", WITH_DOCTESTS)
def test_a_docstring_prints_what_it_shows(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    as_a_user = {"__name__": "__main__"}  # or else an example's function would count as built in
    imported = importlib.import_module(module)
    failed, tried = doctest.testmod(imported, optionflags=flags, extraglobs=as_a_user)
    assert tried and not failed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "yaml")], ids=name_of)
def test_the_configurations_run(page, tmp_path):
    """Most would take minutes, so they are checked whole and run for one replica of one point."""
    pages.save_files(page, tmp_path)
    for text in blocks(page, "yaml"):
        sweeps = load_config(write(tmp_path / "example.yaml", text)).sweeps
        for sweep in sweeps.values():
            point = sweep.grid.fixed | {name: min(each) for name, each in sweep.grid.axes.items()}
            assert nn.replay(sweep.experiment, point, folder=tmp_path)


def test_the_generated_pages_are_up_to_date():
    stale = [
        page.name for page, text in generate.pages().items() if page.read_text("utf-8") != text
    ]
    assert not stale, "run: python -m docs.generate"


def test_the_gallery_shows_every_model():
    shown = re.findall(
        r"<!-- config/models.yaml: (\w+)", (ROOT / "docs/gallery.md").read_text("utf-8")
    )
    assert sorted(shown) == sorted(load_config(ROOT / "config/models.yaml").sweeps)


def test_the_api_reference_lists_every_public_name():
    listed = re.findall(r"(?m)^   (\w+)$", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
    assert sorted([*listed, "theory"]) == sorted(nn.__all__)


def public_names():
    every = {name: getattr(nn, name) for name in nn.__all__} | vars(nn.theory)
    return {name: each for name, each in every.items() if callable(each) and name[0] != "_"}


@pytest.mark.parametrize("name", public_names())
def test_a_public_name_has_its_parameters_its_result_and_an_example(name):
    public = public_names()[name]
    sections = dict(re.findall(r"(?ms)^(\w+)\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.getdoc(public)))
    assert ">>> " in sections["Examples"]
    assert inspect.isclass(public) or sections["Returns"]
    if public not in (nn.ExperimentError, nn.Network, nn.Neuron, nn.Replica):  # nnsweep makes these
        headings = re.findall(r"(?m)^\S[^:\n]*", sections["Parameters"])
        described = set(re.findall(r"\w+", " ".join(headings)))
        assert described == set(inspect.signature(public).parameters)


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@given(st.integers(0, 10**6), st.integers(-3, 3), st.integers(1, 4))
def test_an_output_may_differ_by_one_in_its_last_decimal(whole, change, digits):
    shown, printed = (f"x = {(3 + n) / 10**digits:.{digits}f}" for n in (whole, whole + change))
    assert agrees(shown, printed) == (abs(change) <= 1)


def test_other_differences_in_an_output_are_noticed():
    assert agrees("a  b\n...\nd (1)", "a b c\nc\nd (1)\n") and agrees("a ... b", "a b")
    for printed in ("-0.50 in 3", "0.50 in 4", "0.50 in 3 4", "0.50 on 3", ""):
        assert not agrees("0.50 in 3", printed)
    assert not agrees("", "unexpected")


def test_list_shows_a_part_in_full():
    printed = CliRunner().invoke(app, ["list", "unlearning"]).stdout
    assert printed.startswith("rule: unlearning (in retrieval")
    assert "rate=0.01  (number ≥ 0.0001 and ≤ 1)\n      The amount that one dream" in printed
    assert "Nature 304, 158" in printed


@pytest.mark.parametrize(
    ("name", "hint"),
    [("heb", "Try hebb"), ("sleep", "unlearning or dreaming"), ("zzz", "them all")],
)
def test_list_helps_with_an_unknown_name(name, hint):
    result = CliRunner().invoke(app, ["list", name])
    assert result.exit_code == 1 and hint in result.output


def test_every_parameter_is_explained():
    """By a docstring below its field, or by a line in the docstring of its experiment."""
    every = [(entry.name, option) for entry in catalogue() for option in entry.options]
    assert [(name, option.name) for name, option in every if not option.meaning] == []
