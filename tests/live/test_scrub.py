"""The group `scrub`, against the messages and the verdicts in the OSDs' logs."""

import contextlib
import re

import pytest

from cluster import wait_until
from support.client_truth import assert_between, assert_has, end_us, now_us, placement, start_us
from support.osd_history import OsdRecording, ask, update_map
from support.osd_log import OsdLog
from support.requests import report, where
from support.spans import assert_background_matches, spans
from support.stopping import stopped_osd

OBJECTS = [f"scrubbed {number}" for number in range(12)]
SLEEP_S = 0.02
STOPPED, ANSWERED = ("dropped", "scrub.stopped"), ("done", "scrub.answered")


class Pg:
    """The only PG of a new pool."""

    def __init__(self, cluster, monitor, client, pool):
        self.cluster, self.pool = cluster, pool
        client.ask("update_map")
        for name in OBJECTS:
            client.write(name, pool=pool)
        place = placement(monitor, pool, OBJECTS[0])
        self.id, (self.primary, *self.replicas) = place["pg"], place["acting"]
        self.pattern = re.escape(self.id)

    def ask_for_scrub(self, deep):
        """Makes it look overdue. Ceph would not let a write preempt one that was ordered."""
        commands = {"tentacle": ["schedule-deep-scrub" if deep else "schedule-scrub"],
                    "reef": ["deep_scrub" if deep else "scrub"],
                    "pacific": ["deep_scrub"] * deep + ["scrub"]}
        for command in commands[self.cluster.release]:
            ask(self.cluster, self.primary, command, pgid=self.id, time=10**8)

    def verdicts(self, log, word):
        return log.find(self.primary, rf"\[DBG\] : {self.pattern}(?:s0)? (deep-)?scrub {word}")

    def scrub(self, log, deep):
        before = len(self.verdicts(log.update(), "ok"))
        self.ask_for_scrub(deep)
        wait_until(lambda: len(self.verdicts(log.update(), "ok")) > before, "the scrub's end")

    def requests(self, look, osd):
        return look(osd, rf"replica.scrub\(pg: {self.pattern}\b.*deep:(\d)")

    def answers(self, look, osd):
        return look(osd, rf"rep_scrubmap\({self.pattern} .*?( PREEMPTED)?\)")


@pytest.fixture
def pg(cluster, monitor, client, new_pool, configure):
    configure(osd_scrub_backoff_ratio=0, osd_scrub_load_threshold=1000, osd_scrub_chunk_min=4,
              osd_scrub_chunk_max=4, osd_deep_scrub_randomize_ratio=0)
    return Pg(cluster, monitor, client, new_pool(size=3))


@pytest.fixture
def log(cluster):
    with OsdLog(cluster) as osd_log:
        yield osd_log


@contextlib.contextmanager
def stuck_scrub(pg, log, configure):
    """The first replica is frozen while it reads, so a deep scrub stays in its first chunk.

    It goes on slowly afterwards, in strides between which it heeds writes and maps.
    """
    slow = pg.replicas[0]
    configure([slow], osd_debug_deep_scrub_sleep=0.3, osd_deep_scrub_stride=1024)
    pg.ask_for_scrub(deep=True)
    wait_until(lambda: pg.requests(log.update().received, slow), "the replica to be asked")
    with stopped_osd(pg.cluster, slow):
        yield


def assert_replicas_match(pg, log, rows):
    """Each row lies between a request and its answer, and says how that came out."""
    for osd in pg.replicas:
        own = spans(rows, "scrub.replica", pg=pg.id, osd=osd)
        requests, answers = pg.requests(log.received, osd), pg.answers(log.sent, osd)
        assert len(own) == len(requests) == len(answers) > 0
        for row, request, answer in zip(own, requests, answers):
            assert (row["state"], row["end"]) == (STOPPED if answer.match[1] else ANSWERED)
            assert row["fields"]["deep"] == (request.match[1] == "1")
            assert request.time_us <= start_us(row) <= answer.time_us
            assert answer.match[1] or end_us(row) <= answer.time_us


def assert_chunks_match(pg, log, rows):
    """Each row covers the requests to both replicas and their answers, and no others."""
    chunks = spans(rows, "scrub.chunk", pg=pg.id)
    requests, answers = pg.requests(log.sent, pg.primary), pg.answers(log.received, pg.primary)
    assert 2 * len(chunks) == len(requests) == len(answers)
    for number, row in enumerate(chunks):
        assert_has(row, state="done" if row["end"] == "scrub.compared" else "dropped",
                   osd=pg.primary)
        pair = slice(2 * number, 2 * number + 2)
        for line in requests[pair] + answers[pair]:
            assert_between(start_us(row), line.time_us, end_us(row))
        assert all(end_us(row) <= line.time_us for line in requests[pair.stop:])
        assert row["fields"]["deep"] == (requests[pair.start].match[1] == "1")
    return chunks


