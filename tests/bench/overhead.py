"""What each tracer costs a Reef cluster under `rados bench`, in short runs that alternate."""

import contextlib
import os
import re
import subprocess
import time
from collections import defaultdict
from statistics import median

from cluster import OSDS
from figures import AFTERMATH_S, ROUNDS, ratios, say
from roots import LabError, Root
from support import bpf_statistics
from support.resources import children_cpu_seconds, cpu_seconds
from support.tracing import traceable_cluster
from tracers import Bpftrace, Floor, Ours, Upstream, seconds_until

RUN_S, LONG_RUN_S = 1, 10
LOADS = {"write": ("write", "-p", "written", "-b", 4096, "--no-cleanup"),
         "read": ("rand", "-p", "read", "--no-verify")}
# Upstream leaves out a few ops. A tracer that lacks more has failed.
LEAST_SHARE_OF_ROWS = 0.98


@contextlib.contextmanager
def contest(side):
    """A cluster that is ready for the loads, and the tracers by their columns."""
    has_upstream = bool(os.environ.get("UPSTREAM"))
    if has_upstream:
        Upstream.prepare(Root("reef"))
    with traceable_cluster("reef") as cluster, bpf_statistics.counting():
        for pool in ("written", "read"):
            cluster.create_pool(pool, pg_num=32)
            cluster.output(["rados", "bench", RUN_S, "write", "-p", pool, *LOADS["write"][3:]])
        tracers = {"floor": Floor(cluster, side), "default": Ours(cluster, side)}
        if side == "osd":
            tracers["cheapest"] = Ours(cluster, side, "--groups=minimal")
        else:
            tracers["bpftrace"] = Bpftrace(cluster, side)
        if has_upstream:
            tracers["upstream"] = Upstream(cluster, side)
        yield cluster, tracers


def run_load(cluster, load, seconds=RUN_S):
    """Its ops, and the CPU seconds that each took in the OSDs and in the client."""
    pids = [cluster.osd_pid(osd).host for osd in OSDS]
    in_osds, in_client = sum(map(cpu_seconds, pids)), children_cpu_seconds()
    text = cluster.output(["rados", "bench", seconds, *LOADS[load]])
    ops = int(re.search(r"^Total (?:writes|reads) made: +(\d+)", text, re.MULTILINE)[1])
    return ops, {"osd": (sum(map(cpu_seconds, pids)) - in_osds) / ops,
                 "client": (children_cpu_seconds() - in_client) / ops}


def run_traced(cluster, tracer, load, seconds=RUN_S):
    with tracer.running():
        cpu, (hits, bpf_ns) = tracer.cpu_seconds(), tracer.bpf_totals()
        ops, cpu_per_op = run_load(cluster, load, seconds)
        time.sleep(AFTERMATH_S if tracer.row else 0)
        cpu = tracer.cpu_seconds() - cpu
        hits, bpf_ns = (now - then for now, then in zip(tracer.bpf_totals(), (hits, bpf_ns)))
        to_file, to_exit = tracer.interrupt()
    found = {"cpu": cpu_per_op[tracer.side], "hits": hits / ops,
             "to_file_ms": to_file and 1e3 * to_file, "to_exit": to_exit}
    expected = ops * (3 if (tracer.side, load) == ("osd", "write") else 1)
    rows, size = tracer.output() if tracer.row else (hits, None)
    if rows < expected * (1 if isinstance(tracer, Ours) else LEAST_SHARE_OF_ROWS):
        raise LabError(f"{type(tracer).__name__} has {rows} rows where {expected} are due")
    if tracer.row:
        found.update(bpf_us=bpf_ns / ops / 1e3, own_us=cpu / rows * 1e6, bytes=size / rows)
    return found


