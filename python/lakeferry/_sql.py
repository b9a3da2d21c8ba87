"""Write Python values as SQL. Every string from a user passes through here.

They are quoted and not bound because COPY options take no parameters, and binding one makes DuckDB import pandas.
"""

import datetime
import os
import re
from collections.abc import Mapping, Sequence

from lakeferry._errors import Error

StrPath = str | os.PathLike[str]
_INEXPRESSIBLE = re.compile(r"[\0\ud800-\udfff]")


class Sql(str):
    """An expression, which `literal` leaves as it is."""


def _quoted(text: str, mark: str) -> str:
    if _INEXPRESSIBLE.search(text):
        raise Error(f"{text!r} holds a NUL character or bytes that are not UTF-8, which SQL cannot express")
    return mark + text.replace(mark, mark * 2) + mark


def identifier(name: str) -> str:
    return _quoted(name, '"')


def literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case Sql():
            return value
        case bool() | int():
            return str(value).lower()
        case float():
            return f"'{value}'::DOUBLE"
        case str() | os.PathLike():
            return _quoted(os.fspath(value), "'")
        case datetime.timedelta():
            return f"to_microseconds({value // datetime.timedelta(microseconds=1)})"
        case Mapping():
            return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
        case Sequence():
            return f"[{', '.join(map(literal, value))}]"
    raise TypeError(f"Expected text, a number, a list or a dict, but got {value!r}")


def call(function: str, /, *arguments: object, **named: object) -> str:
    """A function call. Named arguments that are None are left out."""
    given = [f"{identifier(name)} := {literal(value)}" for name, value in named.items() if value is not None]
    return f"{function}({', '.join([*map(literal, arguments), *given])})"


def star(replacements: Mapping[str, str]) -> str:
    listed = ", ".join(f"{expression} AS {identifier(name)}" for name, expression in replacements.items())
    return f"* REPLACE ({listed})" if listed else "*"


def subquery(query: str) -> str:
    # The line break ends a comment on the last line.
    return "(" + query.rstrip("; \t\r\n") + "\n)"


def as_list(value: StrPath | Sequence[StrPath]) -> list[str]:
    return [os.fspath(each) for each in ([value] if isinstance(value, str | os.PathLike) else value)]
