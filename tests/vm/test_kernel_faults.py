"""Requests of the kernel client that are held up, given up, or sent more than once."""

import errno
import signal

import pytest

from cluster import wait_until
from support.client_truth import assert_has
from support.guest_tracing import GuestRecording, mount
from support.kernel_truth import mds_requests
from support.stopping import stopped_mds, stopped_osd

READ = "exec dd if=/dev/rbd0 of=/dev/null bs=4096 count=1 iflag=direct"


def primary_of(cluster, name):
    return cluster.ceph("osd", "map", "rbd", name)["acting_primary"]


@pytest.mark.every_kernel
def test_stopped_mds(cluster, guest, cephfs, name):
    guest.run(f"mkdir /mnt/{name}; sync -f /mnt")
    with GuestRecording(guest, "--source", "mds") as recording:
        with stopped_mds(cluster):
            patient, killed = (guest.start(f"exec stat /mnt/{name}/{which}") for which in "ab")
            stuck = {row["pid"]: row for row in recording.wait_for_rows(2, "--in-flight")}
            with GuestRecording(guest, "--source", "mds") as late:
                killed.send_signal(signal.SIGKILL)
                killed.wait(128 + signal.SIGKILL)
                cluster.daemon("mds.a").send_signal(signal.SIGCONT)
                patient.wait(1)
                late.wait_for_rows(2)
                late.stop()
        rows = {row["tid"]: row for row in recording.stop().rows()}

    assert {row["state"] for row in rows.values()} == {"done"}
    for job, results in ((patient, (0, -errno.ENOENT)), (killed, [-errno.EINTR])):
        early = stuck[job.pid]
        assert_has(early, comm="stat", mds=0, attempts=1, result=None, unsafe_us=None, safe_us=None)
        row = rows[early["tid"]]
        assert_has(row, **{key: early[key] for key in ("time", "pid", "op", "path")})
        assert row["result"] in results and row["latency_us"] > early["latency_us"] >= 1_000_000
        # A request knows its start, but not its process.
        seen_late, = late.rows("--tid", row["tid"])
        assert_has(seen_late, pid=None, comm=None, result=row["result"], path=row["path"])
        assert seen_late["latency_us"] > early["latency_us"]


@pytest.mark.every_kernel
def test_stopped_osd(cluster, guest, new_disk):
    disk = new_disk()
    osd = primary_of(cluster, disk.object(0))
    with GuestRecording(guest, "--source", "kernel") as recording:
        with stopped_osd(cluster, osd):
            reader = guest.start(READ)
            early, = recording.wait_for_rows(1, "--in-flight", "--op", "read")
        reader.wait()
        row, = recording.stop().rows("--op", "read")

    assert_has(early, object=disk.object(0), osd=osd, attempts=1, result=None)
    assert_has(row, **{**early, "state": "done", "result": -errno.ENOENT,
                       "latency_us": row["latency_us"]})
    assert row["latency_us"] > early["latency_us"] >= 1_000_000


@pytest.mark.every_kernel
def test_request_that_times_out(cluster, guest, new_disk):
    disk = new_disk(",osd_request_timeout=2,osdkeepalive=1")
    with GuestRecording(guest, "--source", "kernel") as recording:
        with stopped_osd(cluster, primary_of(cluster, disk.object(0))):
            guest.run(READ, status=1)
        row, = recording.stop().rows("--op", "read")

    assert_has(row, state="done", result=-errno.ETIMEDOUT, object=disk.object(0))
    assert row["latency_us"] >= 2_000_000


def test_request_that_goes_to_another_osd(cluster, guest, new_disk, cleanup):
    disk = new_disk()
    first = primary_of(cluster, disk.object(0))
    cleanup.callback(cluster.wait_clean)
    cleanup.callback(wait_until, lambda: cluster.ceph("osd", "stat")["num_up_osds"] == 3, "the OSD")
    with GuestRecording(guest, "--source", "kernel") as recording:
        with stopped_osd(cluster, first):
            reader = guest.start(READ)
            early, = recording.wait_for_rows(1, "--in-flight", "--op", "read")
            cluster.ceph("osd", "down", first, "--definitely-dead")
            reader.wait()
            second = primary_of(cluster, disk.object(0))
        row, = recording.stop().rows("--op", "read")

    assert_has(early, attempts=1, osd=first)
    assert_has(row, time=early["time"], pid=early["pid"], state="done", result=-errno.ENOENT,
               attempts=2, osd=second)


def test_request_that_a_pause_holds_back(cluster, guest, new_disk, cleanup):
    disk = new_disk()
    cleanup.callback(cluster.ceph, "osd", "unpause")
    with GuestRecording(guest, "--source", "kernel") as recording:
        cluster.ceph("osd", "pause")
        epoch = cluster.ceph("osd", "stat")["epoch"]
        osd_map = f"head -1 /sys/kernel/debug/ceph/*.client{disk.client}/osdmap"
        wait_until(lambda: int(guest.run(osd_map).stdout.split()[1]) >= epoch, "the new map")
        reader = guest.start(READ)
        early, = recording.wait_for_rows(1, "--in-flight", "--op", "read")
        cluster.ceph("osd", "unpause")
        reader.wait()
        row, = recording.stop().rows("--op", "read")

    assert_has(early, attempts=0, object=disk.object(0))
    assert_has(row, attempts=1, time=early["time"], pid=early["pid"], state="done")


