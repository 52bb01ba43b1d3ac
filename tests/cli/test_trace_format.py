"""The files are as doc/dev/trace-format.md says, in both directions."""

import json
import random
import resource
import struct
import subprocess

import pytest
from support import reference_reader as reference
from support.programs import run
from support.traces import (ABSENT, SECOND, START, Cut, chunks_of, fact, finish, flush, forge_chunk,
                            make_trace, make_workload, op, rfc3339)


def shown(value):
    """A value as doc/rows.md has it in JSON."""
    content = value.content
    if content is None:
        return None
    if value.type == reference.LIST:
        return [shown(*record.values()) if len(record) == 1 else shown_record(record)
                for record in content]
    if value.type == reference.MAP:
        pairs = (record.values() for record in content)
        return shown_record({shown(name): member for name, member in pairs})
    return {
        reference.UINT: int,
        reference.INT: lambda number: number - (number >> 63 << 64),
        reference.BOOL: bool,
        reference.FLOAT: lambda bits: struct.unpack("<d", struct.pack("<Q", bits))[0],
        reference.TEXT: bytes.decode,
        reference.TIME: rfc3339,
        reference.PG: lambda pg: f"{pg >> 32}.{pg & 0xFFFFFFFF:x}",
    }[value.type](content)


def shown_record(record):
    return {name: shown(value) for name, value in record.items()
            if value.state != reference.ABSENT and name != "serial"}


def holds_cut(value):
    records = value.content if isinstance(value.content, list) else []
    return value.state == reference.CUT or any(
        holds_cut(member) for record in records for member in record.values())


def assert_readers_agree(path, count):
    rows, _ = reference.read(path.read_bytes())
    expected = [{"type": row.table, **shown_record(row.values),
                 "cut": [name for name, value in row.values.items() if holds_cut(value)]}
                for row in rows]
    replayed = run("cephtrace", "replay", "--format", "jsonl", path).stdout.splitlines()
    assert len(expected) == count
    assert list(map(json.loads, replayed)) == expected


@pytest.mark.parametrize("workload", ["write", "rand", "rbd"])
def test_another_reader_gets_the_same_rows_of_a_workload(tmp_path, workload):
    assert_readers_agree(make_workload(tmp_path / "t", workload, 9000, 5000), 9000)


def test_another_reader_gets_the_same_odd_rows(tmp_path):
    pick = random.Random(1).choice
    lines = [op(1000, state="in_flight", serial=7)]
    for tid in range(600):
        lines.append(op(
            tid, START + tid * 7919 % 600 * 10_000 + 1,
            client=pick([4119, -1, 2**63 - 1, -2**63, None]), size=pick([0, 2**64 - 1, ABSENT]),
            object=pick(["", "a b\n", "größe", Cut("rbd_da"), f"o{tid}", None]),
            acting=pick([[], [3, ABSENT, 5], Cut([1]), None]), write=pick([True, False]),
            ops=pick([["call", ABSENT, ABSENT, "rbd", Cut("get")], [None] * 10, ABSENT])))
        if tid % 250 == 249:
            lines.append(flush(tid // 250))
    lines += [op(1000, serial=7), op(1001, ABSENT, seen_at=START + 5)]
    assert_readers_agree(make_trace(tmp_path / "t", *lines, finish(9)), 602)


def test_zstd_accepts_the_file(tmp_path):
    path = make_trace(tmp_path / "t", op(1), flush(1), flush(2), finish(3))
    listing = subprocess.run(["zstd", "-lv", path], capture_output=True, text=True).stdout
    assert subprocess.run(["zstd", "-tq", path]).returncode == 0
    assert "Check: XXH64" in listing


@pytest.mark.parametrize("workload, rate", [("write", 1000), ("rand", 15000)])
def test_a_bench_row_takes_under_ten_bytes(tmp_path, workload, rate):
    assert make_workload(tmp_path / "t", workload, 50_000, rate).stat().st_size < 10 * 50_000


def test_which_chunks_are_written_when(tmp_path):
    path = make_trace(
        tmp_path / "t", fact("targets", 1, comm="a"), flush(10),
        fact("targets", 1, comm="a"), flush(11),
        fact("targets", 2, comm="b"), op(1, START + 11 * SECOND), op(2, START + 8 * SECOND),
        "lost 5", flush(12), flush(70), finish(71))
    labels, payloads = zip(*reference.payloads(path.read_bytes()))
    assert [(label.sequence, label.kind, label.rows, label.lost) for label in labels] == [
        (0, reference.DESCRIPTION, 0, 0), (1, reference.HEARTBEAT, 0, 0),
        (2, reference.FACTS, 0, 5), (3, reference.LATE_ROWS, 1, 5), (4, reference.ROWS, 1, 5),
        (5, reference.DESCRIPTION, 0, 5), (6, reference.CLOSING, 0, 5)]
    assert payloads[2].repeated(reference.read_fact) == [
        (("targets", "2"), {"comm": (reference.TEXT, reference.KNOWN, b"b")})]
    payloads[6].section()
    assert len(payloads[6].repeated(reference.read_fact)) == 2


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def section(*pieces):
    data = b"".join(pieces)
    return varint(len(data)) + data


def constant(number):
    return section(varint(0), varint(2 * number))


def column(name, type_, *data, members=()):
    """A declaration and its data, with every value known."""
    return (section(name.encode()) + varint(type_) + section(*(each[0] for each in members)),
            section(constant(reference.KNOWN), *data, *(each[1] for each in members)))


def rows_payload(*columns, table="client_op"):
    declarations, data = zip(column("time", reference.TIME, constant(START + 1)), *columns)
    return section(section(table.encode()), *declarations) + b"".join(data)


def replay_forged(tmp_path, payload, status, **changes):
    """Replays a trace of op 2, with a forged chunk in the place of op 1's."""
    path = make_trace(tmp_path / "t", op(1), flush(1), op(2), finish())
    data, victim = path.read_bytes(), chunks_of(path)[1]
    forged = forge_chunk(victim.label, payload, **changes)
    path.write_bytes(data[:victim.start] + forged + data[victim.end:])
    result = run("cephtrace", "replay", "--format", "jsonl", path, status=status, preexec_fn=lambda:
                 resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20)))
    return list(map(json.loads, result.stdout.splitlines())), result.stderr


