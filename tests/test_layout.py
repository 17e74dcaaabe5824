"""Includes point one way, the system is known to one folder, and every header opens by saying what it is for."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_INCLUDE = {
    "support": set(),
    "languages": {"support"},
    "kernels": {"support"},
    "engine": {"support", "kernels"},
    "models": {"support", "kernels", "engine"},
    "context_builder": {"support", "languages"},
    "completion": {"support", "languages", "engine", "models", "context_builder"},
    "settings": {"support", "engine", "models", "context_builder", "completion"},
    "host": {"support", "engine", "context_builder", "completion", "settings"},
    "lsp": {"support", "engine", "context_builder", "completion", "settings", "host"},
    "server": {"support", "engine", "completion", "settings", "host", "lsp"},
    "cli": {"support", "engine", "models", "context_builder", "completion", "settings", "host", "lsp", "server"},
    "packaging": {"support", "models", "settings", "cli"},
}
# The headers, files and calls of Linux and glibc that POSIX.1-2024 lacks, as far as a program like this is tempted.
LINUX_ONLY = re.compile(
    r"<(linux/\w+|malloc|sys/(auxv|epoll|eventfd|inotify|prctl|random|sendfile|statfs|syscall|sysinfo|vfs))\.h>"
    r'|"/?(proc|sys)/|\b(MADV_\w+|MAP_(POPULATE|NORESERVE|HUGETLB)|O_(PATH|TMPFILE|DIRECT)|SO_PEERCRED|POLLRDHUP)\b'
    r"|\b(closefrom|close_range|fallocate|memfd_create|sched_[gs]etaffinity|strverscmp|syscall|pthread_\w+_np)\("
)


def sources(folder):
    return [file for kind in ("h", "cpp", "cu", "cuh") for file in (ROOT / folder).rglob(f"*.{kind}")]


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_folder_includes_only_those_below_it(folder):
    files = sources(folder)
    included = {name for file in files for name in re.findall(r'^#include "(\w+)/', file.read_text(), re.MULTILINE)}
    assert included - {folder} <= MAY_INCLUDE[folder]


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_every_header_opens_with_its_purpose(folder):
    headers = [*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cuh")]
    assert headers
    assert [header for header in headers if not header.read_text().startswith("// ")] == []


def test_only_one_folder_knows_linux():
    files = [file for folder in MAY_INCLUDE for file in sources(folder) if LINUX_ONLY.search(file.read_text())]
    assert {file.parent for file in files} == {ROOT / "support" / "os" / "linux"}, files


# Besides these, only the C++ library's own headers are allowed, which have no extension.
LIBRARIES = re.compile(
    r"(boost|CLI|curl|fmt|git2|hwy|nlohmann|openssl|spdlog|toml\+\+|tree_sitter)/.*"
    r"|(git2|pcre2|utf8proc|xxhash|yaml|cuda_\w+|cublas_v2|cpuid|immintrin|arm_neon)\.h"
)


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_system_headers_stay_in_one_folder(folder):
    found = {
        (str(file.relative_to(ROOT)), header)
        for file in sources(folder)
        if not file.is_relative_to(ROOT / "support" / "os")
        for header in re.findall(r"^#include <(.*\.h)>", file.read_text(), re.MULTILINE)
        if not LIBRARIES.fullmatch(header)
    }
    assert found == set()
