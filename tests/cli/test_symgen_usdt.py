"""USDT probes in specs. A debugger reads the values, and readelf the notes."""

import random
import re
import struct

import pytest
import yaml

from support import debugger
from support.programs import run
from support.symgen import (FIXTURES, USDT_HITS, build_usdt, generate, refusal, split_debug, tool,
                            write_spec)

SPEC = FIXTURES / "usdt.yaml"
ARM = "aarch64-linux-gnu-gcc"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_usdt(tmp_path_factory.mktemp("usdt") / "shop")


def file_offset(binary, vaddr):
    for fields in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", tool("readelf", "-lW", binary)):
        offset, start, size = (int(field, 16) for field in fields)
        if start <= vaddr < start + size:
            return vaddr - start + offset


def noted_sites(binary, name):
    notes = re.findall(rf"Name: {name}\s+Location: (\w+), .* Semaphore: (\w+)",
                       tool("readelf", "--notes", binary))
    return sorted(tuple(file_offset(binary, int(vaddr, 16)) for vaddr in note) for note in notes)


@pytest.mark.parametrize("command", [
    "gcc -O0", "gcc -O2", "gcc -O2 -fno-pic -no-pie", "g++ -x c++ -fpermissive -w -O2", "clang -O0",
    "clang -O2 -fuse-ld=lld -Wl,-z,separate-loadable-segments"])
def test_arguments_of_a_stripped_program(tmp_path, command):
    binary = build_usdt(tmp_path / "shop", command)
    tool("strip", binary)
    assert debugger.trace(binary, generate(tmp_path, binary, SPEC))[1] == USDT_HITS


@pytest.mark.parametrize("command", ["gcc -O2", "gcc -O2 -no-pie", f"{ARM} -O0", f"{ARM} -O2"])
def test_every_site_has_its_semaphore(tmp_path, command):
    binary = build_usdt(tmp_path / "shop", command)
    for probe in generate(tmp_path, binary, SPEC)["probes"]:
        assert sorted((site["offset"], site["semaphore"]) for site in probe["sites"]) == (
            noted_sites(binary, probe["name"]))


def test_a_file_whose_addresses_were_moved(tmp_path):
    """As after prelink, the notes have other addresses than the file's sections."""
    binary = build_usdt(tmp_path / "shop")
    expected = generate(tmp_path, binary, SPEC)
    data = binary.read_bytes()
    for note in re.findall(r"Location: (\w+), Base: (\w+), Semaphore: (\w+)",
                           tool("readelf", "--notes", binary)):
        old, new = (struct.pack("<3Q", *(int(vaddr, 16) + shift for vaddr in note))
                    for shift in (0, 0x3000010))
        assert old in data
        data = data.replace(old, new)
    binary.write_bytes(data)
    assert generate(tmp_path, binary, SPEC) == expected


def test_a_cast_gives_an_argument_its_type(tmp_path):
    binary = build_usdt(tmp_path / "shop")
    spec = write_spec(tmp_path, {"name": "p", "usdt": "shop:order", "fields": {
        "item": "arg0.(order).item", "count": "arg0.(int)", "number": "arg0",
        "code": {"path": "arg0.(order).code", "as": "string"},
        "address": {"path": "arg0", "as": "pointer"}}})
    profile = generate(tmp_path, binary, spec)
    (_, fields), = debugger.trace(binary, profile)[1]
    assert fields.pop("number") == fields.pop("address")
    assert fields == {"item": "teapot", "count": -70000, "code": "abcd"}
    assert profile["probes"][0]["fields"]["address"] == ["ptr", "arg0"]
    tool("strip", binary)
    assert "field item: no debug data" in refusal(tmp_path, "--probes", spec, binary)


@pytest.mark.parametrize("name, field, message", [
    ("shop:ordr", "arg0", "the file has no USDT probe shop:ordr\n  Did you mean shop:order?"),
    ("store:order", "arg0", "Did you mean shop:order?"),
    ("shop:order", "arg4", "has no argument 'arg4'; it has arg0 to arg3"),
    ("shop:order", "arg0.item", "as in arg0.(Type).member"),
    ("shop:order", "arg2.(order).item", "arg2 cannot be a pointer"),
    ("shop:order", "&arg0", "has no address"),
    ("shop:order", {"path": "arg2", "as": "string"}, "arg2 cannot be a pointer"),
    ("shop:order", {"path": "arg0", "as": "bytes"}, "{data: arg0, length: LENGTH}"),
    ("shop:step", "arg1", "has no arg1"),
])
def test_mistakes(tmp_path, program, name, field, message):
    spec = write_spec(tmp_path, {"name": "p", "usdt": name, "fields": {"x": field}})
    assert message in refusal(tmp_path, "--probes", spec, program)


