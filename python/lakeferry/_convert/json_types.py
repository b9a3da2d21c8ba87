"""Change the leaves of the types that DuckDB detects in JSON."""

from collections.abc import Callable, Mapping

import duckdb
from duckdb.sqltypes import TINYINT, DuckDBPyType

NESTED = ("struct", "list", "map")
# `lakeferry_read_json` refuses any other value for a type that DuckDB never detects.
_ONLY_NULLS = TINYINT


def retyped(kind: DuckDBPyType, leaves: Mapping[str, DuckDBPyType]) -> DuckDBPyType:
    if kind.id not in NESTED:
        return leaves.get(kind.id, kind)
    return _with_children(kind, lambda _, child: retyped(child, leaves))


def _with_children(kind: DuckDBPyType, change: Callable[[str, DuckDBPyType], DuckDBPyType]) -> DuckDBPyType:
    children = {name: change(name, child) for name, child in kind.children if isinstance(child, DuckDBPyType)}
    if kind.id == "struct":
        return duckdb.struct_type(children)
    return duckdb.list_type(*children.values()) if kind.id == "list" else duckdb.map_type(*children.values())


def nulls_where_unseen(kind: DuckDBPyType, seen: object) -> DuckDBPyType:
    """The type JSON stands for values of several types, or for none so far. In that case a later one must stop us."""
    if kind.id not in NESTED:
        return _ONLY_NULLS if str(kind) == "JSON" and seen != "JSON" else kind
    if kind.id == "struct":
        return _with_children(kind, lambda name, child: nulls_where_unseen(child, _member(seen, name)))
    items = list(seen.values()) if isinstance(seen, dict) else seen if isinstance(seen, list) else []
    # The values of a map have several types if those of two keys differ.
    kinds = [item for item in items if item != "NULL"] or [None]
    merged = kinds[0] if all(type(item) is dict or item == kinds[0] for item in kinds) else "JSON"
    return _with_children(kind, lambda _, child: nulls_where_unseen(child, merged))


def _member(seen: object, name: str) -> object:
    return seen.get(name) if isinstance(seen, dict) else None
