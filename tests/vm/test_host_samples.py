"""Host samples with cgroup v2, swap and a volume of the device mapper.

The stand-in OSD has its own device files, and mount, PID and cgroup namespaces. The tracer
is in a cgroup namespace beside it, and sees the whole tree only in the mounts of process 1.
"""

import re

from support.guest_tracing import GuestRecording
from support.samples import device, samples_of, total, wait_for_sample

TOP = "/sys/fs/cgroup"
POD = f"{TOP}/slice/pod"
# The disks are allocated at once, or swapping to one would charge its pages to the pod.
SET_UP = f"""
mountpoint -q {TOP} || mount -t cgroup2 none {TOP}
mkdir -p {POD}/osd {TOP}/slice/tracer /tmp/osd
for group in {TOP} {TOP}/slice {POD}; do echo +cpu +io +memory >$group/cgroup.subtree_control; done
for number in 0 1 2; do
    fallocate -l 32M /tmp/osd/disk$number
    losetup /dev/loop$number /tmp/osd/disk$number
done
echo 1 >/sys/block/loop0/queue/rotational
echo 0 >/sys/block/loop1/queue/rotational
dmsetup create volume --noudevsync --table '0 8192 linear /dev/loop0 0'
mkswap -q /dev/loop2
swapon /dev/loop2
ln -s /mnt/mapper/volume /tmp/osd/block
cp -a /dev/loop1 /tmp/osd/block.db
mkfifo /tmp/osd/work
"""
TEAR_DOWN = f"""
echo 1 >{POD}/cgroup.kill
while grep -q 'populated 1' {POD}/cgroup.events; do sleep 0.1; done
swapoff /dev/loop2
dmsetup remove --noudevsync --retry volume
losetup -d /dev/loop0 /dev/loop1 /dev/loop2
rm -r /tmp/osd
"""
START = f"""
echo $$ >{POD}/osd/cgroup.procs
exec unshare --mount --propagation unchanged --pid --cgroup --fork bash -c '
    mount -t tmpfs none /mnt; mkdir /mnt/mapper
    cp -a /dev/dm-0 /mnt; ln -s ../dm-0 /mnt/mapper/volume
    exec <>/tmp/osd/work
    exec -a ceph-osd python3 -BS /cephtrace/tests/vm/stand_in_osd.py --id 7 /tmp/osd'
"""
IN_CONTAINER = dict(prefix=f"echo $$ >{TOP}/slice/tracer/cgroup.procs\n", launcher=[
    "unshare", "--mount", "--propagation", "unchanged", "--cgroup", "sh", "-c",
    f'umount {TOP} && mount -t cgroup2 none {TOP} && exec "$@"', "sh"])


def number_after(key, text):
    return int(re.search(rf"\b{key}[ =](\d+)", text)[1])


def test_limits_on_a_pod_in_cgroup_v2(guest, cleanup):
    guest.run(SET_UP)
    cleanup.callback(guest.run, TEAR_DOWN)
    osd = guest.start(START)
    guest.wait_until(lambda: osd.stdout or osd.poll() is not None, "the stand-in")
    assert osd.stdout == "1\n", osd.stderr
    pid = int(guest.run(f"tail -1 {POD}/osd/cgroup.procs").stdout)

    def work(*kinds):
        done = len(osd.stdout.split()) + len(kinds)
        guest.run(f"printf '%s\\n' {' '.join(kinds)} >/tmp/osd/work")
        guest.wait_until(lambda: len(osd.stdout.split()) == done, "the work")

    def sample_after(script):
        return wait_for_sample(recording, pid, float(guest.run(f"{script}\ndate +%s.%N").stdout))

    with GuestRecording(guest, "-p", pid, "--source", "client", **IN_CONTAINER) as recording:
        free = sample_after("")
        limited = sample_after(f"""
            echo 20000 100000 >{POD}/cpu.max
            echo $(cat /sys/block/dm-0/dev) wiops=10 >{POD}/io.max
            echo 512M >{POD}/memory.max""")
        before = guest.run(f"cat {POD}/osd/*.pressure /proc/{pid}/stat").stdout
        work("write", "spin")
        guest.run(f"echo max >{POD}/cpu.max")
        work("touch")
        swapped = sample_after(f"cd {POD}; echo 4M >memory.high; echo max >memory.high")
        swap_kib = int(guest.run(f"grep VmSwap /proc/{pid}/status").stdout.split()[1])
        work("touch")
        frozen = sample_after(f"""
            echo 1 >{POD}/cgroup.freeze
            until grep -q 'frozen 1' {POD}/cgroup.events; do sleep 0.1; done""")
        after = guest.run(f"cat {POD}/cpu.stat {POD}/osd/*.pressure /proc/{pid}/stat").stdout
        samples = samples_of(recording.stop(), pid)

    assert (free["daemon"], free["measures"]["paused_polls"]) == ("osd.7", 0)
    assert not {"cpu_limit_us", "memory_limit_bytes"} & set(free["measures"])
    assert [(each["role"], each["name"], each["class"]) for each in free["devices"]] == [
        ("data", "dm-0 (loop0)", "hdd"), ("db", "loop1", "ssd")]

    assert limited["measures"]["cpu_limit_us"] == 200_000
    assert limited["measures"]["memory_limit_bytes"] == 512 << 20
    assert device(limited)["write_iops_limit"] == 10
    assert "write_iops_limit" not in device(limited, "db")
    assert total(samples, "throttled_periods") == number_after("nr_throttled", after) > 0
    assert total(samples, "throttled_us") == number_after("throttled_usec", after)
    for key, expected in (("writes", 12), ("cgroup_writes", 12), ("cgroup_write_bytes", 12 * 4096)):
        assert sum(device(sample).get(key) or 0 for sample in samples) == expected

    def major_faults(text):
        return int(text.rpartition(")")[2].split()[9])

    assert swapped["measures"]["swap_bytes"] == swap_kib << 10 > 0
    assert total(samples, "major_faults") == major_faults(after) - major_faults(before) > 0
    # The first period began before the first of these readings.
    stalls = zip(*(map(int, re.findall(r"some .* total=(\d+)", text)) for text in (before, after)))
    for name, (first, last) in zip(("cpu", "io", "memory"), stalls, strict=True):
        assert last - first <= total(samples, f"{name}_pressure_us") <= last
    assert total(samples, "cpu_pressure_us") > 0
    assert frozen["measures"]["paused_polls"] == frozen["measures"]["polls"]
