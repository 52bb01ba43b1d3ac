"""A tracer that is overrun, blocked, killed or out of disk, and a target that must not notice."""

import json
import os
import random
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from cluster import wait_until
from support import bpf_statistics
from support.client import PIPES, WORKLOAD, Client, extent
from support.client_truth import assert_rows_match_log, now_us
from support.containers import with_mounts
from support.libraries import LIBRARIES, copy_libraries, patched_bytes
from support.osd_history import OsdRecording
from support.programs import run
from support.resources import peak_kib
from support.tracing import (TIMEOUT_S, Program, Recording, Tracer, binary, copy_profiles, inside,
                             installed_without_profiles, parse_rows, scratch)

WRITE = extent("write", 0, 10)


def flood(client, count, until=lambda: True):
    """Returns how many ops it took."""
    client.ask("start_flood", pool="rbd")
    wait_until(lambda: client.ask("flood_count") >= count and until(), f"{count} ops", TIMEOUT_S)
    assert client.ask("end_flood") == [-2]
    return client.ask("flood_count")


def is_blocked(tracer):
    return "pipe_write" in Path(f"/proc/{tracer.process.host_pid}/wchan").read_text()


def write_names(client, count):
    """Random names do not compress."""
    for _ in range(count):
        client.submit(os.urandom(500).hex(), WRITE, write=True)
    client.wait()


def test_every_hit_is_used_filtered_or_lost(cluster, connect):
    """The kernel's own count of the programs' runs is the total. Only private copies of the
    libraries are probed, since other clusters would add hits at any time."""
    copies = inside(cluster, copy_libraries(cluster))
    private = with_mounts("".join(
        f"mount --bind {copies}/{name}.so.2 {binary(cluster, name).path} && " for name in LIBRARIES)
        + 'exec "$@"')
    stranger = connect(debug_ms=0, launcher=private)
    with (bpf_statistics.counting(),
          Recording(cluster, "--profiles", copy_profiles(cluster, *LIBRARIES), "--source=client",
                    "--groups=-tick", "--ring-size=16K", "--", *WORKLOAD, launcher=private,
                    program=installed_without_profiles(cluster) / "cephtrace",
                    **PIPES) as recording):
        command = Client(cluster, recording.process)
        command.write("used")
        recording.wait_for_rows(1)
        recording.process.send_signal(signal.SIGSTOP)
        os.waitpid(recording.process.pid, os.WUNTRACED)
        ops, others = flood(command, 2000), flood(stranger, 500)
        recording.process.send_signal(signal.SIGCONT)
        command.ask("disconnect")
        runs, _ = bpf_statistics.totals(recording.process.host_pid)
        command.quit()
        info = recording.wait(3).info()

    counters = info["counters"]
    assert "(2 files)" in recording.stderr
    assert counters["hits"] + counters["filtered_hits"] + counters["lost_hits"] == runs
    assert counters["hits"] >= 3 and counters["filtered_hits"] >= 3 * others
    assert info["lost"] == counters["lost_hits"] > 3 * ops - counters["hits"]
    assert sum(event["amount"] for event in recording.events("lost")) == info["lost"]
    assert f"{info['lost']} hits were lost" in run("cephtrace", "replay", recording.path,
                                                   status=3).stderr
    assert f"lost {info['lost']:,} hits" in recording.read("report")


def test_each_rotated_file_counts_its_own_losses(cluster, connect):
    client, folder = connect(debug_ms=0), scratch(cluster)
    folder.mkdir()
    with Tracer(cluster, "cephtrace", "record", "-p", client.pid, "--ring-size=16K",
                "--rotate-time=0.3", "-o", folder / "ops.ctrace") as tracer:
        for _ in range(2):
            tracer.process.send_signal(signal.SIGSTOP)
            flood(client, 500)
            count = len(list(folder.iterdir()))
            tracer.process.send_signal(signal.SIGCONT)
            tracer.wait_until(lambda: len(list(folder.iterdir())) > count + 2, "more files")
        total = int(re.search(r"(\d+) hits were lost", tracer.stop(status=3).stderr)[1])

    results = [run("cephtrace", "info", "--format=json", path, status=None)
               for path in folder.iterdir()]
    infos = [json.loads(result.stdout) for result in results]
    assert sum(info["lost"] for info in infos) == total
    for result, info in zip(results, infos):
        assert info["lost"] == sum(event["amount"] for event in info["events"])
        assert result.returncode == (3 if info["lost"] else 0)
    assert 2 <= sum(bool(info["lost"]) for info in infos) < len(infos)


def test_a_blocked_pipe_costs_counted_rows(cluster, monitor, connect):
    client, path = connect(debug_ms=0), scratch(cluster)
    with Tracer(cluster, "cephtrace", "record", "-p", client.pid, "--ring-size=1M", "-o", "-",
                "--groups=-tick", stdout=subprocess.PIPE) as tracer:
        write_names(client, 200)
        tracer.wait_until(lambda: is_blocked(tracer), "a full pipe")
        ops = 200 + flood(client, 5000)
        assert is_blocked(tracer)
        tracer.process.send_signal(signal.SIGINT)
        path.write_bytes(tracer.process.stdout.read())
        tracer.wait(3)

    info = json.loads(run("cephtrace", "info", "--format=json", path, status=3).stdout)
    assert info["complete"] and 200 <= info["rows"] < ops
    assert info["lost"] + info["counters"]["hits"] == 3 * ops


