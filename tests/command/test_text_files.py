"""CSV and JSON as people save them: the clean file's rows, or a message whose flag leads to them."""

import datetime
import gzip
import json
import random
import shlex
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
import zstandard

import lakeferry
import lance
from lakeferry._convert import source
from support.command import fails, rows_of, succeeds

ROWS = [
    {"id": 1, "name": "Zoë", "price": 1234.5, "day": datetime.date(2024, 2, 1)},
    {"id": 2, "name": "Ann", "price": 2.25, "day": datetime.date(2024, 3, 4)},
]
CLEAN = "id,name,price,day\n1,Zoë,1234.5,2024-02-01\n2,Ann,2.25,2024-03-04\n"
CLEAN_JSON = "".join(json.dumps(row, default=str, ensure_ascii=False) + "\n" for row in ROWS)


def respelled(text, first, second):
    return text.replace("2024-02-01", first).replace("2024-03-04", second)


def converted(name, content, *flags):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    succeeds("convert", name, "t.lance", "--overwrite", *flags)
    return rows_of("t.lance")


def refusal(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    message = fails("convert", name, "t.lance")
    assert not Path("t.lance").exists()
    return message


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("semicolons.csv", CLEAN.replace(",", ";")),
        ("tabs.tsv", CLEAN.replace(",", "\t").replace("\n", "\r\n")),
        ("mark.csv", CLEAN.encode("utf-8-sig")),
        ("wide.csv", CLEAN.encode("utf-16")),
        ("blank-lines.csv", f"\n\n{CLEAN}\n\n"),
        ("title.csv", f"Sales report\n\n{CLEAN}"),
        ("mark.json", CLEAN_JSON.encode("utf-8-sig")),
        ("wide.json", CLEAN_JSON.encode("utf-16")),
        ("wide.csv.gz", gzip.compress(CLEAN.encode("utf-16"))),
        ("marked-array.json", json.dumps(ROWS, default=str, indent=2).encode("utf-8-sig")),
        ("marked.json.gz", gzip.compress(json.dumps(ROWS, default=str).encode("utf-8-sig"))),
        ("array.json", json.dumps(ROWS, default=str, indent=2)),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_reads_as_the_clean_file(name, content):
    assert converted(name, content) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("commas.csv", CLEAN.replace(",", ";").replace(".", ","), "--decimal-separator ,"),
        ("grouped.csv", CLEAN.replace("1234.5", '"1,234.5"'), "--thousands ,"),
        ("line-ends.csv", CLEAN.replace("\n", "\r\n", 2), "-o strict_mode=false"),
        ("padded-title.csv", f"Sales,,,\n,,,\n{CLEAN}", "--skip 2"),
        ("day-first.csv", respelled(CLEAN, "01/02/2024", "04/03/2024"), "--date-format '%d/%m/%Y'"),
        ("month-first.csv", respelled(CLEAN, "02/01/2024", "03/04/2024"), "--date-format '%m/%d/%Y'"),
        ("short-year.csv", respelled(CLEAN, "01-02-24", "04-03-24"), "--date-format '%d-%m-%y'"),
        ("month-names.csv", respelled(CLEAN, "1 Feb 2024", "4 Mar 2024"), "--date-format '%d %b %Y'"),
        ("month-first.json", respelled(CLEAN_JSON, "02-01-2024", "03-04-2024"), "--date-format '%m-%d-%Y'"),
        ("marked.json.zst", zstandard.compress(json.dumps(ROWS, default=str).encode("utf-8-sig")), "-o format=array"),
        ("dots.json", respelled(CLEAN_JSON, "01.02.2024", "04.03.2024"), "--date-format '%d.%m.%Y'"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_names_the_flag_that_gives_the_clean_rows(name, content, flags):
    assert flags in refusal(name, content)
    assert converted(name, content, *shlex.split(flags)) == ROWS


@pytest.mark.parametrize(("name", "text"), [("a.csv", CLEAN), ("a.json", CLEAN_JSON)], ids=["csv", "json"])
def test_another_character_set_needs_its_name(name, text):
    assert "--encoding" in refusal(name, text.encode("cp1252"))
    assert converted(name, text.encode("cp1252"), "--encoding", "cp1252") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "flags", "last_row"),
    [
        ("apostrophes.csv", "a,b\n1,'tis\n2,dogs'\n", """--quote '"'""", {"a": 2, "b": "dogs'"}),
        ("raw.tsv", 'a\tb\n1\t"Hello\n2\tworld"\n', "--quote ''", {"a": 2, "b": 'world"'}),
        ("late.tsv", "a\tb\n" + "0\tx\n" * 1500 + '1\t"Hello\n2\tworld"\n', "--quote ''", {"a": 2, "b": 'world"'}),
        ("years.csv", "land,2020,2021\nDE,1,2\n", "--header", {"land": "DE", "2020": 1, "2021": 2}),
        ("no-header.csv", "NA,a\n2,b\n", "--no-header --null NA", {"column0": 2, "column1": "b"}),
        ("both.csv", "1,5;2,5\n3,5;4,5\n", "--delimiter ; --decimal-separator ,", {"column0": 3.5, "column1": 4.5}),
        (
            "late-commas.csv",
            "a;b\n" + "1;1\n" * 1500 + "1,5;1\n2,5;1\n3,5;1\n4,5;1\n",
            "--decimal-separator ,",
            {"a": 4.5, "b": 1},
        ),
        ("grouped.csv", "a,b\n" + '"1,000.5","1,000"\n' * 5000, "--thousands ,", {"a": 1000.5, "b": 1000}),
        ("index.csv", ",a,b\n0,x,y\n", "--header", {"column0": 0, "a": "x", "b": "y"}),
        ("nested.json", '{"a": [0.5, 9007199254740993]}', "--type a=VARCHAR[]", {"a": ["0.5", "9007199254740993"]}),
        ("cents.csv", "a\n1234567890123456.78\n", "--type a=VARCHAR", {"a": "1234567890123456.78"}),
        ("hex.csv", "a\n0x1F\n", "--type a=VARCHAR", {"a": "0x1F"}),
        ("sex.csv", "a\nF\nF\n", "--type a=VARCHAR", {"a": "F"}),
        ("nanos.csv", "a\n1970-01-01T00:00:00.000000001Z\n", "--type a=TIMESTAMP_NS", {"a": pd.Timestamp(1)}),
        ("long.json", '{"a": 0.5}\n{"a": 9007199254740993}', "--type a=VARCHAR", {"a": "9007199254740993"}),
        ("dot.csv", "a.b\n1\n", """--query 'SELECT * RENAME ("a.b" AS a_b) FROM source'""", {"a_b": 1}),
    ],
    ids=lambda value: value if isinstance(value, str) and value.endswith(("sv", "json")) else "",
)
def test_what_duckdb_would_misread_needs_a_flag(name, content, flags, last_row):
    assert flags.split()[0] in refusal(name, content)
    assert converted(name, content, *shlex.split(flags))[-1] == last_row


