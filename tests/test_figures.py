import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nnsweep as nn
from tests.helpers import figure_data

GRID = {
    "N": [20, 40],
    "alpha": {"start": 0.4, "stop": 3.6, "step": 0.4},
    "m": [0, 0.4],
    "kappa": [0, 0.5],
}


@pytest.fixture(scope="module")
def swept(client):
    return nn.sweep("storage", GRID, 40, client=client)


def solid_lines(axes):
    return [line for line in axes.lines if line.get_linestyle() == "-" and len(line.get_xdata())]


def test_cover_is_drawn_over_the_fractions(swept):
    unbiased, *others = nn.plot(swept).axes
    for k, N in enumerate(GRID["N"]):
        x, y = solid_lines(unbiased)[k].get_data()
        np.testing.assert_allclose(y, nn.theory.cover(x * N, N))
        drawn = unbiased.containers[k].lines[0].get_ydata()
        np.testing.assert_array_equal(drawn, swept.stored.sel(N=N, m=0, kappa=0).mean("replica"))
    assert len(others) == 3
    assert not any(solid_lines(axes) for axes in others)


def test_stability_is_a_median_under_gardners_line(swept):
    figure = nn.plot(swept, "stability")
    assert len(figure.axes) == 2  # one for each N: kappa does not change the stability
    x, y = solid_lines(figure.axes[1])[1].get_data()
    np.testing.assert_allclose(y, nn.theory.gardner_stability(x, 0.4))
    first = figure.axes[1].containers[1].lines[0].get_ydata()[0]
    assert first == swept.stability.sel(N=40, m=0.4, kappa=0, alpha=0.4).median()


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        ({}, ["stored", "stability", "phase_diagram", "capacity", "volume"]),
        ({"N": 20, "m": 0, "kappa": 0}, ["stored", "stability", "phase_diagram"]),
        ({"alpha": [3.6]}, ["stored", "stability"]),
        ({"alpha": [3.2, 3.6], "m": 0}, ["stored", "stability", "phase_diagram", "volume"]),
        ({"alpha": 0.4}, ["stored", "stability", "error_fraction", "steps", "converged"]),
    ],
)
def test_any_part_of_a_sweep_can_be_drawn(swept, selection, names):
    figures = nn.plot_all(swept.sel(selection))
    assert list(figures) == names
    for figure in figures.values():
        figure.savefig(io.BytesIO(), dpi=30)  # labels are parsed only now
    curves = [curve for axes in figures["stored"].axes for curve in axes.containers]
    drawn = np.concatenate([curve.lines[0].get_ydata() for curve in curves])
    assert sorted(drawn) == sorted(swept.stored.sel(selection).mean("replica").values.ravel())


def test_an_own_function_with_awkward_text(client):
    def mine(rng, kind, T):
        return {"energy": rng.normal(T), "spins": rng.normal(size=3)}

    swept = nn.sweep(mine, {"kind": [r"$\nonsense$", "b"], "T": [1, 2]}, 3, client=client)
    for figure in (nn.plot(swept), nn.plot(swept.sel(T=1))):
        figure.savefig(io.BytesIO(), dpi=30)
        assert figure.axes[0].get_ylabel() == "energy"
    with pytest.raises(ValueError, match="one of energy"):
        nn.plot(swept, "absent")


def test_a_capacity_line_has_its_rules_colour_or_else_their_names(client):
    grid = {"N": 9, "alpha": [0.5, 1, 2.5], "rule": ["optimal", "max_norm", "binary"]}
    (axes,) = nn.plot(nn.sweep("storage", grid, 4, client=client), "stored").axes
    dashed = [line for line in axes.lines if line.get_linestyle() == "--" and len(line.get_xdata())]
    places = {line.get_color(): line.get_xdata()[0] for line in dashed}
    binary = axes.containers[2].lines[0].get_color()
    assert places == pytest.approx({binary: 0.8331, "black": 2}, abs=1e-4)
    assert [text.get_text() for text in axes.texts] == ["optimal\nmax_norm"]


def points(axes):
    """For each curve, its x and y."""
    return {each.get_label(): np.array(each.lines[0].get_data(), float) for each in axes.containers}


def test_the_capacity_against_any_axis_in_ones_own_axes(swept):
    figure, (left, right) = plt.subplots(1, 2)
    options = {"x": "kappa", "y": "alpha_c", "series": "N", "select": {"m": 0.4}}
    assert nn.plot(swept, **options, ax=right) is figure
    assert not left.has_data() and len(plt.get_fignums()) == 1
    drawn, table = points(right), nn.capacity(swept).alpha_c.sel(m=0.4)
    assert list(drawn) == ["$N$ = 20", "$N$ = 40", "$N$ = ∞"]
    np.testing.assert_array_equal(list(drawn.values()), [[[0, 0.5], row] for row in table.T])
    ((x, y),) = (line.get_data() for line in solid_lines(right))
    np.testing.assert_allclose(y, nn.theory.gardner_capacity(x, 0.4))
    with pytest.raises(ValueError, match="4 panels, for m and kappa"):
        nn.plot(swept, ax=left)


