"""Drives tests/live/workload.py, a librados client that says what it did and when."""

import json
import select
import subprocess

from cluster import Cluster
from support.message_log import MessageLog
from support.tracing import TIMEOUT_S

WORKLOAD = ["python3", "-B", "-S", Cluster.checkout_inside / "tests/live/workload.py"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

# Flags of a request, from librados.h
BALANCE_READS = 1
FULL_TRY = 64
RETURN_VECTOR = 1024


def extent(name, offset, length):
    return {"op": name, "offset": offset, "length": length}


def call(class_, method, input_bytes=0):
    return {"op": "call", "class": class_, "method": method, "input": input_bytes}


class Client:
    """A connected workload. CONFIG is for Ceph, as in `rados_osd_op_timeout=1`.

    PROCESS is one that runs WORKLOAD already, with PIPES. Otherwise one is started, and its
    `messages` are logged. LAUNCHER is a command to start it under.
    """

    def __init__(self, cluster, process=None, env=None, launcher=(), **config):
        self.cluster = cluster
        self.messages = None if process else MessageLog(cluster, **config)
        self.process = process or cluster.popen(
            [*launcher, *WORKLOAD], env={**self.messages.env, **(env or {})}, **PIPES)
        self.identity = self.ask("identify")
        self.pid = self.identity["pid"]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()
        self.process.stdin.close()
        self.process.stdout.close()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def quit(self):
        self.process.stdin.close()
        self.process.wait(TIMEOUT_S)

    def ask(self, method, **arguments):
        """Call a method of the workload."""
        self.process.stdin.write(json.dumps([method, arguments]).encode() + b"\n")
        self.process.stdin.flush()
        assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], f"{method} hangs"
        answer = self.process.stdout.readline()
        assert answer, f"the workload ended in {method}"
        return json.loads(answer)

    def submit(self, name, *ops, write, **options):
        """Start a request. An op is as in a row, or just a name. OPTIONS: see Workload.submit."""
        ops = [{"op": op} if isinstance(op, str) else op for op in ops]
        self.ask("submit", object=name, ops=ops, write=write, **options)

    def wait(self):
        """Wait for the end of every request."""
        self.ask("wait")

    def write(self, name, *ops, **options):
        self.submit(name, *(ops or [extent("writefull", 0, 4096)]), write=True, **options)
        self.wait()

    def read(self, name, *ops, **options):
        self.submit(name, *(ops or [extent("read", 0, 4096)]), write=False, **options)
        self.wait()

    def log(self):
        """Every request so far, in order."""
        return self.ask("log")

    def ceph(self, prefix, **arguments):
        """A command for the monitor, without the cost of starting the ceph tool."""
        return self.ask("monitor", command={"prefix": prefix, **arguments})
