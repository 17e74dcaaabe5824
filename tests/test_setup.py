"""scripts/setup on machines that lack everything, which a PATH with few programs stands in for."""

import shutil
import subprocess
from pathlib import Path

import pytest

SETUP = Path(__file__).resolve().parent.parent / "scripts" / "setup"


@pytest.fixture
def setup(tmp_path):
    """Gives a function that runs it as an ordinary user. Each named program only says that it was called."""
    for name in ("bash", "dirname", "grep"):
        (tmp_path / name).symlink_to(shutil.which(name))

    def run(*programs):
        for name, line in {"id": "echo 1000", **{name: f'echo "called {name} $*"' for name in programs}}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
            (tmp_path / name).chmod(0o755)
        environment = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
        done = subprocess.run([SETUP], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return done.returncode, done.stdout.splitlines()

    return run


def test_it_names_the_packages_before_it_uses_sudo(setup):
    code, (announcement, update, install) = setup("apt-get", "sudo")
    packages = announcement.removeprefix("Installing with sudo apt-get: ")
    assert code == 0
    assert {"g++", "cmake", "libhwy-dev"} < set(packages.split())
    assert update.startswith("called sudo apt-get update")
    assert install.endswith(f"--no-install-recommends {packages}")


def test_without_sudo_it_says_what_to_do(setup):
    code, (announcement, error) = setup("apt-get")
    assert code == 1
    assert "libhwy-dev" in announcement
    assert "install those packages as root" in error


def test_on_another_system_it_lists_what_is_needed_and_installs_nothing(setup):
    code, lines = setup("sudo", "cmake")
    assert code == 0
    assert {"  g++", "  libhwy-dev"} < set(lines)
    assert not [line for line in lines if "called" in line or line == "  cmake"]