def test_ones_own_theory_is_drawn_in_the_colour_of_each_curve(swept):
    figure = nn.plot(swept, x="alpha", y="steps", series="m", theory=lambda alpha, m: alpha + m)
    assert [axes.get_title() for axes in figure.axes] == [
        "$N$ = 20, $κ$ = 0",
        "$N$ = 20, $κ$ = 0.5",
        "$N$ = 40, $κ$ = 0",
        "$N$ = 40, $κ$ = 0.5",
    ]
    axes = figure.axes[0]
    for m, line, curve in zip(GRID["m"], solid_lines(axes), axes.containers, strict=True):
        np.testing.assert_allclose(line.get_ydata(), line.get_xdata() + m)
        assert line.get_color() == curve.lines[0].get_color()
    assert not solid_lines(nn.plot(swept, y="stored", theory=False).axes[0])


@pytest.mark.parametrize(("x", "y"), [("m", "alpha"), ("alpha", "m")])
def test_a_map_has_the_measured_boundary_and_that_of_theory(swept, x, y):
    axes = nn.plot(swept, x=x, y=y, select={"kappa": 0}).axes[0]
    shades = swept.stored.sel(N=40, kappa=0).mean("replica").transpose(y, x)
    np.testing.assert_array_equal(axes.collections[0].get_array(), shades)
    order = 1 if x == "m" else -1
    (measured,) = points(axes).values()
    limits = nn.capacity(swept).alpha_c.sel(N=np.inf, kappa=0)
    np.testing.assert_array_equal(measured[::order], [GRID["m"], limits])
    m, alpha = solid_lines(axes)[0].get_data()[::order]
    np.testing.assert_allclose(alpha, nn.theory.gardner_capacity(0, m))
    own = nn.plot(swept, x=x, y=y, theory=lambda alpha: alpha / 10).axes[0]
    m, alpha = solid_lines(own)[0].get_data()[::order]
    np.testing.assert_allclose(m, alpha / 10)


def test_sweeps_on_different_grids_are_overlaid(swept, client):
    hebb = nn.sweep("storage", {"N": 30, "alpha": [0.1, 0.2], "rule": "hebb"}, 5, client=client)
    both = {"best": swept.sel(m=0, kappa=0), "$Hebb": hebb}
    (axes,) = (figure := nn.plot(both, x="alpha", y="stored")).axes
    figure.savefig(io.BytesIO(), dpi=30)
    drawn = points(axes)
    assert list(drawn) == ["best, $N$ = 20", "best, $N$ = 40", r"\$Hebb, $N$ = 30"]
    np.testing.assert_allclose([*drawn.values()][-1], [[0.1, 0.2], hebb.stored.mean("replica")])
    with pytest.raises(ValueError, match="Hebb: m has only one value"):
        nn.plot({"best": swept, "Hebb": hebb}, x="m")


def test_a_short_logarithmic_axis_has_plain_ticks(swept):
    axes = nn.plot(swept, x="N", y="alpha_c", xscale="log").axes[0]
    axes.figure.canvas.draw()
    low, high = axes.get_xlim()
    shown = [t.get_text() for t in axes.get_xticklabels() if low <= t.get_position()[0] <= high]
    assert {"20", "30", "40"} <= set(shown)
    assert not any(label.get_text() for label in axes.get_xticklabels(minor=True))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"x": "beta"}, "no axis 'beta'; the axes are N, alpha, m, kappa"),
        ({"x": "rule"}, "rule has only one value"),
        ({"y": "energy"}, "no observable 'energy'"),
        ({"y": "m_c"}, "no value of m_c: the grid does not bracket"),
        ({"series": "q"}, "no parameter 'q'"),
        ({"x": "m", "series": "m"}, "only one of"),
        ({"select": {"m": 0.5}}, "the sweep has 0.0, 0.4"),
        ({"theory": lambda beta: 1}, "lacks .*'beta'"),
        ({"x": "m", "y": "alpha", "xscale": "log"}, "cannot show 0"),
        ({"name": "volume", "x": "m"}, "not both"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(swept, options, cause):
    with pytest.raises(ValueError, match=cause):
        nn.plot(swept, **options)
    assert not plt.get_fignums()


def test_a_studys_own_figure_says_why_and_spares_the_others(swept, caplog):
    with pytest.raises(ValueError, match="m has only one value"):
        nn.plot(swept.sel(m=0), "capacity")
    caplog.set_level("WARNING")
    figures = [nn.Curves("typo", "storde", "alpha"), nn.Curves("fine", "stored", "alpha", "N")]
    assert list(nn.plot_all(swept, study=nn.Study(figures=figures))) == ["fine"]
    assert "typo cannot be drawn: there is no observable 'storde'" in caplog.text


def test_a_figures_table_holds_its_data(swept):
    """Also an interval's open end, which no error bar can show."""
    few = swept.sel(m=0, kappa=0)
    table = figure_data(few, "stored").query("series == 'N = 40'")
    summary, measured = nn.summarize(few).sel(N=40), table.query("mark == 'point'")
    columns = summary[["alpha_realised", "stored", "stored_low", "stored_high"]].to_dataarray()
    np.testing.assert_array_equal(measured[["x", "y", "low", "high"]].T, columns)
    line = table.query("mark == 'line'")
    np.testing.assert_allclose(line.y, nn.theory.cover(40 * line.x.to_numpy(), 40))
    undecided = swept.sel(kappa=0).assign(converged=lambda ds: ds.stored)
    assert (figure_data(undecided, "capacity").query("mark == 'point'").high == np.inf).all()
