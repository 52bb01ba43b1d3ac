"""How each command reads the rows of type host_sample."""

import csv
import json

import pytest

from support.programs import run
from support.sql import query
from support.traces import ABSENT, SECOND, START, finish, flush, host_sample, make_trace, op

FSID = "5f0c2b1e-0000-4000-8000-000000000001"
OTHER_FSID = "77777777-0000-4000-8000-000000000002"
CONTENTS = {
    "container_name": "secret-container",
    "threads": [{"kind": "op", "cpu_us": 100_000, "run_queue_us": 20_000},
                {"kind": "other", "cpu_us": 30_000, "run_queue_us": 0}],
    "measures": {"polls": 10, "paused_polls": 4, "cpu_limit_us": 40_000, "cpu_periods": 10,
                 "throttled_periods": 9, "retransmits": 7, "unread_bytes": 0},
    "devices": [{"role": "data", "name": "secret-lv", "class": "hdd", "busy_us": 250_000}],
    "links": [{"entity": "osd", "id": 2, "address": "192.0.2.7", "retransmits": 5},
              {"address": "192.0.2.8", "retransmits": 2},
              {"entity": "client", "id": 4119, "address": "192.0.2.7", "retransmits": 0}]}
OPS = [op(tid, START + tid * SECOND // 2, fsid=FSID) for tid in range(1, 6)]


def output(*arguments):
    return run("cephtrace", *arguments).stdout


def samples(path, *filters):
    text = output("replay", "--type", "host_sample", "--format", "jsonl", *filters, path)
    return [json.loads(line) for line in text.splitlines()]


def exported(folder, *arguments):
    output("export", "--format", "ctrace", "--force", "-o", folder / "out.ctrace", *arguments)
    return samples(folder / "out.ctrace")


@pytest.fixture
def trace(tmp_path):
    """Three seconds of osd.1, each in a chunk of its own."""
    lines = [line for second in range(3)
             for line in (host_sample(second, 1, fsid=FSID, **CONTENTS), flush(second + 1))]
    return make_trace(tmp_path / "sampled.ctrace", *OPS, *lines, finish(3))


def test_samples_change_no_output_about_ops(trace, tmp_path):
    plain = make_trace(tmp_path / "plain.ctrace", *OPS, flush(1), finish(3))
    for command in (["replay"], ["replay", "--format", "csv"], ["replay", "--events"],
                    ["replay", "--osd", "0,1"], ["export", "--format", "perfetto"],
                    ["show", "client.4119:2"]):
        assert output(*command, trace) == output(*command, plain)
    with_samples, without = (json.loads(output("info", "--format", "json", path))
                             for path in (trace, plain))
    assert (with_samples["host_samples"], without["host_samples"]) == (3, 0)
    assert [with_samples[key] for key in ("rows", "types", "states")] == \
        [without[key] for key in ("rows", "types", "states")]
    assert "no op matches" in run("cephtrace", "replay", "--osd", "1", trace).stderr
    assert "no host sample matches" in \
        run("cephtrace", "replay", "--type", "host_sample", plain).stderr


def test_each_format(trace):
    assert output("replay", "--type", "host_sample", trace).splitlines()[0] == (
        "2025-03-01T09:41:07.000000Z host_sample pid=1001 comm=ceph-osd daemon=osd.1 cpu=13% "
        "run_queue=2% paused=40% throttled=90% major_faults=- data=secret-lv busy=25% "
        "retransmits=7(osd.2:5,192.0.2.8:2) unread_bytes=0")
    first = samples(trace)[0]
    assert first["measures"] == CONTENTS["measures"]
    for column in ("threads", "devices", "links"):
        assert [{name: value for name, value in record.items() if value is not None}
                for record in first[column]] == CONTENTS[column]
    lines = output("replay", "--type", "host_sample", "--format", "csv", trace).splitlines()
    assert [json.loads(row["links"]) for row in csv.DictReader(lines)] == [first["links"]] * 3
    run("cephtrace", "replay", "--type", "host_sample,client_op", "--format", "csv", trace,
        status=2)


@pytest.mark.parametrize("filters, count", [
    (["--pool", "9"], 3), (["--osd", "0"], 3), (["--type", "osd_op"], 3), (["--errors"], 3),
    (["--min-latency", "1s"], 3), (["--client", "1"], 3), (["--fsid", FSID], 3),
    (["--fsid", OTHER_FSID], 0), (["--since", "1740822068.9"], 2), (["--since", "1740822069"], 1),
    (["--since", "1740822068.2", "--until", "1740822068.4"], 1)])
def test_only_time_and_cluster_select_an_exports_samples(trace, tmp_path, filters, count):
    assert len(exported(tmp_path, *filters, trace)) == count


def test_a_process_of_two_recordings_counts_once(trace, tmp_path):
    first = make_trace(tmp_path / "first.ctrace", host_sample(0), host_sample(1), finish(2))
    later = make_trace(tmp_path / "later.ctrace", *(
        line for second in (0.3, 1.3, 2.3, 3.3) for line in (
            host_sample(second, 1, fsid=FSID, host="container"), host_sample(second),
            host_sample(second, ABSENT, host="beta"))), finish(5))
    found = {}
    for row in exported(tmp_path, trace, first, later):
        found.setdefault(row.get("daemon", row["host"]), []).append(row["time"][17:21])
    assert found == {"osd.1": ["07.0", "08.0", "09.0", "10.3"],
                     "alpha": ["07.0", "08.0", "09.3", "10.3"],
                     "beta": ["07.3", "08.3", "09.3", "10.3"]}


def test_redaction_hides_names_and_keeps_figures(trace, tmp_path):
    original = samples(trace)[0]
    redacted = exported(tmp_path, "--redact", "--key", tmp_path / "key", trace)[0]
    assert not any(word in json.dumps(redacted) for word in ("secret", "192.0.2", "alpha"))
    addresses = [link["address"] for link in redacted["links"]]
    assert addresses[0] == addresses[2] != addresses[1]
    for row in (original, redacted):
        del row["host"], row["comm"], row["container_name"], row["devices"][0]["name"]
        for link in row["links"]:
            del link["address"]
    assert redacted == original


def test_the_documented_query(trace, tmp_path):
    (tmp_path / "samples.ndjson").write_text(
        output("replay", "--type", "host_sample", "--format", "jsonl", trace))
    assert [(row["id"], row["address"], int(row["retransmits"]))
            for row in query(tmp_path, "Retransmits by link")] == [
        (2, "192.0.2.7", 15), (None, "192.0.2.8", 6)]
