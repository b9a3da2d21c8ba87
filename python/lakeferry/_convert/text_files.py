"""What the first bytes of a CSV or JSON file tell, and DuckDB's readers would miss."""

import codecs
import contextlib
import gzip
import io
import json
import shutil
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path

from lakeferry._convert.files import TEXT_FORMATS, File, is_url
from lakeferry._errors import Error

_START_BYTES = 256
_OTHER_CONTENT = {
    b"PK\x03\x04": "is a zip archive or a workbook. Unpack it, or save it as CSV",
    b"\x1f\x8b\x08": "is compressed with gzip. Add .gz to its name",
    b"\x28\xb5\x2f\xfd": "is compressed with zstd. Add .zst to its name",
}
_DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error)


def can_open(file: File) -> bool:
    return file.format in TEXT_FORMATS and not is_url(file.path) and file.compression in (None, "gzip")


def _open(file: File) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(file.path) if file.compression else Path(file.path).open("rb")


def _start(file: File) -> bytes:
    # DuckDB reports damage once it gets there.
    with contextlib.suppress(*_DAMAGE), _open(file) as content:
        return content.read(_START_BYTES)
    return b""


def is_marked_array(file: File) -> bool:
    """After a byte-order mark, DuckDB takes a JSON array for one row."""
    start = _start(file) if file.format == "json" and can_open(file) else b""
    return start.startswith(codecs.BOM_UTF8) and start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")


def in_utf8(file: File, encoding: str | None, scratch: Path | None) -> File:
    """DuckDB's JSON reader knows only UTF-8, and its CSV reader few encodings more. So others are copied."""
    start = _start(file)
    for magic, problem in _OTHER_CONTENT.items():
        if start.startswith(magic):
            raise Error(f"'{file}' {problem}")
    encoding = encoding or json.detect_encoding(start)
    try:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            return file
        if scratch is None:
            raise Error(f"'{file}' is {encoding} text, and a conversion on Ray needs UTF-8. Leave out --ray")
        # Under its whole path, which may name partitions.
        original = Path(file.path).with_suffix("") if file.compression else Path(file.path)
        copy = Path(tempfile.mkdtemp(dir=scratch), *(part for part in original.parts[1:] if part != ".."))
        copy.parent.mkdir(parents=True, exist_ok=True)
        with (
            io.TextIOWrapper(_open(file), encoding, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as out,
        ):
            shutil.copyfileobj(text, out)
    except (LookupError, UnicodeError) as error:
        raise Error(f"Cannot read '{file}' as {encoding}: {error}. Name its character set with --encoding") from error
    except _DAMAGE as error:
        raise Error(f"'{file}' is cut off or damaged: {error}") from error
    return replace(file, path=str(copy))
