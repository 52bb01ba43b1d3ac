"""Debian's podman for one lab cluster, with storage and state of its own.

It runs in the host's PID namespace, in the cluster's network, and in a mount namespace in which
/run and /var/lib are empty. Its containers and cgroups end with the test's process.
"""

import json
import subprocess
from pathlib import Path

from roots import CLEAN_ENV
from support.programs import require
from support.tracing import TIMEOUT_S

PODMAN = ("podman", "--root=/var/lib/containers/storage", "--runroot=/run/containers/storage",
          "--storage-driver=overlay", "--network-config-dir=/run/networks")
# Podman's own may be above the host's hard limits.
LIMITS = ("--ulimit=nofile=4096", "--ulimit=nproc=4096")
# crun refuses a host with both versions of cgroups.
CONFIG = """[containers]
log_driver = "k8s-file"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
"""
KEEPER = """cgroup=$1
shift
for folder in /run /var/lib /dev/shm; do mount -t tmpfs -o mode=755 none $folder || exit; done
printf %s "$CONFIG" >"$CONTAINERS_CONF"
: >/run/names
echo ready
read -r _
xargs --no-run-if-empty "$@" rm --force --ignore --time=0 </run/names >/dev/null
for _ in $(seq 600); do
    left=$(ls -d /sys/fs/cgroup/$cgroup /sys/fs/cgroup/*/$cgroup 2>/dev/null)
    [ -n "$left" ] || exit 0
    find $left -depth -type d -delete 2>/dev/null || sleep 0.1
done
exit 1
"""
ENV = {**CLEAN_ENV, "CONFIG": CONFIG, "CONTAINERS_CONF": "/run/containers.conf"}


class Podman:
    def __init__(self, cluster):
        require("podman", "runc", "catatonit")
        self.cgroup = f"cephtrace-{cluster.name}"
        network = f"--net=/proc/{cluster.sandbox.record['init_pid']}/ns/net"
        self._keeper = subprocess.Popen(
            ["nsenter", network, "unshare", "--mount", "sh", "-c", KEEPER, "sh", self.cgroup,
             *PODMAN], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=ENV, cwd="/",
            start_new_session=True)
        assert self._keeper.stdout.readline() == b"ready\n"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._keeper.communicate(timeout=3 * TIMEOUT_S)
        assert self._keeper.returncode == 0, f"a process is left in the cgroup {self.cgroup}"

    def path(self, inside):
        """How the test reaches what podman knows as INSIDE."""
        return Path(f"/proc/{self._keeper.pid}/root", str(inside).lstrip("/"))

    def _argv(self, arguments):
        return ["nsenter", f"--target={self._keeper.pid}", "--mount", "--net", *PODMAN,
                *map(str, arguments)]

    def __call__(self, *arguments, **options):
        """The standard output of a podman command that must succeed."""
        result = subprocess.run(self._argv(arguments), env=ENV, capture_output=True, text=True,
                                timeout=3 * TIMEOUT_S, **{"stdin": subprocess.DEVNULL, **options})
        assert result.returncode == 0, result.stderr
        return result.stdout

    def _run_arguments(self, name, slice_):
        with open(self.path("/run/names"), "a") as names:
            print(name, file=names)
        return ["run", "--pull=never", f"--name={name}", *LIMITS,
                f"--cgroup-parent=/{self.cgroup}/{slice_}"]

    def start(self, name, *arguments, slice_="machine"):
        """`podman run --detach`. Returns what `podman inspect` then says."""
        self(*self._run_arguments(name, slice_), "--detach", *arguments)
        return self.inspect(name)

    def popen(self, name, *arguments, **options):
        """`podman run` in the foreground."""
        return subprocess.Popen(self._argv([*self._run_arguments(name, "machine"), *arguments]),
                                env=ENV, **{"stdin": subprocess.DEVNULL, **options})

    def inspect(self, name):
        return json.loads(self("container", "inspect", name))[0]
