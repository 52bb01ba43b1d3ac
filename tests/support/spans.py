"""Picks spans out of a trace's rows, and checks what a report says of them."""

from support.client_truth import assert_has, end_us, start_us
from support.requests import where


def spans(rows, name=None, **columns):
    """The spans called NAME, or all, that have these COLUMNS, in the order of their starts."""
    wanted = {"type": "span", **({"probe": name} if name else {}), **columns}
    return sorted((row for row in rows if wanted.items() <= row.items()), key=start_us)


def assert_background_matches(entries, rows):
    """ENTRIES are a report's: one for each work, OSD and kind of op that it overlapped."""
    for entry in entries:
        name, osd = entry["work"], entry["osd"]
        work = [range(start_us(row), end_us(row)) for row in spans(rows, name, osd=osd)]
        busy_us = until_us = 0
        for period in work:
            busy_us += len(range(max(period.start, until_us), period.stop))
            until_us = max(until_us, period.stop)
        assert_has(entry, spans=len(work), busy_us=busy_us)
        assert sum(alike.get("ops", 0) for alike in where(entries, work=name, osd=osd)) == sum(
            any(period.start < end_us(op) and start_us(op) < period.stop for period in work)
            for op in where(rows, type="osd_op", osd=osd))
