"""`lakeferry_cast` and `lakeferry_from_json` against Python's own parsers."""

import datetime
import random
import re

import duckdb
import pyarrow as pa
import pytest


def digits(chance, most):
    return str(chance.randrange(10 ** chance.randrange(1, most + 1)))


KINDS = {
    "BIGINT": (lambda chance: chance.choice(["", "", "-"]) + digits(chance, 18), int),
    "DOUBLE": (lambda chance: f"{digits(chance, 10)}.{chance.choice(['', '00'])}{digits(chance, 5)}", float),
    "DATE": (
        lambda chance: str(datetime.date.fromordinal(chance.randrange(1, 3_652_059))),
        datetime.date.fromisoformat,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_values_are_those_that_python_reads(con, kind):
    (draw, parse), chance = KINDS[kind], random.Random(0)
    texts = [draw(chance) for _ in range(20_000)]
    con.register("texts", pa.table({"text": [*texts, None]}))
    values = con.sql(f"SELECT lakeferry_cast(text, NULL::{kind}, 'c') FROM texts").fetchall()
    assert [value for (value,) in values] == [*map(parse, texts), None]


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("BIGINT", ["", "1.0", "1e3", "01", "1a", "1:", "0x1F", "0b1", str(2**63)]),
        ("DOUBLE", ["", "01.5", "1.2.3", "1,5", "1./", str(2**53 + 1), "1234567890123456.78", "-0.333333333333333333"]),
        ("DATE", ["2023-02-29", "2024-13-01", "2024-01-00", "2024-0a-01", "1-2-3", "2024-01-01 10:00"]),
        ("TIME", ["25:00:00", "10:00:00.0000001", "10:00:00+02", "2024-01-01 10:00:00"]),
        ("TIMESTAMP", ["1-2-3", "2024-01-01 10:00:00.0000001", "2024-01-01 10:00:00 CET"]),
    ],
)
def test_text_that_would_change_is_refused(con, kind, texts):
    for text in texts:
        with pytest.raises(duckdb.ConversionException, match=re.escape(f"The column 'c' holds '{text}'")):
            con.execute(f"SELECT lakeferry_cast('{text}', NULL::{kind}, 'c')")


@pytest.mark.parametrize("style", ["{!r}", "{:.17g}", "{:.18e}", "{:.20f}", "{:.60f}", "{:.2f}000000000000000000"])
def test_printed_doubles_are_read_at_any_length(con, style):
    chance = random.Random(0)
    texts = [style.format(chance.uniform(-1, 1) * 10.0 ** chance.randrange(-30, 30)) for _ in range(5000)]
    con.register("texts", pa.table({"text": texts}))
    values = con.sql("SELECT lakeferry_cast(text, NULL::DOUBLE, 'c') FROM texts").fetchall()
    assert [value for (value,) in values] == list(map(float, texts))


@pytest.mark.parametrize(("kind", "parse"), [("BIGINT", int), ("DOUBLE", float)])
def test_short_text_is_refused_or_read_as_python_does(con, kind, parse):
    chance = random.Random(0)
    texts = ["".join(chance.choices("01234567899..:/é", k=chance.randrange(1, 11))) for _ in range(3000)]
    con.register("texts", pa.table({"text": texts}))
    shape = r"(0|[1-9]\d*)" + (r"(\.\d*)?" if kind == "DOUBLE" else "")
    for text, value in con.sql(f"SELECT text, TRY(lakeferry_cast(text, NULL::{kind}, 'c')) FROM texts").fetchall():
        assert value == parse(text) if value is not None else not re.fullmatch(shape, text), text


def test_json_text_becomes_the_type_or_is_refused(con):
    query = (
        "SELECT lakeferry_from_json(json_object({}, range, 'text', 'more than twelve ' || range), {}) FROM range(300)"
    )
    like = "NULL::STRUCT(n BIGINT, text VARCHAR)"
    expected = [({"n": n, "text": f"more than twelve {n}"},) for n in range(300)]
    assert con.sql(query.format("'n'", like)).fetchall() == expected
    with pytest.raises(duckdb.ConversionException, match="'other' is new"):
        con.execute(query.format("'other'", like))
