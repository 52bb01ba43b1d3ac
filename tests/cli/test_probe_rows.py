"""The rows of probes and spans in replay, its filters, export and show."""

import csv
import json

import pytest

from support.probes import (DOUBLE, FLOAT, INT, LIST, POINTER, RECORD, UINT, Typed, bits, probe,
                            span)
from support.programs import run
from support.report_truth import rows_in
from support.requests import FSID, request, trace_of, where
from support.traces import ABSENT, SECOND, START, Cut, op, row

NESTED = {"pool": 2, "name": "a b%", "ops": [{"code": 1, "tags": ["x"]}, {"code": 2, "tags": []}],
          "gone": None, "ok": True}
SELECTED = [
    {"n": -3, "name": "alpha", "state": Typed(UINT, 4, "CLEAN"), "ok": True, "ratio": 0.25},
    {"n": 10, "name": "beta", "state": Typed(UINT, 7), "ok": False, "ops": [{"c": 1}, {"c": 2}]},
    {"n": Typed(UINT, 2**64 - 1), "name": Cut("be"), "at": Typed(POINTER, 0xAB), "ops": [{"c": 2}]},
    {"n": None, "name": None, "ratio": Typed(FLOAT, bits(0.10000000149011612))},
]


def replay(*arguments):
    return run("cephtrace", "replay", *arguments).stdout


def test_each_format_has_the_fields(tmp_path):
    trace = trace_of(tmp_path, [op(1), probe("hit", START + 2, NESTED, pool=2),
                                span("job", START + 3, 40, {"list": [b"\xff", "b"]})])
    _, hit, job = rows_in(trace)
    assert hit == {"type": "probe", "time": "2025-03-01T09:41:07.000002Z", "host": "alpha",
                   "pid": 8120, "comm": "fio", "pool": 2, "thread": 8121, "probe": "hit",
                   "fields": NESTED, "cut": []}
    assert job["fields"] == {"list": ["\ufffd", "b"], "list_hex": ["ff", "62"]}
    table = list(csv.DictReader(replay("--format=csv", trace).splitlines()))
    assert [line["type"] for line in table] == ["client_op", "probe", "span"]
    assert json.loads(table[1]["fields"]) == NESTED and table[2]["latency_us"] == "40"
    assert replay(trace).splitlines()[2:] == [
        "2025-03-01T09:41:07.000002Z fio[8120] hit pool=2 name=a%20b%25 ops.0.code=1 "
        "ops.0.tags.0=x ops.1.code=2 ops.1.tags=[] gone=- ok=true",
        "2025-03-01T09:41:07.000003Z fio[8120] job done 40 us end=finish list.0=%FF list.1=b"]


def test_text_spells_ceph_s_values_as_ceph_does(tmp_path):
    fields = {"entity": 2, "client": 0, "tid": 7, "pool": 6, "seed": 31, "mds_op": 4640, "n": 1}
    trace = trace_of(tmp_path, [probe("hit", START, fields, entity="mds", client=0, tid=7, osd=3,
                                      pg=6 << 32 | 31, op="mkdir")])
    assert replay(trace).endswith(" hit request=mds.0:7 osd=3 pg=6.1f op=mkdir n=1\n")


@pytest.mark.parametrize("members, fields", [
    (["a", LIST, 9, ABSENT, ABSENT, INT, 1, ABSENT], {"a": [1]}),
    (["a", 99, 1, "x", "b", None, 1, "x", "c", DOUBLE, None, "x"], dict.fromkeys("abc")),
    (["a", RECORD, 1, ABSENT, "b", LIST, 2**63, ABSENT, "c", INT, 3, ABSENT],
     {"a": {"b": []}, "c": 3}),
    (["a", LIST, 4000, ABSENT] * 4000, {"a": json.loads("[" * 16 + "null" + "]" * 16)}),
], ids=["too long", "no type", "longer than its parent", "too deep"])
def test_any_list_of_nodes_is_a_tree(tmp_path, members, fields):
    trace = trace_of(tmp_path, [probe("odd", START, members)])
    assert [found["fields"] for found in rows_in(trace)] == [fields]
    assert replay(trace).count("\n") == 1


@pytest.mark.parametrize("tests, kept", [
    (["n=-3"], [0]), (["n > 0"], [1, 2]), (["n<=10"], [0, 1]), (["n!=10"], [0, 2]),
    (["n=18446744073709551615"], [2]), (["n=18446744073709551614"], []), (["at=0xab"], [2]),
    (["name=b*"], [1, 2]), (["name=beta"], [1]), (["name!=beta"], [0]), (["name>1"], []),
    (["state=CLEAN"], [0]), (["state==4"], [0]), (["state!=CLEAN"], [1]), (["ok=false"], [1]),
    (["ratio=0.1"], [3]), (["ratio>0.1"], [0]), (["ops.c=2"], [1, 2]), (["ops.0.c=2"], [2]),
    (["n=-3", "n=10"], [0, 1]), (["n>-5", "n<5"], [0]), (["n=10", "ok=true"], []),
])
def test_fields_select_rows(tmp_path, tests, kept):
    trace = trace_of(tmp_path, [op(1), *(probe("hit", START + i, fields, thread=i)
                                         for i, fields in enumerate(SELECTED))])
    rows = replay("--format=jsonl", *(f"--field={test}" for test in tests), trace).splitlines()
    assert [json.loads(line)["thread"] for line in rows] == kept


@pytest.mark.parametrize("option", ["--probe=hti", "--field=m=1"])
def test_a_name_that_matches_nothing_gets_a_hint(tmp_path, option):
    trace = trace_of(tmp_path, [probe("hit", START, {"n": 1})])
    assert "`cephtrace info` lists" in run("cephtrace", "replay", option, trace).stderr


