"""The tracers that the benchmark compares, each behind the same few calls."""

import contextlib
import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import yaml

import profiles
from cluster import OSDS
from figures import say
from roots import LabError
from support import bpf_statistics
from support.containers import OVERLAY_ROOT, with_mounts
from support.programs import BIN, run
from support.resources import cpu_seconds
from support.tracing import OUR_BIN, OUR_PROFILES, TIMEOUT_S, Program, binary, scratch

POLL_S = 0.002
WITH_DEBUG_DATA = OVERLAY_ROOT.replace("exec chroot", """mkdir -p /mnt/root/usr/lib/debug
mount --bind /shared/debug /mnt/root/usr/lib/debug
exec chroot""")


def seconds_until(condition, since, program):
    while not condition():
        if program.process.poll() is not None and not condition():
            raise LabError(f"a tracer has ended:\n{program.stderr[-2000:]}")
        if time.monotonic() > since + TIMEOUT_S:
            raise LabError(f"a tracer does not answer:\n{program.stderr[-2000:]}")
        time.sleep(POLL_S)
    return time.monotonic() - since


class Tracer:
    """SIDE is "osd" or "client". A subclass gives `launch`, the text that says it is `ready`, and
    the pattern of a `row`."""

    ready, row = "tracing", None
    complete = None  # the text that says that its file is

    def __init__(self, cluster, side):
        self.cluster, self.side = cluster, side
        self.program = None

    def osd_pids(self):
        return [self.cluster.osd_pid(osd).host for osd in OSDS] if self.side == "osd" else []

    def start(self, *command, **options):
        """osdtrace works only in the host's PID namespace, so all its rivals run there too."""
        return Program(self.cluster, *command, on_host=self.side == "osd", **options)

    @contextlib.contextmanager
    def running(self, **options):
        self.launched = time.monotonic()
        self.program = self.launch(**options)
        try:
            seconds_until(lambda: self.ready in self.program.stderr + self.program.stdout[:200],
                          self.launched, self.program)
            yield self
        finally:
            self.program.process.kill()
            self.program.process.wait()

    @property
    def pid(self):
        return getattr(self.program.process, "host_pid", self.program.process.pid)

    def cpu_seconds(self):
        return cpu_seconds(self.pid)

    def bpf_totals(self):
        return bpf_statistics.totals(self.pid)

    def interrupt(self):
        """The seconds to a complete file, if it tells, and to its exit."""
        start = time.monotonic()
        self.program.process.send_signal(signal.SIGINT)
        to_file = self.complete and seconds_until(lambda: self.complete in self.program.stderr,
                                                  start, self.program)
        seconds_until(lambda: self.program.process.poll() is not None, start, self.program)
        return to_file, time.monotonic() - start

    def output(self):
        """Its rows, and their bytes."""
        rows = re.findall(self.row, self.program.stdout, re.MULTILINE)
        return len(rows), sum(len(row) + 1 for row in rows)


class Ours(Tracer):
    ready, complete, row = "cephtrace: tracing", "cephtrace: recorded", r"^\{.*"

    def __init__(self, cluster, side, *options):
        super().__init__(cluster, side)
        self.trace = scratch(cluster, ".ctrace")
        self.options = ["--source", side, *options]
        if side == "osd":
            self.options += ["-p", ",".join(map(str, self.osd_pids()))]

    def launch(self, prints=False):
        self.trace.unlink(missing_ok=True)
        return self.start("cephtrace", "record", *self.options,
                          *(["--format=jsonl"] if prints else ["-o", self.trace]))

    def output(self):
        """`info` fails unless the file is complete and no hit was lost."""
        info = json.loads(run("cephtrace", "info", "--format=json", self.trace).stdout)
        return info["states"]["done"], info["bytes"]


def our_sites(cluster, side):
    """The probe, path and offset of each site of the default groups."""
    ours = Ours(cluster, side)
    log = ours.start("cephtrace", "record", "--debug", "-t", "0.01", *ours.options).wait().stderr
    return sorted(set(re.findall(r"attached (\S+) .* at (\S+)\+(0x[0-9a-f]+)$", log, re.MULTILINE)))


