"""Python code as JSON that ignores comments, docstrings, annotations, layout, line numbers and file names."""

import ast
import dis
import linecache
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType

IGNORED_FIELDS = ("annotation", "returns", "ctx", "kind", "type_comment")


def describe_code(code: CodeType) -> object:
    """Return the syntax tree of `code` as JSON, which is the same in every Python version, or else its bytecode.

    The tree is used only if it is known to match the running code: a file may have been edited since its import.
    """
    linecache.checkcache(file_name := code.co_filename)
    source = "".join(linecache.getlines(file_name))
    with suppress(SyntaxError):
        nodes, code_objects = _parse_source(source)
        matches = [node for node in nodes if _get_first_line(node) == code.co_firstlineno]
        is_notebook_cell = file_name in linecache.cache and linecache.cache[file_name][1:2] == (None,)
        if len(matches) == 1 and (code in code_objects or (is_notebook_cell and not Path(file_name).is_file())):
            return describe_syntax([matches[0].args, matches[0].body])
    return _describe_bytecode(code)


def describe_syntax(node: object) -> object:
    """Return `node`, an AST node or a list of them, as JSON without docstrings and IGNORED_FIELDS."""
    if isinstance(node, list):
        return [describe_syntax(child) for child in node if not _is_docstring(child)]
    if isinstance(node, ast.Constant) or not isinstance(node, ast.AST):
        return ascii(getattr(node, "value", node))
    # A field that a later Python adds is empty in older code.
    fields = {name: value for name, value in ast.iter_fields(node) if value and name not in IGNORED_FIELDS}
    return [type(node).__name__, {name: describe_syntax(value) for name, value in fields.items()}]


def list_names(code: CodeType, *opnames: str) -> list[str]:
    """Return the sorted names that `code`, or code nested in it, passes to one of the instructions `opnames`."""
    instructions = (instruction for nested in _walk_code(code) for instruction in dis.get_instructions(nested))
    return sorted({instruction.argval for instruction in instructions if instruction.opname in opnames})


def list_strings(code: CodeType) -> list[str]:
    """Return the sorted string constants of `code` and of the code nested in it."""
    constants = (constant for nested in _walk_code(code) for constant in nested.co_consts)
    return sorted({constant for constant in constants if isinstance(constant, str)})


@lru_cache(maxsize=16)
def _parse_source(source: str) -> tuple[list[ast.FunctionDef | ast.Lambda], set[CodeType]]:
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    return nodes, set(_walk_code(compile(source, "", "exec", dont_inherit=True)))


def _get_first_line(node: ast.FunctionDef | ast.Lambda) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk_code(constant)


def _describe_bytecode(code: CodeType) -> object:
    constants = list(map(_describe_constant, code.co_consts))
    signature = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
    return [code.co_code.hex(), code.co_exceptiontable.hex(), code.co_names, code.co_freevars, signature, constants]


def _describe_constant(constant: object) -> object:
    if isinstance(constant, CodeType):
        return _describe_bytecode(constant)
    return sorted(map(ascii, constant)) if isinstance(constant, frozenset) else ascii(constant)
