"""Runs a shell script on one of Debian's kernels, under QEMU's software emulation.

    result = vm.run("5.10", "/cephtrace/build/bin/cephtrace list")

The guest sees the checkout at /cephtrace and a writable folder at /shared, as a cluster does.
"""

import contextlib
import lzma
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from kernels import Kernel
from roots import CHECKOUT, CLEAN_ENV, LabError

BOOT_MODULES = ("virtio_pci", "9pnet_virtio", "9p")
BUSYBOX = "/bin/busybox"
TOOLS = (BUSYBOX, "cpio", "modprobe", "setpriv")
# The emulator's command, and the console.
MACHINES = {"amd64": (("qemu-system-x86_64", "-cpu", "max"), "ttyS0"),
            "arm64": (("qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"), "ttyAMA0")}
# Crypto self-tests take seconds under emulation, and a busy host can fail the timer check.
KERNEL_ARGUMENTS = ("quiet", "panic=-1", "cryptomgr.notests", "no_timer_check", "mitigations=off")


class Result(NamedTuple):
    returncode: int
    stdout: str
    stderr: str
    console: str


def run(kernel, script, *, shared=None, root="/", modules=(), timeout=600, memory_mib=1024, cpus=1,
        kernel_arguments=(), qemu_arguments=(), launcher=(), architecture="amd64"):
    """Boot KERNEL ("5.10", "6.1", "6.12" or "sid"), run SCRIPT with /bin/sh, and power off.

    ROOT is the folder that the guest has, read-only, as its /: the host's, or a release's.
    SHARED is the host's side of /shared. MODULES are loaded before the script starts.
    LAUNCHER is a command to put before QEMU's, such as one that enters a network namespace.
    With ARCHITECTURE "arm64", ROOT must be of that, and have busybox-static.
    A guest that does not finish the script in TIMEOUT seconds raises LabError.
    """
    emulator, console = MACHINES[architecture]
    busybox = BUSYBOX if architecture == "amd64" else Path(root, "usr/bin/busybox")
    for tool in (*TOOLS, emulator[0]):
        if not shutil.which(tool, path=CLEAN_ENV["PATH"]):
            raise LabError(f"{tool} is missing; run: sudo tests/lab/install_prerequisites.sh test")
    kernel = Kernel(kernel, architecture).prepare()
    with tempfile.TemporaryDirectory(prefix="cephtrace-vm-") as name:
        scratch = Path(name)
        for folder in ("results", "shared"):
            (scratch / folder).mkdir()
        command = [
            *launcher, "setpriv", "--pdeathsig", "KILL",
            *emulator, "-accel", "tcg", "-m", memory_mib, "-smp", cpus,
            "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot", "-serial", "stdio",
            "-kernel", kernel.image,
            "-initrd", build_initramfs(scratch, kernel, busybox, modules, script),
            "-append", " ".join([f"console={console}", *KERNEL_ARGUMENTS, *kernel_arguments]),
            *export("root", root), *export("checkout", CHECKOUT), *export("kernel", kernel.tree),
            *export("shared", shared or scratch / "shared", writable=True),
            *export("results", scratch / "results", writable=True),
            *qemu_arguments,
        ]
        return boot(command, scratch / "results", timeout)


def run_as_client(cluster, kernel, script, *, root=None, modules=(), qemu_arguments=(), **options):
    """Like run, in a guest that has the cluster's root and shared folder, and can reach it.

    QEMU runs in the cluster's network namespace, and passes the guest's connections on from there.
    """
    shutil.copyfile(cluster.host_path("/etc/ceph/ceph.conf"), cluster.shared / "ceph.conf")
    prologue = ("ip address add 10.0.2.15/24 dev eth0 && ip link set eth0 up &&\n"
                "ip route add default via 10.0.2.2 || exit\n"
                "export CEPH_CONF=/shared/ceph.conf\n")
    return run(kernel, prologue + script, shared=cluster.shared, root=root or cluster.root.path,
               modules=("virtio_net", *modules),
               launcher=("nsenter", f"--net=/proc/{cluster.sandbox.record['init_pid']}/ns/net"),
               qemu_arguments=("-netdev", "user,id=lab,ipv6=off",
                               "-device", "virtio-net-pci,netdev=lab,romfile=", *qemu_arguments),
               **options)


def export(tag, folder, writable=False):
    path = str(Path(folder).resolve()).replace(",", ",,")
    access = "" if writable else ",readonly=on"
    return ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,"
                       f"multidevs=remap{access}"]


def build_initramfs(scratch, kernel, busybox, modules, script):
    tree = scratch / "initramfs"
    for folder in ("bin", "modules", "job"):
        (tree / folder).mkdir(parents=True)
    shutil.copy(busybox, tree / "bin")
    shutil.copyfile(Path(__file__).with_name("vm_init.sh"), tree / "init")
    (tree / "init").chmod(0o755)
    (tree / "job/script").write_text(script)
    for order, file in enumerate(kernel.module_files([*BOOT_MODULES, *modules])):
        code = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
        (tree / f"modules/{order:03}-{file.name.partition('.')[0]}.ko").write_bytes(code)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    with open(scratch / "initramfs.cpio", "wb") as archive:
        subprocess.run(["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet"],
                       input=names.encode(), stdout=archive, cwd=tree, check=True)
    return archive.name


def boot(command, results, timeout):
    def read(name):
        with contextlib.suppress(FileNotFoundError):
            return (results / name).read_text(errors="replace")
        return ""

    failure = "the guest stopped before its script ended"
    with open(results / "console", "wb") as console:
        try:
            subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL,
                           stdout=console, stderr=console, env=CLEAN_ENV, timeout=timeout)
        except subprocess.TimeoutExpired:
            failure = f"gave up waiting for the guest after {timeout} s"
    if not read("status"):
        raise LabError(failure + "".join(f"\n--- {name}\n{read(name)[-3000:]}"
                                         for name in ("stdout", "stderr", "console")))
    return Result(int(read("status")), read("stdout"), read("stderr"), read("console"))
