"""The group `rocksdb`, against RocksDB's own events and statistics."""

import json
import re

import pytest

from cluster import wait_until
from support.client import extent
from support.client_truth import assert_between, assert_has, end_us, now_us, start_us
from support.message_log import microseconds
from support.osd_history import OsdRecording, wait_idle
from support.requests import report, where
from support.spans import spans
from support.stopping import stopped_threads

OSD = 1
# Each few writes fill a memtable, and a writer must stop while two are full.
TINY = ("write_buffer_size=65536,max_write_buffer_number=2,min_write_buffer_number_to_merge=1,"
        "level0_file_num_compaction_trigger=2")


class RocksdbLog:
    """The events that RocksDB logs from now on."""

    def __init__(self, cluster):
        self.cluster, self.path = cluster, cluster.log_dir / f"ceph-osd.{OSD}.log"
        self.start = self.path.stat().st_size

    def text(self):
        self.cluster.daemon(f"osd.{OSD}").ask("log flush")
        with open(self.path, "rb") as file:
            file.seek(self.start)
            return file.read().decode(errors="replace")

    def events(self, name):
        """By the number of their job."""
        lines = re.findall(rf'EVENT_LOG_v1 (.*"event": "{name}".*)\n', self.text())
        return {event["job"]: event for event in map(json.loads, lines)}


def stalled_us(cluster):
    """By the line `Cumulative stall`. Its JSON has one key many times, so this reads the text."""
    text = cluster.output(["ceph", "daemon", f"osd.{OSD}", "dump_objectstore_kv_stats"])
    hours, minutes, seconds = re.search(r"Cumulative stall: (\d+):(\d+):([\d.]+)", text).groups()
    return 1e6 * (3600 * int(hours) + 60 * int(minutes) + float(seconds))


def reason_of(row):
    return row["fields"]["reason"].removeprefix("k")


def assert_compactions_match(log, rows):
    starts, ends = log.events("compaction_started"), log.events("compaction_finished")
    for row in rows:
        fields = row["fields"]
        start, end = starts[fields["job"]], ends[fields["job"]]
        assert_has(fields, bytes=end["total_output_size"], output_level=end["output_level"],
                   took_us=end["compaction_time_micros"])
        assert reason_of(row) == start["compaction_reason"] and f"files_L{fields['level']}" in start
        assert f"[{fields['column_family']}] [JOB {fields['job']}] Compacting" in log.text()
        assert_between(start_us(row), start["time_micros"], end_us(row))
        assert fields["took_us"] <= row["latency_us"] + 1


def assert_flushes_match(log, rows):
    starts, files = log.events("flush_started"), log.events("table_file_creation")
    for row in rows:
        fields = row["fields"]
        start, file = starts[fields["job"]], files[fields["job"]]
        assert_has(fields, bytes=file["file_size"], column_family=file["cf_name"])
        assert reason_of(row) == start["flush_reason"].replace(" ", "")
        for event in start, file:
            assert_between(start_us(row), event["time_micros"], end_us(row))


@pytest.fixture
def tiny(cluster, restart, cleanup):
    """The OSD has small memtables, and tells its statistics."""
    cleanup.callback(restart, OSD)
    restart(OSD, f"--bluestore_rocksdb_options_annex={TINY}", "--rocksdb_perf=true",
            "--rocksdb_collect_compaction_stats=true")
    cluster.wait_clean()


def write_until(client, condition, what):
    """Starts writes that pass through RocksDB's log, and does not wait for them."""
    def has_happened():
        for number in range(8):
            client.submit(f"churn {number}", extent("write", 100, 3000), write=True)
        return condition()
    return wait_until(has_happened, what)


@pytest.mark.every_release
@pytest.mark.usefixtures("tiny")
def test_flushes_compactions_and_stalls(cluster, client, cleanup):
    def found(recording, *arguments):
        return where(recording.rows("--probe", "rocksdb.*", *arguments), osd=OSD)

    flusher = "rocksdb:high0" if cluster.release == "pacific" else "rocksdb:high"
    log = RocksdbLog(cluster)
    before_us = stalled_us(cluster)
    with OsdRecording(cluster) as whole:
        with stopped_threads(cluster, OSD, flusher):
            write_until(client, lambda: "Stopping writes" in log.text(), "full memtables")
            client.submit("stalled", extent("write", 100, 3000), write=True)
            stuck, = whole.wait_until(lambda: found(whole, "--in-flight"), "a stall in flight")
            late = cleanup.enter_context(OsdRecording(cluster))
            resumed_us = now_us()
        client.wait()
        write_until(client, lambda: client.wait() or log.events("compaction_finished"),
                    "a compaction")
        wait_idle(cluster)
        late.stop()
        ops = whole.finish()
    stall_us = stalled_us(cluster) - before_us

    rows = [row for row in found(whole) if row["state"] == "done" and row["latency_us"] is not None]
    for name, event, check in (("rocksdb.flush", "flush", assert_flushes_match),
                               ("rocksdb.compaction", "compaction", assert_compactions_match)):
        own, ends = spans(rows, name), log.events(f"{event}_finished")
        check(log, own)
        assert own and {row["fields"]["job"] for row in own} >= {
            job for job, start in log.events(f"{event}_started").items()
            if start["time_micros"] > whole.live_us and job in ends
            and ends[job]["time_micros"] < whole.idle_us}

    stalls = spans(rows, "rocksdb.stall")
    assert_has(stuck, probe="rocksdb.stall", state="in_flight")
    longest, = (row for row in stalls if row["time"] == stuck["time"])
    assert end_us(longest) >= resumed_us
    # RocksDB's clock also runs while a writer checks whether it may go on.
    assert 0.9 * stall_us <= sum(row["latency_us"] for row in stalls) <= stall_us + 1000
    lone, = (row for row in where(found(late), probe="rocksdb.stall") if row["time"] is None)
    assert_has(lone, state="done", latency_us=None)
    assert_between(end_us(longest), microseconds(lone["seen_at"]), end_us(longest))

    works = {entry["work"] for entry in where(report(whole.path)["background"], osd=OSD)}
    assert ops and works >= {"rocksdb.flush", "rocksdb.compaction", "rocksdb.stall"}