@pytest.mark.parametrize("output", [("-o", "-"), ("--format", "jsonl")], ids=["trace", "rows"])
def test_a_blocked_tracer_can_be_stopped(cluster, connect, own_libraries, output):
    client = connect(env=own_libraries)
    with Tracer(cluster, "cephtrace", "record", "-p", client.pid, *output,
                stdout=subprocess.PIPE) as tracer:
        write_names(client, 200)
        tracer.wait_until(lambda: is_blocked(tracer), "a full pipe")
        tracer.stop(signal.SIGTERM, status=1)

    assert "its reader has read nothing" in tracer.stderr
    assert patched_bytes(client.process.host_pid) == 0


def test_a_disk_that_fills_up_leaves_a_readable_file(cluster, monitor, client):
    copy = scratch(cluster)
    script = f"""mount -t tmpfs -o size=64K none /mnt; "$@"; status=$?
                 cp /mnt/full.ctrace {inside(cluster, copy)}; exit $status"""
    with Tracer(cluster, "cephtrace", "record", "-p", client.pid, "-o", "/mnt/full.ctrace",
                launcher=with_mounts(script)) as tracer:
        file = Path(f"/proc/{tracer.process.host_pid}/root/mnt/full.ctrace")
        client.write("in time")
        tracer.wait_until(lambda: run("cephtrace", "replay", file, status=3).stdout, "its row")
        write_names(client, 200)
        tracer.wait(1)

    assert "as a reserve\n  The output so far is readable" in tracer.stderr
    # The trace is closed, with the failure as an event, only if its last rows still fit.
    replay = run("cephtrace", "replay", "--format=jsonl", copy, status=None)
    assert {0: "failed on lab: no room for", 3: "is unfinished"}[replay.returncode] in replay.stderr
    rows = parse_rows(cluster, replay.stdout)
    log = {entry["tid"]: entry for entry in client.log()}
    # On a busy machine some ops are overdue when the disk is full, and their ends never get there.
    for row in rows:
        if row["state"] == "in_flight":
            del log[row["tid"]]["result"], log[row["tid"]]["after_us"]
    assert rows[0]["state"] == "done"
    assert_rows_match_log(monitor, client, rows, [log[row["tid"]] for row in rows])


def test_a_kill_costs_at_most_the_last_second(cluster, connect, tmp_path):
    """The worst moment is just before a write. A busy machine may delay some, hence the median."""
    client, moments = connect(debug_ms=0), {}
    with OsdRecording(cluster) as recording:
        while len(moments) < 8:
            moment_us = now_us()
            moments[recording.path.stat().st_size] = moment_us
            client.write("killed")
        recording.stop(signal.SIGKILL, -signal.SIGKILL)

    costs_us = []
    for size, moment_us in list(moments.items())[1:-1]:
        (tmp_path / "cut").write_bytes(recording.path.read_bytes()[:size])
        text = run("cephtrace", "replay", "--format=jsonl", tmp_path / "cut", status=3).stdout
        tids = {row["tid"] for row in parse_rows(cluster, text) if row.get("kind") == "op_w"}
        missing = next(entry for entry in client.log() if entry["tid"] not in tids)
        costs_us.append(moment_us - missing["after_us"])
    assert statistics.median(costs_us) <= 1_000_000
    assert not recording.info()["damaged_places"] and recording.rows()


def test_a_tracer_that_is_killed_at_any_moment_does_no_harm(cluster, connect, own_libraries):
    """The moments span its start, the probes' arrival and their removal."""
    client, dice = connect(env=own_libraries, debug_ms=0), random.Random(1)
    osds = [cluster.osd_pid(osd).lab for osd in range(3)]
    pids = ",".join(map(str, [client.pid, *osds]))
    client.ask("start_flood", pool="rbd")
    began = time.monotonic()
    with Tracer(cluster, "cephtrace", "record", "-p", pids, "-t0.1", "-o/dev/null") as whole:
        whole.wait()
    lifetime = time.monotonic() - began
    for _ in range(15):
        with Program(cluster, "cephtrace", "record", "-p", pids, "-t0.1", "-o/dev/null"):
            time.sleep(dice.uniform(0, lifetime))

    assert client.ask("end_flood") == [-2]
    assert [cluster.osd_pid(osd).lab for osd in range(3)] == osds
    wait_until(lambda: not patched_bytes(client.process.host_pid), "the breakpoints to go")


def test_memory_is_flat_with_a_million_stuck_ops(cluster, connect, pause, cleanup):
    """One tracer writes a file, one is a flight recorder, and one prints text."""
    client = connect(debug_ms=0, objecter_inflight_ops=0, objecter_inflight_op_bytes=0)
    pause(client)
    recording = cleanup.enter_context(Recording(cluster, "-p", client.pid))
    tracers = [recording, *(cleanup.enter_context(Tracer(
        cluster, "cephtrace", "record", "-p", client.pid, *arguments)) for arguments in (
        ["--keep-last=1h", "--trigger=1h", "-o", scratch(cluster)], []))]
    for _ in range(100):
        client.ask("stall", count=10_000)
    recording.wait_until(lambda: recording.info()["rows"] + recording.info()["lost"] >= 1_000_000,
                         "every op")
    peaks = [peak_kib(tracer.process.host_pid) / 1024 for tracer in tracers]
    info = recording.stop(status=None).info()
    client.kill()

    print("peaks in MiB:", peaks)
    assert max(peaks) <= 64
    assert info["rows"] + info["lost"] == 1_000_000 and "done" not in info["states"]
