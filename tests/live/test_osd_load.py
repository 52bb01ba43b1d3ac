"""More than is comfortable: a flood of errors, and a ring that is too small."""

import errno
import os
import re
import signal
from pathlib import Path

import pytest

from cluster import wait_until
from support.client import extent
from support.client_truth import assert_has
from support.osd_history import OsdRecording
from support.osd_truth import (assert_is_whole, assert_matches_entry, assert_times_match,
                               expected_row, rows_for)

pytestmark = pytest.mark.usefixtures("pools")

BURST_OPS, MEASURED_OPS = 15_000, 60_000
# Half of the smallest allocation for each op
MAX_GROWTH_KIB = MEASURED_OPS * 16 // 1024


def heap_kib(recording):
    status = Path(f"/proc/{recording.process.host_pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1])


def test_flood_of_failing_ops(cluster, monitor, connect, record_property):
    def work_until(count):
        def has_sent():
            client.write("normal", pool="size3")
            client.read("normal", pool="size3")
            return flooder.ask("flood_count") >= count
        wait_until(has_sent, f"{count} failed ops")

    client, flooder = connect(), connect(debug_ms=0)
    with OsdRecording(cluster, "--ring-size", "64M") as recording:
        # Buffers grow with the rate of ops. After a backlog they have seen the highest there is.
        recording.process.send_signal(signal.SIGSTOP)
        flooder.ask("start_flood", pool="rbd")
        work_until(BURST_OPS)
        recording.process.send_signal(signal.SIGCONT)
        work_until(2 * BURST_OPS)
        heaps = [heap_kib(recording)]
        work_until(2 * BURST_OPS + MEASURED_OPS)
        heaps.append(heap_kib(recording))
        assert flooder.ask("end_flood") == [-errno.ENOENT]
        rows = recording.finish()

    record_property("heap_kib", heaps)
    assert heaps[1] - heaps[0] < MAX_GROWTH_KIB
    failed = [row for row in rows if row["client"] == flooder.identity["client"]]
    assert sorted(row["tid"] for row in failed) == list(range(1, flooder.ask("flood_count") + 1))
    assert ({(row["kind"], row["state"], row["result"]) for row in failed}
            == {(kind, "done", -errno.ENOENT) for kind in ("op_r", "op_w")})
    normal = [row for row in rows if row["client"] == client.identity["client"]]
    assert len(normal) == 2 * len(client.log())
    for entry in client.log():
        assert_matches_entry(cluster, monitor, *rows_for(client, entry, normal), entry)
    for row in normal:
        assert_is_whole(row)


@pytest.mark.every_release
def test_loss_gives_unknowns_and_nothing_wrong(cluster, monitor, client, history):
    """The ring fills up again and again, each time in the middle of some ops."""
    with OsdRecording(cluster, "--ring-size", "64K") as recording:
        for pool in ("size3", "coded"):
            client.write("lossy", extent("writefull", 0, 1 << 20), pool=pool)
        for turn in range(12):
            recording.process.send_signal(signal.SIGSTOP)
            os.waitpid(recording.process.pid, os.WUNTRACED)
            options = {"pool": ("size3", "coded")[turn % 2]}
            for i in range(10):
                client.submit("lossy", extent("write", i << 14, 100), write=True, **options)
                client.submit(f"lossy{i}", extent("writefull", 0, 1 << 17), write=True, **options)
                client.submit(f"lossy{i}", extent("read", 0, 100), write=False, **options)
                client.submit("absent", ("stat", "delete")[i % 2], write=bool(i % 2), **options)
            if turn == 0:  # on a busy machine, only this makes sure that the ring overflows
                client.wait()
            recording.process.send_signal(signal.SIGCONT)
            client.wait()
        rows, info = recording.finish(status=3), recording.info()
        finished = [row for row in rows if row["state"] != "unknown_end"]
        requests = recording.history(finished)

    assert info["lost"] > 0 and f"{info['lost']} hits were lost" in recording.stderr
    assert {row["state"] for row in rows} == {"done", "unknown_end"}
    assert any(None in row["stages"].values() for row in finished)
    assert_times_match(finished, requests, may_be_unknown=["reply", "log_commit"])
    for entry in client.log():
        found = rows_for(client, entry, rows)
        assert len(found) <= 1
        for row in found:
            expected = expected_row(cluster, monitor, entry)
            assert_has(row, **{key: expected[key] for key in expected
                               if row.get(key) is not None and key != "state"})
