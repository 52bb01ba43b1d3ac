"""Ops that began long before their recording, and traces that cannot show such ops."""

import pytest

from support.programs import GOLDEN, run
from support.requests import report, where
from support.traces import ABSENT, SECOND, START, fact, finish, flush, make_trace, op, row

HOUR = 3600 * SECOND
RATE = 100
UNSEEN = "Ops that were stuck before the recording are unseen"
BEGINNING = [fact("recording", host="alpha", started=(6, START), polls=True), flush(0)]
TRAFFIC = [op(tid, START + tid * SECOND // RATE, latency_us=SECOND // RATE)
           for tid in range(4 * RATE)]


def old_op(state, seen_s):
    return op(9999, START - HOUR, state=state, serial=7, latency_us=HOUR + seen_s * SECOND)


def unpolled(pid, detail):
    return row("event", time=START, host="alpha", pid=pid, event="unpolled", amount=ABSENT,
               detail=detail)


def text_of(*arguments):
    return " ".join(run("cephtrace", "report", *arguments).stdout.split())


@pytest.mark.parametrize("state", ["in_flight", "done"])
def test_an_op_that_is_an_hour_old_is_counted_once_and_changes_no_rate(tmp_path, state):
    trace = make_trace(tmp_path / "trace", *BEGINNING, old_op("in_flight", 0), flush(1), *TRAFFIC,
                       old_op(state, 4), finish(4))
    found = report(trace)
    assert where(found["latency"], by="all")[0]["ops_per_s"] == pytest.approx(RATE)
    assert (found["coverage"]["rows"], found["coverage"]["covered_us"]) == (4 * RATE + 1,
                                                                            4 * SECOND)
    assert found["coverage"]["stuck"] == (state == "in_flight")
    assert report(trace, f"--since={START // SECOND + 2}")["coverage"]["rows"] == 2 * RATE + 1
    assert "of which 4.00 s were recorded" in text_of(trace)
    assert UNSEEN not in text_of(trace)


def test_the_processes_that_were_not_polled_are_named_once_by_reason(tmp_path):
    events = [unpolled(11, "osd.1: it is off"), unpolled(12, "osd.2: it is\x1b old"),
              unpolled(13, "osd.3: it is off"), unpolled(11, "osd.1: it is off"),
              unpolled(ABSENT, "kernel_osd: it is locked")]
    trace = make_trace(tmp_path / "trace", *BEGINNING, *events, flush(1), *TRAFFIC, finish(4))
    for options in ([], [f"--since={START // SECOND + 2}"]):
        text = text_of(trace, "--verbose", *options)
        assert (f"{UNSEEN} in osd.1 (process 11) on alpha, osd.3 (process 13) on alpha: it is off."
                in text)
        assert f"{UNSEEN} in osd.2 (process 12) on alpha: it is%1B old." in text
        assert f"{UNSEEN} in kernel_osd on alpha: it is locked." in text
    assert "A hung op may be missing" in text_of(trace)


def test_a_released_version_never_looked():
    assert f"{UNSEEN}: it was made by an older" in text_of(GOLDEN / "format-1/osd-delayed.ctrace")


def test_a_peer_that_may_have_answered_before_the_recording_is_not_singled_out(tmp_path):
    unanswered = [None, None, ABSENT, ABSENT, ABSENT]
    write = row("osd_op", time=START - HOUR, entity="client", client=7, tid=1, osd=0, kind="op_w",
                state="in_flight", latency_us=HOUR, stage="peer_wait", stages=["peer_wait", HOUR],
                peers=[1, *unanswered, 2, *unanswered])
    text = text_of(make_trace(tmp_path / "trace", *BEGINNING, write, finish(1)))
    assert "It waits for osd.1 or osd.2." in text and "holds up" not in text
