"""Stop where DuckDB's reading of a CSV or JSON column is a guess, or hardly what was meant, and name the flag.

Nothing here chooses a type or a format. That is left to DuckDB and, in case of doubt, to the user.
"""

import datetime
import itertools
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from lakeferry._convert.files import File
from lakeferry._convert.scan import FORMAT_OPTIONS, Reading, Scan
from lakeferry._errors import Error, log
from lakeferry._running import execute
from lakeferry._sql import identifier, literal

_FIRST_ROWS = 1000
_SEARCHED_ROWS = 2_000_000

ISO_DATE = r"\d{4}-\d\d-\d\d"
NANOSECONDS = r"\.\d{6}0*[1-9]"
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?([T ].*)?")
_DATE_SHAPE = re.compile(r"\w{1,9}[-/. ]\w{1,9},?[-/. ]\d{2,4}( .*)?")
_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "null", "none", r"\n"}

_ORDERS = ("dmY", "mdY", "Ymd", "dmy", "mdy", "ymd")
_DATE_FORMATS = [mark.join(f"%{part}" for part in order) for order in _ORDERS for mark in "/-."]
_DATE_FORMATS += [f"%d{mark}%b{mark}%{year}" for mark in " -" for year in "Yy"]
_DATE_FORMATS += ["%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")

_NUMBER_SPELLINGS = {
    "--decimal-separator ,": r"\d+(,\d+)?",
    "--thousands ,": r"\d{1,3}(,\d{3})*(\.\d+)?",
    "--decimal-separator , --thousands .": r"\d{1,3}(\.\d{3})*(,\d+)?",
    "--thousands ' '": r"\d{1,3}( \d{3})*(\.\d+)?",
    "--decimal-separator , --thousands ' '": r"\d{1,3}( \d{3})*(,\d+)?",
    '--thousands "\'"': r"\d{1,3}('\d{3})*(\.\d+)?",
}


def first_values(con: duckdb.DuckDBPyConnection, text: Scan) -> dict[str, list[str]]:
    """The first values of each column that are not NULL, as text."""
    query = f"SELECT COLUMNS(*)::VARCHAR FROM ({text.sql()} LIMIT {_FIRST_ROWS})"
    rows = execute(con, query)
    names = [name for name, *_ in con.description]
    return {name: [row[at].strip() for row in rows if row[at] is not None] for at, name in enumerate(names)}


def raise_doubts(
    con: duckdb.DuckDBPyConnection,
    text: Scan,
    first: Mapping[str, list[str]],
    types: Mapping[str, str],
    reading: Reading,
) -> None:
    """`text` reads the files without converting them, and `types` are the ones that their columns are about to get."""
    for name, values in first.items():
        if values and name in types and name not in reading.types:
            _Column(con, text, reading, name, values).check(types[name])


def raise_doubts_on_layout(
    text: Scan, first: Mapping[str, list[str]], types: Mapping[str, str], reading: Reading
) -> None:
    """Of a CSV file: its header may have been taken for a row, or the reverse."""
    file, delimiter = text.files[0], text.options["delim"]
    if "header" in reading.options or "names" in reading.options:
        return
    if text.options["header"]:
        line = list(types)
        is_unclear = any(name.lower() in _MISSING and kind != "VARCHAR" for name, kind in types.items())
        if set(types.values()) == {"VARCHAR"}:
            log.warning("Took the first line of '%s' for a header. --no-header keeps it as a row", file)
    else:
        line = [values[0] for values in first.values() if values]
        is_unclear = sum(bool(re.fullmatch(r"(19|20)\d\d", value)) for value in line) > 1
        if "delim" not in reading.options and any(re.fullmatch(r"\d+;.*", value) for value in line):
            raise Error(f"'{file}' has both commas and semicolons between numbers. Add the right --delimiter")
    if is_unclear:
        raise unclear_header(file, delimiter.join(line))


def unclear_header(file: File, line: str) -> Error:
    return Error(f"The first line of '{file}', {line[:80]!r}, may be a header or a row. Add --header or --no-header")


