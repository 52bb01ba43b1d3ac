"""Ops of librados clients that were stuck before the recording, and the client's own throttle."""

import contextlib
import json
import re
import subprocess
from pathlib import Path

import pytest

from cluster import wait_until
from support.client import extent
from support.client_truth import (assert_between, assert_has, expected_row, now_us, placement,
                                  rows_of, start_us)
from support.edited_profiles import EditedProfile, folder_of
from support.message_log import microseconds
from support.stopping import stopped_osd
from support.tracing import Recording, inside, scratch

WRITE = extent("write", 0, 4096)
# Ceph stamps a sending by a clock that moves in ticks.
TICK_US = 20_000
QUICK = {"objecter_tick_interval": 0.3}
UNSEEN = "stuck before the recording are unseen"


def open_ops(cluster, socket):
    """What objecter_requests says, by the keys of a row, and each op's last sending."""
    before_us = now_us()
    ops = json.loads(cluster.output(["ceph", "--admin-daemon", socket, "objecter_requests"]))["ops"]
    after_us = now_us()
    return {op["tid"]: ({"object": op["object_id"], "attempts": op["attempts"],
                         "osd": None if op["osd"] < 0 else op["osd"]},
                        [text.split()[0] for text in op["osd_ops"]],
                        [moment_us - op["age"] * 1e6 for moment_us in (before_us, after_us)])
            for op in ops}


def assert_rows_match(rows, listed):
    assert sorted(row["tid"] for row in rows) == sorted(listed)
    for row in rows:
        expected, ops, (earliest_us, latest_us) = listed[row["tid"]]
        assert_has(row, state="in_flight", **expected)
        assert [op["op"] for op in row["ops"]] == ops
        assert (row["time"] is not None) == (row["attempts"] == 1)
        since_us = microseconds(row["time"] or row["seen_at"])
        assert_between(since_us + 1_000_000, since_us + row["latency_us"], now_us())
        if row["attempts"]:
            assert_between(earliest_us - TICK_US, since_us, latest_us + TICK_US)


def socket_for(cluster):
    return inside(cluster, scratch(cluster, ".asok"))


@pytest.mark.every_release
def test_a_silent_client_shows_its_ops(cluster, monitor, connect, homeless_pool, pause):
    """One op is sent once, one is sent twice, one has no OSD, and one is paused."""
    socket = socket_for(cluster)
    client = connect(admin_socket=socket, **QUICK)
    osd = placement(monitor, "rbd", "hung")["osd"]
    with contextlib.ExitStack() as stopped:
        stopped.enter_context(stopped_osd(cluster, osd))
        client.submit("hung", "setxattr", WRITE, write=True)
        pause(client)
        monitor.ceph("osd unpause")
        client.ask("update_map")
        client.submit("hung", extent("writefull", 0, 512), write=True)
        client.submit("homeless", WRITE, write=True, pool=homeless_pool)
        pause(client)
        client.submit("paused", "stat", write=False)
        listed = open_ops(cluster, socket)
        with Recording(cluster, "-p", client.pid) as recording:
            rows = sorted(recording.wait_for_rows(4, "--in-flight"), key=lambda row: row["tid"])
            assert [row["attempts"] for row in rows] == [2, 1, 0, 0]
            assert_rows_match(rows, listed)
            for row, entry in zip(rows, client.log()):
                assert_has(row, **{**expected_row(monitor, client, entry),
                                   "attempts": row["attempts"]})
            recording.wait_for_rows(1, "--type=host_sample", "-p", client.pid)
            assert "had waited for at least" in " ".join(recording.read("report").split())
            released_us = now_us()
            stopped.close()
            monitor.ceph("osd pool set", pool=homeless_pool, var="crush_rule",
                         val="replicated_rule")
            monitor.ceph("osd unpause")
            client.wait()
            rows = sorted(recording.stop().rows(), key=lambda row: row["tid"])

    log = client.log()
    assert [(row["tid"], row["state"], row["result"]) for row in rows] == [
        (entry["tid"], "done", entry["result"]) for entry in log]
    assert [row["time"] is None for row in rows] == [True, False, True, True]
    assert_between(log[1]["before_us"] - TICK_US, start_us(rows[1]), log[1]["submitted_us"])
    for row, entry in zip(rows, log):
        since_us = microseconds(row["time"] or row["seen_at"])
        assert_between(released_us, since_us + row["latency_us"], entry["after_us"])
    assert [target["pid"] for target in recording.info()["targets"]] == [client.pid]
    assert not recording.events("unpolled", "failed_check")


