"""Daemons in podman as cephadm and Rook run them, traced from the host and from our image."""

import contextlib
import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest

from cluster import wait_until
from support.client import PIPES, WORKLOAD, Client
from support.client_truth import assert_has, assert_rows_match_log
from support.deployments import (CEPHADM_OSD, NAMESPACE, OSDS, ROOK_OSDS, DeployedCluster,
                                 from_cephadm_spec, from_daemonset, pod_of)
from support.diagnosis import checks_of
from support.links import by_peer
from support.osd_history import dump, update_map
from support.osd_truth import rows_for
from support.programs import REPOSITORY, make, run
from support.samples import samples_of
from support.tracing import (OUR_PROFILES, TIMEOUT_S, Recording, parse_rows, read_text, run_program,
                             scratch, traceable_cluster)

IMAGE = "localhost/cephtrace:test"
NODE = "node-a.example.com"
MDS = "mds.cephfs.node-a.qwerty"
RESTARTED = (CEPHADM_OSD, ROOK_OSDS[0])
WAYS = ("host", "cephadm", "daemonset", "by hand")
PLACE = ("container", "container_name", "pod", "pod_namespace")


@pytest.fixture(scope="module")
def deployed(request):
    with traceable_cluster(request.config.option.reef, kind=DeployedCluster) as cluster:
        cluster.start_as_cephadm(MDS)
        archive = scratch(cluster, ".tar")
        make("image", f"IMAGE_ARCHIVE={archive}", f"TAG={IMAGE}")
        cluster.podman("load", "--input", archive)
        wait_until((cluster.shared / f"run/ceph-{MDS}.asok").exists, "the MDS", TIMEOUT_S)
        yield cluster


@pytest.fixture(scope="module")
def application(deployed):
    """A client in a container that has no privileges, and does not run as root."""
    process = deployed.podman.popen(
        "my.application", "--rm", "--interactive", "--net=host", "--user=65534",
        f"--volume={REPOSITORY / 'tests/live'}:{deployed.checkout_inside}/tests/live:ro",
        f"--volume={deployed.conf}:/etc/ceph/ceph.conf", *deployed.image, *WORKLOAD, **PIPES)
    with Client(deployed, process) as client:
        deployed.containers[None] = deployed.podman.inspect("my.application")
        yield client
        client.quit()


def truth(cluster):
    """The pid and the names of each daemon, and at None of the application."""
    found = {}
    for daemon, container in cluster.containers.items():
        pid = container["State"]["Pid"]
        if container["HostConfig"].get("Init"):
            pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        found[daemon] = {**dict.fromkeys(PLACE), "pid": pid, "daemon": daemon,
                         "container": container["Id"][:12], "container_name": container["Name"]}
    for osd in ROOK_OSDS:
        found[f"osd.{osd}"].update(pod=pod_of(osd), pod_namespace=NAMESPACE)
    found[f"osd.{ROOK_OSDS[0]}"]["container_name"] = "osd"
    return found


def known(names, *keys):
    return {key: names[key] for key in keys or names if names.get(key) is not None}


def in_image(cluster, way):
    """Podman's options up to the image, the tracer's arguments, and the folder of its traces."""
    folder = scratch(cluster)
    if way == "cephadm":
        options, arguments, mounts = from_cephadm_spec(folder)
    elif way == "daemonset":
        options, arguments, mounts = from_daemonset(folder, NODE)
    else:
        options, arguments, mounts = (
            ["--rm", "--privileged", "--pid=host", "--network=none"],
            ["record", "-o", "/var/log/cephtrace/slow.ctrace"],
            {"/var/log/cephtrace": folder, "/etc/cephtrace/profiles:ro": folder / "profiles"})
    shutil.copytree(cluster.shared / OUR_PROFILES, mounts["/etc/cephtrace/profiles:ro"],
                    dirs_exist_ok=True, copy_function=os.link,
                    ignore=shutil.ignore_patterns("debian"))
    volumes = [f"--volume={source}:{target}" for target, source in mounts.items()]
    return [*options, *volumes, IMAGE], arguments, mounts["/var/log/cephtrace"]


def output_of(cluster, way, *arguments):
    if way == "host":
        return run_program(cluster, "cephtrace", *arguments, on_host=True, status=None).stdout
    with cluster.podman.popen(f"once-{uuid.uuid4().hex}", *in_image(cluster, way)[0],
                              *arguments, stdout=subprocess.PIPE, text=True) as process:
        return process.communicate(timeout=3 * TIMEOUT_S)[0]


@pytest.mark.parametrize("way", WAYS[:3])
def test_list_names_each_daemon_its_cluster_and_its_container(deployed, application, way):
    listed = {process["pid"]: process
              for process in json.loads(output_of(deployed, way, "list", "--format=json"))}

    for daemon, names in truth(deployed).items():
        assert_has(listed[names["pid"]], **names, fsid=daemon and deployed.fsid, traceable="yes")


