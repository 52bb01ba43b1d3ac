"""Runs that need cgroup v2 or swap: a cluster's OSDs move into a virtual machine.

The monitor stays outside. Each OSD's file becomes a disk of the guest, which also has the load and
the tracer, and runs `campaign.py guest`.
"""

import os
import shutil
import subprocess
from pathlib import Path

import sandbox
import vm
from cluster import OSDS, Cluster, LabError
from testbed import Testbed

KERNEL = "6.12"
RESULTS = "results"
SWAP_SIZE, SWAP_IOPS = 2 << 30, 1000
SCRIPT = """set -e
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkswap /dev/vdd >/dev/null
swapon /dev/vdd
hostname lab
mkdir -p /run/ceph /run/daemons
mount -t tmpfs tmpfs /var/log/ceph
mount -t tmpfs tmpfs /var/lib/ceph
mount -t tmpfs tmpfs /etc/ceph
cp /shared/ceph.conf /etc/ceph
cp -r /shared/osd /var/lib/ceph
# The tracer does not look below a network file system, which /var is here.
mount --bind /var/lib/ceph/osd /mnt
# The code that the OSDs share must not be charged to one of them, and be reclaimed with it.
cat /usr/bin/ceph-osd $(ldd /usr/bin/ceph-osd | grep -o '/[^ ]*') >/dev/null
python3 -B /cephtrace/tests/faults/campaign.py guest {names}
"""
GUEST_ADDRESS = "10.0.2.15"


def record(bed, runs, folder):
    cluster = bed.cluster
    bed.stop_osds()
    disks = []
    for osd in OSDS:
        home = bed.block_path(osd).parent
        disks.append(cluster.sandbox.state / f"private/var/lib/ceph/osd/ceph-{osd}"
                     / ("backing" if bed.devices else "block"))
        copy = shutil.copytree(home, cluster.shared / "osd" / home.name,
                               ignore=shutil.ignore_patterns("block", "backing*"))
        (copy / "block").symlink_to(f"/dev/vd{'abc'[osd]}")
    with open(cluster.shared / "swap", "wb") as swap:
        swap.truncate(SWAP_SIZE)
    disks.append(f"{swap.name},throttling.iops-read={SWAP_IOPS}")
    (cluster.shared / RESULTS).mkdir()
    try:
        result = vm.run_as_client(
            cluster, KERNEL, SCRIPT.format(names=" ".join(run.name for run in runs)),
            modules=["virtio_blk"], memory_mib=4096, cpus=2, timeout=600 + 180 * len(runs),
            qemu_arguments=[word for disk in disks for word in
                            ("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe")])
    finally:
        shutil.copytree(cluster.shared / RESULTS, folder, dirs_exist_ok=True)
    print(result.stdout, end="", flush=True)
    if result.returncode:
        raise LabError(f"the guest failed: {result.stderr[-1000:]}")


class Machine:
    """Stands in for the Sandbox of a Cluster, in the guest."""

    log_dir = Path("/var/log/ceph")
    host_path = Path

    def pids(self):
        return [sandbox.Pid(int(pid), int(pid)) for pid in os.listdir("/proc") if pid.isdigit()]

    def popen(self, argv, env=None, **options):
        return subprocess.Popen(list(map(str, argv)), env={**os.environ, **(env or {})}, **options)

    def run(self, argv, **options):
        return subprocess.run(list(map(str, argv)), **options)


class GuestTestbed(Testbed):
    """Emulation makes everything some twenty times slower."""

    baseline_s, recording_s = 2.5, 8

    def __init__(self):
        cluster = Cluster("reef")
        cluster.sandbox, cluster.shared = Machine(), Path(cluster.shared_inside)
        super().__init__(cluster)

    def _adopt_osds(self):
        """They start in their cgroups, as memory stays charged to the one that first used it."""
        for osd in OSDS:
            self.cluster.daemon(f"osd.{osd}").start(
                f"--public_addr={GUEST_ADDRESS}", f"--cluster_addr={GUEST_ADDRESS}",
                "--osd_crush_update_on_start=false", "--osd_heartbeat_grace=300",
                f"--osd_data=/mnt/ceph-{osd}",
                launcher=self.cgroups[osd].launcher())
        for osd in OSDS:
            self.cluster.daemon(f"osd.{osd}").wait_for_state("status", "active")
        super()._adopt_osds()
