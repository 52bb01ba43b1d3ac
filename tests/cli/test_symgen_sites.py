"""A site is on a safe instruction: symgen moves it to one, or says why it cannot."""

import json
import platform
import re

import pytest
import yaml

from support import debugger, moves
from support.programs import REPOSITORY, run
from support.symgen import build, build_id, build_usdt, generate, refusal, tool, write_spec

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the debugger is for x86-64")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return moves.build(tmp_path_factory.mktemp("moves") / "moves", "gcc")


def mnemonics(binary, profile):
    """By objdump, of the instruction at each site. These files are loaded at their offsets."""
    listing = dict(re.findall(r"^ +(\w+):\t(\S+)", tool("objdump", "-d", "--no-show-raw-insn",
                                                        binary), re.MULTILINE))
    return {probe["name"]: [listing[f"{site['offset']:x}"] for site in probe["sites"]]
            for probe in profile["probes"]}


def test_a_moved_site_sees_each_call_once_with_its_values(tmp_path, program):
    profile = generate(tmp_path, program, write_spec(tmp_path, *moves.probes(moves.ON_X86)))
    assert mnemonics(program, profile) == {
        "wipes": ["movq"], "counts": ["ret"], "loads": ["ret"], "pads": ["ret"],
        "switches": ["push"], "joins": ["ret"], "twice": ["nop", "ret"], "names": ["ret"]}
    moves.assert_hits_are_the_calls(*debugger.trace(program, profile), moves.ON_X86)


@pytest.mark.parametrize("function, path, before, after", [
    ("wipes", "cell.first", "cell, or memory that it", "cell, or memory that it"),
    ("counts", "cell.first", "a jump may enter", "cell, or memory that it"),
    ("counts", "cell.other[0]", "a jump may enter", "cell, or memory that it"),
    ("clobbers", "b", "a jump may enter", "b, or memory that it"),
    ("joins", "cell.second", "a jump may enter", "cell, or memory that it"),
    ("loops", "b", "a jump may enter", "a jump may enter"),
    ("loops_by_register", "b", "a jump may enter", "a jump may enter"),
])
def test_a_site_that_cannot_be_moved_is_refused(tmp_path, program, function, path, before, after):
    spec = write_spec(tmp_path, {"name": "p", "function": function, "fields": {"a": path}})
    assert re.search(f"probe p: the instruction at offset 0x\\w+ is not known to be safe to probe, "
                     f"and the site cannot be moved: before it, {before}.*; after it, {after}",
                     refusal(tmp_path, "--probes", spec, program))


def test_an_optional_field_that_would_be_wrong_is_unknown(tmp_path, program):
    fields = {"a": "cell.second", "b": {"path": "b", "optional": True}}
    spec = write_spec(tmp_path, {"name": "p", "function": "clobbers", "fields": fields})
    output, hits = debugger.trace(program, generate(tmp_path, program, spec))
    assert [fields for _, fields in hits] == [
        {"a": a, "b": None} for name, a, _ in map(json.loads, output.splitlines())
        if name == "clobbers"]


def test_the_start_and_the_end_of_a_span_do_not_meet(tmp_path, program):
    probes = [{"name": "start", "function": "run_wipes"},
              {"name": "end", "function": "wipes", "fields": {"a": "cell.second"}}]
    start, end = generate(tmp_path, program, write_spec(tmp_path, *probes))["probes"]
    assert start["sites"][0]["offset"] == end["sites"][0]["offset"]
    spec = write_spec(tmp_path, *probes, spans=[{"name": "s", "start": "start", "end": "end"}])
    assert "change places with a site of probe start" in refusal(
        tmp_path, "--probes", spec, program)


def test_a_site_is_not_moved_to_where_an_exception_lands(tmp_path):
    spec = write_spec(tmp_path, {"name": "p", "function": "lands", "fields": {"b": "b"}})
    elsewhere, there = (build(tmp_path / name, "g++ -O2 -fno-pie -no-pie", f'-DPAD="{pad}"',
                              "landing.cc") for name, pad in (("a", "4b-1b"), ("b", "2b-1b")))
    assert debugger.trace(elsewhere, generate(tmp_path, elsewhere, spec))[1] == [("p", {"b": 7})]
    assert "after it, a jump may enter the code" in refusal(tmp_path, "--probes", spec, there)


def test_a_site_is_not_moved_into_an_exclusive_sequence(tmp_path):
    binary = moves.build(tmp_path / "moves", "aarch64-linux-gnu-gcc")
    spec = write_spec(tmp_path, {"name": "p", "function": "reserves"})
    assert "after it, there is a branch, or an instruction whose effects are not known" in refusal(
        tmp_path, "--probes", spec, binary)