def test_the_text_of_list_has_the_name_that_an_operator_knows(deployed, application):
    header, *lines = map(str.split, output_of(deployed, "host", "list").splitlines())
    shown = {int(line[0]): [line[header.index(key)] for key in ("DAEMON", "FSID", "CONTAINER")]
             for line in lines}
    names, fsid = truth(deployed), deployed.fsid

    assert [shown[names[daemon]["pid"]] for daemon in ("osd.20", "osd.22", MDS, None)] == [
        ["osd.20", fsid, f"ceph-{fsid}-osd-20"], ["osd.22", fsid, f"rook-ceph/{pod_of(22)}"],
        [MDS, fsid, f"ceph-{fsid}-mds-cephfs-node-a-qwerty"], ["-", "-", "my.application"]]


@pytest.mark.parametrize("way", WAYS[1:3])
def test_the_shipped_files_grant_what_doctor_asks_for(deployed, way):
    """The processes of other tests may lack a profile."""
    checks = checks_of(output_of(deployed, way, "doctor", "--format=json"))

    assert {name for name, check in checks.items() if check["status"] != "ok"} <= {
        "processes", "profiles", "kernel_clients"}
    assert "PID namespace" not in checks["processes"]["finding"]


class ImageRecording:
    """Our image at work. It is stopped as an engine stops it, by SIGTERM."""

    def __init__(self, cluster, way, *selection, pids="host"):
        options, arguments, self.folder = in_image(cluster, way)
        options[options.index("--pid=host")] = f"--pid={pids}"
        self.podman, self.name = cluster.podman, f"tracer-{uuid.uuid4().hex}"
        self._log = scratch(cluster, ".err")
        with open(self._log, "wb") as log:
            self.process = self.podman.popen(self.name, *options, *arguments, *selection,
                                             stderr=log)

    @property
    def stderr(self):
        return read_text(self._log)

    @property
    def path(self):
        path, = self.folder.glob("*.ctrace")
        return path

    read = Recording.read

    def wait_until(self, condition, what):
        wait_until(lambda: self.process.poll() is not None or condition(), what, 3 * TIMEOUT_S)
        assert self.process.poll() is None, self.stderr

    def stop(self):
        self.podman("stop", f"--time={TIMEOUT_S}", self.name)
        assert self.process.wait(TIMEOUT_S) == 0, self.stderr


@pytest.fixture(scope="module")
def recorded(deployed, application):
    """A recording in each way, all of the same writes and of two containers' restarts between them.

    The selection is added to the shipped arguments, to keep probes out of other tests' processes.
    """
    def write(name):
        update_map(deployed, application, OSDS)
        application.ask("update_map")
        application.write(name)
        wait_until(lambda: not dump(deployed, "dump_ops_in_flight", OSDS), "idle OSDs", TIMEOUT_S)

    before = truth(deployed)
    selection = (f"--osd={','.join(map(str, OSDS))}",
                 f"--pid={before[None]['pid']},{before[MDS]['pid']}")
    with contextlib.ExitStack() as stack:
        tracers = {way: ImageRecording(deployed, way, *selection) for way in WAYS[1:]}
        tracers["host"] = stack.enter_context(Recording(deployed, *selection, on_host=True))
        for tracer in tracers.values():
            tracer.wait_until(lambda: "cephtrace: tracing" in tracer.stderr, "probes")
        write("before")
        for osd in RESTARTED:
            deployed.remove_container(osd)
            deployed.start_container(osd)
        deployed.wait_active(*RESTARTED)
        after = truth(deployed)
        for tracer in tracers.values():
            tracer.wait_until(lambda: all(f"of process {after[f'osd.{osd}']['pid']};"
                                          in tracer.stderr for osd in RESTARTED), "the new OSDs")
        deployed.wait_clean()
        write("after")
        for tracer in tracers.values():
            tracer.wait_until(
                lambda: all(len(osd_peers(samples_of(tracer, after[f"osd.{osd}"]["pid"])))
                            >= len(OSDS) - 1 for osd in RESTARTED),
                "samples of the new OSDs' links")
        for tracer in tracers.values():
            tracer.stop()
    return SimpleNamespace(tracers=tracers, before=before, after=after)


def read(tracer, *arguments):
    return run("cephtrace", *arguments, tracer.path).stdout


def osd_peers(samples):
    return {name for name in by_peer(samples, "segments") if name.startswith("osd.")}


