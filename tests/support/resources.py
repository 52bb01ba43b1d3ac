"""What the kernel says that a process has taken."""

import os
import re
import resource
import time
from pathlib import Path


def cpu_seconds(pid):
    """Of all its threads, to the nanosecond: the clock that clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)


def children_cpu_seconds():
    """Of those that have been waited for."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def status_kib(pid, name):
    return int(re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1])


def peak_kib(pid):
    return status_kib(pid, "VmHWM")


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))
