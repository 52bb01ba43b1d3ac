"""A reader of undamaged traces that follows doc/dev/trace-format.md and shares no code with us."""

import itertools
import struct
import subprocess
from collections import namedtuple

UNKNOWN, KNOWN, CUT, ABSENT = range(4)
UINT, INT, BOOL, FLOAT, TEXT, TIME, PG, LIST, MAP, FIELDS = range(1, 11)
DESCRIPTION, ROWS, LATE_ROWS, FACTS, HEARTBEAT, CLOSING = range(1, 7)
MASK = 2**64 - 1

LABEL = struct.Struct("<4sI4sHHQIIIIIIQQQ")
Label = namedtuple("Label", "magic size signature version kind recording part sequence "
                   "stored_bytes plain_bytes rows stored_checksum first last lost")
Chunk = namedtuple("Chunk", "label start frame_start end")
Declaration = namedtuple("Declaration", "name type members")
Value = namedtuple("Value", "type state content")
Row = namedtuple("Row", "table values")


def checksum(data):
    result = 0x811C9DC5
    for byte in data:
        result = (result ^ byte) * 0x01000193 % 2**32
    return result


class Section:
    def __init__(self, data):
        self.data, self.position = data, 0

    def take(self, count):
        self.position += count
        assert self.position <= len(self.data)
        return self.data[self.position - count:self.position]

    def varint(self):
        result = 0
        for shift in range(0, 64, 7):
            byte = self.take(1)[0]
            result |= (byte & 0x7F) << shift
            if byte < 0x80:
                return result
        raise ValueError("a varint is too long")

    def zigzag(self):
        number = self.varint()
        return (number >> 1) ^ -(number & 1)

    def section(self):
        return Section(self.take(self.varint()))

    def name(self):
        return self.section().data.decode()

    def repeated(self, read):
        items = []
        while self.position < len(self.data):
            items.append(read(self))
        return items


def chunks(data):
    start = 0
    while start < len(data):
        label = Label(*LABEL.unpack_from(data, start))
        assert (label.magic, label.signature, label.version) == (b"\x5c\x2a\x4d\x18", b"CTRC", 1)
        frame_start = start + 8 + label.size
        end = frame_start + label.stored_bytes
        stored_sum, = struct.unpack_from("<I", data, frame_start - 4)
        assert checksum(data[start:frame_start - 4]) == stored_sum
        assert checksum(data[frame_start:end]) == label.stored_checksum
        yield Chunk(label, start, frame_start, end)
        start = end


def payloads(data):
    """Yield each label with its payload. zstd skips the labels, and joins the payloads."""
    plain = Section(subprocess.run(["zstd", "-dcq"], input=data, capture_output=True,
                                   check=True).stdout)
    for chunk in chunks(data):
        yield chunk.label, Section(plain.take(chunk.label.plain_bytes))
    assert plain.position == len(plain.data)


def read_series(outer, count):
    series = outer.section()
    encoding = series.varint()
    if encoding == 3:
        entries = [entry for entry, in struct.iter_unpack("<Q", series.section().data)]
        return [entries[index] for index in series.take(count)]
    base = series.zigzag()
    if encoding == 0:
        return [base & MASK] * count
    shift = series.varint()
    if encoding == 1:
        return [base + (series.varint() << shift) & MASK for _ in range(count)]
    assert encoding == 2
    steps = (series.zigzag() << shift for _ in range(count))
    return [base + total & MASK for total in itertools.accumulate(steps)]


def read_texts(column, count):
    entry_count = column.varint()
    lengths, shares = read_series(column, entry_count), read_series(column, entry_count)
    suffixes, entries, entry = column.section(), [], b""
    for length, shared in zip(lengths, shares):
        entry = entry[:shared] + suffixes.take(length - shared)
        entries.append(entry)
    unused = iter(entries)
    return [entries[n - 1] if n else next(unused) for n in read_series(column, count)]


def read_records(outer, declarations, count):
    columns = {each.name: read_column(outer, each, count) for each in declarations}
    return [{name: values[i] for name, values in columns.items()} for i in range(count)]


def read_column(outer, declaration, count):
    column = outer.section()
    states = read_series(column, count)
    present = sum(state in (KNOWN, CUT) for state in states)
    contents = (read_texts if declaration.type == TEXT else read_series)(column, present)
    if declaration.type in (LIST, MAP, FIELDS):
        records = iter(read_records(column, declaration.members, sum(contents)))
        contents = [list(itertools.islice(records, length)) for length in contents]
    contents = iter(contents)
    return [Value(declaration.type, state, next(contents) if state in (KNOWN, CUT) else None)
            for state in states]


def read_declaration(section):
    return Declaration(section.name(), section.varint(),
                       section.section().repeated(read_declaration))


def read_table(outer):
    table = outer.section()
    return table.name(), table.repeated(read_declaration)


def read_item(fact):
    key, type_, state, content = fact.name(), fact.varint(), fact.varint(), fact.section().data
    if state not in (KNOWN, CUT):
        return key, Value(type_, state, None)
    return key, Value(type_, state, content if type_ == TEXT else int.from_bytes(content, "little"))


def read_fact(outer):
    fact = outer.section()
    return (fact.name(), fact.name() if fact.varint() else None), dict(fact.repeated(read_item))


def row_time(row):
    times = (row.values[name].content for name in ("time", "seen_at") if name in row.values)
    return next((time for time in times if time is not None), 0)


def read(data):
    """Return the rows in order of time, each op once, and the facts by (kind, id)."""
    tables, facts, rows = {}, {}, {}
    in_order = sorted(payloads(data), key=lambda pair: (pair[0].part, pair[0].sequence))
    for label, payload in in_order:
        if label.kind in (DESCRIPTION, CLOSING):
            tables.update(payload.section().repeated(read_table))
        if label.kind in (DESCRIPTION, CLOSING, FACTS):
            facts.update(payload.repeated(read_fact))
        if label.kind not in (ROWS, LATE_ROWS):
            continue
        table, declarations = read_table(payload)
        unknown = {each.name: Value(each.type, UNKNOWN, None) for each in tables[table]}
        for position, values in enumerate(read_records(payload, declarations, label.rows)):
            serial = values["serial"].content if "serial" in values else None
            place = (label.part, label.sequence, position) if serial is None else serial
            rows[label.recording, place] = Row(table, {**unknown, **values})
    return sorted(rows.values(), key=row_time), facts
