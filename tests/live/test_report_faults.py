"""Faults are caused in one OSD of a real cluster, and `report` must name it and the stage."""

import contextlib
import subprocess
import time
import uuid

import pytest

import faults
from cluster import wait_until
from support import report_truth
from support.perfetto_ui import assert_perfetto_agrees
from support.programs import GOLDEN, run
from support.requests import blamed, report, where
from support.sql import assert_queries_match_the_report
from support.timeline import read_timeline
from support.tracing import Recording, Tracer, scratch

CLIENTS, OSDS = "--type=client_op", "--type=osd_op"
SECONDS = 5
STALLS, STALL_S = 6, 0.45


@pytest.fixture(scope="module")
def objects(cluster):
    """Pools that have objects to read: `spread` over all OSDs, and `hot` on one."""
    cluster.create_pool("spread", pg_num=32)
    cluster.create_pool("hot", size=1, pg_num=1)
    for pool in ("spread", "hot"):
        cluster.output(["rados", "-p", pool, "bench", 60, "write", "-b", 4096, "--max-objects", 300,
                        "--run-name", "stock", "--no-cleanup"])
    yield
    for pool in ("spread", "hot"):
        cluster.delete_pool(pool)


@contextlib.contextmanager
def load(cluster, pool, mode, depth=16, seconds=SECONDS):
    options = (["-b", 4096, "--no-cleanup", "--run-name", uuid.uuid4()] if mode == "write" else
               ["--run-name", "stock"])
    with cluster.popen(["rados", "-p", pool, "bench", seconds, mode, "-t", depth, *options],
                       stdout=subprocess.DEVNULL) as process:
        yield process


@contextlib.contextmanager
def recorded(cluster):
    """The traces of the clients and of each OSD, apart, as if from four hosts. A filter comes
    first, since file-wide probes also fire in other clusters."""
    with contextlib.ExitStack() as stack:
        recordings = [stack.enter_context(Recording(cluster, *selection)) for selection in (
            ["--source=client"], *(["--source=osd", "--osd", osd] for osd in range(3)))]
        yield [f"--fsid={cluster.fsid}", *(recording.path for recording in recordings)]
        for recording in recordings:
            recording.stop()


def next_second():
    """Waits for it to begin, and returns it."""
    second = int(time.time()) + 1
    wait_until(lambda: time.time() >= second, "the next second")
    return second


def let_osd_work(cluster, osd):
    """For so long that the 16 ops which a stall can catch are few, on a busy machine too."""
    def served():
        counters = cluster.daemon(f"osd.{osd}").ask("perf dump", logger="osd")["osd"]
        return counters["op"] + counters["subop"]

    enough, until = served() + 400, time.monotonic() + 0.7
    wait_until(lambda: time.monotonic() >= until and served() >= enough, f"ops in osd.{osd}")


