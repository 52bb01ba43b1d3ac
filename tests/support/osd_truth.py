"""Holds osd_op rows against the OSDs' history, the workload's log and the monitor's map.

A time that is unknown or missing fails its check, unless the test names it as `may_be_unknown`.
"""

import errno

from support.client_truth import as_recorded, assert_between, assert_has, placement, start_us
from support.osd_history import KINDS, by_row, row_key

ROUNDING_US = 2
# Where the tracer has to pair its clock with the time of day.
PAIRING_US = 20
STORE_PARTS = ["store_prepare", "store_io_wait", "store_sequencer_wait", "store_kv_commit",
               "store_callback"]
UNNAMED_DELAYS = ("requeued", "copying")
SENT_TO_REPLICAS = "waiting for subops from "
ANSWERS = {None: "osd_repop_reply", "subop_w": "MOSDECSubOpWriteReply",
           "subop_r": "MOSDECSubOpReadReply"}
EXCUSED = object()  # in place of an unknown time that the test expects


def assert_within(least_us, value_us, most_us, slack_us=PAIRING_US):
    assert value_us is not None, "the time is unknown"
    assert value_us is EXCUSED or least_us - slack_us <= value_us <= most_us + slack_us


def assert_is(value_us, expected_us):
    assert_within(expected_us, value_us, expected_us, ROUNDING_US)


def main_stages(row):
    return {name: time_us for name, time_us in row["stages"].items() if name not in STORE_PARTS}


def assert_adds_up(row):
    parts = [row["stages"][name] for name in STORE_PARTS if name in row["stages"]]
    main = list(main_stages(row).values())
    for spans, total_us in ((main, row["latency_us"]), (parts, row["stages"].get("store"))):
        if spans and total_us is not None:
            known_us = sum(filter(None, spans))
            assert_within(0 if None in spans else total_us, known_us, total_us, ROUNDING_US)
    if row["delays"] and None not in (lengths := [delay["latency_us"] for delay in row["delays"]]):
        assert_is(row["stages"]["delay"], sum(lengths))


def assert_is_whole(row):
    assert None not in (row["latency_us"], row["delays"], *row["stages"].values())
    assert (row["peers"] is None) == ("log_commit" in row["stages"])
    assert all(delay["latency_us"] is not None for delay in row["delays"])
    assert row["state"] != "done" or all(None not in each.values() for each in row["peers"] or [])


def delays_of(request):
    """Each (reason, length), but for those that have no event of their own."""
    return [(name, next(later_us for later, later_us in request.events[i + 1:]
                        if later in ("reached_pg", "started", "done")) - time_us)
            for i, (name, time_us) in enumerate(request.events)
            if name.startswith(("waiting", "op must wait"))
            and not name.startswith(SENT_TO_REPLICAS)]


def assert_arrival_matches(row, request):
    stages, at = row["stages"], request.first
    assert start_us(row) == request.start_us
    assert_is(stages["throttle"], at("throttled") - at("header_read"))
    assert_is(stages["recv"], at("all_read") - at("throttled"))
    assert_is(stages["dispatch"], at("queued_for_pg") - at("all_read"))
    if at("reached_pg"):
        assert_is(stages["queue"], at("reached_pg") - at("queued_for_pg"))


def assert_delays_match(row, request):
    if row["delays"] is not None:
        named = [delay for delay in row["delays"] if delay["reason"] not in UNNAMED_DELAYS]
        assert [delay["reason"] for delay in named] == [name for name, _ in delays_of(request)]
        for delay, (_, length_us) in zip(named, delays_of(request)):
            assert_is(delay["latency_us"], length_us)


def assert_write_matches(row, request, may_be_unknown):
    stages, last = row["stages"], request.last
    committed_us = last("op_commit", "sub_op_committed") or last("commit_sent")
    ended_us = last("commit_sent") or committed_us
    assert_is(row["latency_us"], ended_us - request.start_us)
    # The call to the store has no event, and comes after these.
    assert_within(0, stages["store"],
                  committed_us - last("started", "sub_op_started", SENT_TO_REPLICAS))
    if request.message == "osd_op" and "shard" not in row:
        answered_us = max(committed_us, last("sub_op_commit_rec") or 0)
        assert_is(stages.get("peer_wait", 0), answered_us - committed_us)
        assert_is(stages["reply"], ended_us - answered_us)
    elif request.message == "osd_op" and ("reply" in stages or "reply" not in may_be_unknown):
        assert_within(0, stages["reply"], ended_us - committed_us)


def assert_work_matches(row, request, may_be_unknown):
    stages, last = row["stages"], request.last
    is_read = row["kind"] in ("op_r", "subop_r")
    if last("commit_sent") or (row["kind"] == "subop_w" and last("sub_op_committed")):
        assert_write_matches(row, request, may_be_unknown)
    elif (last("started") or 0) >= (last("reached_pg") or 1) or row["kind"] == "subop_r":
        assert_is(row["latency_us"], last("done") - request.start_us)
        if is_read and "store" in stages:
            assert_is(stages["store"], last("done") - last("started", "reached_pg"))
        elif "log_commit" in stages:
            assert_within(1, stages["log_commit"], last("done") - last("started"))
        elif row["state"] == "done" and not is_read:
            # Only a write that finds its pool full is answered with no entry in the PG's log.
            assert row["result"] == -errno.ENOSPC or (
                row["result"] is None and "result" in may_be_unknown)
    else:
        # An early answer has no event either.
        assert_within(last("queued_for_pg", "reached_pg") - request.start_us, row["latency_us"],
                      last("done") - request.start_us)
        assert "store" not in stages or last("started")


