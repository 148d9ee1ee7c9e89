"""Every public function, class and method says what it is for."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def undocumented(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if node.name.startswith("_"):
                continue
            if not ast.get_docstring(node):
                yield node.name
            if isinstance(node, ast.ClassDef):
                yield from (f"{node.name}.{name}" for name in undocumented(node.body))


@pytest.mark.parametrize("folder", ["craftworld", "baselines", "llm_agents", "leaderboard"])
def test_public_names_have_docstrings(folder):
    sources = sorted((ROOT / folder).rglob("*.py"))
    missing = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in sources
        for name in undocumented(ast.parse(path.read_text("utf-8")).body)
    ]
    assert sources and missing == []
