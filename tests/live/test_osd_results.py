"""Ops that fail, by each way that an OSD has to fail them."""

import contextlib
import errno

import pytest

from cluster import wait_until
from support.client import BALANCE_READS, FULL_TRY, RETURN_VECTOR, call, extent
from support.client_truth import assert_has, placement
from support.message_log import MessageLog
from support.osd_history import OsdRecording, update_map
from support.osd_truth import assert_is_whole, assert_matches_entry, finished_rows, rows_for

pytestmark = [pytest.mark.every_release, pytest.mark.usefixtures("pools", "history")]

MISMATCH = extent("cmpext", 0, 10)
# Ceph's code for a comparison that differs in the first byte.
DIFFERS = -4095
# Whether it is sent as a write, its object, its ops, its result, and the stage that it ends in.
FAILURES = [
    (False, "absent", ["stat"], -errno.ENOENT, "osd"),
    (False, "there", [call("hello", "absent")], -errno.EOPNOTSUPP, "osd"),
    (True, "n" * 2049, ["create"], -errno.ENAMETOOLONG, "osd"),
    (False, "there", ["stat", "cmpxattr", "stat"], None, "store"),
    (False, "there", [MISMATCH], DIFFERS, "store"),
    (False, "there", [call("hello", "say_hello", 200)], -errno.EINVAL, "store"),
    (False, "there", [call("hello", "bad_writer")], -errno.EIO, "store"),
    (False, "there", [{"op": "cmpxattr", "may_fail": True}, "stat"], 0, "store"),
    (False, "there", ["stat", {"op": "cmpxattr", "may_fail": True}], 0, "store"),
    (True, "there", ["create"], -errno.EEXIST, "log_commit"),
    (True, "there", [extent("write", 0, 10), MISMATCH], DIFFERS, "log_commit"),
    (True, "there", [extent("write", 1 << 40, 10)], -errno.EFBIG, "log_commit"),
    (True, "absent", ["delete"], -errno.ENOENT, "log_commit"),
    (True, "there", [call("hello", "record_hello", 5)], -errno.EEXIST, "log_commit"),
    (True, "absent", [extent("zero", 0, 10)], 0, "log_commit"),
    (True, "there", [{"op": "create", "may_fail": True}, "setxattr"], 0, "reply"),
]


@contextlib.contextmanager
def recorded(cluster, *choices, may_be_unknown=()):
    """Gives a list, which afterwards has the rows of each choice of groups."""
    with contextlib.ExitStack() as stack:
        recordings = [stack.enter_context(OsdRecording(cluster, f"--groups={groups}"))
                      for groups in choices]
        yield (found := [])
        for recording, groups in zip(recordings, choices):
            lacking = ["log_commit"] if "minimal" in groups else []
            found.append(finished_rows(recording, [*may_be_unknown, *lacking]))


def last_stage(row):
    return [name for name in row["stages"] if not name.startswith("store_")][-1]


def test_each_failure_has_its_result(cluster, monitor, client):
    with recorded(cluster, "errors", "results", "minimal,results", "minimal") as found:
        client.write("there", call("hello", "record_hello", 5))
        client.write("returns", call("hello", "write_return_data"), flags=RETURN_VECTOR)
        for write, name, ops, *_ in FAILURES:
            client.submit(name, *ops, write=write)
            client.wait()

    default, *exact, minimal = found
    log = client.log()
    assert log[1]["result"] == 42
    for entry, (*_, result, stage) in zip(log[2:], FAILURES, strict=True):
        assert entry["result"] == result or (result is None and entry["result"] < 0), entry
        assert last_stage(*rows_for(client, entry, default)) == stage
    for entry in log:
        for rows in (default, *exact):
            row, = rows_for(client, entry, rows)
            assert_matches_entry(cluster, monitor, row, entry)
        assert_is_whole(*rows_for(client, entry, default))
        row, = rows_for(client, entry, minimal)
        assert row["state"] == "done" and row["result"] in (entry["result"], None)
        assert row["result"] is not None or last_stage(row) not in ("store", "reply")


def test_errors_of_disks(cluster, monitor, client, configure, new_pool):
    """One bad shard makes the primary ask another, and two fail the read."""
    pool = new_pool(pool_type="erasure", erasure_code_profile="two-and-one")
    client.write("rotten", extent("writefull", 0, 8192), pool=pool)
    acting = placement(monitor, pool, "rotten")["acting"]
    configure(bluestore_debug_inject_read_err="true")
    with recorded(cluster, "errors", "results") as found:
        for shard in (1, 2):
            cluster.daemon(f"osd.{acting[shard]}").ask("injectdataerr", pool=pool,
                                                       objname="rotten", shardid=shard)
            client.read("rotten", extent("read", 0, 8192), pool=pool)

    _, *log = client.log()
    assert [entry["result"] for entry in log] == [0, -errno.EIO]
    for rows in found:
        for entry in log:
            row, = rows_for(client, entry, rows)
            assert_matches_entry(cluster, monitor, row, entry)
            assert_is_whole(row)
            assert sorted(peer["shard"] for peer in row["peers"]) == [0, 1, 2]


def test_listing_has_a_result_only_from_its_reply(cluster):
    messages = MessageLog(cluster)
    with recorded(cluster, "errors", "results") as found:
        cluster.output(["rados", "-p", "size3", "ls"], env=messages.env)

    (key, request), = messages.requests().items()
    (default,), (exact,) = found
    for row, result in ((default, None), (exact, request.answer["result"])):
        assert_has(row, client=key[0], tid=key[1], kind="op_r", state="done", result=result,
                   pg=request.sent["pg"], ops=[{"op": "pgnls"}])


def test_replica_serves_a_read_or_turns_it_away(cluster, monitor, client):
    """It turns away a read of what was written last, which it does not know to be committed."""
    for name in ("settled", "fresh", "fresh", "fresh"):
        client.write(name, pool="size3")
    with recorded(cluster, "errors") as found:
        for name in ("settled", "fresh") * 30:
            client.read(name, pool="size3", flags=BALANCE_READS)

    def answers():
        return {tid: request.answer for (_, tid), request in client.messages.requests().items()}

    rows, = found
    wait_until(lambda: answers().get(rows[-1]["tid"]), "Ceph to log every answer")
    assert ({row["tid"]: {"osd": row["osd"], "result": row["result"]} for row in rows}
            == {tid: answer for tid, answer in answers().items() if tid > 4})
    primary = placement(monitor, "size3", "fresh")["osd"]
    assert {row["result"] for row in rows if row["osd"] != primary} == {0, -errno.EAGAIN}


@pytest.fixture
def full_pool(cluster, monitor, cleanup):
    def make(state, is_full):
        cluster.daemon(f"osd.{osd}").ask("injectfull", type=state)
        wait_until(lambda: is_full == any("full" in pool["flags_names"].split(",")
                                          for pool in monitor.ceph("osd dump")["pools"]),
                   f"the pools to be {state}")
        update_map(cluster, monitor)

    osd = placement(monitor, "size1", "any")["osd"]
    cleanup.callback(make, "none", False)
    make("full", True)
    return "size1"


def test_write_that_tries_a_full_pool(cluster, monitor, full_pool, client):
    with recorded(cluster, "errors", "results", may_be_unknown=["result"]) as found:
        client.write("no room", pool=full_pool, flags=FULL_TRY)

    entry, = client.log()
    assert entry["result"] == -errno.ENOSPC
    (default,), (exact,) = found
    assert_matches_entry(cluster, monitor, default, entry, result=None)
    assert_matches_entry(cluster, monitor, exact, entry)