def test_a_usdt_site_on_a_long_nop_is_refused(tmp_path):
    binary = build_usdt(tmp_path / "usdt")
    spec = write_spec(tmp_path, {"name": "p", "usdt": "shop:numbers"})
    offset = generate(tmp_path, binary, spec)["probes"][0]["sites"][0]["offset"]
    overwrite(binary, offset, "0f1f440000")
    assert "is not known to be safe" in refusal(tmp_path, "--probes", spec, binary)


def overwrite(binary, offset, code):
    with open(binary, "r+b") as file:
        file.seek(offset)
        file.write(bytes.fromhex(code))


def test_a_built_in_probe_without_a_safe_site_leaves_the_others_in_the_profile(tmp_path):
    binary = build(tmp_path / "client", "g++ -O0", "objecter.cc")
    path = tmp_path / f"{build_id(binary)}.yaml"
    run("cephtrace-symgen", "-o", tmp_path, binary)
    *others, last = yaml.safe_load(path.read_text())["probes"]
    # syscall and two nops take the place of the frame's first two instructions.
    assert last["sites"][0]["bytes"] == "554889e5"
    overwrite(binary, last["sites"][0]["offset"], "0f059090")
    warning = run("cephtrace-symgen", "-o", tmp_path, binary).stderr
    *same, unavailable = yaml.safe_load(path.read_text())["probes"]
    assert same == others and "sites" not in unavailable
    assert f"probe {last['name']} is unavailable: {unavailable['unavailable']}" in warning
    assert f"the probe {last['name']} is unavailable: the instruction at" in run(
        "cephtrace-symgen", "--check", path, binary).stdout


@pytest.mark.parametrize("with_binary", [False, True])
def test_check_fails_a_profile_with_an_unsafe_site(tmp_path, program, with_binary):
    spec = write_spec(tmp_path, *moves.probes({"wipes": "cell.second"}))
    profile = generate(tmp_path, program, spec)
    site = profile["probes"][0]["sites"][0]
    site.update(offset=program.read_bytes().index(bytes.fromhex("c5fa7f07")), bytes="c5fa7f07")
    (tmp_path / "stored.yaml").write_text(yaml.safe_dump(profile))
    result = run("cephtrace-symgen", "--check", tmp_path / "stored.yaml", *[program] * with_binary,
                 status=1)
    assert f"probe wipes: the instruction at offset {site['offset']:#x} is not" in result.stderr


def test_every_shipped_site_is_on_the_list():
    paths = sorted((REPOSITORY / "profiles/debian").rglob("*.yaml"))
    output = run("cephtrace-symgen", "--check", *paths).stdout
    assert output.count(": ok against") == len(paths) and "unavailable" not in output
    assert {path.parent.name for path in paths} == {"amd64", "arm64"}


def test_a_function_that_was_merged_with_another_is_refused(tmp_path):
    source = tmp_path / "twins.cc"
    source.write_text("".join(f"__attribute__((noipa)) long {name}(long a) {{ return 3 * a; }}\n"
                              for name in ("left", "right"))
                      + "int main(int count, char **) { return left(count) - right(count); }\n")
    spec = write_spec(tmp_path, {"name": "p", "function": "left"})
    apart, merged = (build(tmp_path / how, "g++ -O2 -ffunction-sections -fuse-ld=lld",
                           f"-Wl,--icf={how}", source) for how in ("none", "all"))
    assert len(debugger.trace(apart, generate(tmp_path, apart, spec))[1]) == 1
    assert "_Z4leftl and _Z5rightl were merged" in refusal(tmp_path, "--probes", spec, merged)


def test_a_call_that_is_inlined_very_deep_is_found(tmp_path):
    inlined = "static inline __attribute__((always_inline)) void"
    source = tmp_path / "deep.cc"
    source.write_text(f'{inlined} f0(int a) {{ asm volatile("nop" : : "r"(a)); }}\n' + "".join(
        f'{inlined} f{n + 1}(int a) {{ asm volatile("nop"); f{n}(a); }}\n' for n in range(300))
        + "int main(int count, char **) { f0(count); f300(count + 1); }\n")
    binary = build(tmp_path / "deep", "g++ -O2", source)
    spec = write_spec(tmp_path, {"name": "p", "function": "f0", "fields": {"a": "a"}})
    assert debugger.trace(binary, generate(tmp_path, binary, spec))[1] == [
        ("p", {"a": 1}), ("p", {"a": 2})]


@pytest.mark.parametrize("flags, mnemonic", [([], "call"), (["-Wl,-z,shstk"], "nop")])
def test_a_site_leaves_a_call_where_there_can_be_a_shadow_stack(tmp_path, flags, mnemonic):
    source = tmp_path / "call.cc"
    source.write_text('static inline void calls() { asm volatile("call main"); }\n'
                      'int main() { asm volatile("nop"); calls(); }\n')
    binary = build(tmp_path / "call", "g++ -O2", source, *flags)
    spec = write_spec(tmp_path, {"name": "p", "function": "calls"})
    assert mnemonics(binary, generate(tmp_path, binary, spec)) == {"p": [mnemonic]}
