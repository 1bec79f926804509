"""The code behind a result: a script that computes it, and the source of the book's functions that the script calls."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

_PACKAGE = "book._code"


class Statement(NamedTuple):
    """A statement at the top level of a cell."""

    node: ast.stmt
    text: str

    @property
    def shows_something(self) -> bool:
        return isinstance(self.node, ast.Expr | ast.For | ast.If | ast.With)


def statements_of(source: str) -> list[Statement]:
    return [Statement(node, ast.get_source_segment(source, node) or "") for node in ast.parse(source).body]


def script_for(result: Sequence[Statement], page: Sequence[Statement]) -> str:
    """Of the statements of a `page`, those of the `result`, and the earlier ones that they need."""
    needed: set[str] = set()
    imports: list[str] = []
    steps: list[str] = []
    for statement in reversed(page):
        node = statement.node
        if isinstance(node, ast.Import | ast.ImportFrom):
            if used := [alias for alias in node.names if _bound_name(alias) in needed]:
                trimmed = ast.ImportFrom(node.module, used, 0) if isinstance(node, ast.ImportFrom) else ast.Import(used)
                imports.append(ast.unparse(trimmed))
                needed -= set(map(_bound_name, used))
        elif statement in result or _assigned(node) & needed:
            steps.append(statement.text)
            if isinstance(node, ast.Assign):
                needed -= _assigned(node)
            needed |= _names(node, ast.Load)
    return "\n\n".join("\n".join(reversed(lines)) for lines in (imports, steps) if lines)


def called_functions(script: str) -> Iterator[str]:
    """The source of each function of book/_code that the script calls, under the name of its file."""
    tree = ast.parse(script)
    origins = {
        _bound_name(alias): f"{node.module}.{alias.name}"
        for node in tree.body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    # The last call makes the result, so it comes first.
    calls = [node for statement in reversed(tree.body) for node in ast.walk(statement) if isinstance(node, ast.Call)]
    for call in dict.fromkeys(ast.unparse(call.func) for call in calls):
        first, *attributes = call.split(".")
        module, _, function = ".".join([origins.get(first, ""), *attributes]).rpartition(".")
        package, _, stem = module.rpartition(".")
        # `results` only finds the records, for every result alike.
        if package == _PACKAGE and stem != "results" and (source := _functions(stem).get(function)):
            yield f"# book/_code/{stem}.py\n{source}"


@cache
def _functions(stem: str) -> dict[str, str]:
    source = Path(__file__).with_name(f"{stem}.py").read_text("utf-8")
    lines = source.splitlines()
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return {node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in functions}


def printing(values: Iterable[str]) -> list[Statement]:
    """What stands for a finding's sentences in its script."""
    return statements_of("\n".join(f"print({value})" for value in dict.fromkeys(values)))


def _bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, use)}


def _assigned(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef):
        return {node.name}
    if isinstance(node, ast.Assign):
        return {name for target in node.targets for name in _names(target, ast.Store)}
    return set() if isinstance(node, ast.Expr) else _names(node, ast.Store)
