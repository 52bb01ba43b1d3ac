"""The rows that a client and its OSDs have of one request, with times that a test chooses."""

import json
import random

from support.programs import run
from support.traces import ABSENT, START, finish, make_trace, row

FSID = "4b5c8c0a-ff60-454b-a1b4-9747aa737d19"
USUAL_US = {"recv": 10, "dispatch": 10, "queue": 50, "osd": 30, "store": 900, "network": 100}


def host_of(osd):
    return f"host{osd // 2}"


def flat(mapping):
    return [item for pair in mapping.items() for item in pair]


def request(tid, acting, write=True, time=None, slow=None, skew=None, client=4119, pool=1,
            size=4096, name=None, delays=(), fsid=FSID, restage=None, **at_client):
    """SLOW maps an OSD to the microseconds that it adds by stage. SKEW maps it to its clock's.

    RESTAGE is given an OSD and its stages, and returns those that its row has.
    """
    time = START + 1000 * tid if time is None else time
    shared = {"seen_at": ABSENT, "fsid": fsid, "entity": "client", "client": client, "tid": tid,
              "incarnation": 0, "state": "done", "result": 0, "pool": pool,
              "pg": pool << 32 | sum(osd << 4 * i for i, osd in enumerate(acting)) & 0xFFFFFF,
              "object": name or f"object{tid}", "namespace": "", "write": write, "size": size,
              "attempts": 1, "ops": ["write" if write else "read", 0, size, ABSENT, ABSENT]}

    def times_at(osd):
        added = (slow or {}).get(osd, {})
        stages = {stage: usual + added.get(stage, 0) for stage, usual in USUAL_US.items()}
        return stages.pop("network"), stages

    def at_osd(osd, start, stages, **values):
        shown = restage(osd, dict(stages)) if restage else stages
        return row("osd_op", **{
            **shared, "time": start + (skew or {}).get(osd, 0), "host": host_of(osd), "osd": osd,
            "pid": 2000 + osd, "latency_us": sum(stages.values()), "stages": flat(shown),
            "shard": ABSENT, "backend_tid": ABSENT, "stage": ABSENT, "delays": [], **values})

    network, stages = times_at(acting[0])
    if delays:
        stages["delay"] = sum(dict(delays).values())
    start, rows, peers = time + network // 2, [], []
    sent = start + sum(stages.values()) - stages["store"]
    for osd in acting[1:] if write else ():
        link, own = times_at(osd)
        round_trip = link + sum(own.values()) + 20
        rows.append(at_osd(osd, sent + link // 2, own, kind="subop_w", primary=acting[0], peers=[]))
        peers += [osd, round_trip, 20, ABSENT, ABSENT, ABSENT]
        stages["peer_wait"] = max(stages.get("peer_wait", 0), round_trip - stages["store"])
    return [row("client_op", **{**shared, "time": time, "host": "alpha", "pid": 8120, "comm": "fio",
                                "latency_us": network + sum(stages.values()), "osd": acting[0],
                                "acting": list(acting), **at_client}),
            at_osd(acting[0], start, stages, kind="op_w" if write else "op_r", primary=ABSENT,
                   peers=peers, delays=flat(dict(delays))), *rows]


def traffic(count=3000, osds=6, writes=0.5, slow=None, copies=3, **options):
    """Requests to random OSDs, a millisecond apart. SLOW may be a function of the tid."""
    draw, rows = random.Random(1), []
    for tid in range(1, count + 1):
        acting = draw.sample(range(osds), copies)
        added = {osd: {"store": draw.randrange(600)} for osd in acting}
        for osd, stages in ((slow(tid) if callable(slow) else slow) or {}).items():
            added[osd] = {**added.get(osd, {}), **stages}
        rows += request(tid, acting, draw.random() < writes, slow=added, **options)
    return rows


def trace_of(folder, rows, name="trace"):
    return make_trace(folder / name, *rows, finish(10))


def report(*arguments, **options):
    return json.loads(run("cephtrace", "report", "--format=json", *arguments, **options).stdout)


def blamed(found):
    return [(suspect["osd"], suspect["stage"]) for suspect in found["suspects"]]


def where(rows, **wanted):
    return [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]
