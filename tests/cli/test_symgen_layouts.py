"""Paths and fields, against what the fixture says of its own layout and passes at run time."""

import json
import re
import platform
from typing import NamedTuple

import subprocess

import pytest

from support import debugger
from support.symgen import FIXTURES, build, generate, refusal, write_spec

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the debugger is for x86-64")

BUILDS = [
    "g++ -O0",
    "g++ -O2 -fcf-protection -gz",
    "g++ -O2 -gdwarf-4 -no-pie",
    "g++ -O2 -fdebug-types-section",
    "clang++ -O0 -fstandalone-debug",
    "clang++ -O2 -fstandalone-debug",
]


class Traced(NamedTuple):
    command: str
    profile: dict
    truth: dict
    hits: dict

    def probe(self, name):
        return next(probe for probe in self.profile["probes"] if probe["name"] == name)


@pytest.fixture(scope="module", params=BUILDS)
def traced(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    program = build(folder / "layouts", request.param, "layouts.cc")
    profile = generate(folder, program, FIXTURES / "layouts.yaml")
    output, hits = debugger.trace(program, profile)
    assert len(hits) == len(dict(hits))
    return Traced(request.param, profile, json.loads(output), dict(hits))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("layouts") / "layouts", "g++ -O2", "layouts.cc")


def values(*items):
    return [{"value": item} for item in items]


def test_offsets_are_the_compilers(traced):
    fields = traced.probe("scalars")["fields"]
    assert {name: fields[name][2] for name in traced.truth["offsets"]} == traced.truth["offsets"]
    containers = traced.probe("containers")["fields"]
    assert containers["items"]["stride"] == traced.truth["item_size"]
    assert containers["essay"]["inline"] == traced.truth["string_size"]


def test_constants(traced):
    known = {name: traced.truth[name] for name in ("size", "limits_size", "slots", "floor")}
    assert traced.profile["constants"] == {
        **known, "green": 200, "low": -3, "mask": 20, "least": -2**63}


def test_scalars(traced):
    address = traced.truth["address"]
    assert traced.hits["scalars"] == {
        "address": address, "count": 99, "first": 11, "second": -22, "flag": True, "tiny": -8,
        "huge": 0xfedcba9876543210, "single": 1.5, "real": -2.25, "low": 5, "middle": -700,
        "bit": 1, "wide": 0xabcdef0123, "right": 2, "both": 0x20001, "colour": "GREEN",
        "mood": "LOW", "colour_number": 200, "little": 77, "counter": -9, "when": 123456789,
        "label": address + traced.truth["offsets"]["label"],
    }


def test_steps(traced):
    assert traced.hits["steps"] == {
        "cell": 6, "element": 4, "pointer": 3, "pointed": ord("i"), "reference": 2, "from_void": 3,
        "shared": 31, "unique": 42, "handle": 3, "handle_own": 9, "downcast": 0xfedcba9876543210,
        "upcast": 2, "beside_virtual": 6, "alternative": -8,
    }


def test_containers(traced):
    assert traced.hits["containers"] == {
        "text": "pointed to", "label": "in place", "id": "abcd",
        "grid": values(values(1, 2, 3), values(4, 5, 6)),
        "named": "short", "essay": "e" * 10, "view": "a view", "numbers": values(3, -1, 4),
        "words": values("one", "two"), "slice": "23456", "fixed": "in",
        "queue": values(7, -8, 9), "no_points": [], "no_entries": [], "route_count": 3,
        "routes": [{"name": "east", "points": [{"x": 3, "y": 4}, {"x": 5, "y": 6}]}],
        "only": [{"key": ord("k"), "number": 19}],
        "chain": [{"x": 1, "weight": 10, "count": 99}, {"x": 2, "weight": 20, "count": 99}],
        "items": [{"colour": "RED", "red": {"number": 17}},
                  {"colour": "GREEN", "green": {"word": "leaf"}}],
    }


def test_a_map_has_its_whole_count_so_that_the_rest_is_cut(traced):
    fields = traced.probe("containers")["fields"]
    assert (fields["routes"]["count"], fields["routes"]["max"]) == (fields["route_count"], 1)


def test_probe_headings(traced):
    """The source and the group are left out where they have their defaults."""
    headings = [[probe.get(key) for key in ("name", "source", "group", "function")]
                for probe in traced.profile["probes"][:4]]
    assert headings == [["scalars", None, None, "look"], ["steps", None, "paths", "look"],
                        ["containers", None, None, "look"], ["by_value", None, None, "by_value"]]


def test_structs_by_value(traced):
    assert traced.hits["by_value"] == {
        "x": -1, "y": 8, "slice": "23456", "shared": 32, "text": "by value", "raw": "\x08"}
    assert traced.hits["by_address"] == {"text": "by address", "after": 5}
    assert traced.hits["copied"] == {"count": 2, "after": 3}


def test_a_struct_whose_passing_is_not_evident_is_not_guessed(traced):
    certain = {"first": 3, "between": 4, "second": 6}
    assert certain.items() <= traced.hits["on_stack"].items()
    assert traced.hits["on_stack"].items() <= {**certain, "mixed": 8, "after": 9}.items()


