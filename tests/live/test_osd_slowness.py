"""Each kind of slowness is caused for real, and must show in its own stage."""

import contextlib
import signal

import pytest

from cluster import wait_until
from roots import LabError
from support.client import extent
from support.client_truth import (answered_requests, assert_between, assert_has, end_us, now_us,
                                  placement, start_us)
from support.osd_history import (OsdRecording, ask, configured, dump, peering, update_map,
                                 wait_for_events, wait_idle)
from support.osd_truth import (SENT_TO_REPLICAS, STORE_PARTS, assert_adds_up,
                               assert_arrival_matches, assert_is_whole, assert_matches_entry,
                               finished_rows, main_stages, rows_for)
from support.stopping import stopped_osd, stopped_threads

pytestmark = [pytest.mark.every_release, pytest.mark.usefixtures("pools", "history")]

POOL = "size3"
WRITE, READ = extent("write", 0, 4096), extent("read", 0, 4096)
SECOND_US = 1_000_000


@pytest.fixture
def acting(monitor, pools):
    return placement(monitor, POOL, "any")["acting"]


def reasons(row):
    return [delay["reason"] for delay in row["delays"]]


def assert_is_stuck(row, request):
    """ROW is the REQUEST of dump_ops_in_flight."""
    assert_has(row, state="in_flight", result=None, osd=request.osd, **request.facts)
    assert_arrival_matches(row, request)
    assert_adds_up(row)
    assert_between(start_us(row) + SECOND_US, end_us(row), now_us())


def test_stopped_replica_and_a_read_behind_its_write(cluster, monitor, client, acting):
    primary, quick, slow = acting
    with (OsdRecording(cluster) as recording,
          OsdRecording(cluster, "--min-latency", "1s") as only_slow):
        client.write("locked", pool=POOL)
        wait_idle(cluster)
        with stopped_osd(cluster, slow):
            client.submit("locked", WRITE, write=True, pool=POOL)
            client.submit("locked", READ, write=False, pool=POOL)
            wait_for_events(cluster, primary, client, 2, "sub_op_commit_rec")
            requests = [wait_for_events(cluster, primary, client, 2, "op_commit"),
                        wait_for_events(cluster, primary, client, 3, "waiting for rw locks")]
            stuck = recording.stuck_rows("peer_wait", "waiting for rw locks")
            with OsdRecording(cluster) as latecomer:
                latecomer.stuck_rows("peer_wait", "waiting for rw locks")
                released_us = now_us()
                cluster.signal_osd(slow, signal.SIGCONT)
                client.wait()
                late_rows = finished_rows(latecomer)
        rows, slow_rows = finished_rows(recording), only_slow.finish()

    for row, request in zip(stuck, requests):
        assert_is_stuck(row, request)
        assert_has(row, object="locked", size=4096)
    assert ({peer["osd"]: peer["latency_us"] is None for peer in stuck[0]["peers"]}
            == {quick: False, slow: True})
    for found in (rows, late_rows, slow_rows):
        write, read = (row for entry in client.log()[1:] for row in rows_for(client, entry, found))
        for row, entry in zip((write, read), client.log()[1:]):
            assert_matches_entry(cluster, monitor, row, entry)
            assert None not in main_stages(row).values()
        peers = {peer["osd"]: peer["latency_us"] for peer in write["peers"]}
        assert peers[slow] >= released_us - requests[0].last(SENT_TO_REPLICAS)
        assert (peers[quick] is None) == (found is late_rows)
        assert write["stages"]["peer_wait"] >= released_us - requests[0].last("op_commit")
        assert reasons(read) == ["waiting for rw locks"]
        assert read["stages"]["delay"] >= released_us - requests[1].last("waiting")
        assert ({write["stages"][name] is None for name in STORE_PARTS} == {found is late_rows})
    assert [row["tid"] for row in slow_rows] == [row["tid"] for row in rows
                                                 if row["latency_us"] >= SECOND_US]


def test_pg_in_peering(cluster, monitor, client, acting):
    """The write was under way before, and is found in the PG's log afterwards."""
    with OsdRecording(cluster) as recording:
        client.write("peered", pool=POOL)
        wait_idle(cluster)
        with peering(cluster, monitor, POOL, acting) as begin:
            client.submit("interrupted", WRITE, write=True, pool=POOL)
            for event in ("op_commit", "sub_op_commit_rec"):
                wait_for_events(cluster, acting[0], client, 2, event)
            begin()
            client.submit("peered", READ, write=False, pool=POOL)
            requests = [wait_for_events(cluster, acting[0], client, tid, "waiting for peered")
                        for tid in (2, 3)]
            stuck = recording.stuck_rows("waiting for peered", "waiting for peered")
            released_us = now_us()
        client.wait()
        rows = finished_rows(recording)

    assert_has(stuck[0], object="interrupted", ops=[WRITE], write=True)
    assert_has(stuck[1], object=None, ops=None, write=False)
    for early, request, entry in zip(stuck, requests, client.log()[1:]):
        assert_is_stuck(early, request)
        row, = rows_for(client, entry, rows)
        assert_matches_entry(cluster, monitor, row, entry)
        assert row["peers"] == early["peers"]
        assert sum(delay["latency_us"] for delay in row["delays"]
                   if delay["reason"] == "waiting for peered"
                   ) >= released_us - request.last("waiting for peered")
    assert ({peer["osd"]: peer["latency_us"] is None for peer in stuck[0]["peers"]}
            == {acting[1]: False, acting[2]: True})
    cluster.wait_clean(POOL)


