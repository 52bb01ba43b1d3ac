"""Times cephtrace-symgen on each ceph-osd, and on a made-up program at two sizes."""

import tempfile
from pathlib import Path

import profiles
from figures import cost_of, ratios, say
from roots import SUITES, Root
from support.programs import BIN
from support.symgen import build, write_spec

PAIRS = 5
CLASSES_PER_UNIT, UNITS = 5000, 3


def pairs_of(first, second):
    """The costs of each command. One more pair comes first, to fill the page cache."""
    return zip(*[(cost_of(*first), cost_of(*second)) for _ in range(PAIRS + 1)][1:])


def add_ratios(table, title, ours, others, most_time, most_memory):
    for what, index, most in (("time", 0, most_time), ("memory", 1, most_memory)):
        table.add(f"… {what}, {title}", most, default=ratios(
            [cost[index] for cost in ours], [cost[index] for cost in others]))


def measure_osd(table, root, folder):
    osd, = profiles.with_debug_data(
        root, lambda: [binary for binary in profiles.binaries(root) if binary.name == "ceph-osd"])
    debug_file = root.debug_dir / ".build-id" / osd.build_id[:2] / f"{osd.build_id[2:]}.debug"
    ours, bare = pairs_of([profiles.SYMGEN, "-o", folder, "--debug-dir", root.debug_dir, osd.path],
                          [BIN.parent / "bench/bare_dwarf", debug_file])
    table.add(f"symgen: seconds for ceph-osd of {root.release.capitalize()}",
              default=[cost.seconds for cost in ours])
    table.add("… MiB", default=[cost.mib for cost in ours])
    add_ratios(table, "against a bare `dwarf_begin`", ours, bare, 0.8, 1)
    table.add("… bytes of its profile", 16384,
              default=[(folder / f"{osd.build_id}.yaml").stat().st_size])


def unit_text(unit):
    """The probed function is inlined in each unit, so that symgen must read them all."""
    classes = "".join(f"struct S{unit}_{i} {{ long a, b; S{unit}_{i} *next; }} s{unit}_{i};\n"
                      for i in range(CLASSES_PER_UNIT))
    return ('inline void hit(int n) { asm volatile("nop" : : "r"(n)); }\n'
            f"{classes}void call{unit}(int n) {{ hit(n); }}\n")


def measure_growth(table, folder):
    objects = []
    for unit in range(10 * UNITS):
        (folder / "unit.cc").write_text(unit_text(unit))
        objects.append(build(folder / f"{unit}.o", "g++ -O1 -fPIC -c", folder / "unit.cc"))
    spec = write_spec(folder, {"name": "hit", "function": "hit", "fields": {"n": "n"}})
    large, small = pairs_of(*(
        [profiles.SYMGEN, "-o", folder, "--probes", spec,
         build(folder / f"lib{count}.so", "g++ -shared -gz", *objects[:count])]
        for count in (10 * UNITS, UNITS)))
    table.add(f"symgen: seconds for a library of {10 * UNITS * CLASSES_PER_UNIT:,} classes",
              default=[cost.seconds for cost in large])
    add_ratios(table, "against a tenth of them", large, small, 10, 10)


def measure(table):
    with tempfile.TemporaryDirectory() as folder:
        for release in SUITES:
            say(f"symgen on {release}")
            measure_osd(table, Root(release).prepare(), Path(folder))
        measure_growth(table, Path(folder))
