"""Checks the direction of the product's includes, and that no two structs share a name.

Usage: structure.py [ROOT]. doc/dev/architecture.md gives the reasons for the rules.
"""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

PRODUCT = ("bpf", "schema", "symgen", "tracer")

# The folders that a folder may include, besides itself. The most specific entry applies.
MAY_INCLUDE = {
    "bpf": ["schema"],
    "schema": [],
    "schema/base": [],
    "symgen/cmd": ["schema", "symgen"],
    "symgen/compile": ["schema", "symgen/dwarf", "symgen/elf"],
    "symgen/dwarf": ["schema", "symgen/elf"],
    "symgen/input": ["schema", "symgen/elf"],
    "symgen/elf": ["schema"],
    "tracer": ["schema"],
    "tracer/capture": ["bpf", "schema", "tracer"],
}

# Each of these includes only the earlier ones.
CAPTURE_LAYERS = ["host", "plan", "target", "probe", "poll", "tcp", "sample", "doctor"]

# The only folders from which these may be included.
ONLY_FROM = {
    "tracer/assemble": ["tracer/capture", "tracer/record", "tracer/cmd"],
    "tracer/capture": ["tracer/record", "tracer/cmd"],
    "tracer/record": ["tracer/cmd"],
    "tracer/cmd": [],
    "tracer/library": [],
}


def is_within(path, folders):
    return any(path.is_relative_to(folder) for folder in folders)


def wrong_direction(file, header):
    """Why the file must not include the header, or None."""
    home = next((folder for folder in map(str, file.parents) if folder in MAY_INCLUDE), None)
    if home is None:
        return f"{file.parent} has no entry in MAY_INCLUDE"
    if not is_within(header, [home, *MAY_INCLUDE[home]]):
        return f"{home} may include only {', '.join([home, *MAY_INCLUDE[home]])}"
    for i, layer in enumerate(CAPTURE_LAYERS):
        later = [f"tracer/capture/{name}" for name in CAPTURE_LAYERS[i + 1:]]
        if file.is_relative_to(f"tracer/capture/{layer}") and is_within(header, later):
            return f"the order in capture is {', '.join(CAPTURE_LAYERS)}"
    for folder, users in ONLY_FROM.items():
        if header.is_relative_to(folder) and not is_within(file, [folder, *users]):
            return f"only {', '.join([folder, *users])} may include {folder}"
    return None


def cycles(includes, unit_of):
    """A cycle of each group of units that include each other, as the includes that form it."""
    graph = defaultdict(dict)
    for file, header in includes:
        if unit_of(file) != unit_of(header):
            graph[unit_of(file)].setdefault(unit_of(header), f"{file} includes {header}")
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
        yield "; ".join(graph[user][used] for user, used in zip(cycle, cycle[1:]))
        for unit in cycle[1:]:
            del graph[unit]


def problems(root):
    texts = {path.relative_to(root): path.read_text()
             for folder in PRODUCT for path in sorted((root / folder).rglob("*.[ch]"))}
    includes = [(file, Path(header)) for file, text in texts.items()
                for header in re.findall(r'^#\s*include "(.+)"', text, re.MULTILINE)]
    for file, header in includes:
        if header not in texts:
            yield f"{file} includes {header}, which is no path from the top of the product"
        elif reason := wrong_direction(file, header):
            yield f"{file} includes {header}, but {reason}"
    for cycle in cycles(includes, lambda path: path.with_suffix("")):
        yield f"a cycle of modules: {cycle}"
    for cycle in cycles(includes, lambda path: path.parent.parts[:2]):
        yield f"a cycle of folders: {cycle}"

    definers = defaultdict(list)
    for file, text in texts.items():
        for name in re.findall(r"\b(?:struct|union) (\w+) \{", text):
            definers[name].append(str(file))
    for name, files in definers.items():
        if len(files) > 1:
            yield f"struct {name} is defined in {' and '.join(files)}: give each its own name"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1] if sys.argv[1:] else "."))) or None)
