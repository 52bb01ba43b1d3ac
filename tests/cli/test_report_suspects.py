"""Whom `report` blames, on traces in which the test has made the fault."""

import json
import random

import pytest

from support.programs import run
from support.requests import blamed, report, request, trace_of, traffic, where
from support.traces import ABSENT, SECOND, START, event, row

CLIENTS, OSDS = "--type=client_op", "--type=osd_op"


def kinds(found):
    """Of the findings that compare OSDs, or follow those."""
    return [finding["kind"] for finding in found["findings"]
            if finding["kind"] not in ("experience", "cause")]


@pytest.mark.parametrize("only", [[], [CLIENTS], [OSDS]])
def test_a_healthy_cluster_has_no_suspect(tmp_path, only):
    found = report(trace_of(tmp_path, traffic()), *only)
    assert found["suspects"] == [] and kinds(found) == ["no_suspect"]
    assert [osd["verdict"] for osd in found["osds"]] == ["normal"] * 6


@pytest.mark.parametrize("stage", ["recv", "dispatch", "queue", "osd", "store", "network"])
def test_the_osd_and_its_stage_are_named(tmp_path, stage):
    rows = traffic(slow={4: {stage: 20_000}})
    trace = trace_of(tmp_path, rows)
    found = report(trace)
    suspect, = found["suspects"]
    assert blamed(found) == blamed(report(trace, OSDS)) == [(4, stage)]
    assert suspect["ops"] == sum(" osd=4 " in line for line in rows if line.startswith("row osd"))
    assert suspect["mean_us"] - suspect["peer_mean_us"] == pytest.approx(20_000, rel=0.02)
    assert suspect["host"] == "host2" and suspect["alternatives"] == []
    assert blamed(report(trace, CLIENTS)) == [(4, None)]
    assert f"\n! osd.4 on host2 is slow, in stage {stage}" in run(
        "cephtrace", "report", "--verbose", trace).stdout
    assert "advice" not in where(found["findings"], kind="suspect_osd")[0]


def test_a_replica_is_blamed_and_not_the_primary_that_waited(tmp_path):
    """osd.3 is never a primary, and only osd.0 has it as a replica."""
    sets = [(0, 3, 1), (0, 2, 3), (0, 1, 2), (1, 2, 0), (2, 1, 0)]
    trace = trace_of(tmp_path, [line for tid in range(1, 1000) for line in
                                request(tid, sets[tid % 5], slow={3: {"store": 30_000}})])
    assert blamed(report(trace)) == [(3, "store")]
    assert blamed(report(trace, CLIENTS)) == [(3, None)]
    only_the_primary = report(trace, OSDS, "--osd=0")
    assert blamed(only_the_primary) == [(3, None)]
    assert only_the_primary["coverage"]["untraced_osds"] == [1, 2, 3]


@pytest.mark.parametrize("writes", [0, 1])
@pytest.mark.parametrize("traced, stage", [(4, "store"), (0, None)])
def test_clients_and_one_traced_osd(tmp_path, writes, traced, stage):
    rows = [line for line in traffic(writes=writes, slow={4: {"store": 20_000}})
            if line.startswith("row client_op") or f" osd={traced} " in line]
    assert blamed(report(trace_of(tmp_path, rows))) == [(4, stage)]


def test_a_primary_whose_messenger_lags_is_no_witness(tmp_path):
    rows = traffic(osds=3, writes=1, slow={2: {"dispatch": 5000}, 0: {"network": 20_000}})
    assert blamed(report(trace_of(tmp_path, rows), OSDS, "--osd=2")) == []


def test_a_stage_is_averaged_over_the_ops_that_have_it(tmp_path):
    rows = traffic(slow={4: {"store": 20_000}})
    rows += [line for line in traffic(slow={4: {"store": 20_000}}, client=7) if "client_op" in line]
    finding, = where(report(trace_of(tmp_path, rows))["findings"], kind="suspect_osd")
    assert "Its store stage averaged 20.9 ms" in finding["detail"]


