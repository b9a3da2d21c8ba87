"""The proofs for a local disk. They run in a hooked process, and return how many cases they checked."""

import contextlib
import errno
import itertools
import os

import duckdb
import pytest

import lakeferry
import lance
from support.disk_faults import FailOnce, PowerCuts, watching
from support.places import DiskPlace


@contextlib.contextmanager
def prepared(kind, scratch):
    place = DiskPlace(scratch / "disk")
    place.folder.mkdir()
    # With one thread the calls come in the same order each time, so every one of them gets its turn.
    with lakeferry.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as con:
        yield kind(con, place, scratch)


def fail_each_call(kind, scratch, faults):
    cases = 0
    with prepared(kind, scratch) as scenario:
        for fault in faults:
            for number in itertools.count():
                scenario.rewind()
                with watching(scenario.place.folder, answer := FailOnce(fault, number)):
                    error = scenario.write()
                with scenario.explaining(f"{fault} at {answer.hit}: {error}"):
                    scenario.check(error)
                    assert error is None or (answer.hit and fault != "short write")
                if not answer.hit:
                    assert number > 0, f"No call met the fault '{fault}'"
                    break
                cases += 1
    return cases


def cut_power_at_each_call(kind, scratch):
    with prepared(kind, scratch) as scenario, contextlib.closing(PowerCuts(scenario.place.folder)) as cuts:
        with watching(scenario.place.folder, cuts):
            assert scenario.write() is None
        cuts.collect()
        scenario.place.restore(cuts.content())
        assert scenario.read() == scenario.new, "An acknowledged write was not durable"
        for content in cuts.contents:
            scenario.place.restore(content)
            with scenario.explaining(f"after a power cut that left {sorted(content)}"):
                scenario.recover(scenario.read())
        return len(cuts.contents)


def fail_first_sync_of_a_large_file(scratch):
    """Return the error. Like the kernel, the hook tells of the failure only once."""
    syncs = itertools.count()

    def answer(call, path):
        return errno.EIO if call == "sync" and path.parent.name == "data" and next(syncs) == 0 else 0

    with lakeferry.connect() as con, watching(scratch, answer), pytest.raises(duckdb.IOException) as error:
        con.execute(f"COPY (SELECT hash(range) FROM range(8000000)) TO '{scratch}/t.lance' (MAX_ROWS_PER_FILE 8000000)")
    return str(error.value)


def discard_at_each_call_of_a_commit(scratch):
    """Return the outcomes. A version must never refer to files that are gone."""
    outcomes = set()
    with lakeferry.connect(config={"threads": 1}) as con, lakeferry.connect(config={"threads": 1}) as rival:
        for number in itertools.count():
            target, calls = scratch / f"{number}.lance", itertools.count()
            [(_, part)] = con.execute(f"COPY (SELECT 7 AS id) TO '{target}' (PART 0)").fetchall()

            def discard(_call, _path, arguments=(str(target), [part]), calls=calls, number=number):
                if next(calls) == number:
                    with contextlib.suppress(duckdb.Error):
                        rival.execute("FROM lance_discard_parts(?, ?)", arguments).fetchall()

            try:
                with watching(scratch, discard):
                    con.execute("FROM lance_commit_parts(?, ?)", [str(target), [part]]).fetchall()
            except duckdb.Error:
                assert not list(target.glob("_versions/*.manifest"))
                outcomes.add("discarded")
            else:
                assert lance.dataset(target).to_table().to_pylist() == [{"id": 7}]
                outcomes.add("committed")
            if next(calls) <= number:
                return outcomes


def commit_at_each_call_of_a_clean_up(scratch):
    """Return the outcomes for a part that is old enough to be removed. A version must never lose its files."""
    outcomes = set()
    with lakeferry.connect(config={"threads": 1}) as con, lakeferry.connect(config={"threads": 1}) as rival:
        for number in itertools.count():
            target, calls = scratch / f"{number}.lance", itertools.count()
            con.execute(f"COPY (SELECT 1 AS id) TO '{target}'")
            [(_, part)] = con.execute(f"COPY (SELECT 2 AS id) TO '{target}' (APPEND, PART 0)").fetchall()
            for path in target.rglob("*"):
                os.utime(path, (0, 0))

            def commit(_call, _path, arguments=(str(target), [part]), calls=calls, number=number):
                if next(calls) == number:
                    with contextlib.suppress(duckdb.Error):
                        rival.execute("FROM lance_commit_parts(?, ?)", arguments).fetchall()

            with watching(scratch, commit):
                con.execute(f"FROM lance_remove_leftovers('{target}')").fetchall()
            outcomes.add(tuple(lance.dataset(target).to_table()["id"].to_pylist()))
            if next(calls) <= number:
                return outcomes
