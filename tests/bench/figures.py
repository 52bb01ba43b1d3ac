"""The benchmark's table, and the measuring of one process."""

import os
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from statistics import median, quantiles

from roots import LabError

COLUMNS = ("floor", "cheapest", "default", "bpftrace", "upstream")
ROUNDS = int(os.environ.get("ROUNDS") or 15)
# For a tracer to take in what is still in the kernel, and to write it.
AFTERMATH_S = 0.8
Cost = namedtuple("Cost", "seconds mib")


def say(text):
    print(f"bench: {text}", file=sys.stderr, flush=True)


def cost_of(*command):
    """Runs it to its end, with no output. GNU time stands between, since a process's peak of
    memory starts at that of its parent."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.monotonic()
        if subprocess.call(["/usr/bin/time", "-f", "%M", "-o", peak.name, *command], env={},
                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            raise LabError(f"{' '.join(map(str, command))} failed")
        return Cost(time.monotonic() - start, int(peak.read()) / 1024)


def ratios(numerators, denominators):
    return [a / b for a, b in zip(numerators, denominators, strict=True)]


def spell(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.{1 if number >= 10 else 2}f}"


def summary(samples):
    if not samples:
        return ""
    low, _, high = map(spell, quantiles(samples * 2, method="inclusive"))
    return spell(median(samples)) + (f" ({low} to {high})" if low != high else "")


class Table:
    def __init__(self):
        self.rows = []

    def add(self, title, at_most=None, at_least=None, of="default", **samples):
        """SAMPLES are lists, by column. A target is for the column OF."""
        target = ""
        if (at_most or at_least) and samples.get(of):
            met = (at_least or 0) <= median(samples[of]) <= (at_most or float("inf"))
            target = f"{'≤' if at_most else '≥'} {spell(at_most or at_least)}: " + (
                "met" if met else "missed")
        if any(samples.values()):
            self.rows.append([title, *(summary(samples.get(name)) for name in COLUMNS), target])

    def __str__(self):
        heading = ["", *(name.capitalize() if name != "bpftrace" else name for name in COLUMNS),
                   "Target"]
        used = [i for i in range(len(heading)) if any(row[i] for row in self.rows)]
        lines = [heading, ["---"] * len(heading), *self.rows]
        widths = {i: max(len(line[i]) for line in lines) for i in used}
        return "\n".join("| " + " | ".join(line[i].ljust(widths[i]) for i in used) + " |"
                         for line in lines)
