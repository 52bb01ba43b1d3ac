"""Rates are over the time that was recorded, holes are named, and each op counts once."""

import subprocess

import pytest

from support import report_truth
from support.programs import BIN, run
from support.requests import FSID, blamed, report, request, trace_of, traffic, where
from support.traces import (ABSENT, SECOND, START, event, fact, finish, flush, make_trace, op,
                            rfc3339, row)

RATE = 100


def recording(host="alpha"):
    return fact("recording", host=host, started=(6, START))


def seconds(first, end, **values):
    """A file that covers these seconds, with RATE ops in each."""
    return [flush(first), *(op(tid, START + tid * SECOND // RATE, latency_us=SECOND // RATE,
                               **values) for tid in range(first * RATE, end * RATE)), finish(end)]


def series(folder, *periods):
    paths = [folder / f"part{number}" for number in range(len(periods))]
    lines = [recording()]
    for path, period in zip(paths, periods):
        lines += [f"rotate {path}"] * (path != paths[0]) + seconds(*period)
    make_trace(paths[0], *lines)
    return paths


def rate_of(found, **group):
    return where(found["latency"], **(group or {"by": "all"}))[0]["ops_per_s"]


def holes_of(found):
    return [(hole["host"], hole["start"], hole["end"]) for hole in found["holes"]]


def hole(first, end):
    return ("alpha", rfc3339(START + first * SECOND), rfc3339(START + end * SECOND))


def exported(*arguments, path, status=0):
    run("cephtrace", "export", "--format=ctrace", "-o", path, *arguments, status=status)
    return path


def test_a_whole_series_has_no_holes(tmp_path):
    found = report(*series(tmp_path, (0, 2), (2, 4), (4, 6)))
    assert rate_of(found) == pytest.approx(RATE)
    assert found["holes"] == [] and found["coverage"]["complete"]


def test_a_series_that_lacks_files_is_incomplete(tmp_path):
    paths = series(tmp_path, *((second, second + 1) for second in range(9)))
    given = [paths[8], paths[0], paths[1], paths[5]]
    found = report(*given, status=3)
    assert rate_of(found) == pytest.approx(RATE)
    assert holes_of(found) == [hole(2, 5), hole(6, 8)]
    coverage = found["coverage"]
    assert (coverage["complete"], coverage["missing_files"]) == (False, 5)
    assert coverage["covered_us"] == 4 * SECOND
    assert "5 files are missing" in run("cephtrace", "replay", *given, status=3).stderr
    assert report(*given, f"--until={START // SECOND + 2}")["coverage"]["complete"]
    copy = report(exported(*given, path=tmp_path / "copy", status=3), status=3)
    assert (rate_of(copy), holes_of(copy)) == (rate_of(found), holes_of(found))
    assert not copy["coverage"]["complete"]


def test_a_series_whose_oldest_files_were_deleted_says_so(tmp_path):
    found = report(*series(tmp_path, (0, 2), (2, 4), (4, 6))[2:])
    assert rate_of(found) == pytest.approx(RATE)
    assert any("2 earlier files" in gap for gap in found["gaps"])
    assert not found["coverage"]["complete"]


def test_a_series_without_its_last_files_says_so(tmp_path):
    first, last = tmp_path / "first", tmp_path / "last"
    make_trace(first, recording(), fact("cost", cpu_us=1), *seconds(0, 2), f"rotate {last}",
               fact("counters", hits=1), *seconds(2, 4))
    assert report(first, last)["coverage"]["complete"]
    assert report(first, f"--until={START // SECOND + 1}")["coverage"]["complete"]
    found = report(first)
    assert not found["coverage"]["complete"]
    assert any("continued in later files" in gap for gap in found["gaps"])


def test_stuck_ops_that_last_into_a_range_are_not_its_rate(tmp_path):
    stuck = [op(tid, START + tid, latency_us=5 * SECOND) for tid in range(10_000, 10_500)]
    begin, *rest = seconds(0, 6)
    path = make_trace(tmp_path / "t", recording(), begin, *stuck, *rest)
    short = [f"--since={START / SECOND + 2.5}", f"--until={START / SECOND + 2.75}"]
    copy = exported(*short, path, path=tmp_path / "copy")
    assert rate_of(report(path, *short)) == rate_of(report(copy)) == pytest.approx(RATE)
    with copy.open() as file, subprocess.Popen("cat", stdin=file, stdout=subprocess.PIPE) as pipe:
        assert rate_of(report("-", stdin=pipe.stdout)) is None