@pytest.mark.usefixtures("objects")
class TestFaults:
    @pytest.mark.parametrize("mode", ["write", "rand"])
    def test_no_fault(self, cluster, mode, tmp_path):
        with recorded(cluster) as traces, load(cluster, "spread", mode, seconds=3):
            pass
        found, rows = report(*traces), report_truth.rows_in(*traces)
        assert blamed(found) == blamed(report(*traces, CLIENTS)) == [], found["findings"]
        assert "not compared" not in {osd["verdict"] for osd in found["osds"]}
        assert found["coverage"]["client_ops_without_osd_row"] == 0
        report_truth.assert_latencies(found, rows)
        report_truth.assert_stages(found, rows)
        report_truth.assert_network(found, rows)
        timeline = run("cephtrace", "export", "--format=perfetto", *traces).stdout
        slices = read_timeline(timeline)
        assert len(slices) == len(rows)
        assert sum(len(piece.sources) for piece in slices) == len(where(rows, type="osd_op"))
        assert_queries_match_the_report(tmp_path, "jsonl", *traces[1:], filters=traces[:1])
        if mode == "write":
            assert_perfetto_agrees(tmp_path, timeline)

    @pytest.mark.parametrize("mode", ["write", "rand"])
    def test_an_osd_that_stalls(self, cluster, mode):
        with recorded(cluster) as traces, load(cluster, "spread", mode, seconds=600) as bench:
            try:
                for _ in range(STALLS):
                    let_osd_work(cluster, 1)
                    with faults.stopped(cluster.osd_pid(1).host):
                        time.sleep(STALL_S)
                let_osd_work(cluster, 1)
            finally:
                bench.terminate()
        found = report(*traces)
        assert blamed(found) == [(1, "network")]
        assert found["suspects"][0]["verdict"] == "stalls"
        assert found["suspects"][0]["stalls"] <= 2 * STALLS
        assert blamed(report(*traces, CLIENTS)) == ([(1, None)] if mode == "rand" else [])

    @pytest.mark.every_release
    def test_a_slow_store(self, cluster):
        with (recorded(cluster) as traces, faults.slow_store(cluster, 2, delay_s=0.1),
              load(cluster, "spread", "write")):
            pass
        found = report(*traces)
        assert blamed(found) == blamed(report(*traces, OSDS)) == [(2, "store")]
        assert found["suspects"][0]["store_stage"] == "store_kv_commit"
        # Without the slow OSD's own trace, its primaries' show whom they waited for.
        assert blamed(report(*traces[:-1])) == [(2, None)]
        slowest = found["slowest"][0]
        rows = report_truth.rows_in(*traces, "--client", slowest["client"], "--tid", slowest["tid"])
        lines = run("cephtrace", "show", slowest["id"], *traces).stdout.splitlines()
        assert len(rows) == 4
        for row in rows:
            label = ("osd.{osd} {kind}" if "kind" in row else "client.{client}").format(**row)
            assert sum(f"{label} " in line and f" {row['latency_us']:,} us" in line
                       for line in lines) == 1

    @pytest.mark.parametrize("mode", ["write", "rand"])
    def test_a_delayed_messenger(self, cluster, mode):
        with (recorded(cluster) as traces, faults.delayed_messenger(cluster, 0, delay_s=0.01),
              load(cluster, "spread", mode)):
            pass
        assert blamed(report(*traces)) == blamed(report(*traces, OSDS)) == [(0, "dispatch")]
        assert blamed(report(*traces, CLIENTS)) == ([(0, None)] if mode == "rand" else [])

    @pytest.mark.parametrize("mode", ["write", "rand"])
    def test_a_threshold_changes_no_figure_and_no_suspect(self, cluster, mode):
        folder = scratch(cluster)
        folder.mkdir()
        with (Recording(cluster) as whole, Recording(cluster) as twin,
              Tracer(cluster, "cephtrace", "record", "--min-latency=50ms", "--rotate-time=1", "-o",
                     folder / "slow.ctrace") as slow):
            since = next_second()
            with (faults.delayed_messenger(cluster, 0, delay_s=0.01),
                  load(cluster, "spread", mode, seconds=3)):
                pass
            until = next_second()
            for recording in (whole, twin, slow):
                recording.stop()
        ours = [f"--fsid={cluster.fsid}", f"--pool={cluster.pool_id('spread')}"]
        series = sorted(folder.iterdir())
        found, model = report(*ours, *series), report(*ours, whole.path)
        assert len(series) >= 3 and found["holes"] == []
        assert 0 < found["coverage"]["summarized_ops"] < found["coverage"]["rows"]
        assert blamed(found) == blamed(model) == [(0, "dispatch")]
        report_truth.assert_latencies(model, report_truth.rows_in(*ours, whole.path))
        report_truth.assert_same_figures(found, model)
        both = report(*ours, whole.path, twin.path)
        assert both["coverage"]["recorded_twice"] >= model["coverage"]["rows"]
        report_truth.assert_same_figures(both, model)
        # Other clusters' ops can stretch a rate over all of a recording, and these began in turn.
        ours += [f"--since={since}", f"--until={until}"]
        for paths in series, [whole.path, twin.path]:
            report_truth.assert_same_rates(report(*ours, *paths), report(*ours, whole.path))

    @pytest.mark.parametrize("mode", ["write", "rand"])
    def test_an_overloaded_but_healthy_osd(self, cluster, mode):
        with (recorded(cluster) as traces, load(cluster, "hot", mode, depth=128),
              load(cluster, "spread", mode, depth=1)):
            pass
        found = report(*traces)
        hot, = where(found["osds"], osd=cluster.ceph("osd", "map", "hot", "any")["acting_primary"])
        assert hot["load"] > 1.5 and hot["verdict"] in ("busy", "normal")
        for only in ([], [CLIENTS], [OSDS]):
            assert blamed(report(*traces, *only)) == []
        assert where(found["busiest"], by="pool")[0]["pool"] == cluster.pool_id("hot")


def test_shards_in_other_files_are_joined(cluster, pools, client):
    with recorded(cluster) as traces:
        client.write("sharded", pool="coded")
        cluster.output(["rados", "-p", "coded", "get", "sharded", "/dev/null"])
    reads = report_truth.rows_in(*traces, "--kind=subop_r")
    read, = report_truth.rows_in(*traces, "--kind=op_r", "--op=read")
    text = run("cephtrace", "show", f"{read['client']}:{read['tid']}", *traces).stdout
    assert None in {row["tid"] for row in reads}
    for peer in read["peers"]:
        assert f"osd.{peer['osd']} subop_r s{peer['shard']}" in text


@pytest.mark.every_release
@pytest.mark.parametrize("form", ["plain", "json", "json-pretty"])
def test_cephs_own_tree_is_read(cluster, form):
    tree, trace = scratch(cluster), GOLDEN / "format-1/client.ctrace"
    tree.write_text(cluster.output(["ceph", "osd", "tree", "--format", form]))
    host = cluster.ceph("osd", "find", 0)["crush_location"]["host"]
    assert {osd["host"] for osd in report(trace)["osds"]} == {None}
    assert {osd["host"] for osd in report(trace, "--osd-tree", tree)["osds"]} == {host}
