"""Requests of the kernel client that were stuck before the recording began, against debugfs."""

import contextlib
import errno

import pytest

from support.client_truth import assert_between, assert_has, end_us, start_us
from support.guest_tracing import MAP, GuestRecording, map_image
from support.kernel_truth import open_mds_requests, open_osd_requests
from support.stopping import stopped_mds, stopped_osd

READ = "dd if=/dev/rbd0 of=/dev/null iflag=direct count=1"
UNMAP = "echo {} >/sys/bus/rbd/remove_single_major"
MAX_REQUESTS = 1024


def guest_time_us(guest):
    return int(guest.run("date +%s%6N").stdout)


def by_id(rows):
    found = {(row["client"], row["tid"]): row for row in rows}
    assert len(found) == len(rows)
    return found


def wait_for_requests(guest, listing, count):
    return guest.wait_until(lambda: len(found := listing(guest)) >= count and found, "debugfs")


def unseen(recording):
    return [event["detail"] for event in recording.events("unpolled")]


@contextlib.contextmanager
def map_without_osd(cluster, guest, name):
    """Maps an image whose data has no OSD, which hangs in the search for partitions."""
    cluster.ceph("osd", "crush", "add-bucket", name, "root")
    cluster.ceph("osd", "crush", "rule", "create-replicated", name, name, "osd")
    cluster.ceph("osd", "pool", "create", name, 1, 1, "replicated", name)
    try:
        cluster.output(["rbd", "create", "--size", "64M", "--image-feature", "layering",
                        "--data-pool", name, "--rbd_validate_pool=false", name])
        job = guest.start(MAP.format(address=cluster.address, pool="rbd", image=name,
                                     options=",noshare"))
        yield wait_for_requests(guest, lambda _: {
            key: request for key, request in open_osd_requests(guest).items()
            if request["osd"] is None}, 1)
    finally:
        cluster.delete_pool(name)
    job.wait()
    guest.run(UNMAP.format(1))


@pytest.mark.every_kernel
def test_they_match_debugfs(cluster, guest, cephfs, new_disk, name):
    new_disk()
    guest.run(f"mkdir /mnt/{name}; sync -f /mnt")
    before_us = guest_time_us(guest)
    with contextlib.ExitStack() as recorder:
        with contextlib.ExitStack() as faults:
            homeless = faults.enter_context(map_without_osd(cluster, guest, f"{name}-nowhere"))
            faults.enter_context(stopped_mds(cluster))
            for osd in range(3):
                faults.enter_context(stopped_osd(cluster, osd))
            job = guest.start(f"for i in $(seq 0 9); do {READ} bs=4096 skip=$((1024 * i)) &\n"
                              f"test -e /mnt/{name}/$i & done; wait")
            truth = {**wait_for_requests(guest, open_osd_requests, 10 + len(homeless)),
                     **wait_for_requests(guest, open_mds_requests, 10)}
            after_us = guest_time_us(guest)
            recording = recorder.enter_context(
                GuestRecording(guest, "--source", "kernel,mds", "--debug"))
            stuck = by_id(recording.wait_for_rows(len(truth), "--in-flight", "--op", "read,lookup"))
            found_us = guest_time_us(guest)
            assert {**open_osd_requests(guest), **open_mds_requests(guest)} == truth
        job.wait()
        recording.wait_until(lambda: recording.stderr.count("removed walk_requests") == 2,
                             "the walks' kprobes to be removed")
        ended = by_id(recording.stop().rows("--op", "read,lookup"))

    assert stuck.keys() == truth.keys() and not unseen(recording)
    for key, request in truth.items():
        early, row = stuck[key], ended[key]
        assert_has(early, pid=None, comm=None, result=None, fsid=cluster.fsid, **request)
        assert_between(before_us, start_us(early), after_us)
        assert_between(after_us, end_us(early), found_us)
        assert_has(row, state="done", time=early["time"], pid=None)
        assert row["result"] in (0, -errno.ENOENT) and row["latency_us"] > early["latency_us"]


def test_more_than_a_walk_reads(cluster, guest, name, cleanup):
    cluster.output(["rbd", "create", "--size", "64M", "--object-size", "4K", "--image-feature",
                    "layering", name])
    map_image(guest, "rbd", name, ",queue_depth=2048,osdkeepalive=1")
    cleanup.callback(guest.run, UNMAP.format(0))
    guest.run("echo none >/sys/block/rbd0/queue/scheduler")
    with contextlib.ExitStack() as faults:
        for osd in range(3):
            faults.enter_context(stopped_osd(cluster, osd))
        job = guest.start(f"{READ} bs={1100 * 4096}")
        truth = wait_for_requests(guest, open_osd_requests, 1100)
        with GuestRecording(guest, "--source", "kernel") as recording:
            recording.wait_until(lambda: unseen(recording), "the event")
            stuck = by_id(recording.stop().rows("--in-flight", "--op", "read"))
    job.wait()

    # One may have been a ping.
    assert len(stuck) in (MAX_REQUESTS - 1, MAX_REQUESTS)
    for key, row in stuck.items():
        assert_has(row, **truth[key])
    detail, = unseen(recording)
    assert "too many requests" in detail


def test_without_a_walk_they_are_said_to_be_unseen(guest, cephfs, new_disk, name, cleanup):
    """The MDS client's timer is hidden, and the OSD client's is not due for an hour."""
    new_disk(",osdkeepalive=3600")
    guest.run("grep -F 'ceph]' /proc/kallsyms | grep -vw delayed_work >/tmp/kallsyms\n"
              "mount --bind /tmp/kallsyms /proc/kallsyms")
    cleanup.callback(guest.run, "umount /proc/kallsyms")
    with GuestRecording(guest, "--source", "kernel,mds") as recording:
        guest.run(f"{READ} bs=4096; mkdir /mnt/{name}; sync -f /mnt")
        rows = recording.stop().rows("--op", "read,mkdir")

    assert [row["type"] for row in rows] == ["kernel_op", "mds_op"]
    mds, osd = unseen(recording)
    assert "no function delayed_work" in mds and "ended before" in osd
    report = " ".join(recording.read("report").split())
    assert "are unseen in the kernel client's requests to OSDs" in report
    assert "the recording ended before" in report and "no function delayed_work" in report
