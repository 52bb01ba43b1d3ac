"""Files that change under a recording, and several releases in one."""

import contextlib
import json
import os
import shutil
import sys
from pathlib import Path

import profiles
from roots import Root
from support.client import PIPES, Client
from support.client_truth import assert_rows_match_log
from support.libraries import LIBRARIES, copy_libraries, patched_bytes
from support.osd_history import wait_idle
from support.osd_truth import rows_for
from support.tracing import (OUR_PROFILES, Recording, binary, inside, parse_rows, run_program,
                             traceable_cluster)


def other_release(name):
    return next(file for file in profiles.binaries(Root("pacific").prepare()) if file.name == name)


def install(source, path):
    """As a package manager does."""
    shutil.copy(source, path.with_suffix(".new")).rename(path)


def open_files(recording):
    found = []
    for link in Path(f"/proc/{recording.process.host_pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.append(os.readlink(link))
    return found


def test_a_process_is_traced_by_what_it_runs_not_by_its_paths(cluster, monitor, connect):
    folder = copy_libraries(cluster)
    client = connect(env={"LD_LIBRARY_PATH": inside(cluster, folder)})
    for name in LIBRARIES:
        install(other_release(name).path, folder / f"{name}.so.2")
    with Recording(cluster, "-p", client.pid) as recording:
        client.write("upgraded")
        rows = recording.stop().rows()
    listed = json.loads(run_program(cluster, "cephtrace", "list", "--format=json").stdout)

    assert_rows_match_log(monitor, client, rows)
    assert {file["build_id"] for process in listed if process["pid"] == client.pid
            for file in process["files"]} == {binary(cluster, name).build_id for name in LIBRARIES}


def test_an_upgrade_during_a_recording(cluster, monitor, connect):
    folder = copy_libraries(cluster)
    env = {"LD_LIBRARY_PATH": inside(cluster, folder)}
    old = connect(env=env)
    with Recording(cluster) as recording:
        for path in list(folder.iterdir()):
            install(path, path)
        new = connect(env=env)
        recording.wait_until(lambda: recording.stderr.count("now also tracing") == len(LIBRARIES),
                             "the new files")
        for client in (old, new):
            client.write("either")
        log = old.log()
        assert sum("(deleted)" in path for path in open_files(recording)) == len(LIBRARIES)
        old.quit()
        recording.wait_until(lambda: "(deleted)" not in str(open_files(recording)),
                             "the old files to be let go")
        new.write("still")
        rows = recording.stop().rows()

    assert_rows_match_log(monitor, old, rows, log)
    assert_rows_match_log(monitor, new, rows)


def test_a_file_that_is_overwritten_loses_its_probes(cluster, connect, cleanup):
    """They would be in the middle of other instructions."""
    folder = copy_libraries(cluster)
    client = connect(env={"LD_LIBRARY_PATH": inside(cluster, folder)})
    script = """if True:
        import mmap, sys
        files = [mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC)
                 for file in map(open, sys.argv[1:])]
        print(flush=True)
        sys.stdin.read()"""
    with Recording(cluster) as recording:
        client.quit()
        for name in LIBRARIES:
            os.utime(folder / f"{name}.so.2")
        client = connect(env={"LD_LIBRARY_PATH": inside(cluster, folder)})
        client.write("only touched")
        recording.wait_until(lambda: recording.rows("--object", "only touched"), "its row")
        client.quit()
        assert "overwritten" not in recording.stderr
        for name in LIBRARIES:
            shutil.copyfile(os.path.realpath(sys.executable), folder / f"{name}.so.2")
        recording.wait_until(lambda: recording.stderr.count("was overwritten") == len(LIBRARIES),
                             "the warnings")
        user = cleanup.enter_context(cluster.popen(
            ["python3", "-c", script, *(inside(cluster, path) for path in folder.iterdir())],
            **PIPES))
        user.stdout.readline()
        recording.wait_until(lambda: not patched_bytes(user.host_pid), "no breakpoints")
        recording.stop()


def test_three_releases_in_one_recording(cluster, cleanup):
    clusters = [cluster, *(cleanup.enter_context(traceable_cluster(release))
                           for release in ("pacific", "tentacle"))]
    clients = [cleanup.enter_context(Client(each)) for each in clusters]
    pids = [client.process.host_pid for client in clients]
    pids += [each.osd_pid(osd).host for each in clusters for osd in range(3)]
    with Recording(cluster, "-p", ",".join(map(str, pids)),
                   *(f"--profiles={each.shared / OUR_PROFILES}" for each in clusters),
                   on_host=True) as recording:
        for client in clients:
            client.write("side by side")
            wait_idle(client.cluster)
        text = recording.stop().read("replay", "--format=jsonl")

    for client in clients:
        rows = parse_rows(client.cluster, text)
        assert_rows_match_log(client, client, rows, pid=client.process.host_pid,
                              host=os.uname().nodename)
        found = rows_for(client, client.log()[0], rows, "op_w", "subop_w")
        assert sorted((row["osd"], row["pid"]) for row in found) == [
            (osd, client.cluster.osd_pid(osd).host) for osd in range(3)]
    versions = {file["ceph_version"][:2] for file in recording.info()["files"]
                if file["ceph_version"]}
    assert versions == {each.root.package_version("ceph-osd")[:2] for each in clusters}
