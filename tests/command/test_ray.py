"""A real Ray cluster of two nodes on loopback, and the one that `--ray` starts."""

import gzip
import json
import subprocess
import traceback
from pathlib import Path

import duckdb
import pytest

import lakeferry
import lance
from lakeferry._convert.cluster import private_ray_environment
from support.command import PROGRAM, fails, interrupt_after_two_parts, write_numbered_files
from support.lance_checks import ids

NODE = {"num_cpus": 1, "object_store_memory": 80 << 20}


@pytest.fixture(scope="module")
def cluster():
    lakeferry.connect().close()
    with private_ray_environment() as variables, pytest.MonkeyPatch.context() as environment:
        for name, value in variables.items():
            environment.setenv(name, value)
        import ray.cluster_utils

        quick_funeral = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}
        head = {**NODE, "include_dashboard": False, "_system_config": quick_funeral}
        nodes = ray.cluster_utils.Cluster(initialize_head=True, connect=True, head_node_args=head)
        try:
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()


def test_a_node_that_dies_midway_costs_no_row_and_doubles_none(cluster, con, s3):
    import ray.util

    # Until the second node dies, it alone has a free CPU. The first then has to finish.
    reserved = ray.util.placement_group([{"CPU": 1}])
    assert reserved.wait(60)
    doomed = cluster.add_node(**NODE)
    write_numbered_files(con, Path("in"), files=4, rows=6144, row_group_size=2048)

    def kill_the_node_while_it_works(progress):
        if progress.fraction >= 0.3 and doomed in cluster.worker_nodes:
            cluster.remove_node(doomed, allow_graceful=False)
            ray.util.remove_placement_group(reserved)

    result = lakeferry.convert(
        "in",
        s3.url("t.lance"),
        ray=True,
        part_size=1,
        init=f"{s3.secret_sql}; SELECT sleep_ms(100)",
        scalar_index_columns="id",
        on_progress=kill_the_node_while_it_works,
    )
    assert (result.rows, result.parts, cluster.worker_nodes) == (24576, 12, set())
    dataset = lance.dataset(s3.url("t.lance"), storage_options=s3.storage_options)
    assert (dataset.version, dataset.to_table()["id"].to_pylist()) == (1, list(range(24576)))
    assert "ScalarIndexQuery" in dataset.scanner(filter="id = 20000").explain_plan()
    assert dataset.to_table(filter="id = 20000")["id"].to_pylist() == [20000]
    assert lakeferry.inspect(s3.url("t.lance"), con=con)["indexes"][0]["coverage"] == 1


def test_the_command_resumes_on_a_cluster_what_one_machine_began(cluster, con):
    write_numbered_files(con, Path("in"), files=4, rows=10)
    interrupt_after_two_parts(resume=True)
    command = [PROGRAM, "convert", "in", "t.lance", "--resume", "--json", "--ray-address", cluster.address]
    assert json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["parts_reused"] == 2
    assert ids("t.lance") == list(range(40))


def test_a_failed_task_gives_its_own_error_and_leaves_nothing(cluster, con):
    write_numbered_files(con, Path("in"), files=2, rows=100)
    with pytest.raises(duckdb.ConversionException, match="128"):
        lakeferry.convert("in", "t.lance", ray=True, part_size=1, types={"id": "TINYINT"})
    assert not Path("t.lance").exists()
    assert "has 1 CPU" in fails("convert", "in", "t.lance", "--ray", "--threads", 64)


def test_a_task_refuses_a_compressed_file_that_was_cut_off(cluster):
    # Far more rows than the driver looks at.
    Path("a.csv.gz").write_bytes(gzip.compress(b"n,text\n" + (b"1," + b"x" * 200 + b"\n") * 200_000, 1)[:-8])
    with pytest.raises(duckdb.Error, match="is cut off") as caught:
        lakeferry.convert("a.csv.gz", "t.lance", ray=True)
    assert "cluster.py" in "".join(traceback.format_exception(caught.value))


def test_the_flag_alone_starts_ray(con):
    write_numbered_files(con, Path("in"), files=3, rows=10)
    done = subprocess.run(
        [PROGRAM, "convert", "in", "t.lance", "--ray", "--part-size", "1"], capture_output=True, text=True
    )
    assert (done.stderr, done.stdout[:26]) == ("", "Wrote 30 rows from 3 files")
    assert ids("t.lance") == list(range(30))
