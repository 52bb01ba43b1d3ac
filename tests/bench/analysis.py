"""Times `cephtrace report` on made-up traces of one and ten million rows, on one core."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from figures import cost_of, ratios, say
from roots import LabError
from support.programs import BIN
from support.traces import SECOND, START, make_workload

WORKLOADS = {"write": "one client", "rbd": "20 clients", "served": "3 OSDs", "osds": "60 OSDs",
             "joined": "clients and 60 OSDs", "hosts": "the same in 11 hosts' files"}
ROWS, OPS_PER_S, RUNS = 1_000_000, 20_000, 5
ONE_SECOND = (f"--since={START // SECOND + 9}", f"--until={START // SECOND + 10}")
UPSTREAM_SCRIPT = "tools/analyze_osdtrace_output.py"
UPSTREAM_WORKLOADS = ("served", "osds")  # it reads only rows of OSDs


def make_files(folder, workload, rows):
    path = make_workload(folder / f"{workload}-{rows}", workload, rows, OPS_PER_S)
    return sorted(path.iterdir()) if path.is_dir() else [path]


def cost_of_report(*arguments):
    return cost_of(BIN / "cephtrace", "report", *arguments)


def measure_workloads(table, folder):
    """They take turns, since a shared machine is slow for minutes at a time."""
    say("making traces")
    files = {workload: [make_files(folder, workload, rows) for rows in (ROWS, 10 * ROWS)]
             for workload in WORKLOADS}
    costs = {workload: [] for workload in WORKLOADS}
    for run in range(RUNS):
        say(f"report, round {run + 1} of {RUNS}")
        for workload, (small, large) in files.items():
            costs[workload].append((cost_of_report(*small), cost_of_report(*large),
                                    cost_of_report(*large, *ONE_SECOND)))
    for workload, title in WORKLOADS.items():
        add_rows(table, title, *zip(*costs[workload]))
    return files


def add_rows(table, title, once, tenfold, part):
    table.add(f"report: million rows a second, of {title}", at_least=2,
              default=[10 * ROWS / cost.seconds / 1e6 for cost in tenfold])
    table.add("… MiB", 200, default=[cost.mib for cost in tenfold])
    for index, what in enumerate(("time", "memory")):
        table.add(f"… {what}, against a tenth of the rows", 10, default=ratios(
            [cost[index] for cost in tenfold], [cost[index] for cost in once]))
    table.add("… ms for one second of the file", default=[1e3 * cost.seconds for cost in part])


def measure_upstream(table, title, script, text, small, large):
    """It reads the text of osdtrace, and would take 11 GiB for the large trace."""
    say(f"upstream's script, on {title}")
    with open(text, "w") as out:
        subprocess.run([BIN / "cephtrace", "replay", *small], stdout=out, check=True)
    ours, theirs = zip(*((cost_of_report(*large), cost_of(sys.executable, "-B", script, text))
                         for _ in range(RUNS)))
    rates = {"default": [10 * ROWS / cost.seconds for cost in ours],
             "upstream": [ROWS / cost.seconds for cost in theirs]}
    table.add(f"report: rows a second, of {title}, beside upstream", **rates)
    table.add("… against upstream", default=ratios(*rates.values()))
    table.add("… MiB", default=[cost.mib for cost in ours], upstream=[cost.mib for cost in theirs])


def measure(table):
    upstream, cores = os.environ.get("UPSTREAM"), os.sched_getaffinity(0)
    if upstream and not Path(upstream, UPSTREAM_SCRIPT).is_file():
        raise LabError(f"UPSTREAM={upstream} has no {UPSTREAM_SCRIPT}")
    os.sched_setaffinity(0, {max(cores)})
    with tempfile.TemporaryDirectory() as folder:
        files = measure_workloads(table, Path(folder))
        for workload in UPSTREAM_WORKLOADS if upstream else ():
            measure_upstream(table, WORKLOADS[workload], Path(upstream, UPSTREAM_SCRIPT),
                             Path(folder, "text"), *files[workload])
    os.sched_setaffinity(0, cores)
