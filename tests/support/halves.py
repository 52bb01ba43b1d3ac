"""A client whose Objecter is split as LTO splits Ceph's: librbd has only the half that submits."""

import select
import shutil
import subprocess
from typing import NamedTuple

import yaml

from support.programs import REPOSITORY, run
from support.symgen import build, build_id
from support.tracing import TIMEOUT_S, inside, scratch

SOURCES = REPOSITORY / "tests/fixtures/halves"
RADOS, RBD = "librados.so.2", "librbd.so.1"
# Each of the four stamps is cut to whole microseconds, and so is the row's latency.
ROUNDING_US = 3


class Halves:
    """The libraries, their profiles, and two programs: `linked` links librbd, `loading` not."""

    def __init__(self, cluster):
        self.cluster, self.folder = cluster, scratch(cluster)
        for name in RADOS, RBD:
            build(self.folder / name, "g++ -O2 -flto -fvisibility=hidden -shared -fPIC",
                  f"-Wl,-soname,{name}", SOURCES / f"{name.partition('.')[0]}.cc",
                  SOURCES / "objecter.cc")
        guest = build(self.folder / "guest.o", "g++ -c", SOURCES / "guest.cc")
        for name, libraries in ("linked", (RBD, RADOS)), ("loading", (RADOS,)):
            build(self.folder / name, "g++ -pthread -Wl,--no-as-needed,-rpath,$ORIGIN", guest,
                  *(self.folder / library for library in libraries))
        self.profiles = scratch(cluster)
        run("cephtrace-symgen", "-o", self.profiles, self.folder / RADOS, self.folder / RBD)

    def path(self, name):
        """As the tracer names it."""
        return str(inside(self.cluster, self.folder / name))

    def profile_path(self, name, folder=None):
        return (folder or self.profiles) / f"{build_id(self.folder / name)}.yaml"

    def probes(self, name):
        return [probe["name"]
                for probe in yaml.safe_load(self.profile_path(name).read_text())["probes"]]

    def profiles_with(self, name, *probes):
        """A new folder of both profiles, in which that of NAME has only these probes."""
        folder = shutil.copytree(self.profiles, scratch(self.cluster))
        profile = yaml.safe_load(self.profile_path(name).read_text())
        profile["probes"] = [probe for probe in profile["probes"] if probe["name"] in probes]
        self.profile_path(name, folder).write_text(yaml.safe_dump(profile, sort_keys=False))
        return folder

    def command(self, program):
        return self.path(program), self.cluster.fsid.replace("-", "")


class Call(NamedTuple):
    tid: int
    before_us: int
    after_us: int


class Guest:
    """Drives guest.cc through the pipes of PROCESS, and keeps its log as the truth."""

    PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    def __init__(self, process):
        self.process, self.starts, self.ends = process, {}, {}
        assert self.answer() == b"ready\n"

    def answer(self):
        assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0]
        return self.process.stdout.readline()

    def ask(self, *words):
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")
        self.process.stdin.flush()
        return Call(*map(int, self.answer().split()))

    def start(self, library, name):
        self.starts[name] = self.ask(library, name)

    def end(self, name, result=0, how="reply"):
        self.ends[name] = self.ask(how, self.starts[name].tid, result), result

    def work(self):
        """Ops that start and end in each pair of libraries, and a write that hangs."""
        self.start("rbd", "hangs")
        for i in range(20):
            self.start("rbd", f"data{i}")
        for i in reversed(range(20)):
            self.end(f"data{i}", -i)
        for library in "rados", "rbd":
            self.start(library, f"cancelled-{library}")
            self.end(f"cancelled-{library}", -110, how="cancel")
        self.start("rados", "header")
        self.end("header")

    def assert_latency(self, name, latency_us):
        start, (end, _) = self.starts[name], self.ends[name]
        assert (end.before_us - start.after_us - ROUNDING_US <= latency_us
                <= end.after_us - start.before_us + ROUNDING_US)

    def assert_rows(self, rows):
        """Each op of the log has one row, with its result and a latency that the log allows."""
        assert sorted(row["object"] for row in rows) == sorted(self.starts)
        for row in rows:
            assert row["tid"] == self.starts[row["object"]].tid
            if row["object"] not in self.ends:
                assert row["state"] == "in_flight" and row["time"] and row["latency_us"] >= 1e6
                continue
            assert (row["state"], row["result"]) == ("done", self.ends[row["object"]][1])
            self.assert_latency(row["object"], row["latency_us"])
