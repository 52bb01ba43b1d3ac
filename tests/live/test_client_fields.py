"""Every op of a librados client appears once, and every field is right."""

import errno
from urllib.parse import unquote_to_bytes

import pytest

from support.client import BALANCE_READS, RETURN_VECTOR, call, extent
from support.client_truth import (answered_requests, assert_between, assert_has,
                                  assert_rows_match_log, assert_rows_match_messages, assert_spans,
                                  end_us, expected_row, placement, start_us)
from support.tracing import Recording

pytestmark = pytest.mark.every_release


@pytest.fixture
def recording(cluster, client):
    with Recording(cluster, "-p", client.pid) as running:
        yield running


@pytest.fixture
def checked_rows(monitor, client, recording):
    """Ends the recording, and returns its rows if they match all that the client did."""
    def check():
        rows = recording.stop().rows()
        assert_rows_match_log(monitor, client, rows)
        requests = answered_requests(client.messages, rows)
        for row in rows:
            assert_spans(row, requests[row["client"], row["tid"]])
        assert "warning" not in recording.stderr
        return rows
    return check


def test_ops_and_their_results(client, checked_rows):
    client.read("plain")
    client.write("plain", "create", "setxattr")
    client.write("plain", "create")
    client.read("plain", "cmpxattr")
    client.write("greeter", call("hello", "write_return_data"), flags=RETURN_VECTOR)
    client.read("plain", call("hello", "no_such_method"))
    client.write("plain", extent("writefull", 0, 77))
    client.write("plain", "set-alloc-hint", extent("write", 8192, 4096), extent("append", 0, 5))
    client.write("plain", extent("zero", 3, 1000), extent("write-same", 512, 1024), "omap-clear")
    client.read("plain", "stat", extent("read", 5 << 32, 1 << 20), call("hello", "say_hello"))
    client.read("plain", extent("cmpext", 100, 16))
    client.write("plain", extent("truncate", 10, 0))
    client.write("plain", "delete")
    client.write("greeter", "delete")

    results = [row["result"] for row in checked_rows()]

    assert results == [-errno.ENOENT, 0, -errno.EEXIST, 1, 42, -errno.EOPNOTSUPP] + [0] * 8


def test_many_ops_at_once(client, checked_rows):
    for number in range(300):
        write = number % 3 == 0
        client.submit(f"many-{number % 50}", extent("write" if write else "read", number, 512),
                      write=write)
    client.wait()

    rows = checked_rows()

    assert {row["osd"] for row in rows} == {0, 1, 2}
    assert any(start_us(later) < end_us(earlier) for earlier, later in zip(rows, rows[1:]))


def test_names_and_namespaces(client, recording, checked_rows):
    hostile = ["two words", "line\nfeed\r\t", "\x1b[2J\x07", '"quote",\\', "=1+1", "-", "50%41",
               "caf\udce9", "\udcff\udcfe", "naïve-名前-\U0001f419", "\u202eright\u2028"]
    # A std::string holds up to 15 bytes inside itself.
    names = ["".join(map(str, range(999)))[:length] for length in (1, 15, 16, 2048, 2049)]
    for name in hostile + names:
        client.write(name)
    for namespace in hostile + names:
        client.read("tenant", namespace=namespace)

    rows = checked_rows()

    assert [row["cut"] for row in rows if row["cut"]] == [["object"], ["namespace"]]
    _, *lines = recording.read("replay").splitlines()
    assert len(lines) == len(rows)
    assert all(line.isprintable() for line in lines)
    assert ([unquote_to_bytes(line.split()[9]) for line in lines[:len(hostile)]]
            == [name.encode(errors="surrogateescape") for name in hostile])


