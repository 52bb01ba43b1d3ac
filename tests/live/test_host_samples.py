"""Host samples of real OSDs and clients, against the kernel's own files.

The tracer runs on the host, so its targets are in other PID and mount namespaces.
"""

import json
import os
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from cgroups import Cgroup, disk_of, hierarchies, is_v2
from support.programs import run
from support.resources import cpu_seconds, status_kib
from support.samples import device, samples_of, start_of, threads, total, wait_for_sample
from support.stopping import stopped_osd, stopped_threads, threads_of
from support.tracing import Recording, Tracer, scratch

BLOCK = "/var/lib/ceph/osd/ceph-{}/block"


def record(cluster, *pids, options=(), **more):
    return Recording(cluster, "-p", ",".join(map(str, pids)), *options, on_host=True, **more)


def next_sample(recording, pid):
    return wait_for_sample(recording, pid, time.time())


def polled(sample, state):
    return sum(record[state] for record in sample["threads"])


def assert_paused(sample):
    assert sample["measures"]["paused_polls"] == sample["measures"]["polls"]
    assert polled(sample, "stopped") == polled(sample, "polls") > 0


@pytest.mark.every_release
def test_an_osd_and_a_client_are_sampled_each_second(cluster, client):
    osd, pid = cluster.osd_pid(0).host, client.process.host_pid
    disk = Path("/sys/dev/block", disk_of(cluster.host_path(BLOCK.format(0)))).resolve()
    before = cpu_seconds(osd)
    with record(cluster, osd, pid) as recording:
        recording.wait_until(lambda: samples_of(recording, osd), "a sample")
        inner = cpu_seconds(osd)
        for number in range(50):
            client.write(f"sampled-{number}")
        inner = cpu_seconds(osd) - inner
        last = next_sample(recording, osd)
        names = Counter((thread / "comm").read_text().strip() for thread in threads_of(cluster, 0))
        resident = status_kib(osd, "VmRSS") << 10
        samples = samples_of(recording.stop(), osd)
    outer = cpu_seconds(osd) - before

    for sample, following in zip(samples, samples[1:]):
        assert int(start_of(following)) > int(start_of(sample))
        assert start_of(following) == pytest.approx(start_of(sample) + sample["period_us"] / 1e6,
                                                    abs=0.05)
    op = recording.rows("--type", "osd_op")[0]
    assert [last[key] for key in ("host", "pid", "fsid", "osd", "daemon", "comm")] == [
        op["host"], op["pid"], cluster.fsid, 0, "osd.0", "ceph-osd"]

    def count(*prefixes):
        return sum(number for name, number in names.items() if name.startswith(prefixes))

    expected = {"messenger": count("msgr-worker"), "op": count("tp_osd_tp"), "kv_sync": 1,
                "rocksdb": count("rocksdb:"), "store": count("bstore_", "cfin") - 1}
    assert all(expected.values())
    assert {kind: threads(last, kind)["count"] for kind in expected} == expected
    for kind in ("messenger", "op", "kv_sync", "store"):
        assert sum(threads(sample, kind)["timeslices"] for sample in samples) > 0
    assert 0.9 * inner <= sum(polled(sample, "cpu_us") for sample in samples) / 1e6 <= outer
    assert threads(last, "kv_sync")["polls"] == last["measures"]["polls"]
    assert last["measures"]["paused_polls"] == 0
    assert last["measures"]["cpus"] == len(os.sched_getaffinity(osd))
    assert last["measures"]["resident_bytes"] == pytest.approx(resident, rel=0.2)

    data, = last["devices"]
    assert data["name"].startswith(disk.name) and data["role"] == "data"
    assert sum(device(sample)["write_bytes"] for sample in samples) >= 50 * 4096

    of_client = samples_of(recording, pid)[-1]
    assert of_client["fsid"] == cluster.fsid and threads(of_client, "messenger")["count"]
    assert not {"osd", "daemon", "devices"} & set(of_client)


