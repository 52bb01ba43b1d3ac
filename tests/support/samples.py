"""Reads the host samples of a Recording, also while it runs."""

import json
from datetime import datetime


def start_of(sample):
    return datetime.fromisoformat(sample["time"]).timestamp()


def threads(sample, kind):
    return next(record for record in sample["threads"] if record["kind"] == kind)


def device(sample, role="data"):
    return next(record for record in sample["devices"] if record["role"] == role)


def samples_of(recording, pid):
    text = recording.read("replay", "--format", "jsonl", "--type", "host_sample")
    return [row for row in map(json.loads, text.splitlines()) if row["pid"] == pid]


def wait_for_sample(recording, pid, since):
    """The first sample, with polls, of a period that began after SINCE, in seconds."""
    def found():
        return next((sample for sample in samples_of(recording, pid)
                     if start_of(sample) > since and sample["measures"]["polls"]), None)
    return recording.wait_until(found, "a sample")


def total(samples, measure):
    return sum(sample["measures"].get(measure) or 0 for sample in samples)
