"""Processes that start, fork, load Ceph late, restart and exit during a recording."""

import contextlib
import os
import signal
from pathlib import Path

from support.client import PIPES
from support.client_truth import assert_between, assert_has, assert_rows_match_log, now_us, start_us
from support.libraries import patched_bytes
from support.osd_history import wait_idle
from support.tracing import TIMEOUT_S, Recording, binary, copy_profiles, inside, scratch

KINDS = ("start", "fork", "restart", "load", "exit")
TICK_US = 10_000
# It has loaded Ceph, but has no hit until its input ends.
WAITING_CLIENT = """if True:
    import os, rados, sys
    print(os.getpid(), flush=True)
    sys.stdin.read()
    with rados.Rados(conffile="") as cluster, cluster.open_ioctx("rbd") as pool:
        pool.write_full("after a wait", b"data")"""


def events_of(recording, pid):
    return [event for event in recording.events(*KINDS) if event["pid"] == pid]


def wait_for_events(recording, pid, *kinds):
    recording.wait_until(lambda: kinds[-1] in [event["event"] for event in events_of(recording, pid)
                                               ], f"{kinds[-1]} of {pid}")
    # A scan may have met it before it had loaded its libraries.
    events = [event for event in events_of(recording, pid)
              if event["event"] != "load" or "load" in kinds]
    assert tuple(event["event"] for event in events) == kinds
    return events


def open_if_read(fifo):
    with contextlib.suppress(OSError):
        return open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "wb")


def test_start_fork_and_exit(cluster, monitor, connect):
    with Recording(cluster) as recording:
        before_us = now_us()
        client = connect()
        started_us = now_us()
        client.write("before the fork")
        child = client.ask("fork")
        fork, = wait_for_events(recording, child, "fork")
        ending_us = now_us()
        client.ask("end_child", pid=child)
        ended_us = now_us()
        _, end = wait_for_events(recording, child, "fork", "exit")
        client.write("after the fork")
        log = client.log()
        client.quit()
        start, _ = wait_for_events(recording, client.pid, "start", "exit")
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, client, rows, log)
    assert_has(start, detail=client.identity["comm"])
    assert_has(fork, detail=client.identity["comm"], amount=client.pid)
    assert_between(before_us - TICK_US, start_us(start), started_us)
    assert_between(started_us - TICK_US, start_us(fork), ending_us)
    assert_between(ending_us, start_us(end), ended_us)
    assert events_of(recording, monitor.pid) == events_of(recording, cluster.osd_pid(0).lab) == []


def test_a_short_process_has_its_events(cluster):
    with Recording(cluster, "--", "rados", "-p", "rbd", "put", "short", "/etc/hosts") as recording:
        row, = recording.wait().rows()

    start, end = wait_for_events(recording, row["pid"], "start", "exit")
    assert start_us(start) <= start_us(row) <= start_us(end) and end["detail"] == "rados"


def test_a_process_that_ends_during_the_scan_that_finds_it(cluster, cleanup):
    """The scan is held at a later process, whose file in /proc is a FIFO."""
    def start_waiting():
        process = cleanup.enter_context(cluster.popen(["python3", "-c", WAITING_CLIENT], **PIPES))
        cleanup.callback(process.kill)
        return process, int(process.stdout.readline())

    fifo = scratch(cluster)
    os.mkfifo(fifo)
    with Recording(cluster) as recording:
        recording.process.send_signal(signal.SIGSTOP)
        (client, pid), (_, later_pid) = start_waiting(), start_waiting()
        cluster.output(["mount", "--bind", inside(cluster, fifo), f"/proc/{later_pid}/stat"])
        recording.process.send_signal(signal.SIGCONT)
        with recording.wait_until(lambda: open_if_read(fifo), "a scan"):
            cluster.output(["umount", "--lazy", f"/proc/{later_pid}/stat"])
            client.communicate(timeout=TIMEOUT_S)
            ended_us = now_us()
        _, end = wait_for_events(recording, pid, "start", "exit")
        row, = recording.stop().rows("--pid", pid)

    assert row["comm"] == end["detail"] == "python3"
    assert_between(start_us(row), start_us(end), ended_us)


