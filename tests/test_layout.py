"""Includes point one way, and every source file opens by saying what it is for."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_INCLUDE = {
    "support": set(),
    "kernels": {"support"},
    "engine": {"support", "kernels"},
    "context_builder": {"support"},
    "completion": {"support", "engine", "context_builder"},
    "lsp": {"support", "engine", "completion"},
    "cli": {"support", "engine", "context_builder", "completion", "lsp"},
}


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_folder_includes_only_those_below_it(folder):
    files = [*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cpp")]
    included = {name for file in files for name in re.findall(r'^#include "(\w+)/', file.read_text(), re.MULTILINE)}
    assert included - {folder} <= MAY_INCLUDE[folder]


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_every_header_opens_with_its_purpose(folder):
    headers = list((ROOT / folder).rglob("*.h"))
    assert headers
    assert [header for header in headers if not header.read_text().startswith("// ")] == []
