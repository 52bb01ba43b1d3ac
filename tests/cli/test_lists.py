"""Lists, from a spec through symgen to a walk of a running program's real containers."""

import contextlib
import json
import subprocess
import sys

import jsonschema
import pytest
import yaml

from support.programs import BIN, REPOSITORY, run
from support.symgen import FIXTURES, build, build_id, tool
from waiting import wait_until

SPEC = FIXTURES / "lists.yaml"
CONTAINERS = ("sessions", "queue", "set", "table", "chain")
IDS = range(1, 21)
LOAD = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).serve(0)"


def make_profile(binary, *options, spec=SPEC, status=0):
    result = run("cephtrace-symgen", "--probes", spec, "-o", binary.parent, *options, binary,
                 status=status)
    return binary.parent / f"{build_id(binary)}.yaml", result.stderr


class Server:
    """lists.cc, running."""

    def __init__(self, binary, process):
        self.binary, self.process = binary, process
        self.profile = binary.parent / f"{build_id(binary)}.yaml"
        self.address = process.stdout.readline().strip()

    def damage(self, letter):
        self.process.stdin.write(letter)
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "done\n"

    def walks(self, name, count, *root, time_ms=60_000):
        """The elements and the result of each walk."""
        elements = []
        for line in tool(BIN.parent / "fixtures/walk_list", self.profile, self.binary,
                         self.process.pid, name, count, time_ms, *root).splitlines():
            if "\t" in line:
                elements.append(line.split("\t")[:-1])
            else:
                yield elements, line
                elements = []

    def walk(self, name, *root, **options):
        return next(self.walks(name, 1, *root, **options))


@contextlib.contextmanager
def serving(binary, *command):
    with subprocess.Popen(command or [binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            yield Server(binary, process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    binary = build(tmp_path_factory.mktemp("lists") / "lists", "g++ -O1 -pthread", "lists.cc")
    make_profile(binary, "--strict")
    return binary


def job(number):
    return [str(number), str(~number), f"a name that is too long to be inline {number}"]


@pytest.mark.parametrize("name", CONTAINERS)
def test_each_kind_of_container_is_walked_whole(program, name):
    with serving(program) as server:
        elements, result = server.walk(name)
    assert result == "whole"
    if name == "sessions":
        assert elements == [[*job(n), str(n % 3)] for n in sorted(IDS, key=lambda n: n % 3)]
    elif name in ("queue", "chain"):
        assert elements == list(map(job, IDS))
    else:
        assert sorted(elements) == sorted(map(job, IDS))


def test_a_root_that_is_given_and_a_null_pointer(program):
    with serving(program) as server:
        assert server.walk("root", server.address) == ([[str(int(server.address, 0)), "77"]],
                                                       "whole")
        assert server.walk("absent") == ([], "whole")


def test_a_root_in_a_shared_library(tmp_path):
    library = build(tmp_path / "liblists.so", "g++ -O1 -pthread -shared -fPIC", "lists.cc")
    make_profile(library)
    with serving(library, sys.executable, "-c", LOAD, library) as server:
        assert server.walk("chain") == (list(map(job, IDS)), "whole")


@pytest.mark.parametrize("letter", "cw", ids=["cycle", "wild pointer"])
def test_a_walk_ends_at_a_broken_link(program, letter):
    with serving(program) as server:
        server.damage(letter)
        assert server.walk("chain") == (list(map(job, IDS[:3])), "torn")


def test_a_walk_ends_at_its_deadline(program):
    with serving(program) as server:
        assert server.walk("sessions", time_ms=0) == ([], "cut")


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_list_that_keeps_changing_gives_nothing_wrong(program, name):
    """A job's second field is right only while the job is in the containers."""
    seen = set()

    def walks_gave_every_lasting_job():
        for elements, _ in server.walks(name, 300):
            assert [each[:3] for each in elements] == [job(int(each[0])) for each in elements]
            seen.update(int(each[0]) for each in elements)
        # One-way links cannot be checked one by one, so a table that changes may give nothing.
        return seen >= set(IDS) or name == "table"

    # A job beside those that change without a pause is found in few of the walks.
    with serving(program, program, "busy") as server:
        wait_until(walks_gave_every_lasting_job, "the jobs that stay", 60)


def test_the_spec_and_the_profile_fit_their_schemas(program):
    for path, kind in ((SPEC, "probe-spec"), (make_profile(program)[0], "profile")):
        schema = json.loads((REPOSITORY / "schema" / f"{kind}.schema.json").read_text())
        jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(path.read_text()))


def edited_spec(folder, old, new):
    assert old in SPEC.read_text()
    (folder / "spec.yaml").write_text(SPEC.read_text().replace(old, new, 1))
    return folder / "spec.yaml"


@pytest.mark.parametrize("old, new, lost, words", [
    ("server.queue", "server.queu", "queue", "list queue: step job: Server has no member 'queu'"),
    ("entry: server.table", "entry: job.table", "table", "neither the root nor an earlier step"),
    ("previous: previous, ", "", "chain", "without 'previous' or 'count'"),
    ("this.magic", "this.logic", "root", "list root: field magic"),
])
def test_a_list_that_does_not_resolve_is_lost_alone(program, tmp_path, old, new, lost, words):
    binary = tmp_path / "lists"
    binary.write_bytes(program.read_bytes())
    spec = edited_spec(tmp_path, old, new)
    assert words in make_profile(binary, "--strict", spec=spec, status=1)[1]
    profile, warning = make_profile(binary, spec=spec)
    assert words in warning
    assert ({found["name"] for found in yaml.safe_load(profile.read_text())["lists"]}
            == {*CONTAINERS, "absent", "root"} - {lost})
    check = ("cephtrace-symgen", "--check", "--probes", SPEC, profile)
    assert f"lacks the list {lost}\n" in run(*check).stdout
    assert "lacks a list" in run(*check, "--strict", status=1).stderr


def test_check_compares_a_list_with_the_debug_data(program, tmp_path):
    profile, _ = make_profile(program)
    check = ("cephtrace-symgen", "--check", "--probes", SPEC, program)
    assert "and its debug data" in run(*check, profile).stdout
    (tmp_path / profile.name).write_text(profile.read_text().replace("left: 16", "left: 24"))
    assert "list sessions differs" in run(*check, tmp_path / profile.name, status=1).stderr


@pytest.mark.parametrize("old, new, words", [
    ("job: server.queue", "server: server.queue", "the name 'server' is taken"),
    ("job: server.queue", "server.queue", "write a step as NAME: PATH"),
    ("name: set", "name: queue", "there is a list queue already"),
    ("node: Job, ", "", "'link' is a member of 'node'"),
])
def test_mistakes_in_a_list(program, tmp_path, old, new, words):
    assert words in make_profile(program, spec=edited_spec(tmp_path, old, new), status=1)[1]
