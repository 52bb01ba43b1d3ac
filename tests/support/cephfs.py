"""Drives tests/live/cephfs_workload.py, and reads the MDS's own account of its requests."""

import json
import re
import select

from cluster import Cluster
from support.client import PIPES
from support.message_log import microseconds
from support.tracing import TIMEOUT_S

WORKLOAD = ["python3", "-B", Cluster.checkout_inside / "tests/live/cephfs_workload.py"]
DESCRIPTION = re.compile(r"client_request\(\S+ (?P<op>\w+).*? #(?P<inode>0x\w+)/?(?P<path>[^ )]*)")


class Mount:
    """A client with the file system mounted. `client` is its number."""

    def __init__(self, cluster):
        self._process = cluster.popen(WORKLOAD, bufsize=0, **PIPES)
        self.client = self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        """Unmounts, since the next client would have to wait for a dead one's capabilities."""
        try:
            self._process.communicate(timeout=TIMEOUT_S)
        finally:
            self.kill()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def start(self, method, *arguments):
        self._process.stdin.write(json.dumps([method, *arguments]).encode() + b"\n")

    def wait(self):
        """The `result`, `value`, `before_us` and `after_us` of the call that was started."""
        assert select.select([self._process.stdout], [], [], TIMEOUT_S)[0], "the call hangs"
        return json.loads(self._process.stdout.readline())

    def call(self, method, *arguments):
        self.start(method, *arguments)
        return self.wait()


class MdsRequest:
    """An entry of dump_historic_ops. A forwarded request has lost its op and path."""

    def __init__(self, entry):
        client, tid = re.search(r"client\.(\d+):(\d+)", entry["description"]).groups()
        self.id = int(client), int(tid)
        self.described = DESCRIPTION.match(entry["description"])
        self.events = {event["event"]: microseconds(event["time"])
                       for event in reversed(entry["type_data"]["events"])}


def mds_history(daemon):
    """Its finished requests from clients, by (client, tid)."""
    requests = (MdsRequest(entry) for entry in daemon.ask("dump_historic_ops")["ops"]
                if re.match(r"(client_request\(|rejoin:)client\.", entry["description"]))
    return {request.id: request for request in requests}