def test_parameters_beyond_the_registers(traced):
    assert traced.hits["crowded"] == {
        "a": ord("a"), "c": -3, "d": -4, "e": -5, "f": True, "g": 7, "h": -8, "i": -9}


def test_hidden_result_does_not_shift_a_parameter(traced):
    assert traced.hits["with_result"] == ({} if "-O0" in traced.command else {"number": 12})


def test_an_inline_namespace_may_be_left_out(tmp_path, program):
    spec = write_spec(tmp_path, constants={"slots": {"enum": "store::Limits::SLOTS"}})
    assert generate(tmp_path, program, spec)["constants"] == {"slots": 48}


def test_an_offset_and_an_address(tmp_path, program, traced):
    spec = write_spec(tmp_path, constants={"label": {"offsetof": "Everything.label"},
                                           "start": {"address": ["gone", "_IO_stdin_used"]}})
    symbols = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    start, = (line.split()[0] for line in symbols.splitlines() if line.endswith(" _IO_stdin_used"))
    assert generate(tmp_path, program, spec)["constants"] == {
        "label": traced.truth["offsets"]["label"], "start": int(start, 16)}


def test_enums_are_numbers_for_other_sources(tmp_path, program):
    fields = {"plain": "all.mood", "named": {"path": "all.mood", "names": True}}
    spec = write_spec(tmp_path, {"name": "p", "function": "look", "fields": fields}, source="osd")
    profile = generate(tmp_path, program, spec)
    assert profile["probes"][0]["source"] == profile["probes"][0]["group"] == "osd"
    assert debugger.trace(program, profile)[1] == [("p", {"plain": -3, "named": "LOW"})]


@pytest.mark.parametrize("field, message", [
    ("all.req_id", "Everything has no member 'req_id'"),
    ("all.instances", "Everything has no member 'instances'"),
    ("all.shared.z", "Point has no member 'z'"),
    ("all.tiny.x", "signed char has no member 'x': it is not a class"),
    ("all.opaque.x", "void has no member 'x'"),
    ("al.tiny", "the function has no parameter 'al'; it has all, base, count"),
    ("all.twice", "Everything inherits 'twice' more than once"),
    ("all.diamond.shared", "cannot find 'shared' in Diamond: Shared is a virtual base"),
    ("all.diamond.(Shared).shared", "cast to Shared: Shared is a virtual base"),
    ("base.(Point).x", "cannot cast Second to Point: neither derives from the other"),
    ("base.(Nothing).x", "the debug data defines no type Nothing"),
    ("all.spots[2].x", "index 2 is past the end of an array of 2"),
    ("all.numbers[0]", "std::vector<int, std::allocator<int> > cannot be indexed"),
    ("all.slice", "Slice is not a scalar, a string or a known container"),
    ("all.extended", "long double is not a scalar"),
    ("&all.low", "a bit field has no address"),
    ("all.chain.root" + ".next" * 9, "the path goes through more than 8 pointers"),
    ("all.items._M_impl._M_start[99999999].number", "an offset is over the limit"),
    (["all.a", "all.b"], "Everything has no member 'a'; and Everything has no member 'b'"),
    ({"path": "all.numbers", "max": 256}, "max is 256, but only 255 such elements fit"),
    ({"path": "all.routes", "max": 2}, "max is 2, but only the first entry of a tree can be read"),
    ("all.padded", "Padded may need padding before it"),
    ({"path": "all.tiny", "max": 4}, "a scalar cannot have 'max'"),
    ({"path": "all.tiny", "fields": {"x": "item"}}, "signed char is not an array or a list"),
    ({"path": "all.items", "fields": {"x": "item.z"}}, "field x: Item has no member 'z'"),
    ({"data": "all.tiny", "length": 1}, "expected a pointer, not signed char"),
    ({"data": "all.text", "length": "all.real"}, "a length must be an integer, not double"),
    ({"when": {"tiny": 128}, "fields": {"x": "count"}}, "signed char cannot be 128"),
    ({"when": {"tiny": "RED"}, "fields": {"x": "count"}}, "signed char has no enumerator 'RED'"),
])
def test_a_required_field_fails_the_run(tmp_path, program, field, message):
    fields = {"tiny": "all.tiny", "tid": field}
    spec = write_spec(tmp_path, {"name": "osd.done", "function": "look", "fields": fields})
    assert re.match(rf"cephtrace-symgen: {program}: {spec}:\d+: probe osd.done: field tid: "
                    + re.escape(message), refusal(tmp_path, "--probes", spec, program))


def test_a_required_field_must_be_located(tmp_path, program):
    spec = write_spec(tmp_path, {"name": "p", "function": "crowded", "fields": {"b": "b"}})
    assert "field b: b is a floating-point parameter" in refusal(
        tmp_path, "--probes", spec, program)


def test_a_required_constant_fails_the_run(tmp_path, program):
    spec = write_spec(tmp_path, constants={"low": {"enum": "store::LOW"}})
    assert "constant low: the debug data defines no constant store::LOW" in refusal(
        tmp_path, "--probes", spec, program)
