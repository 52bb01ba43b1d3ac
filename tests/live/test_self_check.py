"""A recording's check of itself: it fails with profiles that are wrong, and in no incident."""

import json
import platform
import signal

import pytest

from cluster import wait_until
from support.client_truth import placement
from support.edited_profiles import EditedProfile, folder_of
from support.libraries import LIBRARIES
from support.osd_history import OsdRecording, wait_idle
from support.osd_truth import assert_adds_up
from support.programs import run
from support.requests import blamed, report
from support.stopping import stopped_osd
from support.tracing import Recording, Tracer, run_program, scratch

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the sites are x86-64's")

WARNING = "is not traced correctly"


def without(cluster, probes, files=LIBRARIES):
    profiles = [EditedProfile(cluster, name) for name in files]
    for profile in profiles:
        for probe in probes:
            profile.misplace(probe)
    return folder_of(cluster, *profiles)


def failures_in(path):
    info = json.loads(run("cephtrace", "info", "--format=json", path, status=3).stdout)
    assert not info["complete"]
    return [event for event in info["events"] if event["event"] == "failed_check"]


def write_until_warned(tracer, client, fault):
    def is_warned():
        client.write("checked")
        return WARNING in tracer.stderr
    tracer.wait_until(is_warned, "the warning")
    assert f"had {fault}" in tracer.stderr and "cephtrace-symgen" in tracer.stderr


def test_a_librbd_whose_ops_start_unseen(cluster):
    """As with LTO. The ops that librados itself sends do have their starts."""
    cluster.output(["rbd", "create", "unseen", "--size", "8M", "--image-feature", "layering"])
    trace = scratch(cluster, ".ctrace")
    program = run_program(
        cluster, "cephtrace", "record", "-o", trace, "--min-latency=1us", "--profiles",
        without(cluster, ["client.start"], ["librbd"]), "--", "rbd", "bench", "--rbd-cache=false",
        "--io-type=write", "--io-pattern=rand", "--io-threads=1", "--io-total=80K", "unseen",
        status=3)
    cluster.output(["rbd", "rm", "--no-progress", "unseen"])

    failure, = failures_in(trace)
    assert "had no start" in failure["detail"] and program.stderr.count(WARNING) == 1
    rows = run("cephtrace", "replay", "--format=jsonl", trace, status=3).stdout.splitlines()
    assert {json.loads(row)["latency_us"] is None for row in rows} == {False, True}
    finding = report(trace, status=3)["findings"][0]
    assert (finding["kind"], finding["detail"]) == ("failed_check", failure["detail"])


@pytest.mark.parametrize("probe, fault", [("client.start", "no start"),
                                          ("client.finish", "no end")])
def test_a_command_that_exits_at_once(cluster, probe, fault):
    program = run_program(cluster, "cephtrace", "record", "--profiles",
                          without(cluster, [probe]), "--",
                          "rados", "-p", "rbd", "create", f"once-{probe}", status=3)
    assert WARNING in program.stderr and f"had {fault}" in program.stderr


@pytest.mark.parametrize("command", [["radostrace"], ["cephtrace", "record", "--min-latency=1h"]])
def test_a_tool_that_prints_warns_while_it_runs(cluster, client, command):
    with Tracer(cluster, *command, "-p", client.pid, "--profiles",
                without(cluster, ["client.start"])) as tracer:
        write_until_warned(tracer, client, "no start")
        tracer.stop(status=3)


@pytest.mark.parametrize("options", [["--rotate-time=1h"], ["--keep-last=1s", "--trigger=1h"]])
def test_ends_that_are_never_seen_are_told_in_each_file(cluster, client, options):
    folder = scratch(cluster)
    folder.mkdir()
    with Tracer(cluster, "cephtrace", "record", "-o", folder / "a.ctrace", *options, "-p",
                client.pid, "--profiles",
                without(cluster, ["client.reply", "client.finish"])) as tracer:
        write_until_warned(tracer, client, "no end")
        earlier = set(folder.iterdir())
        tracer.process.send_signal(signal.SIGUSR1)
        latest, = tracer.wait_until(lambda: set(folder.iterdir()) - earlier, "another file")
        client.write("checked")
        tracer.stop(status=3)

    assert [failure["pid"] for failure in failures_in(latest)] == [client.pid]
    assert not run("cephtrace", "replay", "--in-flight", "--format=jsonl", latest, status=3).stdout


def shift_stamp(profile):
    """To the nanoseconds of another stamp, which makes a time that could be true."""
    fields = profile.probe("osd.done")["fields"]
    fields["row"]["fields"]["all_read_ns"] = fields["received_ns"]


def lose_events(profile):
    events = profile.probe("osd.done")["fields"]["row"]["fields"]["events"]
    events["end"] = events["data"]


@pytest.mark.parametrize("edit, fault", [
    (shift_stamp, "no plausible stages"), (lose_events, "no plausible stages"),
    (lambda profile: profile.misplace("osd.queued"), "no start"),
    (lambda profile: profile.misplace("osd.done"), "no end")])
def test_an_osd_whose_profile_is_wrong(cluster, client, edit, fault):
    profile = EditedProfile(cluster, "ceph-osd")
    edit(profile)
    with OsdRecording(cluster, "--profiles", folder_of(cluster, profile)) as recording:
        write_until_warned(recording, client, fault)
        rows = recording.finish(status=3)

    failures = failures_in(recording.path)
    assert {failure["pid"] for failure in failures} <= {
        cluster.osd_pid(osd).lab for osd in range(3)}
    assert all(f"had {fault}" in failure["detail"] for failure in failures)
    assert blamed(report(recording.path, status=3)) == []
    for row in rows:
        assert_adds_up(row)
        assert row["state"] != "in_flight" and row["result"] in (0, None)
        assert fault == "no start" or row["stages"].get("store") is None


def test_a_backlog_from_before_the_recording_passes(cluster, monitor, connect, pause):
    client = connect(debug_ms=0, objecter_inflight_ops=10_000)
    pause(client)
    client.ask("stall", count=2000)
    with Recording(cluster, "-p", client.pid, "--ring-size=64M") as recording:
        monitor.ceph("osd unpause")
        client.ask("update_map")
        client.write("after the backlog")
        rows = recording.wait_for_rows(2001)
        recording.stop()
    assert sum(row["latency_us"] is None for row in rows) == 2000


def test_ops_behind_a_frozen_osd_pass(cluster, monitor, connect):
    """Some are from before the recording, some time out, and one client shuts down with its own."""
    early, hasty, leaving = connect(), connect(rados_osd_op_timeout=1), connect()
    frozen = next(osd for osd in range(3) if osd != placement(monitor, "rbd", "held", "")["osd"])

    def submit(client):
        for _ in range(40):
            client.submit("held", {"op": "write", "offset": 0, "length": 10}, write=True)

    pids = [early.pid, hasty.pid, leaving.pid, *(cluster.osd_pid(osd).lab for osd in range(3))]
    wait_idle(cluster)
    with stopped_osd(cluster, frozen):
        submit(early)
        with Recording(cluster, "-p", ",".join(map(str, pids))) as recording:
            for client in (hasty, leaving):
                submit(client)
            hasty.wait()
            recording.wait_for_rows(40, "--in-flight", "--pid", leaving.pid)
            leaving.ask("disconnect")
            cluster.signal_osd(frozen, signal.SIGCONT)
            early.wait()
            wait_idle(cluster)
            wait_until(lambda: len(recording.rows("--pid", early.pid)) == 40, "the early ops")
            assert recording.stop().info()["complete"]
