"""Rows of probes and spans, for made-up traces."""

import struct
from collections import namedtuple

from support.traces import ABSENT, START, Cut, row

UINT, INT, BOOL, DOUBLE, STRING, FLOAT, POINTER, LIST, RECORD = range(1, 10)
Typed = namedtuple("Typed", "type number text", defaults=[ABSENT])
LIFTED = "fsid entity client incarnation tid result pool pg osd object mds op path".split()


def bits(number):
    return struct.unpack("<Q", struct.pack("<d", number))[0]


def nodes(name, value):
    """The members of the nodes of VALUE, as doc/dev/trace-format.md has them."""
    if isinstance(value, Typed):
        return [name, *value]
    if isinstance(value, (str, bytes, Cut)):
        return [name, STRING, ABSENT, value]
    if isinstance(value, float):
        return [name, DOUBLE, bits(value), ABSENT]
    if not isinstance(value, (list, dict)):
        return [name, BOOL if isinstance(value, bool) else INT, value, ABSENT]
    pairs = value.items() if isinstance(value, dict) else [(ABSENT, item) for item in value]
    inner = [member for pair in pairs for member in nodes(*pair)]
    return [name, RECORD if isinstance(value, dict) else LIST, len(inner) // 4, ABSENT, *inner]


def probe(name, time=START, fields=None, table="probe", **values):
    """FIELDS is a mapping, or the members of nodes."""
    fields = fields or {}
    return row(table, **{
        **dict.fromkeys(LIFTED, ABSENT), "time": time, "host": "alpha", "pid": 8120, "comm": "fio",
        "thread": 8121, "probe": name,
        "fields": nodes("", fields)[4:] if isinstance(fields, dict) else fields, **values})


def span(name, time, latency_us, fields=None, **values):
    return probe(name, time, fields, "span", **{
        "seen_at": ABSENT, "state": "done", "latency_us": latency_us, "end": "finish",
        "by_default": False, **values})
