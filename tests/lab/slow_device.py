"""A block device that is as slow as one likes, with no limit on any process.

It is a loop device over a FUSE file, which passes each request on to a real file after a delay.
The server is this module, run in the cluster. It and its mount end with the cluster, and the
kernel frees the loop device when its last user has gone.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import stat
import struct
import subprocess
import sys
import threading
import time

LOOP_CTL_GET_FREE, LOOP_CONFIGURE, LO_FLAGS_AUTOCLEAR = 0x4C82, 0x4C0A, 4
# From <linux/fuse.h>, at version 7.28
GETATTR, OPEN, READ, WRITE, FSYNC, INIT = 3, 14, 15, 16, 20, 26
UNANSWERED = FORGET, INTERRUPT, BATCH_FORGET = 2, 36, 42
FOPEN_DIRECT_IO, FUSE_BIG_WRITES = 1, 1 << 5
REQUEST_HEADER_SIZE, WRITE_HEADER_SIZE, MAX_WRITE = 40, 40, 128 << 10


class SlowDevice:
    """Over the file BACKING. That and `path` are paths in the cluster."""

    def __init__(self, cluster, backing):
        self._server = cluster.popen(
            ["python3", "-B", cluster.checkout_inside / "tests/lab/slow_device.py", backing,
             f"{backing}.fuse"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
            start_new_session=True)
        self._server.stdout.readline()
        with open(cluster.host_path(f"{backing}.fuse"), "r+b", buffering=0) as file, \
                open("/dev/loop-control", "rb") as control:
            self.path = f"/dev/loop{fcntl.ioctl(control, LOOP_CTL_GET_FREE)}"
            self._loop = os.open(self.path, os.O_RDWR)
            fcntl.ioctl(self._loop, LOOP_CONFIGURE,
                        struct.pack("=I56xI240x", file.fileno(), LO_FLAGS_AUTOCLEAR))
        cluster.host_path(self.path).unlink(missing_ok=True)
        os.mknod(cluster.host_path(self.path), stat.S_IFBLK | 0o600, os.fstat(self._loop).st_rdev)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self._loop)

    @contextlib.contextmanager
    def delayed(self, delay_s):
        """Each read and write takes that much longer, and they are served one at a time."""
        try:
            self._server.stdin.write(b"%f\n" % delay_s)
            yield
        finally:
            self._server.stdin.write(b"0\n")


class Server:
    """A FUSE file system whose root is its only file."""

    def __init__(self, backing, mount_point):
        self._delay_s = 0
        self._file = os.open(backing, os.O_RDWR)
        self._fuse = os.open("/dev/fuse", os.O_RDWR)
        open(mount_point, "w").close()
        options = b"fd=%d,rootmode=%o,user_id=0,group_id=0" % (self._fuse, stat.S_IFREG)
        if ctypes.CDLL(None, use_errno=True).mount(b"slow", mount_point.encode(), b"fuse",
                                                   ctypes.c_ulong(0), options):
            raise OSError(ctypes.get_errno(), f"cannot mount {mount_point}")

    def take_delays(self):
        for line in sys.stdin:
            self._delay_s = float(line)

    def answer(self, opcode, body):
        """None for what it does not do."""
        if opcode == INIT:
            return struct.pack("=IIIIHHI40x", 7, 28, 0, FUSE_BIG_WRITES, 16, 12, MAX_WRITE)
        if opcode == GETATTR:
            return struct.pack("=Q8xQQ44xII20x", 3600, 1, os.fstat(self._file).st_size,
                               stat.S_IFREG | 0o600, 1)
        if opcode == OPEN:
            return struct.pack("=8xI4x", FOPEN_DIRECT_IO)
        if opcode == FSYNC:
            return b""
        if opcode not in (READ, WRITE):
            return None
        if self._delay_s:
            time.sleep(self._delay_s)
        offset, size = struct.unpack_from("=8xQI", body)
        if opcode == READ:
            return os.pread(self._file, size, offset)
        return struct.pack("=I4x", os.pwrite(self._file, body[WRITE_HEADER_SIZE:], offset))

    def serve(self):
        buffer = memoryview(bytearray(2 * MAX_WRITE))
        while True:
            os.readv(self._fuse, [buffer])
            length, opcode, unique = struct.unpack_from("=IIQ", buffer)
            if opcode not in UNANSWERED:
                reply = self.answer(opcode, buffer[REQUEST_HEADER_SIZE:length])
                error, reply = (-errno.ENOSYS, b"") if reply is None else (0, reply)
                os.write(self._fuse, struct.pack("=IiQ", 16 + len(reply), error, unique) + reply)


if __name__ == "__main__":
    server = Server(*sys.argv[1:])
    threading.Thread(target=server.take_delays, daemon=True).start()
    print("mounted", flush=True)
    server.serve()
