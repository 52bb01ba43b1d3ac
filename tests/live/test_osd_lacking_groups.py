"""One OSD of three is of a build whose profile lacks a group."""

import os

import pytest

from support.client import extent
from support.edited_profiles import EditedProfile, folder_of
from support.osd_history import OsdRecording, configured, long_history, wait_idle
from support.osd_truth import (STORE_PARTS, assert_adds_up, assert_is_whole, assert_times_match,
                               rows_for)
from support.requests import report
from support.tracing import inside, scratch

pytestmark = pytest.mark.usefixtures("pools")

# A probe of each group that gives something to the rows of OSDs that have their op tracker on.
PROBES = {"in_flight": "osd.queued", "errors": "osd.proxied", "store": "osd.committed",
          "ec": "osd.reading", "results": "osd.reply"}
UNKNOWN_WITHOUT = {"errors": ["log_commit"], "ec": ["reply", "store"]}
OTHER_BUILD_ID = "ab" * 20


def another_build(cluster):
    """A launcher for a copy of ceph-osd that differs by its build-id alone."""
    profile, folder = EditedProfile(cluster, "ceph-osd"), scratch(cluster)
    folder.mkdir()
    (folder / "ceph-osd").write_bytes(profile.path.read_bytes().replace(
        bytes.fromhex(profile.data["build_id"]), bytes.fromhex(OTHER_BUILD_ID), 1))
    os.chmod(folder / "ceph-osd", 0o755)
    return ["env", f"PATH={inside(cluster, folder)}:/usr/bin"]


def profiles_without(cluster, probe):
    """The other build's profile also lacks the constants and cases that it can do without."""
    profile = EditedProfile(cluster, "ceph-osd").make_unavailable(probe)
    profile.data["build_id"] = OTHER_BUILD_ID
    for constant in ("osd_pointer", "tracker_flag"):
        del profile.data["constants"][constant]
    if probe == PROBES["ec"]:
        for name in ("osd.done", "osd.queued"):
            for case in ("shard_write", "shard_read", "shard_write_reply", "shard_read_reply"):
                profile.probe(name)["fields"].pop(case, None)
    return folder_of(cluster, profile)


def send_ops(client, name):
    """Returns their entries of the log."""
    known = len(client.log())
    for pool in ("size3", "coded"):
        for _ in range(5):
            client.write(name, extent("writefull", 0, 1 << 16), pool=pool)
        client.write(name, extent("write", 100, 10), pool=pool)
        client.read(name, pool=pool)
        client.write(name, "create", pool=pool)
        client.read("absent", pool=pool)
    return client.log()[known:]


def assert_lacks(group, rows):
    stored = [row for row in rows if row["write"] and "store" in row["stages"]]
    assert all((row["stages"][part] is None) == (group == "store")
               for row in stored for part in STORE_PARTS)
    for row in rows:
        if row["kind"] == "op_w" and "shard" in row and row["result"] == 0:
            assert (row["peers"] is None) == (row["stages"]["osd"] is None) == (group == "ec")


def test_each_group(cluster, client, restart, cleanup):
    lacking = cluster.ceph("osd", "map", "coded", "any")["acting_primary"]
    cleanup.callback(restart, lacking)
    restart(lacking, launcher=another_build(cluster))
    cluster.wait_clean()
    cleanup.enter_context(long_history(cluster))
    for group, probe in PROBES.items():
        wait_idle(cluster)
        with OsdRecording(cluster, "--profiles", profiles_without(cluster, probe),
                          *["--groups=results"] * (group == "results")) as recording:
            entries = send_ops(client, group)
            rows = recording.finish(status=3)

        assert {row["client"] for row in rows if row["entity"] != "osd"} <= {
            client.identity["client"], None}
        rows = [row for row in rows if row["state"] != "in_flight" and row["entity"] == "client"
                and row["pg"]]
        assert not recording.events("failed_check")
        assert_times_match(rows, recording.history(rows), UNKNOWN_WITHOUT.get(group, ()))
        for entry in entries:
            row, = rows_for(client, entry, rows)
            may_lack_result = (row["osd"], group) == (lacking, "errors") and entry["result"] < 0
            assert row["state"] == "done"
            assert row["result"] == entry["result"] or may_lack_result and row["result"] is None
        assert_lacks(group, [row for row in rows if row["osd"] == lacking])
        for row in rows:
            if row["osd"] != lacking:
                assert_is_whole(row)
        gaps = "\n".join(report(recording.path, status=3)["gaps"])
        assert probe in gaps
        assert (f"osd.{lacking} lack the probe group 'store'" in gaps) == (group == "store")

    with configured(cluster, [lacking], osd_enable_op_tracker="false"), OsdRecording(
            cluster, "--profiles", profiles_without(cluster, "osd.event")) as recording:
        entries = send_ops(client, "untracked")
        recording.wait_for_rows(1, "--kind=op_r", "--tid", entries[-1]["tid"])
        rows = recording.stop(status=3).rows()

    assert not recording.events("failed_check")
    assert "osd.event" in recording.events("no_probe")[0]["detail"]
    for entry in entries:
        for row in rows_for(client, entry, rows):
            assert_adds_up(row)
            assert row["result"] in (entry["result"], None)
            assert (row["stages"]["osd"] is None) == (row["osd"] == lacking)
