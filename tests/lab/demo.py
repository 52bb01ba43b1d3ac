"""`make demo`: traces a throwaway Ceph cluster, shows what was recorded, and finds a fault."""

import contextlib
import json
import shlex
import shutil
import signal
import subprocess
import sys

import faults
import profiles
from cluster import Cluster, LabError
from roots import CHECKOUT, Root

RELEASE = "reef"
KEPT = CHECKOUT / "build"
FAULTY_OSD = 1
WORKLOAD = """
rados -p rbd put greeting /etc/passwd
rados -p rbd stat no-such-object
rbd create --size 64M disk
rbd bench --io-type write --io-size 4K --io-pattern rand --io-total 2M disk
rados -p rbd bench 2 write -b 4096
"""
LOAD = "rados -p rbd bench 10 write -b 4096 --no-cleanup"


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


def record(cluster, name, workload, fault=contextlib.nullcontext()):
    recorder = start(cluster, ["record", "--source", "client,osd", "-o", name], " &")
    for line in recorder.stderr:
        print(line, end="")
        if line.startswith("cephtrace: tracing"):
            with fault:
                for command in workload.strip().splitlines():
                    print(f"$ {command}", flush=True)
                    cluster.run(command.split(), capture_output=True)
            recorder.send_signal(signal.SIGINT)
            break
    finish(recorder)
    shutil.copy(cluster.shared / name, KEPT)


def find_a_fault(cluster):
    tell(f"A fault: osd.{FAULTY_OSD} is now frozen for 0.3 s, about once a second")
    record(cluster, "slow.ctrace", LOAD, faults.stalling(cluster, FAULTY_OSD))
    show(cluster, "report", "--format", "html", "-o", "slow.html", "slow.ctrace")
    shutil.copy(cluster.shared / "slow.html", KEPT)
    report = json.loads(cluster.output(
        [f"{cluster.checkout_inside}/build/bin/cephtrace", "report", "--format=json",
         cluster.shared_inside / "slow.ctrace"]))
    tell("The slowest op")
    show(cluster, "show", report["slowest"][0]["id"], "slow.ctrace")
    tell("What clients felt, and why")
    show(cluster, "report", "slow.ctrace")
    # On a busy machine, the wait for its CPUs is a true cause too.
    headlines = [finding["headline"] for finding in report["findings"]
                 if finding["kind"] == "cause"]
    for cause, headline in zip(report["causes"], headlines):
        if (cause["cause"], cause["osds"]) == ("paused", [FAULTY_OSD]):
            return headline
    raise LabError(f"the report should have said that osd.{FAULTY_OSD} was paused")


def main():
    profiles.ensure_profiles(Root(RELEASE), None)
    tell(f"Starting a Ceph {RELEASE} cluster with no debug symbols, in namespaces of its own")
    with Cluster(RELEASE) as cluster:
        tell("Recording its clients and OSDs")
        record(cluster, "demo.ctrace", WORKLOAD)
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
        cause = find_a_fault(cluster)
    tell("The cluster is gone. Its traces need neither it nor root, and the report is also a page:")
    print("build/bin/cephtrace replay build/demo.ctrace\n"
          "build/bin/cephtrace report build/slow.ctrace\n"
          "xdg-open build/slow.html")
    tell(cause)


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
