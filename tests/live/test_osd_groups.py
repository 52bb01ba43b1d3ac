"""What the groups of probes cost, and BlueStore's own timers."""

import re

import pytest

from support import bpf_statistics
from support.client import extent
from support.osd_history import OsdRecording, ask, wait_idle
from support.tracing import run_program

pytestmark = [pytest.mark.every_release, pytest.mark.usefixtures("pools")]

BATCH, ROUNDS = 20, 3
# As in doc/osd.md: a read, a write through the key-value log, and one that is written directly.
HITS = {"minimal": (1, 5, 5), "-store": (2, 10, 10), "store": (2, 19, 22), "results": (3, 20, 23)}
# Each timer's counter in `perf dump`, and Pacific's name for that.
COUNTERS = {"read": ["read_lat"], "_verify_csum": ["csum_lat"], "kv_commit": ["kv_commit_lat"],
            "kv_flush": ["kv_flush_lat"], "kv_sync": ["kv_sync_lat"], "kv_final": ["kv_final_lat"],
            "submit_transact": ["txc_submit_lat", "submit_lat"],
            "throttle_transact": ["txc_throttle_lat", "throttle_lat"],
            "_txc_committed_kv": ["txc_commit_lat", "commit_lat"]}


def cost_of(cluster, recording, send):
    """Hits and nanoseconds an op. An OSD's own work can only add hits, so the least counts."""
    costs = []
    for _ in range(ROUNDS):
        before = bpf_statistics.totals(recording.process.host_pid)
        for _ in range(BATCH):
            send()
        wait_idle(cluster)
        after = bpf_statistics.totals(recording.process.host_pid)
        costs.append([(later - earlier) / BATCH for earlier, later in zip(before, after)])
    return min(costs)


def costs_of_ops(cluster, client, recording):
    return tuple(zip(*(cost_of(cluster, recording, send) for send in (
        lambda: client.read("counted", pool="size3"),
        lambda: client.write("counted", extent("write", 10, 10), pool="size3"),
        lambda: client.write("counted", extent("write", 0, 1 << 17), pool="size3")))))


def attached_groups(program):
    """The first word in the name of each probe."""
    return set(re.findall(r"debug: attached (\w+)\.", program.stderr))


@pytest.mark.parametrize("groups", HITS)
def test_hits_by_the_kernels_count(cluster, client, groups, record_property):
    client.write("counted", pool="size3")
    with bpf_statistics.counting(), OsdRecording(cluster, f"--groups={groups}") as recording:
        hits, times_ns = costs_of_ops(cluster, client, recording)
        rows = recording.finish()

    record_property("bpf_ns_per_op", times_ns)
    assert hits == HITS[groups]
    assert sum(row["kind"].startswith("op") for row in rows) == 3 * BATCH * ROUNDS


def test_no_op_hits_a_probe_of_background_work(cluster, client):
    """Only the essential group is on besides, and so the hits are those of `minimal`."""
    groups = "--groups=minimal,scrub,recovery,snaptrim,rocksdb"
    client.write("counted", pool="size3")
    with bpf_statistics.counting(), OsdRecording(cluster, "--debug", groups) as recording:
        assert costs_of_ops(cluster, client, recording)[0] == HITS["minimal"]

    assert attached_groups(recording) == {"osd", "scrub", "recovery", "snaptrim", "rocksdb"}


@pytest.mark.parametrize("command", [["osdtrace", "--id=0"], ["cephtrace", "record", "--osd=0"]])
def test_printed_rows_come_without_background_work(cluster, command):
    found = attached_groups(run_program(cluster, *command, "--debug", "-t0.01"))
    assert found - {"client"} == {"osd"}


def test_timers_are_those_of_perf_dump(cluster, client):
    def counters():
        return [ask(cluster, osd, "perf dump")["bluestore"] for osd in range(3)]

    outer = [counters()]
    with OsdRecording(cluster, "--groups=minimal,timers") as recording:
        # Timers do not tell their cluster until the OSD has had a request.
        client.write("first")
        wait_idle(cluster)
        inner = [counters()]
        for i in range(30):
            client.write(f"timed{i}", extent("writefull", 0, 4096 << i % 6))
            client.read(f"timed{i}")
        inner.append(counters())
        rows = recording.stop().rows("--type", "store_timer")
    outer.append(counters())

    assert None not in {row["timer"] for row in rows}
    assert {row["pid"] for row in rows} == {cluster.osd_pid(osd).lab for osd in range(3)}
    assert sum(row["timer"] == "read" for row in rows) >= 30
    for osd in range(3):
        for timer, names in COUNTERS.items():
            name, = set(names) & set(outer[0][osd])
            times_us = [row["latency_us"] for row in rows
                        if (row["osd"], row["timer"]) == (osd, timer)]
            least, most = ({key: after[osd][name][key] - before[osd][name][key]
                            for key in ("avgcount", "sum")} for before, after in (inner, outer))
            assert least["avgcount"] <= len(times_us) <= most["avgcount"], (osd, timer)
            # Each row is rounded down.
            assert least["sum"] * 1e6 - len(times_us) - 1 <= sum(times_us) <= most["sum"] * 1e6 + 1
