"""Write results as Markdown, into the block of docs/benchmarks.md that belongs to their suite."""

import re
from pathlib import Path

from bench.harness import Result

PAGE = Path(__file__).resolve().parent.parent / "docs" / "benchmarks.md"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if round(seconds, 3) >= 1 else f"{seconds * 1000:.3g} ms"


def table(results: list[Result]) -> str:
    lines = [
        "| Case | lakeferry | Peers | Speed-up over the fastest | Floor | Notes |",
        "|---|--:|---|--:|--:|---|",
    ]
    for result in results:
        peers = ", ".join(f"{name} {duration(seconds)}" for name, seconds in result.peers.items())
        ratio = f"{min(result.peers.values()) / result.ours:.2f}x" if result.peers else ""
        cells = [result.case, duration(result.ours), peers, ratio, duration(result.floor), result.notes]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def publish(suite: str, method: str, results: list[Result]) -> None:
    """Replace the suite's block. The first line of `method` is its heading."""
    title, _, text = method.strip().partition("\n")
    start, end = f"<!-- {suite} -->", f"<!-- /{suite} -->"
    block = f"{start}\n## {title.rstrip('.')}\n\n{text.strip()}\n\n{table(results)}\n{end}"
    page, count = re.subn(f"{start}.*{end}", lambda _: block, PAGE.read_text(), flags=re.DOTALL)
    PAGE.write_text(page if count else f"{page}\n{block}\n")