@pytest.mark.every_release
def test_a_client_that_was_told_to_back_off_gets_its_cause(cluster, monitor, connect, new_pool):
    """Four copies are needed on three OSDs, so the PG peers and never becomes active."""
    pool = new_pool(pool_type="replicated")
    cluster.wait_clean(pool)
    for name in ("size", "min_size"):
        monitor.ceph("osd pool set", pool=pool, var=name, val="4")
    client, place = connect(**QUICK), placement(monitor, pool, "hung")
    client.ask("update_map")
    client.submit("hung", WRITE, write=True, pool=pool)
    with Recording(cluster, "-p", client.pid) as recording:
        samples = recording.wait_for_rows(4, "--type=host_sample")
        found = json.loads(recording.stop().read("report", "--format=json"))
    assert samples[-1]["backoffs"] == [{"osd": place["osd"], "pg": place["pg"]}]
    assert [(cause["cause"], cause["osds"], cause["pg"]) for cause in found["causes"]] == [
        ("pg_unavailable", [place["osd"]], place["pg"])]


def test_each_connection_of_a_process_is_found(cluster, monitor, connect):
    """Its clock is that of another time namespace, and one connection is closed under its op."""
    client = connect(launcher=["unshare", "--time", "--monotonic=1000000"], **QUICK)
    with stopped_osd(cluster, placement(monitor, "rbd", "hung")["osd"]):
        first = client.identity["client"]
        client.submit("hung", WRITE, write=True)
        second = client.ask("connect_again")
        client.submit("hung", WRITE, write=True)
        with Recording(cluster, "-p", client.pid) as recording:
            recording.wait_for_rows(2, "--in-flight")
            client.ask("disconnect")
            rows = recording.stop().rows()

    assert [(row["client"], row["state"]) for row in rows] == [(first, "in_flight"),
                                                               (second, "unknown_end")]
    for row, entry in zip(rows, client.log()):
        assert_between(entry["before_us"] - TICK_US, start_us(row), entry["submitted_us"])


def test_any_hit_shows_the_ops_without_a_tick(cluster, connect, homeless_pool):
    """A shutdown passes no probe for an op without an OSD, so only polling can see it go."""
    client = connect(objecter_tick_interval=1000)
    client.submit("homeless", WRITE, write=True, pool=homeless_pool)
    with Recording(cluster, "-p", client.pid) as silent:
        assert not silent.stop().rows()
    assert UNSEEN in silent.read("report") and "not seen to tick" in silent.stderr

    with Recording(cluster, "-p", client.pid) as recording:
        client.ask("start_flood", pool="rbd")
        recording.wait_for_rows(1, "--in-flight", "--object=homeless")
        client.ask("end_flood")
        assert UNSEEN not in recording.read("report")
        client.ask("disconnect")
        recording.wait_until(lambda: not recording.rows("--in-flight"), "the op to be given up")
        rows = rows_of(client, recording.stop().rows())

    assert len({row["tid"] for row in rows}) == len(rows)
    assert [(row["object"], row["state"]) for row in rows if row["state"] != "done"] == [
        ("homeless", "unknown_end")]
    assert not recording.events("unpolled", "failed_check")


def new_image(cluster, name):
    """Returns the name of its one object, and a command that keeps 16 writes to it in flight."""
    cluster.output(["rbd", "create", name, "--size=4M", "--image-feature=layering"])
    info = json.loads(cluster.output(["rbd", "info", "--format=json", name]))
    return f"{info['block_name_prefix']}.{0:016}", [
        "fio", "--name=job", "--thread", "--ioengine=rbd", "--pool=rbd", f"--rbdname={name}",
        "--rw=randwrite", "--iodepth=16", "--time_based", "--runtime=600"]