def test_a_frozen_osd_with_one_traced_neighbour(tmp_path):
    rows = traffic(8000, osds=3, writes=1, slow=lambda tid: {
        1: {"network" if tid % 2 else "store": 300_000}} if tid % 1000 < 12 else {})
    assert blamed(report(trace_of(tmp_path, rows), OSDS, "--osd=0,1")) == [(1, "network")]


def test_writes_that_all_touch_a_slow_host_do_not_hide_its_reads(tmp_path):
    draw, rows = random.Random(3), []
    for tid in range(1, 3000):
        acting = draw.sample([2 * host + draw.randrange(2) for host in range(3)], 3)
        rows += request(tid, acting, tid % 2, slow=dict.fromkeys((2, 3), {"store": 20_000}))
    suspects = report(trace_of(tmp_path, rows), CLIENTS)["suspects"]
    assert sorted(suspect["osd"] for suspect in suspects) == [2, 3]
    assert suspects[0]["only"] == "read"


def test_a_read_is_laid_only_to_the_osd_that_served_it(tmp_path):
    rows = traffic(osds=3, writes=0, slow={2: {"store": 20_000}})
    assert blamed(report(trace_of(tmp_path, rows), CLIENTS)) == [(2, None)]


def test_writes_to_all_osds_cannot_tell_them_apart(tmp_path):
    trace = trace_of(tmp_path, traffic(osds=3, writes=1, slow={2: {"store": 20_000}}))
    assert kinds(report(trace, CLIENTS)) == ["no_comparison"]
    assert blamed(report(trace)) == [(2, "store")]


def test_osds_that_only_share_pgs_with_a_suspect_are_explained(tmp_path):
    trace = trace_of(tmp_path, traffic(osds=3, copies=2, writes=1, slow={2: {"store": 20_000}}))
    assert [(osd["osd"], osd["verdict"]) for osd in report(trace, CLIENTS)["osds"]] == [
        (2, "slow"), (0, "explained"), (1, "explained")]


def test_osds_that_always_come_together_are_named_together(tmp_path):
    sets = [(0, 1), (1, 0), (2, 3), (4, 5)]
    rows = [line for tid in range(1, 400) for line in
            request(tid, sets[tid % 4], slow={1: {"store": 20_000}})]
    suspect, = report(trace_of(tmp_path, rows), CLIENTS)["suspects"]
    assert {suspect["osd"], *suspect["alternatives"]} == {0, 1}


@pytest.mark.parametrize("only", [[], [CLIENTS]])
def test_the_worst_comes_first(tmp_path, only):
    rows = traffic(osds=12, slow={7: {"store": 10_000}, 2: {"queue": 60_000}})
    assert [osd for osd, _ in blamed(report(trace_of(tmp_path, rows), *only))] == [2, 7]


@pytest.mark.parametrize("stage", ["network", "store"])
def test_stalls_are_found_though_the_mean_hardly_moves(tmp_path, stage):
    rows = traffic(8000, slow=lambda tid: {1: {stage: 120_000}} if tid % 1000 < 6 else {})
    suspect, = report(trace_of(tmp_path, rows))["suspects"]
    assert (suspect["osd"], suspect["verdict"], suspect["stage"]) == (1, "stalls", stage)
    assert suspect["ratio"] < 2 and suspect["stall_us"] == 100_000 and 5 <= suspect["stalls"] <= 9


@pytest.mark.parametrize("slower_us, verdict", [(0, "stalls"), (60_000, "slow")])
def test_a_long_tail_on_every_osd_does_not_turn_stalls_into_slowness(tmp_path, slower_us, verdict):
    """On all OSDs, a fifth of the ops take over 20 ms. osd.1 freezes too."""
    def slow(tid):
        tail_us = 25_000 * (tid % 5 == 0)
        return {0: {"store": tail_us}, 2: {"store": tail_us},
                1: {"store": tail_us + slower_us, "network": 450_000 * (tid % 800 >= 760)}}

    suspect, = report(trace_of(tmp_path, traffic(5000, osds=3, writes=0, slow=slow)))["suspects"]
    assert (suspect["osd"], suspect["verdict"]) == (1, verdict) and suspect["ratio"] > 2


