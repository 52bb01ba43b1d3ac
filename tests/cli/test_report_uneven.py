"""`report` and `info` on traces in which one OSD was traced less well than the others."""

import json

import pytest

from support.programs import run
from support.requests import blamed, host_of, report, trace_of, traffic
from support.traces import ABSENT, SECOND, START, event, row

FAILURE = "8 of 8 OSD ops of osd.4 had no plausible stages. Likely cause: <this>.\x1b[2J Do that."
STORE_PARTS = ("store_prepare", "store_io_wait", "store_sequencer_wait", "store_kv_commit",
               "store_callback")


def failed_check(osd, time=START, host=None):
    return row("event", time=time, host=host or host_of(osd), pid=2000 + osd, event="failed_check",
               amount=ABSENT, detail=FAILURE)


def misread(osd, stages):
    return {**stages, "recv": 500_000} if osd == 4 else stages


@pytest.fixture(params=[None, "10s"])
def trace(request, tmp_path):
    """Makes a trace of rows, or one that has them in summaries."""
    def make(rows, name="trace", status=0):
        path = trace_of(tmp_path, rows, name)
        if not request.param:
            return path
        run("cephtrace", "export", "--format=ctrace", "--min-latency", request.param, "-o",
            path.with_suffix(".ctrace"), path, status=status)
        return path.with_suffix(".ctrace")
    return make


def test_stages_that_failed_the_check_blame_nobody(trace):
    rows = traffic(1500, restage=misread)
    assert blamed(report(trace(rows, "unchecked"))) == [(4, "recv")]
    found = report(trace([*rows, failed_check(4, START + 2 * SECOND)], status=3), status=3)
    assert blamed(found) == [] and not found["coverage"]["complete"]
    assert found["findings"][0]["headline"] == "Process 2004 on host2 was not traced correctly"
    assert any("osd.4 failed the recording's self-check" in gap for gap in found["gaps"])


def test_the_same_pid_on_another_host_is_another_process(trace):
    rows = [failed_check(4, host="elsewhere"), *traffic(1500, slow={4: {"store": 20_000}})]
    assert blamed(report(trace(rows, status=3), status=3)) == [(4, "store")]


@pytest.mark.parametrize("slow, stage", [(1, "store"), (4, None)])
def test_a_slow_osd_is_still_found_by_the_rows_of_the_others(trace, slow, stage):
    rows = [failed_check(4), *traffic(1500, slow={slow: {"store": 20_000}}, restage=misread)]
    assert blamed(report(trace(rows, status=3), status=3)) == [(slow, stage)]


def test_a_failed_check_is_told_once_and_first_in_any_range(tmp_path):
    losses = [event("over_limit", START + i, amount=1) for i in range(1200)]
    path = trace_of(tmp_path, [*losses, *[failed_check(4, START + 1500)] * 3, *traffic(100)])
    for since in ([], [f"--since={(START + 50_000) / SECOND}"]):
        kinds = [finding["kind"] for finding in report(path, *since, status=3)["findings"]]
        assert kinds[0] == "failed_check" and kinds.count("failed_check") == 1
    info = json.loads(run("cephtrace", "info", "--format=json", path, status=3).stdout)
    assert not info["complete"] and info["events"][0]["detail"] == FAILURE
    for command in (["info"], ["report"], ["report", "--format=html"]):
        result = run("cephtrace", *command, path, status=3)
        assert "Do that." in result.stdout and "\x1b" not in result.stdout + result.stderr
    assert "<this>" not in result.stdout


def cut_by(lacking):
    """All OSDs work alike. Those that lack the group `store` have most of that time in `store`."""
    def restage(osd, stages):
        if osd in lacking:
            return {**stages, **dict.fromkeys(STORE_PARTS)}
        before_call, callback = 8000, 12_000
        stages["osd"] += before_call
        stages["store"] -= before_call
        return {**stages, **dict.fromkeys(STORE_PARTS, 0), "store_callback": callback,
                "store_kv_commit": stages["store"] - callback}
    return restage


def writes(lacking, slow=None):
    def added(tid):
        times = {osd: {"store": 20_000 + tid * (osd + 3) % 500} for osd in range(3)}
        for osd, (stage, time_us) in (slow or {}).items():
            times[osd][stage] = times[osd].get(stage, 0) + time_us
        return times
    return traffic(600, osds=3, writes=1, slow=added, restage=cut_by(lacking))


@pytest.mark.parametrize("lacking", [{0}, {1}, {0, 2}])
def test_stages_that_are_cut_differently_blame_nobody(trace, lacking):
    found = report(trace(writes(lacking)))
    assert [(osd["verdict"], round(osd["ratio"], 1)) for osd in found["osds"]] == [
        ("normal", 1)] * 3
    said, = (gap for gap in found["gaps"] if "lack the probe group 'store'" in gap)
    assert {osd for osd in range(3) if f"osd.{osd}" in said} == lacking


@pytest.mark.parametrize("stage", ["store", "osd", "queue", "network"])
@pytest.mark.parametrize("slow", [0, 1])
def test_a_fault_keeps_its_stage_among_them(trace, slow, stage):
    assert blamed(report(trace(writes({0}, {slow: (stage, 60_000)})))) == [(slow, stage)]


@pytest.mark.parametrize("lacking", [set(), {0, 1, 2}])
def test_osds_that_are_traced_alike_need_no_remark(trace, lacking):
    assert not any("the probe group" in gap for gap in report(trace(writes(lacking)))["gaps"])
