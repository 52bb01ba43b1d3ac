"""--since and --until with a time of day, or a time before now."""

import json
import time

import pytest
from support.programs import run
from support.traces import SECOND, START, finish, flush, make_trace, op, rfc3339

HOUR = 3600
TOKYO, BERLIN = "JST-9", "CET-1CEST,M3.5.0,M10.5.0/3"


def trace_of(path, seconds):
    """An op at each of SECONDS after 09:41:07Z, whose tid is its position from 1."""
    steps = [flush(seconds[0])]
    for tid, second in enumerate(seconds, 1):
        steps += [op(tid, START + second * SECOND), flush(second + 1)]
    return make_trace(path, *steps, finish(seconds[-1] + 1))


def replay(trace, *arguments, zone="UTC0", piped=False, status=0):
    result = run("cephtrace", "replay", "--format=jsonl", *arguments, "-" if piped else trace,
                 input=trace.read_bytes(), text=False, env={"TZ": zone}, status=status)
    return [json.loads(line)["tid"] for line in result.stdout.splitlines()], result.stderr.decode()


either_way = pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])


@either_way
@pytest.mark.parametrize("zone, arguments, tids", [
    ("UTC0", ["--since", "09:42"], [2, 3]),
    ("UTC0", ["--since=9:42:08", "--until=09:43:07.5"], [3]),
    (TOKYO, ["--until", "18:42"], [1]),
    (TOKYO, ["--since", "09:42Z", "--until", "10:43+01:00"], [2]),
    ("XXX+10", ["--since", "23:42"], [2, 3])])
def test_a_time_of_day_is_on_the_day_of_the_trace(tmp_path, zone, arguments, tids, piped):
    trace = trace_of(tmp_path / "t", [0, 60, 120])
    assert replay(trace, *arguments, zone=zone, piped=piped) == (tids, "")


@either_way
def test_across_midnight(tmp_path, piped):
    trace = trace_of(tmp_path / "t", [hours * HOUR for hours in (13, 14, 15, 16)])
    assert replay(trace, "--since=23:00", "--until=01:00", piped=piped) == ([2, 3], "")


@either_way
def test_a_time_outside_the_trace_is_named(tmp_path, piped):
    trace = trace_of(tmp_path / "t", [0, 60])
    tids, said = replay(trace, "--since=09:00", piped=piped)
    assert tids == [1, 2] and "means 2025-03-01T09:00:00.000000Z, before the traces" in said
    for option in ("--since=10:00", "--until=09:00"):
        tids, said = replay(trace, option, piped=piped, status=1)
        assert not tids and f"which run from {rfc3339(START)}" in said and "add Z" in said
    assert "is not before" in replay(trace, "--since=09:42", "--until=09:41:30", piped=piped,
                                     status=1)[1]


def test_a_time_that_the_trace_has_twice_is_refused(tmp_path):
    trace = trace_of(tmp_path / "t", [0, 20 * HOUR, 25 * HOUR])
    assert replay(trace, "--since=05:00") == ([2, 3], "")
    for piped in (False, True):
        assert "10:00 is ambiguous" in replay(trace, "--since=10:00", piped=piped, status=1)[1]
    assert "Give the date too, as in --since 2025-03-02T05:00" in replay(
        trace, "--since=05:00", piped=True, status=1)[1]


def test_the_hour_that_the_end_of_summer_time_repeats(tmp_path):
    change = 1761440400 - START // SECOND  # 2025-10-26T01:00:00Z
    once = trace_of(tmp_path / "once", [change + 60, change + 2400])
    twice = trace_of(tmp_path / "twice", [change - HOUR, change + HOUR])
    assert replay(once, "--since=02:30", zone=BERLIN) == ([2], "")
    assert "ambiguous" in replay(twice, "--since=02:30", zone=BERLIN, status=1)[1]


@either_way
def test_minutes_ago_count_from_now(tmp_path, piped):
    now = int(time.time()) - START // SECOND
    trace = trace_of(tmp_path / "t", [now - 3 * HOUR, now - 90 * 60, now - 30 * 60])
    assert replay(trace, "--since", "-60m", piped=piped) == ([3], "")
    assert replay(trace, "--since=-2h", "--until=-1h", piped=piped) == ([2], "")
    assert replay(trace, "--since=-5h", piped=piped) == ([1, 2, 3], "")
    tids, said = replay(trace, "--since", "-5m", piped=piped, status=1)
    assert not tids and "-5m counts back from now" in said
    assert replay(trace, *said.split()[-2:], piped=piped) == ([3], "")


def test_every_command_that_filters(tmp_path):
    trace = trace_of(tmp_path / "t", [0, 60, 120])
    assert (run("cephtrace", "report", "--since=09:42Z", trace).stdout
            == run("cephtrace", "report", "--since=2025-03-01T09:42Z", trace).stdout)
    run("cephtrace", "show", "--since=09:42Z", "4119:2", trace)
    run("cephtrace", "show", "--since=09:42Z", "4119:1", trace, status=1)
    run("cephtrace", "export", "--format=ctrace", "--since=09:42Z", "-o", tmp_path / "part", trace)
    assert replay(tmp_path / "part", "--until=09:43", piped=True) == ([2], "")


@pytest.mark.parametrize("text, reason", [
    ("24:00", "does not exist"), ("10:61", "does not exist"), ("10:5", "is not a date and time"),
    ("-5", "needs a unit"), ("-5x", "is not a duration"), ("-", "is not a date and time")])
def test_mistakes(text, reason):
    assert reason in run("cephtrace", "replay", "--since", text, "t", status=2).stderr
