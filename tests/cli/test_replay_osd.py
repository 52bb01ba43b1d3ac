"""cephtrace replay and info on a trace with the rows of OSDs."""

import csv
import json

import pytest
from support.programs import run
from support.traces import ABSENT, START, finish, make_trace, op, rfc3339, row

CLIENT_COLUMNS = ("type time seen_at host pid comm fsid entity client incarnation tid state "
                  "latency_us result pool pg acting osd object namespace snapshot write size "
                  "attempts ops cut").split()


def ops(*names):
    return [member for name in names for member in (name, ABSENT, ABSENT, ABSENT, ABSENT)]


def osd_op(index, kind, **values):
    return row("osd_op", **{
        "time": START + index, "seen_at": ABSENT, "pid": 2667, "entity": "client", "client": 4119,
        "tid": index, "state": "done", "latency_us": 380, "result": 0, "kind": kind, "pool": 1,
        "pg": 1 << 32 | 0x1A, "shard": ABSENT, "osd": 1, "primary": ABSENT, "backend_tid": ABSENT,
        "object": "a", "size": 4096, "ops": ops("read"), "stage": ABSENT,
        "stages": ["throttle", 2, "recv", 15, "dispatch", 13, "queue", None, "osd", 35],
        "peers": [], "delays": [], **values})


def timer(index, latency_us):
    return row("store_timer", time=START + index, pid=2667, osd=1, timer="kv_commit",
               latency_us=latency_us)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """Row N is N microseconds after START."""
    return make_trace(
        tmp_path_factory.mktemp("osd") / "t",
        op(1),
        osd_op(2, "op_r", result=-2),
        timer(3, 212),
        osd_op(4, "op_w", latency_us=9000, ops=ops("writefull"),
               peers=[0, 2833, 40, ABSENT, ABSENT, ABSENT], delays=["waiting for peered", 5000]),
        osd_op(5, "subop_w", osd=0, primary=1, ops=ops("write", "omap_setkeys")),
        osd_op(6, "subop_r", osd=2, pool=2, pg=2 << 32 | 7, shard=1, client=None, tid=None),
        osd_op(7, "op_r", state="dropped", result=None),
        osd_op(8, "op_w", state="in_flight", result=None, serial=1, stage="peer_wait"),
        timer(9, 6000),
        finish())


def replay(*arguments):
    lines = run("cephtrace", "replay", "--format", "jsonl", *arguments).stdout.splitlines()
    return list(map(json.loads, lines))


def test_text(trace):
    result = run("cephtrace", "replay", "--type", "osd_op,store_timer", trace)
    lines = result.stdout.splitlines()
    assert lines[:2] == [
        "osd 1 pg 1.1a op_r size 4096 client 4119 tid 2 object a osd_ops [read] throttle_lat 2 "
        "recv_lat 15 dispatch_lat 13 queue_lat - osd_lat 35 bluestore_lat - op_lat 380 result -2"
        " error ENOENT",
        "osd 1 bluestore kv_commit lat 212 us"]
    assert len(lines) == 7
    assert "1 op had not finished" in result.stderr
    assert result.stderr.endswith(" op_lat 380 result - stage peer_wait\n")


def test_json_lines(trace):
    reading, write, subop = replay(trace)[2:5]
    assert reading == {"type": "store_timer", "time": rfc3339(START + 3), "host": None, "pid": 2667,
                       "fsid": None, "latency_us": 212, "osd": 1, "timer": "kv_commit", "cut": []}
    assert write["stages"] == {"throttle": 2, "recv": 15, "dispatch": 13, "queue": None, "osd": 35}
    assert write["peers"] == [{"osd": 0, "latency_us": 2833, "queue_us": 40}]
    assert write["delays"] == [{"reason": "waiting for peered", "latency_us": 5000}]
    assert not {"shard", "primary", "backend_tid", "stage", "acting", "timer"} & set(write)
    assert (subop["primary"], subop["peers"]) == (1, [])


def test_csv_is_one_table(trace):
    lines = run("cephtrace", "replay", "--format", "csv", trace).stdout.splitlines()
    rows = list(csv.DictReader(lines))
    assert [name for name in rows[0] if name in CLIENT_COLUMNS] == CLIENT_COLUMNS
    assert [cells["time"] for cells in rows] == [rfc3339(START + i) for i in range(1, 10)]
    assert [rows[2][name] for name in ("timer", "latency_us", "kind")] == ["kv_commit", "212", ""]
    assert json.loads(rows[3]["stages"])["recv"] == 15
    assert run("cephtrace", "replay", "--format=csv", "--pool=9", trace).stdout == lines[0] + "\n"


@pytest.mark.parametrize("words, expected", [
    ("--type osd_op", [2, 4, 5, 6, 7, 8]), ("--type store_timer", [3, 9]),
    ("--kind op_w", [4, 8]), ("--kind subop_r,subop_w", [5, 6]), ("--errors", [2]),
    ("--osd 0", [1, 5]), ("--osd 1 --min-latency 5ms", [4, 9]), ("--pg 2.7", [6]),
    ("--pool 2", [6]), ("--op omap_setkeys", [5]), ("--op writefull", [4]), ("--in-flight", [8]),
    ("--client client.4119 --tid 4,6", [4]), ("--acting 1", [1])])
def test_filters(trace, words, expected):
    assert [found["time"] for found in replay(*words.split(), trace)] == [
        rfc3339(START + index) for index in expected]


def test_timers_are_neither_events_nor_ops(trace):
    assert replay("--events", trace) == []
    found = json.loads(run("cephtrace", "info", "--format", "json", trace).stdout)
    assert found["types"] == {"client_op": 1, "osd_op": 6, "store_timer": 2}
    assert found["states"] == {"done": 5, "dropped": 1, "in_flight": 1}
    assert found["last_op"] == rfc3339(START + 8)
