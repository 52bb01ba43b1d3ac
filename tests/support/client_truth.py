"""Holds client_op rows against the workload's log, Ceph's log and the monitor's map."""

import os
import time

from cluster import wait_until
from support.message_log import microseconds

# Rows are rounded to microseconds, and the tracer has to pair two clocks.
SLACK_US = 20
NO_OSD = 0x7FFFFFFF
NAME_BYTES, LIST_ITEMS = 2048, 32


def now_us():
    return time.time_ns() // 1000


def start_us(row):
    return microseconds(row["time"])


def end_us(row):
    return start_us(row) + row["latency_us"]


def assert_between(earliest_us, moment_us, latest_us):
    assert earliest_us - SLACK_US <= moment_us <= latest_us + SLACK_US


def assert_has(row, **expected):
    assert {key: row.get(key, "no such key") for key in expected} == expected


def placement(monitor, pool, name, namespace=""):
    """What `ceph osd map` says, by the keys of a row."""
    answer = monitor.ceph("osd map", pool=pool, object=name, nspace=namespace)
    return {"pg": answer["pgid"],
            "acting": [None if osd == NO_OSD else osd for osd in answer["acting"]],
            "osd": None if answer["acting_primary"] < 0 else answer["acting_primary"]}


def as_recorded(facts):
    """FACTS as doc/rows.md says that a row has them: with a size, and cut where too long."""
    row = {**facts, "cut": []}
    row["ops"] = [{key: op[key] for key in op if key not in ("input", "may_fail")}
                  for op in facts["ops"]]
    row["size"] = sum(op.get("length", 0) for op in row["ops"])
    for key in ("acting", "object", "namespace", "ops"):
        is_name = isinstance(row[key], str)
        whole, limit = (os.fsencode(row[key]), NAME_BYTES) if is_name else (row[key], LIST_ITEMS)
        row[key] = whole[:limit]
        row["cut"] += [key] * (len(whole) > limit)
        if is_name:
            row[key] = whole[:limit].decode(errors="replace")
            if row[key].encode() != whole[:limit]:
                row[f"{key}_hex"] = whole[:limit].hex()
    if "ops" in row["cut"]:
        row["size"] = None
    return row


def expected_row(monitor, client, entry):
    """The row of an entry of the workload's log, if it was sent once, by the current map."""
    own = {key: entry[key] for key in ("tid", "pool", "object", "namespace", "snapshot", "write")}
    return as_recorded({
        "type": "client_op", "host": "lab", "incarnation": 0, "attempts": 1,
        "state": "done" if "result" in entry else "in_flight", "result": entry.get("result"),
        "ops": entry["ops"], **client.identity, **own,
        **placement(monitor, entry["pool_name"], entry["object"], entry["namespace"])})


def rows_of(client, rows):
    return [row for row in rows
            if row["type"] == "client_op" and row["client"] == client.identity["client"]]


def assert_rows_match_log(monitor, client, rows, log=None, **differences):
    """ROWS has each request of the client's LOG exactly once, with every field right."""
    log = client.log() if log is None else log
    rows = rows_of(client, rows)
    assert log
    assert [row["tid"] for row in rows] == [entry["tid"] for entry in log]
    for row, entry in zip(rows, log):
        assert_has(row, **{**expected_row(monitor, client, entry), **differences})
        assert_between(entry["before_us"], start_us(row), entry["submitted_us"])
        if "after_us" in entry:
            assert_between(start_us(row), end_us(row), entry["after_us"])


def answered_requests(messages, rows):
    """The requests of a MessageLog, once it has caught up with the finished ops in ROWS."""
    def caught_up():
        requests = messages.requests()
        return all(getattr(requests.get((row["client"], row["tid"])), "answer", None)
                   for row in rows if row["state"] == "done") and requests
    return wait_until(caught_up, "Ceph to log every answer", 30)


def assert_spans(row, request):
    """The row covers the time from its first message to the answer, and agrees with that."""
    assert_has(row, state="done", attempts=len(request.sent_us), **request.answer)
    assert start_us(row) - SLACK_US <= request.sent_us[0]
    assert request.answered_us <= end_us(row) + SLACK_US


def assert_rows_match_messages(monitor, messages, rows):
    """ROWS has each request of a MessageLog exactly once, with all that the log knows of it."""
    requests = answered_requests(messages, rows)
    pools = {pool["poolnum"]: pool["poolname"] for pool in monitor.ceph("osd lspools")}
    assert sorted((row["client"], row["tid"]) for row in rows) == sorted(requests)
    for row in rows:
        request = requests[row["client"], row["tid"]]
        sent = request.sent
        place = placement(monitor, pools[sent["pool"]], sent["object"], sent["namespace"])
        assert_has(row, entity="client", incarnation=0, **as_recorded({**place, **sent}))
        if row["state"] == "done":
            assert_spans(row, request)
        else:
            # Nothing waits for the answer to a notify-ack, which may even come during the shutdown.
            assert request.answer is None or sent["ops"] == [{"op": "notify-ack"}]
            assert_has(row, state="unknown_end", result=None, attempts=len(request.sent_us))
