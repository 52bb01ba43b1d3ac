"""Ceph's own account of a client's requests, from its log at `debug ms = 1`."""

import datetime
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from support.tracing import inside, read_text, scratch

SETTINGS = {"debug_ms": 1, "debug_monc": 5, "log_coarse_timestamps": "false",
            "log_to_file": "true", "log_to_stderr": "false", "err_to_stderr": "false"}

# A reply has its object's name as it is, line feeds and all.
ENTRY_START = re.compile(r"^(?=\d{4}-\d\d-\d\dT)", re.MULTILINE)
CONNECTED = re.compile(r"authenticate success, global_id (\d+)")
SENT = re.compile(r" -- osd_op\(\S+:(?P<tid>\d+) (?P<pg>\d+\.[0-9a-f]+)\S* \d+:[0-9a-f]+:"
                  r"(?P<namespace>[^:]*):[^:]*:(?P<object>[^:]*):(?P<snapshot>\w+) "
                  r"\[(?P<ops>.*)\] snapc .* (?P<flags>\S+) e\d+\)")
ANSWERED = re.compile(r" <== osd\.(?P<osd>\d+) .* osd_op_reply\((?P<tid>\d+) .* uv\d+ \w+ = "
                      r"(?P<result>-?\d+)", re.DOTALL)
EPOCH = datetime.datetime.fromtimestamp(0, datetime.timezone.utc)


def microseconds(stamp):
    """A time as Ceph's logs or our rows write it, counted from 1970."""
    return (datetime.datetime.fromisoformat(stamp) - EPOCH) // datetime.timedelta(microseconds=1)


@dataclass
class Request:
    """`sent` and `answer` have the keys of a row."""
    sent: dict
    sent_us: list = field(default_factory=list)
    answer: dict = None
    answered_us: int = None


def parse_op(text):
    name, detail, *_ = *text.split(), ""
    if name == "call":
        return dict(zip(("op", "class", "method"), (name, *detail.split("."))))
    if name == "truncate":
        return {"op": name, "offset": int(detail), "length": 0}
    if "~" in detail:
        return dict(zip(("op", "offset", "length"), (name, *map(int, detail.split("~")))))
    return {"op": name}


def parse_sent(match):
    snapshot = match["snapshot"]
    return {
        "pool": int(match["pg"].partition(".")[0]),
        "pg": match["pg"],
        "namespace": unquote(match["namespace"], errors="surrogateescape"),
        "object": unquote(match["object"], errors="surrogateescape"),
        "snapshot": snapshot if snapshot in ("head", "snapdir") else str(int(snapshot, 16)),
        "write": "write" in match["flags"].split("+"),
        "ops": [parse_op(op) for op in re.sub(r" \[.*?\]", "", match["ops"]).split(",")],
    }


class MessageLog:
    """The log of the programs that run with `env`, which must connect one after the other."""

    def __init__(self, cluster, **config):
        self.path = scratch(cluster, ".log")
        settings = {**SETTINGS, "log_file": inside(cluster, self.path), **config}
        self.env = {"CEPH_ARGS": " ".join(f"--{key}={value}" for key, value in settings.items())}

    def requests(self):
        """Each Request by (client, tid). Ceph writes its log a moment after the fact."""
        found, client = {}, None
        text = read_text(self.path)
        for entry in ENTRY_START.split(text[:text.rfind("\n") + 1]):
            stamp = entry.partition(" ")[0]
            if match := CONNECTED.search(entry):
                client = int(match[1])
            elif match := SENT.search(entry):
                request = found.setdefault((client, int(match["tid"])), Request({}))
                request.sent = parse_sent(match)
                request.sent_us.append(microseconds(stamp))
            elif match := ANSWERED.search(entry):
                request = found[client, int(match["tid"])]
                request.answer = {"osd": int(match["osd"]), "result": int(match["result"])}
                request.answered_us = microseconds(stamp)
        return found