def test_an_osd_whose_ops_all_take_twice_as_long_is_slow_despite_its_tail(tmp_path):
    draw = random.Random(5)
    rows = traffic(9000, osds=3, writes=0, slow=lambda _: {
        osd: {"store": int(draw.expovariate(1 / mean_us))}
        for osd, mean_us in enumerate((10_000, 24_000, 10_000))})
    suspect, = report(trace_of(tmp_path, rows))["suspects"]
    assert (suspect["osd"], suspect["verdict"]) == (1, "slow")


@pytest.mark.parametrize("slower_us, stage", [(3600, "network"), (12_000, "store")])
def test_ops_that_a_freeze_catches_in_the_store_do_not_make_it_slow(tmp_path, slower_us, stage):
    """Its store takes 1.4 or 2.3 times its peers', without the freezes."""
    def slow(tid):
        turn = tid % 800 if tid > 800 else 799
        return {0: {"store": 8000}, 2: {"store": 8000},
                1: {"store": 8000 + slower_us + 450_000 * (turn < 12),
                    "network": 450_000 * (12 <= turn < 18)}}

    found = report(trace_of(tmp_path, traffic(5000, osds=3, writes=1, slow=slow)))
    assert blamed(found) == [(1, stage)]


def test_one_hiccup_and_stalls_of_everyone_blame_nobody(tmp_path):
    once = traffic(8000, slow=lambda tid: {1: {"store": 120_000}} if 500 < tid < 530 else {})
    everyone = traffic(8000, slow=lambda tid: dict.fromkeys(range(6), {"network": 300_000})
                       if tid % 1000 < 20 else {})
    assert blamed(report(trace_of(tmp_path, once, "once"))) == []
    assert blamed(report(trace_of(tmp_path, everyone, "everyone"))) == []


def stalls_in(folder, rows, threshold, *filters):
    """Each suspect and its separate stalls, in a trace that has summaries below THRESHOLD."""
    path = trace_of(folder, rows)
    if threshold:
        path, whole = folder / "summarized", path
        run("cephtrace", "export", "--format=ctrace", f"--min-latency={threshold}", "-o", path,
            whole)
    suspects = report(path, *filters)["suspects"]
    return [(suspect["osd"], suspect.get("stalls")) for suspect in suspects]


@pytest.mark.parametrize("threshold", [None, "50ms", "1s"])
@pytest.mark.parametrize("own_stalls", [1, 4])
def test_waits_for_a_frozen_osd_are_no_stalls_of_its_peer(tmp_path, own_stalls, threshold):
    """osd.1 freezes 8 times, and leaves osd.0's answers unread. osd.0 has stalls in between."""
    def slow(tid):
        turn, moment = divmod(tid, 2000)
        if moment < 30:
            return {1: {"store": 450_000 * (moment < 20)}}
        return {0: {"store": 120_000}} if turn < own_stalls and 1000 <= moment < 1009 else {}

    rows = traffic(15_900, osds=3, writes=1, slow=slow)
    for turn in range(8):
        rows += request(20_000 + turn, [1, 0, 2], time=START + 2_000_000 * turn + 500,
                        slow={0: {"network": 450_000}, 2: {"network": 450_000}})
    stalls = stalls_in(tmp_path, rows, threshold)
    assert stalls[0][0] == 1 and stalls[1:] == [(0, 4)] * (own_stalls == 4)


