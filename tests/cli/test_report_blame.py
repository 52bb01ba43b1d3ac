"""Whom `report` blames where the wrong OSD looks slow: pauses, single links and device classes."""

import json
import random

import pytest

from support.programs import run
from support.requests import FSID, blamed, host_of, report, request, trace_of, traffic, where
from support.traces import SECOND, START, host_sample

CLIENTS, OSDS = "--type=client_op", "--type=osd_op"
PAUSE_START, PAUSE_US = START + 3 * SECOND, 2 * SECOND


def shifted(line, by_us):
    words = line.split(" ")
    return " ".join(f"time={int(word[5:]) + by_us}" if word.startswith("time=") else word
                    for word in words)


def one_pause(late, acting=(1, 2), others_go_on=False, skew=None):
    """Nothing runs for 2 s, while one write waits on the LATE leg of each replica's round trip."""
    draw, rows = random.Random(1), []
    for tid in range(1, 2400):
        time = START + 1500 * tid + (PAUSE_US + 10_000) * (tid >= 2000)
        rows += request(tid, draw.sample(range(4), len(acting)), time=time, skew=skew)
    client, primary, *replicas = request(
        5000, acting, time=PAUSE_START, skew=skew,
        slow=dict.fromkeys(acting[1:], {"network": PAUSE_US}))
    leg_us = PAUSE_US // 2 if late == "request" else -PAUSE_US // 2
    rows += [client, primary, *(shifted(line, leg_us) for line in replicas)]
    for tid in range(6000, 6020) if others_go_on else ():
        rows += request(tid, (2, 3), False, PAUSE_START + 100_000 * (tid - 6000), skew=skew)
    return sorted(rows, key=lambda line: int(line.partition(" time=")[2].split()[0]))


@pytest.mark.parametrize("skew", [None, {2: 3 * SECOND}, {2: -3 * SECOND}])
@pytest.mark.parametrize("late, others_go_on, paused", [
    ("answer", False, 1), ("answer", True, 1), ("request", True, 1), ("request", False, 2)])
def test_a_pause_is_laid_to_the_end_that_was_paused(tmp_path, late, others_go_on, paused, skew):
    found = report(trace_of(tmp_path, one_pause(late, others_go_on=others_go_on, skew=skew)))
    assert blamed(found) == [(paused, "network")]
    assert found["suspects"][0]["alternatives"] == found["suspects"][0]["far_ends"] == []


def test_a_paused_primary_is_found_under_a_threshold(tmp_path):
    whole = trace_of(tmp_path, one_pause("answer", others_go_on=True))
    run("cephtrace", "export", "--format=ctrace", "--min-latency=50ms", "-o", tmp_path / "t", whole)
    assert blamed(report(tmp_path / "t")) == [(1, "network")]


def test_a_primary_that_is_traced_alone_does_not_blame_its_replicas_for_its_pause(tmp_path):
    both_late = trace_of(tmp_path, one_pause("answer", acting=(1, 2, 3)), "three")
    assert {osd for osd, _ in blamed(report(both_late, OSDS, "--osd=1"))} <= {1}
    suspect, = report(trace_of(tmp_path, one_pause("answer"), "two"), OSDS, "--osd=1")["suspects"]
    assert {suspect["osd"], *suspect["alternatives"]} == {1, 2}


def lossy(ends):
    """Every 20th write between two OSDs for which ENDS is true waits for a retransmission."""
    draw, rows = random.Random(1), []
    for tid in range(1, 6000):
        acting = draw.sample(range(4), 2)
        lost = ends(set(acting)) and draw.random() < 0.05
        rows += request(tid, acting, time=START + 4000 * tid,
                        slow={acting[1]: {"network": 210_000 * lost}})
    return rows


def test_a_lossy_link_is_named_by_both_ends(tmp_path):
    found = report(trace_of(tmp_path, lossy(lambda ends: ends == {0, 3})))
    suspect, = found["suspects"]
    assert {suspect["osd"], *suspect["far_ends"]} == {0, 3}
    headline = where(found["findings"], kind="suspect_osd")[0]["headline"]
    assert "osd.0" in headline and "osd.3" in headline and "on its link to" in headline


def test_an_osd_that_loses_on_all_its_links_has_no_far_end(tmp_path):
    suspect, = report(trace_of(tmp_path, lossy(lambda ends: 3 in ends)))["suspects"]
    assert (suspect["osd"], suspect["far_ends"]) == (3, [])


