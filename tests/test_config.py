import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from nnsweep.pipeline.config import ConfigError, load_config, schema
from tests.helpers import ROOT, write

GOOD = """\
seed: 1
sweeps:
  first:
    experiment: storage
    replicas: 10
    grid:
      N: [50, 100]
      alpha: {start: 0.1, stop: 0.3, step: 0.1}
      m: 0.5
"""


def load(folder, old="", new=""):
    assert old in GOOD
    return load_config(write(folder / "mine.yaml", GOOD.replace(old, new, 1)))


def test_numbers_are_read_as_people_write_them(tmp_path):
    sweep = load(tmp_path, "10\n    grid:", "1e4\n    grid:\n      kappa: 1e-3").sweeps["first"]
    assert (sweep.replicas, sweep.grid.fixed["kappa"]) == (10_000, 0.001)
    assert sweep.grid.axes == {"N": [50, 100], "alpha": [0.1, 0.2, 0.3]}
    axis = load(tmp_path, "[50, 100]", "[010, 1e2, 100, {start: 30, stop: 10, step: -10}]")
    assert repr(axis.sweeps["first"].grid.axes["N"]) == "[10, 100, 30, 20]"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows(tmp_path, encoding):
    (tmp_path / "windows.yaml").write_bytes(("# α\n" + GOOD).replace("\n", "\r\n").encode(encoding))
    assert load_config(tmp_path / "windows.yaml") == load(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "alpha:",
            "aplha:",
            r"first.grid.aplha: unknown key \(did you mean alpha\?\); allowed: N,",
        ),
        ("N:", "n:", "did you mean N"),
        ("seed:", "sead:", "sead: unknown key .*allowed: seed, output, cluster, sweeps"),
        ("replicas:", "Replicas:", "did you mean replicas"),
        ("m: 0.5", "m: 1.5", "grid.m: 1.5 should be less than 1"),
        ("m: 0.5", "m: 0,5", "a decimal 0.5"),
        ("m: 0.5", "m:", "grid.m: .* not nothing"),
        ("m: 0.5", "m: .nan", "grid.m: .*finite"),
        ("m: 0.5", "kappa: true", "grid.kappa: True should be a number"),
        ("m: 0.5", "rule: best", "grid.rule: 'best' should be .*'optimal'"),
        ("[50, 100]", "0", "grid.N: 0 should be greater than or equal to 1"),
        ("[50, 100]", "50.5", "grid.N: 50.5 should be a valid integer"),
        ("[50, 100]", "50, 100", r"a list is written \[a, b\]"),
        ("[50, 100]", "[]", "grid.N: the axis is empty"),
        ("[50, 100]", "2", "N = 2, .*alpha = 0.1.*at least one pattern"),
        ("[50, 100]", "1e7", "may not exceed"),
        ("      N: [50, 100]\n", "", "grid.N: missing"),
        ("step: 0.1", "step: -0.1", "do not lead"),
        ("step: 0.1", "step: 1e-12", "limit"),
        ("step:", "by:", "start, stop and step"),
        ("replicas: 10", "replicas: 0", "replicas: 0 should be greater"),
        ("replicas: 10", "replicas: 1e12", "limit"),
        ("storage", "storge", "experiment: there is no experiment 'storge'; use .*storage"),
        ("storage", "absent.py:f", "experiment: there is no file absent.py"),
        ("storage", "math:absent", "defines no 'absent'"),
        ("first", "../x", r"sweeps.\.\./x: a name may hold"),
        ("first", "a; b", "a name may hold"),
        ("sweeps:", "sweeps:\n  first: {}", 'line 4: found duplicate key "first"'),
        ("sweeps:", "sweeps:\n  First: {experiment: storage, replicas: 1}", "more than case"),
        ("seed: 1", "output: a{b}", "output: .*braces"),
        ("    grid:", "\tgrid:", "line 6"),
        (GOOD, "", "expected keys"),
    ],
)
def test_faults_name_the_file_the_key_and_what_is_allowed(tmp_path, old, new, message):
    with pytest.raises(ConfigError, match=rf"mine\.yaml: .*{message}"):
        load(tmp_path, old, new)


def test_the_published_schema_is_current_and_fits_the_shipped_files():
    published = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    assert published == json.loads(schema()), "run `make schema`"
    for name in ("config.yaml", "paper.yaml", "equilibrium.yaml", "hebb.yaml"):
        assert load_config(ROOT / "config" / name).sweeps
        jsonschema.validate(YAML(typ="safe").load(ROOT / "config" / name), published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(YAML(typ="safe").load(GOOD.replace("first", "../x")), published)
