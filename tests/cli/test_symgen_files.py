"""Finding debug data and libraries, the command line, and files that will not do."""

import json
import shutil

import pytest
import yaml

from support.packages import make_debs
from support.programs import run
from support.symgen import (build, build_id, by_build_id, generate, profile_text, refusal,
                            split_debug, tool, write_spec)

FIELDS = {"speed": "engine.speed", "gear": "engine.gearbox.gear"}
LIBRARY = "libengine.so.1"


@pytest.fixture
def spec(tmp_path):
    return write_spec(tmp_path, {"name": "drive", "function": "drive", "fields": FIELDS})


def whole_program(path, padding=24):
    return build(path, f"g++ -O2 -DPADDING={padding}", "user.cc", "engine.cc")


def library(folder, padding=24):
    return build(folder / LIBRARY, f"g++ -O2 -shared -fPIC -DPADDING={padding}", "engine.cc",
                 f"-Wl,-soname,{LIBRARY}")


def linked_program(path, engine, *flags):
    return build(path, "g++ -O2", "user.cc", engine, *flags)


def assert_true_offsets(profile, program, engine=None):
    environment = {"LD_LIBRARY_PATH": str(engine.parent)} if engine else None
    truth = json.loads(tool(program, env=environment))
    assert profile["probes"][0]["fields"] == {
        "speed": ["s64", "engine", truth["speed"]],
        "gear": ["s32", "engine", truth["gearbox"], truth["gear"]],
    }


@pytest.fixture
def program(tmp_path):
    return whole_program(tmp_path / "root/usr/bin/program")


def test_a_type_that_another_unit_defines(tmp_path, program, spec):
    assert_true_offsets(generate(tmp_path, program, spec), program)


def test_two_types_of_one_name(tmp_path):
    units = [build(tmp_path / f"{size}.o", f"g++ -c -DPADDING={size}", "clash.cc")
             for size in (4, 8)]
    program = build(tmp_path / "program", "g++ -DPADDING=1", "user.cc", "engine.cc", *units)
    spec = write_spec(tmp_path, {"name": "p", "function": "drive", "fields": {"v": "clash.value"}})
    assert "Clash has different definitions" in refusal(tmp_path, "--probes", spec, program)


@pytest.mark.parametrize("within", ["", "usr/lib/debug"])
def test_debug_data_by_build_id(tmp_path, program, spec, within):
    embedded = profile_text(tmp_path, program, "--probes", spec)
    split_debug(program, by_build_id(tmp_path / "debug" / within, program))
    assert profile_text(tmp_path, program, "--probes", spec, "--debug-dir", tmp_path / "root",
                        "--debug-dir", tmp_path / "debug") == embedded


@pytest.mark.parametrize("folder", ["root/usr/bin", "root/usr/bin/.debug", "debug",
                                    "debug/usr/lib/debug/usr/bin"])
def test_debug_data_by_debug_link(tmp_path, program, spec, folder):
    embedded = profile_text(tmp_path, program, "--probes", spec)
    debug_file = split_debug(program, tmp_path / folder / "program.debug")
    tool("objcopy", f"--add-gnu-debuglink={debug_file}", program)
    (tmp_path / "debug").mkdir(exist_ok=True)
    assert profile_text(tmp_path, program, "--probes", spec, "--debug-dir",
                        tmp_path / "debug") == embedded


def test_debug_data_shared_by_dwz(tmp_path, program, spec):
    plain = profile_text(tmp_path, program, "--probes", spec)
    twin = build(tmp_path / "twin", "g++ -O1 -DPADDING=24", "user.cc", "engine.cc")
    common = tmp_path / "debug/.dwz/common.debug"
    common.parent.mkdir(parents=True)
    tool("dwz", "-m", common, "-M", "/usr/lib/debug/.dwz/common.debug", program, twin)
    assert profile_text(tmp_path, program, "--probes", spec, "--debug-dir",
                        tmp_path / "debug") == plain
    assert "needs the dwz file /usr/lib/debug/.dwz/common.debug" in refusal(
        tmp_path, "--probes", spec, program)
    shutil.copy(whole_program(tmp_path / "other", 8), common)
    assert f"{common} is the debug file of another build" in refusal(
        tmp_path, "--probes", spec, "--debug-dir", tmp_path / "debug", program)


