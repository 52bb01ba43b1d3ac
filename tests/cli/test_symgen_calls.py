"""Sites: whatever the optimizer did, each call is hit once, and with its own arguments."""

import json
import platform
import re

import pytest

from support import debugger
from support.programs import run
from support.symgen import build, generate, refusal, tool, write_spec

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the debugger is for x86-64")

SOURCES = ("calls.cc", "calls_other.cc")
CLANG_LOSES = {"cloned", "cloned_text", "inlined_text", "in_thunk"}
# With each build, the probes whose arguments it may leave without a location.
BUILDS = {
    "g++ -O0": {"only_inlined", "inlined_text"},
    "g++ -Og": set(),
    "g++ -O2": set(),
    "g++ -O2 -gdwarf-4 -fcf-protection -no-pie": set(),
    "g++ -O2 -fPIC -ffunction-sections -Wl,--gc-sections,-z,noseparate-code": set(),
    "g++ -O2 -fno-merge-debug-strings": set(),
    "g++ -O2 -fdebug-types-section": set(),
    "g++ -O3": set(),
    "g++ -O2 -flto": {"const_method", "overload_pair", "in_header"},
    "g++ -O2 -gdwarf-5 -gz -march=x86-64-v3 -fuse-ld=lld": set(),
    "g++ -O2 -flto -gz -fcf-protection -march=x86-64-v3 -no-pie": {"const_method", "overload_pair"},
    "clang++ -O2": CLANG_LOSES | {"constructor", "in_header"},
    "clang++ -O1 -gdwarf-4 -fcf-protection -fno-pic -no-pie": CLANG_LOSES,
    "clang++ -O3 -gz -march=x86-64-v3 -fuse-ld=lld": CLANG_LOSES | {"constructor", "in_header"},
    "clang++ -O2 -flto -fuse-ld=lld": CLANG_LOSES | {"const_method", "overload_pair", "in_header"},
    "clang++ -O2 -flto=thin -fuse-ld=lld": CLANG_LOSES | {"constructor", "in_header"},
    "clang++ -O0": {"only_inlined", "inlined_text"},
    "clang++ -O2 -fno-inline -Dalways_inline=noinline": {"cloned", "cloned_text"},
}
PLAIN = ("only_inlined cloned split in_header with_cold changes_at_once recursive hidden "
         "plain_c").split()
# The function of each probe, and the paths of the two values that it notes.
PROBES = {
    **{name: (name, "a", "b") for name in PLAIN},
    **{name: (name, "a[1]", "b") for name in ("inlined_text", "cloned_text")},
    "constructor": ("shapes::Square::Square", "a", "b"),
    "destructor": ("shapes::Square::~Square",),
    "method": ("shapes::Square::area(long)", "this.side", "b"),
    "const_method": ("shapes::Square::area(long) const", "this.side", "b"),
    "in_thunk": ("shapes::Radio::heard", "this.channel", "b"),
    "after_thunk": ("shapes::Radio::told", "this.channel", "b"),
    "overload_text": ("shapes::overloaded(int, char const*)", "a", "b[0]"),
    "overload_pair": ("shapes::overloaded(shapes::Count,const Pair &)", "a", "b.b"),
    "generic": ("shapes::generic<short>", "a", "b"),
}


def probe(name, function, *paths):
    fields = {key: {"path": path, "optional": True} for key, path in zip("ab", paths)}
    return {"name": name, "function": function, "fields": fields}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("calls") / "calls", "g++ -O2 -fcf-protection", *SOURCES)


@pytest.mark.parametrize("command", BUILDS)
def test_each_call_is_seen_once(tmp_path, command):
    binary = build(tmp_path / "calls", command, *SOURCES)
    spec = write_spec(tmp_path, *(probe(name, *rest) for name, rest in PROBES.items()))
    output, hits = debugger.trace(binary, generate(tmp_path, binary, spec))
    calls = [json.loads(line) for line in output.splitlines()]
    assert {name for name, *_ in calls} == set(PROBES)
    assert [name for name, _ in hits] == [name for name, *_ in calls]
    pairs = [(name, fields.get(key), value) for (name, fields), (_, *noted) in zip(hits, calls)
             for key, value in zip("ab", noted) if name != "destructor"]
    assert [pair for pair in pairs if pair[1] not in (None, pair[2])] == []
    assert {name for name, seen, _ in pairs if seen is None} <= BUILDS[command]


