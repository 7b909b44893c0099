import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnsweep.tables import files
from nnsweep.tables import table as table_module
from nnsweep.tables.reading import read_table

CLEAN = "size,coat,kind\n1.5,none,Bär\n2.25,red,elk\n-3,red,Bär\n,none,elk\n4.5,?,elk\n"
HEADER, *ROWS = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FEATURES = pd.DataFrame(
    {
        "size": [1.5, 2.25, -3, np.nan, 4.5],
        "coat": pd.Categorical(["none", "red", "red", "none", "?"], ["none", "red", "?"]),
    }
)
NUMBERED = "".join(f'"{7 * i}",{row}\n' for i, row in enumerate(ROWS, 1))
ARFF = "% zoo\n@RELATION zoo\n@attribute size real\n@attribute coat {none,red}\n"
ARFF += "@attribute 'kind' {Bär,elk}\n@data\n" + "\n".join(ROWS).replace("\n,", "\n?,")
SAVED = {
    "clean.csv": CLEAN,
    "european.csv": EUROPEAN,
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "unicode.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows.csv": EUROPEAN.encode("cp1252"),
    "sep.csv": "sep=;\n" + EUROPEAN,
    "write_csv.csv": f'"",{HEADER}\n{NUMBERED}',
    "write_table.txt": f"{HEADER}\n{NUMBERED}".replace(",,", ",NA,").replace(",", " "),
    "empty_rows.csv": CLEAN.replace("\n", "\n\n,,\n"),
    "empty_columns.csv": CLEAN.replace("\n", ",,\n"),
    "offset.csv": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "captions.csv": f"Animals of the north\n\n{CLEAN}Counted in May,,\n",
    "spaces.csv": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "case.csv": CLEAN.replace("?,elk", "#N/A,ELK"),
    "period.csv": CLEAN.replace("?,elk", "?,elk."),
    "dash.csv": CLEAN.replace("\n,", "\n-,"),
    "units.csv": CLEAN.replace("5,", "5 m,").replace("3,", "3 m,"),
    "joined.csv": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "zoo.arff": ARFF,
    "integer.arff": ARFF.replace(" real", "\tINTEGER"),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def write_and_read(content, name="t.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(folder / name, **options)

    return write_and_read


def beside_a_feature(name, values):
    rows = (f"{value},{i % 2}.5,{'pq'[i % 2]}\n" for i, value in enumerate(values))
    return f"{name},x,kind\n{''.join(rows)}"


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_file_reads_like_a_clean_one(read, name):
    table = read(SAVED[name], name)
    pd.testing.assert_frame_equal(table.features, FEATURES)
    assert list(table.labels) == ["Bär", "elk", "Bär", "elk", "elk"]


@pytest.mark.parametrize("name", ["t.data", "t.csv"])
@pytest.mark.parametrize("gap", [",", ", ", "   "])
def test_a_first_row_of_data_is_kept(read, name, gap):
    table = read("0.5 y rare\n1.5 n p\n2.5 y p\n".replace(" ", gap), name)
    assert list(table.features["column 1"]) == [0.5, 1.5, 2.5]
    assert list(table.labels) == ["rare", "p", "p"]


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,kind", "450.5,452,class", "x,y,z"])
def test_a_header_may_look_like_data(read, header):
    table = read(f"{header}\n0.5,1.5,y\n2.5,0.5,n\n1.5,4,y\n")
    assert list(table.features) == header.split(",")[:2]


WORDS = ["none", "None of it", "n", "a,b", "c;d", 'a 6" pipe', "it's", "été", "two\nlines"]
ROW = st.tuples(
    st.none() | st.integers(-(10**6), 10**6).map(lambda n: n / 100),
    st.none() | st.sampled_from(WORDS),
    st.sampled_from(["sea bass", "cod"]),
)


@settings(max_examples=60)
@given(
    st.lists(ROW, max_size=12),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "NA", "?", "NaN"]),
    st.sampled_from([[], ["The catch of the day"]]),
)
def test_any_dialect_reads_back(read, rows, separator, mark, encoding, end, quoting, gap, title):
    rows = 2 * [(0.5, "n", "cod"), (1.25, "none", "sea bass"), *rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([title, ["net weight", "note", "fish"]])
    for x, word, label in rows:
        writer.writerow([gap if x is None else str(x).replace(".", mark), word or gap, label])
    table = read(text.getvalue().encode(encoding))
    numbers, words, labels = zip(*rows, strict=True)
    np.testing.assert_array_equal(table.features["net weight"], np.array(numbers, float))
    assert list(table.features["note"]) == [(word or "?").replace("\n", " ") for word in words]
    assert tuple(table.labels) == labels


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a", range(1, 7)),
        ("a", np.random.default_rng(0).permutation(60)[:40] + 1001),
        ("a", np.random.default_rng(0).permutation(600)[:150]),
        ("a", [f"P-{i}" for i in [*range(20), 3]]),
        ("patientID", [907, 13, 13, 5522]),
        ("Sample code number", [907, 13, 401, 5522]),
        ("a", ["2024-01-02", "2024-01-02", "2024-03-04", "2024-03-04"]),
        ("a", [7, 7, 7, 7]),
    ],
)
def test_identifiers_dates_and_constants_are_left_out(read, name, values):
    table = read(beside_a_feature(name, values))
    assert list(table.features) == ["x"]
    assert f"{name}: left out" in table.describe()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", [23, 24, 25, 31, 40, 58]),
        ("height", range(150, 270, 3)),
        ("income", np.random.default_rng(0).permutation(50_000)[:200]),
        ("NO", [0.1, 0.2, 0.3, 0.4]),
        ("acid", [907, 13, 401, 5522]),
        ("%", [90, 13, 40, 55]),
    ],
)
def test_a_measurement_that_never_repeats_stays(read, name, values):
    assert list(read(beside_a_feature(name, values)).features[name]) == list(values)


