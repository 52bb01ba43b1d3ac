"""Faults in one OSD of a lab cluster. Each lasts for a `with` block."""

import contextlib
import signal
import subprocess
import threading
from pathlib import Path

from waiting import wait_until


@contextlib.contextmanager
def stalling(cluster, osd, stall_s=0.3, pause_s=0.9):
    """The process is frozen now and then. Yields a list that gains an entry for each stall."""
    over, stalls = threading.Event(), []

    def stall():
        while not over.wait(pause_s):
            cluster.signal_osd(osd, signal.SIGSTOP)
            over.wait(stall_s)
            cluster.signal_osd(osd, signal.SIGCONT)
            stalls.append(stall_s)

    thread = threading.Thread(target=stall)
    thread.start()
    try:
        yield stalls
    finally:
        over.set()
        thread.join()


@contextlib.contextmanager
def slow_store(cluster, osd, delay_s=0.05):
    """Each flush of the disk, by the thread that commits for BlueStore, takes longer."""
    thread, = (path for path in Path(f"/proc/{cluster.osd_pid(osd).host}/task").iterdir()
               if (path / "comm").read_text() == "bstore_kv_sync\n")
    command = ["strace", "-qq", "-o", "/dev/null", "-p", thread.name, "-e", "trace=fdatasync",
               "-e", f"inject=fdatasync:delay_exit={round(delay_s * 1e6)}"]
    with subprocess.Popen(command) as tracer:
        try:
            wait_until(lambda: f"TracerPid:\t{tracer.pid}\n" in (thread / "status").read_text(),
                       "strace to attach")
            yield
        finally:
            tracer.terminate()


@contextlib.contextmanager
def delayed_messenger(cluster, osd, delay_s=0.005):
    """The messenger's threads sleep before they hand on each message."""
    def configure(name, value):
        cluster.daemon(f"osd.{osd}").ask("config set", var=f"osd_debug_inject_dispatch_{name}",
                                         val=[str(value)])

    configure("delay_duration", delay_s)
    configure("delay_probability", 1)
    try:
        yield
    finally:
        configure("delay_probability", 0)
