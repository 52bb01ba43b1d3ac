"""Runs a program with breakpoints at a profile's sites, and reads each probe's fields there.

This is a second reader of profiles, which shares nothing with the tracer and needs no privilege.
"""

import ctypes
import os
import re
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

TRACEME, CONT, SINGLESTEP, GETREGS, SETREGS = 0, 7, 9, 12, 13
REGISTERS = ("r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags "
             "rsp ss fs_base gs_base ds es fs gs").split()
BREAKPOINT = b"\xcc"
WORD = 2**64
LIBC = ctypes.CDLL(None, use_errno=True)


def ptrace(request, pid, data=None):
    if LIBC.ptrace(request, pid, None, data) != 0:
        raise OSError(ctypes.get_errno(), "ptrace")


def shape(name):
    """The kind, the bits and the shift of a scalar type."""
    name = {"ptr": "u64", "addr": "u64", "bool": "b8"}.get(name, name)
    kind, bits, shift = re.fullmatch(r"(.)(\d+)(?:@(\d+))?", name).groups("0")
    return kind, int(bits), int(shift)


def convert(name, word):
    kind, bits, shift = shape(name)
    word = (word >> shift) % 2**bits
    if kind == "f":
        return struct.unpack({32: "f", 64: "d"}[bits], word.to_bytes(bits // 8, "little"))[0]
    if kind == "s" and word >> (bits - 1):
        return word - 2**bits
    return bool(word) if kind == "b" else word


class Reader:
    """Evaluates fields in a stopped process. A base that is missing raises KeyError."""

    def __init__(self, memory):
        self.memory = memory

    def word(self, address, size=8):
        return int.from_bytes(os.pread(self.memory, size, address), "little")

    def ref(self, ref, bases):
        if isinstance(ref, int):
            return ref
        name, base, *offsets = ["u64", ref] if isinstance(ref, str) else ref
        value = bases[base]
        for offset in offsets[:-1]:
            value = self.word(value + offset)
        if offsets:
            value = (value + offsets[-1]) % WORD
            if name != "addr":
                value = self.word(value, (sum(shape(name)[1:]) + 7) // 8)
        return convert(name, value)

    def elements(self, field, bases):
        at = self.ref(field["data"], bases)
        end = self.ref(field.get("end", 0), bases)
        if "count" in field:
            end = at + self.ref(field["count"], bases) * field["stride"]
        for _ in range(field["max"]):
            if at in (0, end):
                return
            yield self.fields(field["fields"], {**bases, "item": at})
            at = self.word(at + field["next"]) if "next" in field else at + field["stride"]

    def field(self, field, bases):
        if isinstance(field, list):
            return self.ref(field, bases)
        if "value" in field:
            number = self.ref(field["value"], bases)
            return {value: name for name, value in field["names"].items()}.get(number, number)
        if "fields" in field:
            return list(self.elements(field, bases))
        start = self.ref(field["data"], bases) + self.ref(field.get("skip", 0), bases)
        length = min(field["max"], self.ref(field.get("count", field["max"]), bases))
        data = os.pread(self.memory, length, start)
        return (data.partition(b"\0")[0] if "count" not in field else data).decode()

    def fields(self, fields, bases):
        values, numbers = {}, {}
        for name, field in fields.items():
            try:
                if isinstance(field, dict) and "when" in field:
                    selector = numbers[field["when"]]
                    matches = field["in"] if isinstance(field["in"], list) else [field["in"]]
                    if self.ref(selector, bases) in matches:
                        values[name] = self.fields(field["fields"], bases)
                    continue
                numbers[name] = field if isinstance(field, list) else field.get("value")
                values[name] = self.field(field, bases)
            except KeyError:
                values[name] = None
        return values


def address_of(pid, program, file_offset):
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, permissions, offset, *rest = line.split(maxsplit=5)
        start, end = (int(bound, 16) for bound in span.split("-"))
        within = file_offset - int(offset, 16)
        if rest[-1] == str(program) and "x" in permissions and 0 <= within < end - start:
            return start + within
    raise AssertionError(f"offset {file_offset:#x} is not in the code of {program}")


def resume(request, pid):
    """Whether the process stopped at a trap; otherwise it has ended well."""
    ptrace(request, pid)
    status = os.waitpid(pid, 0)[1]
    assert status == 0 or os.WIFSTOPPED(status) and os.WSTOPSIG(status) == signal.SIGTRAP, status
    return status != 0


def hits_of(pid, memory, program, profile):
    sites, originals = {}, {}
    for probe in profile["probes"]:
        for site in probe["sites"]:
            address = address_of(pid, program, site["offset"])
            expected = bytes.fromhex(site["bytes"])
            assert os.pread(memory, len(expected), address) == expected
            sites.setdefault(address, []).append((probe, site))
            originals[address] = expected[:1]
    for address in sites:
        os.pwrite(memory, BREAKPOINT, address)
    reader = Reader(memory)
    words = (ctypes.c_uint64 * len(REGISTERS))()
    while resume(CONT, pid):
        ptrace(GETREGS, pid, words)
        words[REGISTERS.index("rip")] -= 1
        registers = dict(zip(REGISTERS, words))
        address = registers["rip"]
        for probe, site in sites[address]:
            bases = {name: reader.ref(location, registers) % WORD
                     for name, location in site.get("args", {}).items()}
            yield probe["name"], reader.fields(probe.get("fields", {}), bases)
        ptrace(SETREGS, pid, words)
        os.pwrite(memory, originals[address], address)
        resume(SINGLESTEP, pid)
        os.pwrite(memory, BREAKPOINT, address)


def trace(program, profile):
    """The program's output, and the name and the fields of each hit. None marks the unavailable."""
    with tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen([program], stdout=output, preexec_fn=lambda: ptrace(TRACEME, 0))
        try:
            os.waitpid(child.pid, 0)
            with open(f"/proc/{child.pid}/mem", "r+b", buffering=0) as memory:
                hits = list(hits_of(child.pid, memory.fileno(), program.resolve(), profile))
        finally:
            child.kill()
            child.wait()
        output.seek(0)
        return output.read(), hits