@pytest.mark.parametrize("values", [["1", "2", "more"], ["None", "n", "Na"], ["AA", "Aa", "aa"]])
def test_real_categories_survive(read, values):
    assert list(read(beside_a_feature("a", 2 * values)).features["a"]) == 2 * values


def test_most_rows_may_hold_only_a_label(read):
    table = read("x,kind\n,p\n0.5,q\n1.5,p\n,q\n,p\n,q\n,q\n")
    assert "".join(table.labels) == "pqpqpqq"


def test_other_cells_settle_a_thousands_mark(read):
    assert list(read(beside_a_feature("a", ['"1,234"', 5, 70])).features["a"]) == [1234, 5, 70]
    assert list(read("a;b;c\n1.234;0,5;p\n5;1,5;q\n9;2;p").features["a"]) == [1234, 5, 9]


@pytest.mark.parametrize("gap", [" ", "   ", "\t", ";", "|"])
@pytest.mark.parametrize("top", [[], ["a b c d kind"], ["Trials, May", "a b c d kind"]])
@pytest.mark.parametrize("commas", [[0], [3], [1, 2], [0, 1, 2, 3]])
def test_a_decimal_comma_is_no_separator(read, gap, top, commas):
    values = np.random.default_rng(0).integers(20, 99, (40, 4)).astype(float)
    values[:, commas] += 0.5
    rows = [" ".join(f"{x:g}" for x in [*row, k % 2]) for k, row in enumerate(values)]
    lines = [*top[:-1], *(row.replace(".", ",").replace(" ", gap) for row in top[-1:] + rows)]
    np.testing.assert_array_equal(read("\n".join(lines), "t.data").features, values)


def test_a_comma_between_digits_may_still_be_the_separator(read):
    table = read("dose,course\n5,1 week\n7,2 weeks\n9,1 week\n4,2 weeks\n")
    assert list(table.features["dose"]) == [5, 7, 9, 4]


SAMPLE_NUMBERS = np.random.default_rng(0).integers(10**6, 2 * 10**6, 38)[[*range(38), 4, 9]]


