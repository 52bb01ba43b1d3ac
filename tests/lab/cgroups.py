"""Control groups for the lab's own processes, with cgroup v1 or v2, whichever the host uses."""

import contextlib
import os
from pathlib import Path

from waiting import wait_until

MOUNT = Path("/sys/fs/cgroup")
PREFIX = "cephtrace-lab-"
V1_CONTROLLERS = ("freezer", "cpu", "blkio")
V1_WEIGHT, V2_WEIGHT = 1024, 100
MIN_QUOTA_US = 1000


def is_v2():
    return (MOUNT / "cgroup.controllers").exists()


def hierarchies():
    return [MOUNT] if is_v2() else [MOUNT / name for name in V1_CONTROLLERS]


def sweep():
    """Remove the groups whose owner was killed. In v1, a frozen process cannot even die."""
    for name in {path.name for top in hierarchies() for path in top.glob(f"{PREFIX}*")}:
        owner, own_name = name[len(PREFIX):].split("-", 1)
        if not Path("/proc", owner).exists():
            Cgroup(own_name, owner).remove()


class Cgroup:
    """Lasts for a `with` block, after which its processes are in the root group."""

    def __init__(self, name, owner=None):
        self._name = f"{PREFIX}{owner or os.getpid()}-{name}"
        self._folders = [top / self._name for top in hierarchies()]

    def __enter__(self):
        sweep()
        if is_v2():
            (MOUNT / "cgroup.subtree_control").write_text("+cpu +io +memory")
        for folder in self._folders:
            folder.mkdir()
        return self

    def __exit__(self, *exception):
        self.remove()

    def remove(self):
        def emptied(folder):
            pids = (folder / "cgroup.procs").read_text().split()
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    (folder.parent / "cgroup.procs").write_text(pid)
            return not pids

        for folder in filter(Path.exists, self._folders):
            wait_until(lambda: emptied(folder), f"{folder} to be empty")
            folder.rmdir()

    def _write(self, file, value):
        top = MOUNT if is_v2() else MOUNT / file.partition(".")[0]
        (top / self._name / file).write_text(str(value))

    @contextlib.contextmanager
    def _setting(self, file, value, usual):
        try:
            self._write(file, value)
            yield
        finally:
            self._write(file, usual)

    def add(self, pid):
        for folder in self._folders:
            (folder / "cgroup.procs").write_text(str(pid))

    def launcher(self):
        """Only with v2. A command that becomes its arguments in this group."""
        return ["sh", "-c", 'echo $$ >"$0" && exec "$@"', MOUNT / self._name / "cgroup.procs"]

    def reclaim(self, size):
        """Only with v2. Takes up to SIZE bytes away once, as a host that is short of them does."""
        with contextlib.suppress(BlockingIOError):
            self._write("memory.reclaim", size)

    # Each of these lasts for a `with` block.

    def cpu_quota(self, cpus):
        """In Linux's default period of 100 ms."""
        quota_us = max(round(cpus * 100_000), MIN_QUOTA_US)
        if is_v2():
            return self._setting("cpu.max", quota_us, "max")
        return self._setting("cpu.cfs_quota_us", quota_us, -1)

    def cpu_weight(self, factor):
        """FACTOR times the default."""
        if is_v2():
            return self._setting("cpu.weight", max(round(factor * V2_WEIGHT), 1), V2_WEIGHT)
        return self._setting("cpu.shares", max(round(factor * V1_WEIGHT), 2), V1_WEIGHT)

    def io_limit(self, path, direction, unit, limit):
        """On the disk that is or holds PATH. DIRECTION is read or write, and UNIT iops or bps."""
        disk, limit = disk_of(path), max(round(limit), 2)
        if is_v2():
            key = f"{disk} {direction[0]}{unit}"
            return self._setting("io.max", f"{key}={limit}", f"{key}=max")
        return self._setting(f"blkio.throttle.{direction}_{unit}_device", f"{disk} {limit}",
                             f"{disk} 0")

    def frozen(self):
        if is_v2():
            return self._setting("cgroup.freeze", 1, 0)
        return self._setting("freezer.state", "FROZEN", "THAWED")


def disk_of(path):
    """MAJOR:MINOR of the whole disk, as a partition can have no limit."""
    status = os.stat(path)
    number = status.st_rdev or status.st_dev
    device = Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}").resolve()
    return ((device.parent if (device / "partition").exists() else device)
            / "dev").read_text().strip()
