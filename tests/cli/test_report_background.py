"""Background work in a report, against sums that Python makes of the same rows."""

import datetime
import json

import pytest

from support.probes import span
from support.programs import run
from support.report_truth import rows_in
from support.requests import host_of, report, trace_of, traffic, where
from support.traces import SECOND, START, fact, finish, make_trace, op

# The last begins inside the one before it.
SCRUBS = [(500_000, 300_000), (1_500_000, 200_000), (1_600_000, 400_000)]
ADDED_US = 9000


def work(name, osd, start, length, **values):
    return span(name, START + start, length, **{
        "host": host_of(osd), "pid": 2000 + osd, "osd": osd, "comm": "ceph-osd", **values})


def is_scrubbing(time):
    return any(start <= time < start + length for start, length in SCRUBS)


def start_of(found):
    moment = datetime.datetime.fromisoformat(found["time"])
    return int(moment.timestamp()) * SECOND + moment.microsecond - START


@pytest.fixture(scope="module")
def scrubbed(tmp_path_factory):
    rows = traffic(slow=lambda tid: {1: {"store": ADDED_US}} if is_scrubbing(1000 * tid) else {})
    rows += [work("scrub", osd, *period) for period in SCRUBS for osd in (1, 4)]
    rows += [work("recovery", 2, 9 * SECOND, 1000), work("recovery", 3, 0, SECOND, pid=77),
             work("of_a_request", 1, 0, SECOND, client=4119, tid=1)]
    return trace_of(tmp_path_factory.mktemp("scrubbed"), rows)


@pytest.mark.parametrize("osd", [1, 4])
@pytest.mark.parametrize("kind", ["op_r", "op_w", "subop_w"])
def test_the_figures_are_those_of_the_rows(scrubbed, osd, kind):
    ops = [(start_of(found), found["latency_us"])
           for found in where(rows_in(scrubbed), type="osd_op", osd=osd, kind=kind)]
    during = [latency for time, latency in ops if is_scrubbing(time)]
    others = [latency for time, latency in ops if not is_scrubbing(time)]
    overlapped = [time for time, latency in ops if any(
        time < start + length and start < time + latency for start, length in SCRUBS)]
    found, = where(report(scrubbed)["background"], work="scrub", osd=osd, kind=kind)
    assert (found["spans"], found["busy_us"], found["ops"], found["began_ops"],
            found["other_ops"]) == (3, 800_000, len(overlapped), len(during), len(others))
    assert found["mean_us"] == pytest.approx(sum(during) / len(during), abs=1)
    assert found["other_mean_us"] == pytest.approx(sum(others) / len(others), abs=1)


def test_the_work_that_slowed_ops_is_a_finding_and_stands_beside_the_slowest(scrubbed):
    found = report(scrubbed)
    finding, = where(found["findings"], kind="background")
    assert finding["headline"] == "osd.1 was slower during scrub"
    assert all("scrub on osd.1" in op["during"] for op in found["slowest"])
    assert [(item["osd"], item["ops"]) for item in where(found["background"], work="recovery")] == [
        (2, 0), (3, None)]
    assert not where(found["background"], work="of_a_request")
    for form in ("text", "html"):
        assert "Background work" in run(
            "cephtrace", "report", "--verbose", "--format", form, scrubbed).stdout


def test_work_that_did_no_harm_is_no_finding(tmp_path):
    found = report(trace_of(tmp_path, traffic() + [work("scrub", 1, *each) for each in SCRUBS]))
    assert {finding["kind"] for finding in found["findings"]} == {"experience", "no_suspect"}
    assert all(0.8 < item["ratio"] < 1.2 for item in found["background"]) and found["background"]


def test_replay_prints_spans_that_were_recorded_by_default_only_on_request(tmp_path):
    def printed(*filters):
        return [line.split()[2] for line in
                run("cephtrace", "replay", *filters, trace).stdout.splitlines()]

    unasked = [work("snaptrim", 1, 0, 50, fields={"snapshot": 4}, by_default=True),
               work("rocksdb.stall", 1, 1, 90, state="in_flight", by_default=True)]
    asked = [work("scrub", 1, 2, 70), finish()]
    trace = make_trace(tmp_path / "both", *unasked, *asked)
    plain = make_trace(tmp_path / "asked", *asked)
    for arguments in ([], ["--format=csv"], ["--osd=1"], ["--in-flight"]):
        with_them, without = (run("cephtrace", "replay", *arguments, path)
                              for path in (trace, plain))
        assert (with_them.stdout, with_them.stderr) == (without.stdout, without.stderr)
    assert printed() == ["scrub"] and printed("--type=span") == ["snaptrim", "scrub"]
    assert printed("--probe=snap*") == printed("--field=snapshot=4") == ["snaptrim"]
    info = json.loads(run("cephtrace", "info", "--format=json", trace).stdout)
    assert (info["rows"], info["background_spans"]) == (1, 2)


def test_filters_on_ops_do_not_hide_the_work_that_was_recorded_by_default(tmp_path):
    def works(*filters):
        return [entry["work"] for entry in report(*filters, trace)["background"]]

    trace = make_trace(tmp_path / "t", op(1), work("rocksdb.flush", 1, 0, 50, by_default=True),
                       work("scrub", 1, 5 * SECOND, 50, pool=9, by_default=True), finish(6))
    assert works("--pool=1") == ["rocksdb.flush", "scrub"]
    assert works("--probe=scrub") == works(f"--since={START // SECOND + 4}") == ["scrub"]


@pytest.mark.parametrize("facts, unseen", [
    ([fact("recording", groups="timeline,scrub,recovery,snaptrim,rocksdb")], []),
    ([fact("recording", groups="timeline,store")], ["scrub, recovery, snaptrim, rocksdb"]),
    ([fact("recording", groups="scrubs,recovery,snaptrim,rocksdb"),
      fact("unavailable_groups", 1, group="rocksdb")], ["scrub", "rocksdb"])])
def test_gaps_name_the_work_that_a_trace_of_an_osd_cannot_show(tmp_path, facts, unseen):
    osd = make_trace(tmp_path / "osd", *facts, fact("targets", 1, osd=0), op(1), finish())
    client = make_trace(tmp_path / "client", fact("recording", groups="client"),
                        fact("targets", 1, pid=8120), op(2), finish())
    prefix = "Some background work is unseen: "
    assert [gap.removeprefix(prefix).partition(".")[0] for gap in report(osd, client)["gaps"]
            if gap.startswith(prefix)] == unseen
