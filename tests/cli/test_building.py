"""What the build needs, and what it says when that is missing. tests/toolchains has real hosts."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import BIN, REPOSITORY, make, run
from support.symgen import tool

PAGE = (REPOSITORY / "doc/building.md").read_text()
LEAST = dict(re.findall(r"^\| `?([\w.-]+)`? \| ([\d.]+) \|", PAGE, re.MULTILINE))
TRACER = {"libbpf", "libelf", "yaml-0.1", "libzstd"}
SYMGEN = {"libelf", "libdw", "libdebuginfod", "libarchive", "yaml-0.1", "libzstd"}
TOO_OLD = "0.0.9"


@pytest.fixture
def build(tmp_path):
    return lambda *arguments, **options: make(*arguments, f"BUILD={tmp_path}/build", **options)


def stated_versions(folder, versions):
    """The setting that puts libraries of those versions before the host's."""
    folder.mkdir()
    for name, version in versions.items():
        (folder / f"{name}.pc").write_text(f"Name: {name}\nDescription: -\nVersion: {version}\n")
    return f"PKG_CONFIG_PATH={folder}"


def stated_headers(folder, headers):
    for name, text in headers.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return f"CPPFLAGS=-I{folder}"


def complaints(result):
    return re.findall(r"^  (\S+) ([\d.]+) or later: (.*)", result.stderr, re.MULTILINE)


@pytest.mark.parametrize("goal, needed", [
    ("all", TRACER | SYMGEN), ("install", TRACER | SYMGEN), ("deb", TRACER | SYMGEN),
    ("tracer", TRACER), ("static", TRACER), ("image", TRACER), ("install-tracer", TRACER),
    ("symgen", SYMGEN), ("install-symgen", SYMGEN),
    ("library", {"libzstd"}), ("install-library", {"libzstd"}),
])
def test_old_libraries_are_named_once_before_any_compile(build, tmp_path, goal, needed):
    old = stated_versions(tmp_path / "old", dict.fromkeys(TRACER | SYMGEN, TOO_OLD))
    result = build(goal, old, f"DESTDIR={tmp_path}/root", status=2)
    assert sorted(complaints(result)) == sorted(
        (name, LEAST[name], f"it has {TOO_OLD}.") for name in needed)
    assert "PKG_CONFIG_PATH" in result.stderr and "doc/building.md" in result.stderr
    assert not list(tmp_path.glob("build/**/*.o"))


@pytest.mark.parametrize("versions", [
    {name: LEAST[name] for name in TRACER | SYMGEN},
    {"libbpf": "1.0.0", "libzstd": "1.10.0", "libarchive": "3.10", "libdw": "1.0"},
], ids=["the least", "more digits"])
def test_versions_that_will_do(build, tmp_path, versions):
    assert "LINK" in build("--dry-run", stated_versions(tmp_path / "least", versions)).stdout


def test_a_missing_library_has_its_package(build, tmp_path):
    result = build("library", f"PKG_CONFIG=env PKG_CONFIG_LIBDIR={tmp_path} pkg-config", status=2)
    assert complaints(result) == [("libzstd", LEAST["libzstd"],
                                   "it is missing. Install libzstd-dev (on el9, libzstd-devel).")]


@pytest.mark.parametrize("setting, name, finding", [
    ("CC=gcc -U__GNUC__ -D__GNUC__=4", "gcc", "it has 4."),
    ("CC=clang -U__clang_major__ -D__clang_major__=7", "clang", "it has 7."),
    ("CC=no-such-gcc", "gcc", "it is missing."),
    ("CLANG=clang -U__clang_major__ -D__clang_major__=7", "clang", "it has 7."),
    ("CLANG=no-such-clang", "clang", "it is missing."),
])
def test_a_compiler_that_will_not_do(build, setting, name, finding):
    (named, least, found), = complaints(build(setting, status=2))
    assert (named, least) == (name, LEAST[name]) and found.startswith(finding)


def test_old_headers(build, tmp_path):
    old = stated_headers(tmp_path / "old", {
        "features.h": "#define __GLIBC__ 2\n#define __GLIBC_MINOR__ 17",
        "libdeflate.h": '#define LIBDEFLATE_VERSION_STRING "0.8"',
        "linux/capability.h": "",
        "linux/version.h": f"#define LINUX_VERSION_CODE {5 << 16 | 4 << 8 | 200}"})
    assert complaints(build(old, status=2)) == [
        (name, LEAST[name], f"it has {version}.")
        for name, version in (("glibc", "2.17"), ("linux-headers", "5.4"), ("libdeflate", "0.8"))]


def test_a_static_library_that_is_missing(build, tmp_path):
    shared_only = stated_versions(tmp_path / "shared", {"libbpf": "1.0\nLibs: -lno-such-library"})
    error = build("static", shared_only, status=2).stderr
    assert "static libraries" in error and "no-such-library" in error
    assert not list(tmp_path.glob("build/**/*.o"))


