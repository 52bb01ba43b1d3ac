"""Requests that were stuck before the recording began, against dump_ops_in_flight."""

import contextlib
import errno
import json
import shutil

import pytest

from cluster import OSDS, wait_until
from support.client import extent
from support.client_truth import assert_between, assert_has, end_us, now_us, placement
from support.containers import refusing, with_capabilities
from support.edited_profiles import EditedProfile, folder_of
from support.osd_history import (OsdRecording, configured, dump, peering, row_key,
                                 wait_for_events, wait_idle)
from support.osd_truth import assert_adds_up, assert_arrival_matches, finished_rows
from support.stopping import stopped_osd, stopped_threads
from support.tracing import (Recording, copy_profiles, installed_without_profiles, profile_of,
                             run_program, scratch)

pytestmark = pytest.mark.usefixtures("pools", "history")

POOL = "size3"
WRITE, READ = extent("write", 0, 4096), extent("read", 0, 4096)
UNSEEN = "Ops that were stuck before the recording are unseen"


@pytest.fixture
def acting(cluster, monitor, client, pools):
    client.write("locked", pool=POOL)
    wait_idle(cluster)
    return placement(monitor, POOL, "any")["acting"]


def in_flight(cluster, *osds):
    return dump(cluster, "dump_ops_in_flight", osds)


def assert_are_stuck(rows, requests, since_us):
    assert (sorted((row["osd"], row["tid"]) for row in rows)
            == sorted((request.osd, request.facts["tid"]) for request in requests))
    for row in rows:
        request, = (request for request in requests
                    if (request.osd, request.facts["tid"]) == (row["osd"], row["tid"]))
        assert_has(row, state="in_flight", result=None, **request.facts)
        assert_arrival_matches(row, request)
        assert_adds_up(row)
        assert_between(since_us, end_us(row), now_us())


def summary(rows):
    return sorted((row["tid"], row["kind"], row["object"], row["stage"]) for row in rows)


def gaps_of(recording):
    return " ".join(recording.read("report", "--verbose").split())


@pytest.mark.every_release
def test_behind_a_stopped_replica_and_in_a_stopped_primary(cluster, client, acting):
    primary, stalled, stopped = acting
    with contextlib.ExitStack() as recordings:
        with stopped_osd(cluster, stopped), stopped_threads(cluster, stalled, "bstore_kv_sync"):
            client.submit("locked", WRITE, write=True, pool=POOL)
            client.submit("locked", READ, write=False, pool=POOL)
            wait_for_events(cluster, primary, client, 2, "op_commit")
            wait_for_events(cluster, primary, client, 3, "waiting for rw locks")
            wait_until(lambda: any(request.times("started")
                                   for request in in_flight(cluster, stalled)), "the replica")
            requests = in_flight(cluster, primary, stalled)
            with stopped_osd(cluster, primary):
                asked_us = now_us()
                recording = recordings.enter_context(OsdRecording(cluster))
                stuck = recording.wait_for_rows(3, "--in-flight")
        client.wait()
        rows = finished_rows(recording, may_be_unknown=("store",))

    assert_are_stuck(stuck, requests, asked_us)
    assert summary(stuck) == [(2, "op_w", "locked", "peer_wait"), (2, "subop_w", "locked", "store"),
                              (3, "op_r", "locked", "waiting for rw locks")]
    read, = (row for row in stuck if row["tid"] == 3)
    assert [delay["reason"] for delay in read["delays"]] == ["waiting for rw locks"]
    # Each has been replaced by its final row. The stopped replica's request began afterwards.
    assert sorted(map(row_key, stuck)) == sorted(row_key(row) for row in rows
                                                 if row["osd"] != stopped)
    assert UNSEEN not in gaps_of(recording)