@pytest.mark.parametrize("delimiter", ",\t|")
def test_a_backslash_is_dropped_only_as_an_escape(delimiter):
    text = "\n".join(["a,b", r'\N,"in \"C:\\new\" now"', r"x,\N", ""]).replace(",", delimiter)
    assert converted("a.csv", text) == [{"a": r"\N", "b": r'in "C:\new" now'}, {"a": "x", "b": r"\N"}]
    Path("b.csv").write_text(text + rf'y{delimiter}"a\nb"')
    assert r"-o 'escape=\'" in fails("convert", "b.csv", "u.lance")
    succeeds("convert", "b.csv", "u.lance", "-o", "escape=\\")
    assert rows_of("u.lance")[-1] == {"a": "y", "b": "anb"}


def test_an_export_of_mysql_needs_its_flags():
    Path("a.csv").write_text("\n".join(["a,b", r'\N,"say \"yes\", then go"', r"1,\N"]))
    flags = r"-o 'escape=\' -o strict_mode=false"
    assert flags in fails("convert", "a.csv", "t.lance", "--null", r"\N")
    succeeds("convert", "a.csv", "t.lance", "--null", r"\N", *shlex.split(flags))
    assert rows_of("t.lance") == [{"a": None, "b": 'say "yes", then go'}, {"a": 1, "b": None}]


