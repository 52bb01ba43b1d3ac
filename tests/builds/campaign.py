"""`make test-builds`: compiles Ceph with each kind of LTO that is named, and tests on it."""

import os
import platform
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "lab"))

import lto_root  # noqa: E402
from lto_build import Build, BuildRoot  # noqa: E402
from roots import LTO_ROOTS, LabError, say  # noqa: E402

# The live tests that compare the rows of clients, RBD and OSDs with what Ceph and the workload say.
LIVE = ("client_fields", "client_faults", "client_rbd", "open_ops", "radostrace",
        "osd_fields", "osd_results", "osd_erasure", "osd_groups", "osd_load", "osd_slowness",
        "osd_untracked", "osdtrace", "scrub", "recovery", "snaptrim", "rocksdb",
        "report_faults")
QEMU = "test_real_clients.py::test_qemu_loads_its_rbd_driver_late"


def passes(build):
    build.compile()
    build.package()
    root = lto_root.install(build)
    files = [TESTS / "builds", TESTS / "live" / QEMU,
             *(TESTS / "live" / f"test_{name}.py" for name in LIVE)]
    return subprocess.run([sys.executable, "-B", "-m", "pytest", "--quiet", "-ra",
                           f"--reef={root.name}", *files]).returncode == 0


def main(kinds):
    if not set(kinds) <= set(LTO_ROOTS.values()):
        raise LabError(f"LTO takes one or both of: {' '.join(LTO_ROOTS.values())}")
    if os.geteuid() != 0:
        raise LabError("the lab needs root; run it with sudo")
    if platform.machine() != "x86_64":
        raise LabError("the builds have el9's flags for x86-64, and need such a machine")
    root = BuildRoot().prepare()
    results = {kind: passes(Build(root, kind)) for kind in kinds or LTO_ROOTS.values()}
    for kind, passed in results.items():
        say(f"LTO on {kind}: {'passed' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit("lab: interrupted; run it again to go on from here")
