"""What every suite shares: how contenders are timed, and the shape of a result."""

import itertools
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    """Folders for a suite. `memory` and `disk` are emptied after it; generated inputs stay in `inputs`."""

    memory: Path
    disk: Path
    inputs: Path
    only: str = ""

    def wants(self, case: str) -> bool:
        return self.only.lower() in case.lower()


@dataclass(frozen=True)
class Result:
    """One row of the table. Times are seconds; `floor` is work that no implementation can avoid."""

    case: str
    ours: float
    peers: dict[str, float] = field(default_factory=dict)
    floor: float | None = None
    notes: str = ""


def race(
    contenders: Mapping[str, Callable[[], object]], rounds: int = 3, reset: Callable[[], object] = lambda: None
) -> dict[str, float]:
    """Time the contenders in turn, so that drift of the machine hits all alike, and keep the best time of each.

    Each runs twice in a row: a virtual machine gives idle memory back to its host, and whoever needs it next pays.
    `reset` runs untimed before every run.
    """
    best = dict.fromkeys(contenders, math.inf)
    for done in range(0, rounds, 2):
        for name, _ in itertools.product(contenders, range(min(2, rounds - done))):
            reset()
            start = time.perf_counter()
            contenders[name]()
            best[name] = min(best[name], time.perf_counter() - start)
    return best