def test_a_workbook_or_archive_under_another_name_is_named():
    assert "a workbook" in refusal("a.csv", b"PK\x03\x04\x14\0")
    assert "Add .gz" in refusal("a.json", gzip.compress(CLEAN_JSON.encode()))


def test_pieces_of_a_split_file_need_the_names():
    Path("a.csv").write_text("x,y\n1,2\n")
    Path("b.csv").write_text("3,4\n5,6\n")
    assert """-o 'names=["x", "y"]'""" in fails("convert", ".", "t.lance")
    succeeds("convert", ".", "t.lance", "-o", 'names=["x", "y"]')
    assert rows_of("t.lance") == [{"x": 1, "y": 2}, {"x": 3, "y": 4}, {"x": 5, "y": 6}]


def test_blank_files_add_no_column(sampled):
    for name, content in {
        "a.csv": b"\r\n\r\n",
        "b.csv.gz": gzip.compress(b""),
        "d.csv": "".encode("utf-8-sig"),
        "e.json": b"[]",
    }.items():
        Path(name).write_bytes(content)
    assert "The files are empty" in fails("convert", ".", "t.lance")
    Path("c.csv").write_text(CLEAN)
    succeeds("convert", ".", "t.lance")
    assert rows_of("t.lance") == ROWS


def test_json_with_many_keys_is_not_silently_one_column():
    text = "\n".join(json.dumps({f"k{number}": number}) for number in range(300))
    flags = "-o map_inference_threshold=-1 -o field_appearance_threshold=0"
    assert flags in refusal("a.json", text)
    assert len(converted("a.json", text, *flags.split())[0]) == 300
    assert converted("a.json", text, "-o", "records=false")[0] == {"json": [("k0", 0)]}


@pytest.mark.parametrize("flags", [[], ["--part-size", "1"]])
@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("zst", zstandard.compress)])
def test_a_compressed_file_that_was_cut_off_is_refused(suffix, compress, flags):
    content = compress("\n".join(str(number**2) for number in range(100_000)).encode())
    Path(f"a.csv.{suffix}").write_bytes(content)
    Path(f"b.csv.{suffix}").write_bytes(content[: len(content) // 2])
    assert "is cut off" in fails("convert", f"*.{suffix}", "t.lance", *flags)
    assert not Path("t.lance").exists()
    assert "100,000 rows" in succeeds("convert", f"a.csv.{suffix}", "t.lance", *flags)


def test_a_query_also_refuses_a_compressed_file_that_was_cut_off():
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-8])
    assert "is cut off" in fails("convert", "--query", "FROM 'a.csv.gz'", "t.lance")


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_cut_off_file_is_refused_on_a_connection_that_stays_as_it_was(con, is_locked):
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-8])
    con.execute(f"SET lock_configuration = {is_locked}")
    with pytest.raises(duckdb.Error, match="is cut off"):
        lakeferry.convert("a.csv.gz", "t.lance", con=con)
    assert len(con.sql("FROM 'a.csv.gz'").fetchall()) == 2


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.zst", "a.json.gz", "a.json.zst"])
def test_strict_decompression_reads_what_duckdb_writes(con, name):
    con.execute("SET lakeferry_strict_decompression = true")
    con.execute(f"COPY (FROM range(300_000)) TO '{name}' {'(HEADER false)' if 'csv' in name else ''}")
    Path(name).write_bytes(Path(name).read_bytes() * 2)
    assert con.sql(f"SELECT count(*), sum(COLUMNS(*)) FROM '{name}'").fetchall() == [(600_000, 2 * sum(range(300_000)))]


@pytest.mark.parametrize("flags", [[], ["--sample-size", -1]])
@pytest.mark.parametrize("name", ["1.json", "1.json.gz", "3.json"])
def test_an_array_that_was_cut_off_is_refused(name, flags, sampled):
    start = "[" + '{"a": 1},\n' * 5000
    Path("0.json").write_text(start + '{"a": 2}]')
    Path("2.json").write_text(start + '{"a": 2}]')
    Path(name).write_bytes(gzip.compress(start.encode()) if name.endswith("gz") else start.encode())
    assert f"{name}' is cut off" in fails("convert", ".", "t.lance", "--threads", 1, *flags)
    Path(name).unlink()
    assert "10,002 rows" in succeeds("convert", ".", "t.lance", *flags)