def compare(cluster, tracers, load):
    """Each figure's samples by column. A traced run is paired with the untraced ones around it."""
    samples = defaultdict(lambda: defaultdict(list))
    names, side = list(tracers), tracers["default"].side
    before = run_load(cluster, load)[1][side]
    for number in range(ROUNDS):
        say(f"{side}, {load}s: round {number + 1} of {ROUNDS}")
        for name in names[number % len(names):] + names[:number % len(names)]:
            found = run_traced(cluster, tracers[name], load)
            after = run_load(cluster, load)[1][side]
            found["cpu"] /= (before + after) / 2
            samples["untraced_us"]["default"].append(1e6 * after)
            before = after
            for figure, value in found.items():
                if value is not None:
                    samples[figure][name].append(value)
    floor, ours = (median(samples["hits"][name]) for name in ("floor", "default"))
    if floor < LEAST_SHARE_OF_ROWS * ours:
        raise LabError(f"the floor has {floor:.1f} hits an op, and our tracer {ours:.1f}")
    samples["long_bytes"]["default"] = [
        run_traced(cluster, tracers["default"], load, LONG_RUN_S)["bytes"] for _ in range(3)]
    return samples


def seconds_to_first_rows(cluster, tracers):
    """From the launch to the first printed row, while a client reads."""
    samples = defaultdict(list)
    command = ["rados", "-p", "read", "bench", 3600, "rand", "--no-verify", "-t", 1]
    with cluster.popen(command, stdout=subprocess.DEVNULL) as load:
        try:
            for name in [name for name in ("default", "upstream") if name in tracers] * 5:
                with tracers[name].running(prints=True) as tracer:
                    samples[name].append(seconds_until(
                        lambda: re.search(tracer.row, tracer.program.stdout, re.MULTILINE),
                        tracer.launched, tracer.program))
        finally:
            load.kill()
    return samples


def add_against_upstream(table, title, samples, share):
    table.add(title, **samples)
    if "upstream" in samples:
        table.add("… against upstream", share, **{
            name: ratios(samples[name], samples["upstream"])
            for name in ("cheapest", "default") if name in samples})


def add_costs(table, where, load, samples, bpf_share, most_bytes):
    table.add(f"{where}: hits per {load}", **samples["hits"])
    add_against_upstream(table, f"{where}: BPF µs per {load}", samples["bpf_us"], bpf_share)
    add_against_upstream(table, f"{where}: the tracer's own µs per row of {load}s",
                         samples["own_us"], 1 / 4)
    table.add(f"{where}: bytes per row of {load}s", most_bytes, **samples["bytes"])
    table.add(f"… in a recording of {LONG_RUN_S} seconds", most_bytes, **samples["long_bytes"])


def add_reactions(table, where, first_rows, samples):
    table.add(f"{where}: seconds from start to first row", 0.3, **first_rows)
    table.add(f"{where}: ms from Ctrl-C to a complete file", 500, **samples["to_file_ms"])
    add_against_upstream(table, f"{where}: seconds from Ctrl-C to exit", samples["to_exit"], 1 / 2)


def measure_osds(table):
    with contest("osd") as (cluster, tracers):
        reads = compare(cluster, tracers, "read")
        first_rows = seconds_to_first_rows(cluster, tracers)
        writes = compare(cluster, tracers, "write")
    for load, samples, most in (("write", writes, 1.05), ("read", reads, 1.15)):
        table.add(f"OSDs: CPU µs per {load}, untraced", **samples["untraced_us"])
        table.add(f"OSDs: CPU per {load}, against untraced", most, **samples["cpu"])
        if load == "read":
            table.add("… with the cheapest group", 1.08, of="cheapest",
                      cheapest=samples["cpu"]["cheapest"])
        add_costs(table, "OSDs", load, samples, 1 / 3, 28)
    add_reactions(table, "OSDs", first_rows, reads)


def measure_client(table):
    with contest("client") as (cluster, tracers):
        reads = compare(cluster, tracers, "read")
        first_rows = seconds_to_first_rows(cluster, tracers)
    table.add("Client: CPU µs per read, untraced", **reads["untraced_us"])
    table.add("Client: CPU per read, against untraced", **reads["cpu"])
    add_costs(table, "Client", "read", reads, 1 / 2, 10)
    add_reactions(table, "Client", first_rows, reads)
