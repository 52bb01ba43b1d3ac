"""Times `cephtrace report` on made-up traces of one and ten million rows, on one core."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

BIN = Path(os.environ.get("CEPHTRACE_BIN", "build/bin")).resolve()
WORKLOADS = {"write": "one client", "served": "3 OSDs", "rbd": "20 clients", "osds": "60 OSDs",
             "joined": "both"}
OPS_PER_S, START_S, RUNS = 20_000, 1740822067, 5
ROW = "{:12} {:>11} {:>26} {:>9} {:>16}".format


def measure(*arguments):
    """The median, least and most elapsed seconds, and the peak resident MiB."""
    runs = []
    for _ in range(RUNS):
        start = time.monotonic()
        pid = os.posix_spawn(BIN / "cephtrace", ["cephtrace", "report", *arguments], {},
                             file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
        _, status, usage = os.wait4(pid, 0)
        if status:
            sys.exit("cephtrace report failed")
        runs.append((time.monotonic() - start, usage.ru_maxrss / 1024))
    seconds, memory = zip(*runs)
    return median(seconds), min(seconds), max(seconds), max(memory)


def main():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(ROW("rows of", "rows", "million rows a second", "memory", "1 s of the file"))
    for workload, title in WORKLOADS.items():
        for rows in (1_000_000, 10_000_000):
            with tempfile.TemporaryDirectory() as folder:
                trace = Path(folder, "trace")
                subprocess.run([BIN.parent / "fixtures/make_trace", workload, trace, str(rows),
                                str(OPS_PER_S)], check=True)
                usual, least, most, mib = measure(trace)
                part, *_ = measure(trace, f"--since={START_S + 9}", f"--until={START_S + 10}")
            rates = (rows / seconds / 1e6 for seconds in (usual, most, least))
            print(ROW(title, f"{rows:,}", "{:.2f} ({:.2f} to {:.2f})".format(*rates),
                      f"{mib:.0f} MiB", f"{part * 1000:.0f} ms"), flush=True)


if __name__ == "__main__":
    main()