def test_a_day_above_twelve_settles_the_order_however_late():
    rows = converted("a.csv", "day\n" + "02/01/2024\n" * 1500 + "02/13/2024\n")
    assert (rows[0], rows[-1]) == ({"day": datetime.date(2024, 2, 1)}, {"day": datetime.date(2024, 2, 13)})


@pytest.mark.parametrize(
    "rows", ["1,2\n3\n4,5\n", "1,2\n3,4\n5,6,7\n", "1,2\n3,4,5\n6,7\n", "1,2\n" * 30_000 + "3\n"], ids=range(4)
)
def test_rows_of_another_length_are_never_dropped(rows):
    assert "--null-padding" in refusal("a.csv", f"a,b\n{rows}")
    assert len(converted("a.csv", f"a,b\n{rows}", "--null-padding")) == rows.count("\n")


def test_a_line_like_a_comment_is_a_row():
    assert [row["tag"] for row in converted("a.csv", "tag,n\nx,1\n#y,2\nz,3\n")] == ["x", "#y", "z"]


@pytest.fixture
def sampled(monkeypatch):
    """Every input is read as a large one is: with types from its first rows."""
    monkeypatch.setattr(source, "_UNSAMPLED_BYTES", 0)


@pytest.mark.parametrize(
    ("usual", "late", "expected"),
    [
        ("1", "1.5", 1.5),
        ("1", "1e-1", 0.1),
        ("1", "007", "007"),
        ("1.5", "007", "007"),
        ("2024-01-01", "2024-01-01 10:00:00", datetime.datetime(2024, 1, 1, 10)),
    ],
)
def test_a_late_row_of_another_type_is_kept(usual, late, expected, sampled, caplog):
    text = "a,b\n" + f"{usual},x\n" * 30_000 + f'{late},"y,""z"""\n'
    assert converted("a.csv", text)[-1] == {"a": expected, "b": 'y,"z"'}
    assert f"Starting again, with types from all rows. Conversion Error: The column 'a' holds '{late}'" in caplog.text


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        ("1", "12345678901234567890123"),
        ("0.5", str(2**53 + 1)),
        ("1", "0x1F"),
        ("10:00:00", "10:00:00.0000001"),
        ("2024-01-01 10:00:00+02:00", "2024-01-01 10:00:00.000000001+02:00"),
        ("2024-01-01 10:00:00", "2024-01-01 10:00:00.000000001"),
    ],
)
def test_a_late_value_that_its_type_would_round_is_named(usual, late, sampled):
    message = refusal("a.csv", "a\n" + f"{usual}\n" * 30_000 + late)
    assert f"holds '{late}'" in message
    assert "--type" in message


def test_late_rows_that_fit_need_no_second_start(sampled, caplog):
    text = "a,b,c,d\n" + "2024-01-01 10:00:00,x,0,2024-01-01\n" * 30_000
    text += '2024-01-01 10:00:00+02:00,"y,""z""",-10,2024-2-9\n,,,\n'
    late = {"a": datetime.datetime(2024, 1, 1, 8), "b": 'y,"z"', "c": -10, "d": datetime.date(2024, 2, 9)}
    assert converted("a.csv", text)[-2:] == [late, dict.fromkeys("abcd")]
    assert not caplog.text


def test_late_numbers_keep_the_spelling_that_flags_gave(sampled):
    text = "a;b\n" + "1.000;1\n" * 30_000 + "2.000,5;2\n"
    assert converted("a.csv", text, "--decimal-separator", ",", "--thousands", ".")[-1] == {"a": 2000.5, "b": 2}


