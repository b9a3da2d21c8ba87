"""Run long statements so that they report progress and stop promptly on Ctrl-C."""

import contextlib
import functools
import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from dataclasses import dataclass
from typing import Any

import duckdb

from lakeferry._errors import Error, log
from lakeferry._sql import call, literal

TICK_SECONDS = 0.1
FRAME = "lakeferry_frame"


@dataclass(frozen=True)
class Progress:
    """How far a write has come. `fraction` is None while unknown. `rows` include those reused from an earlier run."""

    rows: int
    fraction: float | None
    reused_rows: int = 0


OnProgress = Callable[[Progress], object]
Rows = list[tuple[Any, ...]]


@functools.cache
def _threads(_process: int) -> futures.ThreadPoolExecutor:
    """As many as statements have run at once. They stay, since starting one takes as long as a short statement."""
    return futures.ThreadPoolExecutor(sys.maxsize, "lakeferry")


def _fetch(con: duckdb.DuckDBPyConnection, statement: str, lakeferry_frame: object) -> Rows:
    """DuckDB finds a table among the variables of the function that calls it."""
    return con.execute(statement).fetchall()


def execute(
    con: duckdb.DuckDBPyConnection,
    statement: str,
    on_tick: Callable[[], object] | None = None,
    commits: bool = False,
    frame: object = None,
) -> Rows:
    """Return the statement's rows. Whatever ends the wait, the statement has stopped and cleaned up on return.

    The statement sees `frame` as the table `FRAME`.
    """
    # Python handles signals only on the main thread, and DuckDB may keep its caller busy for seconds at a time.
    if on_tick is None and threading.current_thread() is not threading.main_thread():
        return _fetch(con, statement, frame)
    result = _threads(os.getpid()).submit(_fetch, con, statement, frame)
    try:
        while not futures.wait([result], TICK_SECONDS).done:
            if on_tick:
                on_tick()
    except BaseException:
        while not result.done():
            con.interrupt()
            with contextlib.suppress(KeyboardInterrupt):
                futures.wait([result], TICK_SECONDS)
        if commits and result.exception() is None:
            log.warning("It was too late to stop: the write is committed")
        raise
    return result.result()


def select_value(con: duckdb.DuckDBPyConnection, expression: str) -> Any:
    return con.execute(f"SELECT {expression}").fetchall()[0][0]


@contextlib.contextmanager
def settings(con: duckdb.DuckDBPyConnection, **values: object) -> Iterator[None]:
    """Change settings of the connection for a block."""

    def set_all(wanted: Iterable[object]) -> None:
        con.execute(";".join(f"SET {name} = {literal(value)}" for name, value in zip(values, wanted, strict=True)))

    [before] = con.execute(f"SELECT {', '.join(call('current_setting', name) for name in values)}").fetchall()
    set_all(values.values())
    try:
        yield
    finally:
        with contextlib.suppress(duckdb.TransactionException):
            set_all(before)


def columns_of(con: duckdb.DuckDBPyConnection, query: str) -> dict[str, str]:
    """The names and types of a query's columns. The query does not run."""
    return {name: kind for name, kind, *_ in execute(con, f"DESCRIBE {query}")}


def select_records(con: duckdb.DuckDBPyConnection, source: str, commits: bool = False) -> list[dict[str, Any]]:
    """The rows of a table function. JSON spares Python the time zone library that DuckDB's own conversion needs."""
    return [
        json.loads(text) for (text,) in execute(con, f"SELECT to_json(result) FROM {source} result", commits=commits)
    ]


def run_script(con: duckdb.DuckDBPyConnection, script: str) -> None:
    """Run SQL that may hold secrets. DuckDB's messages quote the line at fault, unless they come as JSON."""
    with settings(con, errors_as_json=True):
        try:
            execute(con, f"{script}\n;SELECT 1")
        except duckdb.Error as error:
            details = json.loads("{" + str(error).partition("{")[2])
            where = f" near character {details['position']}" if "position" in details else ""
            # A syntax error names the token that it met, which may be the secret.
            cause = "a syntax error" if isinstance(error, duckdb.ParserException) else details["exception_message"]
            raise Error(f"The init SQL failed{where}: {cause}") from None


def execute_copy(
    con: duckdb.DuckDBPyConnection,
    statement: str,
    on_progress: OnProgress | None,
    commits: bool = True,
    frame: object = None,
) -> int:
    """Run a COPY to Lance and return its number of rows."""
    if on_progress is None:
        return int(execute(con, statement, None, commits, frame)[0][0])
    own = f"running AND connection_id = {select_value(con, 'current_connection_id()')}"
    with settings(con, enable_progress_bar_print=False, enable_progress_bar=True), con.cursor() as observer:

        def report() -> None:
            percent = con.query_progress()
            if rows := select_value(observer, f"max(rows) FROM lance_copies() WHERE {own}"):
                on_progress(Progress(rows, percent / 100 if percent > 0 else None))

        return int(execute(con, statement, report, commits, frame)[0][0])