def test_what_is_built_installs_without_the_libraries(tmp_path):
    """sudo drops PKG_CONFIG_PATH."""
    make("install-tracer", f"BUILD={os.path.relpath(BIN.parent, REPOSITORY)}",
         f"PREFIX={tmp_path}", stated_versions(tmp_path / "old", {"libbpf": "0.5.0"}))
    run(tmp_path / "bin/cephtrace", "--version")


def test_the_stated_versions_have_every_function_that_is_called():
    """Of the libraries whose symbols say which release brought them."""
    symbols = tool("nm", "--dynamic", "--undefined-only", BIN / "cephtrace",
                   BIN / "cephtrace-symgen")
    for name, functions in {"libbpf": r"\w+@LIBBPF", "libdw": r"dw\w+@ELFUTILS",
                            "libdebuginfod": r"debuginfod_\w+@ELFUTILS"}.items():
        used = re.findall(rf" {functions}_(\d+)\.(\d+)", symbols)
        newest = max(tuple(map(int, pair)) for pair in used)
        assert newest <= tuple(map(int, LEAST[name].split("."))), name


def test_symgen_and_the_library_need_neither_libbpf_nor_clang(build, tmp_path):
    headers = stated_headers(tmp_path / "headers", dict.fromkeys(
        ("bpf/bpf.h", "bpf/libbpf.h", "bpf/btf.h", "linux/bpf.h"), "#error there is no BPF here"))
    old = stated_versions(tmp_path / "old", {"libbpf": "0.5.0\nLibs: -lno-such-library"})
    build("install-symgen", "install-library", "install-header", "install-python", "CFLAGS=-O0",
          "WERROR=0", f"PREFIX={tmp_path}/prefix", "CLANG=no-such-clang", headers, old)
    run(tmp_path / "prefix/bin/cephtrace-symgen", "--check",
        next(REPOSITORY.glob("profiles/debian/*/amd64")))
    assert (tmp_path / "prefix/lib/libcephtrace.so").exists()


@pytest.mark.parametrize("files", ["libbpf.so*", "libbpf.a"])
def test_a_libbpf_in_a_folder_of_its_own(build, tmp_path, files):
    prefix, variable = tmp_path / "prefix", ["pkg-config", "libbpf", "--variable"]
    shutil.copytree(Path(tool(*variable, "includedir").strip(), "bpf"), prefix / "include/bpf")
    (prefix / "lib").mkdir()
    for path in Path(tool("cc", "-print-file-name=libbpf.so").strip()).parent.glob(files):
        shutil.copy(path, prefix / "lib")
    own = stated_versions(prefix / "pkgconfig", {
        "libbpf": f"1.1\nCflags: -I{prefix}/include\nLibs: -L{prefix}/lib -lbpf\n"
                  "Requires.private: libelf zlib"})
    # One BPF program and the file that embeds it are compiled. The others are taken as they are.
    for name in ("obj", "bpf"):
        shutil.copytree(BIN.parent / name, tmp_path / "build" / name)
    (tmp_path / "build/bpf/process_watch.bpf.o").unlink()
    build("tracer", own)

    for name in ("bpf/process_watch.bpf.d", "obj/tracer/capture/probe/runtime.d"):
        assert f"{prefix}/include/bpf/" in (tmp_path / "build" / name).read_text()
    loaded = re.findall(r"libbpf\S* => (\S+)/", tool("ldd", tmp_path / "build/bin/cephtrace"))
    assert loaded == ([] if files == "libbpf.a" else [f"{prefix}/lib"])
    run(tmp_path / "build/bin/cephtrace", "--version")


@pytest.mark.parametrize("target", ["obj/schema/row/stage.o", "pic/schema/row/stage.o",
                                    "bpf/process_watch.bpf.o"])
def test_a_warning_stops_ci_and_nobody_else(tmp_path, target):
    """A user's own CI sets the variable CI too."""
    (tmp_path / "warns.h").write_text("#warning a newer compiler would find this\n")
    arguments = [f"BUILD={tmp_path}/build", f"{tmp_path}/build/{target}",
                 f"CC=cc -include {tmp_path}/warns.h", f"CLANG=clang -include {tmp_path}/warns.h"]
    # What .ci/run takes for make builds only that target, with whatever else it is given.
    (tmp_path / "make").write_text(
        f'#!/bin/sh\nshift\nexec {shutil.which("make")} "$@" '
        + " ".join(f"'{argument}'" for argument in arguments))
    (tmp_path / "make").chmod(0o755)

    def attempt(*command):
        result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True,
                                env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "CI": "true"})
        assert "a newer compiler" in result.stderr
        return result.returncode

    assert attempt(".ci/run") == 2
    assert attempt("make", "test") == 0
