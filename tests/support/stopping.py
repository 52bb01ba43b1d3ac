"""Holds up a lab daemon, or one of an OSD's threads."""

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


def are_in_state(threads, letter):
    """Those that have ended do not count."""
    def is_in_state(thread):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return f"\nState:\t{letter}" in (thread / "status").read_text()
        return True
    return all(map(is_in_state, threads))


@contextlib.contextmanager
def stopped_osd(cluster, osd):
    """A request that it has only just answered can stay in flight. `wait_idle` prevents that."""
    cluster.signal_osd(osd, signal.SIGSTOP)
    try:
        wait_until(lambda: are_in_state(threads_of(cluster, osd), "T"), f"osd.{osd} to stop")
        yield
    finally:
        cluster.signal_osd(osd, signal.SIGCONT)


@contextlib.contextmanager
def stopped_mds(cluster):
    cluster.daemon("mds.a").send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        cluster.daemon("mds.a").send_signal(signal.SIGCONT)


def ptrace(request, thread):
    status = ctypes.CDLL(None, use_errno=True).ptrace(request, thread, None, None)
    assert status == 0, os.strerror(ctypes.get_errno())


@contextlib.contextmanager
def stopped_threads(cluster, osd, name=None):
    """Ceph has no option that delays BlueStore. Its threads must be idle, and so hold no lock.

    Without NAME, it stops all threads, as a debugger does.
    """
    threads = [thread for thread in threads_of(cluster, osd)
               if not name or (thread / "comm").read_text() == f"{name}\n"]
    assert threads
    wait_until(lambda: not name or are_in_state(threads, "S"), f"{name} to be idle")
    with contextlib.ExitStack() as stack:
        for thread in (int(thread.name) for thread in threads):
            ptrace(PTRACE_SEIZE, thread)
            stack.callback(ptrace, PTRACE_DETACH, thread)
            ptrace(PTRACE_INTERRUPT, thread)
            os.waitpid(thread, WAIT_FOR_THREADS)
        yield
