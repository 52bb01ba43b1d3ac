"""Times `cephtrace report` on made-up traces of one and ten million rows."""

import tempfile
from pathlib import Path

from figures import cost_of, ratios, say
from support.programs import BIN
from support.traces import SECOND, START, make_workload

WORKLOADS = {"write": "one client", "rbd": "20 clients", "served": "3 OSDs", "osds": "60 OSDs",
             "joined": "clients and 60 OSDs", "hosts": "the same in 11 hosts' files"}
ROWS, OPS_PER_S, RUNS = 1_000_000, 20_000, 5
ONE_SECOND = (f"--since={START // SECOND + 9}", f"--until={START // SECOND + 10}")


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


def add_rows(table, title, once, tenfold, part):
    table.add(f"report: million rows a second, of {title}", at_least=1.5,
              default=[10 * ROWS / cost.seconds / 1e6 for cost in tenfold])
    table.add("… MiB", 200, default=[cost.mib for cost in tenfold])
    for index, what in enumerate(("time", "memory")):
        table.add(f"… {what}, against a tenth of the rows", 10, default=ratios(
            [cost[index] for cost in tenfold], [cost[index] for cost in once]))
    table.add("… ms for one second of the file", default=[1e3 * cost.seconds for cost in part])


def measure(table):
    with tempfile.TemporaryDirectory() as folder:
        measure_workloads(table, Path(folder))