def test_what_a_later_release_adds_is_skipped(tmp_path):
    rows, stderr = replay_forged(tmp_path, rows_payload(
        column("colour", 77, b"\xff" * 9), column("pid", reference.FLOAT, constant(3)),
        column("ops", reference.LIST, constant(1), members=[
            column("flags", reference.UINT, constant(9)),
            column("length", reference.UINT, constant(512))]),
        column("tid", reference.UINT, constant(99))), 0, extra=b"a new field")
    assert [row["tid"] for row in rows] == [99, 2]
    assert rows[0]["pid"] is None
    assert rows[0]["ops"] == [
        {"op": None, "offset": None, "length": 512, "class": None, "method": None}]
    assert stderr == ""


@pytest.mark.parametrize("changes, warned", [({}, True), ({"kind": 99}, True),
                                             ({"kind": 99, "rows": 0}, False)])
def test_unknown_tables_and_chunks_are_skipped(tmp_path, changes, warned):
    rows, stderr = replay_forged(tmp_path, rows_payload(table="weather"), 0, **changes)
    assert [row["tid"] for row in rows] == [2]
    assert ("skipped 1 row of an unknown type; upgrade" in stderr) == warned


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    rows, stderr = replay_forged(tmp_path, b"", 1, version=2)
    assert rows == []
    assert "format 2" in stderr and "Upgrade cephtrace" in stderr


def texts(count, length, shared, suffixes, reference_number=1):
    return column("object", reference.TEXT, varint(count), length, shared, section(suffixes),
                  constant(reference_number))


def repeats(length, count):
    """A series of 0 and then LENGTH, which makes each text of a dictionary repeat the first."""
    return section(varint(3), section(struct.pack("<QQ", 0, length)), b"\0" + b"\1" * count)


REFUSED = {
    "payload too large": (rows_payload(), {"plain_bytes": 2**32 - 1}),
    "frame too large": (rows_payload(), {"stored_bytes": 2**32 - 1}),
    "too many rows": (rows_payload(), {"rows": 65537}),
    "frame expands beyond its label": (bytes(1 << 20), {"plain_bytes": 100}),
    "too many entries": (rows_payload(texts(2**40, constant(0), constant(0), b"")), {}),
    "text too long": (rows_payload(texts(1, constant(65537), constant(0), bytes(65537))), {}),
    "prefixes expand too far": (
        rows_payload(texts(10**5, constant(65536), repeats(65536, 10**5), bytes(65536))), {}),
    "prefix of nothing": (rows_payload(texts(1, constant(2), constant(1), b"a")), {}),
    "no such entry": (rows_payload(texts(1, constant(1), constant(0), b"a", 2)), {}),
    "list too long": (rows_payload(column("acting", reference.LIST, constant(4097))), {}),
    "series ends early": (rows_payload(column("tid", reference.UINT, section(b"\1\0\0"))), {}),
    "unknown encoding": (rows_payload(column("tid", reference.UINT, section(b"\4\0\0\0"))), {}),
    "column twice": (rows_payload(*[column("tid", reference.UINT, constant(1))] * 2), {}),
    "too many columns": (rows_payload(*[column("x", reference.UINT)] * 1024), {}),
    "row outside its label": (rows_payload(), {"first": START + 2, "last": START + 2}),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_chunk_beyond_the_format_is_refused_in_little_memory(tmp_path, case):
    payload, changes = REFUSED[case]
    rows, stderr = replay_forged(tmp_path, payload, 3, **changes)
    assert [row["tid"] for row in rows] == [2]
    assert "is damaged" in stderr and "format" in stderr


def test_a_merge_is_bounded_in_memory(tmp_path):
    label = chunks_of(make_trace(tmp_path / "t", op(1), finish()))[1].label
    payload = rows_payload(texts(256, constant(65536), repeats(65536, 256), bytes(65536)))
    (tmp_path / "t").write_bytes(b"".join(
        forge_chunk(label, payload, sequence=sequence) for sequence in range(70)))
    assert "would take over 1024 MiB" in run("cephtrace", "replay", tmp_path / "t", status=1).stderr


def test_every_command_notices_any_malformed_column(tmp_path):
    """Also one that it has no use for."""
    data = make_trace(tmp_path / "t", op(1, snapshot="head"), finish()).read_bytes()
    chunk, (_, payload) = next(
        pair for pair in zip(reference.chunks(data), reference.payloads(data))
        if pair[0].label.kind == reference.ROWS)
    columns = reference.read_table(payload)[1]
    assert "snapshot" in [column.name for column in columns]
    for column in columns:
        forged = bytearray(payload.data)
        section = payload.section()
        forged[payload.position - len(section.data) + 1] = 9  # the encoding of its states
        path = tmp_path / "forged"
        path.write_bytes(data[:chunk.start] + forge_chunk(chunk.label, bytes(forged))
                         + data[chunk.end:])
        for command in "replay", "info", "report":
            assert "is malformed" in run("cephtrace", command, path, status=3).stderr