@pytest.mark.parametrize(("name", "divisor"), [(None, 1), (None, 100), ("specimen", 1)])
def test_a_first_column_of_sample_numbers_is_left_out(read, name, divisor):
    text = beside_a_feature(name, SAMPLE_NUMBERS // divisor)
    table = read(text if name else text.partition("\n")[2])
    assert list(table.features) == ["x" if name else "column 2"]
    assert "left out, as it comes first" in table.describe()


def test_large_numbers_stay_if_they_are_round_or_repeat_or_come_later(read):
    for values in (SAMPLE_NUMBERS // 100 * 100, np.tile(SAMPLE_NUMBERS[:20], 2)):
        assert list(read(beside_a_feature("price", values)).features) == ["price", "x"]
    rows = (f"{k % 3},{n},{'pq'[k % 2]}" for k, n in enumerate(SAMPLE_NUMBERS))
    assert list(read("\n".join(["x,people,kind", *rows])).features) == ["x", "people"]


def test_the_description_accounts_for_everything(read):
    assert read(CLEAN + "7,red,\n8,red,ELK\n9,red,yak\n").describe().splitlines() == [
        "t.csv: 7 rows, 2 features",
        "3 classes: Bär (2), elk (4), yak (1)",
        "   1  size: numbers from -3 to 9, 1 missing",
        "   2  coat: 3 categories: none, red, ?",
        "   3  kind: the label, as the last column (reading ELK as elk)",
        "Rows left out for having no label: 1 (line 7)",
        "Line 1 is the header.",
    ]


@pytest.mark.parametrize("label", ["coat", "COAT", 2, "2"])
def test_columns_go_by_name_or_number(read, label):
    table = read(CLEAN, label=label, ignore=["1"])
    assert (list(table.features), list(table.labels)) == (["kind"], ["none", "red", "red", "none"])


def test_a_name_wins_over_a_number(read):
    assert list(read(CLEAN.replace("coat", "3"), label="3").features) == ["size", "kind"]


def test_repeated_names_are_told_apart(read):
    assert list(read(CLEAN.replace("coat", "size")).features) == ["size (1)", "size (2)"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("\n", {}, "empty"),
        (HEADER, {}, "two rows"),
        (b"PK\x03\x04" + bytes(200), {}, "no text file"),
        (CLEAN.replace("2.25", "2\0"), {}, "no text file"),
        ("".join(f'"{row}"\n' for row in ROWS), {}, "quotes"),
        (CLEAN + "1,red\n", {}, "line 7 has 2 cells"),
        (CLEAN + "1,5,red,elk\n", {}, "line 7 has 4 cells"),
        ("x,y\n0.5,1,p\n1.5,2,q\n2.5,1,p\n", {}, "line 1 has 2 cells"),
        (CLEAN + '1,red,"elk\n2,red,elk\n', {}, "line 7 has a stray quote"),
        (CLEAN.replace("2.25", "2.2S"), {}, "line 3, column 'size': '2.2S'"),
        (CLEAN.replace("2.25", "1e999"), {}, "line 3, column 'size'"),
        ('a,b\n"1,234",p\n5,q\n9,p', {}, "line 2, column 'a': 1,234 may be 1.234 or 1234"),
        ("0.5,rare\n1.5,p\n2.5,p\n", {}, "line 1 may be a header"),
        (CLEAN.replace("Bär", "elk"), {}, "single class 'elk'"),
        (CLEAN, {"label": "size"}, "like a measurement"),
        (beside_a_feature("a", 3 * [*range(40, 70)]), {"label": 1}, "like a measurement"),
        (CLEAN, {"label": "sort"}, "no column 'sort'; the columns are 1 'size', 2 'coat'"),
        (CLEAN, {"ignore": [0]}, "no column 0"),
        (CLEAN, {"ignore": ["kind"]}, "is the label"),
        (CLEAN, {"ignore": [1, 2]}, "no column is left"),
        (ARFF + "\n1,'5%',elk", {"name": "t.arff"}, "5%.* line 12"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(read, content, options, cause):
    with pytest.raises(ValueError, match=rf"t\.(csv|arff): .*{cause}"):
        read(content, **options)


@pytest.mark.parametrize("name", ["clean.csv", "zoo.arff"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CATEGORIES"])
def test_limits(read, monkeypatch, name, limit):
    monkeypatch.setattr(table_module if limit == "MAX_CATEGORIES" else files, limit, 2)
    with pytest.raises(ValueError, match="past the limit of 2 "):
        read(SAVED[name], name)


def test_only_files_are_opened(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    for source in (tmp_path, (tmp_path / "t.csv").as_uri(), "irsi"):
        with pytest.raises(ValueError, match="neither a file nor one of the tables lenses, iris"):
            read_table(source)
