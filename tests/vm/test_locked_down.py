"""The fewest capabilities on real kernels, containers on the oldest, and the systemd unit."""

import json
import shlex
import signal

import pytest

from guest import Guest
from support.client_truth import assert_has
from support.containers import OWN_PIDS, with_capabilities, with_mounts
from support.diagnosis import assert_diagnosis
from support.guest_tracing import GuestRecording, start_program
from support.links import TALKER, by_peer
from support.programs import REPOSITORY, run
from support.tracing import OUR_BIN, inside, parse_rows, scratch

PROBING = ("bpf", "perfmon")
LOOKING = ("sys_ptrace", "dac_read_search", "checkpoint_restore")
# Waits for a line on a FIFO before each op.
CLIENT = """if True:
    import rados, sys
    with rados.Rados(conffile="") as cluster, cluster.open_ioctx("rbd") as pool:
        print("ready", flush=True)
        while name := open(sys.argv[1]).read().strip():
            for _ in range(int(name) if name.isdigit() else 1):
                pool.write_full(name, b"data")
            print(name, flush=True)"""
CONTAINER = """set -e
mkdir /sys/fs/cgroup/{name}; echo $$ >/sys/fs/cgroup/{name}/cgroup.procs
mount -t tmpfs none /mnt; mkdir /mnt/upper /mnt/work /mnt/root
mount -t overlay -o lowerdir=/usr,upperdir=/mnt/upper,workdir=/mnt/work none /mnt/root
mount --move /mnt/root /usr
exec "$@"
"""
# The guest's own root is not local, so no ceph.conf is read in it.
NAMED_GATEWAY = """mkdir /run/root; mount -t tmpfs none /run/root; cd /run/root
mkdir -p usr etc/ceph; mount --bind /usr usr; cp -a /bin /lib* .; cp /shared/ceph.conf etc/ceph
echo "import ctypes, signal; ctypes.CDLL('librados.so.2'); signal.pause()" >idle.py
unset CEPH_CONF
chroot --userspec=65534:65534 . bash -c 'exec -a radosgw python3 -S /idle.py -n client.rgw.a'"""


class GuestClient:
    def __init__(self, guest, cleanup, name, launcher=()):
        self.guest, self.fifo = guest, f"/tmp/{name}"
        guest.run(f"mkfifo -m 666 {self.fifo}")
        self.job = guest.start(shlex.join(["exec", *launcher, "python3", "-c", CLIENT, self.fifo]))
        cleanup.callback(self.job.send_signal, signal.SIGKILL)
        self._wait_for("ready")

    def _wait_for(self, word):
        self.guest.wait_until(lambda: word in self.job.stdout or self.job.poll() is not None, word)
        assert word in self.job.stdout, self.job.stderr

    def write(self, name):
        self.guest.run(f"echo {name} >{self.fifo}")
        self._wait_for(name)


def assert_refused(guest, launcher, check, words):
    doctor = start_program(guest, "cephtrace", "doctor", "--format=json", launcher=launcher)
    record = start_program(guest, "cephtrace", "record", "--source=client", launcher=launcher)
    assert_diagnosis(doctor.wait(1).stdout, record.wait(1).stderr, check, words)


def set_paranoia(guest, cleanup, level):
    guest.run(f"echo {level} >/proc/sys/kernel/perf_event_paranoid")
    cleanup.callback(guest.run, "echo 3 >/proc/sys/kernel/perf_event_paranoid")


@pytest.mark.every_kernel
def test_the_fewest_capabilities(guest, cleanup, name):
    """The client is another user's. Debian's 6.1 has only perf probes, and strict ones."""
    client = GuestClient(guest, cleanup, name, with_capabilities(user=1))
    enough = (*PROBING, "sys_ptrace")
    if guest.kernel == "6.1":
        set_paranoia(guest, cleanup, 2)
        assert_refused(guest, with_capabilities(*PROBING, *LOOKING), "capabilities",
                       "lacks CAP_SYS_ADMIN")
        enough = ("sys_admin", "sys_ptrace")
    with GuestRecording(guest, "-p", client.job.pid,
                        launcher=with_capabilities(*enough)) as recording:
        client.write(name)
        assert_has(*recording.stop().rows(), object=name, result=0, pid=client.job.pid)

    assert "warning" not in recording.stderr
    for capability in enough:
        start_program(guest, "cephtrace", "record", "-p", client.job.pid, "-t0.1",
                      launcher=with_capabilities(*set(enough) - {capability})).wait(1)