@pytest.mark.parametrize("test, message", [("size", "quote it"), ("=3", "not a test of the form"),
                                           ("size>big", "'big' is not a number")])
def test_a_wrong_test_is_explained(test, message):
    assert message in run("cephtrace", "replay", "--field", test, "x", status=2).stderr


@pytest.mark.parametrize("option, names", [
    ("--probe=scrub.*,other", ["scrub.pg", "other"]), ("--type=span", ["scrub.pg", "mkdir"]),
    ("--pg=2.1f", ["scrub.pg"]), ("--min-latency=1ms", ["scrub.pg"]), ("--errors", ["mkdir"]),
    ("--op=mkdir", ["mkdir"])])
def test_the_usual_filters_apply(tmp_path, option, names):
    trace = trace_of(tmp_path, [span("scrub.pg", START, 5000, pg=2 << 32 | 0x1F),
                                span("mkdir", START + 1, 10, op="mkdir", result=-17),
                                probe("other", START + 2)])
    rows = map(json.loads, replay("--format=jsonl", option, trace).splitlines())
    assert [found["probe"] for found in rows] == names


def test_an_exported_trace_keeps_them_and_can_hide_their_text(tmp_path):
    secret = {"object": "payroll", "path": "/hr/payroll", "list": [{"who": "payroll"}], "n": 3,
              "state": Typed(UINT, 4, "CLEAN")}
    trace = trace_of(tmp_path, [op(1, object="payroll"), span("job", START + 3, 40, op="mkdir"),
                                probe("hit", START + 4, secret, op="payroll", path="/hr/payroll")])
    export = ("cephtrace", "export", "--format=ctrace", trace, "-o")
    run(*export, tmp_path / "same")
    assert rows_in(tmp_path / "same") == rows_in(trace)
    run(*export, tmp_path / "hidden", "--redact", "--key", tmp_path / "key")
    read, job, hit = rows_in(tmp_path / "hidden")
    assert "payroll" not in json.dumps(hit) and (job["op"], hit["probe"]) == ("mkdir", "hit")
    assert hit["fields"] == {"object": read["object"], "path": hit["path"], "n": 3,
                             "list": [{"who": read["object"]}], "state": "CLEAN"}


def test_the_timeline_has_slices_and_instants(tmp_path):
    trace = trace_of(tmp_path, [span("a", START, 40), span("b", START + 10, 40, {"n": 1}),
                                probe("hit", START + 20, NESTED)])
    text = run("cephtrace", "export", "--format=perfetto", trace).stdout
    events = json.loads(text)["traceEvents"]
    assert where(events, name="process_name")[0]["args"]["name"] == "probes in fio[8120] on alpha"
    a, b, hit = (event for event in events if event["ph"] != "M")
    assert (b["ph"], b["name"], b["ts"], b["dur"]) == ("X", "b", START + 10, 40)
    assert (hit["ph"], hit["args"]["fields"]) == ("i", NESTED) and a["tid"] != b["tid"]


def note(make, name, time, *rest, tid=5, **values):
    return make(name, time, *rest, {"client": 4119, "tid": tid, "n": 1}, client=4119, tid=tid,
                **values)


def test_show_draws_a_probe_under_the_row_of_its_process(tmp_path):
    in_replica = {"host": "host1", "pid": 2002, "osd": 2, "comm": "ceph-osd"}
    sent = START + 5000 + 7 * SECOND + 200
    trace = trace_of(tmp_path, [
        *request(5, (0, 2), skew={2: 7 * SECOND}), note(probe, "seen", sent + 500, **in_replica),
        note(span, "held", sent + 10, 300, **in_replica), note(probe, "sent", START + 5003),
        note(probe, "other_op", sent, tid=6, **in_replica),
        note(probe, "other_cluster", sent, fsid=FSID[::-1], **in_replica)])
    drawn, alone = run("cephtrace", "show", "4119:5", trace).stdout.split("\n\n4119:5  ")
    lines = [line.rstrip() for line in drawn.splitlines()]
    words = [line.split() for line in lines]
    assert lines[4].startswith("  sent") and words[4][1:] == ["at", "3", "us", "◆", "n=1"]
    held, seen = (next(line for line in lines if f" {name} " in line) for name in ("held", "seen"))
    replica = next(line for line in lines if "osd.2 subop_w" in line)
    assert held.startswith("      held") and " 300 us " in held and " at 500 us " in seen
    assert replica.index("█") <= held.index("═") < seen.index("◆") < replica.rindex("█")
    assert "other" not in drawn and alone.startswith("seen only by probes")
    assert "other_cluster" in alone and "other_op" not in alone


def test_show_gives_the_mds_daemon_s_span_to_the_request_to_an_mds(tmp_path):
    to_mds = row("mds_op", time=START, host="alpha", pid=9, entity="client", client=4119, tid=5,
                 state="done", latency_us=900, op="mkdir", path="/a", mds=0, attempts=1)
    trace = trace_of(tmp_path, [to_mds, op(5), note(span, "handled", START - 3 * SECOND, 400,
                                                    host="beta", comm="ceph-mds", mds=0)])
    of_mds, of_osd = run("cephtrace", "show", "4119:5", trace).stdout.split("\n\n4119:5  ")
    assert "mkdir /a" in of_mds and "handled" not in of_osd
    assert "ceph-mds on beta, end=finish n=1" in of_mds
    assert "clocks differ by about 3.00 s" in of_mds