def test_the_fixture_has_what_it_is_meant_to(program):
    symbols = tool("nm", program)
    assert "splitll.part.0" in symbols and "with_coldll.cold" in symbols
    assert "clonedll.constprop.0" in symbols and "only_inlined" not in symbols


def test_a_literal_is_found_from_the_site(tmp_path, program):
    spec = write_spec(tmp_path, *({"name": name, "function": name, "fields": {"text": "a"}}
                                  for name in ("inlined_text", "cloned_text")))
    profile = generate(tmp_path, program, spec)
    assert {tuple(site["args"]["a"][:2]) for probe in profile["probes"]
            for site in probe["sites"]} == {("addr", "rip")}
    texts = [fields["text"] for _, fields in debugger.trace(program, profile)[1]]
    assert texts == ["first", "second", "third"] * 6


def test_the_address_of_a_variable_is_not_guessed(tmp_path):
    """In a library, the program's copy of a variable can replace the one in the debug data."""
    source = tmp_path / "variable.cc"
    source.write_text("long counter = 1; void use(long);\n"
                      "static inline void counted(long *a) { use(*a); use(*a + 1); }\n"
                      "void outer() { counted(&counter); use(0); }\n")
    library = build(tmp_path / "variable.so", "g++ -O2 -fPIC -shared", source)
    assert re.search(r"DW_OP_addr: \w+; DW_OP_stack_value", tool("readelf", "-w", library))
    spec = write_spec(tmp_path, {"name": "p", "function": "counted", "fields": {"n": "a[0]"}})
    assert "does not locate a at" in refusal(tmp_path, "--probes", spec, library)


def test_inlined_calls_are_found_after_dwz(tmp_path):
    binary = build(tmp_path / "calls", "g++ -O2", *SOURCES)
    spec = write_spec(tmp_path, probe("p", "in_header", "a", "b"))
    plain = generate(tmp_path, binary, spec)
    tool("dwz", binary)
    assert "DW_TAG_partial_unit" in tool("readelf", "--debug-dump=info", binary)
    assert generate(tmp_path, binary, spec) == plain


def test_only_units_that_name_a_function_are_searched(tmp_path):
    unrelated = tmp_path / "unrelated.cc"
    unrelated.write_text("int unrelated() { return 1; }\n")
    binary = build(tmp_path / "calls", "g++ -O2", *SOURCES, unrelated)
    spec = write_spec(tmp_path, probe("p", "in_header"))
    result = run("cephtrace-symgen", "-d", "-o", tmp_path, "--probes", spec, binary)
    assert "searching 2 of the 3 units of calls for in_header" in result.stderr


def test_only_a_thunk_with_a_copy_is_a_site(tmp_path, program):
    spec = write_spec(tmp_path, *(probe(name, *PROBES[name]) for name in PROBES if "thunk" in name))
    copy, jump = (probe["sites"] for probe in generate(tmp_path, program, spec)["probes"])
    assert ["addr", "rdi", -8] in [site["args"]["this"] for site in copy]
    assert len(jump) == 1


@pytest.mark.parametrize("command, refused", [
    ("g++ -O2", {"spins", "spins_inlined"}),
    ("g++ -O3", {"spins", "spins_inlined"}),
    ("g++ -O3 -funroll-loops -flto -gdwarf-4", {"spins", "spins_inlined"}),
    ("clang++ -O2", {"spins", "spins_inlined", "unrolled"}),
    ("clang++ -Os", {"spins", "spins_inlined"}),
])
def test_a_loop_never_gives_a_wrong_count(tmp_path, command, refused):
    binary = build(tmp_path / "loops", command, "loops.cc", "calls_other.cc")
    for name in ("spins", "spins_inlined", "unrolled", "in_a_loop", "on_two_paths"):
        spec = write_spec(tmp_path, probe(name, name, "a"))
        if name in refused:
            assert re.search("also reaches its first|does not say where the call begins",
                             refusal(tmp_path, "--probes", spec, binary))
        else:
            output, hits = debugger.trace(binary, generate(tmp_path, binary, spec))
            noted = [a for called, a, _ in map(json.loads, output.splitlines()) if called == name]
            assert len(hits) == len(noted) > 3
            for (_, fields), a in zip(hits, noted):
                assert fields["a"] == a or (fields["a"] is None and "-flto" in command)


