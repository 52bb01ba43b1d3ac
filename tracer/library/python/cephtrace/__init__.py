"""Reads the trace files of cephtrace, as the dictionaries of `cephtrace replay --format jsonl`.

    for row in cephtrace.Reader("slow.ctrace"):
        print(row["type"], row["latency_us"])

The manual is dev/library.md, and rows.md has the keys.
"""

from __future__ import annotations

import ctypes
import enum
import json
import os
import threading
import warnings
from datetime import datetime, timedelta, timezone
from typing import Any, Dict

from . import _library

__all__ = ["Error", "IncompleteError", "IncompleteWarning", "Problem", "Reader", "Row"]
__version__ = _library.version().decode()

Row = Dict[str, Any]


class Problem(enum.IntFlag):
    """Why rows may be missing."""

    UNREAD = 1  # the end was not reached, so there may be other problems
    DAMAGED = 2  # chunks are damaged or missing, or files of a series
    UNFINISHED = 4  # a file was cut short, or its recorder has not closed it
    LOST = 8  # events were lost while recording
    GAPS = 16  # an event says that ops or their values are missing
    SKIPPED = 32  # some rows are of a type from a later release
    UNTRACED = 64  # a Ceph process, or one of its files, had no probes that work
    THRESHOLD = 128  # --min-latency left the faster ops without rows


class Error(Exception):
    """The input cannot be read."""


class IncompleteError(Error):
    """All readable rows have been given, but ops are missing: see Reader.problems."""


class IncompleteWarning(UserWarning):
    """Rows may be missing."""


# The problems for which `cephtrace replay` exits with status 3.
_SERIOUS = Problem.DAMAGED | Problem.UNFINISHED | Problem.LOST | Problem.UNTRACED
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def _microseconds(moment: datetime | str | None) -> int:
    if moment is None:
        return 0
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment.replace("Z", "+00:00"))
    if not isinstance(moment, datetime):
        raise TypeError(f"a time is a datetime or ISO 8601 text, not {moment!r}")
    if moment.utcoffset() is None:
        moment = moment.astimezone()
    # To the library, 0 means no limit.
    return max((moment - _EPOCH) // timedelta(microseconds=1), 1)


class Reader:
    """An iterator over the rows of trace files or pipes; "-" is standard input.

    `events` adds the rows of type "event", and `host_samples` those of type "host_sample".
    `background` adds the spans that were recorded by default, such as those of scrubs.
    `follow` waits at the end of each file until its recorder closes it.

    After the last row, damage, an unfinished file, lost events or an untraced process raise
    IncompleteError, or without `strict` give an IncompleteWarning. Lesser problems give that
    warning, as do those that have been found when a reader is closed, dropped or moved before its
    end.
    """

    _handle: _library.Handle = None

    def __init__(self, *paths: str | bytes | os.PathLike[str] | os.PathLike[bytes],
                 events: bool = False, follow: bool = False, strict: bool = True,
                 host_samples: bool = False, background: bool = False) -> None:
        names = [os.fsencode(path) for path in paths]
        if any(b"\0" in name for name in names):
            raise ValueError("a path has a null byte")
        # ctypes lets other threads run during a call.
        self._lock = threading.RLock()
        self._strict = strict
        self._report_is_due = False
        self._problems, self._lost = Problem.UNREAD, 0
        # Python handles signals only between calls, hence the pauses.
        flags = _library.PAUSES | (events and _library.EVENTS) | (follow and _library.FOLLOW)
        flags |= host_samples and _library.HOST_SAMPLES
        flags |= background and _library.BACKGROUND
        self._handle = _library.open((ctypes.c_char_p * len(names))(*names), len(names), flags)
        try:
            self._check()
        except Error:
            self.close()
            raise

    def seek(self, since: datetime | str | None = None,
             until: datetime | str | None = None) -> None:
        """Start again, with the rows that overlap the time from `since` to just before `until`.

        A row's "time" will do for either. A time without a zone is local. With a pipe or `follow`,
        this works only before the first row.
        """
        limits = _microseconds(since), _microseconds(until)
        with self._lock:
            self._report_problems(strict=False)
            _library.seek(self._open_handle(), *limits)
            self._check()

    def __iter__(self) -> Reader:
        return self

    def __next__(self) -> Row:
        step = _library.PAUSE
        while step == _library.PAUSE:
            with self._lock:
                step = _library.next(self._open_handle())
                line = _library.row_json(self._handle)
                if line is not None:
                    self._report_is_due = True
                    row: Row = json.loads(line.decode())
                    return row
                # Even a pass with no rows pauses before its end, so it is reported too.
                if step == _library.END:
                    self._report_problems(self._strict)
                else:
                    self._report_is_due = True
                self._check()
        raise StopIteration

    @property
    def problems(self) -> Problem:
        """What has been found since the start or the last seek. It is false if all is well."""
        self._read_problems()
        return self._problems

    @property
    def lost(self) -> int:
        """How many events were lost while recording."""
        self._read_problems()
        return self._lost

    def close(self) -> None:
        """Close the files. `problems` and `lost` keep their values."""
        with self._lock:
            try:
                self._read_problems()
                self._report_problems(strict=False)
            finally:
                handle, self._handle = self._handle, None
                _library.close(handle)

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._handle is not None:
            self.close()

    def __reduce__(self) -> str:
        """Refuses, as a copy would close the same handle again."""
        raise TypeError("a Reader cannot be copied or pickled")

    def _open_handle(self) -> int:
        if self._handle is None:
            raise ValueError("the reader is closed")
        return self._handle

    def _check(self) -> None:
        message = _library.error(self._handle)
        if message is not None:
            raise Error(message.decode())

    def _read_problems(self) -> None:
        with self._lock:
            if self._handle is not None:
                self._problems = Problem(_library.problems(self._handle))
                self._lost = _library.lost(self._handle)

    def _report_problems(self, strict: bool) -> None:
        """Reports the problems, once for each pass over the input that has begun."""
        if not self._report_is_due:
            return
        self._report_is_due = False
        message = _library.warnings(self._handle).decode().rstrip("\n")
        if strict and self.problems & _SERIOUS:
            raise IncompleteError(message)
        if message:
            warnings.warn(message, IncompleteWarning, stacklevel=3)