def test_long_requests(client, checked_rows):
    for count in (1, 2, 3, 32, 33):
        client.write("long", *(extent("write", 100 * i, i + 1) for i in range(count)))
    client.read("long", *(call("hello", f"method_{i}", 100_000) for i in range(32)))
    client.read("n" * 2048, *(call(f"{i:c>255}", f"{i:m>255}", 5000) for i in range(32)),
                namespace="s" * 2048)

    rows = checked_rows()

    assert [len(row["ops"]) for row in rows] == [1, 2, 3, 32, 32, 32, 32]
    assert [row["cut"] for row in rows] == [[]] * 4 + [["ops"]] + [[]] * 2


def test_snapshot_reads(cluster, monitor, connect, new_pool):
    pool = new_pool()
    connect().write("old", pool=pool)
    for number in range(11):  # enough for an id that reads differently in hexadecimal
        monitor.ceph("osd pool mksnap", pool=pool, snap=f"snap{number}")
    details, = (found for found in monitor.ceph("osd dump")["pools"] if found["pool_name"] == pool)
    snapshot = str(details["pool_snaps"][-1]["snapid"])
    client = connect()
    with Recording(cluster, "-p", client.pid) as recording:
        client.write("old", "delete", pool=pool)
        client.read("old", pool=pool, snapshot=snapshot)
        client.read("old", pool=pool)
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, client, rows)
    assert ([(row["snapshot"], row["result"]) for row in rows]
            == [("head", 0), (snapshot, 0), ("head", -errno.ENOENT)])


def test_balanced_reads_name_the_osd_that_answered(monitor, client, recording):
    """A replica turns away a read of what was just written. It goes out again under a new tid."""
    for _ in range(30):
        client.read("never written", flags=BALANCE_READS)
    for _ in range(30):
        client.write("just written")
        client.read("just written", flags=BALANCE_READS)
    rows, log = recording.stop().rows(), client.log()

    requests = {tid: request
                for (_, tid), request in answered_requests(client.messages, rows).items()}
    bounced = {tid for tid in requests if requests[tid].answer["result"] == -errno.EAGAIN}
    assert [row["tid"] for row in rows] == sorted(requests.keys() - bounced)
    assert len(rows) == len(log)
    for row, entry in zip(rows, log):
        attempts = 2 if row["tid"] - 1 in bounced else 1
        assert_has(row, **{**expected_row(monitor, client, entry), "tid": row["tid"],
                           "attempts": attempts, **requests[row["tid"]].answer})
        first_sent_us, = requests[row["tid"] - attempts + 1].sent_us
        assert_between(entry["before_us"], start_us(row), first_sent_us)
        assert_between(requests[row["tid"]].answered_us, end_us(row), entry["after_us"])
    assert bounced
    assert any(row["osd"] != row["acting"][0] for row in rows)


@pytest.mark.parametrize("shards", [4, 32, 33])
def test_erasure_coded_pool_with_holes(cluster, monitor, connect, new_pool, shards):
    """Three OSDs leave the other shards without a home, and are just enough to serve I/O."""
    monitor.ceph("osd erasure-code-profile set", name=f"wide{shards}", profile=[
        "plugin=jerasure", "k=2", f"m={shards - 2}", "crush-failure-domain=osd"])
    pool = new_pool(pool_type="erasure", erasure_code_profile=f"wide{shards}")
    connect().write("first", pool=pool)
    client = connect()
    with Recording(cluster, "-p", client.pid) as recording:
        client.write("coded", pool=pool)
        client.read("coded", pool=pool)
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, client, rows)
    assert placement(monitor, pool, "coded")["acting"].count(None) == shards - 3
    assert_has(rows[0], result=0, cut=["acting"] if shards > 32 else [])


def test_watch_and_its_pings(cluster, monitor, connect):
    client = connect(objecter_tick_interval=0.1)
    with Recording(cluster, "-p", client.pid) as recording:
        client.write("watched")
        client.ask("watch", object="watched")
        recording.wait_for_rows(4, "--op", "watch")
        client.ask("unwatch")
        rows = recording.stop().rows()

    assert client.messages.path.read_text().count("[watch ping cookie") >= 3
    assert_rows_match_messages(monitor, client.messages, rows)
