"""The TCP figures of host samples, against the kernel's own counters as `ss` shows them."""

import datetime
import json
import re
import signal
import subprocess
import time

import pytest

from cluster import wait_until
from faults import packet_loss
from support.client import extent
from support.links import TALKER, by_peer
from support.tracing import TIMEOUT_S, Recording

OSDS = range(3)


def samples_of(recording, pid):
    text = recording.read("replay", "--format=jsonl", "--type=host_sample", "--pid", pid)
    return list(map(json.loads, text.splitlines()))


def next_sample(recording, pid):
    """Waits for a sample whose period begins after this call."""
    now = time.time()
    return recording.wait_until(lambda: next((
        row for row in samples_of(recording, pid)
        if datetime.datetime.fromisoformat(row["time"]).timestamp() > now), None), "a sample")


def kernel_counts(host_pid):
    """The data segments, and the retransmits that were no duplicates, of a process's sockets."""
    text = subprocess.check_output(["nsenter", f"--net=/proc/{host_pid}/ns/net", "ss", "-tipHO"],
                                   text=True)
    own = "".join(line for line in text.splitlines(True) if f"pid={host_pid}," in line)

    def total(pattern):
        return sum(map(int, re.findall(pattern, own)))
    return {"segments": total(r" data_segs_out:(\d+)"),
            "retransmits": total(r" retrans:\d+/(\d+)") - total(r" dsack_dups:(\d+)")}


def test_loss_is_counted_as_ss_does_and_on_its_link_alone(cluster, client, pools):
    """The tracer is in another network namespace, and has dropped its privileges."""
    pids = [cluster.osd_pid(osd).host for osd in OSDS]
    primary, lossy, healthy = client.ceph("osd map", pool="size3", object="lossy")["acting"]
    client.write("lossy", pool="size3")
    earliest = kernel_counts(pids[primary])
    with Recording(cluster, "-p", ",".join(map(str, pids)), on_host=True) as recording:
        next_sample(recording, pids[primary])
        before = kernel_counts(pids[primary])
        with packet_loss(cluster, 10, [primary], [lossy]):
            wait_until(lambda: client.write("lossy", extent("writefull", 0, 1 << 20), pool="size3")
                       or kernel_counts(pids[primary])["retransmits"] > before["retransmits"] + 10,
                       "retransmits", TIMEOUT_S)
        client.write("lossy", pool="size3")
        after = kernel_counts(pids[primary])
        next_sample(recording, pids[primary])
        samples = samples_of(recording.stop(), pids[primary])
    latest = kernel_counts(pids[primary])

    segments, retransmits = (sum(row["measures"][name] for row in samples) for name in before)
    assert after["segments"] - before["segments"] <= segments
    assert segments <= latest["segments"] - earliest["segments"]
    # A heartbeat's retransmit may be under way, or not yet known to be a duplicate.
    assert retransmits == pytest.approx(latest["retransmits"] - earliest["retransmits"], abs=2)
    assert by_peer(samples, "retransmits") == {f"osd.{lossy}": retransmits}
    assert by_peer(samples_of(recording, pids[healthy]), "retransmits") == {}


@pytest.mark.every_release
def test_each_end_names_the_other(cluster, client, connect, pools):
    """All have one IP address."""
    other = connect()
    osd, *replicas = client.ceph("osd map", pool="size3", object="named")["acting"]
    pid = cluster.osd_pid(osd).lab
    names = {f"client.{each.identity['client']}" for each in (client, other)}

    def has_names():
        for each in client, other:
            each.write("named", pool="size3")
        return (f"osd.{osd}" in by_peer(samples_of(recording, client.pid), "segments")
                and names <= by_peer(samples_of(recording, pid), "segments").keys())

    def names_every_connection():
        """A new connection is nameless for a while. Heartbeats are at most 1.5 s apart."""
        latest = samples_of(recording, pid)[-3:]
        return len(latest) == 3 and cluster.address not in by_peer(latest, "segments")

    with Recording(cluster, "-p", f"{pid},{client.pid}") as recording:
        recording.wait_until(has_names, "the names")
        recording.wait_until(names_every_connection, "names for all connections, heartbeats' too")
        peers = by_peer(samples_of(recording.stop(), pid), "segments")

    assert {name for name in peers if name.startswith("osd.")} == {f"osd.{n}" for n in replicas}


def test_a_stopped_osd_has_unread_bytes_and_causes_no_retransmits(cluster, client, pools, cleanup):
    osd = client.ceph("osd map", pool="size1", object="unread")["acting_primary"]
    pid, name = cluster.osd_pid(osd).lab, f"client.{client.identity['client']}"
    client.write("unread", pool="size1")
    with Recording(cluster, "-p", f"{pid},{client.pid}") as recording:
        cleanup.callback(cluster.signal_osd, osd, signal.SIGCONT)
        cluster.signal_osd(osd, signal.SIGSTOP)
        client.submit("unread", extent("writefull", 0, 20_000), write=True, pool="size1")
        recording.wait_until(lambda: any(by_peer([row], "unread_bytes").get(name, 0) > 20_000
                                         for row in samples_of(recording, pid)), "unread bytes")
        cluster.signal_osd(osd, signal.SIGCONT)
        client.wait()
        recording.stop()

    assert by_peer(samples_of(recording, f"{pid},{client.pid}"), "retransmits") == {}


def test_both_families_many_peers_and_sockets_that_come_and_go(cluster, cleanup):
    talker = cluster.popen(["python3", "-S", "-c", TALKER], text=True, stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE)
    cleanup.enter_context(talker)

    def tell(*lines):
        for line in lines:
            print(line, file=talker.stdin, flush=True)
            assert talker.stdout.readline()
        return talker.lab_pid

    pid = tell("open ::1", "send 0 100")
    with Recording(cluster, "-p", pid) as recording:
        idle = next_sample(recording, pid)
        next_sample(recording, tell("send 0 20", "open 127.0.0.1", "send 1 7", "send 1 1"))
        # The next sockets take the descriptors of these, and count from zero.
        tell("close", *(f"open 127.0.0.{n}" for n in range(2, 12)),
             *(f"send {n} {n}" for n in range(1, 11)))
        last = next_sample(recording, pid)
        samples = samples_of(recording.stop(), pid)

    assert (idle["measures"]["segments"], by_peer([idle], "unread_bytes")) == (0, {"::1": 100})
    assert sum(row["measures"]["segments"] for row in samples) == 3 + 10
    assert last["measures"]["unread_bytes"] == 120 + sum(range(1, 11))
    assert by_peer([last], "unread_bytes") == {
        "::1": 120, **{f"127.0.0.{n + 1}": n for n in range(4, 11)}}
    assert (idle["cut"], last["cut"]) == ([], ["links"])
