"""cephtrace info."""

import json
import re
import resource
import subprocess

import pytest
from support import reference_reader as reference
from support.programs import run
from support.traces import (ABSENT, MAKE_TRACE, SECOND, START, chunks_of, event, fact, finish,
                            flush, make_trace, op, rfc3339, three_seconds)


def info(path, **options):
    return json.loads(run("cephtrace", "info", "--format", "json", path, **options).stdout)


def assert_has(found, **expected):
    assert {key: found[key] for key in expected} == expected


@pytest.fixture
def trace(tmp_path):
    return make_trace(
        tmp_path / "t.ctrace",
        fact("recording", host="alpha\x1b[2J", started=(reference.TIME, START), load=0.5,
             root=True, kernel=(reference.TEXT, None), zone=(reference.TEXT, ABSENT)),
        fact("targets", 7, comm="old"), flush(0),
        op(1), op(2, state="in_flight", serial=1), op(3, state="in_flight", serial=2), flush(2),
        fact("targets", 7, comm="my fio"), fact("counters", hits=9), fact("targets", 8, pid=-8),
        op(2, serial=1), op(4, state="unknown_end"), finish(3))


def test_json(trace):
    size = trace.stat().st_size
    assert_has(
        info(trace), rows=4, lost=0, complete=True, format_version=1, bytes=size,
        bytes_per_row=size / 4, chunks=len(chunks_of(trace)), start=rfc3339(START),
        end=rfc3339(START + 3 * SECOND), first_op=rfc3339(START + 1), last_op=rfc3339(START + 4),
        types={"client_op": 4}, states={"done": 2, "in_flight": 1, "unknown_end": 1}, events=[],
        recording={"host": "alpha\x1b[2J", "started": rfc3339(START), "load": 0.5, "root": True,
                   "kernel": None},
        targets=[{"id": "7", "comm": "my fio"}, {"id": "8", "pid": -8}], counters={"hits": 9})


def test_text(trace):
    result = run("cephtrace", "info", trace)
    for line in ["rows +4", "lost +0", "complete +true", "  in_flight +1", "recording:",
                 r"  host +alpha%1B\[2J", "  kernel +-", "  comm=my%20fio", "  pid=-8"]:
        assert re.search(f"^{line}$", result.stdout, re.MULTILINE), line
    assert result.stderr == ""


def test_a_pipe_gives_the_same_counts(trace):
    piped = info("-", input=trace.read_bytes(), text=False)
    assert piped == {**info(trace), "file": "standard input"}


def test_a_trace_without_ops_has_no_figures_about_them(tmp_path):
    assert_has(info(make_trace(tmp_path / "t", finish())), rows=0, complete=True,
               bytes_per_row=None, first_op=None)


def test_loss(tmp_path):
    path = make_trace(tmp_path / "t", op(1), event("lost", START + 5, 12), "lost 12", finish())
    found = info(path, status=3)
    assert_has(found, rows=1, lost=12, complete=True)
    assert_has(*found["events"], time=rfc3339(START + 5), event="lost", amount=12)
    text = run("cephtrace", "info", path, status=3).stdout
    assert f"  {rfc3339(START + 5)} lost 12 hits\n" in text


def test_an_unfinished_trace_has_its_latest_facts_and_loss(tmp_path):
    path = make_trace(tmp_path / "t", flush(0), op(1), fact("counters", hits=2), "lost 1", flush(1))
    assert_has(info(path, status=3), rows=1, lost=1, complete=False, closed=False,
               damaged_places=0, counters={"hits": 2})


def test_facts_outlive_the_first_chunk(trace):
    size = chunks_of(trace)[0].end
    trace.write_bytes(bytes(size) + trace.read_bytes()[size:])
    found = info(trace, status=3)
    assert_has(found, rows=4, complete=False, closed=True, damaged_places=1, damaged_bytes=size,
               missing_chunks=1)
    assert found["recording"]["load"] == 0.5


def test_loss_is_unknown_without_a_whole_chunk(trace):
    trace.write_bytes(trace.read_bytes()[:30])
    assert_has(info(trace, status=3), rows=0, lost=None, complete=False, format_version=None)


def test_joined_and_rotated_files(tmp_path):
    second = tmp_path / "second"
    first = make_trace(tmp_path / "first", fact("recording", host="a"), op(1), "lost 3", finish(),
                       f"rotate {second}", op(2), "lost 7", finish(2))
    assert_has(info(second, status=3), rows=1, lost=4, complete=True, recording={"host": "a"})
    other = make_trace(tmp_path / "other", fact("recording", host="b"), op(3), finish())
    joined = b"".join(path.read_bytes() for path in (first, second, first, other))
    assert_has(info("-", input=joined, text=False, status=3), rows=3, lost=7, complete=True,
               joined=[{"recording": {"host": "a"}}, {"recording": {"host": "b"}}])


def test_a_busy_host_keeps_its_latest_targets_cheaply(tmp_path):
    lines = [fact("recording", host="a"), fact("files", "abc", path="/lib")]
    for pid in range(3000):
        lines += [fact("targets", pid, comm="rbd")] + [flush(pid // 100)] * (pid % 100 == 0)
    path = make_trace(tmp_path / "t", *lines, finish(30))
    assert_has(info(path), recording={"host": "a"}, files=[{"id": "abc", "path": "/lib"}],
               targets=[{"id": str(pid), "comm": "rbd"} for pid in range(2000, 3000)])
    assert [chunk.label.kind for chunk in chunks_of(path)].count(reference.DESCRIPTION) == 1


def test_the_facts_of_joined_traces_are_bounded(tmp_path):
    lines = [fact("files", i, path="x" * 65536) for i in range(60)]
    lines += [line for i in range(20) for line in (finish(), f"rotate {tmp_path}/{i}")]
    make_trace(tmp_path / "first", *lines)
    joined = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    result = run("cephtrace", "info", "-", input=joined, text=False)
    assert b"too much metadata" in result.stderr and len(result.stdout) < 70 << 20


def test_a_fact_cannot_overrule_a_figure(tmp_path):
    path = make_trace(tmp_path / "t", fact("rows", a=1), fact("states", b=2), finish())
    assert_has(info(path), rows=0, states={}, fact_rows={"a": 1}, fact_states={"b": 2})


def test_a_recording_that_ran_out_of_room_can_be_read(tmp_path):
    writer = subprocess.run(
        [MAKE_TRACE, "write", tmp_path / "t", "99000", "1000"], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert writer.returncode == 1 and "The output so far is readable" in writer.stderr
    found = info(tmp_path / "t", status=3)
    assert found["rows"] > 5000 and found["damaged_bytes"] < 10_000 and not found["complete"]


def test_bad_input(tmp_path):
    path = three_seconds(tmp_path / "t")
    assert "name one trace file" in run("cephtrace", "info", path, path, status=2).stderr
    assert "text or json" in run("cephtrace", "info", "--format=csv", path, status=2).stderr
    result = run("cephtrace", "info", __file__, status=1)
    assert result.stdout == "" and "is not a cephtrace trace" in result.stderr


@pytest.mark.parametrize("count", [999, 1200])
def test_a_list_of_facts_that_may_be_cut_says_so(tmp_path, count):
    targets = [fact("targets", pid, pid=pid) for pid in range(count)]
    result = run("cephtrace", "info", make_trace(tmp_path / "t", *targets, finish()))
    assert ("only the last 1000 entries under 'targets'" in result.stderr) == (count > 1000)