def test_a_semaphore_that_the_kernel_would_miss_is_refused(tmp_path):
    binary = build_usdt(tmp_path / "shop", "gcc -O2 -fuse-ld=lld")
    assert "-z,separate-loadable-segments" in refusal(tmp_path, "--probes", SPEC, binary)


@pytest.mark.parametrize("change, message", [
    (lambda site: site.update(semaphore=site["semaphore"] + 2), "has no USDT probe at offset"),
    (lambda site: site.pop("semaphore"), "differs from the debug data"),
])
def test_check_holds_the_semaphore_against_the_note(tmp_path, program, change, message):
    profile = generate(tmp_path, program, SPEC)
    path, = tmp_path.glob("out/*")
    run("cephtrace-symgen", "--check", "--probes", SPEC, path, program)
    change(profile["probes"][0]["sites"][0])
    path.write_text(yaml.safe_dump(profile))
    assert message in run("cephtrace-symgen", "--check", "--probes", SPEC, path, program,
                          status=1).stderr


def test_damaged_notes_never_crash_it(tmp_path, program):
    start, size = (int(number, 16) for number in re.search(
        r"\.note\.stapsdt +NOTE +\w+ (\w+) (\w+)", tool("readelf", "-SW", program)).groups())
    dice, damaged, statuses = random.Random(1), tmp_path / "damaged", set()
    for _ in range(100):
        data = bytearray(program.read_bytes())
        for _ in range(3):
            data[start + dice.randrange(size)] = dice.choice(b"\0\x01\xff@%$([-, 8f")
        damaged.write_bytes(data)
        for task in (["-o", tmp_path, "--probes", SPEC], ["--show", "shop:order"]):
            statuses.add(run("cephtrace-symgen", *task, damaged, status=None,
                             errors="replace").returncode)
    assert statuses == {0, 1}


NOTE = """
1:  {instruction}
    .pushsection .note.stapsdt, "", "note"
    .balign 4
    .4byte 8, 3f - 2f, 3
    .asciz "stapsdt"
2:  .8byte 1b, 0, {semaphore}
    .asciz "own", "probe", "{operands}"
3:  .balign 4
    .popsection
"""
PROGRAM = """
    .data
    .type table, %object
table: .4byte 11, -22, 33, 0x3fc00000
    .bss
zeroed: .2byte 0
    .text
    .globl main
main:
{}
    .section .note.GNU-stack, "", %progbits
"""
X86 = """
    mov $0x1122334455668899, %rcx
    mov $-5, %r9
    mov $0xf0, %esi
    lea table + 4(%rip), %rdx
    {}
    xor %eax, %eax
    ret
"""


def assemble(folder, *sites, compiler="gcc", instruction="nop", semaphore=0):
    """A program with a site of own:probe for each text of operands."""
    notes = "".join(NOTE.format(instruction=instruction, semaphore=semaphore, operands=operands)
                    for operands in sites)
    (folder / "own.s").write_text(PROGRAM.format(X86.format(notes) if compiler == "gcc" else notes))
    tool(compiler, "-g", "-Wl,--build-id", "-o", folder / "own", folder / "own.s")
    return folder / "own"


def spec_of(folder, count=1):
    return write_spec(folder, {"name": "p", "usdt": "own:probe",
                               "fields": {f"x{i}": f"arg{i}" for i in range(count)}})


