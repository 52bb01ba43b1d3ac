"""The group `mds_daemon`, against a libcephfs client's calls and the MDS's history."""

import errno
import fcntl

import pytest

from cluster import FILE_SYSTEM, wait_until
from support.cephfs import Mount, mds_history
from support.client_truth import assert_between, assert_has, end_us, now_us, start_us
from support.spans import spans
from support.tracing import Recording

pytestmark = pytest.mark.every_release
ROOT_INODE = 1


@pytest.fixture(scope="module")
def ranks(cluster, monitor):
    """The two daemons of a file system, by rank."""
    monitor.ceph("config set", who="mds", name="mds_op_history_size", value="10000")
    cluster.start_mds()
    cluster.start_standby("b")
    monitor.ceph("fs set", fs_name=FILE_SYSTEM, var="max_mds", val="2")
    daemons = [cluster.daemon("mds.a"), cluster.daemon("mds.b")]
    daemons[1].wait_for_state("status", "up:active")
    yield daemons
    for daemon in daemons:
        daemon.kill()
    monitor.ceph("fs fail", fs_name=FILE_SYSTEM, yes_i_really_mean_it=True)
    monitor.ceph("fs rm", fs_name=FILE_SYSTEM, yes_i_really_mean_it=True)
    for kind in ("metadata", "data"):
        pool = f"{FILE_SYSTEM}_{kind}"
        monitor.ceph("osd pool delete", pool=pool, pool2=pool, yes_i_really_really_mean_it=True)


@pytest.fixture
def mount(cluster, ranks, cleanup):
    return lambda: cleanup.enter_context(Mount(cluster))


@pytest.fixture
def record(cluster, ranks):
    pids = ",".join(str(daemon.pid().lab) for daemon in ranks)
    return lambda: Recording(cluster, "--groups", "mds_daemon", "-p", pids)


def request_of(rows, call, op, **columns):
    """The one row of OP that lies within the client's call."""
    row, = (row for row in spans(rows, "mds.request", op=op, **columns)
            if call["before_us"] <= start_us(row) <= call["after_us"])
    assert end_us(row) <= call["after_us"]
    return row


def history_of(daemon, rows):
    def caught_up():
        history = mds_history(daemon)
        return all((row["client"], row["tid"]) in history for row in rows) and history
    return wait_until(caught_up, "the MDS's history to have each row's request")


def assert_matches(row, journal, request):
    events, fields = request.events, row["fields"]
    assert_has(row, state="done", entity="client", op=request.described["op"],
               path=request.described["path"])
    assert fields["inode"] == int(request.described["inode"], 16)
    assert fields["received_s"] * 10**6 + fields["received_ns"] // 1000 == events["initiated"]
    first_step = min(time_us for name, time_us in events.items() if time_us > events["dispatched"])
    assert_between(events["dispatched"], start_us(row), first_step)
    assert len(journal) == ("early_replied" in events)
    if journal:
        assert_has(row, end="mds.early_reply", result=0)
        assert_has(journal[0], state="done", end="mds.reply", op=row["op"], path=row["path"],
                   mds=row["mds"], result=0)
        for moment_us in end_us(row), start_us(journal[0]):
            assert_between(events["acquired locks"], moment_us, events["early_replied"])
    last = (journal or [row])[0]
    assert last["end"] == "mds.reply"
    assert_between(max(time_us for time_us in events.values() if time_us < events["replying"]),
                   end_us(last), events["replying"])


def test_each_request_of_a_client(cluster, ranks, mount, record):
    client = mount()
    with record() as recording:
        live_us = now_us()
        made = client.call("mkdir", "/folder", 0o755)
        missing = client.call("stat", "/folder-that-is-not")
        created = client.call("open", "/folder/file", "w", 0o644)
        refused = client.call("rmdir", "/folder")
        renamed = client.call("rename", "/folder/file", "/moved")
        client.call("sync_fs")
        folder = client.call("stat", "/folder")["value"]
        rows = spans(recording.stop().rows(), client=client.client, mds=0)

    assert refused["result"] == -errno.ENOTEMPTY and missing["result"] == -errno.ENOENT
    for call, op, inode, path in (
            (made, "mkdir", ROOT_INODE, "folder"), (created, "create", folder, "file"),
            (refused, "rmdir", ROOT_INODE, "folder"), (renamed, "rename", ROOT_INODE, "moved")):
        row = request_of(rows, call, op)
        assert_has(row, result=call["result"], path=path, fsid=cluster.fsid)
        assert_has(row["fields"], inode=inode, retries=0)
    assert_has(request_of(rows, renamed, "rename")["fields"], inode2=folder, path2="file")

    history = history_of(ranks[0], rows)
    requests = spans(rows, "mds.request")
    assert [(row["client"], row["tid"]) for row in requests] == sorted(
        key for key, request in history.items()
        if key[0] == client.client and request.events["initiated"] > live_us)
    assert {row["end"] for row in requests} == {"mds.early_reply", "mds.reply"}
    for row in requests:
        assert_matches(row, spans(rows, "mds.journal", tid=row["tid"]),
                       history[row["client"], row["tid"]])


def test_forwarded_requests(ranks, mount, record):
    """Rank 0 has every folder, and the client picks a rank at random."""
    client = mount()
    client.call("conf_set", "client_use_random_mds", "true")
    with record() as recording:
        calls = [client.call("mkdir", f"/tossed-{number}", 0o755) for number in range(32)]
        rows = recording.stop().rows()

    forwarded = spans(rows, op="mkdir", mds=1)
    assert forwarded
    history = history_of(ranks[1], forwarded)
    for first in forwarded:
        assert first["end"] == "mds.forwarded" and "result" not in first
        assert_has(first["fields"], to=0, forwards=0)
        assert_between(start_us(first), end_us(first),
                       history[client.client, first["tid"]].events["forwarding request to mds.0"])
    for number, call in enumerate(calls):
        row = request_of(rows, call, "mkdir", mds=0)
        assert_has(row, result=0, path=f"tossed-{number}")
        assert row["fields"]["forwards"] == len(spans(forwarded, tid=row["tid"], path=row["path"]))


def test_requests_that_wait_for_a_lock(cluster, ranks, mount, record):
    """One waiter is evicted, and the other is tried again once the lock is free."""
    def waiting():
        return spans(recording.rows(), "mds.request", state="in_flight", op="setfilelock")

    holder, patient, evicted = clients = [mount() for _ in range(3)]
    files = {client: client.call("open", "/locked", "w", 0o644)["value"] for client in clients}
    holder.call("flock", files[holder], fcntl.LOCK_EX, 1)
    with record() as recording:
        for client in patient, evicted:
            client.start("flock", files[client], fcntl.LOCK_EX, 1)
        recording.wait_until(lambda: len(waiting()) == 2, "both waiters to be in the trace")
        before_us = now_us()
        ranks[0].ask("client evict", filters=[f"id={evicted.client}"])
        recording.wait_until(lambda: len(waiting()) == 1, "the end of the evicted one's request")
        evicted.kill()
        freed = holder.call("flock", files[holder], fcntl.LOCK_UN, 1)
        granted = patient.wait()
        rows = recording.stop().rows()

    row = request_of(rows, granted, "setfilelock", client=patient.client, mds=0)
    assert_has(row, state="done", end="mds.reply", result=0)
    assert start_us(row) < before_us and freed["before_us"] < end_us(row)
    row, = spans(rows, "mds.request", op="setfilelock", client=evicted.client, mds=0)
    assert_has(row, state="dropped", end="mds.killed")
    assert "result" not in row
    assert_between(before_us, end_us(row), freed["before_us"])
