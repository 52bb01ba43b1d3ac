"""Compiling the fixtures of cephtrace-symgen, and running it on them."""

import re
import subprocess

import yaml

from support.programs import REPOSITORY, run

FIXTURES = REPOSITORY / "tests" / "fixtures" / "symgen"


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