def test_the_unit_records_continuously(cluster, guest, cleanup, name):
    """systemd is process 1 of a namespace, and the client one of its services."""
    logs, unit = scratch(cluster), scratch(cluster)
    logs.mkdir()
    prefix = cluster.shared_inside / OUR_BIN
    unit.write_text((REPOSITORY / "tracer/cephtrace.service.in").read_text().replace(
        "@PREFIX@", str(prefix.parent)))
    boot = guest.start(f"""exec unshare --pid --fork --kill-child --mount-proc sh -ec '
        mount -t tmpfs none /run; mount -t tmpfs none /var; mount -t tmpfs none /etc/default
        mkdir -p /run/systemd/system /var/log/cephtrace /var/tmp
        mount --bind {inside(cluster, logs)} /var/log/cephtrace
        mount -t cgroup2 none /sys/fs/cgroup
        echo CEPHTRACE_OPTIONS=--rotate-time=1h >/etc/default/cephtrace
        cd /run/systemd/system
        cp {inside(cluster, unit)} cephtrace.service
        echo [Unit] >alone.target
        mkdir service.d
        printf "%s\\n" "[Unit]" DefaultDependencies=no \\
            "[Service]" StandardOutput=append:/tmp/{name} >service.d/alone.conf
        container=test exec /usr/lib/systemd/systemd --unit=alone.target --log-target=null'""")
    cleanup.callback(boot.send_signal, signal.SIGKILL)

    def there(script, status=0):
        return guest.run(f"nsenter --mount=/proc/{boot.pid}/ns/mnt --root=/proc/{boot.pid}/root "
                         f"--pid=/proc/{boot.pid}/ns/pid_for_children --wd=/ "
                         f"sh -ec {shlex.quote(script)}", status)

    def messages():
        return guest.run(f"cat /tmp/{name}").stdout

    def daemons():
        info = run("cephtrace", "info", "--format=json", *logs.iterdir(), status=None).stdout
        return json.loads(info).get("daemons")

    def sample_with(member, peer):
        text = run("cephtrace", "replay", "--format=jsonl", "--type=host_sample", *logs.iterdir(),
                   status=None).stdout
        return next((row for row in map(json.loads, text.splitlines())
                     if peer in by_peer([row], member)), None)

    # Until the namespaces are ready, systemctl can take itself to be in a chroot, and succeed.
    guest.wait_until(lambda: there("systemctl is-active alone.target", None).stdout == "active\n"
                     or boot.poll() is not None, "systemd")
    cluster.output(["rados", "-p", "rbd", "create", f"{name}.watched"])
    primary = cluster.ceph("osd", "map", "rbd", f"{name}.watched")["acting_primary"]
    there("systemctl start cephtrace")
    guest.wait_until(lambda: "cephtrace: tracing" in messages()
                     or there("systemctl is-active cephtrace", None).poll(), "the service")
    assert "; kernel,mds)" in messages()
    status = there("cat /proc/$(systemctl show -P MainPID cephtrace)/status").stdout
    there(f"CEPH_CONF=/shared/ceph.conf rados -p rbd put {name} /etc/hosts")
    there(f"{NAMED_GATEWAY} >/tmp/{name}.gateway 2>&1 &")
    guest.wait_until(daemons, "the gateway in the trace")
    there("(echo open 127.0.0.1; echo send 0 22; exec sleep inf) 2>/dev/null | unshare --net "
          f"python3 -S -c {shlex.quote(TALKER)} --loopback-up >/dev/null 2>&1 &")
    there("sleep inf 2>/dev/null | CEPH_CONF=/shared/ceph.conf "
          f"rados -p rbd watch {name}.watched >/dev/null 2>&1 &")
    isolated = guest.wait_until(lambda: sample_with("unread_bytes", "127.0.0.1"), "unread bytes")
    # The OSD's name comes from the client's memory.
    watcher = guest.wait_until(lambda: sample_with("segments", f"osd.{primary}"), "a named peer")
    there("systemctl stop cephtrace")

    assert "NoNewPrivs:\t1" in status and "Seccomp:\t2" in status
    assert there("systemctl show -P Result cephtrace").stdout == "success\n"
    assert "warning" not in messages()
    text = run("cephtrace", "replay", "--format=jsonl", "--object", name, *logs.iterdir()).stdout
    assert_has(*parse_rows(cluster, text), comm="rados", result=0, state="done",
               host=there("uname -n").stdout.strip())
    assert (isolated["measures"]["unread_bytes"], watcher["comm"]) == (22, "rados")
    assert sum(kind["count"] for kind in isolated["threads"]) == 1
    assert {"resident_bytes", "cpus_busy_us", "paused_polls"} <= watcher["measures"].keys()
    assert_has(*daemons(), daemon="client.rgw.a", fsid=cluster.fsid)