@pytest.mark.parametrize("threshold", [None, "50ms", "1s"])
def test_stalls_on_a_clients_link_stay_beside_a_frozen_osd(tmp_path, threshold):
    """The writes that osd.0's link holds up go to osd.1 too, which freezes at other times."""
    rows = [row for tid in range(3000) for row in request(
        tid + 1, [(tid + i) % 3 for i in range(3)], time=START + 10_000 * tid)]
    for tid in range(60):
        time = START + 5 * SECOND * (tid // 10) + 100 * (tid % 10)
        rows += (request(5000 + tid, [1, 0, 2], time=time, slow={1: {"store": 700_000}})
                 if tid % 10 < 8 else request(5000 + tid, [0, 1, 2], time=time + 2 * SECOND,
                                              slow={0: {"network": 150_000}}))
    assert stalls_in(tmp_path, rows, threshold) == [(1, 6), (0, 6)]


def test_a_stall_that_two_suspects_share_is_set_aside_once(tmp_path):
    draw, others = random.Random(3), [2, *range(4, 40)]
    rows = [row for tid in range(12_000) for row in request(
        tid + 1, draw.sample(range(40), 3), time=START + 2500 * tid)]
    tids = iter(range(20_000, 30_000))
    for time in range(START, START + 24 * SECOND, 6 * SECOND):
        for second, (osd, count, store_us) in enumerate([(0, 16, 700_000), (1, 16, 700_000),
                                                         (3, 2, 150_000)]):
            for i in range(count):
                rows += request(next(tids), [osd, *draw.sample(others, 2)],
                                time=time + second * SECOND + i, slow={osd: {"store": store_us}})
        rows += request(next(tids), [3, 0, 1], time=time + 4 * SECOND,
                        slow={0: {"store": 150_000}})
    stalls = dict(stalls_in(tmp_path, rows, None, CLIENTS))
    assert sorted(stalls) == [0, 1, 3] and stalls[3] == 4


def uneven(stage, one_in, wait_us, **steady):
    """For `traffic`: osd.4 waits in STAGE for one request in ONE_IN."""
    return lambda tid: {4: {stage: wait_us * (tid % one_in == 0), **steady}}


@pytest.mark.parametrize("only", [[], [CLIENTS]])
@pytest.mark.parametrize("stage", ["network", "queue"])
def test_short_uneven_waits_are_noted_but_make_no_suspect(tmp_path, only, stage):
    found = report(trace_of(tmp_path, traffic(writes=0, slow=uneven(stage, 4, 8000))), *only)
    osd = found["osds"][0]
    assert (osd["osd"], osd["verdict"]) == (4, "uncertain") and osd["ratio"] > 2
    assert found["suspects"] == [] and kinds(found) == ["no_suspect", "uncertain_osd"]
    assert where(found["findings"], kind="uncertain_osd")[0]["headline"].startswith("osd.4 ")


@pytest.mark.parametrize("only", [[], [CLIENTS]])
@pytest.mark.parametrize("slow", [
    pytest.param(uneven("network", 1, 2000), id="steady"),
    pytest.param(uneven("network", 3, 16_000), id="large"),
    pytest.param(uneven("network", 12, 45_000), id="long"),
    pytest.param(uneven("network", 4, 8000, store=3000), id="beside a slow store")])
def test_other_waits_on_a_link_make_a_suspect(tmp_path, only, slow):
    trace = trace_of(tmp_path, traffic(writes=0, slow=slow))
    assert [osd for osd, _ in blamed(report(trace, *only))] == [4]


@pytest.mark.parametrize("stage, wait_us, verdict", [
    ("queue", 2800, "uncertain"), ("queue", 4400, "slow"), ("osd", 2800, "slow")])
def test_an_op_thread_that_wakes_late_is_judged_by_the_time_lost(tmp_path, stage, wait_us, verdict):
    """Reads from the cache, which take 150 us inside the other OSDs."""
    rows = [line for tid in range(1, 3001) for line in request(
        tid, (tid % 3,), False, slow={tid % 3: {"store": -850, stage: wait_us * (tid % 12 == 1)}})]
    osd = report(trace_of(tmp_path, rows), OSDS)["osds"][0]
    assert (osd["osd"], osd["verdict"]) == (1, verdict) and osd["ratio"] > 5


def test_uncertain_reads_are_not_hidden_by_long_writes(tmp_path):
    rows = traffic(writes=0, slow=uneven("network", 4, 8000))
    rows += traffic(writes=1, slow={osd: {"store": 9000} for osd in range(6)}, client=7)
    osd, = where(report(trace_of(tmp_path, rows))["osds"], osd=4)
    assert osd["verdict"] == "uncertain"


def test_random_outliers_in_a_large_cluster_blame_nobody(tmp_path):
    draw = random.Random(2)
    rows = traffic(20_000, osds=200, slow=lambda tid: {
        osd: {"store": int(3000 * draw.paretovariate(1.3))} for osd in draw.sample(range(200), 10)})
    assert blamed(report(trace_of(tmp_path, rows))) == []


@pytest.mark.parametrize("only", [[], [CLIENTS], [OSDS]])
@pytest.mark.parametrize("stage, verdict", [("queue", "busy"), ("store", "slow")])
def test_a_busy_osd_is_excused_its_queue_and_no_more(tmp_path, only, stage, verdict):
    added_us = {"queue": 8000, "store": 600_000}[stage]
    rows = traffic(600, writes=0, slow={0: {stage: added_us}})
    for tid in range(1, 1201):
        rows += request(tid, (0, 1, 2), False, START + 500 * tid, {0: {stage: added_us}}, client=7)
    found = report(trace_of(tmp_path, rows), *only)
    assert (found["osds"][0]["osd"], found["osds"][0]["verdict"]) == (0, verdict)
    assert found["osds"][0]["load"] == pytest.approx(13, rel=0.2)
    assert len(found["suspects"]) == (verdict == "slow")


@pytest.mark.parametrize("queue_us, verdict", [(7000, "busy"), (12_000, "slow")])
def test_an_osd_at_full_stretch_may_take_longer_for_each_op(tmp_path, queue_us, verdict):
    """It has 16 ops at once, and its peers take 150 us for one."""
    rows = []
    for tid in range(1, 6001):
        osd = 0 if tid % 50 > 1 else 1 + tid % 2
        rows += request(tid, (osd,), False, START + tid * queue_us // 16,
                        {osd: {"store": -850, "queue": 0 if osd else queue_us}})
    osd = report(trace_of(tmp_path, rows), OSDS)["osds"][0]
    assert (osd["osd"], osd["verdict"]) == (0, verdict)


@pytest.mark.parametrize("queue_us, verdict", [(2000, "busy"), (4000, "slow")])
def test_a_little_more_traffic_excuses_a_little_more_time(tmp_path, queue_us, verdict):
    rows = []
    for tid in range(1, 3401):
        osd = (0, 1, 2, 0, 1, 2, 0, 1, 2, 0)[tid % 10]
        rows += request(tid, (osd,), False, slow={0: {"queue": queue_us}})
    osd = report(trace_of(tmp_path, rows))["osds"][0]
    assert (osd["osd"], osd["verdict"], round(osd["load"], 2)) == (0, verdict, 1.33)


@pytest.mark.parametrize("only", [[], [CLIENTS], [OSDS]])
@pytest.mark.parametrize("frozen_us, verdict", [(0, "busy"), (500_000, "stalls")])
def test_a_few_ops_behind_a_busy_pg_are_no_stalls(tmp_path, only, frozen_us, verdict):
    """Its queue swells and shrinks. Its own ops have no peers, and few others share its shard."""
    def queue_us(millisecond):
        return 22_000 if millisecond // 100 % 2 else 12_000

    rows = []
    for tid in range(1, 2401):
        waited_us = queue_us(tid) * (tid % 48 == 0) + frozen_us * (tid % 999 == 0)
        rows += request(tid, (tid % 3,), False, slow={tid % 3: {"store": -800, "queue": waited_us}})
    for tid in range(1, 9601):
        rows += request(tid, (0,), False, START + 250 * tid, {0: {"queue": queue_us(tid // 4)}},
                        client=7, pool=2)
    found = report(trace_of(tmp_path, rows), *only)
    assert (found["osds"][0]["osd"], found["osds"][0]["verdict"]) == (0, verdict)


def test_a_filter_does_not_hide_the_load_of_another_pool(tmp_path):
    rows = traffic(600, writes=0, slow={0: {"queue": 8000}})
    for tid in range(1, 1201):
        rows += request(tid, (0, 9), False, START + 500 * tid, {0: {"queue": 8000}}, client=7,
                        pool=2)
    rows += request(1, (8,), client=8, pool=2)
    trace = trace_of(tmp_path, rows)
    whole, of_pool = (report(trace, *only)["osds"] for only in ([], ["--pool=1"]))
    assert whole[0] == of_pool[0] and len(of_pool) == 6
    assert (whole[0]["verdict"], whole[0]["ops"]) == ("busy", sum(
        " osd=0 " in line and " pool=1 " in line for line in rows if line.startswith("row osd")))


@pytest.mark.parametrize("slow, suspects", [({1: {"store": 50_000}}, [(1, "store")]), ({}, [])])
def test_one_traced_osd_is_compared_with_the_peers_of_its_writes(tmp_path, slow, suspects):
    trace = trace_of(tmp_path, traffic(osds=3, writes=1, slow=slow))
    assert blamed(report(trace, OSDS, "--osd=1")) == suspects


def test_a_frozen_osd_that_is_traced_alone_is_not_blamed_for_its_disk(tmp_path):
    rows = traffic(8000, writes=0, slow=lambda tid: {
        1: {"store": 2000, "network": 150_000 * (tid % 1000 < 12)}})
    rows = [line for line in rows if line.startswith("row client_op") or " osd=1 " in line]
    assert blamed(report(trace_of(tmp_path, rows))) == [(1, "network")]


def test_the_only_host_is_no_suspect(tmp_path):
    trace = trace_of(tmp_path, traffic(osds=3, copies=2, slow=dict.fromkeys((0, 2), {
        "store": 30_000})))
    (tmp_path / "tree").write_text(json.dumps({"nodes": [
        {"id": -1, "name": "ant", "type": "host", "children": [0, 1, 2]}]}))
    host, = report(trace, "--osd-tree", tmp_path / "tree")["hosts"]
    assert (host["suspect"], host["osds"], host["suspect_osds"]) == (False, 3, 2)


def test_an_osd_that_exited_is_told(tmp_path):
    exits = [event("exit", START + 5, detail=name) for name in ("fio", "osd.4")]
    finding, = where(report(trace_of(tmp_path, traffic(100) + exits))["findings"], kind="osd_exit")
    assert finding["headline"] == "osd.4 exited at 2025-03-01T09:41:07.000005Z"


def test_only_like_ops_are_compared(tmp_path):
    """One pool is on slow disks, and one OSD gets all the large ops."""
    rows = traffic(1000, osds=3)
    for tid in range(1, 600):
        acting = [3 + (tid + i) % 3 for i in range(3)]
        slow = dict.fromkeys(acting, {"store": 15_000})
        rows += request(tid, acting, slow=slow, pool=2, client=7)
        rows += request(tid, (0, 1, 2), False, slow={0: {"store": 9000}}, size=4 << 20, client=8)
    assert blamed(report(trace_of(tmp_path, rows))) == []


def test_delays_and_resends_are_told_but_blame_no_osd(tmp_path):
    rows = traffic(1000)
    for tid in range(1, 200):
        rows += request(tid, (0, 1, 2), delays={"waiting for peered": SECOND}, client=7)
        rows += request(tid, (3, 4, 5), client=8, attempts=2, latency_us=20 * SECOND)[:1]
    found = report(trace_of(tmp_path, rows))
    assert kinds(found) == ["no_suspect", "resends", "delays"]


def test_a_frozen_osd_is_found_by_the_ops_that_wait_for_it(tmp_path):
    rows = traffic(1000)
    for tid, primary in enumerate((0, 1, 2), 2000):
        rows.append(row(
            "osd_op", time=START + SECOND, entity="client", client=4119, tid=tid, osd=primary,
            fsid="4b5c8c0a-ff60-454b-a1b4-9747aa737d19", state="in_flight", kind="op_w", size=4096,
            pg=1 << 32, latency_us=8 * SECOND, stage="peer_wait", stages=["peer_wait", 8 * SECOND],
            ops=["write", 0, 4096, ABSENT, ABSENT], peers=[5, None, None, ABSENT, ABSENT, ABSENT]))
    found = report(trace_of(tmp_path, rows))
    assert blamed(found) == [(5, None)] and kinds(found) == ["stuck", "suspect_osd"]
    assert [op["longest"] for op in found["stuck"]] == ["osd.5 round trip"] * 3


def test_clocks_that_disagree_change_nothing(tmp_path):
    def results(name, skew):
        found = report(trace_of(tmp_path, traffic(slow={1: {"network": 9000}}, skew=skew), name))
        return [found[key] for key in ("suspects", "network", "stages")], found["coverage"]

    skewed, coverage = results("skewed", {0: 3600 * SECOND, 1: 3600 * SECOND, 4: -5 * SECOND})
    assert skewed == results("level", {})[0]
    assert coverage["client_ops_without_osd_row"] == coverage["peers_without_row"] == 0


def test_clusters_are_kept_apart(tmp_path):
    traces = [trace_of(tmp_path, traffic(fsid=fsid, slow=slow), fsid)
              for fsid, slow in (("one", {}), ("two", {3: {"store": 20_000}}))]
    found = report(*traces)
    assert [(suspect["fsid"], suspect["osd"]) for suspect in found["suspects"]] == [("two", 3)]
    assert len(found["osds"]) == 12 and found["coverage"]["recorded_twice"] == 0


TEXT_TREE = """\
ID  CLASS  WEIGHT   TYPE NAME           STATUS  REWEIGHT  PRI-AFF
-1         0.05878  root default
-9         0.03918      rack r1
-3         0.01959          host ant
 0    ssd  0.00980              osd.0       up   1.00000  1.00000
 3    ssd  0.00980              osd.3       up   1.00000  1.00000
-5         0.01959          host béé
 1    ssd  0.00980              osd.1       up   1.00000  1.00000
 4    ssd        0              osd.4     down         0  1.00000
-7         0.01959      host cat
 2         0.00980          osd.2           up   1.00000  1.00000
 5               0  osd.5                 down         0  1.00000
"""
JSON_TREE = {"nodes": [
    {"id": -1, "name": "default", "type": "root", "children": [-7, -5, -3]},
    {"id": -3, "name": "ant", "type": "host", "pool_weights": {}, "children": [3, 0]},
    {"id": -5, "name": "béé", "type": "host", "children": [-11]},
    {"id": -11, "name": "shelf", "type": "enclosure", "children": [4, 1]},
    {"id": -7, "name": "cat", "type": "host", "children": [2]},
    *({"id": osd, "name": f"osd.{osd}", "type": "osd", "pool_weights": {"1": [0.5]}}
      for osd in range(5))], "stray": [{"id": 5, "name": "osd.5", "type": "osd"}]}
TREES = {
    "text": TEXT_TREE.encode(),
    "windows": TEXT_TREE.replace("\n", "\r\n").encode("utf-8-sig"),
    "pasted": ("$ ceph osd tree\n" + TEXT_TREE.rstrip()).encode("utf-8-sig"),
    "json": json.dumps(JSON_TREE).encode(),
    "cephadm": b"Inferring fsid 4b5c\n\n" + json.dumps(JSON_TREE, indent="\t").encode() + b"\n$ ",
}


@pytest.mark.parametrize("form", TREES)
def test_the_tree_groups_osds_by_host(tmp_path, form):
    trace = trace_of(tmp_path, traffic(slow=dict.fromkeys((1, 4), {"network": 20_000})))
    (tmp_path / "tree").write_bytes(TREES[form])
    found = report(trace, CLIENTS, "--osd-tree", tmp_path / "tree")
    assert {osd["osd"]: osd["host"] for osd in found["osds"]} == {
        0: "ant", 3: "ant", 1: "béé", 4: "béé", 2: "cat", 5: None}
    assert sorted(blamed(found)) == [(1, None), (4, None)]
    assert [host["host"] for host in where(found["hosts"], suspect=True)] == ["béé"]
    assert kinds(found)[0] == "suspect_host"
    assert "The OSD tree has no host for 1 OSD in the traces." in found["gaps"]


@pytest.mark.parametrize("content", [b"", b"HEALTH_OK\n", b'{"nodes": [{"id": -1', b"{}",
                                     b'{"a":' + b"[" * 100_000])
def test_a_file_that_is_no_tree_is_refused(tmp_path, content):
    (tmp_path / "tree").write_bytes(content)
    result = run("cephtrace", "report", "--osd-tree", tmp_path / "tree",
                 trace_of(tmp_path, traffic(10)), status=1)
    assert str(tmp_path / "tree") in result.stderr and "ceph osd tree" in result.stderr
    assert not result.stdout