@pytest.mark.parametrize("operands", [
    {"8@%rcx": 0x1122334455668899, "4@%ecx": 0x55668899, "-2@%cx": -0x7767, "1@%cl": 0x99,
     "1@%ch": 0x88, "-1@%sil": -16, "-4@%r9d": -5, "2@%r9w": 0xfffb, "1@%r9b": 0xfb,
     "-4@%rcx": 0x55668899, "%r9": 2**64 - 5, "4@%si": 0xf0},
    {"-4@(%rdx)": -22, "4@-4(%rdx)": 11, "4@0x4(%rdx)": 33, "4f@8(%rdx)": 1.5, "-4@$-7": -7,
     "1@$-1": 255, "8@$-1": 2**64 - 1, "4@table(%rip)": 11, "-4@4+table(%rip)": -22,
     "4@table+8(%rip)": 33, "4@table": 11, "4f@$0x40000000": 2.0},
])
def test_x86_operands(tmp_path, operands):
    binary = assemble(tmp_path, " ".join(operands))
    (_, fields), = debugger.trace(binary, generate(tmp_path, binary,
                                                   spec_of(tmp_path, len(operands))))[1]
    assert dict(zip(operands, fields.values())) == operands


def test_a_variable_is_found_in_the_debug_file(tmp_path):
    binary = assemble(tmp_path, "4@table(%rip)")
    debug_file = split_debug(binary, tmp_path / "own.debug")
    spec = spec_of(tmp_path)
    assert "no symbol table says where table is" in refusal(tmp_path, "--probes", spec, binary)
    profile = generate(tmp_path, binary, spec, debug_file)
    assert debugger.trace(binary, profile)[1] == [("p", {"x0": 11})]


def test_arm_operands(tmp_path):
    operands = {"8@x0": "x0", "-4@w19": ["s32", "x19"], "1@x30": ["u8", "x30"], "8@sp": "sp",
                "-4@[sp, 12]": ["s32", "sp", 12], "8@[x1]": ["u64", "x1", 0], "-4@-7": -7, "4@5": 5,
                "2@[x29, #-6]": ["u16", "x29", -6], "8@xzr": 0, "8f@[x2,8]": ["u64", "x2", 8]}
    binary = assemble(tmp_path, " ".join(operands), compiler=ARM)
    site, = generate(tmp_path, binary, spec_of(tmp_path, len(operands)))["probes"][0]["sites"]
    assert dict(zip(operands, site["args"].values())) == operands


@pytest.mark.parametrize("compiler, operand", [
    *(("gcc", operand) for operand in (
        "8f@%xmm0", "4@(%rdx,%rsi,4)", "4@table(%rdx)", "8@.LC0(%rip)", "4@8(%rip)", "4@%fs:16",
        "16@%rax", "3@%rax", "8@", "8@$", "4@4096", "8@%ch", "4@0x80000000(%rdx)", "4@$1x",
        "8@%st")),
    *((ARM, operand) for operand in ("8f@v0", "4@[x0, x1]", "4@[x0, w1, sxtw 2]", "8f@1.5e+0",
                                     "4@[x0, #:lo12:table]", "4@[8]")),
])
def test_an_operand_that_cannot_be_read_is_an_error(tmp_path, compiler, operand):
    binary = assemble(tmp_path, operand, compiler=compiler)
    assert f"arg0 is {operand} at 0x" in refusal(tmp_path, "--probes", spec_of(tmp_path), binary)


def test_sites_can_differ_in_size_but_not_in_sign(tmp_path):
    binary = assemble(tmp_path, "-4@$9", "1@%cl", "8@%r9")
    hits = debugger.trace(binary, generate(tmp_path, binary, spec_of(tmp_path)))[1]
    assert [fields["x0"] for _, fields in hits] == [9, 0x99, 2**64 - 5]
    for sites in (("4@%ecx", "-8@%r9"), ("8@%rcx", "-4@$-1"), ("4f@%ecx", "4@$1")):
        assert "its sites disagree on the type of arg0" in refusal(
            tmp_path, "--probes", spec_of(tmp_path), assemble(tmp_path, *sites))


@pytest.mark.parametrize("flaw, message", [
    ({"instruction": "cld"}, "where the file has no nop"),
    ({"semaphore": "zeroed"}, "is not a word of the file's writable data"),
    ({"semaphore": "main"}, "is not a word of the file's writable data"),
    ({"semaphore": "table + 1"}, "is not a word of the file's writable data"),
])
def test_a_note_that_is_wrong(tmp_path, flaw, message):
    binary = assemble(tmp_path, "8@%rcx", **flaw)
    assert message in refusal(tmp_path, "--probes", spec_of(tmp_path), binary)