@pytest.mark.parametrize("folder, flags", [
    ("root/usr/bin", []),
    ("root/usr/bin/ceph", []),
    ("root/usr/lib64", []),
    ("root/usr/lib/private", ["-Wl,-rpath,/usr/lib/private"]),
    ("root/usr/near", ["-Wl,-rpath,$ORIGIN/../near"]),
    ("root/usr/near", ["-Wl,--disable-new-dtags,-rpath,/nowhere:${ORIGIN}/../near"]),
    ("root/lib/ceph", []),
])
def test_a_type_that_only_a_library_defines(tmp_path, spec, folder, flags):
    engine = library(tmp_path / folder)
    split_debug(engine, by_build_id(tmp_path / "debug", engine))
    program = linked_program(tmp_path / "root/usr/bin/program", engine, *flags)
    profile = generate(tmp_path, program, spec, "--debug-dir", tmp_path / "debug")
    assert_true_offsets(profile, program, engine)
    error = refusal(tmp_path, "--probes", spec, program)
    assert "field speed: the debug data defines no type Engine" in error
    assert f"{LIBRARY} (no usable debug data)" in error


def test_a_library_outside_the_root_is_not_used(tmp_path, spec):
    """Both the RUNPATH and a link lead to it, if they are taken as the host's."""
    foreign = library(tmp_path / "host", 8)
    program = linked_program(tmp_path / "root/usr/bin/program", foreign,
                             f"-Wl,-rpath,{foreign.parent}")
    (program.parent / LIBRARY).symlink_to(foreign)
    assert f"{LIBRARY} (not found)" in refusal(tmp_path, "--probes", spec, program)


def test_a_library_among_the_paths(tmp_path):
    spec = write_spec(tmp_path, {"name": "drive", "function": "drive", "fields": FIELDS},
                      marker="only in the program")
    marker = tmp_path / "marker.cc"
    marker.write_text('const char *marker = "only in the program";\n')
    engine, other = library(tmp_path / "a"), library(tmp_path / "b", 8)
    program = linked_program(tmp_path / "c/program", engine, marker)
    assert_true_offsets(generate(tmp_path, program, spec, engine), program, engine)
    result = run("cephtrace-symgen", "-o", tmp_path, "--probes", spec, other, program, engine,
                 status=1)
    assert f"{LIBRARY} (two builds of it were given)" in result.stderr


def test_a_library_that_may_be_of_another_build_gets_a_warning(tmp_path, spec):
    engine = library(tmp_path / "loose")
    program = linked_program(tmp_path / "program", engine)
    result = run("cephtrace-symgen", "-o", tmp_path, "--probes", spec, "--build-id",
                 build_id(program), *make_debs(tmp_path, program), engine)
    assert f"warning: assuming that {engine} is the {LIBRARY} that program" in result.stderr


def test_same_input_same_bytes(tmp_path, program, spec):
    first = profile_text(tmp_path, program, "--probes", spec)
    moved = tmp_path / "some where/else/program"
    moved.parent.mkdir(parents=True)
    shutil.copy(program, moved)
    (moved.parent / "link").symlink_to("program")
    run("cephtrace-symgen", "-o", "new/folder/", "--probes", spec, "link", cwd=moved.parent)
    assert (moved.parent / "new/folder" / f"{build_id(program)}.yaml").read_text() == first
    assert first.startswith("format: cephtrace-profile/1\nbuild_id: ")
    assert "/" not in first.partition("\n")[2]


def test_nothing_to_probe_needs_no_debug_data(tmp_path):
    engine = library(tmp_path)
    tool("strip", engine)
    renamed = engine.rename(tmp_path / "libengine.so.1.0.0")
    profile = yaml.safe_load(profile_text(tmp_path, renamed))
    assert (profile["build_id"], profile["file"]) == (build_id(renamed), LIBRARY)
    assert profile["probes"] == [] and "ceph_version" not in profile


def test_a_name_that_is_not_text(tmp_path, program):
    odd = program.rename(tmp_path / "a: \x1b\udcff")
    run("cephtrace-symgen", "-o", tmp_path / "out", odd)
    assert yaml.safe_load(next(tmp_path.glob("out/*")).read_text())["file"] == "a: ??"


def test_a_stripped_binary(tmp_path, program, spec):
    tool("strip", program)
    error = refusal(tmp_path, "--probes", spec, program)
    assert f"{program}: no debug data: the file is stripped" in error
    assert build_id(program) in error and "--debug-dir" in error


