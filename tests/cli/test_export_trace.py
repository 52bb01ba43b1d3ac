"""cephtrace export --format ctrace, and --redact."""

import json
import os
import re
import subprocess

import pytest

from support.programs import GOLDEN, run
from support.report_truth import rows_in
from support.requests import blamed, report, trace_of, traffic
from support.traces import (ABSENT, SECOND, START, Cut, event, fact, finish, flush, make_trace, op,
                            row)


@pytest.fixture
def export(tmp_path):
    def to(name, *arguments, status=0, home="home"):
        run("cephtrace", "export", "--format=ctrace", "-o", tmp_path / name, *arguments,
            status=status, env={"HOME": tmp_path / home})
        return tmp_path / name
    return to


def info(trace, **options):
    return json.loads(run("cephtrace", "info", "--format=json", trace, **options).stdout)


@pytest.mark.parametrize("trace", sorted(GOLDEN.glob("format-*/*.ctrace")),
                         ids=lambda path: path.stem)
def test_a_copy_has_the_same_rows_and_facts(export, trace):
    copy = export("copy", trace)
    for kind in ([], ["--events"]):
        assert rows_in(copy, *kind) == rows_in(trace, *kind)
    assert info(copy)["recording"] == info(trace)["recording"] and info(copy)["complete"]


def test_filtered_rows_of_several_hosts_make_a_smaller_file(tmp_path, export):
    traces = [trace_of(tmp_path, [fact("recording", host=host), *traffic(500, client=client)], host)
              for client, host in enumerate(("ant", "bee"))]
    copy = export("copy", *traces, "--osd=3")

    def in_order(rows):
        return sorted(rows, key=json.dumps)

    assert in_order(rows_in(copy)) == in_order(rows_in(*traces, "--osd=3")) != []
    assert copy.stat().st_size < traces[0].stat().st_size and copy.stat().st_mode & 0o777 == 0o600
    assert [recording["host"] for recording in info(copy)["recording"]] == ["ant", "bee"]
    assert report(export("again", copy))["coverage"]["filtered"]


def test_what_the_source_lacked_is_not_forgotten(tmp_path, export):
    trace = make_trace(tmp_path / "t", op(1, state="in_flight", serial=1), "lost 9", flush(1),
                       op(1, serial=1), event("lost", START + SECOND, 9), flush(2))
    found = info(export("copy", trace, "--pool=1", status=3), status=3)
    assert (found["rows"], found["lost"]) == (1, 9)
    assert [told["event"] for told in found["events"]] == ["lost", "incomplete_source"]


def test_the_input_is_never_overwritten(tmp_path, export):
    trace = trace_of(tmp_path, [op(1)])
    before = trace.read_bytes()
    export(trace.name, trace, "--force", status=1)
    assert trace.read_bytes() == before


PLACE = {"container": "lxc:secret", "container_name": "secret-name", "pod": "secret-pod",
         "pod_namespace": "secret-space"}


def secretive(path):
    return make_trace(
        path, fact("recording", host="secret-host", selection="the command secret", kernel="6.1"),
        fact("files", "ab12", path="/secret/librados.so", profile="/secret.yaml", build_id="ab12"),
        fact("targets", "8120/", comm="secret-comm", **PLACE), fact("secret-kind", note="secret"),
        fact("daemons", "7/1", daemon="mds.secret", **PLACE),
        fact("daemons", "8/1", daemon="osd.12", fsid="0a-1b"),
        op(1, host="secret-host", comm="secret-comm", object="secret", namespace="secret-space"),
        op(2, host="secret-host", object="rbd_data.secret.00000000000000ab"),
        op(3, object=Cut("secret")), op(4, object=None),
        row("mds_op", time=START + 5, path="/secret/one", new_path="/secret/two", op="rename"),
        event("gap", START, 5, "/secret/librados.so"), event("restart", START, 5, "osd.12"),
        event("failed", START, ABSENT, "osd.1 secret"),
        row("event", time=START + 9, event="exit", detail="mds.secret", **PLACE), finish())


