"""Private copies of a client's libraries, and the breakpoints in them."""

import os
import re
import shutil

from support.tracing import binary, scratch

LIBRARIES = ("librados", "libceph-common")


def copy_libraries(cluster):
    folder = scratch(cluster)
    folder.mkdir()
    for name in LIBRARIES:
        shutil.copy(cluster.host_path(binary(cluster, name).path), folder / f"{name}.so.2")
    return folder


def patched_bytes(host_pid):
    """How many bytes of the libraries' code differ between a process's memory and the files."""
    process, count = f"/proc/{host_pid}", 0
    with open(f"{process}/maps") as maps:
        code = re.findall(r"^(\w+)-(\w+) r-xp (\w+) .* (/shared/.*)$", maps.read(), re.MULTILINE)
    assert len(code) >= len(LIBRARIES)
    for *numbers, path in code:
        start, end, offset = (int(number, 16) for number in numbers)
        with open(f"{process}/mem", "rb") as memory, open(f"{process}/root{path}", "rb") as file:
            loaded = os.pread(memory.fileno(), end - start, start)
            stored = os.pread(file.fileno(), end - start, offset)
        count += loaded != stored and sum(a != b for a, b in zip(loaded, stored))
    return count
