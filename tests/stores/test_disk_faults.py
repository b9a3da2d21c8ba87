"""Readers see the old version or the new one, and a repeat succeeds, whichever call of a local write fails."""

import pytest

from support import disk_proofs
from support.disk_faults import FAULTS, hooked_process
from support.write_scenarios import SCENARIOS


@pytest.fixture(scope="module")
def hooked():
    with hooked_process() as executor:
        yield executor


@pytest.mark.parametrize("kind", SCENARIOS)
def test_each_call_fails_in_turn(hooked, kind, tmp_path):
    cases = hooked.submit(disk_proofs.fail_each_call, kind, tmp_path, list(FAULTS)).result()
    print(f"{kind.__name__}: {cases} failed calls on a disk")


@pytest.mark.parametrize("kind", SCENARIOS)
def test_power_is_cut_at_each_call(hooked, kind, tmp_path):
    cases = hooked.submit(disk_proofs.cut_power_at_each_call, kind, tmp_path).result()
    assert cases > 2
    print(f"{kind.__name__}: {cases} disks left by power cuts")


def test_a_sync_that_fails_during_the_write_stops_the_commit(hooked, tmp_path):
    assert "Cannot sync" in hooked.submit(disk_proofs.fail_first_sync_of_a_large_file, tmp_path).result()
    assert list(tmp_path.iterdir()) == []


def test_a_discard_beside_a_commit_takes_no_file_from_it(hooked, tmp_path):
    outcomes = hooked.submit(disk_proofs.discard_at_each_call_of_a_commit, tmp_path).result()
    assert outcomes == {"discarded", "committed"}


def test_a_clean_up_beside_a_commit_takes_no_file_from_it(hooked, tmp_path):
    assert hooked.submit(disk_proofs.commit_at_each_call_of_a_clean_up, tmp_path).result() == {(1,), (1, 2)}