def test_a_child_of_a_chosen_process_is_unharmed(cluster, connect, own_libraries):
    client = connect(env=own_libraries)
    with Recording(cluster, "-p", client.pid) as recording:
        child = client.ask("fork")
        recording.stop(signal.SIGKILL, -signal.SIGKILL)

    assert patched_bytes(next(pid.host for pid in cluster.sandbox.pids() if pid.lab == child)) == 0


def test_an_osd_is_followed_through_restarts(cluster, monitor, client, restart):
    def open_files():
        targets = []
        for link in Path(f"/proc/{recording.process.host_pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                targets.append(os.readlink(link))
        return targets

    def descriptors():
        """Without the sampler's, which follow the number of threads."""
        return sum(not name.startswith(("/proc/", "/sys/", "socket:")) for name in open_files())

    def samples_an_old_osd():
        return any(name.startswith(f"/proc/{pid}/") for name in open_files() for pid in pids[:-1])

    pids = [cluster.osd_pid(1).lab]
    with Recording(cluster, "--osd", 1, "--source", "osd") as recording:
        at_first = descriptors()
        for count in (1, 2):
            restart(1)
            pids.append(cluster.osd_pid(1).lab)
            recording.wait_until(lambda: recording.stderr.count("now also") == count, "the OSD")
            cluster.wait_clean()
            client.ask("update_map")
            client.write(f"restart {count}")
            wait_idle(cluster)
        recording.wait_until(lambda: descriptors() == at_first, "the old probes to be removed")
        recording.wait_until(lambda: not samples_an_old_osd(), "the old files to be closed")
        rows = recording.stop().rows("--client", client.identity["client"])

    assert [(row["tid"], row["pid"]) for row in rows] == [(1, pids[1]), (2, pids[2])]
    events = recording.events("restart", "exit")
    assert sorted((event["pid"], event["event"], event.get("amount")) for event in events) == [
        (pids[0], "exit", None), (pids[1], "exit", None), (pids[1], "restart", pids[0]),
        (pids[2], "restart", pids[1])]
    assert {event["detail"] for event in events} == {"osd.1"}
    text = recording.read("replay", "--events")
    assert f" restart pid={pids[1]} earlier={pids[0]} osd.1 fsid={cluster.fsid}\n" in text


def test_wait_starts_before_the_osd_does(cluster, restart):
    cluster.kill_osd(2)
    with Recording(cluster, "--osd", 2, "--wait") as recording:
        restart(2)
        start, = wait_for_events(recording, cluster.osd_pid(2).lab, "start")
        recording.stop()

    assert_has(start, detail="osd.2", amount=1)
    assert "nothing yet" in recording.stderr and "now also tracing" in recording.stderr


def test_a_file_that_comes_too_late_is_named_and_no_op_seems_stuck(cluster, client, pause):
    librbd = str(binary(cluster, "librbd").path)
    with Recording(cluster, "-p", client.pid) as recording:
        client.ask("load", library=librbd)
        recording.wait_until(lambda: "has since loaded" in recording.stderr, "the warning")
        pause(client)
        client.submit("doubtful", "create", write=True)
        row, = recording.wait_for_rows(1)
        recording.stop(status=3)

    assert row["state"] == "unknown_end" and "--wait" in recording.stderr
    assert_has(*recording.info()["events"], event="unprobed", pid=client.pid, detail=librbd)


def test_a_wrong_profile_that_is_needed_later_does_not_end_it(cluster, monitor, client):
    folder, librbd = copy_profiles(cluster, "librbd"), str(binary(cluster, "librbd").path)
    with open(next(folder.iterdir()), "a") as profile:
        profile.write("colour: red\n")
    with Recording(cluster, "-p", client.pid, "--wait", "--profiles", folder) as recording:
        client.ask("load", library=librbd)
        recording.wait_until(lambda: "colour" in recording.stderr, "the warning")
        client.write("goes on")
        rows = recording.stop(status=3).rows()

    assert_rows_match_log(monitor, client, rows)
    assert_has(*recording.info()["events"], event="unprobed", pid=client.pid, detail=librbd)