@pytest.mark.parametrize("option", ["--min-latency=50ms", "--pool=2"])
def test_a_filter_does_not_shorten_the_time(tmp_path, option):
    burst = [op(tid, START + SECOND + tid, latency_us=60_000, pool=2) for tid in range(1000, 1040)]
    begin, *rest = seconds(0, 4)
    path = make_trace(tmp_path / "t", recording(), begin, *burst, *rest)
    copy = exported(option, path, path=tmp_path / "copy")
    assert rate_of(report(path, option)) == rate_of(report(copy, option)) == pytest.approx(10)


def test_a_lone_op_in_a_range_has_the_rate_of_that_range(tmp_path):
    path = make_trace(tmp_path / "t", recording(), flush(0), op(1, START + 3 * SECOND), finish(9))
    around = [f"--since={START // SECOND + 2}", f"--until={START // SECOND + 6}"]
    copy = exported(*around, path, path=tmp_path / "copy")
    assert rate_of(report(path, *around)) == rate_of(report(copy)) == pytest.approx(0.25)


def test_recordings_of_one_host_side_by_side(tmp_path):
    long = make_trace(tmp_path / "long", recording(), *seconds(0, 12))
    other = make_trace(tmp_path / "other", recording(), *seconds(2, 5, pid=7, client=7))
    same = make_trace(tmp_path / "same", recording(), *seconds(8, 20))
    assert rate_of(report(long, other)) == pytest.approx(2 * RATE)
    assert rate_of(report(long, same)) == pytest.approx(RATE)


def test_the_time_between_a_flight_recorders_files(tmp_path):
    paths = series(tmp_path, (0, 3), (60, 63))
    hidden = exported("--redact", "--key", tmp_path / "key", *paths, path=tmp_path / "hidden")
    again = exported(hidden, path=tmp_path / "again")
    for found in (report(*paths), report(hidden), report(again)):
        assert rate_of(found) == pytest.approx(RATE)
        assert [found_hole[1:] for found_hole in holes_of(found)] == [hole(3, 60)[1:]]
        assert not found["coverage"]["complete"]
        assert any(f"to {hole(3, 60)[2]} are not covered" in gap for gap in found["gaps"])


def test_an_op_from_long_before_does_not_lower_the_rate(tmp_path):
    begin, *rest = seconds(600, 603)
    path = make_trace(tmp_path / "t", recording(), begin, op(1, START, latency_us=601 * SECOND),
                      *rest)
    assert rate_of(report(path)) == pytest.approx(RATE, rel=0.01)
    since = f"--since={START // SECOND + 601}"
    assert rate_of(report(path, since)) == pytest.approx(RATE, rel=0.01)


def test_each_host_counts_for_its_own_time(tmp_path):
    found = report(
        make_trace(tmp_path / "long", recording(), *seconds(0, 8)),
        make_trace(tmp_path / "short", recording("beta"),
                   *seconds(2, 4, host="beta", client=7, osd=1)))
    assert rate_of(found) == pytest.approx(2 * RATE)
    assert rate_of(found, osd=0) == rate_of(found, osd=1) == pytest.approx(RATE)
    assert found["holes"] == []


def test_recordings_of_one_host_at_different_times(tmp_path):
    found = report(make_trace(tmp_path / "first", recording(), *seconds(0, 2)),
                   make_trace(tmp_path / "second", recording(), *seconds(30, 34, osd=1)))
    assert [rate_of(found), rate_of(found, osd=0), rate_of(found, osd=1)] == pytest.approx(
        [RATE] * 3)
    assert holes_of(found) == [hole(2, 30)]


def test_a_longer_recording_does_not_make_a_slow_osd_busy(tmp_path):
    def of_osd(osd, length):
        rows = [line for tid in range(1, length * RATE) for line in request(
            tid, (osd,), write=False, time=START + tid * SECOND // RATE, client=osd,
            slow={0: {"queue": 2500}})[1:]]
        return make_trace(tmp_path / str(osd), recording(f"host{osd // 2}"), flush(0), *rows,
                          finish(length))

    found = report(of_osd(0, 12), of_osd(2, 3), of_osd(4, 3))
    assert blamed(found) == [(0, "queue")]
    assert found["suspects"][0]["load"] == pytest.approx(1, rel=0.02)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    rows = traffic(1500, slow={3: {"store": 8000}})
    rows += [row("span", time=START + 300 * n, host="alpha", pid=5, thread=6, probe="job",
                 state="done", latency_us=n, tid=ABSENT) for n in range(100)]
    return trace_of(tmp_path_factory.mktemp("original"), rows)


def counted(found):
    return [found["outcomes"], found["spans"], blamed(found), [
        {key: value for key, value in group.items() if not key.endswith("_per_s")}
        for group in found["latency"]]]


@pytest.mark.parametrize("options", [
    [], ["--pool=1", "--osd=2"], ["--min-latency=5ms"], ["--min-latency=5ms", "--osd=2"],
    [f"--since={START / SECOND + 0.7}"]])
