"""Which OSDs and which ops a recording has."""

import pytest

from support.client_truth import (assert_between, assert_has, assert_rows_match_log, end_us,
                                  placement, rows_of, start_us)
from support.osd_history import OsdRecording, wait_idle
from support.osd_truth import assert_is_whole, assert_matches_entry, finished_rows, rows_for
from support.stopping import stopped_osd
from support.tracing import Recording

pytestmark = pytest.mark.usefixtures("pools")


def test_osd_is_found_however_it_was_started(cluster, connect, restart, cleanup):
    """osd.0 has --id. One also has its op tracker off from its first moment."""
    restart(1, named_by="-i")
    restart(2, "--osd_enable_op_tracker=false", named_by="-n")
    cleanup.callback(cluster.admin, "osd.2", "config", "set", "osd_enable_op_tracker", "true")
    cluster.wait_clean()
    client = connect()
    choices = {"0": [0], "1": [1], "2": [2], "1,2": [1, 2]}
    recordings = [cleanup.enter_context(Recording(cluster, "--source", "osd", "--osd", choice))
                  for choice in choices]
    client.write("selected", pool="size3")

    for recording, osds in zip(recordings, choices.values()):
        recording.wait_for_rows(len(osds))
        rows = recording.stop().rows()
        assert (sorted((row["osd"], row["pid"]) for row in rows)
                == [(osd, cluster.osd_pid(osd).lab) for osd in osds])
        assert "(1 file)" in recording.stderr
        assert ("osd.2 has osd_enable_op_tracker=false" in recording.stderr) == (2 in osds)
        for row in rows:
            assert_is_whole(row)


@pytest.mark.every_release
def test_osd_that_dies_and_comes_back_degraded(cluster, monitor, client, restart, cleanup):
    """The whole host is traced, so the new process is too."""
    primary, stopped, _ = placement(monitor, "size3", "degraded")["acting"]
    monitor.ceph("osd set", key="norecover")
    cleanup.callback(monitor.ceph, "osd unset", key="norecover")
    old_pid = cluster.osd_pid(primary).lab
    with Recording(cluster, "--source", "osd") as recording:
        with stopped_osd(cluster, stopped):
            client.submit("orphan", "setxattr", write=True, pool="size3")
            recording.wait_for_rows(1, "--in-flight", "--object", "orphan")
            cluster.kill_osd(primary)
        client.ask("update_map")
        client.wait()
        client.write("missing", pool="size3")
        restart(primary)
        client.ask("update_map")
        client.read("missing", pool="size3")
        monitor.ceph("osd unset", key="norecover")
        cluster.wait_clean("size3")

        monitor.ceph("osd set", key="norecover")
        cluster.kill_osd(stopped)
        client.ask("update_map")
        client.write("degraded", pool="size3")
        restart(stopped)
        client.ask("update_map")
        client.write("degraded", pool="size3")
        wait_idle(cluster)
        rows = recording.stop().rows()

    orphan, _, missing, _, degraded = client.log()
    lost, *_, resent = rows_for(client, orphan, rows)
    assert_has(lost, state="unknown_end", pid=old_pid, result=None, object="orphan",
               stage="peer_wait")
    assert_has(resent, state="done", result=0)
    assert resent["attempts"] > 1 and resent["osd"] != primary
    for entry, reason in ((missing, "missing"), (degraded, "degraded")):
        row = rows_for(client, entry, rows)[-1]
        assert_matches_entry(cluster, monitor, row, entry, attempts=row["attempts"],
                             pid=cluster.osd_pid(primary).lab)
        assert_is_whole(row)
        assert f"waiting for {reason} object" in [delay["reason"] for delay in row["delays"]]


@pytest.mark.every_release
def test_whole_host_has_both_sides_of_each_op(cluster, monitor, client):
    with Recording(cluster) as recording:
        for pool in ("size3", "coded"):
            client.write("joined", pool=pool)
            client.read("joined", pool=pool)
            client.read("absent", pool=pool)
        wait_idle(cluster)
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, client, rows)
    for own, entry in zip(rows_of(client, rows), client.log()):
        row, = rows_for(client, entry, rows)
        assert_has(row, **{key: own[key] for key in (
            "fsid", "entity", "client", "incarnation", "tid", "osd", "pg", "object", "result",
            "write", "ops", "attempts")})
        assert_between(start_us(own), start_us(row), end_us(own))
        copies = rows_for(client, entry, rows, "subop_w")
        assert sorted(copy["osd"] for copy in copies) == sorted(own["acting"][1:]) * own["write"]


def test_threshold_keeps_just_the_slow_rows_whole(cluster, monitor, client, configure, history):
    _, slow, _ = placement(monitor, "size3", "any")["acting"]
    with OsdRecording(cluster) as full, OsdRecording(cluster, "--min-latency", "100ms") as some:
        for _ in range(10):
            client.write("threshold", pool="size3")
            client.read("threshold", pool="size3")
        configure([slow], osd_debug_inject_dispatch_delay_duration=0.04,
                  osd_debug_inject_dispatch_delay_probability=1)
        client.write("threshold", pool="size3")
        everything, rows = finished_rows(full), some.finish()

    assert len(everything) > len(rows) >= 2
    for row, model in zip(rows, [row for row in everything if row["latency_us"] >= 100_000],
                          strict=True):
        assert_is_whole(row)
        assert_has(row, **{key: model[key] for key in model
                           if key not in ("stages", "latency_us", "peers")})
        # Each tracer rounds Ceph's stamps after its own measure of the clocks' offset.
        assert row["latency_us"] == pytest.approx(model["latency_us"], abs=1)
        for peer, model_peer in zip(row["peers"], model["peers"], strict=True):
            assert peer["osd"] == model_peer["osd"] and peer == pytest.approx(model_peer, abs=1)
        assert list(row["stages"]) == list(model["stages"])
