"""Times cephtrace-symgen on each ceph-osd, against a bare dwarf_begin of its debug file."""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lab"))

import profiles  # noqa: E402
from roots import SUITES, Root  # noqa: E402

PAIRS = 5
ROW = "{:9} {:>17} {:>17} {:>22} {:>9}".format


def measure(*command):
    """Elapsed seconds and peak resident MiB."""
    start = time.monotonic()
    pid = os.posix_spawn(command[0], command, {}, file_actions=[
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)])
    _, status, usage = os.wait4(pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def summary(runs):
    return "{:.2f} s, {:.0f} MiB".format(*map(median, zip(*runs)))


def compare(root, bare, folder):
    osd, = profiles.with_debug_data(
        root, lambda: [binary for binary in profiles.binaries(root) if binary.name == "ceph-osd"])
    debug_file = root.debug_dir / ".build-id" / osd.build_id[:2] / f"{osd.build_id[2:]}.debug"
    # The first pair fills the page cache.
    _, *pairs = [(measure(profiles.SYMGEN, "-o", folder, "--debug-dir", root.debug_dir, osd.path),
                  measure(bare, debug_file)) for _ in range(PAIRS + 1)]
    ratios = sorted(ours[0] / theirs[0] for ours, theirs in pairs)
    print(ROW(root.release, *map(summary, zip(*pairs)),
              f"{median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})",
              f"{Path(folder, osd.build_id + '.yaml').stat().st_size} B"), flush=True)


def main(bare, *releases):
    print(ROW("ceph-osd", "symgen", "dwarf_begin", "ratio of times", "profile"))
    with tempfile.TemporaryDirectory() as folder:
        for release in releases or SUITES:
            compare(Root(release).prepare(), bare, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
