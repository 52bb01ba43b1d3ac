"""libcephtrace as installed: its files, its symbols, the manual's example and its values."""

import json
import os
import re
import shlex
import site
import struct
import subprocess
from pathlib import Path

import pytest

from support import reference_reader as reference
from support.library import MANUAL, example, example_output, install, module_folder, run_example
from support.programs import GOLDEN, REPOSITORY, require, run
from support.symgen import tool
from support.traces import ABSENT, START, Cut, finish, make_trace, op, row, three_seconds

HEADER = (REPOSITORY / "tracer/library/cephtrace.h").read_text()
TRACE = GOLDEN / "format-1/osd-coded.ctrace"
RECORD, POINTER = 9, 10
# By the types of a probe's fields in a file: uint, int, bool, double, text, float, pointer...
FIELD_TYPES = [0, reference.UINT, reference.INT, reference.BOOL, reference.FLOAT, reference.TEXT,
               reference.FLOAT, POINTER, reference.LIST, RECORD]


def environment(prefix):
    return {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}


def pkg_config(folder, *arguments):
    return shlex.split(tool("pkg-config", *arguments, "cephtrace",
                            env={"PKG_CONFIG_PATH": f"{folder}/pkgconfig"}))


def symbols(prefix, which):
    return {line.split()[-1] for line in
            tool("nm", "-D", which, prefix / "lib/libcephtrace.so").splitlines()}


def test_the_manuals_example(prefix, tmp_path):
    result = run_example("c", tmp_path, TRACE, **environment(prefix))
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == example_output("c", TRACE) != ""


@pytest.mark.parametrize("length, status", [(0, 1), (-20, 3)])
def test_the_example_complains_as_replay_does(prefix, tmp_path, length, status):
    path = three_seconds(tmp_path / "slow.ctrace")
    path.write_bytes(path.read_bytes()[:length])
    result = run_example("c", tmp_path, path, **environment(prefix))
    expected = run("cephtrace", "replay", path.name, cwd=tmp_path, status=status).stderr
    assert (result.returncode, result.stdout) == (status, example_output("c", path, status))
    assert result.stderr == re.sub("(?m)^(cephtrace: (warning: )?|  )", "", expected)


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "clang -xc -std=c99",
                                      "g++ -xc++ -std=c++11", "clang++ -xc++ -std=c++20"])
def test_the_header_suits_strict_compilers(prefix, tmp_path, compiler):
    require(compiler.split()[0])
    tool(*compiler.split(), "-pedantic-errors", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-",
         "-o", tmp_path / "program", *pkg_config(prefix / "lib", "--cflags", "--libs"),
         input=example("c").source)


def test_it_exports_the_header_and_no_more(prefix):
    declared = set(re.findall(r"\bcephtrace_\w+(?=\()", HEADER))
    assert symbols(prefix, "--defined-only") == {
        "CEPHTRACE_1", *(f"{name}@@CEPHTRACE_1" for name in declared)}
    assert all(f"`{name}`" in MANUAL for name in declared)


def test_it_needs_only_zstd_and_libc(prefix):
    dynamic = tool("readelf", "--dynamic", prefix / "lib/libcephtrace.so")
    assert set(re.findall(r"Shared library: \[(?!ld-)(.*)\]", dynamic)) == {
        "libzstd.so.1", "libc.so.6"}
    assert "soname: [libcephtrace.so.1]" in dynamic


def test_it_cannot_print_exit_or_catch_signals(prefix):
    needed = {name.split("@")[0] for name in symbols(prefix, "--undefined-only")}
    assert "pread" in needed
    assert not [name for name in needed if re.fullmatch(
        r"_*(v?[fd]?printf|f?puts|f?write|perror|std(out|err)|_?exit|abort|assert_fail|sig.*|"
        r"setlocale|getenv|pthread_create)(_chk)?", name)]


def test_readers_have_no_variable_in_common(prefix):
    table = tool("objdump", "--syms", prefix / "lib/libcephtrace.so")
    variables = re.findall(r" O \.(?:data|bss)\s.* (\S+)$", table, re.MULTILINE)
    assert " O .rodata" in table
    assert not [name for name in variables if not name.startswith(("_", "completed."))]