@pytest.mark.parametrize("flags", [[], ["--part-size", "1"], ["--part-size", "1", "--resume"]])
def test_files_that_were_not_sampled_may_differ(sampled, flags):
    texts = ["a,b\n1,2\n"] * 12
    texts[4], texts[7], texts[10] = "b,a\n4,3\n", "a;b\n5;6\n", "a,b\n7.5,8\n"
    for number, text in enumerate(texts):
        Path(f"{number:02}.csv").write_text(text)
    succeeds("convert", "*.csv", "t.lance", *flags)
    expected = [{"a": 1, "b": 2}] * 12
    expected[4], expected[7], expected[10] = {"a": 3, "b": 4}, {"a": 5, "b": 6}, {"a": 7.5, "b": 8}
    assert rows_of("t.lance") == expected
    assert not list(Path("t.lance").glob("_parts/*/*"))


def test_a_stray_word_among_numbers_is_named():
    text = "a,b\n" + "1,x\n" * 3000 + "n/a,x\n"
    assert "--null n/a" in refusal("a.csv", text)
    assert converted("a.csv", text, "--null", "n/a")[-2:] == [{"a": 1, "b": "x"}, {"a": None, "b": "x"}]
    assert converted("a.csv", text, "--type", "a=VARCHAR")[-1]["a"] == "n/a"
    assert converted("a.csv", text, "--keep-text")[-1]["a"] == "n/a"


def test_a_long_integer_is_not_rounded():
    text = "a\n123456789012345678901\n"
    assert "--type 'a=DECIMAL(38,0)'" in refusal("a.csv", text)
    assert converted("a.csv", text, "--type", "a=DECIMAL(38,0)") == [{"a": 123456789012345678901}]


@pytest.mark.parametrize("flags", [[], ["--part-size", "1"]])
def test_csv_files_agree_on_types_without_respelling(flags):
    for number, text in enumerate(["a,b,c\n1,1.50,1\n", "a;b;c\n;x;2.5\n", "a,b,c\n", ""]):
        Path(f"{number}.csv").write_text(text)
    succeeds("convert", "*.csv", "t.lance", *flags)
    assert rows_of("t.lance") == [{"a": 1, "b": "1.50", "c": 1.0}, {"a": None, "b": "x", "c": 2.5}]


USUAL_JSON = {"a": 1, "t": "x", "s": {"x": 1}, "l": [1], "none": None, "day": "2024-01-01"}


@pytest.mark.parametrize(
    "late",
    [
        {"b": True},
        {"a": 1.5},
        {"a": 2**63},
        {"a": True},
        {"t": 1},
        {"s": {"y": "z"}},
        {"s": [1]},
        {"l": [0.5]},
        {"l": {"x": 1}},
        {"none": "x"},
        {"day": "2024-01-01 10:00:00"},
    ],
    ids=str,
)
def test_a_late_json_row_gives_what_it_would_as_an_early_one(late, sampled, caplog):
    text = (json.dumps(USUAL_JSON) + "\n") * 5 + json.dumps(late)
    expected = converted("a.json", text, "--keep-text", "--sample-size", -1)
    assert converted("a.json", text, "--keep-text", "--sample-size", 5) == expected
    assert "Starting again" in caplog.text


@pytest.mark.parametrize("flags", [[], ["--sample-size", -1]])
def test_json_numbers_that_a_double_keeps_need_no_second_start(flags, sampled, caplog):
    numbers = [0.5, float("nan"), float("inf"), float("-inf"), 10**16, -(2**63)]
    rows = converted("a.json", json.dumps({"a": numbers}), *flags)
    assert repr(rows) == repr([{"a": [float(number) for number in numbers]}])
    assert not caplog.text


def test_json_keys_of_several_types_need_no_second_start(sampled, caplog):
    values = [1, "é", None, [1.5, {"x": True}], {"y": None}]
    rows = [{"a": each, "in": {"b": each, "none": None}, "list": [each, 1], "none": None} for each in values]
    text = "\n".join(map(json.dumps, rows * 3))
    expected = converted("a.json", text, "--sample-size", -1)
    assert converted("a.json", text, "--sample-size", 5) == expected
    assert "Starting again" not in caplog.text
    assert lance.dataset("t.lance").schema == lance.dataset("t.lance", version=1).schema