@pytest.fixture
def second_rank(cluster, cleanup):
    def is_stopped():
        return cluster.ceph("fs", "get", "cephfs")["mdsmap"]["in"] == [0]

    daemon = cluster.daemon("mds.b")
    cluster.host_path("/var/lib/ceph/mds/ceph-b").mkdir(exist_ok=True)
    daemon.start()
    cleanup.callback(cluster.ceph, "mds", "fail", "b")
    cleanup.callback(daemon.kill)
    cluster.ceph("fs", "set", "cephfs", "max_mds", 2)
    cleanup.callback(wait_until, is_stopped, "rank 1 to stop")
    cleanup.callback(cluster.ceph, "fs", "set", "cephfs", "max_mds", 1)
    daemon.wait_for_state("status", "up:active")


def test_forward_to_another_rank(cluster, guest, second_rank, name):
    """Mounting asks any rank for the whole path, of which rank 0 has given a part away."""
    def has_moved():
        return any(tree["dir"]["path"] == f"/{name}" and tree["auth_first"] == 1
                   for tree in cluster.daemon("mds.b").ask("get subtrees"))

    def forwards():
        return cluster.daemon("mds.a").ask("perf dump")["mds"]["forward"]

    def mount_is_forwarded():
        before, client = forwards(), mount(guest, "/mnt", f"/{name}/inner")
        guest.run("umount /mnt")
        return forwards() == before + 1 and client

    cluster.output(["python3", "-c", f"""
import cephfs
with cephfs.LibCephFS(conffile="") as files:
    files.mkdirs("/{name}/inner", 0o755)
    files.setxattr("/{name}", "ceph.dir.pin", b"1", 0)
"""])
    wait_until(has_moved, "rank 1 to have the folder")
    with GuestRecording(guest, "--source", "mds") as recording:
        client = wait_until(mount_is_forwarded, "a mount to ask rank 0 first")
        *_, row = recording.stop().rows("--client", client, "--path", f"{name}/inner")

    wait_until(lambda: row["tid"] in mds_requests(cluster, client, daemon="mds.b"),
               "rank 1 to have answered")
    assert_has(row, op="getattr", mds=1, attempts=2, result=0, state="done", comm="mount")


def test_resend_to_an_mds_that_has_restarted(cluster, guest, cephfs, name):
    daemon = cluster.daemon("mds.a")
    with GuestRecording(guest, "--source", "mds") as recording:
        daemon.send_signal(signal.SIGSTOP)
        job = guest.start(f"exec stat /mnt/{name}")
        early, = recording.wait_for_rows(1, "--in-flight")
        daemon.kill()
        cluster.ceph("mds", "fail", "a")
        daemon.start()
        job.wait(1)
        row, = recording.stop().rows("--tid", early["tid"])

    assert_has(early, attempts=1)
    assert_has(row, attempts=2, state="done", time=early["time"], pid=job.pid, mds=0)


def test_forced_unmount_keeps_the_attempts(cluster, guest, name, cleanup):
    mount(guest, "/mnt")
    # A mount that was busy stays, and may answer `mountpoint` with ESTALE.
    cleanup.callback(guest.run, "! grep -q ' /mnt ' /proc/mounts || umount --no-canonicalize /mnt")
    with GuestRecording(guest, "--source", "mds") as recording:
        with stopped_mds(cluster):
            job = guest.start(f"exec stat /mnt/{name}")
            early, = recording.wait_for_rows(1, "--in-flight")
            guest.run("umount -f /mnt || true")
            job.wait(1)
        row, = recording.stop().rows("--tid", early["tid"])

    assert_has(row, attempts=1, state="done", result=-errno.EIO)


@pytest.mark.every_kernel
def test_open_file_has_only_names_that_are_still_its_own(guest, cephfs, name):
    """A change of layout always asks the MDS."""
    guest.run(f"mkdir /mnt/{name}; cd /mnt/{name}; touch kept; ln kept gone; sync -f /mnt")
    with GuestRecording(guest, "--source", "mds") as recording:
        guest.run(f"""cd /mnt/{name}; exec 3<gone 4<kept; python3 -S -c 'if True:
            import os
            for name, key in (("gone", "stripe_unit"), ("kept", "object_size")):
                os.unlink(name)
                os.setxattr(3, "ceph.file.layout." + key, b"1048576")'; sync -f /mnt""")
        rows = recording.stop().rows("--op", "setxattr")

    assert [row["path"] for row in sorted(rows, key=lambda row: row["tid"])] == [
        f"/{name}/kept", None]
