"""Ceph daemons in a sandbox, by Ceph's names for them: mon.a, osd.0, mds.a, client.rgw."""

import json
import os
import signal
import socket
import struct

from roots import LabError
from waiting import DEFAULT_TIMEOUT_S, wait_until

PROGRAMS = {"mon": "ceph-mon", "osd": "ceph-osd", "mds": "ceph-mds", "client": "radosgw"}


class Daemon:
    """A child of the sandbox's process 1, so it does not depend on whoever started it."""

    def __init__(self, sandbox, name):
        self.name = name
        self.socket = f"/run/ceph/ceph-{name}.asok"
        self._sandbox = sandbox
        self._pid_file = sandbox.host_path(f"/run/daemons/{name}")

    def start(self, *arguments, named_by="--id", launcher=()):
        """NAMED_BY is the option that tells it who it is: -i, --id, -n or --name.

        LAUNCHER is a command that ends by becoming the daemon.
        """
        if self.is_running():
            raise LabError(f"{self.name} is already running")
        kind, identity = self.name.split(".")
        script = 'env --default-signal "$@" >>"/var/log/ceph/$0.out" 2>&1 & echo $!'
        who = self.name if named_by in ("-n", "--name") else identity
        command = [*launcher, PROGRAMS[kind], "-f", named_by, who, "--admin-socket", self.socket]
        started = self._sandbox.run(["sh", "-c", script, self.name, *command, *arguments],
                                    capture_output=True, check=True, start_new_session=True)
        self._pid_file.write_bytes(started.stdout)

    def is_running(self):
        return (self._pid_file.exists()
                and self._sandbox.host_path(f"/proc/{self._lab_pid()}").exists())

    def _lab_pid(self):
        return int(self._pid_file.read_text())

    def pid(self):
        if self.is_running():
            for pid in self._sandbox.pids():
                if pid.lab == self._lab_pid():
                    return pid
        raise LabError(f"{self.name} is not running")

    def send_signal(self, number):
        os.kill(self.pid().host, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
        wait_until(lambda: not self.is_running(), f"{self.name} to die")
        self._pid_file.unlink()

    def ask(self, prefix, **arguments):
        """An admin socket command; None if the daemon cannot answer yet.

        This is for polling, where starting the ceph tool each time would starve the daemon.
        """
        request = json.dumps({"prefix": prefix, "format": "json", **arguments}).encode() + b"\0"
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(DEFAULT_TIMEOUT_S)
                connection.connect(str(self._sandbox.host_path(self.socket)))
                connection.sendall(request)
                with connection.makefile("rb") as reply:
                    length, = struct.unpack(">I", reply.read(4))
                    text = reply.read(length).decode(errors="replace")
                    return json.loads(text, strict=False)
        except (OSError, struct.error, ValueError):
            return None

    def wait_until(self, condition, what):
        """Wait, but fail at once, with its last words, if the daemon dies."""
        def alive_and_ready():
            if not self.is_running():
                output = (self._sandbox.log_dir / f"{self.name}.out").read_text(errors="replace")
                raise LabError(f"{self.name} has exited:\n{output[-2000:]}")
            return condition()
        return wait_until(alive_and_ready, f"{self.name} {what}")

    def wait_for_state(self, prefix, state):
        self.wait_until(lambda: (self.ask(prefix) or {}).get("state") == state, f"to be {state}")
