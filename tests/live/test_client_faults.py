"""Ops that are held back, resent, or never answered."""

import errno
import signal

import pytest

from cluster import wait_until
from support.client import extent
from support.client_truth import (answered_requests, assert_between, assert_has,
                                  assert_rows_match_log, assert_spans, end_us, expected_row,
                                  now_us, placement, rows_of, start_us)
from support.message_log import microseconds
from support.tracing import Recording, Tracer, parse_rows

pytestmark = pytest.mark.every_release

WRITE = extent("write", 0, 4096)
# Ceph's timers run on a clock that moves in ticks.
TICK_US = 20_000


@pytest.fixture
def frozen_osd(cluster, monitor, cleanup):
    """The primary of the object "resent", stopped. It is restarted if the test kills it."""
    osd = placement(monitor, "rbd", "resent")["osd"]

    def restore():
        if cluster.daemon(f"osd.{osd}").is_running():
            cluster.signal_osd(osd, signal.SIGCONT)
        else:
            cluster.start_osd(osd)
        wait_until(lambda: monitor.ceph("osd stat")["num_up_osds"] == 3, f"osd.{osd} to be up")
        cluster.wait_clean("rbd")

    cleanup.callback(restore)
    cluster.signal_osd(osd, signal.SIGSTOP)
    return osd


def assert_stuck(monitor, client, recording, **differences):
    """The client's ops are all in flight in the file, which may still be growing."""
    rows = recording.wait_for_rows(len(client.log()), "--in-flight")
    assert_rows_match_log(monitor, client, rows, **differences)
    for row in rows:
        assert_between(start_us(row) + 1_000_000, end_us(row), now_us())


def test_paused_ops_are_in_flight_and_then_done(cluster, monitor, client, pause):
    pause(client)
    with (Recording(cluster, "-p", client.pid) as recording,
          Recording(cluster, "-p", client.pid) as killed,
          Tracer(cluster, "cephtrace", "record", "-p", client.pid, "--format", "jsonl") as live):
        client.submit("paused", WRITE, write=True)
        client.submit("paused", "stat", write=False)
        assert_stuck(monitor, client, recording, attempts=0)
        killed.wait_for_rows(2)
        assert_stuck(monitor, client, killed.stop(signal.SIGKILL, -signal.SIGKILL), attempts=0)
        released_us = now_us()
        monitor.ceph("osd unpause")
        client.wait()
        rows = recording.stop().rows()
        live_rows = parse_rows(cluster, live.stop().stdout)

    assert_rows_match_log(monitor, client, rows)
    assert all(end_us(row) > released_us for row in rows)
    assert not killed.info()["complete"]
    *earlier, last = (row["state"] for row in live_rows if row["tid"] == 1)
    assert (set(earlier), last) == ({"in_flight"}, "done")


def test_op_without_a_primary(cluster, monitor, homeless_pool, client):
    with Recording(cluster, "-p", client.pid) as recording:
        client.submit("homeless", WRITE, write=True, pool=homeless_pool)
        assert_stuck(monitor, client, recording, attempts=0, osd=None, acting=[])
        monitor.ceph("osd pool set", pool=homeless_pool, var="crush_rule", val="replicated_rule")
        client.wait()
        row, = recording.stop().rows()

    request, = answered_requests(client.messages, [row]).values()
    assert_rows_match_log(monitor, client, [row], attempts=len(request.sent_us))
    assert_spans(row, request)


def test_op_from_before_the_recording_has_no_start(cluster, monitor, client, pause):
    pause(client)
    client.submit("early", WRITE, write=True)
    recorded_us = now_us()
    with Recording(cluster, "-p", client.pid) as recording:
        monitor.ceph("osd unpause")
        client.wait()
        client.read("early")
        early, late = recording.stop().rows()

    first, second = client.log()
    assert_has(early, time=None, **expected_row(monitor, client, first))
    seen_us = microseconds(early["seen_at"])
    assert_between(recorded_us, seen_us, first["after_us"])
    assert early["latency_us"] is None or 1e6 <= early["latency_us"] <= first["after_us"] - seen_us
    assert_rows_match_log(monitor, client, [late], [second])