def test_the_version_is_the_tracers(prefix):
    version, = pkg_config(prefix / "lib", "--modversion")
    assert version in run("cephtrace", "--version").stdout.split()


@pytest.mark.parametrize("settings, libdir", [
    (["PREFIX=/usr"], "/usr/lib/" + tool("cc", "-print-multiarch").strip()),
    ([], "/usr/local/lib"),
    (["PREFIX=/opt/pre fix", "LIBDIR=/opt/li b", "PYTHONDIR=/opt/py thon"], "/opt/li b"),
])
def test_a_staged_install(tmp_path, settings, libdir):
    install(f"DESTDIR={tmp_path}", "LDCONFIG=touch " + str(tmp_path / "cache"), *settings)
    staged = Path(f"{tmp_path}{libdir}")
    link, = tmp_path.rglob("cephtrace/libcephtrace.so.1")
    assert link.resolve() == (staged / "libcephtrace.so").resolve() == staged / link.name
    assert not os.path.isabs(os.readlink(link)) and link.exists()
    assert f"/{link.parents[1].relative_to(tmp_path)}" in [*site.getsitepackages(), "/opt/py thon"]
    assert not (tmp_path / "cache").exists()
    include, search, _ = pkg_config(staged, "--cflags", "--libs", "--keep-system-cflags",
                                    "--keep-system-libs")
    assert search == f"-L{libdir}" and Path(f"{tmp_path}{include[2:]}/cephtrace.h").exists()


def test_the_loaders_cache_is_renewed_only_for_the_system(tmp_path):
    assert "\nldconfig\n" in install("--dry-run").stdout
    assert "ldconfig" not in install("--dry-run", f"PREFIX={tmp_path}").stdout


def test_a_host_without_python_still_installs(tmp_path):
    install(f"PREFIX={tmp_path}", "PYTHON=/nonexistent")
    assert (tmp_path / "lib/python3/dist-packages/cephtrace/py.typed").exists()
    assert not module_folder(tmp_path).exists()


@pytest.fixture(scope="module")
def walk(prefix, tmp_path_factory):
    """Runs fixtures/library/walk.c under ASan, which sees the library's leaks too."""
    program = tmp_path_factory.mktemp("walk") / "walk"
    tool("cc", "-fsanitize=address", "-I", REPOSITORY, "-o", program,
         REPOSITORY / "tests/fixtures/library/walk.c", *pkg_config(prefix / "lib", "--libs"))
    return lambda path, **more: subprocess.run([program, path], capture_output=True, check=True,
                                               env={**environment(prefix), **more})


def members_of(record):
    return [tree_of(name, value) for name, value in record.items() if name != "serial"]


def fields_of(nodes):
    """Each node comes before those that it holds."""
    while nodes:
        node, *nodes = nodes
        name, type_ = (node["name"].content or b"").decode(), FIELD_TYPES[node["type"].content]
        value, label = node["text" if type_ == reference.TEXT else "number"], node["text"].content
        if type_ in (reference.LIST, RECORD):
            count = value.content or 0
            yield [name, type_, value.state, list(fields_of(nodes[:count]))]
            nodes = nodes[count:]
        else:
            named = [label.decode()] if label and type_ != reference.TEXT else []
            yield scalar_of(name, type_, value) + named


def scalar_of(name, type_, value):
    content = value.content
    if content is not None and type_ == reference.TEXT:
        content = content.hex()
    elif content is not None and type_ == reference.INT:
        content -= content >> 63 << 64
    return [name, type_, value.state, content]


def tree_of(name, value):
    """A value of the reference reader, as walk.c should print it."""
    records = value.content or []
    if value.type == reference.FIELDS:
        return [name, RECORD, value.state, list(fields_of(records))]
    if value.type == reference.MAP:
        pairs = (record.values() for record in records)
        return [name, RECORD, value.state,
                [tree_of(key.content.decode(), member) for key, member in pairs]]
    if value.type == reference.LIST:
        return [name, value.type, value.state,
                [tree_of("", *record.values()) if len(record) == 1
                 else ["", RECORD, reference.KNOWN, members_of(record)] for record in records]]
    return scalar_of(name, value.type, value)


