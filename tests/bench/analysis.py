"""Times `cephtrace report` on made-up traces of one and ten million rows, on one core."""

import os
import tempfile
from pathlib import Path

from figures import cost_of, ratios, say
from support.programs import BIN
from support.traces import SECOND, START, make_workload

WORKLOADS = {"write": "one client", "rbd": "20 clients", "served": "3 OSDs", "osds": "60 OSDs",
             "joined": "clients and 60 OSDs"}
ROWS, OPS_PER_S, RUNS = 1_000_000, 20_000, 5
ONE_SECOND = (f"--since={START // SECOND + 9}", f"--until={START // SECOND + 10}")


def measure_workload(table, folder, workload):
    small, large = (make_workload(folder / f"{rows}", workload, rows, OPS_PER_S)
                    for rows in (ROWS, 10 * ROWS))
    once, tenfold, part = zip(*([cost_of(BIN / "cephtrace", "report", *arguments)
                                 for arguments in ([small], [large], [large, *ONE_SECOND])]
                                for _ in range(RUNS)))
    table.add(f"report: million rows a second, of {WORKLOADS[workload]}", at_least=2,
              default=[10 * ROWS / cost.seconds / 1e6 for cost in tenfold])
    table.add("… MiB", 200, default=[cost.mib for cost in tenfold])
    for index, what in enumerate(("time", "memory")):
        table.add(f"… {what}, against a tenth of the rows", 10, default=ratios(
            [cost[index] for cost in tenfold], [cost[index] for cost in once]))
    table.add("… ms for one second of the file", default=[1e3 * cost.seconds for cost in part])


def measure(table):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    for workload, title in WORKLOADS.items():
        say(f"report on rows of {title}")
        with tempfile.TemporaryDirectory() as folder:
            measure_workload(table, Path(folder), workload)
    os.sched_setaffinity(0, cores)