@dataclass(frozen=True)
class _Column:
    con: duckdb.DuckDBPyConnection
    text: Scan
    reading: Reading
    name: str
    values: list[str]

    def check(self, kind: str) -> None:
        is_csv = self.text.function == "read_csv"
        if kind.startswith("TIMESTAMP"):
            self._check_for_nanoseconds()
        if kind in FORMAT_OPTIONS:
            self._check_order_of_date(kind)
        elif kind in ("BIGINT", "BOOLEAN") and is_csv:
            self._check_for_codes(kind)
        elif kind == "DOUBLE" and is_csv:
            self._check_double()
        elif kind in ("VARCHAR", "JSON") and not self.reading.keep_text:
            self._check_for_dates()
            if is_csv:
                self._check_for_numbers(self.values)
            if is_csv or kind == "JSON":
                self._check_for_strays(is_csv)
            if kind == "JSON":
                log.warning("The column '%s' holds values of several types, which are kept as JSON text", self.name)

    def _type_flag(self, kind: str) -> str:
        return f"--type {shlex.quote(f'{self.name}={kind}')}"

    def _fail(self, problem: str, *flags: str) -> None:
        choices = "".join(f"\n  {flag}" for flag in (*flags, self._type_flag("VARCHAR")))
        raise Error(f"The column '{self.name}' of '{self.text.files[0]}' {problem}. Say how to read it:{choices}")

    def _search(self, condition: str, limit: int) -> list[str]:
        """Distinct values, from far beyond the first ones, that meet a condition on `value`."""
        column = (
            f"SELECT trim({identifier(self.name)}::VARCHAR) AS value FROM ({self.text.sql()} LIMIT {_SEARCHED_ROWS})"
        )
        found = f"SELECT value FROM ({column}) WHERE value IS NOT NULL AND {condition} LIMIT {_FIRST_ROWS}"
        return list(dict.fromkeys(value for (value,) in execute(self.con, found)))[:limit]

    def _date_formats(self) -> list[str]:
        values = [value for value in self.values if value.lower() not in _MISSING]
        if not values or not all(map(_DATE_SHAPE.fullmatch, values)):
            return []
        formats = ("".join(parts) for parts in itertools.product(_DATE_FORMATS, _TIMES))
        return [format for format in formats if all(_parses(value, format) for value in values)]

    def _check_order_of_date(self, kind: str) -> None:
        option = FORMAT_OPTIONS[kind]
        if option in self.reading.options or all(map(_YEAR_FIRST.fullmatch, self.values)):
            return
        formats = self._date_formats()
        if len(formats) > 1:
            formats = [each for each in formats if not self._search(f"try_strptime(value, {literal(each)}) IS NULL", 1)]
        if formats != [self.text.options.get(option)]:
            self._fail(f"holds dates such as '{self.values[0]}' whose order is not certain", *map(_date_flag, formats))

    def _check_for_dates(self) -> None:
        if not re.match(ISO_DATE, self.values[0]) and (formats := self._date_formats()):
            self._fail(f"seems to hold dates, such as '{self.values[0]}'", *map(_date_flag, formats))

    def _check_for_nanoseconds(self) -> None:
        if fine := next((value for value in self.values if re.search(NANOSECONDS, value)), None):
            self._fail(f"holds '{fine}', which is finer than microseconds", self._type_flag("TIMESTAMP_NS"))

    def _check_for_codes(self, kind: str) -> None:
        """DuckDB reads 0x1F as 31, and a column of nothing but F or NO as false."""
        is_one_code = set(self.values) in ({"F"}, {"T"}, {"NO"})
        codes = self.values if is_one_code else [value for value in self.values if re.match("0[xXbB]", value)]
        if codes:
            self._fail(f"holds '{codes[0]}', which may be a code", self._type_flag(kind))

    def _check_double(self) -> None:
        long = [value for value in self.values if re.fullmatch(r"[+-]?\d{19,}", value)]
        if long and not any("." in value for value in self.values):
            self._fail(f"holds '{long[0]}', which a DOUBLE would round", self._type_flag("DECIMAL(38,0)"))
        dotted = [value for value in self.values if "." in value]
        is_open = self.text.options["delim"] == ";" and "decimal_separator" not in self.reading.options
        if is_open and dotted and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", value) for value in dotted):
            flags = ("--decimal-separator .", "--decimal-separator , --thousands .")
            self._fail(f"holds '{dotted[0]}', whose point may separate decimals or thousands", *flags)

    def _check_for_numbers(self, texts: list[str]) -> None:
        values = [value.lstrip("+-") for value in texts if value.lower() not in _MISSING]
        odd = [value for value in values if not _NUMBER.fullmatch(value)]
        if odd and not any(re.match(r"0\d", value) for value in values):
            flags = [flag for flag, shape in _NUMBER_SPELLINGS.items() if all(re.fullmatch(shape, v) for v in values)]
            flags = [flag for flag in flags if not any(flag.startswith(f"{other} ") for other in flags)]
            if flags:
                self._fail(f"seems to hold numbers, such as '{odd[0]}'", *flags)

    def _check_for_strays(self, is_csv: bool) -> None:
        values = [value for value in self.values if value.lower() not in _MISSING]
        for what, shape, kind in (("numbers", _NUMBER, "DOUBLE"), ("dates", _YEAR_FIRST, "TIMESTAMP")):
            if values and sum(bool(shape.fullmatch(value)) for value in values) >= 0.75 * len(values):
                strays = self._search(f"TRY_CAST(value AS {kind}) IS NULL", 4)
                if is_csv and kind == "DOUBLE":
                    self._check_for_numbers(values + strays)
                if 0 < len(strays) < 4:
                    may_be_missing = is_csv and self.name not in strays and not re.search(r"\d", "".join(strays))
                    as_missing = [" ".join(f"--null {shlex.quote(each)}" for each in strays)] if may_be_missing else []
                    self._fail(f"holds {what}, but also {', '.join(map(repr, strays))}", *as_missing)


def _parses(value: str, format: str) -> bool:
    try:
        datetime.datetime.strptime(value, format)
    except ValueError:
        return False
    return True


def _date_flag(format: str) -> str:
    return f"--{'timestamp' if '%M' in format else 'date'}-format '{format}'"
