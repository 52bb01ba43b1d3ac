"""`make demo`: traces a throwaway Ceph cluster, and shows what was recorded."""

import shlex
import shutil
import signal
import subprocess
import sys

import profiles
from cluster import Cluster, LabError
from roots import CHECKOUT, Root

RELEASE = "reef"
KEPT = CHECKOUT / "build" / "demo.ctrace"
WORKLOAD = """
rados -p rbd put greeting /etc/passwd
rados -p rbd stat no-such-object
rbd create --size 64M disk
rbd bench --io-type write --io-size 4K --io-pattern rand --io-total 2M disk
rados -p rbd bench 2 write -b 4096
"""


def tell(text):
    print(f"\n### {text}", flush=True)


def start(cluster, arguments, remark):
    """Start cephtrace in the cluster, in the way that a user would type it."""
    print(f"$ cephtrace {shlex.join(arguments)}{remark}", flush=True)
    return cluster.popen([f"{cluster.checkout_inside}/build/bin/cephtrace", *arguments], text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=cluster.shared_inside,
                         env={"CEPHTRACE_PROFILES": cluster.profiles_inside})


def finish(process, lines=None):
    stdout, stderr = process.communicate()
    print(stderr + "".join(stdout.splitlines(keepends=True)[:lines]), end="")
    if process.returncode != 0:
        raise LabError(f"cephtrace ended with status {process.returncode}")


def show(cluster, *arguments, lines=None):
    finish(start(cluster, arguments, f" | head -{lines}" if lines else ""), lines)


def record(cluster):
    recorder = start(cluster, ["record", "--source", "client,osd", "-o", "demo.ctrace"], " &")
    for line in recorder.stderr:
        print(line, end="")
        if line.startswith("cephtrace: tracing"):
            for command in WORKLOAD.strip().splitlines():
                print(f"$ {command}", flush=True)
                cluster.run(command.split(), capture_output=True)
            recorder.send_signal(signal.SIGINT)
            break
    finish(recorder)


def main():
    profiles.ensure_profiles(Root(RELEASE), None)
    tell(f"Starting a Ceph {RELEASE} cluster with no debug symbols, in namespaces of its own")
    with Cluster(RELEASE) as cluster:
        tell("Recording its clients and OSDs")
        record(cluster)
        tell("What the file holds")
        show(cluster, "info", "demo.ctrace")
        tell("The first ops of clients")
        show(cluster, "replay", "--type", "client_op", "demo.ctrace", lines=8)
        tell("Writes to the RBD image")
        show(cluster, "replay", "--type", "client_op", "--object", "rbd_data.*", "--time",
             "demo.ctrace", lines=5)
        tell("One write at its client, its primary and its replicas")
        show(cluster, "replay", "--object", "greeting", "demo.ctrace")
        tell("An op that failed, with everything that is known of it")
        show(cluster, "replay", "--errors", "--format", "jsonl", "demo.ctrace", lines=1)
        shutil.copy(cluster.shared / "demo.ctrace", KEPT)
    tell("The cluster is gone. The trace needs neither it nor root:")
    print(f"build/bin/cephtrace replay {KEPT.relative_to(CHECKOUT)}")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
