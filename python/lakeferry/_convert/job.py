"""The parts that a conversion has saved in its target, by which it is resumed, committed or discarded."""

import hashlib
import os
from dataclasses import dataclass

import duckdb

from lakeferry._errors import Error, log
from lakeferry._running import Rows, execute, select_value
from lakeferry._sql import call, literal

_PREFIX = "convert"


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode(errors="backslashreplace")).hexdigest()[:24]


@dataclass(frozen=True)
class Job:
    """Its name holds all that a later run needs to know: which inputs it is for, how it types and cuts them."""

    target: str
    name: str

    @classmethod
    def new(cls, target: str, inputs: str, part_size: int, samples: bool) -> "Job":
        return cls(target, f"{_PREFIX}-{inputs}-{part_size}-{int(samples)}-{os.urandom(4).hex()}")

    @property
    def part_size(self) -> int:
        return int(self.name.split("-")[2])

    @property
    def samples(self) -> bool:
        return self.name.split("-")[3] == "1"

    def saved_rows(self, con: duckdb.DuckDBPyConnection) -> dict[int, int]:
        """By the numbers of the finished parts."""
        return dict(execute(con, f"SELECT part, rows FROM {self._parts()}"))

    def commit(self, con: duckdb.DuckDBPyConnection, part_count: int) -> int:
        """Return the number of rows."""
        if (saved := self._gather(con)) != part_count:
            raise Error(
                f"Only {saved} of {part_count} parts are in '{self.target}', so nothing was committed. "
                "Every machine must see the same target: use a bucket or a shared disk"
            )
        return int(self._call_on_gathered(con, "SELECT rows FROM lance_commit_parts", commits=True)[0][0])

    def discard(self, con: duckdb.DuckDBPyConnection) -> None:
        if self._gather(con):
            self._call_on_gathered(con, "FROM lance_discard_parts", commits=False)

    def _parts(self) -> str:
        return call("lance_parts", self.target, job=self.name)

    def _gather(self, con: duckdb.DuckDBPyConnection) -> int:
        execute(con, f"SET VARIABLE lakeferry_parts = (SELECT list(description) FROM {self._parts()})")
        return int(select_value(con, "len(getvariable('lakeferry_parts')::BLOB[])") or 0)

    def _call_on_gathered(self, con: duckdb.DuckDBPyConnection, query: str, commits: bool) -> Rows:
        try:
            return execute(con, f"{query}({literal(self.target)}, getvariable('lakeferry_parts'))", commits=commits)
        finally:
            con.execute("RESET VARIABLE lakeferry_parts")


def _unfinished(con: duckdb.DuckDBPyConnection, target: str) -> list[str]:
    """The jobs with the most parts come first."""
    jobs = (
        f"SELECT job FROM {call('lance_parts', target)} WHERE job ^@ '{_PREFIX}-' GROUP BY job ORDER BY count(*) DESC"
    )
    return [name for (name,) in execute(con, jobs)]


def mention_unfinished(con: duckdb.DuckDBPyConnection, target: str) -> None:
    if _unfinished(con, target):
        log.warning("Starting over beside an unfinished conversion, which --resume would continue")


def is_committed(con: duckdb.DuckDBPyConnection, target: str, inputs: str) -> bool:
    """Whether a conversion of these inputs got as far as its commit, and no version has replaced its rows since."""
    try:
        versions = execute(
            con, f"SELECT v.job, v.operation FROM {call('lance_inspect', target)}, unnest(versions) _(v)"
        )
    except duckdb.InvalidInputException:  # There is no dataset yet.
        return False
    for job, operation in reversed(versions):
        if job and job.startswith(f"{_PREFIX}-{inputs}-"):
            return True
        if operation in ("overwrite", "restore"):
            break
    return False


def find_unfinished(con: duckdb.DuckDBPyConnection, target: str, inputs: str) -> Job | None:
    names = _unfinished(con, target)
    matching = [name for name in names if name.startswith(f"{_PREFIX}-{inputs}-")]
    if names and not matching:
        raise Error(
            f"Cannot resume the conversion in '{target}': its files or options have changed since it began. "
            "Put them back as they were, or start over without --resume"
        )
    return Job(target, matching[0]) if matching else None