def test_a_pause_is_of_the_whole_process(cluster):
    osd = cluster.osd_pid(1).host
    with record(cluster, osd) as recording:
        with stopped_osd(cluster, 1):
            assert_paused(next_sample(recording, osd))
        with stopped_threads(cluster, 1, "bstore_kv_sync"):
            sample = next_sample(recording, osd)
        assert sample["measures"]["paused_polls"] == 0
        assert threads(sample, "kv_sync")["stopped"] == sample["measures"]["polls"]
        with stopped_threads(cluster, 1):
            assert_paused(next_sample(recording, osd))


def test_a_frozen_osd_is_paused_and_never_waits_for_its_disk(cluster):
    osd = cluster.osd_pid(1).host
    with record(cluster, osd) as recording, Cgroup("frozen") as cgroup:
        # Within one period, it is moved and then frozen.
        cgroup.add(osd)
        with cgroup.frozen():
            assert_paused(next_sample(recording, osd))
        samples = samples_of(recording.stop(), osd)
    # An idle OSD's op threads and messenger have nothing to do with a disk.
    assert not any(threads(sample, kind)["disk_wait"]
                   for sample in samples for kind in ("op", "messenger"))


def test_limits_that_are_set_during_the_recording(cluster, client):
    osd, block = cluster.osd_pid(2).host, cluster.host_path(BLOCK.format(2))
    with record(cluster, osd) as recording, Cgroup("limited") as cgroup:
        cgroup.add(osd)
        free = next_sample(recording, osd)
        with cgroup.cpu_quota(0.02), cgroup.io_limit(block, "write", "iops", 500):
            limited = next_sample(recording, osd)
            for number in range(20):
                client.write(f"limited-{number}")
        next_sample(recording, osd)
        folder, = (path for top in hierarchies() for path in top.glob(f"*{os.getpid()}-limited")
                   if (path / ("cpu.max" if is_v2() else "cpu.cfs_quota_us")).exists())
        truth = dict(line.split() for line in (folder / "cpu.stat").read_text().splitlines())
        samples = samples_of(recording.stop(), osd)

    assert "cpu_limit_us" not in free["measures"] and "write_iops_limit" not in device(free)
    assert limited["measures"]["cpu_limit_us"] == 20_000
    assert device(limited)["write_iops_limit"] == 500 and "read_iops_limit" not in device(limited)
    assert total(samples, "throttled_periods") == int(truth["nr_throttled"]) > 0
    assert sum(device(sample).get("cgroup_writes") or 0 for sample in samples) >= 20


def test_samples_reach_every_kind_of_trace_and_are_no_ops(cluster, cleanup):
    osd = cluster.osd_pid(0).host
    folders = {name: scratch(cluster) for name in ("rotated", "held")}

    def series(name, *options):
        folders[name].mkdir()
        return cleanup.enter_context(Tracer(cluster, "cephtrace", "record", "-p", osd, "-o",
                                            folders[name] / "t.ctrace", *options, on_host=True))

    def times(name):
        lines = run("cephtrace", "replay", "--type", "host_sample", "--format", "jsonl",
                    *folders[name].iterdir()).stdout.splitlines()
        return [json.loads(line)["time"] for line in lines]

    rotated = series("rotated", "--rotate-time", "1")
    held = series("held", "--keep-last", "60", "--trigger", "900ms")
    without = cleanup.enter_context(record(cluster, osd, options=["--no-samples"]))
    printing = cleanup.enter_context(Tracer(cluster, "cephtrace", "record", "-p", osd,
                                            on_host=True))
    slow = cleanup.enter_context(record(cluster, osd, options=["--min-latency", "10s"]))
    slow.wait_until(lambda: len(samples_of(slow, osd)) >= 3, "samples")

    assert not list(folders["held"].iterdir())
    held.process.send_signal(signal.SIGUSR1)
    held.wait_until(lambda: list(folders["held"].iterdir()), "a file")
    for tracer in (rotated, held, without, printing, slow):
        tracer.stop()
    assert len(list(folders["rotated"].iterdir())) > 1
    assert len(set(times("rotated"))) >= 3 and len(set(times("held"))) >= 3
    assert not samples_of(without, osd) and "host_sample" not in printing.stdout
    assert "recorded" not in slow.stderr