@pytest.mark.parametrize("way", WAYS)
def test_each_op_has_its_rows_and_the_real_host(deployed, application, recorded, way):
    tracer, host = recorded.tracers[way], NODE if way == "daemonset" else os.uname().nodename
    rows = parse_rows(deployed, read(tracer, "replay", "--format=jsonl"))

    assert_rows_match_log(application, application, rows, host=host,
                          pid=recorded.before[None]["pid"])
    for entry, names in zip(application.log(), (recorded.before, recorded.after), strict=True):
        assert sorted((row["osd"], row["pid"], row["host"], row["state"], row["object"])
                      for row in rows_for(application, entry, rows, "op_w", "subop_w")) == [
            (osd, names[f"osd.{osd}"]["pid"], host, "done", entry["object"]) for osd in OSDS]
    assert "host name" not in tracer.stderr


@pytest.mark.parametrize("way", WAYS)
def test_events_name_the_container_that_ended_and_the_one_that_followed(deployed, recorded, way):
    events = parse_rows(deployed, read(recorded.tracers[way], "replay", "--events",
                                       "--format=jsonl"))
    text = read(recorded.tracers[way], "replay", "--events")

    gaps = [event for event in events if event["event"] == "gap"]
    assert gaps and not any({"fsid", *PLACE} & gap.keys() for gap in gaps)
    for daemon in (f"osd.{osd}" for osd in RESTARTED):
        old, new = recorded.before[daemon], recorded.after[daemon]
        assert old["container"] != new["container"]
        for kind, names, amount in ("exit", old, None), ("restart", new, old["pid"]):
            event, = (event for event in events
                      if (event["event"], event.get("pid")) == (kind, names["pid"]))
            assert known(event, "detail", "fsid", "amount", *PLACE) == known(
                {**known(names, *PLACE), "detail": daemon, "fsid": deployed.fsid, "amount": amount})
        place = " ".join(f"{key}={value}" for key, value in known(new, *PLACE).items())
        assert f" earlier={old['pid']} {daemon} fsid={deployed.fsid} {place}\n" in text


@pytest.mark.parametrize("way", WAYS)
def test_info_names_the_daemons_and_the_targets(deployed, recorded, way):
    info = json.loads(read(recorded.tracers[way], "info", "--format=json"))
    daemons, targets = ({fact["pid"]: known(fact, "pid", "daemon", "fsid", *PLACE)
                         for fact in info[kind]} for kind in ("daemons", "targets"))

    for names in (*recorded.before.values(), *recorded.after.values()):
        expected = {**known(names), "fsid": deployed.fsid}
        assert daemons.get(names["pid"]) == (names["daemon"] and expected)
        assert names["daemon"] == MDS or targets[names["pid"]] == expected


@pytest.mark.parametrize("way", WAYS)
def test_samples_see_into_each_container(application, recorded, way):
    """The OSDs are in the cluster's network namespace, and no tracer is."""
    for osd in OSDS:
        names = recorded.after[f"osd.{osd}"]
        own = samples_of(recorded.tracers[way], names["pid"])
        assert_has(own[-1], osd=osd, container_name=names["container_name"])
        assert sum(kind["cpu_us"] or 0 for row in own for kind in row["threads"]) > 0
        assert {"resident_bytes", "cpus_busy_us", "paused_polls"} <= own[-1]["measures"].keys()
        assert [device["role"] for device in own[-1]["devices"]] == ["data"]
        assert osd_peers(own) == {f"osd.{peer}" for peer in OSDS if peer != osd}
    assert not [event for event in read(recorded.tracers[way], "replay", "--events").splitlines()
                if " unpolled " in event and " osd." in event]


@pytest.mark.parametrize("way", WAYS[1:3])
def test_the_shipped_arguments_alone_record_a_whole_host(deployed, application, way):
    """The cluster's PID namespace stands for the host's, and its process 1 has the name `lab`."""
    with Client(deployed) as client:
        tracer = ImageRecording(deployed, way,
                                pids=f"ns:/proc/{deployed.sandbox.record['init_pid']}/ns/pid")
        tracer.wait_until(lambda: "cephtrace: tracing the whole host" in tracer.stderr, "probes")
        client.write("whole host")
        tracer.stop()
        rows = parse_rows(deployed, read(tracer, "replay", "--format=jsonl"))

        assert_rows_match_log(application, client, rows, host=NODE if way == "daemonset" else "lab")


def test_a_redacted_trace_has_none_of_the_names(deployed, recorded, tmp_path):
    original, hidden = recorded.tracers["daemonset"].path, tmp_path / "hidden.ctrace"
    run("cephtrace", "export", "--format=ctrace", "--redact", "--key", tmp_path / "key", "-o",
        hidden, original)
    before, after = (subprocess.check_output(["zstd", "-dcq", path]) for path in (original, hidden))

    for name in (NODE, MDS, NAMESPACE, pod_of(21), f"{deployed.fsid}-osd-20", "my.application"):
        assert name.encode() in before and name.encode() not in after
