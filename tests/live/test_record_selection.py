"""The three ways to attach: the whole host, some processes, or a command."""

import os
import shlex
import signal

import pytest

from support.client import PIPES, WORKLOAD, Client
from support.client_truth import assert_has, assert_rows_match_log, now_us, placement, rows_of
from support.libraries import LIBRARIES, patched_bytes
from support.message_log import microseconds
from support.tracing import Recording


@pytest.mark.every_release
def test_whole_host_has_a_later_process_from_its_first_op(cluster, monitor, connect):
    earlier = connect()
    with Recording(cluster) as recording:
        later = connect()
        for client in (later, earlier):
            client.write("host")
            client.read("host")
        log = later.log()
        later.quit()
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, earlier, rows)
    assert_rows_match_log(monitor, later, rows, log)
    assert recording.info()["events"] == []
    assert "warning" not in recording.stderr


def test_whole_host_finds_new_files_and_records_the_gap(cluster, monitor, connect, own_libraries):
    with Recording(cluster) as recording:
        started_us = now_us()
        client = connect(env=own_libraries)
        connected_us = now_us()
        recording.wait_until(lambda: recording.stderr.count("now also tracing") == len(LIBRARIES),
                             "a rescan")
        client.write("found later")
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, client, rows)
    gaps = recording.events("gap")
    assert [(gap["event"], gap["pid"]) for gap in gaps] == [("gap", client.pid)] * len(LIBRARIES)
    for gap in gaps:
        assert microseconds(gap["time"]) < connected_us
        assert microseconds(gap["time"]) + gap["amount"] > started_us


def test_pid_leaves_other_clients_out_and_unpatched(cluster, monitor, connect, own_libraries):
    chosen, also_chosen, other = (connect(env=own_libraries) for _ in range(3))
    with Recording(cluster, "-p", f"{chosen.pid},{also_chosen.pid}") as recording:
        latecomer = connect(env=own_libraries)
        for client in (chosen, other, also_chosen, latecomer):
            client.write("by pid")
        assert patched_bytes(chosen.process.host_pid) > 0
        assert [patched_bytes(client.process.host_pid) for client in (other, latecomer)] == [0, 0]
        rows = recording.stop().rows()

    assert len(rows) == 2
    assert_rows_match_log(monitor, chosen, rows)
    assert_rows_match_log(monitor, also_chosen, rows)
    assert patched_bytes(chosen.process.host_pid) == 0


def test_killed_tracer_leaves_the_client_unharmed(cluster, connect, own_libraries):
    client = connect(env=own_libraries)
    with Recording(cluster, "-p", client.pid) as recording:
        assert patched_bytes(client.process.host_pid) > 0
        recording.stop(signal.SIGKILL, -signal.SIGKILL)
    client.write("survivor")

    assert patched_bytes(client.process.host_pid) == 0
    assert client.log()[0]["result"] == 0


def test_pid_from_the_host_into_a_container(cluster, monitor, client):
    with Recording(cluster, "-p", client.process.host_pid, on_host=True) as recording:
        client.write("from outside")
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, client, rows, pid=client.process.host_pid,
                          host=os.uname().nodename)


@pytest.mark.every_release
def test_osd_as_a_client_of_other_osds(cluster, monitor, client):
    """To copy an object, the primary of the copy reads the original."""
    client.write("original")
    copies = {placement(monitor, "rbd", f"copy{i}")["osd"]: f"copy{i}" for i in range(30)}
    with Recording(cluster, "--osd", 1) as recording:
        for osd in (0, 1):
            cluster.output(["rados", "-p", "rbd", "cp", "original", copies[osd]])
        row, = recording.stop().rows("--type", "client_op")

    assert_has(row, pid=cluster.osd_pid(1).lab, comm="ceph-osd", entity="osd", client=1,
               object="original", ops=[{"op": "copy-get"}], write=False, state="done", result=0,
               **placement(monitor, "rbd", "original"))


@pytest.mark.every_release
def test_command_is_traced_from_its_first_op_to_its_end(cluster, monitor, connect):
    stranger = connect()
    with Recording(cluster, "--", *WORKLOAD, **PIPES) as recording:
        command = Client(cluster, recording.process)
        for client in (command, stranger, command):
            client.write("command")
        log = command.log()
        command.quit()
        rows = recording.wait().rows()

    assert rows == rows_of(command, rows)
    assert_rows_match_log(monitor, command, rows, log)


def test_command_keeps_its_descendants(cluster, connect):
    """The last is an orphan by the time that it runs."""
    put = "rados -p rbd put {} /etc/hosts".format
    script = f"""{put("child")}; sh -c {shlex.quote(put("grandchild") + "; true")}
                 mkfifo /tmp/go /tmp/done
                 ( (cat /tmp/go; {put("orphan")}; : >/tmp/done) & )
                 : >/tmp/go; cat /tmp/done; read nothing"""
    stranger = connect()
    with Recording(cluster, "--", "sh", "-c", script, stdin=PIPES["stdin"]) as recording:
        stranger.write("stranger")
        cluster.output(put("later-stranger").split())
        recording.process.communicate(b"\n")
        rows = recording.wait().rows()

    assert [row["object"] for row in rows] == ["child", "grandchild", "orphan"]
    assert [row["comm"] for row in rows] == ["rados"] * 3
    assert len({row["pid"] for row in rows}) == 3


def test_command_that_fails_is_reported(cluster):
    with Recording(cluster, "--", "rados", "-p", "rbd", "stat", "not there") as recording:
        row, = recording.wait().rows()

    assert_has(row, object="not there", result=-2)
    assert "the command exited with status 1" in recording.stderr


def test_command_is_ended_with_the_recording(cluster):
    with Recording(cluster, "--", *WORKLOAD, **PIPES) as recording:
        command = Client(cluster, recording.process)
        command.write("interrupted")
        assert len(recording.stop(signal.SIGTERM).rows()) == 1

    assert not cluster.host_path(f"/proc/{command.pid}").exists()
