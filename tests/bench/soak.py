"""Records a whole loaded cluster, with rotation and OSDs that are killed, and accounts for each op.

    soak.py [MINUTES]
"""

import csv
import itertools
import json
import re
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median_high

sys.path[1:1] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "lab")]

from cluster import OSDS  # noqa: E402
from figures import say  # noqa: E402
from roots import LabError  # noqa: E402
from support.message_log import microseconds  # noqa: E402
from support.programs import BIN, run  # noqa: E402
from support.resources import descriptors, status_kib  # noqa: E402
from support.tracing import Tracer, scratch, traceable_cluster  # noqa: E402

MINUTES, FILES, KILLS = 20, 40, 10
# Each is a new process. The writes remove their objects, so that the OSDs do not fill up.
LOADS = {"write": ("-p", "written", "bench", 4, "write", "-b", 4096),
         "read": ("-p", "read", "bench", 4, "rand", "--no-verify")}
MOST_GROWTH_KIB = 2048
# An OSD answers before its last probe, so one that is killed in between leaves no finished row.
LAST_MOMENTS_US = 1_000_000


def load_until(cluster, end):
    """The ops of each kind that `rados bench` says it has made."""
    made = Counter()
    for kind in itertools.takewhile(lambda _: not end.is_set(), itertools.cycle(LOADS)):
        text = cluster.output(["rados", *LOADS[kind]])
        made[kind] += int(re.search(rf"^Total {kind}s made: +(\d+)", text, re.MULTILINE)[1])
    return made


def sample_until(pid, end):
    samples = []
    while not end.wait(1):
        samples.append((status_kib(pid, "VmRSS"), descriptors(pid)))
    return samples


def kill_in_turn(cluster, seconds):
    """Returns the span of each kill, in microseconds."""
    kills, start = [], time.monotonic()
    for number, osd in zip(range(KILLS), itertools.cycle(OSDS)):
        time.sleep(max(0, start + (number + 0.5) * seconds / KILLS - time.monotonic()))
        say(f"killing osd.{osd}, {number + 1} of {KILLS}")
        began_us = time.time_ns() // 1000
        cluster.kill_osd(osd)
        kills.append((began_us - LAST_MOMENTS_US, time.time_ns() // 1000))
        cluster.start_osd(osd)
    time.sleep(max(0, start + seconds - time.monotonic()))
    return kills


def rows(cluster, files, row_type, *keys):
    """Those of this cluster. File-wide probes also fire in others."""
    with subprocess.Popen([BIN / "cephtrace", "replay", "--format=csv", "--type", row_type, *files],
                          stdout=subprocess.PIPE, text=True) as replay:
        lines = csv.reader(replay.stdout)
        heading = next(lines)
        fsid, *places = map(heading.index, ("fsid", *keys))
        yield from ([line[place] for place in places] for line in lines
                    if line[fsid] == cluster.fsid)
    if replay.returncode:
        raise LabError("the files are incomplete")


def account(cluster, files, kills):
    """Counts the clients' ops by what is known of them. A client numbers its ops from 1."""
    served, tids, counts = defaultdict(set), defaultdict(list), Counter()
    for client, tid, kind, state in rows(cluster, files, "osd_op",
                                         "client", "tid", "kind", "state"):
        counts["osd rows"] += 1
        if kind in ("op_r", "op_w") and state == "done":
            served[client].add(int(tid))
    for client, tid, state, name, ops, start, latency in rows(
            cluster, files, "client_op",
            "client", "tid", "state", "object", "ops", "time", "latency_us"):
        tids[client].append(int(tid))
        counts["ops"] += 1
        counts["unfinished"] += state != "done"
        if re.fullmatch(r"benchmark_data_.*_object\d+", name):
            counts.update(kind for kind in LOADS if re.search(rf"\b{kind}\b", ops))
        if state == "done" and int(tid) not in served[client]:
            start_us = microseconds(start)
            is_cut = any(start_us <= last and first <= start_us + int(latency)
                         for first, last in kills)
            counts["cut by a kill" if is_cut else "unserved"] += 1
    counts["clients"] = len(tids)
    for client, own in tids.items():
        if sorted(own) != list(range(1, len(own) + 1)):
            say(f"client.{client} has {len(own)} rows for tids up to {max(own)}, and lacks "
                f"{sorted(set(range(1, max(own))) - set(own))[:20]}")
            counts["misnumbered"] += 1
    return counts


def soak(cluster, seconds):
    for pool in ("written", "read"):
        cluster.create_pool(pool, pg_num=32)
    cluster.output(["rados", "-p", "read", *LOADS["write"][2:], "--no-cleanup"])
    folder, end = scratch(cluster), threading.Event()
    folder.mkdir()
    with (Tracer(cluster, "cephtrace", "record", "-o", folder / "soak.ctrace",
                 "--rotate-time", seconds / FILES) as tracer, ThreadPoolExecutor() as pool):
        made = pool.submit(load_until, cluster, end)
        samples = pool.submit(sample_until, tracer.process.host_pid, end)
        try:
            kills = kill_in_turn(cluster, seconds)
        finally:
            end.set()
        made, samples = made.result(), samples.result()
        tracer.stop()
    files = sorted(folder.iterdir())
    say(f"reading {len(files)} files")
    return made, samples, files, account(cluster, files, kills)


def main(minutes):
    with traceable_cluster("reef") as cluster:
        made, samples, files, counts = soak(cluster, 60 * minutes)
        cost = json.loads(run("cephtrace", "info", "--format=json", files[-1]).stdout)["cost"]
        size = sum(file.stat().st_size for file in files)
    quarter = len(samples) // 4
    # A sample may catch a file that is open for a moment.
    kib, fds = ([pick(column[i * quarter:(i + 1) * quarter]) for i in range(4)]
                for pick, column in zip((max, median_high), zip(*samples)))
    checks = {
        f"Resident MiB, the most in each quarter: {', '.join(f'{n / 1024:.1f}' for n in kib)}":
            kib[3] <= kib[1] + MOST_GROWTH_KIB,
        f"Descriptors, the median of each: {', '.join(map(str, fds))}": fds[3] <= max(fds[:2]),
        f"Writes: {made['write']:,} made, {counts['write']:,} rows":
            made["write"] == counts["write"],
        f"Reads: {made['read']:,} made, {counts['read']:,} rows": made["read"] == counts["read"],
        f"Clients that lack or repeat a tid: {counts['misnumbered']} of {counts['clients']}":
            not counts["misnumbered"],
        f"Ops without an end: {counts['unfinished']} of {counts['ops']:,}":
            not counts["unfinished"],
        f"Ops without a finished row in an OSD: {counts['cut by a kill']} at a kill, "
        f"{counts['unserved']} others": not counts["unserved"],
    }
    print(f"\n{minutes:g} minutes, {KILLS} kills, {counts['ops'] + counts['osd rows']:,} rows in "
          f"{len(files)} files of {size / 2**20:.0f} MiB; the tracer took {cost['cpu_percent']}% "
          "of a core.\n")
    for text, holds in checks.items():
        print(f"{'ok    ' if holds else 'FAILED'} {text}")
    return not all(checks.values())


if __name__ == "__main__":
    try:
        sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else MINUTES))
    except LabError as error:
        sys.exit(f"soak: {error}")