def test_a_trace_beside_its_export(original, tmp_path, options):
    copy = exported(*options, original, path=tmp_path / "copy")
    found, model = report(original, copy), report(original)
    assert counted(found) == counted(model)
    assert rate_of(found) == pytest.approx(rate_of(model), rel=0.01)
    assert found["coverage"]["recorded_twice"] == report(copy)["coverage"]["rows"] + sum(
        span["rows"] for span in report(copy)["spans"]) > 0


@pytest.mark.parametrize("option", [
    "--object=object1*", "--acting=3", f"--until={START / SECOND + 0.7}"])
def test_an_export_of_some_fast_ops_takes_none_from_its_source(original, tmp_path, option):
    found = report(original, exported("--min-latency=5ms", option, original, path=tmp_path / "e"))
    assert found["coverage"]["rows"] == report(original)["coverage"]["rows"]


def test_exports_with_different_thresholds(original, tmp_path):
    copies = [exported(f"--min-latency={threshold}", original, path=tmp_path / threshold)
              for threshold in ("1500us", "5ms")]
    assert counted(report(*copies)) == counted(report(original))


def test_exports_of_different_ops_all_count(original, tmp_path):
    halves = [exported(f"--osd={osds}", original, path=tmp_path / osds)
              for osds in ("0,1,2", "3,4,5")]
    found = report(*halves)
    assert found["outcomes"] == report(original)["outcomes"]
    assert found["coverage"]["recorded_twice"] == 0


def test_a_redacted_copy_has_the_same_ops(original, tmp_path):
    copy = exported("--redact", "--key", tmp_path / "key", original, path=tmp_path / "copy")
    assert report(original, copy)["outcomes"] == report(original)["outcomes"]


def test_other_readers_count_once_too(original, tmp_path):
    copy = exported(original, path=tmp_path / "copy")
    both = exported(original, copy, path=tmp_path / "both")
    assert len(report_truth.rows_in(both)) == len(report_truth.rows_in(original))
    assert (run("cephtrace", "show", "4119:7", original, copy).stdout ==
            run("cephtrace", "show", "4119:7", original).stdout)
    with subprocess.Popen(["cat", original, copy], stdout=subprocess.PIPE) as joined:
        assert counted(report("-", stdin=joined.stdout)) == counted(report(original))


@pytest.mark.parametrize("jitter_us", [-7, 7])
def test_the_recording_that_saw_most_of_an_op_counts(tmp_path, jitter_us):
    def both(tid, time, **values):
        return op(tid, START + time, fsid=FSID, **values)

    early = make_trace(
        tmp_path / "early", both(1, 100, latency_us=3 * SECOND),
        both(2, 2 * SECOND, state="in_flight", latency_us=SECOND, osd=1),
        both(3, 2 * SECOND + 50, state="in_flight", latency_us=SECOND),
        event("gap", START + 2 * SECOND, 5), finish(3))
    late = make_trace(
        tmp_path / "late",
        row("client_op", seen_at=START + 3 * SECOND, fsid=FSID, entity="client", client=4119,
            tid=1, state="done", host="in-a-container"),
        both(2, 2 * SECOND + jitter_us, latency_us=4 * SECOND, osd=2),
        both(3, 2 * SECOND + 50 + jitter_us, state="in_flight", latency_us=7 * SECOND), finish(9))
    found = report(early, late)
    outcomes, = found["outcomes"]
    assert (outcomes["ops"], outcomes["done"], outcomes["in_flight"]) == (3, 2, 1)
    assert [request["latency_us"] for request in found["slowest"]] == [4 * SECOND, 3 * SECOND]
    assert [request["latency_us"] for request in found["stuck"]] == [7 * SECOND]


def test_the_same_id_at_another_time_or_in_another_cluster_is_another_op(tmp_path):
    ops = {"a": op(1, fsid=FSID), "b": op(1, START + 60 * SECOND, fsid=FSID), "c": op(1, fsid="c")}
    paths = [make_trace(tmp_path / name, line, finish(61)) for name, line in ops.items()]
    assert report(*paths)["coverage"]["rows"] == 3


def test_a_pipe_that_is_too_long_to_match_says_so(tmp_path):
    path = tmp_path / "long"
    subprocess.run([BIN.parent / "fixtures/make_trace", "rbd", path, "300000", "20000"], check=True)
    copy = exported(path, path=tmp_path / "copy")
    assert report(path, copy)["coverage"]["rows"] == 300_000
    with subprocess.Popen(["cat", path, copy], stdout=subprocess.PIPE) as joined:
        assert where(report("-", stdin=joined.stdout)["findings"], kind="overlap")
