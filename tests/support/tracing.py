"""Runs our programs in a lab cluster.

    with traceable_cluster("reef") as cluster, Recording(cluster, "-p", pid) as recording:
        ...
        rows = recording.stop().rows()
"""

import contextlib
import json
import shutil
import signal
import subprocess
import uuid

import profiles
from cluster import Cluster, wait_until
from roots import Root
from support.programs import BIN, run

TIMEOUT_S = 60
# Below the shared folder, and laid out like a checkout so that the programs find the profiles.
OUR_BIN = "cephtrace/build/bin"
OUR_PROFILES = "cephtrace/profiles"


@contextlib.contextmanager
def traceable_cluster(release, kind=Cluster, **options):
    """A running Cluster, with its own copy of our programs and of profiles that fit its Ceph."""
    made = profiles.ensure_profiles(Root(release), None)
    with kind(release, **options) as cluster:
        shutil.copytree(BIN, cluster.shared / OUR_BIN, symlinks=True)
        shutil.copytree(profiles.SHIPPED, cluster.shared / OUR_PROFILES)
        for folder in made:
            shutil.copytree(folder, cluster.shared / OUR_PROFILES / "made", dirs_exist_ok=True)
        yield cluster


def scratch(cluster, suffix=""):
    """A new path in the shared folder, as the host sees it."""
    return cluster.shared / (uuid.uuid4().hex[:8] + suffix)


def inside(cluster, path):
    """The cluster's name for a path in the shared folder."""
    return cluster.shared_inside / path.relative_to(cluster.shared)


def binary(cluster, name):
    """One of the cluster's files by its short name, such as "librados", with its path inside."""
    found, = (file for file in profiles.binaries(cluster.root) if file.name == name)
    return found._replace(path="/" / found.path.relative_to(cluster.root.path))


def profile_of(cluster, name):
    return next((cluster.shared / OUR_PROFILES).rglob(f"{binary(cluster, name).build_id}.yaml"))


def copy_profiles(cluster, *names, folder=None):
    """A folder, by default a new one, with the profiles of these files."""
    folder = folder or scratch(cluster)
    folder.mkdir(parents=True)
    for name in names:
        shutil.copy(profile_of(cluster, name), folder)
    return folder


def installed_without_profiles(cluster):
    """The folder of a new copy of the programs, which finds no shipped profile."""
    return shutil.copytree(cluster.shared / OUR_BIN, scratch(cluster) / "bin", symlinks=True)


def read_text(path):
    return path.read_text(errors="replace")


def parse_rows(cluster, text):
    """The cluster's rows in JSON Lines. File-wide probes also fire in other clusters."""
    rows = map(json.loads, text[:text.rfind("\n") + 1].splitlines())
    return [row for row in rows if row.get("fsid", cluster.fsid) == cluster.fsid]


class Program:
    """One of our programs, running in the cluster or, with ON_HOST, outside it.

    Its output is kept in files, unless OPTIONS, which are those of Cluster.popen, say otherwise.
    NAME and ARGUMENTS may be paths in the shared folder. LAUNCHER is a command to run it under.
    """

    def __init__(self, cluster, name, *arguments, on_host=False, launcher=(), **options):
        self.cluster = cluster
        self._stdout, self._stderr = scratch(cluster, ".out"), scratch(cluster, ".err")
        argv = [str(word) for word in (*launcher, cluster.shared / OUR_BIN / name, *arguments)]
        if not on_host:
            argv = [word.replace(str(cluster.shared), str(cluster.shared_inside)) for word in argv]
        with open(self._stdout, "wb") as stdout, open(self._stderr, "wb") as stderr:
            options = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr, **options}
            self.process = (subprocess.Popen if on_host else cluster.popen)(argv, **options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        print(self.stderr, end="")  # pytest shows this if the test has failed

    @property
    def stdout(self):
        return read_text(self._stdout)

    @property
    def stderr(self):
        return read_text(self._stderr)

    def wait_until(self, condition, what):
        """Wait, but fail at once if the program has ended and CONDITION is still false."""
        def met():
            ended = self.process.poll() is not None
            result = condition()
            assert result or not ended, f"it ended without {what}:\n{self.stderr}"
            return result
        return wait_until(met, what, TIMEOUT_S)

    def wait(self, status=0):
        """Wait for its end, and check the exit status unless STATUS is None."""
        self.process.wait(TIMEOUT_S)
        assert status is None or self.process.returncode == status, self.stderr
        return self

    def stop(self, number=signal.SIGINT, status=0):
        self.process.send_signal(number)
        return self.wait(status)


def run_program(cluster, name, *arguments, status=0, **options):
    """A Program that has run to its end."""
    with Program(cluster, name, *arguments, **options) as program:
        return program.wait(status)


def refusal(cluster, name, *arguments, **options):
    """The message of a Program that must fail with just that one, before it traces or prints."""
    program = run_program(cluster, name, *arguments, status=1, **options)
    messages = [line for line in program.stderr.splitlines()
                if not line.startswith((" ", "cephtrace: warning: "))]
    assert len(messages) == 1 and not program.stdout
    return program.stderr


class Tracer(Program):
    """A Program that traces. Its `with` block begins once every probe is live."""

    def __enter__(self):
        try:
            self.wait_until(lambda: "\ncephtrace: tracing" in "\n" + self.stderr, "probes")
        except BaseException:
            self.__exit__()
            raise
        return self


class Recording(Tracer):
    """`cephtrace record -o PATH ARGUMENTS`. It can be read while it runs."""

    def __init__(self, cluster, *arguments, path=None, program="cephtrace", **options):
        self.path = path or scratch(cluster, ".ctrace")
        super().__init__(cluster, program, "record", "-o", self.path, *arguments, **options)

    def __enter__(self):
        super().__enter__()
        # With a command, the file is begun only once that has started.
        self.wait_until(lambda: self.path.stat().st_size, "the start of the trace")
        return self

    def read(self, command, *arguments):
        """The output of a command that reads the trace, whose status must agree with record's."""
        allowed = {None: (0, 3), 0: (0,)}.get(self.process.poll(), (3,))
        result = run("cephtrace", command, *arguments, self.path, status=None)
        assert result.returncode in allowed, result.stderr
        return result.stdout

    def rows(self, *filters):
        return parse_rows(self.cluster, self.read("replay", "--format", "jsonl", *filters))

    def events(self, *kinds):
        return [event for event in self.rows("--events") if event["event"] in kinds]

    def info(self):
        return json.loads(self.read("info", "--format", "json"))

    def wait_for_rows(self, count, *filters):
        """The rows that pass FILTERS, once the file has at least COUNT of them."""
        def enough():
            rows = self.rows(*filters)
            return len(rows) >= count and rows
        return self.wait_until(enough, f"{count} rows in the trace")