def test_a_steadily_slow_link_is_named_by_both_ends(tmp_path):
    draw, rows = random.Random(1), []
    for tid in range(1, 3000):
        acting = draw.sample(range(4), 2)
        added_us = 19_000 * (set(acting) == {1, 2})
        rows += request(tid, acting, slow={acting[1]: {"network": added_us}})
    suspect, = report(trace_of(tmp_path, rows))["suspects"]
    assert (suspect["verdict"], {suspect["osd"], *suspect["far_ends"]}) == ("slow", {1, 2})


CLASSES = {osd: "hdd" if osd >= 5 else "ssd" for osd in range(8)}
HDD = {"store": 9000, "queue": 4000}


def sample(osd, **classes):
    return host_sample(0, osd, fsid=FSID, host=host_of(osd), devices=[
        {"role": role, "class": kind} for role, kind in classes.items()])


def mixed(folder, told_by, slow):
    """The arguments for a report on CLASSES, whose HDDs are SLOW."""
    rows = traffic(osds=8, slow=slow)
    if told_by == "samples":
        return [trace_of(folder, [sample(osd, data=kind) for osd, kind in CLASSES.items()] + rows)]
    if told_by == "json":
        tree = json.dumps({"nodes": [
            {"id": -1, "name": "ant", "type": "host", "children": list(CLASSES)},
            *({"id": osd, "device_class": kind, "type": "osd"} for osd, kind in CLASSES.items())]})
    else:
        tree = "-1         0.07840  host ant\n" + "".join(
            f" {osd}    {kind}  0.00980      osd.{osd}  up  1.00000  1.00000\n"
            for osd, kind in CLASSES.items())
    (folder / "tree").write_text(tree)
    return [trace_of(folder, rows), "--osd-tree", folder / "tree"]


@pytest.mark.parametrize("told_by, only", [
    ("samples", []), ("json", []), ("table", []), ("table", [CLIENTS]), ("table", ["--osd=0"])])
def test_an_hdd_is_no_suspect_for_being_slower_than_ssds(tmp_path, told_by, only):
    arguments = mixed(tmp_path, told_by, dict.fromkeys((5, 6, 7), HDD))
    found = report(*arguments, *only)
    assert blamed(found) == []
    assert {osd["osd"]: osd["device_class"] for osd in found["osds"]} == CLASSES
    if told_by != "samples":
        assert blamed(report(arguments[0], *only))


@pytest.mark.parametrize("told_by", ["samples", "table"])
@pytest.mark.parametrize("osd, stages, stage", [
    (6, {"store": 60_000}, "store"), (2, {"store": 9000}, "store"),
    (6, {**HDD, "network": 40_000}, "network")])
def test_an_osd_that_is_slow_in_its_class_is_a_suspect(tmp_path, told_by, osd, stages, stage):
    slow = {**dict.fromkeys((5, 6, 7), HDD), osd: stages}
    assert blamed(report(*mixed(tmp_path, told_by, slow))) == [(osd, stage)]


@pytest.mark.parametrize("with_tree", [False, True])
def test_an_hdd_with_its_db_on_an_ssd_is_a_class_of_its_own(tmp_path, with_tree):
    samples = [sample(osd, data="hdd", **({"db": "ssd"} if osd < 4 else {})) for osd in range(6)]
    trace = trace_of(tmp_path, samples + traffic(slow=dict.fromkeys((4, 5), HDD)))
    (tmp_path / "tree").write_text(json.dumps({"nodes": [
        {"id": -1, "name": "ant", "type": "host", "children": list(range(6))},
        *({"id": osd, "device_class": "hdd"} for osd in range(6))]}))
    found = report(trace, *["--osd-tree", tmp_path / "tree"] * with_tree)
    assert blamed(found) == []
    assert [osd["device_class"] for osd in sorted(found["osds"], key=lambda osd: osd["osd"])] == [
        "hdd+ssd"] * 4 + ["hdd"] * 2


def test_the_only_disk_of_its_class_is_said_to_be_uncompared(tmp_path):
    samples = [sample(osd, data="hdd" if osd == 4 else "ssd") for osd in range(6)]
    found = report(trace_of(tmp_path, samples + traffic(slow={4: HDD})))
    assert blamed(found) == []
    assert found["gaps"] == [
        "The disk of osd.4 was not compared: it is the only one of the class hdd."]


def test_an_osd_of_unknown_class_is_compared_if_all_known_classes_agree(tmp_path):
    samples = [sample(osd, data="ssd") for osd in range(4)]
    assert blamed(report(trace_of(tmp_path, samples + traffic(slow={4: HDD})))) == [(4, "store")]
