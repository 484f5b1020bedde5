"""JMESPath expressions as functions. The library parses them, and runs all but the commonest steps.

Those are closures here, which makes a record several times quicker to read.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import jmespath
from jmespath.visitor import TreeInterpreter

from offline.posts.readers.shapes.functions import FUNCTIONS

Path = Callable[[Any], Any]


def compile_path(expression: str) -> Path:
    """Raise ValueError if the expression is not JMESPath.

    >>> compile_path("a[?b].c | [0] || 'none'")({"a": [{"c": 1}, {"b": True, "c": 0}]})
    0
    """
    return _compile(jmespath.compile(expression).parsed)


class _Interpreter(TreeInterpreter):
    def visit_function_expression(self, node: Any, value: Any) -> Any:
        if function := FUNCTIONS.get(node["value"]):
            return function(*[self.visit(child, value) for child in node["children"]])
        return super().visit_function_expression(node, value)


def _true(value: Any) -> bool:
    return bool(value) or (value == 0 and value is not False)


def _compile(node: Any) -> Path:
    kind, name = node["type"], node.get("value")
    if kind == "field":
        return lambda value: value.get(name) if type(value) is dict else None
    if kind in ("current", "identity"):
        return lambda value: value
    if kind == "literal":
        return lambda _: name
    if kind == "index":
        return lambda value: value[name] if type(value) is list and -len(value) <= name < len(value) else None
    parts = [] if kind == "slice" else [_compile(child) for child in node["children"]]
    match kind, parts:
        case "subexpression" | "index_expression" | "pipe", _:
            return reduce(_then, parts)
        case "or_expression", [left, right]:
            return lambda value: found if _true(found := left(value)) else right(value)
        case "and_expression", [left, right]:
            return lambda value: right(value) if _true(found := left(value)) else found
        case "not_expression", [inner]:
            return lambda value: not _true(inner(value))
        case "comparator", [left, right] if name in ("eq", "ne"):
            return lambda value: (left(value) == right(value)) == (name == "eq")
        case "multi_select_list", _:
            return lambda value: None if value is None else [part(value) for part in parts]
        case "flatten", [inner]:
            return lambda value: _flat(inner(value))
        case "projection" | "filter_projection", [items, each, *test]:
            return lambda value: _project(items(value), each, *test)
        case "function_expression", _ if name in FUNCTIONS:
            function = FUNCTIONS[name]
            return lambda value: function(*[part(value) for part in parts])
        case "function_expression", _ if name not in jmespath.functions.Functions.FUNCTION_TABLE:
            raise ValueError(f"there is no function {name}")
    return partial(_Interpreter().visit, node)


def _then(first: Path, second: Path) -> Path:
    return lambda value: second(first(value))


def _flat(items: Any) -> list[Any] | None:
    if type(items) is not list:
        return None
    return [inner for item in items for inner in (item if type(item) is list else [item])]


def _project(items: Any, each: Path, test: Path | None = None) -> list[Any] | None:
    if type(items) is not list:
        return None
    kept = [item for item in items if _true(test(item))] if test else items
    return [found for found in map(each, kept) if found is not None]