def test_write_whose_pg_moves_is_dropped_and_sent_again(cluster, monitor, client, acting, cleanup):
    def set_affinity(weight):
        monitor.ceph("osd primary-affinity", id=acting[0], weight=weight)

    cleanup.callback(cluster.wait_clean)
    cleanup.callback(set_affinity, 1.0)
    with OsdRecording(cluster) as recording:
        with stopped_osd(cluster, acting[2]):
            client.submit("resent", WRITE, write=True, pool=POOL)
            wait_for_events(cluster, acting[0], client, 1, "op_commit")
            set_affinity(0.0)
            update_map(cluster, monitor, acting[:2])
            wait_until(lambda: not dump(cluster, "dump_ops_in_flight", acting[:1]), "the drop")
        client.ask("update_map")
        client.wait()
        rows = finished_rows(recording)

    entry, = client.log()
    first, *_, last = rows_for(client, entry, rows)
    assert_has(first, osd=acting[0], state="dropped", result=None, attempts=1, object="resent")
    request, = answered_requests(client.messages, [last]).values()
    assert_matches_entry(cluster, monitor, last, entry, attempts=len(request.sent_us))
    assert last["attempts"] > 1 and last["osd"] != acting[0]


def test_op_that_is_told_to_back_off_is_dropped(cluster, monitor, client, acting, configure):
    configure(osd_backoff_on_peering="true")
    with OsdRecording(cluster) as recording, OsdRecording(cluster, "--groups=results") as exact:
        with peering(cluster, monitor, POOL, acting) as begin:
            begin()
            client.ask("update_map")
            client.submit("backed off", WRITE, write=True, pool=POOL)
            recording.wait_for_rows(1, "--client", client.identity["client"])
        client.wait()
        found = finished_rows(recording), finished_rows(exact)

    entry, = client.log()
    for rows in found:
        *dropped, last = rows_for(client, entry, rows)
        assert dropped
        for row in dropped:
            assert_has(row, state="dropped", result=None, attempts=None, kind="op_w",
                       object=None, ops=None, peers=[])
        assert_matches_entry(cluster, monitor, last, entry, attempts=len(dropped) + 1)
    cluster.wait_clean(POOL)


def test_injected_delay_is_in_dispatch_and_queue(cluster, client, acting):
    """The OSD sleeps once before it queues a message, and twice after it takes it out."""
    _, slow, quick = acting
    with OsdRecording(cluster) as recording:
        with configured(cluster, [slow], osd_debug_inject_dispatch_delay_duration=0.05,
                        osd_debug_inject_dispatch_delay_probability=1):
            client.write("delayed", pool=POOL)
        rows = finished_rows(recording)

    row, = rows_for(client, *client.log(), rows)
    copy, = (copy for copy in rows if copy["osd"] == slow)
    assert copy["stages"]["dispatch"] >= 50_000 and copy["stages"]["queue"] >= 100_000
    assert {peer["osd"]: peer["latency_us"] for peer in row["peers"]}[slow] >= copy["latency_us"]


def test_messenger_throttle(cluster, connect, acting, configure):
    first, second = connect(), connect()
    for client in (first, second):
        client.write("throttled", pool=POOL)
    configure([acting[0]], osd_client_message_cap=1)

    def refusals():
        counters = ask(cluster, acting[0], "perf dump")["throttle-osd_client_messages"]
        return counters["get_or_fail_fail"]

    with OsdRecording(cluster) as recording:
        with stopped_osd(cluster, acting[2]):
            first.submit("holder", WRITE, write=True, pool=POOL)
            wait_for_events(cluster, acting[0], first, 2, "op_commit")
            earlier = refusals()
            second.submit("throttled", READ, write=False, pool=POOL)
            wait_until(lambda: refusals() > earlier, "the throttle to refuse")
            held_us = now_us()
            wait_until(lambda: refusals() > earlier + 10, "the throttle to refuse again")
            released_us = now_us()
        first.wait()
        second.wait()
        rows = finished_rows(recording)

    row, = rows_for(second, second.log()[1], rows)
    assert row["stages"]["throttle"] >= released_us - held_us