def test_a_debug_file_of_another_build(tmp_path, program, spec):
    other = whole_program(tmp_path / "other", 8)
    debug_file = split_debug(other, by_build_id(tmp_path / "debug", program))
    tool("strip", program)
    error = refusal(tmp_path, "--probes", spec, "--debug-dir", tmp_path / "debug", program)
    assert f"{debug_file} is the debug file of another build" in error
    assert build_id(other) in error


def test_a_debug_file_as_the_binary(tmp_path, program):
    debug_file = split_debug(program, tmp_path / "program.debug")
    assert f"{debug_file} is a debug file, which holds no code" in refusal(tmp_path, debug_file)


def test_no_build_id(tmp_path):
    program = build(tmp_path / "program", "g++ -DPADDING=1 -Wl,--build-id=none", "user.cc",
                    "engine.cc")
    assert f"{program} has no build-id" in refusal(tmp_path, program)


def test_debug_data_that_cannot_be_inflated(tmp_path, spec):
    program = build(tmp_path / "program", "g++ -gz -DPADDING=1", "user.cc", "engine.cc")
    offset = int(tool("readelf", "-SW", program).partition(".debug_info")[2].split()[2], 16)
    with open(program, "r+b") as file:
        file.seek(offset)
        file.write(b"\x63")
    assert "cannot inflate .debug_info" in refusal(tmp_path, "--probes", spec, program)


@pytest.mark.parametrize("method", ["zlib-gnu", "zlib-gabi", "zstd"])
def test_compressed_sections(tmp_path, program, spec, method):
    plain = profile_text(tmp_path, program, "--probes", spec)
    size = program.stat().st_size
    tool("objcopy", f"--compress-debug-sections={method}", program)
    assert program.stat().st_size < size
    assert profile_text(tmp_path, program, "--probes", spec) == plain


def test_debug_data_that_libdw_cannot_follow(tmp_path, program, spec):
    split = build(tmp_path / "split", "g++ -gsplit-dwarf -DPADDING=1", "user.cc", "engine.cc")
    assert "has split DWARF" in refusal(tmp_path, "--probes", spec, split)
    twin = whole_program(tmp_path / "twin")
    tool("dwz", "--dwarf-5", "-m", tmp_path / "common", program, twin)
    assert "has a .debug_sup section" in refusal(tmp_path, "--probes", spec, program)


def test_files_that_are_no_binaries(tmp_path, program):
    text, empty, cut = tmp_path / "text", tmp_path / "empty", tmp_path / "cut"
    text.write_text("#!/bin/sh\n" * 20)
    empty.touch()
    cut.write_bytes(program.read_bytes()[:5000])
    foreign = tmp_path / "foreign"
    foreign.write_bytes(b"\x7fELF\x01" + program.read_bytes()[5:])
    unlinked = build(tmp_path / "user.o", "g++ -c", "user.cc")
    for path, message in [(text, " is not an ELF file"), (empty, " is not an ELF file"),
                          (cut, " is truncated"), ("/dev/null", " is not a regular file"),
                          (foreign, " is built for neither x86-64 nor"),
                          (unlinked, " is neither a program nor a shared library"),
                          (tmp_path / "none", ": No such file or directory")]:
        assert f"{path}{message}" in refusal(tmp_path, path)


def test_a_batch_goes_on_after_a_failure(tmp_path, program, spec):
    stripped = whole_program(tmp_path / "stripped", 8)
    tool("strip", stripped)
    result = run("cephtrace-symgen", "-o", tmp_path / "out", "--probes", spec, spec, stripped,
                 program, status=1)
    assert "is not an ELF file" in result.stderr and "no debug data" in result.stderr
    assert [path.stem for path in tmp_path.glob("out/*")] == [build_id(program)]


def test_folders_that_will_not_do(tmp_path, program):
    assert "--debug-dir: cannot use the folder" in refusal(
        tmp_path, "--debug-dir", tmp_path / "none", program)
    assert f"{program} is not a folder" in refusal(tmp_path, "-o", program, program)


@pytest.mark.parametrize("arguments", [[], ["-o", "out"], ["program"], ["--nothing"]])
def test_misuse(tmp_path, arguments):
    assert "--help" in run("cephtrace-symgen", *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_help():
    text = run("cephtrace-symgen", "--help").stdout
    assert "--debug-dir DIR" in text and "  cephtrace-symgen -o profiles " in text
