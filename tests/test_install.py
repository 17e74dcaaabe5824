"""What `cmake --install` and CPack deliver works outside the checkout."""

import os
import re
import shlex
import subprocess

import pytest


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def prefix(foretype_binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "my programs"
    run("cmake", "--install", foretype_binary.parent, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def packages(foretype_binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", foretype_binary.parent / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(params=["cmake", "deb", "tar.gz"])
def delivered(request, prefix, packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    if request.param == "deb":
        run("dpkg-deb", "--extract", *packages.glob("*.deb"), folder)
        return folder / "usr"
    if request.param == "tar.gz":
        run("tar", "--extract", "--strip-components=1", "--file", *packages.glob("*.tar.gz"), "--directory", folder)
        return folder
    return prefix


def test_it_completes_code_away_from_the_checkout(delivered, prefix, starter_model, tmp_path):
    program = delivered / "bin/foretype"
    (tmp_path / "sums.py").write_text("def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    return a")
    flags = ["--model", starter_model, "--set", "context.tokens=256"]
    assert run(program, "complete", "sums.py:6:13", *flags, cwd=tmp_path).startswith(" - b")
    assert files_in(delivered) == files_in(prefix)
    assert re.findall(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "--dynamic", program)) == ["$ORIGIN/../lib/foretype"]
    assert all(file.stat().st_mode & 0o044 == 0o044 for file in delivered.rglob("*")), "others cannot read it all"


def test_the_built_program_loads_no_library_from_the_current_folder(foretype_binary, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("a repository's own file")
    assert "foretype" in run(foretype_binary, "--help", cwd=tmp_path)


def test_the_deb_names_the_libraries_that_it_needs(packages):
    depends = run("dpkg-deb", "--field", *packages.glob("*.deb"), "Depends")
    assert all(name in depends for name in ("libgit2", "libcurl", "libhwy", "ca-certificates"))


def test_the_installed_help_has_its_tags_and_the_readme_its_links(prefix):
    help_folder, manual = prefix / "share/nvim/site/pack/foretype/start/foretype/doc", prefix / "share/doc/foretype"
    tags = (help_folder / "tags").read_text().splitlines()
    assert ":Foretype-use\tforetype.txt\t/*:Foretype-use*" in tags and tags == sorted(tags)
    links = re.findall(r"\]\(([\w./-]+)[#)]", (manual / "README.md").read_text())
    assert len(links) > 20 and [link for link in links if not (manual / link).exists()] == []


def test_the_manual_page_is_sound_and_has_every_flag(prefix):
    page, program = prefix / "share/man/man1/foretype.1", prefix / "bin/foretype"
    run("mandoc", "-T", "lint", "-W", "warning", page)
    text = re.sub(".\b", "", run("mandoc", "-T", "ascii", "-O", "width=1000", page))
    commands = re.findall(r"^  (\w+)  ", run(program, "--help").split("Subcommands:")[1], re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        assert f"foretype {command}" in text
        assert all(flag in text for flag in re.findall(r"--[\w-]+", run(program, command, "--help")))
    assert "engine.kv: one of f32, f16, q8_0, q4_0 (default: q8_0)" in text


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes_in_a_real_shell(prefix, shell, tmp_path):
    """Each line is typed into a terminal, and a stand-in for the program writes down the words that it was given."""
    cases = {
        "doc\t": "doctor",
        "--vers\t": "--version",
        "refactor --wri\t": "refactor --write",
        "refactor sums\t": "refactor sums and more.py",
        "ask --thr\t2 --file sums\t": "ask --threads 2 --file sums and more.py",
        "pull star\t": "pull starter",
        "use --chat star\t": "use --chat starter",
        "help stat\t": "help status",
        "bench --model star\t": "bench --model starter",
        "lsp --set engine.kv=q4\t": "lsp --set engine.kv=q4_0",
        "lsp --set engine.vram\t9": "lsp --set engine.vram_mib=9",
        "lsp --root su\tx": "lsp --root sub/x",
    }
    (tmp_path / "sums and more.py").touch()
    (tmp_path / "sub").mkdir()
    (tmp_path / "foretype").write_text('#!/bin/sh\necho "$*" >>"$HOME/heard"\n')
    (tmp_path / "foretype").chmod(0o755)
    share = shlex.quote(str(prefix / "share"))
    command, first_line = {
        "bash": ("bash --norc", f"source {share}/bash-completion/completions/foretype"),
        "zsh": ("zsh -f", f"fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -D -u"),
        "fish": ("fish --no-config", f"source {share}/fish/vendor_completions.d/foretype.fish"),
    }[shell]
    keys = "".join(line + "\n" for line in [first_line, *(f"foretype {typed}" for typed in cases), "exit"])
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "dumb"}
    run("script", "--quiet", "--command", command, os.devnull, input=keys, cwd=tmp_path, env=environment)
    assert (tmp_path / "heard").read_text().splitlines() == list(cases.values())
