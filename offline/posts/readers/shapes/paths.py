"""JMESPath expressions as functions.

The library parses them. Its interpreter is too slow for a live stream, so the common steps become one Python
expression, and it runs only the rest. Nothing of the path's own text enters that expression.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jmespath
from jmespath.visitor import TreeInterpreter

from offline.posts.readers.shapes.functions import FUNCTIONS

Path = Callable[[Any], Any]

_TRUE = "(({0} := {1}) or ({0} == 0 and {0} is not False))"
"""In JMESPath, zero is true."""


def compile_path(expression: str) -> Path:
    """Raise ValueError if the expression is not JMESPath.

    >>> compile_path("a[?b].c | [0] || 'none'")({"a": [{"c": 1}, {"b": True, "c": 0}]})
    0
    """
    names: dict[str, Any] = {"flat": _flat, "project": _project}
    path: Path = eval(f"lambda it: {_source(jmespath.compile(expression).parsed, 'it', names)}", names)
    return path


def _source(node: Any, it: str, names: dict[str, Any]) -> str:
    """Write the node's step from the variable `it`. Keys, literals and functions are put in `names`."""

    def name(value: Any) -> str:
        names[key := f"n{len(names)}"] = value
        return key

    def inner(at: int, of: str = it) -> str:
        return _source(node["children"][at], of, names)

    kind, value, children, held = node["type"], node.get("value"), node["children"], name(None) + "_"
    match kind:
        case "current" | "identity":
            return it
        case "literal":
            return name(value)
        case "field":
            return f"({it}.get({name(value)}) if type({it}) is dict else None)"
        case "index":
            return (
                f"({it}[{value:d}] if type({it}) is list and -len({it}) <= {value:d} < len({it}) else None)"
            )
        case "subexpression" | "index_expression" | "pipe":
            steps = (
                f"({held}{at} := {inner(at, f'{held}{at - 1}' if at else it)})" for at in range(len(children))
            )
            return f"({', '.join(steps)},)[-1]"
        case "or_expression":
            return f"({held} if {_TRUE.format(held, inner(0))} else {inner(1)})"
        case "and_expression":
            return f"({inner(1)} if {_TRUE.format(held, inner(0))} else {held})"
        case "not_expression":
            return f"(not {_TRUE.format(held, inner(0))})"
        case "comparator" if value in ("eq", "ne"):
            return f"({inner(0)} {'==' if value == 'eq' else '!='} {inner(1)})"
        case "multi_select_list":
            return f"(None if {it} is None else [{', '.join(map(inner, range(len(children))))}])"
        case "flatten":
            return f"flat({inner(0)})"
        case "projection" | "filter_projection":
            test = _TRUE.format(held, inner(2, "it")) if kind == "filter_projection" else "True"
            return f"project({inner(0)}, lambda it: {inner(1, 'it')} if {test} else None)"
        case "function_expression" if value in FUNCTIONS:
            return f"{name(FUNCTIONS[value])}({', '.join(map(inner, range(len(children))))})"
        case "function_expression" if value not in jmespath.functions.Functions.FUNCTION_TABLE:
            raise ValueError(f"there is no function {value}")
    return f"{name(partial(_Interpreter().visit, node))}({it})"


class _Interpreter(TreeInterpreter):
    def visit_function_expression(self, node: Any, value: Any) -> Any:
        if function := FUNCTIONS.get(node["value"]):
            return function(*[self.visit(child, value) for child in node["children"]])
        return super().visit_function_expression(node, value)


def _flat(items: Any) -> list[Any] | None:
    if type(items) is not list:
        return None
    return [inner for item in items for inner in (item if type(item) is list else [item])]


def _project(items: Any, each: Path) -> list[Any] | None:
    return [found for found in map(each, items) if found is not None] if type(items) is list else None