@pytest.mark.every_release
def test_a_deep_scrub_and_a_shallow_one(cluster, pg, log, configure):
    slow = pg.replicas[0]
    configure([slow], osd_debug_deep_scrub_sleep=SLEEP_S)
    with OsdRecording(cluster, "--groups", "scrub") as recording:
        pg.scrub(log, deep=True)
        pg.scrub(log, deep=False)
        rows = recording.stop().rows()

    scrubs = spans(rows, "scrub", pg=pg.id)
    starts, ends = pg.verdicts(log.update(), "starts"), pg.verdicts(log, "ok")
    assert [row["fields"]["deep"] for row in scrubs] == [True, False]
    assert [bool(line.match[1]) for line in ends] == [True, False]
    for row, end in zip(scrubs, ends):
        assert_has(row, state="done", end="scrub.finished", osd=pg.primary)
        assert any(line.time_us <= start_us(row) for line in starts)
        assert end_us(row) <= end.time_us

    assert_replicas_match(pg, log, rows)
    for chunk in assert_chunks_match(pg, log, rows):
        whole = scrubs[not chunk["fields"]["deep"]]
        assert start_us(whole) <= start_us(chunk) and end_us(chunk) <= end_us(whole)
        assert chunk["end"] == "scrub.compared"
    reading = [row["latency_us"] for row in spans(rows, "scrub.replica", pg=pg.id, osd=slow)
               if row["fields"]["deep"]]
    assert len(reading) > 1 and sum(reading) >= len(OBJECTS) * SLEEP_S * 1e6


@pytest.mark.every_release
def test_writes_preempt_a_chunk(cluster, client, pg, log, configure):
    with OsdRecording(cluster, "--groups", "scrub") as recording:
        with stuck_scrub(pg, log, configure):
            for name in OBJECTS:
                client.submit(name, "setxattr", write=True, pool=pg.pool)
            wait_until(lambda: log.update([pg.primary]).times(pg.primary, ":head preempted"),
                       "a write to preempt the chunk")
        wait_until(lambda: pg.answers(log.update().sent, pg.replicas[0]), "the replica's answer")
        configure(osd_debug_deep_scrub_sleep=0)
        client.wait()
        wait_until(lambda: pg.verdicts(log.update(), "ok"), "the scrub's end")
        rows = recording.stop().rows()

    log.update()
    assert [row["end"] for row in spans(rows, "scrub", pg=pg.id)] == ["scrub.finished"]
    assert_replicas_match(pg, log, rows)
    assert spans(rows, "scrub.replica", osd=pg.replicas[0])[0]["end"] == "scrub.stopped"
    chunks = assert_chunks_match(pg, log, rows)
    assert (chunks[0]["end"], chunks[-1]["end"]) == ("scrub.preempted", "scrub.compared")
    comparisons = log.times(pg.primary, rf"pg\[{pg.pattern}\(.* has maps, analyzing")
    assert len(comparisons) == sum(row["end"] == "scrub.compared" for row in chunks)


@pytest.mark.every_release
def test_a_new_interval_stops_a_scrub(cluster, monitor, pg, log, configure):
    def on_primary():
        rows = spans(recording.rows(), pg=pg.id, osd=pg.primary)[:2]
        return [row["state"] for row in rows] == ["dropped", "dropped"] and rows

    slow, other = pg.replicas
    with OsdRecording(cluster, "--groups", "scrub") as recording:
        with stuck_scrub(pg, log, configure):
            before_us = now_us()
            monitor.ceph("osd pool set", pool=pg.pool, var="min_size", val="1")
            update_map(cluster, monitor, [pg.primary, other])
            rows = recording.wait_until(on_primary, "the end of the primary's spans")
        reading = recording.wait_until(lambda: spans(recording.rows(), osd=slow, state="dropped"),
                                       "the end of the replica's span")

    assert reading[0]["end"] == "scrub.stopped"
    assert [(row["probe"], row["end"]) for row in rows] == [("scrub", "scrub.stopped"),
                                                            ("scrub.chunk", "scrub.stopped")]
    peering = log.update().times(pg.primary, rf"pg\[{pg.pattern}\(.* enter Started/Primary$")
    for row in rows:
        assert_between(before_us, end_us(row), peering[-1])


def test_a_report_sets_scrubs_beside_writes(cluster, client, pg, log, configure):
    def is_over_after_writes():
        for name in OBJECTS:
            client.submit(name, "setxattr", write=True, pool=pg.pool)
        client.wait()
        return pg.verdicts(log.update(), "ok")

    configure(osd_scrub_max_preemptions=0)
    configure(pg.replicas[:1], osd_debug_deep_scrub_sleep=3 * SLEEP_S)
    with OsdRecording(cluster, "--groups=-rocksdb") as recording:
        pg.ask_for_scrub(deep=True)
        wait_until(is_over_after_writes, "the scrub's end")
        recording.finish()

    rows = recording.rows("--type", "osd_op,span")
    entries = report(recording.path)["background"]
    found = {(entry["work"], entry["osd"]): entry for entry in entries}
    assert set(found) == {("scrub", pg.primary), ("scrub.chunk", pg.primary),
                          *(("scrub.replica", osd) for osd in pg.replicas)}
    assert_background_matches(entries, rows)
    for (name, osd), entry in found.items():
        assert entry["busy_us"] == sum(row["latency_us"] for row in spans(rows, name, osd=osd))
    held_up = [row for row in where(rows, type="osd_op", kind="op_w")
               if "waiting for scrub" in {delay["reason"] for delay in row["delays"]}]
    assert 0 < len(held_up) <= found["scrub.chunk", pg.primary]["ops"]
