"""Runs in the guest. It makes system calls, and prints each with the times that bound it."""

import contextlib
import json
import mmap
import os
import sys
import time


@contextlib.contextmanager
def step(**facts):
    before_us, result = time.time_ns() // 1000, 0
    try:
        yield
    except OSError as error:
        result = -error.errno
    print(json.dumps({**facts, "result": result, "pid": os.getpid(), "before_us": before_us,
                      "after_us": time.time_ns() // 1000}))


def metadata(mount, top):
    """TOP is a new folder's path in the file system."""
    here = mount + top
    with step(op="mkdir", path=top):
        os.mkdir(here)
    with step(op="create", path=f"{top}/file"):
        os.close(os.open(f"{here}/file", os.O_CREAT | os.O_WRONLY))
    with step(op="rename", path=f"{top}/file", new_path=f"{top}/renamed"):
        os.rename(f"{here}/file", f"{here}/renamed")
    with step(op="link", path=f"{top}/renamed", new_path=f"{top}/linked"):
        os.link(f"{here}/renamed", f"{here}/linked")
    with step(op="symlink", path=f"{top}/pointer"):
        os.symlink("renamed", f"{here}/pointer")
    with step(op="unlink", path=f"{top}/linked"):
        os.unlink(f"{here}/linked")
    with step(op="readdir", path=top):
        os.listdir(here)
    with step(op="lookup", path=f"{top}/absent"):
        os.stat(f"{here}/absent")
    # The client may change its own new files without asking, but never the root.
    with step(op="setattr", path="/"):
        os.utime(mount, (1, 1))


def direct(path, *requests):
    """Each request is read:OFFSET:LENGTH or write:OFFSET:LENGTH."""
    descriptor = os.open(path, os.O_RDWR | os.O_DIRECT | os.O_CREAT)
    for op, offset, length in (request.split(":") for request in requests):
        aligned = mmap.mmap(-1, int(length))
        with step(op=op, offset=int(offset), length=int(length)):
            {"read": os.preadv, "write": os.pwritev}[op](descriptor, [aligned], int(offset))


if __name__ == "__main__":
    {"metadata": metadata, "direct": direct}[sys.argv[1]](*sys.argv[2:])