@pytest.mark.parametrize("command, name, outcome", [
    ("g++ -O2", "joined", "exact"),
    ("g++ -Os", "Built::Built", "exact"),
    ("g++ -O2 -flto", "changes", "unknown"),
    ("clang++ -O2", "one_call", "refused"),
    ("clang++ -O2", "stores", "refused"),
    ("clang++ -Os", "hoisted", "refused"),
    ("clang++ -O2", "ignores", "unknown"),
    ("clang++ -O2", "overwrites", "unknown"),
    ("clang++ -O0", "Built::second", "exact"),
])
def test_what_misleads_gives_no_wrong_value(tmp_path, command, name, outcome):
    binary = build(tmp_path / "traps", command, "traps.cc")
    spec = write_spec(tmp_path, probe("p", name, "a", "b"))
    if outcome == "refused":
        assert "Probe its caller" in refusal(tmp_path, "--probes", spec, binary)
        return
    output, hits = debugger.trace(binary, generate(tmp_path, binary, spec))
    passed = [int(line.split()[1]) for line in output.splitlines() if line.split()[0] == name]
    assert passed and [fields.get("b") for _, fields in hits] == [
        value if outcome == "exact" else None for value in passed]


def test_a_start_that_is_inferred_gets_a_warning(tmp_path, program):
    spec = write_spec(tmp_path, probe("p", "only_inlined"))
    for binary, warns in ((program, False), (build(tmp_path / "c", "clang++ -O2", *SOURCES), True)):
        error = run("cephtrace-symgen", "-o", tmp_path, "--probes", spec, binary).stderr
        assert ("does not mark the start of 2 inlined calls" in error) == warns


def test_the_site_is_on_the_push_after_endbr64(tmp_path, program):
    spec = write_spec(tmp_path, probe("pushes", "main"), probe("leaf", "plain_c"))
    pushes, leaf = (probe["sites"][0] for probe in generate(tmp_path, program, spec)["probes"])
    code = program.read_bytes()
    assert code[pushes["offset"] - 4:pushes["offset"]].hex() == "f30f1efa"
    assert pushes["bytes"].startswith(("5", "415"))
    assert leaf["bytes"].startswith("f30f1efa")


def test_an_overload_can_be_named_without_typedefs(tmp_path, program):
    spec = write_spec(tmp_path, probe("a", "shapes::overloaded(unsigned long, Pair const&)"),
                      probe("b", PROBES["overload_pair"][0]))
    first, second = generate(tmp_path, program, spec)["probes"]
    assert first["sites"] == second["sites"]


@pytest.mark.parametrize("function, message", [
    ("shapes::overloaded", "function shapes::overloaded is ambiguous"),
    ("shapes::overloaded(int, char*)", "no overload matches shapes::overloaded(int, char*)"),
])
def test_overloads_are_listed(tmp_path, program, function, message):
    error = refusal(tmp_path, "--probes", write_spec(tmp_path, probe("p", function)), program)
    assert f"probe p: {message}" in error
    assert "shapes::overloaded(int, char const*)  at calls.cc:" in error
    assert "shapes::overloaded(shapes::Count, Pair const&)  at calls.cc:" in error


@pytest.mark.parametrize("function", ["nothing", "overloaded", "Square::area", "shapes::hidden"])
def test_a_missing_function_is_named(tmp_path, program, function):
    error = refusal(tmp_path, "--probes", write_spec(tmp_path, probe("p", function)), program)
    assert f"probe p: the debug data has no code of a function {function}\n" in error
