"""Holds up a lab OSD, or one of its threads."""

import contextlib
import ctypes
import os
import signal
from pathlib import Path

from cluster import wait_until

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000


def threads_of(cluster, osd):
    return list(Path(f"/proc/{cluster.osd_pid(osd).host}/task").iterdir())


@contextlib.contextmanager
def stopped_osd(cluster, osd):
    def has_stopped(thread):
        with contextlib.suppress(FileNotFoundError):
            return "\nState:\tT" in (thread / "status").read_text()
        return True

    cluster.signal_osd(osd, signal.SIGSTOP)
    try:
        wait_until(lambda: all(map(has_stopped, threads_of(cluster, osd))), f"osd.{osd} to stop")
        yield
    finally:
        cluster.signal_osd(osd, signal.SIGCONT)


def ptrace(request, thread):
    status = ctypes.CDLL(None, use_errno=True).ptrace(request, thread, None, None)
    assert status == 0, os.strerror(ctypes.get_errno())


@contextlib.contextmanager
def stopped_threads(cluster, osd, name):
    """Ceph has no option that delays BlueStore. Its threads must be idle, and so hold no lock."""
    threads = [thread for thread in threads_of(cluster, osd)
               if (thread / "comm").read_text() == f"{name}\n"]
    assert threads
    with contextlib.ExitStack() as stack:
        for thread in (int(thread.name) for thread in threads):
            ptrace(PTRACE_SEIZE, thread)
            stack.callback(ptrace, PTRACE_DETACH, thread)
            ptrace(PTRACE_INTERRUPT, thread)
            os.waitpid(thread, WAIT_FOR_THREADS)
        yield
