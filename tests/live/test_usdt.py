"""The real tracer on USDT probes, and on a user's probes in a program that is not Ceph."""

import contextlib
import json
import shutil
import signal
import subprocess
import sys

import pytest
import yaml

import vm
from support.programs import BIN, run
from support.symgen import (FIXTURES, USDT_HITS, VALUE_HITS, build, build_shop, build_usdt,
                            generate, tool, write_spec)
from waiting import wait_until

SPEC = FIXTURES / "usdt.yaml"


def hits_in(text):
    rows = [json.loads(line) for line in text.splitlines()]
    assert {row["type"] for row in rows} <= {"probe"}
    return [(row["probe"], row["fields"]) for row in rows]


def record(tmp_path, *command, status=0):
    return run("cephtrace", "record", "--profiles", tmp_path / "out", "--format", "jsonl", "--",
               *command, status=status)


@pytest.fixture
def till(tmp_path):
    program = build_usdt(tmp_path / "till")
    tool("strip", program)
    generate(tmp_path, program, SPEC)
    return program


def test_the_arguments_of_a_stripped_program(tmp_path, till):
    assert hits_in(record(tmp_path, till).stdout) == USDT_HITS


def test_values_take_their_types_from_the_debug_data(tmp_path):
    program, _ = build_shop(tmp_path)
    generate(tmp_path, program, FIXTURES / "values.yaml")
    assert hits_in(record(tmp_path, program).stdout) == [
        (name, {key: hex(value) if key == "where" else value for key, value in fields.items()})
        for name, fields in VALUE_HITS]


@contextlib.contextmanager
def tracing(tmp_path, pid):
    with open(tmp_path / "rows", "w") as rows, subprocess.Popen(
            [BIN / "cephtrace", "record", "--profiles", tmp_path / "out", "--format", "jsonl", "-p",
             str(pid)], stdout=rows, stderr=subprocess.PIPE, text=True) as tracer:
        try:
            assert any(line.startswith("cephtrace: tracing") for line in tracer.stderr)
            yield tracer
        finally:
            tracer.kill()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_the_semaphore_is_raised_only_while_it_is_traced(tmp_path, till, ending):
    def step():
        """The round, and the semaphore as the program reads it."""
        process.stdin.write("\n")
        process.stdin.flush()
        return tuple(map(int, process.stdout.readline().split()))

    with subprocess.Popen([till, "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        assert step() == (1, 0)
        with tracing(tmp_path, process.pid) as tracer:
            assert [step(), step()] == [(2, 1), (3, 1)]
            wait_until(lambda: (tmp_path / "rows").read_text().count("\n") == 2, "two rows")
            tracer.send_signal(ending)
            tracer.wait()
        wait_until(lambda: step()[1] == 0, "the semaphore's return to 0")
    assert process.returncode == 0
    assert hits_in((tmp_path / "rows").read_text()) == [("guarded", {"round": 2}),
                                                        ("guarded", {"round": 3})]


def test_a_semaphore_through_a_perf_event(tmp_path, till):
    """Linux 5.10 has no uprobe links."""
    shared = tmp_path / "shared"
    shutil.copytree(tmp_path / "out", shared / "out")
    shutil.copy(till, shared)
    result = vm.run("5.10", """
        cp /shared/till /tmp && echo | /cephtrace/build/bin/cephtrace record -o /shared/trace \\
            --profiles /shared/out -- /tmp/till wait && echo | /tmp/till wait""", shared=shared)
    assert result.stdout.splitlines() == ["1 1", "1 0"], result.stderr
    assert hits_in(run("cephtrace", "replay", "--format", "jsonl", shared / "trace").stdout) == [
        *USDT_HITS, ("guarded", {"round": 1})]


def test_a_semaphore_that_the_file_does_not_vouch_for_is_refused(tmp_path, till):
    path, = tmp_path.glob("out/*")
    profile = yaml.safe_load(path.read_text())
    profile["probes"][0]["sites"][0]["semaphore"] -= 16
    path.write_text(yaml.safe_dump(profile))
    result = record(tmp_path, till, status=1)
    assert "the file has no USDT probe at offset" in result.stderr and not result.stdout


def test_the_probes_of_python(tmp_path):
    """It tests a semaphore before each. A copy keeps them from every other process."""
    python = shutil.copy(sys.executable, tmp_path / "python")
    generate(tmp_path, python, write_spec(tmp_path, {
        "name": "audit", "usdt": "python:audit",
        "fields": {"event": {"path": "arg0", "as": "string"}}}))
    script = "import sys; sys.audit('own.first'); sys.audit('own.second')"
    hits = hits_in(record(tmp_path, python, "-S", "-c", script).stdout)
    assert [fields["event"] for _, fields in hits if fields["event"].startswith("own.")] == [
        "own.first", "own.second"]


def test_the_probes_of_libstdcxx(tmp_path):
    source = tmp_path / "thrower.cc"
    source.write_text("struct Oops { int code; };\n"
                      "int main() { for (int i = 7; i < 9; i++) try { throw Oops{i}; } "
                      "catch (Oops &) {} }\n")
    program = build(tmp_path / "thrower", "g++ -O2 -static-libstdc++", source)
    generate(tmp_path, program, write_spec(tmp_path, {
        "name": "throw", "usdt": "libstdcxx:throw", "fields": {"code": "arg0.(Oops).code"}}))
    assert hits_in(record(tmp_path, program).stdout) == [("throw", {"code": 7}),
                                                         ("throw", {"code": 8})]