class TestOldestKernel:
    @pytest.fixture(scope="class")
    def old(self, cluster):
        with Guest(cluster, "5.10", modules=["overlay"]) as running:
            yield running

    def test_memlock_and_paranoia_are_told_apart(self, old):
        assert_refused(old, with_capabilities(*PROBING, *LOOKING), "memlock", "ulimit -l")
        assert_refused(old, with_capabilities(*PROBING, *LOOKING, "sys_resource"),
                       "perf_event_paranoid", "is 3, which requires CAP_SYS_ADMIN")

    def test_a_kernel_without_uprobes(self, old):
        hide = 'mount -t tmpfs none /sys/bus/event_source/devices && exec "$@"'
        assert_refused(old, with_mounts(hide), "kernel", "CONFIG_UPROBE_EVENTS")

    def test_losses_are_counted_without_capabilities(self, old, cleanup, name):
        """Here every BPF call takes them. There is also no BTF, tracefs or network."""
        set_paranoia(old, cleanup, 2)
        client = GuestClient(old, cleanup, name)
        launcher = ("unshare", "--net", *with_mounts('mount -t tmpfs none /sys/kernel; exec "$@"'),
                    *with_capabilities(*PROBING, *LOOKING, "sys_resource"))
        with GuestRecording(old, "-p", client.job.pid, "--ring-size=16K", "--groups=-tick",
                            launcher=launcher) as recording:
            client.write(name)
            recording.process.send_signal(signal.SIGSTOP)
            client.write("50")
            recording.process.send_signal(signal.SIGCONT)
            info = recording.stop(status=3).info()

        assert_has(*recording.rows("--object", name), result=0, pid=client.job.pid)
        assert info["lost"] > 0 and info["lost"] + info["counters"]["hits"] == 3 * 51

    def test_containers_seen_from_their_host(self, cluster, old, cleanup, name):
        cgroups = {"0123456789ab": f"libpod-{'0123456789abcdef' * 4}.scope",
                   "snap:microceph": "snap.microceph.osd.service"}
        old.run("mount -t cgroup2 none /sys/fs/cgroup")
        clients = {container: GuestClient(old, cleanup, container, (
            *with_mounts(CONTAINER.format(name=cgroup)), *OWN_PIDS))
            for container, cgroup in cgroups.items()}
        pids = {container: int(old.run(f"cat /proc/{client.job.pid}/task/*/children").stdout)
                for container, client in clients.items()}
        listed = json.loads(start_program(old, "cephtrace", "list", "--format=json").wait().stdout)
        with GuestRecording(old, "--source=client", "--groups=-tick") as recording:
            for container, client in clients.items():
                client.write(container)
            info = recording.stop().info()

        assert {process["container"]: process["pid"] for process in listed} == pids
        assert [(row["object"], row["pid"]) for row in recording.rows()] == list(pids.items())
        assert info["counters"]["hits"] == 3 * len(clients)