def answers_to(request, kind, backend_tid, history):
    """The answers that the primary had to one round of messages, in the order that it took them."""
    keys = ("pg", "client", "tid") if kind is None else ("pg", "backend_tid")
    wanted = {**request.facts, "backend_tid": backend_tid}
    return sorted((other for other in history
                   if (other.osd, other.message) == (request.osd, ANSWERS[kind])
                   and all(other.facts[key] == wanted[key] for key in keys)
                   and request.start_us < other.start_us < request.last("done")),
                  key=lambda answer: answer.last("reached_pg"))


def is_peers_answer(peer, answer, sent_from_us, sent_until_us):
    """An answer leaves the queue, by a stamp that is not an event, just before `reached_pg`."""
    from_us, until_us = answer.last("queued_for_pg"), answer.last("reached_pg")
    arrived_us = answer.first("header_read")
    return (from_us - sent_until_us - PAIRING_US <= peer["latency_us"]
            <= until_us - sent_from_us + PAIRING_US
            and from_us - ROUNDING_US <= arrived_us + peer["queue_us"] <= until_us + ROUNDING_US)


def assert_peers_match(row, request, history):
    if row["peers"] is not None and "shard" not in row:
        sent = [name for name, _ in request.events if name.startswith(SENT_TO_REPLICAS)]
        replicas = sent[-1].removeprefix(SENT_TO_REPLICAS).split(",") if sent else []
        assert [peer["osd"] for peer in row["peers"]] == list(map(int, replicas))
    for peer in row["peers"] or []:
        if peer["latency_us"] is None:
            continue
        sent_from_us = sent_until_us = request.last(SENT_TO_REPLICAS)
        if "shard" in peer:
            sent_from_us = request.first("started")
            sent_until_us, = (other.start_us for other in history
                              if other.osd == peer["osd"] and other.start_us > sent_from_us
                              and KINDS.get(other.message) == (peer["kind"],)
                              and other.facts["pg"] == row["pg"]
                              and all(other.facts[key] == peer[key]
                                      for key in ("shard", "backend_tid")))
        answers = answers_to(request, peer.get("kind"), peer.get("backend_tid"), history)
        assert any(is_peers_answer(peer, answer, sent_from_us, sent_until_us)
                   for answer in answers), answers


def assert_is_request(row, request):
    facts = request.facts
    if request.only_rolls_forward:
        facts = {**facts, "entity": "osd", "client": row["primary"], "tid": facts["backend_tid"]}
    assert_has(row, **facts)
    assert_arrival_matches(row, request)


def excuse(row, names):
    """A copy of the row with EXCUSED for each of those stages that is unknown."""
    return {**row, "stages": {name: EXCUSED if time_us is None and name in names else time_us
                              for name, time_us in row["stages"].items()}}


def assert_times_match(rows, history, may_be_unknown=()):
    """These finished rows have the times that the OSDs have, but for the values named."""
    requests = by_row(history)
    for row in rows:
        request = requests[row_key(row)]
        try:
            assert_is_request(row, request)
            assert_adds_up(row)
            assert_delays_match(row, request)
            assert_work_matches(excuse(row, may_be_unknown), request, may_be_unknown)
            assert_peers_match(row, request, history)
        except (AssertionError, KeyError, ValueError) as error:
            raise AssertionError(f"{row}\nis not\n{request}") from error


def finished_rows(recording, may_be_unknown=()):
    """Ends an OsdRecording, whose rows must be the OSDs' requests, each once and in full."""
    rows = recording.finish()
    history = recording.history(rows)
    requests = by_row(history)
    # After a write's answer its primary tells the shards to roll forward, which idle OSDs may not
    # have heard yet. Such a request can be open at the end.
    rows = [row for row in rows if row["state"] != "in_flight"
            or not requests[row_key(row)].only_rolls_forward
            or requests[row_key(row)].last("done") < recording.idle_us]
    assert {row["state"] for row in rows} <= {"done", "dropped"}
    seen = [requests[row_key(row)] for row in rows]
    assert len(set(seen)) == len(seen)
    assert not {request for request in requests.values()
                if recording.live_us < request.last("done") < recording.idle_us} - set(seen)
    assert_times_match(rows, history, may_be_unknown)
    return rows


def rows_for(client, entry, rows, *kinds):
    """The rows of an entry of the workload's log, by default those at its primary."""
    return [row for row in rows if row["type"] == "osd_op"
            and (row["client"], row["tid"]) == (client.identity["client"], entry["tid"])
            and row["kind"] in (kinds or ("op_r", "op_w"))]


def expected_row(cluster, monitor, entry):
    """The primary's row for an entry of the log, if it was sent once, by the current map."""
    place = placement(monitor, entry["pool_name"], entry["object"], entry["namespace"])
    row = as_recorded({**place, **{key: entry[key] for key in (
        "pool", "object", "namespace", "snapshot", "write", "ops", "result")}})
    return {**row, "host": "lab", "fsid": cluster.fsid, "entity": "client", "incarnation": 0,
            "state": "done", "attempts": 1, "kind": "op_w" if entry["write"] else "op_r"}


def assert_matches_entry(cluster, monitor, row, entry, **differences):
    expected = {**expected_row(cluster, monitor, entry), **differences}
    del expected["acting"]
    assert_has(row, **expected)
    assert_between(entry["before_us"], start_us(row), entry["after_us"])