@contextlib.contextmanager
def running(cluster, command, **config):
    arguments = " ".join(f"--{key}={value}" for key, value in config.items())
    with cluster.popen(command, env={"CEPH_ARGS": arguments}, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_hung_image_whose_librbd_only_submits(cluster, monitor):
    """As with LTO, the tick and the lists are in other files than the one that starts the ops."""
    half = EditedProfile(cluster, "librbd")
    half.data["probes"] = [half.probe("client.start"), half.probe("client.finish")]
    del half.data["lists"]
    (name, fio), socket = new_image(cluster, "hung"), socket_for(cluster)
    with running(cluster, fio, admin_socket=socket, rbd_cache="false", rbd_io_scheduler="none",
                 objecter_inject_no_watch_ping="true", **QUICK) as guest:
        wait_until(lambda: cluster.run(["rados", "-p", "rbd", "stat", name],
                                       capture_output=True).returncode == 0, "a write")
        with stopped_osd(cluster, placement(monitor, "rbd", name)["osd"]):
            wait_until(lambda: len(tids := open_ops(cluster, socket).keys()) == 16
                       and tids == open_ops(cluster, socket).keys(), "the image to hang")
            with Recording(cluster, "-p", guest.lab_pid, "--profiles",
                           folder_of(cluster, half)) as recording:
                assert_rows_match(recording.wait_for_rows(16), open_ops(cluster, socket))
                assert not recording.stop().events("unpolled")


def test_an_old_profile_leaves_them_unseen(cluster, connect, pause):
    profiles = [EditedProfile(cluster, name) for name in ("librados", "libceph-common")]
    for profile in profiles:
        profile.data["format"] = "cephtrace-profile/1"
        profile.data["probes"].remove(profile.probe("client.tick"))
        del profile.data["lists"]
    client = connect(**QUICK)
    pause(client)
    client.submit("paused", WRITE, write=True)
    with Recording(cluster, "-p", client.pid, "--profiles",
                   folder_of(cluster, *profiles)) as recording:
        assert not recording.stop().rows()
    assert re.search(rf"{UNSEEN} .*the profile lacks", " ".join(recording.read("report").split()))


def throttle_of(cluster, command, **config):
    """The two limits of COMMAND, and the share of its time in which each held writes back."""
    def is_connected():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return any(name.read_text() == "ms_dispatch\n"
                       for name in Path(f"/proc/{writer.host_pid}/task").glob("*/comm"))

    def two_samples():
        rows = [row for row in recording.rows("--type=host_sample")
                if start_us(row) > first_us and "inflight_ops_wait_us" in row["measures"]]
        return len(rows) >= 2 and rows

    with running(cluster, command, **config) as writer:
        wait_until(is_connected, "a connection")
        with Recording(cluster, "-p", writer.lab_pid) as recording:
            first = recording.wait_for_rows(1, "--op=write,writefull")[0]
            first_us = microseconds(first["time"] or first["seen_at"])
            rows = recording.wait_until(two_samples, "samples")
    total_us = sum(row["period_us"] for row in rows)
    return ([rows[-1]["measures"][f"objecter_inflight_{what}"] for what in ("ops", "op_bytes")],
            [sum(row["measures"][f"inflight_{what}_wait_us"] for row in rows) / total_us
             for what in ("ops", "op_bytes")])


def bench(depth):
    return ["rados", "-p", "rbd", "bench", 600, "write", "-b", 4096, "-t", depth]


@pytest.mark.every_release
def test_the_limit_on_ops_holds_back_librbd(cluster):
    _, fio = new_image(cluster, "throttled")
    limits, (ops, size) = throttle_of(cluster, fio, objecter_inflight_ops=1, rbd_cache="false")
    assert limits == [1, 100 << 20] and ops > 0.5 and size == 0


@pytest.mark.every_release
def test_the_limit_on_bytes_holds_back_rados_bench(cluster):
    limits, (ops, size) = throttle_of(cluster, bench(16), objecter_inflight_op_bytes=8192)
    assert limits == [1024, 8192] and ops == 0 and size > 0.5


def test_a_queue_as_deep_as_the_limit_is_not_held_back(cluster):
    assert throttle_of(cluster, bench(4), objecter_inflight_ops=4) == ([4, 100 << 20], [0, 0])