def test_stalled_store(cluster, client, acting):
    """The large write waits for its data, and the small one for the large one."""
    primary = acting[0]
    client.write("in order", WRITE, pool=POOL)
    client.write("commit", WRITE, pool=POOL)
    spans = {}
    with OsdRecording(cluster) as recording:
        with stopped_threads(cluster, primary, "bstore_aio"):
            client.submit("data", extent("writefull", 0, 1 << 20), write=True, pool=POOL)
            client.submit("in order", extent("write", 10, 10), write=True, pool=POOL)
            wait_for_events(cluster, primary, client, 4, "sub_op_commit_rec")
            from_us = now_us()
            stuck = recording.stuck_rows("store", "store")
            spans["data"] = spans["in order"] = now_us() - from_us
        client.wait()
        with stopped_threads(cluster, primary, "bstore_kv_sync"):
            client.submit("commit", extent("write", 10, 10), write=True, pool=POOL)
            wait_for_events(cluster, primary, client, 5, "sub_op_commit_rec")
            from_us = now_us()
            stuck += recording.stuck_rows("store")
            spans["commit"] = now_us() - from_us
        client.wait()
        rows = finished_rows(recording)

    stages = {"data": "store_io_wait", "in order": "store_sequencer_wait",
              "commit": "store_kv_commit"}
    for entry, early in zip(client.log()[2:], stuck, strict=True):
        row, = rows_for(client, entry, rows)
        assert_is_whole(row)
        assert row["stages"][stages[row["object"]]] >= spans[row["object"]]
        assert early["object"] == row["object"] and "peer_wait" not in row["stages"]
        assert early["peers"] == row["peers"]


def test_scrub(cluster, monitor, client, new_pool, configure):
    """A replica sleeps while it scans, and the primary holds back writes to what it scans."""
    pool = new_pool(pool_type="replicated")
    client.write("scrubbed", pool=pool)
    cluster.wait_clean(pool)
    place = placement(monitor, pool, "scrubbed")
    configure(place["acting"][1:2], osd_debug_deep_scrub_sleep=0.2)
    configure(osd_scrub_max_preemptions=0, osd_scrub_load_threshold=1000)

    def was_delayed():
        client.write("scrubbed", pool=pool)
        return any(request.times("waiting for scrub") and request.facts["pg"] == place["pg"]
                   for request in dump(cluster, "dump_historic_ops", place["acting"][:1]))

    def scrub_meets_a_write():
        """On a busy host, the scrub can be over before the command that asks for it is."""
        # Before Tentacle, a scrub can only be made to look overdue by that many seconds.
        for command in {"tentacle": [["deep-scrub"]], "reef": [["deep_scrub", 10**8]],
                        "pacific": [["deep_scrub", 10**8], ["scrub", 10**8]]}[cluster.release]:
            cluster.ceph("tell", place["pg"], *command)
        with contextlib.suppress(LabError):
            return wait_until(was_delayed, "a write to wait for the scrub", 15)

    with OsdRecording(cluster) as recording:
        wait_until(scrub_meets_a_write, "a write to wait for a scrub", 120)
        rows = finished_rows(recording)

    row = next(row for row in rows if "waiting for scrub" in reasons(row))
    assert_is_whole(row)
    assert_matches_entry(cluster, monitor, row, client.log()[row["tid"] - 1])


def test_failing_write_waits_for_a_stopped_replica(cluster, client, acting):
    with OsdRecording(cluster) as recording:
        with stopped_osd(cluster, acting[2]):
            client.submit("never made", "delete", write=True, pool=POOL)
            stuck, = recording.stuck_rows("log_commit")
        client.wait()
        row, = rows_for(client, client.log()[0], finished_rows(recording))

    assert stuck["peers"] is None and row["peers"] is None
    assert row["stages"]["log_commit"] >= stuck["stages"]["log_commit"]
    assert (f" log_commit_lat {row['stages']['log_commit']} result -2 error ENOENT\n"
            in recording.read("replay"))


def test_copy_waits_for_a_stopped_source(cluster, monitor, client, new_pool, cleanup):
    pool = new_pool(pg_num=16, pool_type="replicated", size=1, yes_i_really_mean_it=True)
    cluster.wait_clean()
    names = {placement(monitor, pool, f"copy{i}")["osd"]: f"copy{i}" for i in range(16)}
    (far, source), (near, target), *_ = names.items()
    client.write(source, pool=pool)
    with OsdRecording(cluster) as recording:
        with stopped_osd(cluster, far):
            copy = cluster.popen(["rados", "-p", pool, "cp", source, target])
            cleanup.callback(copy.kill)
            stuck, = recording.stuck_rows("copying")
        assert copy.wait() == 0
        row, = (row for row in finished_rows(recording) if row["object"] == target)

    assert_has(row, osd=near, result=0, time=stuck["time"])
    assert_is_whole(row)
    assert reasons(row)[-1] == "copying" and "osd" in row["stages"]
    assert row["stages"]["delay"] >= stuck["stages"]["delay"] > 0