class Floor(Tracer):
    def __init__(self, cluster, side):
        super().__init__(cluster, side)
        shutil.copy(BIN.parent / "bench/empty_probes", cluster.shared / OUR_BIN)
        self.sites = [f"{f'/proc/{pid}/root' if pid else ''}{path}:{offset}:{pid}"
                      for _, path, offset in our_sites(cluster, side)
                      for pid in self.osd_pids() or [0]]

    def launch(self):
        return self.start("empty_probes", "best", *self.sites)


class Bpftrace(Tracer):
    """It runs on the host, which has it, and probes the cluster's librados."""

    ready, row = "probing", r"^op .*"

    def __init__(self, cluster, side):
        super().__init__(cluster, side)
        library = binary(cluster, "librados")
        path = next((cluster.shared / OUR_PROFILES).rglob(f"{library.build_id}.yaml"))
        probes = {probe["name"]: probe for probe in yaml.safe_load(path.read_text())["probes"]}
        start, reply, finish = (probes[f"client.{name}"] for name in ("start", "reply", "finish"))
        values = {name: start["fields"][name][-1] for name in ("tid", "pool", "pg_seed", "osd")}
        values.update(object=start["fields"]["object"]["data"][-1],
                      result=reply["fields"]["result"][-1])
        for key, probe, register, argument in (
                ("starts", start, "op_at_start", "op"), ("replies", reply, "reply", "m"),
                ("finishes", finish, "op_at_finish", "op")):
            site, = probe["sites"]
            values[key] = f"uprobe:{cluster.root.path}{library.path}:{site['offset']:#x}"
            values[register] = re.sub(r"^r(?=\D)", "", site["args"][argument])
        self.script = Path(__file__).with_name("client.bt").read_text() % values + (
            'interval:ms:10 /!@ready/ { @ready = 1; printf("probing\\n"); }')

    def launch(self):
        return Program(self.cluster, shutil.which("bpftrace"), "--unsafe", "-e", self.script,
                       on_host=True, env={"BPFTRACE_PERF_RB_PAGES": "2048"})


class Upstream(Tracer):
    """It takes its offsets from a file that it has made from the debug data, as its users do."""

    ready = "Started to poll"
    NO_SERVER = {"DEBUGINFOD_URLS": ""}

    def __init__(self, cluster, side):
        super().__init__(cluster, side)
        name = "osdtrace" if side == "osd" else "radostrace"
        self.row = r"^osd \d+ pg .*" if side == "osd" else r"^ *\d+ +\d+ +\d+ +\d+ .*"
        self.path, self.offsets = scratch(cluster), scratch(cluster, ".json")
        if not Path(os.environ["UPSTREAM"], name).is_file():
            raise LabError(f"UPSTREAM={os.environ['UPSTREAM']} has no {name}")
        shutil.copy(Path(os.environ["UPSTREAM"], name), self.path)
        say(f"upstream's {name} reads the debug data")
        shutil.copytree(cluster.root.debug_dir, cluster.shared / "debug", copy_function=os.link,
                        symlinks=True)
        program = Program(cluster, self.path, "-j", self.offsets, env=self.NO_SERVER,
                          launcher=with_mounts(WITH_DEBUG_DATA))
        program.process.wait()
        if not self.offsets.exists():
            raise LabError(f"{name} -j failed:\n{program.stderr[-2000:]}")

    @staticmethod
    def prepare(root):
        """Before the cluster starts, since this can upgrade its root."""
        names = (*profiles.LIBRARIES, "ceph-osd")
        profiles.with_debug_data(root.prepare(), lambda: [
            found for found in profiles.binaries(root) if found.name in names])

    def launch(self, prints=True):
        pids = ",".join(map(str, self.osd_pids()))
        return self.start(self.path, "-i", self.offsets, "--skip-version-check",
                          *(["-p", pids] if pids else []), env=self.NO_SERVER)
