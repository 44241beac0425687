"""The Python examples in the README and the user documentation."""

import re

import pytest

from nlib._utils.paths import ROOT_DIRECTORY


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{name}.md" for name in ("api", "audit", "methods", "noise", "selector", "store"))]
)
def test_code_blocks_run(page, monkeypatch):
    monkeypatch.chdir(ROOT_DIRECTORY)
    code_blocks = re.findall(r"```python\n(.*?)```", (ROOT_DIRECTORY / page).read_text(encoding="utf-8"), re.DOTALL)
    assert code_blocks
    for code_block in code_blocks:
        exec(code_block, {})
