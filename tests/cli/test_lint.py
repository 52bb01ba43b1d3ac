"""The project's own checks find what they are for, and repeat no more work than they must."""

import subprocess
import sys

import pytest

from support.programs import REPOSITORY, make, require

SOUND = {
    "schema/base/error.h": "struct error { int code; };",
    "schema/base/error.c": '#include "schema/base/error.h"',
    "symgen/elf/binary.h": '#include "schema/base/error.h"',
    "symgen/dwarf/die.h": '#include "symgen/elf/binary.h"',
    "tracer/capture/probe/ring.h": "",
    "tracer/store/reader.h": "",
    "tracer/store/merge.h": '#include "tracer/store/reader.h"',
    "tracer/report/engine.h": '#include "tracer/store/reader.h"',
    "tracer/record/sink.h": '#include "tracer/capture/probe/ring.h"',
    "tracer/cmd/options.h": '#include "tracer/record/sink.h"',
}


def lint_structure(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return subprocess.run([sys.executable, "-B", REPOSITORY / "tests/lint/structure.py", root],
                          capture_output=True, text=True, check=False)


def test_a_sound_tree_passes(tmp_path):
    result = lint_structure(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("file, text, told", [
    ("schema/row/row.c", '#include "tracer/store/reader.h"', "schema may include only schema"),
    ("symgen/cmd/main.c", '#include "tracer/store/reader.h"', "symgen/cmd may include only"),
    ("tracer/cmd/main.c", '#include "symgen/elf/binary.h"', "tracer may include only"),
    ("symgen/input/folder.c", '#include "symgen/dwarf/die.h"', "symgen/input may include only"),
    ("tracer/report/top.c", '#include "tracer/capture/probe/ring.h"', "include tracer/capture"),
    ("tracer/capture/host/cpu.c", '#include "tracer/capture/probe/ring.h"', "order in capture"),
    ("tracer/export/fio.c", '#include "tracer/cmd/options.h"', "only tracer/cmd may include"),
    ("symgen/new/new.c", '#include "schema/base/error.h"', "symgen/new has no entry"),
    ("tracer/store/merge.c", '#include "../cmd/options.h"', "no path from the top"),
    ("tracer/store/reader.c", '#include "tracer/store/merge.h"', "a cycle of modules"),
    ("tracer/store/spool.c", '#include "tracer/report/engine.h"', "a cycle of folders"),
    ("tracer/store/spool.c", "struct error { int number; };", "struct error is defined in"),
])
def test_a_fault_of_structure_is_named(tmp_path, file, text, told):
    result = lint_structure(tmp_path, {**SOUND, file: text})
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and file in line and told in line


def test_an_edit_of_a_header_lints_only_the_files_that_include_it(tmp_path):
    require("clang-tidy")
    stamp = (f"BUILD={tmp_path}", tmp_path / "tidy/schema/base/utf8.ok")
    make(*stamp)
    # make pretends that the header has changed. Its status says whether it would do anything.
    make("--question", "--what-if=schema/base/utf8.h", *stamp, status=1)
    make("--question", "--what-if=schema/row/row.h", *stamp, status=0)
