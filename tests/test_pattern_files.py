"""Files of patterns, written as people and their libraries write them."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import sparse
from scipy.io import savemat

import nnsweep as nn
from nnsweep.pattern_files import source
from nnsweep.pattern_files.reading import read_pictures
from tests.helpers import NNSWEEP, call, figure_data, write

SPINS = np.random.default_rng(0).choice([-1, 1], (10, 25))
BITS = (1 + SPINS) // 2
LABELS = np.array([5, 0, 4, 1, 9, 2, 1, 3, 1, 4])
GREYS = np.random.default_rng(0).choice([0, 40, 210, 255], (12, 4, 4)).astype(np.uint8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("patterns")


@pytest.fixture(scope="module")
def read(folder):
    def write_and_read(content, name="p.txt", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return nn.read_patterns(folder / name, **options)

    return write_and_read


def rows(values, gap=",", symbols=None):
    cells = values if symbols is None else np.array(list(symbols))[(values > 0) * 1]
    return "".join(gap.join(map(str, row)) + "\n" for row in cells)


def blocks(values, gap="", symbols=".#", width=5, between="\n"):
    return between.join(rows(each.reshape(-1, width), gap, symbols) for each in values)


def with_line(text, number, line):
    lines = text.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


def saved(folder, values, **options):
    np.savetxt(folder / "saved.txt", values, **options)
    return (folder / "saved.txt").read_text()


NAMES = [f"s{i}" for i in range(25)]
FRAME = pd.DataFrame(BITS)
NAMED = pd.DataFrame(BITS, list("ABCDEFGHIJ"), NAMES)
ARFF = "@relation r\n" + "".join(f"@attribute {name} {{0,1}}\n" for name in NAMES)
TEXTS = {
    "spins": rows(SPINS),
    "signed": rows(SPINS, " ", ["-1", "+1"]),
    "typeset": rows(SPINS, "\t", ["−1", "1"]),
    "minus behind": rows(SPINS, ";", ["1-", "1"]),
    "bytes": rows(255 * BITS, " "),
    "decimal commas": rows(BITS, " ", ["0,0", "1,0"]),
    "quoted cells": rows(BITS, ",", ['"0"', '"1"']),
    "quoted lines": "".join(f'"{line}"\n' for line in rows(BITS).split()),
    "true and false": rows(BITS > 0).replace("True", "TRUE", 3),
    "yes and no": rows(BITS, ", ", ["no", "yes"]),
    "bit strings": rows(BITS, ""),
    "named bit strings": rows(np.c_[NAMED.index, rows(BITS, "").split()], " "),
    "groups of bits": re.sub(r"(\d{5})", r"\1 ", rows(BITS, "")),
    "pandas": FRAME.to_csv(),
    "pandas without index": FRAME.to_csv(index=False),
    "pandas printed": FRAME.to_string(),
    "pandas twice": pd.read_csv(io.StringIO(NAMED.to_csv())).to_csv(),
    "pandas of bool": (NAMED > 0).assign(label=LABELS).to_csv(sep=";"),
    "names and labels": NAMED.assign(Class=LABELS, note="seen twice").to_csv(),
    "units": with_line(NAMED.assign(label=LABELS % 2).to_csv(), 2, ",-" * 26),
    "numbered rows": NAMED.rename(index="#{}".format).to_csv(),
    "joined": NAMED[:4].to_csv() + NAMED[4:].to_csv(),
    "stated separator": "sep=;\n" + rows(BITS, ";"),
    "printed array": str(SPINS),
    "printed array, evenly folded": np.array2string(SPINS, max_line_width=18),
    "indented JSON": json.dumps(SPINS.tolist(), indent=2),
    "printed lists": "\n".join(map(str, SPINS.tolist())),
    "printed pictures": str(BITS.reshape(10, 5, 5)),
    "blocks of numbers": blocks(SPINS, " ", ["-1", " 1"]),
    "blocks in a spreadsheet": blocks(SPINS, ",", "01", between=",,,,\n"),
    "drawn": blocks(SPINS),
    "drawn apart": blocks(SPINS, " "),
    "drawn with spaces": blocks(SPINS, symbols=" *"),
    "drawn with letters": blocks(SPINS, symbols="OX"),
    "drawn with signs": blocks(SPINS, symbols="-+"),
    "drawn with squares": blocks(SPINS, symbols="░█"),
    "drawn and indented": "  " + blocks(SPINS).replace("\n", "\n  "),
    "drawn between rules": blocks(SPINS, between="=====\n"),
    "drawn under comments": "".join(f"# digit {k}\n{blocks([x])}" for k, x in enumerate(SPINS)),
    "bits under digits": "".join(f"{k}\n{blocks([x], '', '01')}\n" for k, x in enumerate(SPINS)),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_gives_its_spins(read, name):
    found = read(TEXTS[name])
    assert found.dtype == np.int8
    assert_array_equal(found, SPINS)


CHANGES = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "double spacing": lambda text: text.replace("\n", "\r\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", " | "),
    "spaces": lambda text: re.sub("^,", "", text).replace(",", "  "),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "title": lambda text: f"Ten patterns of 5 x 5, drawn in 2024\n\n{text}",
    "title of five words": lambda text: f"The digits zero to nine\n{text}",
    "comments": lambda text: f'# 10 25\n% a 6" screen\n{text}\n# the end',
    "footnote": lambda text: f"{text}\nSource: week 1",
    "empty rows around": lambda text: f"\n\n{text}\n\n\n",
    **{f"empty line {k}": lambda text, k=k: with_line(text, k, "") for k in (2, 3, 6, 9)},
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    "name", ["spins", "pandas", "true and false", "drawn", "blocks in a spreadsheet"]
)
def test_a_saved_file_reads_like_a_clean_one(read, name, change):
    assert_array_equal(read(CHANGES[change](TEXTS[name])), SPINS)


@pytest.mark.parametrize("gap", [" ", ","])
@pytest.mark.parametrize("header", [[], ["ten random patterns"], NAMES])
def test_what_savetxt_writes(read, folder, gap, header):
    text = saved(folder, SPINS, delimiter=gap, header=gap.join(header), footer="1 0 1")
    assert_array_equal(read(text), SPINS)
    labelled = saved(folder, np.c_[LABELS, BITS], delimiter=gap, header=gap.join(["label", *NAMES]))
    assert_array_equal(read(labelled), SPINS)


def test_arff(read):
    text = ARFF + "@attribute class numeric\n@data\n" + rows(np.c_[BITS, LABELS])
    assert_array_equal(read(text, "p.arff"), SPINS)
    assert_array_equal(read(text, "p.arff", ignore="line 29"), SPINS[1:])


@pytest.mark.parametrize("shape", ["5x5", "5 × 5", "(5, 5)", (5, 5), [5, 5], 25, "25"])
@pytest.mark.parametrize(
    "text",
    [
        rows(SPINS.reshape(1, -1)),
        rows(BITS.reshape(1, -1), ""),
        rows(SPINS.reshape(-1, 1)),
        blocks(SPINS, between=""),
        blocks(SPINS, " ", "01", between=""),
        json.dumps(SPINS.ravel().tolist()),
    ],
    ids=["one line", "one word", "one column", "stacked drawing", "stacked numbers", "list"],
)
def test_a_file_that_leaves_the_shape_open_asks_for_it(read, text, shape):
    with pytest.raises(ValueError, match=r"`shape`.*pattern"):
        read(text)
    assert_array_equal(read(text, shape=shape), SPINS)


def follow_the_advice(read, message, ignored=()):
    """What is read once all that the refusals name is ignored."""
    ignored = [*ignored, re.search(r"add `(.*?)`", message)[1]]
    try:
        return read(ignore=ignored), ignored
    except ValueError as error:
        assert len(ignored) < 4, error
        return follow_the_advice(read, str(error), ignored)


SHADES = np.random.default_rng(1).integers(0, 256, (10, 64))
NORMAL = np.random.default_rng(1).normal(size=(10, 25)).round(4)
FAINT = np.random.default_rng(1).integers(0, 17, (10, 64))
SHEET = pd.concat([NAMED, NAMED.sum().to_frame("Total").T])
STRAYS = {
    "label first": (np.c_[LABELS, BITS], BITS, ["column 1"]),
    "label last": (np.c_[255 * BITS, LABELS], BITS, ["column 26"]),
    "label of two classes": (np.c_[SPINS, LABELS % 2], SPINS, ["column 26"]),
    "label among greys": (np.c_[LABELS, SHADES[:, :30]], SHADES[:, :30], ["column 1"]),
    "label among faint greys": (np.c_[FAINT, LABELS], FAINT, ["column 65"]),
    "label among fractions": (np.c_[LABELS % 3, NORMAL], NORMAL, ["column 1"]),
    "index among greys": (np.c_[range(10), FAINT[:, :30]], FAINT[:, :30], ["column 1"]),
    "index and label": (np.c_[range(10), LABELS, BITS], BITS, ["column 1", "column 2"]),
    "total column": (np.c_[SHADES, SHADES.sum(axis=1)], SHADES, ["column 65"]),
    "total row": (np.r_[BITS, [BITS.sum(axis=0)]], BITS, ["line 11"]),
    "total of fractions": (np.r_[NORMAL, [NORMAL.sum(axis=0)]], NORMAL, ["line 11"]),
    "mean row": (np.r_[BITS, [BITS.mean(axis=0)]], BITS, ["line 11"]),
    "named total": (SHEET.to_csv(), BITS, ["line 12"]),
    "total beside an index": (SHEET.set_axis([*range(10), "all"]).to_csv(), BITS, ["line 12"]),
    "sizes on top": ("10 25\n" + rows(BITS, " "), BITS, ["line 1"]),
    "short row": (with_line(rows(BITS), 4, "1,0,1"), BITS, ["line 4"]),
    "long row": (with_line(rows(BITS), 4, "1," * 26), BITS, ["line 4"]),
    "missing value": (with_line(rows(BITS), 1, "1," * 24 + "NA"), BITS, ["line 1"]),
    "spreadsheet error": (with_line(rows(BITS), 2, "#DIV/0!" + ",1" * 24), BITS, ["line 2"]),
    "other separator": (with_line(rows(BITS), 1, "1;0;" * 12 + "1"), BITS, ["line 1"]),
    "other words": (with_line(rows(BITS), 4, "y,n," * 12 + "y"), BITS, ["line 4"]),
    "slip of the pen": (with_line(blocks(SPINS), 8, "#.x.#"), BITS, ["line 8"]),
    "other symbols": (with_line(blocks(SPINS), 6, "XOOOX"), BITS, ["line 6"]),
    "label beside bits": (rows(np.c_[rows(BITS, "").split(), LABELS % 2]), BITS, ["column 26"]),
    "flags": (NAMED.assign(seen=LABELS > 2).to_csv(), BITS, ["seen"]),
}


@pytest.mark.parametrize("name", STRAYS)
def test_a_stray_part_is_named_with_the_way_to_leave_it_out(read, name):
    content, clean, places = STRAYS[name]
    text = content if isinstance(content, str) else rows(content)
    with pytest.raises(ValueError) as caught:
        read(text)
    found, ignored = follow_the_advice(lambda **more: read(text, **more), str(caught.value))
    assert sorted(ignored) == places
    assert_array_equal(found > 0, clean > (clean.min() + clean.max()) / 2)


@pytest.mark.parametrize("ignore", ["name, 3, Line 2", ("NAME", 3, "row 2"), ["1", "s1", "line 2"]])
def test_what_is_ignored_goes_by_name_or_number(read, ignore):
    text = NAMED.set_axis(LABELS).rename_axis("name").to_csv()
    assert_array_equal(read(text, ignore=ignore), np.delete(SPINS, 1, axis=1)[1:])


def test_a_shape_declares_that_an_odd_column_is_a_spin(read):
    assert_array_equal(read(rows(np.c_[FAINT, LABELS]), shape=65) > 0, np.c_[FAINT, LABELS] > 8)


def test_the_account_tells_what_was_done(tmp_path, caplog):
    nn.read_patterns(write(tmp_path / "p.csv", "Digits\n" + NAMED.assign(label=LABELS).to_csv()))
    nn.read_patterns(write(tmp_path / "p.txt", "XO\nOO\nOO\n\nOX\nOO\nOX\n"))
    assert caplog.messages == [
        f"p.csv: 10 patterns of 25 spins, +1 above 0.5, with bias {SPINS.mean():.3f}, "
        "in the shape 5x5; left out: column 'row names', column 'label', line 1, line 2",
        "p.txt: 2 patterns of 6 spins, +1 for 'X', with bias -0.500, in the shape 3x2",
    ]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("\n \n", {}, "empty"),
        (",".join(NAMES), {}, "holds no patterns"),
        ("1,,1,\n,1,,1\n1,1,,\n", {}, "line 1, column 2: the cell is empty"),
        ("Dear colleague,\nhere they are.", {}, "holds no patterns"),
        (b"PK\x03\x04" + bytes(200), {}, "no text file"),
        (b"PK\x03\x04" + bytes(200), {"name": "p.npz"}, "damaged"),
        (b"", {"name": "p.mat"}, "damaged"),
        (b"not an image", {"name": "p.png"}, "cannot read p.png"),
        ("a,b\n1,0\n0,\n1,1\n", {}, "line 3, column 'b': the cell is empty"),
        (rows(BITS).replace("1", "11", 1), {}, "column 1 is unlike .* in line 1 it holds 11"),
        ("".join(f"x = [{x}]\n" for x in rows(BITS).split()), {}, "column 1 .* look like spins"),
        ("".join(f"A: {x}\n" for x in rows(SHADES).split()), {}, "column 1 .* look like spins"),
        (blocks(SPINS)[6:], {}, "block at line 1 has 4 rows, and another has 5"),
        (blocks(SPINS[:3]).replace("\n\n", "\n", 1), {}, "`shape` should be 5x5"),
        (blocks(SPINS, between="")[6:], {"shape": "5x5"}, "245 values are no whole number"),
        (rows(BITS), {"shape": "4x6"}, "24 values, but each row has 25"),
        (rows(BITS), {"shape": 5}, "5 values, but each row has 25"),
        (rows(BITS), {"ignore": "label"}, "no column 'label'"),
        (rows(BITS), {"ignore": "line 11"}, "no line 11"),
        (rows(BITS), {"binarise": 300}, "one side of 300"),
        (rows(BITS), {"binarise": "median"}, "line 1.* blank.*`binarise`"),
        (with_line(rows(SHADES), 3, "1,2,3,4," * 16), {}, "line 3 would come out blank"),
    ],
    ids=lambda value: f"{value!r:.24}",
)
def test_a_refusal_names_the_file_and_the_cause(read, content, options, cause):
    with pytest.raises(ValueError, match=rf"p\.\w+: .*{cause}"):
        read(content, **options)


@pytest.mark.parametrize(
    "options", [{"shape": "8 by 8"}, {"shape": 0}, {"shape": (2, 3, 4)}, {"binarise": "otsu"}]
)
def test_bad_options_are_named(read, options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} is "):
        read(rows(BITS), **options)


@pytest.mark.parametrize("name", ["p.txt", "p.npy", "p.mat", "p.png"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(ValueError, match=f"{name}: there is no such file"):
        nn.read_patterns(tmp_path / name)


def save_images(folder, greys, depths=("L", "RGB", "RGBA", "I;16")):
    write(folder / "notes.txt", "")
    write(folder / ".ipynb_checkpoints" / "00-checkpoint.png", "")
    for k, grey in enumerate(greys):
        mode = depths[k % len(depths)]
        deep = Image.fromarray(grey.astype(np.uint16) * 257)
        image = deep if mode == "I;16" else Image.fromarray(grey.astype(np.uint8)).convert(mode)
        image.save(folder / f"{k:02}.PNG", "PNG")
    return folder


def save_greys(folder, form):
    flat = pd.DataFrame(GREYS.reshape(12, -1)).add_prefix("pixel")
    path = folder / f"patterns{form}"
    if form == ".npy":
        np.save(path, GREYS)
    elif form == ".npz":
        np.savez(path, images=GREYS / 255, labels=np.arange(12))
    elif form == ".mat":
        savemat(path, {"X": GREYS, "y": np.arange(12), "note": "by hand"})
    elif form == ".csv":
        flat.assign(Label=np.arange(12) % 3).to_csv(path)
    elif form == ".tsv":
        (flat / 7).to_csv(path, sep="\t", decimal=",", header=False, index=False)
    else:
        save_images(path, GREYS)
    return path


FORMATS = [".npy", ".npz", ".mat", ".csv", ".tsv", ""]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_pictures(tmp_path, form, monkeypatch):
    path = save_greys(tmp_path, form)
    assert_array_equal(read_pictures(path).spins, np.where(GREYS > 127, 1, -1))
    monkeypatch.setattr(source, "MAX_VALUES", 100)
    with pytest.raises(ValueError, match="past the limit of 100 values"):
        read_pictures(path)


@pytest.mark.parametrize("form", [".npy", ""])
def test_thresholds(tmp_path, form):
    path = save_greys(tmp_path, form)
    assert_array_equal(read_pictures(path, 40).spins > 0, GREYS > 40)
    means = GREYS.mean((1, 2), keepdims=True)
    assert_array_equal(read_pictures(path, "mean").spins > 0, means < GREYS)


def test_an_image_on_another_scale_is_named(tmp_path):
    pictures = BITS.reshape(10, 5, 5)
    for scales, cause in ((255, 1), "03.PNG would come out blank"), ((1, 255), "03.PNG is unlike"):
        factors = np.where(np.arange(10) == 3, scales[1], scales[0])
        save_images(tmp_path, factors[:, None, None] * pictures)
        with pytest.raises(ValueError, match=f"{cause}.*add `03.PNG` to `ignore`"):
            nn.read_patterns(tmp_path)
        assert_array_equal(nn.read_patterns(tmp_path, ignore="03.PNG"), np.delete(SPINS, 3, 0))
        assert_array_equal(nn.read_patterns(tmp_path, "mean"), SPINS)
    Image.new("L", (6, 5)).save(tmp_path / "wide.png")
    with pytest.raises(ValueError, match=r"wide\.png has 6 × 5 pixels, but 00\.PNG has 5 × 5"):
        nn.read_patterns(tmp_path)


def test_matlab_may_count_the_patterns_last(tmp_path):
    path = tmp_path / "p.mat"
    for stored in (np.moveaxis(SPINS.reshape(10, 5, 5), 0, -1), SPINS.T, sparse.csc_array(BITS)):
        savemat(path, {"X": stored})
        assert_array_equal(nn.read_patterns(path, shape="5x5"), SPINS)
    savemat(path, {"X": SPINS.reshape(5, 5, 10)})
    with pytest.raises(ValueError, match=r"\(5, 5, 10\).*`shape`"):
        nn.read_patterns(path)


def test_faults_in_arrays_are_named(tmp_path):
    np.savez(path := tmp_path / "p.npz", train=SPINS, test=-SPINS)
    with pytest.raises(ValueError, match=r"train, test; .*`ignore`"):
        nn.read_patterns(path)
    assert_array_equal(nn.read_patterns(path, ignore="test, row 1, 25"), SPINS[1:, :-1])
    for values, cause in [
        (np.array([{}], object), "objects"),
        (np.ones((2, 2, 2, 2)), r"shape \(2, 2, 2, 2\)"),
        (SPINS.ravel(), "`shape`"),
        (np.where(LABELS[:, None] == 9, np.nan, SPINS), "row 5 holds NaN"),
        (np.c_[LABELS, BITS], "column 1 is unlike"),
    ]:
        np.save(tmp_path / "p.npy", values)
        with pytest.raises(ValueError, match=cause):
            nn.read_patterns(tmp_path / "p.npy")


@st.composite
def pictures(draw):
    """Random spins, of which each picture has both."""
    shape = draw(st.tuples(st.integers(3, 12), st.integers(3, 7), st.integers(3, 6)))
    rng, chance = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.floats(0.2, 0.8))
    spins = np.where(rng.random(shape) < chance, 1, -1)
    spins[:, 1, :2] = 1, -1
    return spins


LEVELS = [(-1, 1), (0, 1), (0, 255), (-1.0, 1.0)]
SYMBOLS = [(False, True), ".#", "OX", "-+", "_*", "ab"]
STRAY_PARTS = ["none", "index", "label", "header", "brackets", "total row", "total column"]


def with_stray(spins, levels, stray):
    """The cells, a row for each pattern, and the place of the stray part among them."""
    on = (spins.reshape(len(spins), -1) > 0) * 1
    cells = np.array(list(levels), object)[on]
    numbers = cells if levels in LEVELS else on
    (count, width), extra = cells.shape, None
    if stray in ("index", "label"):
        extra = np.arange(count) if stray == "index" else (7 + 3 * np.arange(count)) % 10
        return np.c_[extra.astype(object), cells], "column 1"
    if stray == "header":
        return np.r_[[np.arange(width).astype(object)], cells], "(line|row) 1"
    if stray.startswith("total"):
        totals = numbers.sum(axis=int(stray == "total column"))
        if not set(totals) <= set(levels):  # else nothing tells them from spins
            if stray == "total row":
                return np.r_[cells, [totals.astype(object)]], f"(line|row) {count + 1}"
            return np.c_[cells, totals.astype(object)], f"column {width + 1}"
    return cells, None


def check_same_or_named(read, spins, place):
    try:
        found = read()
    except ValueError as error:
        assert place and re.search(rf"\b{place}\b", str(error)), error
    else:
        assert_array_equal(found, spins.reshape(len(spins), -1))


@settings(max_examples=300)
@given(
    pictures(),
    st.sampled_from(LEVELS + SYMBOLS),
    st.sampled_from([",", ", ", ";", "\t", " "]),
    st.sampled_from(STRAY_PARTS),
)
def test_rows_give_the_same_spins_or_name_the_stray_part(read, spins, levels, gap, stray):
    cells, place = with_stray(spins, levels, stray)
    text = rows(cells, gap)
    if stray == "brackets":
        text = "[" + ",\n ".join(f"[{line}]" for line in text.splitlines()) + "]"
    check_same_or_named(lambda: read(text), spins, place)


@given(pictures(), st.sampled_from(LEVELS), st.sampled_from(STRAY_PARTS), st.data())
def test_libraries_files_give_the_same_spins_or_name_the_stray_part(
    folder, spins, levels, stray, data
):
    cells, place = with_stray(spins, levels, stray)
    writers = {
        "p.npy": np.save,
        "p.npz": lambda path, x: np.savez_compressed(path, x),
        "p.mat": lambda path, x: savemat(path, {"X": x}),
        "p.txt": np.savetxt,
        "p.csv": lambda path, x: pd.DataFrame(x).to_csv(path, header=False, index=False),
    }
    name = data.draw(st.sampled_from(list(writers)))
    writers[name](folder / name, cells.astype(float))
    check_same_or_named(lambda: nn.read_patterns(folder / name), spins, place)


@settings(max_examples=300)
@given(
    pictures(),
    st.sampled_from(["01", *SYMBOLS[1:]]),
    st.sampled_from(["", " ", ","]),
    st.sampled_from(["none", "index", "label", "header", "brackets", "total"]),
)
def test_blocks_give_the_same_spins_or_name_the_stray_part(read, spins, symbols, gap, stray):
    texts, place = [], None
    for k, picture in enumerate(spins):
        lines = rows(picture, gap, symbols).splitlines()
        if stray == "index":
            lines, place = [f"{i}{gap or ' '}{x}" for i, x in enumerate(lines)], "column 1"
        elif stray == "label":
            lines.insert(0, str(k))
        elif stray == "header":
            lines.insert(0, f"Pattern {k}")
        elif stray == "brackets":
            lines = [f"[{line}]" for line in lines]
        texts.append("\n".join(lines))
    text = "\n\n".join(texts)
    if stray == "total":
        text += "\n\n" + (gap or " ").join(map(str, (spins > 0).sum(axis=(0, 1))))
        place = f"line {len(text.splitlines())}"
    check_same_or_named(lambda: read(text), spins, place)


@settings(max_examples=20)
@given(pictures(), st.permutations(["1", "L", "RGB", "RGBA", "I;16"]))
def test_images_of_any_depth_give_the_same_spins(tmp_path_factory, spins, depths):
    folder = save_images(tmp_path_factory.mktemp("images"), 255 * (spins > 0), depths)
    assert_array_equal(read_pictures(folder).spins, spins)


def test_a_replica_draws_a_subset_and_the_content_is_part_of_the_identity(tmp_path, client):
    path, options = save_greys(tmp_path, ""), {"store": tmp_path / "store", "client": client}
    grid = {"patterns": str(path), "p": [1, 3], "cue": 0.75, "rule": "pseudo_inverse"}
    found = nn.sweep("retrieval", grid, 10, **options)
    assert found.N == 16
    stored = found.example.isel(stage=0).values
    assert_array_equal(stored[0], stored[1])
    assert len({each.tobytes() for each in stored[0]}) > 1
    assert {each.tobytes() for each in stored[0]} <= {
        each.tobytes() for each in nn.read_patterns(path)
    }
    assert (
        (found.example.isel(stage=1) != found.example.isel(stage=0)).sum(["row", "column"]) == 2
    ).all()
    assert "overlap_theory" not in nn.summarize(found)
    pixels = figure_data(found, "examples")
    assert_array_equal(pixels.query("series == 'stored'").value[:16], stored[0, 0].ravel())

    Image.fromarray(255 - GREYS[0]).save(path / "00.PNG", "PNG")
    nn.sweep("retrieval", grid, 1, **options)
    assert len(nn.generations(tmp_path / "store")) == 2


def test_a_precision_run_stays_within_the_patterns_that_there_are(tmp_path, client):
    np.save(path := tmp_path / "few.npy", nn.random_patterns(10, 100, rng=0))
    grid = {"patterns": str(path), "rule": "pseudo_inverse", "cues": 1}
    found = nn.sweep("retrieval", grid, precision=0.01, client=client)
    assert 0.08 <= found.alpha.max() <= 0.1
    assert "at larger alpha" in nn.capacity(found).note.item()


def test_a_sweep_takes_the_shape_and_what_to_ignore(tmp_path, client):
    stacked = np.c_[np.repeat(LABELS, 5), BITS.reshape(-1, 5)]
    grid = {"patterns": str(write(tmp_path / "p.csv", rows(stacked))), "p": 3, "shape": "5x5"}
    with pytest.raises(ValueError, match="column 1 is unlike"):
        nn.sweep("retrieval", grid, 4, client=client)
    found = nn.sweep("retrieval", grid | {"ignore": 1}, 4, client=client)
    stored = found.example.isel(stage=0).values
    assert stored.shape[-2:] == (5, 5)
    assert set(map(tuple, stored.reshape(-1, 25))) <= set(map(tuple, SPINS))


def test_faults_in_a_grid_with_patterns_are_named(tmp_path):
    grid = {"patterns": str(save_greys(tmp_path, ".npy")), "p": 2}
    for more, cause in [
        ({"p": 13}, "13 patterns are asked for, and patterns.npy has 12"),
        ({"N": 20}, "N = 16"),
        ({"shape": [4, 4]}, "grid.shape: a list is an axis; .* 8x8"),
        ({"ignore": ["pattern 1", "pattern 2"]}, "grid.ignore: a list is an axis"),
        ({"shape": "2x8"}, "`shape` is 2x8, but its pictures are 4x4"),
    ]:
        with pytest.raises(ValueError, match=cause):
            nn.sweep("retrieval", grid | more)


def test_the_workflow_reads_a_file_beside_its_configuration(tmp_path):
    write(tmp_path / "study" / "sheet.csv", SHEET.assign(batch=7).to_csv())
    config = """
sweeps:
  own:
    experiment: retrieval
    replicas: 2
    grid:
      patterns: sheet.csv
      shape: 5x5
      ignore: batch, line 12
      p: 2
"""
    write(tmp_path / "study" / "c.yaml", config)
    printed = call([*NNSWEEP, "run", "study/c.yaml", "--cores", "1"], tmp_path)
    assert "sheet.csv: 10 patterns of 25 spins, +1 above 0.5" in printed
    pixels = pd.read_csv(tmp_path / "results/own/figures/examples.csv").query("series == 'stored'")
    spins = nn.read_patterns(tmp_path / "study/sheet.csv", shape="5x5", ignore="batch, line 12")
    drawn = pixels.value.to_numpy().reshape(-1, 25).tolist()
    assert len(drawn) == 2 and all(pattern in spins.tolist() for pattern in drawn)
