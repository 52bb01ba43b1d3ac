"""The real tracer on a stand-in for a Ceph client, as each compiler and linker lays it out."""

import json
import subprocess

import pytest

from support.packages import stand_in
from support.programs import run
from support.symgen import by_build_id, profile_text, split_debug, tool
from waiting import wait_until

BUILDS = [
    "g++ -O2 -gdwarf-4 -no-pie",
    "g++ -O3 -gdwarf-5 -gz -fcf-protection -funroll-loops",
    "g++ -O2 -flto -fcf-protection -march=x86-64-v3",
    "g++ -O2 -fuse-ld=lld",
    "clang++ -O2 -fstandalone-debug -gdwarf-4 -fno-pic -no-pie",
    "clang++ -O2 -fstandalone-debug -fcf-protection -march=x86-64-v3 -fuse-ld=lld -gz",
]


def assert_traces(tmp_path, program, *arguments):
    trace = tmp_path / "run.ctrace"
    result = run("cephtrace", "record", "-o", trace, "--source=client", *arguments, "--", program)
    truth = [json.loads(line) for line in result.stdout.splitlines()]
    rows = map(json.loads, run("cephtrace", "replay", "--format", "jsonl", "--type", "client_op",
                               trace).stdout.splitlines())
    assert [{key: row[key] for key in truth[0]} for row in rows if row["latency_us"] is not None
            ] == truth and len(truth) == 6
    return result.stderr


@pytest.mark.parametrize("command", BUILDS)
def test_every_op_has_its_values(tmp_path, command):
    program = stand_in(tmp_path / "ceph-fixture", command)
    profile_text(tmp_path, program)
    tool("strip", program)
    assert_traces(tmp_path, program, "--profiles", tmp_path / "out")


def test_record_generates_what_is_missing(tmp_path):
    program = stand_in(tmp_path / "ceph-fixture", "g++ -O2 -Wl,-rpath,/ceph")
    error = run("cephtrace", "record", "--source", "client", "--", program, status=1).stderr
    assert f"no profile for {program}" in error
    assert f"making a profile for {program}" in assert_traces(tmp_path, program, "--generate")


def test_a_process_in_a_container(tmp_path):
    """Its program and its debug data are only in its own root."""
    program = stand_in(tmp_path / "root/ceph-fixture", "g++ -O2 -static")
    expected = profile_text(tmp_path, program)
    split_debug(program, by_build_id(tmp_path / "root/usr/lib/debug", program))
    script = (f"mount -t tmpfs none /mnt && cp -a {tmp_path}/root/. /mnt && rm -r {tmp_path}/root "
              "&& exec chroot /mnt /ceph-fixture wait")
    with subprocess.Popen(["unshare", "-m", "sh", "-c", script], stdin=subprocess.PIPE) as inner:
        wait_until(lambda: open(f"/proc/{inner.pid}/comm").read() == "ceph-fixture\n", "its start")
        run("cephtrace-symgen", "-o", tmp_path / "made", "--pid", inner.pid)
    assert [path.read_text() for path in tmp_path.glob("made/*")] == [expected]
