"""Holds its files open as BlueStore does. Each line of its input is a kind of work to do.

A real OSD is too slow in an emulated machine. Run this under the name ceph-osd, with FOLDER last.
"""

import ctypes
import mmap
import os
import sys
import time

WRITES, BLOCK_BYTES, MEMORY_BYTES = 12, 4096, 8 << 20

ctypes.CDLL("librados.so.2")  # so that there is something to trace
folder = sys.argv[-1]
os.open(folder, os.O_DIRECTORY)
os.open(f"{folder}/fsid", os.O_CREAT)
data, db = (os.open(f"{folder}/{name}", os.O_RDWR | os.O_DIRECT) for name in ("block", "block.db"))
memory = mmap.mmap(-1, MEMORY_BYTES, mmap.MAP_PRIVATE)
print(os.getpid(), flush=True)

for work in map(str.strip, sys.stdin):
    if work == "write":
        for number in range(WRITES):
            os.pwrite(data, memoryview(memory)[:BLOCK_BYTES], number * BLOCK_BYTES)
    elif work == "spin":
        end = time.process_time() + 0.2
        while time.process_time() < end:
            pass
    elif work == "touch":
        memory[::BLOCK_BYTES] = b"x" * (MEMORY_BYTES // BLOCK_BYTES)
    print(work, flush=True)
