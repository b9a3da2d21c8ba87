"""Find the files that a source stands for, and tell their formats from their names."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

from lakeferry._errors import Error, log
from lakeferry._running import execute
from lakeferry._sql import call

HUGGING_FACE = "huggingface"
_SUFFIXES = {
    "parquet": "parquet|parq|pq",
    "csv": "csv|tsv|psv|tab",
    "json": "json|jsonl|ndjson",
    "warc": r"warc|wet|wat|(?:warc|wet|wat)\.paths",
}
FORMATS = tuple(_SUFFIXES)
TEXT_FORMATS = ("csv", "json")
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_DATASET = re.compile(r"hf://datasets/([^/]+/[^/]+)/?")


@dataclass(frozen=True)
class File:
    """`path` is absolute or a URL. `modified` is only compared."""

    path: str
    format: str
    size: int = 0
    modified: int = 0

    @property
    def pattern(self) -> str:
        """What makes DuckDB, which takes every path for a glob, read this file alone."""
        return self.path if _is_web(self.path) else glob.escape(self.path)

    @property
    def compression(self) -> str | None:
        """Of CSV or JSON."""
        return _COMPRESSIONS.get(Path(str(self)).suffix.lower()) if self.format in TEXT_FORMATS else None

    @property
    def keys(self) -> set[str]:
        """Of its folders named `key=value`, in lower case."""
        folders = str(self).split("/")[:-1] if self.format in ("parquet", *TEXT_FORMATS) else []
        return {name.partition("=")[0].lower() for name in folders if name.count("=") == 1 and name[0] != "="}

    def __str__(self) -> str:
        return _without_query(self.path)


def is_url(path: str) -> bool:
    return "://" in path


def absolute(path: str) -> str:
    return path if is_url(path) else str(Path(path).expanduser().absolute())


def format_of(path: str) -> str | None:
    name = _without_query(path).lower()
    return next((kind for kind, ends in _SUFFIXES.items() if re.search(rf"\.({ends})(\.gz|\.zst)?$", name)), None)


def find_files(con: duckdb.DuckDBPyConnection, sources: Sequence[str], format: str | None) -> list[File]:
    """In the order of the sources, and by name within each. A file that is named twice counts once."""
    if format is not None and format not in FORMATS:
        raise Error(f"The format must be one of {', '.join(FORMATS)}, but is '{format}'")
    return list(dict.fromkeys(file for source in sources for file in _files_of(con, source, format)))


def _is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def _without_query(path: str) -> str:
    """The query of a URL may hold a signature."""
    return path.partition("?")[0] if _is_web(path) else path


def _files_of(con: duckdb.DuckDBPyConnection, source: str, format: str | None) -> list[File]:
    if dataset := _DATASET.fullmatch(source):
        return [File(dataset[1], HUGGING_FACE)]
    path = absolute(source)
    is_local = not is_url(path)
    if is_local and Path(path).exists():
        if Path(path).is_dir():
            return _choose_in_folder(source, path, _list(con, glob.escape(path).rstrip("/") + "/**"), format)
        if not Path(path).is_file():
            raise Error(f"'{source}' is no regular file, and a source is read more than once. Save it to a file first")
        found = {path: _stamp(path)}
    elif is_local or _is_web(path) or glob.has_magic(path) or format_of(path):
        found = _list(con, path)
    elif found := _list(con, path.rstrip("/") + "/**"):
        return _choose_in_folder(source, path, found, format)
    else:
        found = _list(con, path)
    if glob.has_magic(path) and len(found) > 1:
        found = {name: stamp for name, stamp in found.items() if format_of(name) or not _is_hidden(Path(name).name)}
    if not found:
        raise Error(f"No file matches '{_without_query(source)}'")
    return [File(name, format or _require_format(name), *stamp) for name, stamp in found.items()]


def _stamp(path: str) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_size, status.st_mtime_ns


def _list(con: duckdb.DuckDBPyConnection, pattern: str) -> dict[str, tuple[int, int]]:
    if not is_url(pattern):
        return {name: _stamp(name) for (name,) in execute(con, f"FROM {call('glob', pattern)} ORDER BY file")}
    listing = f"SELECT filename, size, epoch_us(last_modified) FROM {call('read_blob', pattern)} ORDER BY filename"
    return {name: (size, modified or 0) for name, size, modified in execute(con, listing) if not name.endswith("/")}


def _is_hidden(relative_path: str) -> bool:
    """As for Spark and Arrow: `_SUCCESS`, `.part-0.crc` and `_temporary/`, but not the partition `_day=1/`."""
    return any(name.startswith(("_", ".")) and "=" not in name for name in relative_path.split("/"))


def _require_format(path: str) -> str:
    if kind := format_of(path):
        return kind
    raise Error(f"Cannot tell the format of '{_without_query(path)}' from its name. Add --format {'|'.join(FORMATS)}")


def _choose_in_folder(source: str, folder: str, found: dict[str, tuple[int, int]], format: str | None) -> list[File]:
    inside = {name: name.removeprefix(folder).lstrip("/") for name in found}
    if any("_delta_log" in relative.split("/") for relative in inside.values()):
        raise Error(
            f"'{source}' holds a Delta table, whose files include deleted and replaced rows. "
            "Read it with --query \"FROM delta_scan('...')\", or name its files with a glob"
        )
    visible = [name for name in found if not _is_hidden(inside[name])]
    chosen = [name for name in visible if format_of(name) in ([format] if format else FORMATS)]
    if format and not chosen:
        chosen = visible
    if not chosen:
        raise Error(f"'{source}' holds no Parquet, CSV, JSON or WARC file. If they have other names, add --format")
    taken = set(chosen)
    if left := [
        inside[name] for name in found if name not in taken and (format_of(name) or not _is_hidden(inside[name]))
    ]:
        log.warning("Left out %d of the files in '%s', such as '%s'", len(left), source, left[0])
    files = [File(name, format or _require_format(name), *found[name]) for name in chosen]
    if len(formats := sorted({file.format for file in files})) > 1:
        log.warning(
            "Reading the %s files in '%s' as one table; --format chooses one kind", " and ".join(formats), source
        )
    return files