@pytest.mark.parametrize("fate", ["marked down", "killed"])
def test_resent_op_is_one_row(cluster, monitor, client, frozen_osd, fate):
    with Recording(cluster, "-p", client.pid) as recording:
        client.submit("resent", WRITE, write=True)
        assert_stuck(monitor, client, recording, attempts=1, osd=frozen_osd)
        if fate == "killed":
            cluster.kill_osd(frozen_osd, mark_down=False)
        # The new primary would wait out the lease of an OSD that is only down, and the client
        # would not ask for a map until its op is overdue.
        monitor.ceph("osd down", ids=[str(frozen_osd)], definitely_dead=True)
        client.ask("update_map")
        client.wait()
        row, = recording.stop().rows()

    request, = answered_requests(client.messages, [row]).values()
    # When a connection breaks, the client first tries the same OSD again.
    assert len(request.sent_us) == 2 or fate == "killed" and len(request.sent_us) > 2
    assert_rows_match_log(monitor, client, [row], attempts=len(request.sent_us))
    assert_spans(row, request)
    assert frozen_osd not in row["acting"]


def test_timeout(cluster, monitor, connect, pause):
    client = connect(rados_osd_op_timeout=1)
    pause(client)
    with Recording(cluster, "-p", client.pid) as recording:
        client.write("too slow")
        client.ask("disconnect")  # the caller hears of a timeout before the op is finished
        row, = recording.stop().rows()

    entry, = client.log()
    assert entry["result"] == -errno.ETIMEDOUT == -110
    assert_has(row, **{**expected_row(monitor, client, entry), "attempts": 0})
    assert_between(entry["before_us"], start_us(row), entry["submitted_us"])
    assert_between(entry["before_us"] + 1_000_000 - TICK_US, end_us(row), now_us())


def test_deleted_pool_gives_no_result(cluster, monitor, homeless_pool, client):
    """The client makes up an error, and tells the probed function that all went well."""
    with Recording(cluster, "-p", client.pid) as recording:
        client.read("answered")
        client.submit("doomed", WRITE, write=True, pool=homeless_pool)
        deleted_us = now_us()
        monitor.ceph("osd pool delete", pool=homeless_pool, pool2=homeless_pool,
                     yes_i_really_really_mean_it=True)
        client.wait()
        client.ask("disconnect")
        _, row = recording.stop().rows()

    entry = client.log()[1]
    assert entry["result"] == -errno.ENOENT
    assert_has(row, object="doomed", pool=entry["pool"], state="done", result=None, attempts=0)
    assert_between(deleted_us, end_us(row), now_us())


@pytest.mark.parametrize("whole_host", [False, True], ids=["by pid", "whole host"])
def test_killed_client_leaves_unknown_ends(cluster, monitor, client, pause, whole_host):
    pause(client)
    with Recording(cluster, *([] if whole_host else ["-p", client.pid])) as recording:
        client.submit("orphan", WRITE, write=True)
        client.submit("orphan", "stat", write=False)
        recording.wait_for_rows(2, "--in-flight", "-p", client.pid)
        log = client.log()
        client.kill()
        dead_us = now_us()
        rows = (recording.stop() if whole_host else recording.wait()).rows()

    assert_rows_match_log(monitor, client, rows, log, state="unknown_end", attempts=0)
    assert all(end_us(row) <= dead_us for row in rows_of(client, rows))


def test_client_that_disconnects_leaves_unknown_ends(cluster, monitor, homeless_pool, client,
                                                     frozen_osd):
    """Ceph throws away the ops that are open, and the process lives on."""
    with Recording(cluster, "-p", client.pid) as recording:
        client.submit("resent", WRITE, write=True)
        client.submit("homeless", WRITE, write=True, pool=homeless_pool)
        client.ask("disconnect")
        gone_us = now_us()
        sent, unsent = recording.stop().rows()

    first, second = client.log()
    assert_rows_match_log(monitor, client, [sent], [first], state="unknown_end", attempts=1)
    assert_rows_match_log(monitor, client, [unsent], [second], state="unknown_end", attempts=0)
    assert end_us(sent) <= gone_us