def test_the_checked_json_reader_is_weighed_as_duckdbs_own(con):
    """A source that claims a single row would hold the progress bar at a third."""
    Path("a.json").write_text(CLEAN_JSON)
    plans = [
        con.sql(f"EXPLAIN (FORMAT JSON) FROM {reader}(['a.json'])").fetchall()[0][1]
        for reader in ("lakeferry_read_json", "read_json_objects")
    ]
    ours, theirs = (json.loads(plan)[0]["extra_info"]["Estimated Cardinality"] for plan in plans)
    assert ours == theirs != "1"


def test_a_query_on_sampled_json_sees_columns_of_the_path(sampled):
    for day in (1, 2):
        Path(f"day={day}").mkdir()
        Path(f"day={day}/a.json").write_text(json.dumps({"n": day * 10}))
    succeeds("convert", ".", "t.lance", "-o", "filename=true", "--query", "FROM source WHERE day = 2")
    assert rows_of("t.lance") == [{"n": 20, "filename": str(Path("day=2/a.json").absolute()), "day": 2}]


def random_json(chance, shape):
    if chance.random() < 0.15:
        return None
    if isinstance(shape, list):
        return [random_json(chance, shape[0]) for _ in range(chance.randrange(4))]
    if isinstance(shape, dict):
        return {key: random_json(chance, shape[key]) for key in chance.sample(list(shape), len(shape) - 1)}
    return shape(chance)


def test_sampled_json_has_the_rows_that_duckdb_reads(sampled, caplog):
    leaves = {
        "integer": lambda chance: chance.randrange(-(2**63), 2**63),
        "number": lambda chance: chance.choice([chance.random(), -3, 7]),
        "flag": lambda chance: chance.random() < 0.5,
        "text": lambda chance: 'é\n"x' * chance.randrange(9),
        "map": lambda chance: {f"key{chance.randrange(5000)}": 1},
    }
    chance, shape = random.Random(0), {**leaves, "inner": leaves, "lists": [[leaves]]}
    text = "\n".join(json.dumps(random_json(chance, shape)) for _ in range(5000))
    Path("day=1").mkdir()
    assert converted("day=1/a.json", text) == converted("day=1/a.json", text, "--sample-size", -1)
    assert not caplog.text


def test_odd_keys_of_sampled_json_stay_keys(sampled, caplog):
    inner = dict.fromkeys(['a"b', "c'd", "e INT); --", "select", "é f"], 1)
    row = {**inner, "in": inner}
    assert converted("a.json", json.dumps(row)) == [row]
    assert not caplog.text


def test_json_integers_of_both_signs_stay_integers():
    rows = [{"a": 1, "in": [{"b": -1}], "wide": -1}, {"a": -1, "in": [{"b": 1}, None], "wide": 2**64 - 1}]
    assert converted("a.json", json.dumps(rows)) == rows
    types = [pa.int64(), pa.list_(pa.struct({"b": pa.int64()})), pa.decimal128(38)]
    assert lance.dataset("t.lance").schema.types == types


def test_json_text_is_not_respelled():
    row = {"version": "1-2-3", "hash": "D41D8CD98F00B204E9800998ECF8427E", "at": "12:30", "in": [{"v": "1-2-3"}]}
    assert converted("a.json", json.dumps(row)) == [row]


def test_json_offsets_are_applied():
    assert converted("a.json", '{"t": "2024-01-01T10:00:00+02:00"}') == [{"t": datetime.datetime(2024, 1, 1, 8)}]


def test_json_with_keys_that_duckdb_renames_keeps_their_values():
    assert list(converted("a.json", '{"id": 1, "ID": 2, "": 3}')[0].values()) == [1, 2, 3]
    assert converted("b.json", "[1, 2]") == [{"json": 1}, {"json": 2}]


@pytest.mark.parametrize(
    ("name", "content"),
    [("A.CSV.GZ", gzip.compress(CLEAN.encode())), ("a.jsonl.Zst", zstandard.compress(CLEAN_JSON.encode()))],
    ids=["gzip", "zstd"],
)
def test_suffix_of_compression_in_capitals(name, content):
    assert converted(name, content) == ROWS
