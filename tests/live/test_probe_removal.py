"""Probes go on time, also while the tracer waits for the reader of its output."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.client import PIPES, extent
from support.client_truth import assert_rows_match_log, now_us
from support.libraries import LIBRARIES, copy_libraries, patched_bytes
from support.message_log import microseconds
from support.programs import run
from support.tracing import Recording, Tracer, inside, parse_rows, scratch


def is_blocked(tracer):
    return "pipe_write" in Path(f"/proc/{tracer.process.host_pid}/wchan").read_text()


def block(tracer, client):
    """Random names do not compress."""
    for _ in range(100):
        client.submit(os.urandom(1000).hex(), extent("write", 0, 10), write=True)
    client.wait()
    tracer.wait_until(lambda: is_blocked(tracer), "a full pipe")


def has_links(tracer):
    found = []
    for link in Path(f"/proc/{tracer.process.host_pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.append(os.readlink(link))
    return any("link" in kind or "perf_event" in kind for kind in found if "anon_inode" in kind)


def test_at_the_time_limit(cluster, monitor, connect, own_libraries):
    """Nothing is lost by that, and the trace does not claim the time for which it was blocked."""
    client, path = connect(env=own_libraries), scratch(cluster)
    with Tracer(cluster, "cephtrace", "record", "-p", client.pid, "-t5", "-o-",
                stdout=subprocess.PIPE) as tracer:
        assert has_links(tracer) and patched_bytes(client.process.host_pid)
        block(tracer, client)
        log = client.log()
        tracer.wait_until(lambda: not has_links(tracer), "no links")
        tracer.wait_until(lambda: not patched_bytes(client.process.host_pid), "no breakpoints")
        removed_us = now_us()
        client.write("too late")
        assert is_blocked(tracer)
        path.write_bytes(tracer.process.stdout.read())
        tracer.wait()

    rows = parse_rows(cluster, run("cephtrace", "replay", "--format=jsonl", path).stdout)
    assert_rows_match_log(monitor, client, sorted(rows, key=lambda row: row["tid"]), log)
    info = json.loads(run("cephtrace", "info", "--format=json", path).stdout)
    assert microseconds(info["end"]) <= removed_us


@pytest.mark.parametrize("output", ["-o-", "--format=jsonl"])
def test_at_a_signal(cluster, connect, own_libraries, output):
    """They are gone before the tracer gives its reader up."""
    client = connect(env=own_libraries)
    with Tracer(cluster, "cephtrace", "record", "-p", client.pid, output,
                stdout=subprocess.PIPE) as tracer:
        block(tracer, client)
        tracer.process.send_signal(signal.SIGTERM)
        tracer.wait_until(lambda: not patched_bytes(client.process.host_pid), "no breakpoints")
        assert "read nothing" not in tracer.stderr
        tracer.process.stdout.read()
        tracer.wait()


def test_before_a_file_is_overwritten(cluster, connect, own_libraries):
    """The other files keep their probes."""
    folder = copy_libraries(cluster)
    client = connect(env=own_libraries)
    earlier = connect(env={"LD_LIBRARY_PATH": inside(cluster, folder)})
    script = """if True:
        import mmap, sys
        sys.stdin.readline()
        files = [mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC)
                 for file in map(open, sys.argv[1:])]
        print(flush=True)
        sys.stdin.read()"""
    with (cluster.popen(["python3", "-c", script,
                         *(inside(cluster, path) for path in folder.iterdir())], **PIPES) as user,
          Tracer(cluster, "cephtrace", "record", "--source=client", "-o-",
                 stdout=subprocess.PIPE) as tracer):
        assert patched_bytes(earlier.process.host_pid)
        earlier.quit()
        block(tracer, client)
        for name in LIBRARIES:
            shutil.copyfile(os.path.realpath(sys.executable), folder / f"{name}.so.2")
        user.stdin.write(b"\n")
        user.stdin.flush()
        user.stdout.readline()

        assert patched_bytes(user.host_pid) == 0
        assert is_blocked(tracer) and patched_bytes(client.process.host_pid)


def test_touch_costs_no_op_and_a_writer_leaves_a_gap(cluster, monitor, connect):
    folder = copy_libraries(cluster)
    client = connect(env={"LD_LIBRARY_PATH": inside(cluster, folder)})
    with Recording(cluster, "-p", client.pid, "--wait") as recording:
        subprocess.run(["touch", folder / "librados.so.2"], check=True)
        open(folder / "libceph-common.so.2", "r+b").close()
        recording.wait_until(lambda: recording.events("gap"), "the probes to be back")
        client.write("after both")
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, client, rows)
    assert [gap["detail"] for gap in recording.events("gap")] == [
        str(inside(cluster, folder / "libceph-common.so.2"))]


def test_a_file_has_no_probes_while_it_is_open_for_writing(cluster, monitor, connect):
    folder = copy_libraries(cluster)
    client = connect(env={"LD_LIBRARY_PATH": inside(cluster, folder)})
    with Recording(cluster, "-p", client.pid, "--wait") as recording:
        patched = patched_bytes(client.process.host_pid)
        with open(folder / "librados.so.2", "r+b"):
            recording.wait_until(lambda: recording.events("unprobed"), "the refusal")
            assert patched_bytes(client.process.host_pid) < patched
        recording.wait_until(lambda: recording.events("gap"), "the probes to be back")
        assert patched_bytes(client.process.host_pid) == patched
        client.write("afterwards")
        rows = recording.stop(status=3).rows()

    assert "is open for writing" in recording.stderr
    assert_rows_match_log(monitor, client, rows)
