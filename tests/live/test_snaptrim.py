"""The group `snaptrim`, against the primary's log."""

import re

import pytest

from cluster import wait_until
from support.client_truth import assert_between, assert_has, end_us, placement, start_us
from support.osd_history import OsdRecording, update_map
from support.osd_log import OsdLog
from support.requests import report, where
from support.spans import spans
from support.stopping import stopped_osd

OBJECTS = [f"cloned {number}" for number in range(5)]
BATCH = 2


class Snapshot:
    """A snapshot of a new pool of one PG, with a clone of each object."""

    def __init__(self, cluster, monitor, client, pool):
        self.cluster, self.monitor, self.pool = cluster, monitor, pool
        for is_last in (False, True):
            client.ask("update_map")
            for name in OBJECTS:
                client.write(name, pool=pool)
            if not is_last:
                monitor.ceph("osd pool mksnap", pool=pool, snap="old")
        place = placement(monitor, pool, OBJECTS[0])
        self.pg, (self.primary, *self.replicas) = place["pg"], place["acting"]
        self.pattern = re.escape(self.pg)

    def delete(self, osds):
        """On Pacific, no trimming follows `ceph osd pool rmsnap`."""
        self.cluster.output(["rados", "-p", self.pool, "rmsnap", "old"])
        update_map(self.cluster, self.monitor, osds)

    def wait_until_trimmed(self, log):
        wait_until(lambda: log.update().times(self.primary, "adding snap 1 to purged_snaps"),
                   "the snapshot to be trimmed")


@pytest.fixture
def snapshot(cluster, monitor, client, new_pool, configure):
    configure(osd_pg_max_concurrent_snap_trims=BATCH, osd_snap_trim_sleep_hdd=0)
    return Snapshot(cluster, monitor, client, new_pool(size=3))


@pytest.mark.every_release
def test_a_span_lasts_from_a_batchs_search_to_its_commit(cluster, snapshot, configure):
    # mClock ignores this, and the other scheduler sleeps.
    configure(osd_snap_trim_sleep=0.05)
    with OsdLog(cluster) as log, OsdRecording(cluster) as recording:
        snapshot.delete([snapshot.primary, *snapshot.replicas])
        snapshot.wait_until_trimmed(log)
        recording.finish()

    rows = spans(recording.rows("--type", "span"), "snaptrim")
    searches = log.times(snapshot.primary, "AwaitAsyncWork: trimming snap 1$")
    clones = log.times(snapshot.primary, "AwaitAsyncWork react trimming ")
    commits = log.times(snapshot.primary, rf"pg\[{snapshot.pattern}\(.* all committed")
    assert [row["end"] for row in rows] == 3 * ["snaptrim.committed"] + ["snaptrim.stopped"]
    assert len(searches) == len(rows) and len(clones) == len(commits) == len(OBJECTS)
    for number, row in enumerate(rows):
        assert_has(row, state="done", osd=snapshot.primary, pg=snapshot.pg, by_default=True)
        assert row["fields"]["snapshot"] == 1
        batch = slice(BATCH * number, BATCH * (number + 1))
        for time_us in [searches[number], *clones[batch], *commits[batch]]:
            assert_between(start_us(row), time_us, end_us(row))
    if cluster.release == "pacific":
        assert all(start_us(later) - end_us(earlier) >= 50_000
                   for earlier, later in zip(rows, rows[1:]))
    entry, = where(report(recording.path)["background"], work="snaptrim")
    assert_has(entry, osd=snapshot.primary, spans=len(rows),
               busy_us=sum(row["latency_us"] for row in rows))
    assert not spans(recording.rows())


def test_a_batch_that_waits_for_a_replica_is_in_flight(cluster, snapshot):
    with OsdLog(cluster) as log:
        with OsdRecording(cluster) as recording, stopped_osd(cluster, snapshot.replicas[0]):
            snapshot.delete([snapshot.primary, snapshot.replicas[1]])
            wait_until(lambda: log.update([snapshot.primary]).times(
                snapshot.primary, "AwaitAsyncWork react trimming "), "the first batch")
            row, = spans(recording.stop().rows("--type", "span"), "snaptrim")
        snapshot.wait_until_trimmed(log)

    assert_has(row, state="in_flight", osd=snapshot.primary, pg=snapshot.pg)
