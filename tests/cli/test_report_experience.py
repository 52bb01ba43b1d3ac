"""What a report says that clients experienced, and how its default text stays short."""

import pytest

from support.programs import run
from support.requests import FSID, report, request, trace_of, traffic, where
from support.traces import (ABSENT, SECOND, START, event, fact, finish, make_trace, op, rfc3339,
                            row)

CLIENTS, OSDS = "--type=client_op", "--type=osd_op"
HOUR = 3600 * SECOND


def text_of(*arguments, **options):
    return run("cephtrace", "report", *arguments, **options).stdout


def steady(store_us, count=2000, size=4096):
    """Ops 10 ms apart. STORE_US gives the time that each OSD adds to the write of a tid."""
    return [line for tid in range(1, count + 1) for line in request(
        tid, [(tid // 2 + i) % 3 for i in range(3)], tid % 2 == 1, START + 10_000 * tid,
        dict.fromkeys(range(3), {"store": store_us(tid) * (tid % 2)}), size=size)]


def thresholded(trace, threshold):
    if not threshold:
        return trace
    path = trace.with_name("summarized")
    run("cephtrace", "export", "--format=ctrace", f"--min-latency={threshold}", "-o", path, trace)
    return path


@pytest.mark.parametrize("only, side, place", [
    ([], "client", "clients"), ([OSDS], "primary", "the primary OSDs")])
def test_a_healthy_report_opens_with_writes_and_reads(tmp_path, only, side, place):
    trace = trace_of(tmp_path, steady(lambda tid: 4000))
    found = report(trace, *only)
    writes, reads, rest = found["findings"]
    assert [finding["kind"] for finding in found["findings"]] == [
        "experience", "experience", "no_suspect"]
    assert writes["headline"].startswith("Writes usually take 5.")
    assert reads["headline"].startswith("Reads usually take 1.")
    assert reads["headline"].endswith("(09:41:07 to 09:41:28 UTC)")
    assert writes["detail"].startswith(f"Measured at {place}: of 1,000 writes")
    assert [(felt["side"], felt["op"], felt["slow"]) for felt in found["experience"]] == [
        (side, "write", False), (side, "read", False)]
    assert "\n!" not in text_of(trace, *only)
    assert text_of(trace, *only, "--format=html").count('"finding clear"') == 3


@pytest.mark.parametrize("threshold", [None, "50ms", "1s"])
def test_writes_that_are_slow_on_every_osd(tmp_path, threshold):
    trace = thresholded(trace_of(tmp_path, steady(lambda tid: 359_000)), threshold)
    found = report(trace)
    first = found["findings"][0]
    assert first["headline"].startswith("Writes are slow: they take 360 ms on average")
    assert "in stage store, on every OSD" in first["detail"]
    assert found["suspects"] == []
    assert [(felt["slow"], felt.get("stage")) for felt in found["experience"]] == [
        (True, "store"), (False, None)]
    assert '"finding clear"' not in text_of(trace, "--format=html")


def test_one_slow_osd_is_not_every_osd(tmp_path):
    found = report(trace_of(tmp_path, traffic(osds=3, writes=1, slow={1: {"store": 200_000}})))
    assert found["experience"][0]["slow"] and "stage" not in found["experience"][0]


def test_large_writes_may_take_longer(tmp_path):
    for size, is_slow in (4096, True), (4 << 20, False):
        trace = trace_of(tmp_path, steady(lambda tid: 300_000, 200, size), str(size))
        assert report(trace)["experience"][0]["slow"] is is_slow


@pytest.mark.parametrize("threshold", [None, "50ms"])
def test_the_slow_period_leaves_out_a_stray_op(tmp_path, threshold):
    rows = steady(lambda tid: 300_000 if 1000 < tid <= 1400 or tid == 101 else 4000)
    found = report(thresholded(trace_of(tmp_path, rows), threshold))
    assert found["findings"][0]["headline"].startswith("Writes are slow: p99 30")
    assert "the usual write takes 5." in found["findings"][0]["headline"]
    assert found["findings"][0]["headline"].endswith("(09:41:16 to 09:41:22 UTC)")
    assert rfc3339(START + 9 * SECOND) < found["experience"][0]["start"] <= rfc3339(
        START + 10_010_000)
    assert "201 took" in found["findings"][0]["detail"]


def test_a_single_long_op_is_told(tmp_path):
    found = report(trace_of(tmp_path, steady(lambda tid: 2 * SECOND if tid == 501 else 4000)))
    assert found["findings"][0]["headline"].startswith("Some writes are slow: up to 2.00 s")
    assert (found["experience"][0]["start"], found["experience"][0]["end"][:19]) == (
        rfc3339(START + 5_010_000), "2025-03-01T09:41:14")


def test_a_filter_on_latency_does_not_change_what_is_usual(tmp_path):
    trace = trace_of(tmp_path, steady(lambda tid: 300_000 if tid < 100 else 4000))
    assert report(trace, "--min-latency=100ms")["experience"] == report(trace)["experience"]


def test_slow_ops_of_untraced_clients_are_told_beside_a_fast_client(tmp_path):
    rows = [line for line in steady(lambda tid: 359_000) if not line.startswith("row client_op")]
    found = report(trace_of(tmp_path, rows + request(1, (0, 1, 2), client=7)))
    assert [(felt["side"], felt["slow"]) for felt in where(found["experience"], op="write")] == [
        ("primary", True), ("client", False)]


def test_time_outside_the_osds_is_told(tmp_path):
    rows = traffic(300, writes=0, slow=dict.fromkeys(range(6), {"network": 200_000}))
    assert "Inside the traced OSDs, the slowest took only 1." in report(
        trace_of(tmp_path, rows))["findings"][0]["detail"]


def hung(tid, osd=1, **values):
    return op(tid, START - 3 * HOUR - 60 * SECOND + tid, fsid=FSID, client=7, comm="qemu", pid=77,
              state="in_flight", result=None, write=True, osd=osd, acting=[osd, 2, 0],
              latency_us=3 * HOUR + 70 * SECOND - tid, ops=["write", 0, 4096, ABSENT, ABSENT],
              **values)


@pytest.mark.parametrize("others", [0, 2000])
def test_a_client_that_hung_hours_ago(tmp_path, others):
    trace = trace_of(tmp_path, [hung(1), hung(2), hung(3, osd=2), *steady(lambda tid: 0, others)])
    findings = report(trace)["findings"]
    assert findings[0]["kind"] == "experience"
    assert findings[0]["headline"] == "Writes hang: 3 are stuck" + ", and none finished" * (
        not others)
    stuck, = where(findings, kind="stuck")
    assert stuck["headline"].endswith("the oldest since 2025-03-01T06:40:07.000001Z")
    for told in ("3 h 1 min", "object1 in pg 1.1f", "client.7 (qemu, pid 77 on alpha)",
                 "It waits for osd.1.", "osd.1 holds up the most: 2."):
        assert told in stuck["detail"]
    assert '"finding clear"' not in text_of(trace, "--format=html")


def test_nothing_is_green_if_a_hung_op_would_be_unseen(tmp_path):
    for polls in True, False:
        rows = [fact("recording", polls=polls), *steady(lambda tid: 4000, 200)]
        page = text_of(trace_of(tmp_path, rows, str(polls)), "--format=html")
        assert ('"finding clear"' in page) is polls


def test_open_ops_among_equally_slow_ones_are_no_hang(tmp_path):
    rows = steady(lambda tid: 2 * SECOND, 20) + [
        op(99, fsid=FSID, state="in_flight", result=None, write=True, latency_us=SECOND)]
    found = report(trace_of(tmp_path, rows))
    assert found["findings"][0]["headline"].startswith("Writes are slow")
    assert found["experience"][0]["stuck"] == 1


@pytest.mark.parametrize("replica, told", [
    (None, "It waits for osd.2."), ("in_flight", "It waits in osd.2, in stage store."),
    ("done", "It waits in osd.1, in stage peer_wait.")])
def test_a_stuck_write_is_followed_to_the_osd_that_holds_it(tmp_path, replica, told):
    shared = {"time": START, "fsid": FSID, "entity": "client", "client": 7, "tid": 1}
    rows = [hung(1), row("osd_op", **shared, osd=1, kind="op_w", state="in_flight",
                         latency_us=9 * SECOND, stage="peer_wait", stages=["peer_wait", 9 * SECOND],
                         peers=[2, None, None, ABSENT, ABSENT, ABSENT])]
    if replica:
        rows.append(row("osd_op", **shared, osd=2, primary=1, kind="subop_w", state=replica,
                        latency_us=900, stage="store" if replica == "in_flight" else ABSENT))
    assert told in where(report(trace_of(tmp_path, rows))["findings"], kind="stuck")[0]["detail"]


def test_errors_come_before_the_comparison(tmp_path):
    rows = traffic(slow={4: {"store": 20_000}}) + [op(1, result=-5, client=7, fsid=FSID)]
    kinds = [finding["kind"] for finding in report(trace_of(tmp_path, rows))["findings"]]
    assert [kind for kind in kinds if kind != "cause"] == [
        "experience", "experience", "errors", "suspect_osd"]


def test_the_tables_need_verbose_or_top(tmp_path):
    trace = trace_of(tmp_path, traffic(slow={4: {"store": 20_000}}))
    brief, verbose = text_of(trace), text_of(trace, "--verbose")
    assert [line for line in brief.splitlines() if line.startswith("==")] == [
        "== Findings ==", "== What the traces cover =="]
    assert "osd.4" in brief and "--verbose" in brief
    assert "== OSDs against their peers ==" in verbose and verbose == text_of(trace, "--top=10")
    assert report(trace) == report(trace, "--verbose")


def test_only_gaps_that_matter_are_in_the_default_text(tmp_path):
    for count, is_told in (1, False), (200, True):
        rows = traffic(1000) + [op(tid, client=7, fsid=FSID) for tid in range(count)]
        trace = trace_of(tmp_path, rows, str(count))
        assert ("No matching OSD row" in text_of(trace)) is is_told
        assert "No matching OSD row" in text_of(trace, "--verbose")


def test_the_default_text_fits_on_two_screens_whatever_went_wrong(tmp_path):
    rows = traffic(6000, osds=60, slow={osd: {"store": 80_000} for osd in range(14)})
    rows += [hung(1, object=b"\x01" * 300), op(2, result=-5, attempts=2, fsid=FSID, client=8)]
    rows += [event("failed_check", START + i, detail="wrong " * 40) for i in range(8)]
    rows += [event("gap", START + i, 70, "/usr/lib/librados.so") for i in range(30)]
    trace = make_trace(tmp_path / "t", *rows, "lost 1234", finish(10))
    lines = text_of(trace, status=3).splitlines()
    assert len(lines) <= 48 and max(map(len, lines)) <= 100
    assert any(line.startswith("! Writes hang") for line in lines)
    assert "lost 1,234 hits" in "\n".join(lines)
    found = report(trace, status=3)
    verbose = text_of(trace, "--verbose", status=3).partition("== What the")[0].splitlines()
    assert sum(line[:2] in ("! ", "* ") for line in verbose) == len(found["findings"])
    more_findings, more_gaps = (int(line.split()[1]) for line in lines if line.startswith("and "))
    assert more_findings == len(found["findings"]) - sum(
        line[:2] in ("! ", "* ") for line in lines)
    assert more_gaps == len(found["gaps"]) - sum(line.startswith("- ") for line in lines)
