"""Runs the VS Code extension's tests, which are written for Node's test runner."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
EXTENSION = PROJECT / "editors" / "vscode"
NODE = PROJECT / ".deps/editors/bin/node"  # code-server's own: Playwright needs a later one than Debian 12 has.


@pytest.fixture(scope="module")
def vsix(foretype_binary):
    """Building it also installs the tools that the tests use."""
    environment = os.environ | {"FORETYPE_BINARY": str(foretype_binary)}
    built = subprocess.run([PROJECT / "scripts" / "build-vsix"], env=environment, stdout=subprocess.PIPE, check=True)
    return built.stdout.decode().strip()


def run_in_node(name, **variables):
    """Bundles a test with the TypeScript that it imports, beside the extension's node_modules, and runs it."""
    subprocess.run([PROJECT / "scripts" / "fetch-editors"], check=True)
    bundle = EXTENSION / "out" / name
    flags = ["--bundle", "--platform=node", "--format=esm", "--packages=external", "--log-level=warning"]
    subprocess.run([EXTENSION / "node_modules/.bin/esbuild", HERE / name, *flags, f"--outfile={bundle}"], check=True)
    environment = os.environ | {key: str(value) for key, value in variables.items()}
    subprocess.run([NODE, "--test-reporter=spec", bundle], cwd=PROJECT, env=environment, check=True)


def test_the_logic_that_needs_no_editor(vsix, foretype_binary):
    run_in_node("logic.test.mjs", FORETYPE_BINARY=foretype_binary)


@pytest.mark.parametrize("subject", ["editor", "models", "review", "proposals"])
def test_the_packaged_extension_in_code_server(vsix, starter_model, scripted_server, subject):
    run_in_node(f"{subject}.test.mjs", VSIX=vsix, STARTER_MODEL=starter_model, SCRIPTED_SERVER=scripted_server)