def test_redacting_leaves_no_name_and_all_else(tmp_path, export):
    trace = secretive(tmp_path / "t")
    copy = export("copy", trace, "--redact")
    assert b"secret" not in subprocess.check_output(["zstd", "-dcq", copy])
    hidden = ("host", "comm", "object", "namespace", "path", "new_path")
    rows = rows_in(copy)
    assert "secret" not in json.dumps([rows, rows_in(copy, "--events"), {**info(copy), "file": 0}])
    assert [{key: value for key, value in row.items() if key not in hidden} for row in rows] == [
        {key: value for key, value in row.items() if key not in hidden} for row in rows_in(trace)]
    assert rows[0]["host"] == rows[1]["host"] == info(copy)["recording"]["host"] != rows[2]["host"]
    assert re.fullmatch(r"rbd_data\.[0-9a-f]{16}\.00000000000000ab", rows[1]["object"])
    assert (rows[1]["namespace"], rows[3]["object"]) == ("", None)
    assert os.path.dirname(rows[4]["path"]) == os.path.dirname(rows[4]["new_path"]) != ""
    assert rows_in(copy, "--events")[1]["detail"] == "osd.12"
    mds, osd = info(copy)["daemons"]
    ended = rows_in(copy, "--events")[-1]
    assert (osd["daemon"], osd["fsid"]) == ("osd.12", "0a-1b")
    assert [mds[key] for key in ("daemon", *PLACE)] == [ended[key] for key in ("detail", *PLACE)]


def test_hashes_are_the_same_for_one_key_alone(tmp_path, export):
    trace, key = secretive(tmp_path / "t"), tmp_path / "home/.config/cephtrace/redact.key"
    first = rows_in(export("first", trace, "--redact"))
    assert key.stat().st_mode & 0o777 == 0o600
    assert rows_in(export("second", secretive(tmp_path / "u"), "--redact")) == first
    (tmp_path / "mailed").write_bytes(key.read_text().replace("\n", " \r\n").encode("utf-8-sig"))
    assert rows_in(export("third", trace, "--redact", "--key", tmp_path / "mailed")) == first
    other = rows_in(export("other", trace, "--redact", home="other-home"))
    assert other[0]["host"] != first[0]["host"]
    export("mailed", trace, "--redact", "--key", tmp_path / "mailed", "--force", status=1)
    (tmp_path / "weak").write_text("ceph\n")
    assert not export("refused", trace, "--redact", "--key", tmp_path / "weak", status=1).exists()


KEY = "3f9c0a7be1d24856c07e5ab913f4d862"


@pytest.mark.parametrize("saved", [f"{KEY}\n", KEY, f"\ufeff{KEY}\r\n"],
                         ids=["as generated", "no newline", "windows"])
def test_a_generated_key_gives_the_released_hashes(tmp_path, export, saved):
    """The hashes are those of cephtrace 0.1.0."""
    (tmp_path / "key").write_bytes(saved.encode())
    rows = rows_in(export("copy", secretive(tmp_path / "t"), "--redact", "--key", tmp_path / "key"))
    assert [rows[0]["host"], rows[0]["object"], rows[1]["object"], rows[4]["path"]] == [
        "cb90675e622e188f", "98eef68c2b5de89b", "rbd_data.98eef68c2b5de89b.00000000000000ab",
        "/98eef68c2b5de89b/5ad0ae90815a1fe2"]


def test_every_byte_inside_a_key_counts(tmp_path, export):
    trace, hosts = secretive(tmp_path / "t"), set()
    middles = [b"", b"\0", b"\r", b"\n", b"\r\n", b" ", b"\xc2\xa0", b"\xef\xbb\xbf"]
    for middle in middles:
        (tmp_path / "key").write_bytes(b"12345678" + middle + b"12345678")
        copy = export("copy", trace, "--redact", "--key", tmp_path / "key", "--force")
        hosts.add(rows_in(copy)[0]["host"])
    assert len(hosts) == len(middles)


def test_a_key_saved_as_utf16_is_refused(tmp_path):
    (tmp_path / "key").write_bytes(f"{KEY}\r\n".encode("utf-16"))
    error = run("cephtrace", "export", "--format=ctrace", "--redact", "--key", tmp_path / "key",
                "-o", tmp_path / "copy", secretive(tmp_path / "t"), status=1).stderr
    assert "is saved as UTF-16" in error and "iconv" in error


def test_a_redacted_trace_names_the_same_culprit(tmp_path, export):
    trace = trace_of(tmp_path, traffic(slow={2: {"queue": 20_000}}))
    assert blamed(report(export("copy", trace, "--redact"))) == [(2, "queue")]
