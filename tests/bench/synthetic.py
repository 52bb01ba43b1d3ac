"""How many ops a second the probes allow, and whether the tracer keeps up with that many."""

import json
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import yaml

from figures import AFTERMATH_S, ratios, say
from roots import LabError
from support import bpf_statistics
from support.programs import BIN, run
from support.resources import cpu_seconds, peak_kib
from support.symgen import build, profile_text

OPS, RUNS = 200_000, 5
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def flood(program, ops, command_for):
    """The figures of one run under the tracer that COMMAND_FOR a pid starts."""
    with subprocess.Popen([program, str(ops)], **PIPES) as target:
        target.stdout.readline()
        with subprocess.Popen(command_for(target.pid), stderr=subprocess.PIPE, text=True) as tracer:
            try:
                if "tracing" not in (line := tracer.stderr.readline()):
                    raise LabError(line + tracer.stderr.read())
                cpu = cpu_seconds(tracer.pid)
                print(file=target.stdin, flush=True)
                seconds = float(target.stdout.readline())
                time.sleep(AFTERMATH_S)
                found = {"rate": ops / seconds, "cpu": cpu_seconds(tracer.pid) - cpu,
                         "mib": peak_kib(tracer.pid) / 1024,
                         "hits": bpf_statistics.totals(tracer.pid)[0]}
            finally:
                start = time.monotonic()
                tracer.send_signal(signal.SIGINT)
            tracer.communicate()
            return {**found, "to_exit": time.monotonic() - start}


def measure(table):
    say("a synthetic target")
    samples = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as name:
        folder, trace = Path(name), Path(name, "trace")
        # Without optimisation each function starts with a push, as Ceph's do.
        program = build(folder / "ceph-flood", "g++ -O0", Path(__file__).with_name("flood.cc"))
        probes = yaml.safe_load(profile_text(folder, program))["probes"]
        offsets = [site["offset"] for probe in probes for site in probe["sites"]]

        def empty(method):
            return lambda pid: [BIN.parent / "bench/empty_probes", method,
                                *(f"{program}:{offset}:{pid}" for offset in offsets)]

        def ours(pid):
            return [BIN / "cephtrace", "record", "--profiles", folder / "out", "-p", str(pid),
                    "--force", "-o", trace]

        # Counting makes a hit dearer, so it has runs of its own.
        with bpf_statistics.counting():
            hits = [flood(program, OPS, each)["hits"]
                    for each in (ours, empty("best"), empty("perf"))]
        if len(set(hits)) > 1 or hits[0] < OPS:
            raise LabError(f"our tracer and the two floors have {hits} hits")
        for kind, ops, command_for in [("best", OPS, empty("best")), ("perf", OPS, empty("perf")),
                                       ("ours", OPS, ours), ("tenfold", 10 * OPS, ours)] * RUNS:
            for figure, value in flood(program, ops, command_for).items():
                samples[figure][kind].append(value)
            if command_for is ours and {"done": ops} != json.loads(
                    run("cephtrace", "info", "--format=json", trace).stdout)["states"]:
                raise LabError("the trace of the synthetic target lacks ops")
    rates = samples["rate"]
    table.add("Synthetic: rows a second from one thread, none lost", at_least=200_000,
              floor=rates["best"], default=rates["tenfold"])
    table.add("… with perf events in place of uprobe_multi, against that",
              floor=ratios(rates["perf"], rates["best"]))
    table.add("… seconds to exit with uprobe_multi", floor=samples["to_exit"]["best"])
    table.add("… seconds to exit with perf events", floor=samples["to_exit"]["perf"])
    table.add("Synthetic: the tracer's own µs per row",
              default=[1e6 * cpu / (10 * OPS) for cpu in samples["cpu"]["tenfold"]])
    for title, figure in (("CPU", "cpu"), ("memory", "mib")):
        table.add(f"… its {title} for ten times the ops, against once", 10,
                  default=ratios(samples[figure]["tenfold"], samples[figure]["ours"]))
