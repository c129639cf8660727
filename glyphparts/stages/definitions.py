"""A Python file as its top-level definitions: what each one says, and what it refers to."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_TARGET = re.compile(r"\w+(\.\w+)+:[\w.]+", re.ASCII)  # "package.module:Name"
_FILE = re.compile(r"\w[\w-]*(/\w[\w.-]*)*|[\w*][\w*./-]*\.\w+", re.ASCII)
_FIELD = re.compile(r"(\{[^}]*\})+")


@dataclass(frozen=True)
class Definition:
    text: str  # its syntax tree, without docstrings
    names: frozenset[str]  # with their attributes, such as "templates.SECTION"
    targets: frozenset[str]  # full names that it spells out as text, to be imported later
    file_patterns: frozenset[str]  # strings that may name a file or a folder


class SourceModule:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path = name, path
        self.is_package = path.name == "__init__.py"
        self.package = name if self.is_package else name.rpartition(".")[0]
        tree = ast.parse(path.read_bytes())
        self.modified = path.stat().st_mtime
        self.imports: dict[str, list[str]] = {}  # the full names behind each imported one
        self._statements: dict[str, list[ast.stmt]] = defaultdict(list)
        self._definitions: dict[str, Definition] = {}
        for node in _nested_statements(tree):
            for bound, target in self._imported(node):
                self.imports.setdefault(bound, []).append(target)
        for statement in tree.body:
            for changed in filter(None, set(_changed_names(statement))):
                self._statements[changed].append(statement)
            for decorator in getattr(statement, "decorator_list", ()):
                if (registry := _root_name(decorator)) and registry not in self.imports:
                    self._statements[registry].append(statement)
        self.names = {*self._statements, *self.imports} - {"*"}

    def definition(self, name: str) -> Definition:
        """Of one of `names`. An imported name's is empty, unless this module changes it."""
        if name not in self._definitions:
            reader = _Reader(self.name)
            text = "".join(ast.dump(reader.visit(each)) for each in self._statements[name])
            targets = [each.replace(":", ".") for each in reader.strings if _TARGET.fullmatch(each)]
            patterns = filter(_FILE.fullmatch, (_FIELD.sub("*", each) for each in reader.strings))
            found = map(frozenset, (reader.names, targets, patterns))
            self._definitions[name] = Definition(text, *found)
        return self._definitions[name]

    def _imported(self, node: ast.AST) -> Iterator[tuple[str, str]]:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), self.package)
            for alias in node.names:
                yield alias.asname or alias.name, f"{module}.{alias.name}".removesuffix(".*")


def _nested_statements(node: ast.AST) -> Iterator[ast.AST]:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield child
            yield from _nested_statements(child)


def _changed_names(node: ast.AST) -> Iterator[str | None]:
    """The names that a top-level statement binds, or changes as `TABLE.update(...)` does."""
    if isinstance(node, _SCOPES):
        yield node.name
    elif isinstance(getattr(node, "ctx", None), ast.Store) and (name := _root_name(node)):
        yield name
    elif isinstance(node, ast.Expr):
        yield _root_name(node.value)
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _changed_names(child)


def _root_name(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


class _Reader(ast.NodeTransformer):
    """Removes docstrings, and collects the names and the strings in what is left."""

    def __init__(self, module: str) -> None:
        self.names: set[str] = set()
        self.strings: set[str] = set()
        self._module = module

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self.names = self.names, set()
        self.generic_visit(node)
        parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        self.names = outer | {n for n in self.names if n.partition(".")[0] not in parameters}
        self.generic_visit(node.args)  # a default may be the global of its parameter's name
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.names.add(node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        attributes: list[str] = []
        inner: ast.expr = node
        while isinstance(inner, ast.Attribute):
            attributes, inner = [inner.attr, *attributes], inner.value
        if not isinstance(inner, ast.Name):
            return self.generic_visit(node)
        self.names.add(".".join([inner.id, *attributes]))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):
            self.strings.add(node.value)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        self.strings.add("".join(map(self._spelled, node.values)))
        return self.generic_visit(node)

    def _spelled(self, part: ast.expr) -> str:
        match part:
            case ast.Constant(value=str(text)):
                return text
            case ast.FormattedValue(value=ast.Name(id="__name__")):
                return self._module
        return "{}"
