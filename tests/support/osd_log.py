"""What the OSDs write to their logs while a test runs."""

import contextlib
import re
from typing import NamedTuple

from cluster import OSDS
from support.message_log import microseconds
from support.osd_history import configured

SETTINGS = {"debug_ms": 1, "debug_osd": 10, "log_coarse_timestamps": "false"}
ENTRY = re.compile(r"^(\d{4}-\d\d-\d\dT\S+) (.*)", re.MULTILINE)


class Line(NamedTuple):
    time_us: int
    match: re.Match


class OsdLog:
    """In its `with` block the OSDs log each message, and each step of a scrub or a recovery."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._stack = contextlib.ExitStack()

    def __enter__(self):
        self._starts = {osd: self._path(osd).stat().st_size for osd in OSDS}
        self._entries = {osd: [] for osd in OSDS}
        self._stack.enter_context(configured(self._cluster, **SETTINGS))
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def _path(self, osd):
        return self._cluster.log_dir / f"ceph-osd.{osd}.log"

    def update(self, osds=OSDS):
        """Reads what has been logged since the last call."""
        for osd in osds:
            self._cluster.daemon(f"osd.{osd}").ask("log flush")
            with open(self._path(osd), "rb") as file:
                file.seek(self._starts[osd])
                text = file.read().rpartition(b"\n")[0]
            self._starts[osd] += len(text)
            self._entries[osd] += ENTRY.findall(text.decode(errors="replace"))
        return self

    def find(self, osd, pattern):
        search = re.compile(pattern).search
        return [Line(microseconds(stamp), match)
                for stamp, text in self._entries[osd] if (match := search(text))]

    def times(self, osd, pattern):
        return [line.time_us for line in self.find(osd, pattern)]

    def sent(self, osd, message):
        return self.find(osd, f" --> .* -- {message}")

    def received(self, osd, message):
        return self.find(osd, f" <== .* ==== {message}")
