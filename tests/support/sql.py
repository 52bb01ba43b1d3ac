"""Runs the queries of doc/sql.md in DuckDB."""

import json
import os
import re
import shutil
import subprocess

import pytest

from roots import cache_dir
from support.programs import REPOSITORY, run
from support.requests import report, where

BLOCKS = dict(re.findall(r"```sql\n-- (.*)\n((?:.*\n)*?)```",
                         (REPOSITORY / "doc/sql.md").read_text()))


def query(folder, *titles):
    duckdb = shutil.which("duckdb", path=f"{os.environ['PATH']}:{cache_dir() / 'duckdb/bin'}")
    if not duckdb:
        pytest.skip("duckdb is missing; run: sudo tests/lab/install_prerequisites.sh test")
    script = "".join(["SET autoinstall_known_extensions = false;", *map(BLOCKS.get, titles)])
    return json.loads(
        subprocess.check_output([duckdb, "-json", "-bail", "-c", script], cwd=folder))


def assert_queries_match_the_report(folder, form, *traces, filters=()):
    for index, trace in enumerate(traces):
        (folder / f"host{index}.{form}").write_text(
            run("cephtrace", "replay", "--format", form, *filters, trace).stdout)
    load, found = {"jsonl": "Load JSON Lines", "csv": "Load CSV"}[form], report(*filters, *traces)
    by_osd = query(folder, load, "Clients' latency by OSD")
    assert len(by_osd) == len(where(found["latency"], side="client", by="osd")) > 0
    for theirs in by_osd:
        ours, = where(found["latency"], side="client", by="osd", osd=theirs["osd"],
                      ops=theirs["ops"])
        for key in ("p50_us", "p99_us", "p999_us"):
            assert ours[key] == pytest.approx(theirs[key], rel=0.01)
    stages = query(folder, load, "The mean of each stage")
    assert {(stage["kind"], stage["stage"]): pytest.approx(stage["mean_us"], abs=0.51)
            for stage in stages if stage["mean_us"]} == {
        (stage["kind"], stage["stage"]): stage["mean_us"] for stage in found["stages"]
        if stage["stage"] != "unknown"}
    legs = query(folder, load, "Time on the network, or unread")
    assert len(legs) == len(where(found["network"], leg="client")) > 0
    for theirs in legs:
        ours, = where(found["network"], leg="client",
                      op={"op_r": "read", "op_w": "write"}[theirs["kind"]])
        assert ours["ops"] == theirs["ops"]
        assert ours["p99_us"] == pytest.approx(theirs["p99_us"], rel=0.01)
