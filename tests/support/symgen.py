"""Compiling the fixtures of cephtrace-symgen, and running it on them."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from support.programs import REPOSITORY, run

FIXTURES = REPOSITORY / "tests" / "fixtures" / "symgen"

# What usdt.c passes to its probes, as usdt.yaml reads it.
USDT_HITS = [
    ("numbers", {"tiny": -3, "port": 65000, "loss": -70000, "huge": 2**64 - 2, "constant": -42}),
    ("order", {"item": "teapot", "count": -70000, "start": "tea"}),
    ("step", {"value": 1, "port": None}),
    ("step", {"value": 1 - 2**44, "port": 65000}),
]
# The same for values.cc and values.yaml.
OWNER = "a name that is too long to lie inline"
VALUE_HITS = [
    ("integers", {"tiny": -3, "port": 65000, "debt": -5000000000, "huge": 2**64 - 1, "yes": True,
                  "no": False, "colour": "RED", "where": 0x1234}),
    ("texts", {"note": "a note", "owner": OWNER, "other": "short", "raw": "raw"}),
    ("floats", {"after": 7, "referred": -2.25}),
    ("send", {"debt": -5000000000, "serial": 4000000000, "fragile": True, "weight": 1.5,
              "price": -2.25, "colour": "GREEN", "where": 0x1234, "note": "handle with care",
              "owner": OWNER, "limit": "MOST_PARCELS"}),
]


def tool(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build(output, command, *inputs):
    """COMMAND is a compiler and its flags. INPUTS are fixtures' names, other files or flags."""
    compiler, *flags = command.split()
    output.parent.mkdir(parents=True, exist_ok=True)
    tool(compiler, "-std=c++17", "-g", "-w", "-Wl,--build-id", *flags, "-o", output, *inputs,
         cwd=FIXTURES)
    return output


def build_shop(folder, command="g++ -O2"):
    """The program of values.cc, and its library."""
    library = build(folder / "libscale.so", command, "-DLIBRARY", "-shared", "-fPIC", "values.cc")
    return build(folder / "shop", command, "values.cc", library), library


def build_usdt(output, command="gcc -O2"):
    """A cross compiler gets the host's sys/sdt.h, which suits every architecture."""
    header = next(Path("/usr/include").glob("**/sys/sdt.h"), None)
    if not header:
        pytest.skip("sys/sdt.h is missing; run: sudo tests/lab/install_prerequisites.sh test")
    output.parent.mkdir(parents=True, exist_ok=True)
    tool(*command.split(), "-g", "-Wl,--build-id", "-idirafter", header.parents[1], "-o", output,
         FIXTURES / "usdt.c")
    return output


def build_id(binary):
    return re.search(r"Build ID: (\w+)", tool("readelf", "--notes", binary))[1]


def split_debug(binary, debug_file):
    """Move BINARY's debug data to DEBUG_FILE."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", binary, debug_file)
    tool("strip", binary)
    return debug_file


def by_build_id(folder, binary):
    identity = build_id(binary)
    return folder / ".build-id" / identity[:2] / f"{identity[2:]}.debug"


def write_spec(folder, *probes, **keys):
    path = folder / "spec.yaml"
    spec = {"format": "cephtrace-probes/1", "probes": list(probes), **keys}
    path.write_text(yaml.safe_dump(spec, sort_keys=False))
    return path


def profile_text(folder, binary, *arguments):
    run("cephtrace-symgen", "-o", folder / "out", *arguments, binary)
    return (folder / "out" / f"{build_id(binary)}.yaml").read_text()


def generate(folder, binary, spec, *arguments):
    return yaml.safe_load(profile_text(folder, binary, "--probes", spec, *arguments))


def refusal(folder, *arguments):
    """The one message of a run that must fail and write nothing."""
    result = run("cephtrace-symgen", "-o", folder / "refused", *arguments, status=1)
    assert not list(folder.glob("refused/*"))
    assert not result.stdout
    assert len(re.findall("^cephtrace-symgen: ", result.stderr, re.MULTILINE)) == 1, result.stderr
    return result.stderr
