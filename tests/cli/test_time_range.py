"""--since and --until select what overlaps the range, in every reader and however it is stored."""

import json
import os

import pytest
from support.programs import run
from support.traces import (SECOND, START, chunks_of, event, finish, flush, make_trace,
                            make_workload, op, rfc3339, without_reach)

SINCE, UNTIL = START + 300 * SECOND, START + 310 * SECOND
RANGE = ("--since", rfc3339(SINCE), "--until", rfc3339(UNTIL))
FINISHED, STUCK, ABANDONED, WRITTEN_ONCE, ENDS_WITHIN, WITHIN = OVERLAPPING = [1, 2, 3, 4, 5, 6]


def incident(path):
    """Ten minutes. The ops from 10 on lie outside the range."""
    def slow(tid, state, seconds):
        return op(tid, state=state, latency_us=seconds * SECOND, serial=tid)

    return make_trace(
        path, flush(0), event("no_profile", START, detail="/lib/librbd.so"), op(10), flush(1),
        *(slow(tid, "in_flight", 1) for tid in (FINISHED, STUCK, ABANDONED, 11, 12)), flush(2),
        # A tracer that was blocked sees the end of an op before it finds the op overdue.
        op(WRITTEN_ONCE, latency_us=400 * SECOND), flush(3),
        slow(11, "done", 200), slow(12, "unknown_end", 200), flush(201),
        op(13, SINCE - 300), op(ENDS_WITHIN, SINCE - 299), flush(300),
        op(WITHIN, UNTIL - 1), op(14, UNTIL), flush(311),
        slow(FINISHED, "done", 500), slow(ABANDONED, "unknown_end", 500), finish(600))


@pytest.fixture(params=["labels with a reach", "labels without", "an export"])
def trace(request, tmp_path):
    path = incident(tmp_path / "t")
    if request.param == "labels without":
        path.write_bytes(without_reach(path))
    if request.param == "an export":
        run("cephtrace", "export", "--format=ctrace", "-o", tmp_path / "export", path, status=3)
        return tmp_path / "export"
    return path


def states(*arguments, status=3, **options):
    """The last state of each op. The status is that of a trace with an untraced process."""
    text = run("cephtrace", "replay", "--format=jsonl", *arguments, status=status, **options).stdout
    return {row["tid"]: row["state"] for row in map(json.loads, text.splitlines())}


def test_replay(trace):
    assert states(*RANGE, trace) == {**dict.fromkeys(OVERLAPPING, "done"), STUCK: "in_flight",
                                     ABANDONED: "unknown_end"}


def test_an_op_in_flight_lasts_no_longer_than_its_file(trace):
    assert list(states("--since", rfc3339(START + 599 * SECOND), trace)) == [STUCK]
    assert states("--since", rfc3339(START + 601 * SECOND), trace, status=0) == {}


def test_until_alone_gives_the_last_state(trace):
    assert states("--until", rfc3339(START + 2), trace) == {FINISHED: "done"}


def test_show(trace):
    for tid in OVERLAPPING:
        assert f"object{tid}" in run("cephtrace", "show", *RANGE, f"4119:{tid}", trace,
                                     status=3).stdout
    run("cephtrace", "show", *RANGE, "4119:11", trace, status=1)


def test_report(trace):
    text = run("cephtrace", "report", "--verbose", *RANGE, trace, status=3).stdout
    for tid in FINISHED, STUCK, WRITTEN_ONCE:
        assert f"4119:{tid} " in text
    assert "4119:11 " not in text


@pytest.mark.parametrize("piped", [False, True])
def test_export(tmp_path, piped):
    path, part = incident(tmp_path / "t"), tmp_path / "part"
    run("cephtrace", "export", "--format=ctrace", *RANGE, "-o", part, "-" if piped else path,
        input=path.read_bytes(), text=False, status=3)
    assert sorted(states(part)) == OVERLAPPING


def test_a_gap_is_in_each_range_that_it_reaches(tmp_path):
    path = make_trace(tmp_path / "t", event("gap", START, 2 * SECOND), flush(3), finish(9))
    for since, count in (START + SECOND, 1), (START + 2 * SECOND, 0):
        assert run("cephtrace", "replay", "--events", "--since", rfc3339(since),
                   path).stdout.count("gap") == count


@pytest.mark.parametrize("has_reach", [True, False])
def test_chunks_that_ended_before_the_range_are_still_skipped(tmp_path, has_reach):
    path = make_trace(tmp_path / "t", op(1), flush(1), flush(2), op(2, SINCE), finish(600))
    if not has_reach:
        path.write_bytes(without_reach(path))
    data = bytearray(path.read_bytes())
    data[chunks_of(path)[1].frame_start + 20] ^= 1
    path.write_bytes(data)
    assert states(*RANGE, path, status=0) == states(path) == {2: "done"}


def test_a_backlog_from_a_pipe_waits_on_disk_and_has_each_op_once(tmp_path):
    ops, folder = 300_000, tmp_path / "spool"
    piped = {"input": make_workload(tmp_path / "t", "backlog", ops, 200_000).read_bytes(),
             "text": False, "env": {**os.environ, "TMPDIR": str(folder)}}
    complaint = run("cephtrace", "info", "-", status=1, **piped).stderr.decode()
    assert f"in {folder}: No such file" in complaint and "TMPDIR" in complaint
    folder.mkdir()
    info = json.loads(run("cephtrace", "info", "--format=json", "-", **piped).stdout)
    assert info["states"] == {"done": ops} and not list(folder.iterdir())
