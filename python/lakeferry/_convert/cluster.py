"""Write parts as Ray tasks. A task that runs twice does no harm: the target keeps the first copy of each part."""

import contextlib
import logging
import os
import site
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from lakeferry._connection import connect
from lakeferry._convert.parts import Part, PartWriter
from lakeferry._errors import Error
from lakeferry._running import TICK_SECONDS, run_script

_RETRIES = 10
_STOP_SECONDS = 30
_MEMORY_SHARE = 0.7


@dataclass(frozen=True)
class Workers:
    """How each task sets up its connection."""

    init: str
    threads: int
    memory_limit: str | None


def _write_part(writer: PartWriter, workers: Workers, environment: Mapping[str, str], part: Part) -> int:
    os.environ.update(environment)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    share = int(memory * _MEMORY_SHARE * min(workers.threads / (os.cpu_count() or 1), 1))
    with tempfile.TemporaryDirectory(prefix="lakeferry-") as spill:
        config = {"threads": workers.threads, "memory_limit": workers.memory_limit or f"{share}B"}
        with connect(config={**config, "temp_directory": spill}) as con:
            con.execute("SET lakeferry_strict_decompression = true")
            run_script(con, workers.init)
            return writer.write(con, part)


@contextlib.contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextlib.contextmanager
def private_ray_environment() -> Iterator[dict[str, str]]:
    """Variables for a Ray that listens on loopback, reports nothing and contacts no other host."""
    with tempfile.TemporaryDirectory(prefix="lakeferry-") as home:
        # Without this file Ray asks the clouds' metadata services where it runs, even with reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        Path(home, ".duckdb").symlink_to(Path.home() / ".duckdb")
        yield {
            "HOME": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }


class Cluster:
    """A connection to Ray. `address` None uses the one that this process has, or else starts Ray on this machine."""

    def __init__(self, stack: contextlib.ExitStack, address: str | None, workers: Workers) -> None:
        self._workers = workers
        self._task_environment: dict[str, str] = {}
        # Ray reads some of its variables when it is imported.
        private = stack.enter_context(private_ray_environment()) if address is None else {}
        with _environment({name: value for name, value in private.items() if name != "HOME"}):
            try:
                import ray
            except ImportError as error:
                raise Error("Converting on Ray needs the extra: pip install 'lakeferry[ray]'") from error
        self._ray: Any = ray
        if ray.is_initialized():
            return
        stack.callback(ray.shutdown)
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address is None:
            options["include_dashboard"] = False
            self._task_environment = {"HOME": str(Path.home())}
        try:
            with _environment(private):
                ray.init(address or "local", **options)
        except Exception as error:  # Ray raises this very type when a node does not come up.
            raise Error(f"Cannot {f'reach Ray at {address}' if address else 'start Ray'}: {error}") from error

    def cpus(self) -> int:
        return max(int(self._ray.cluster_resources().get("CPU", 0)), 1)

    def write(self, writer: PartWriter, parts: Sequence[Part], on_done: Callable[[Part, int], object]) -> None:
        """No task is running on return."""
        ray, workers = self._ray, self._workers
        largest = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
        # A cluster without any CPU may be about to grow.
        if 0 < largest < workers.threads:
            raise Error(f"A task needs {workers.threads} threads, but the largest node has {largest:g} CPUs")
        task = ray.remote(num_cpus=workers.threads, max_retries=_RETRIES)(_write_part)
        pending = {}
        try:
            for part in parts:
                pending[task.remote(writer, workers, self._task_environment, part)] = part
            while pending:
                for done in ray.wait(list(pending), num_returns=len(pending), timeout=TICK_SECONDS / 2)[0]:
                    on_done(pending.pop(done), ray.get(done))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise duckdb.IOException(f"Ray could not run a task: {error}") from error
        finally:
            for reference in pending:
                ray.cancel(reference)
            if pending:
                ray.wait(list(pending), num_returns=len(pending), timeout=_STOP_SECONDS)