@pytest.mark.every_release
def test_on_a_pg_that_is_not_active(cluster, monitor, client, acting):
    """There are more of them than a tick reads again."""
    count = 300
    with (configured(cluster, osd_client_message_cap=1000),
          peering(cluster, monitor, POOL, acting) as begin):
        begin()
        for number in range(count):
            client.submit(f"absent {number}", READ, write=False, pool=POOL)
        wait_for_events(cluster, acting[0], client, count + 1, "waiting for peered")
        requests, asked_us = in_flight(cluster, acting[0]), now_us()
        with OsdRecording(cluster, "--min-latency", "1ms") as recording:
            recording.wait_for_rows(count, "--in-flight")
            stuck = recording.stop().rows("--in-flight")
        report = json.loads(recording.read("report", "--format", "json"))
    client.wait()
    cluster.wait_clean(POOL)

    assert len(stuck) == report["coverage"]["stuck"] == count
    assert_are_stuck(stuck, requests, asked_us)
    assert {row["stage"] for row in stuck} == {"waiting for peered"}


def test_in_an_osd_that_is_attached_later(cluster, client, acting):
    program, folder = installed_without_profiles(cluster) / "cephtrace", scratch(cluster)
    copy_profiles(cluster, "librados", "libceph-common", folder=folder)
    with stopped_osd(cluster, acting[2]):
        client.submit("locked", WRITE, write=True, pool=POOL)
        wait_for_events(cluster, acting[0], client, 2, "op_commit")
        wait_for_events(cluster, acting[0], client, 2, "sub_op_commit_rec")
        with Recording(cluster, "--osd", acting[0], "--source", "osd", "--wait", "--profiles",
                       folder, program=program) as recording:
            requests, asked_us = in_flight(cluster, acting[0]), now_us()
            shutil.copy(profile_of(cluster, "ceph-osd"), folder)
            recording.wait_for_rows(1, "--in-flight")
            stuck = recording.stop(status=3).rows("--in-flight")
    client.wait()

    assert_are_stuck(stuck, requests, asked_us)
    assert summary(stuck) == [(2, "op_w", "locked", "peer_wait")]


@pytest.mark.parametrize("lack, words", [
    ("list", "make it again with this version's cephtrace-symgen"),
    ("tracker", "set osd_enable_op_tracker=true"),
    ("group", "the probe group in_flight is off"),
    ("capability", "record with CAP_SYS_PTRACE"),
])
def test_where_they_are_unseen_the_report_says_so(cluster, configure, lack, words):
    options, launcher = [], ()
    if lack == "list":
        profile = EditedProfile(cluster, "ceph-osd")
        del profile.data["lists"]
        profile.data["format"] = "cephtrace-profile/1"
        options = ["--profiles", folder_of(cluster, profile)]
        assert "lacks the list of open ops" in " ".join(
            run_program(cluster, "cephtrace", "doctor", *options).stdout.split())
    elif lack == "tracker":
        configure(osd_enable_op_tracker="false")
    elif lack == "group":
        options = ["--groups=-in_flight"]
    else:
        launcher = refusing("process_vm_readv", errno.EPERM)
    with OsdRecording(cluster, *options, launcher=launcher) as recording:
        events = recording.stop().events("unpolled")

    assert sorted(event["pid"] for event in events) == sorted(
        cluster.osd_pid(osd).lab for osd in OSDS)
    assert recording.stderr.count(words) == (lack != "group")
    text = gaps_of(recording)
    assert UNSEEN in text and words in text
    assert all(f"osd.{osd} (process {cluster.osd_pid(osd).lab})" in text for osd in OSDS)


def test_the_whole_host_without_the_capability(cluster):
    launcher = with_capabilities("bpf", "perfmon", "sys_admin", "dac_override")
    with Recording(cluster, "--source", "osd", "--wait", launcher=launcher,
                   program=installed_without_profiles(cluster) / "cephtrace") as recording:
        recording.stop(status=None)
    assert f"{UNSEEN} in other users' processes on lab: the memory" in gaps_of(recording)