def assert_walk_agrees(walk, path):
    lines = walk(path).stdout.splitlines()
    assert lines[::2] == run("cephtrace", "replay", "--format=jsonl", path,
                             text=False).stdout.splitlines()
    rows = [each for each in reference.read(path.read_bytes())[0] if each.table != "event"]
    assert len(rows) == len(lines[1::2]) > 0
    for expected, line in zip(rows, lines[1::2]):
        *root, members = json.loads(line)
        wanted = [["type", reference.TEXT, reference.KNOWN, expected.table.encode().hex()],
                  *members_of(expected.values)]
        assert root == ["", RECORD, reference.KNOWN]
        # Columns that are newer than the file are unknown.
        assert [each for each in members if each in wanted or each[2]] == wanted


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("format-*/*.ctrace")),
                         ids=lambda path: path.stem)
def test_the_values_of_real_traces(walk, path):
    assert_walk_agrees(walk, path)


def test_odd_values(walk, tmp_path):
    assert_walk_agrees(walk, make_trace(
        tmp_path / "t", op(1, state="in_flight", serial=7),
        op(2, object=b"\xff\0a", client=-2**63, size=2**64 - 1, acting=[3, ABSENT, None]),
        op(3, object=Cut("rbd_da"), acting=Cut([1]), ops=None, latency_us=None),
        op(4, object="", acting=[], ops=["call", ABSENT, ABSENT, "rbd", Cut("get")]),
        row("osd_op", time=START + 5, stages=["queue", 0, "store", None], peers=ABSENT),
        op(1, serial=7), finish()))


def bits(number):
    return struct.unpack("<Q", struct.pack("<d", number))[0]


def probe_with(tmp_path, *nodes):
    """A node is a name, a type, a number and a text."""
    return make_trace(tmp_path / "t", row("probe", time=START, probe="mine",
                                          fields=[part for node in nodes for part in node]),
                      finish())


def test_a_probes_fields(walk, tmp_path):
    assert_walk_agrees(walk, probe_with(
        tmp_path, ("pool", 2, 2**64 - 3, ABSENT), ("mode", 1, 2, "MODE_FAST"),
        ("pg", 9, 6, ABSENT), ("up", 8, Cut(3), ABSENT), (ABSENT, 1, 4, ABSENT),
        (ABSENT, 9, 1, ABSENT), ("ok", 3, 1, ABSENT), ("name", 5, ABSENT, Cut("a")),
        ("empty", 8, 0, ABSENT), ("lost", 9, None, ABSENT), ("none", 1, ABSENT, ABSENT),
        ("load", 4, bits(0.25), ABSENT), ("share", 6, bits(-1.5), ABSENT),
        ("this", 7, 2**63, ABSENT)))


def test_a_field_of_a_later_type_is_unknown(walk, tmp_path):
    tree = json.loads(walk(probe_with(tmp_path, ("new", 77, 5, "x"))).stdout.splitlines()[1])
    assert ["fields", RECORD, reference.KNOWN, [["new", 0, reference.UNKNOWN, None]]] in tree[3]


def test_json_ignores_the_locale_and_leaves_it_alone(walk, tmp_path):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the package locales is missing")
    tool("localedef", "--inputfile=de_DE", "--charmap=ISO-8859-1", tmp_path / "commas")
    (tmp_path / "leaks").write_text("leak:__argz_add_sep\n")  # glibc's, of LOCPATH
    path = probe_with(tmp_path, ("load", 4, bits(0.25), ABSENT), ("share", 6, bits(1.5), ABSENT))
    result = walk(path, LOCPATH=tmp_path, LC_ALL="commas",
                  LSAN_OPTIONS=f"suppressions={tmp_path}/leaks:print_suppressions=0")
    assert json.loads(result.stdout.splitlines()[0])["fields"] == {"load": 0.25, "share": 1.5}
    assert result.stderr == b"0,5\n"
