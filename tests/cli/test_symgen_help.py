"""Help in writing specs: --list, --show, and what a wrong name is told."""

import re

import pytest

from support.programs import run
from support.symgen import (FIXTURES, build_shop, build_usdt, generate, refusal, tool, write_spec)

SOURCE = (FIXTURES / "values.cc").read_text().splitlines()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    program, _ = build_shop(tmp_path_factory.mktemp("shop"))
    tool("strip", build_usdt(program.with_name("till")))
    return program


def listed(pattern, *inputs):
    lines = run("cephtrace-symgen", "--list", pattern, *inputs).stdout.splitlines()
    return dict(line.split("  # ") if "  # " in line else (line, None) for line in lines)


def shown(function, *arguments):
    """Each path, with what it is read as and its type."""
    lines = run("cephtrace-symgen", "--show", function, *arguments).stdout.splitlines()[1:]
    return [re.fullmatch(r"( *\S+) +(\S+) +(.*)", line).groups() for line in lines]


def place_of(text):
    return f"values.cc:{next(number for number, line in enumerate(SOURCE, 1) if text in line)}"


@pytest.mark.parametrize("command", ["g++ -O2", "g++ -O2 -flto", "clang++ -O2 -gdwarf-4"])
def test_what_is_listed_is_what_a_spec_accepts(tmp_path, command):
    program, _ = build_shop(tmp_path, command)
    found = listed("shop::*", program)
    assert {name: found[name] for name in found if not re.search("Parcel|Label", name)} == {
        "shop::Shelf<int>::put": place_of("void put("),
        "shop::floats": place_of("double floats("),
        "shop::integers": place_of("void integers("),
        "shop::pack(char const*, long int)".replace(" int", " int" * ("clang" not in command)):
            place_of("void pack(const"),
        "shop::pack(int)": place_of("void pack(int"),
        "shop::send": place_of("void send("),
        "shop::tally": place_of("void tally(") + ", inlined",
        "shop::texts": place_of("void texts("),
    }
    names = [name for name in found if not re.search("Parcel|Label", name)]
    probes = [{"name": f"p{number}", "function": name}
              for number, name in enumerate([*names, *listed("sweep", program)])]
    assert len(generate(tmp_path, program, write_spec(tmp_path, *probes))["probes"]) == 9


@pytest.mark.parametrize("pattern, names", [
    ("TALL", ["shop::tally"]), ("p::se", ["shop::send"]), ("s*p::t????", ["shop::tally",
                                                                          "shop::texts"]),
    ("f<int>::put", ["shop::Shelf<int>::put"]), ("sweep", ["sweep"]),
    ("shop::Parcel::~*", ["shop::Parcel::~Parcel"]),
])
def test_patterns(shop, pattern, names):
    assert list(listed(pattern, shop)) == names


def test_usdt_probes_are_listed_without_debug_data(shop):
    result = run("cephtrace-symgen", "--list", "shop:[st]*", shop.with_name("till"), status=1)
    assert "no debug data" in result.stderr and "no function or USDT probe matches" in result.stderr
    assert listed("shop:*e?", shop.with_name("till")) == {
        "shop:guarded": "USDT, 1 site, semaphore", "shop:order": "USDT, 1 site, semaphore",
        "shop:step": "USDT, 2 sites, semaphore"}


def test_several_binaries_get_headings(shop):
    assert list(listed("weigh", shop.parent)) == [f"# {shop.with_name('libscale.so')}", "weigh"]
    assert shown("weigh", shop.parent) == [("grams", "s32", "int")]


def test_parameters_and_members(shop):
    rows = shown("shop::send", shop)
    assert [row[:2] for row in rows] == [
        ("parcel", "-"), ("parcel.serial", "u32"), ("parcel.fragile", "bool"),
        ("parcel.weight", "f32"), ("parcel.price", "f64"), ("parcel.colour", "enum"),
        ("parcel.where", "pointer"), ("parcel.note", "text"), ("parcel.owner", "text"),
        ("parcel.label", "pointer"), ("parcel.stamps", "array"), ("parcel.debt", "s64"),
        ("limit", "enum")]
    types = {path: rest for path, _, rest in rows}
    assert (types["parcel"], types["parcel.owner"], types["parcel.colour"]) == (
        "shop::Parcel const&", "std::string", "shop::Colour: RED, GREEN")


def test_depth_and_path(shop):
    assert [row[0] for row in shown("shop::send", "--depth", 0, shop)] == ["parcel", "limit"]
    assert ("parcel.label.text", "text", "std::string") in shown("shop::send", "--depth", 2, shop)
    assert [row[:2] for row in shown("shop::send", "--path", "parcel.stamps", shop)] == [
        ("parcel.stamps", "array"), ("  item", "-"), ("  item.code", "s32"),
        ("  item.text", "text")]
    cast = "parcel.where.(shop::Label)"
    assert [row[0] for row in shown("shop::send", "--path", cast, shop)] == [
        cast, f"{cast}.code", f"{cast}.text"]


def test_a_path_is_shown_as_read_exactly_if_a_spec_can_read_it(tmp_path, shop):
    for function in ("shop::send", "shop::floats"):
        rows = [row for row in shown(function, "--depth", 3, shop) if not row[0].startswith(" ")]
        fields = {f"x{number}": {"path": path, "optional": True}
                  for number, (path, _, _) in enumerate(rows) if path != "parcel.stamps"}
        spec = write_spec(tmp_path, {"name": "p", "function": function, "fields": fields})
        assert list(generate(tmp_path, shop, spec)["probes"][0]["fields"]) == [
            name for name in fields if rows[int(name[1:])][1] != "-"]
    assert "cannot read the vector registers" in rows[0][2]


def test_the_arguments_of_a_usdt_probe(shop):
    rows = shown("shop:numbers", shop.with_name("till"))
    assert [row[:2] for row in rows] == [("arg0", "s8"), ("arg1", "u16"), ("arg2", "s32"),
                                         ("arg3", "u64"), ("arg4", "s32")]
    assert " ".join(row[2] for row in rows) in tool("readelf", "--notes", shop.with_name("till"))


@pytest.mark.parametrize("arguments, status, message", [
    (["--show", "shop::sned"], 1, "Did you mean shop::send?"),
    (["--show", "shop::pack"], 1, "  shop::pack(int)  at values.cc"),
    (["--show", "shop::send", "--path", "parcel.onwer"], 1, "Did you mean owner?"),
    (["--show", "shop::send", "--depth", "10"], 2, "not a number from 0 to 9"),
    (["--list", "unused"], 1, "no function or USDT probe matches 'unused'"),
    (["--list", "a", "--show", "b"], 2, "cannot be combined"),
    (["--list", "a", "--check"], 2, "cannot be combined"),
    (["--list", "a", "--depth", "2"], 2, "go with --show"),
])
def test_wrong_requests(shop, arguments, status, message):
    result = run("cephtrace-symgen", *arguments, shop, status=status)
    assert message in result.stderr and not result.stdout


SPEC = """format: cephtrace-probes/1
probes:
  - name: p
    function: shop::send
    fields:
      colour: parcel.colour
      code: parcel.label.code
      spare: {path: parcel.where.(shop::Stok).debt, optional: true}
      green:
        when: {colour: GREEN}
        fields:
          debt: parcel.debt
          text: parcel.where.(shop::Label).text
constants:
  most: {enum: shop::MOST_PARCELS}
  red: {enum: shop::Colour::RED}
  size: {sizeof: shop::Size}
"""


@pytest.mark.parametrize("right, wrong, line, meant", [
    ("shop::send", "shop::sned", 4, "shop::send"),
    ("shop::send", "send", 4, "shop::send"),
    ("shop::send", "Shop::Send", 4, "shop::send"),
    ("shop::send", "shop::taly", 4, "shop::tally"),
    ("shop::send", "shop::Shelf::put", 4, "shop::Shelf<int>::put"),
    ("parcel.colour", "parcle.colour", 6, "parcel"),
    ("parcel.colour", "parcel.color", 6, "colour"),
    ("label.code", "label.m_code", 7, "code"),
    ("GREEN", "GREN", 9, "GREEN"),
    ("parcel.debt", "parcel.dept", 12, "debt"),
    ("shop::Label", "shop::Lable", 13, "shop::Label"),
    ("shop::Label", "Label", 13, "shop::Label"),
    ("MOST_PARCELS", "MOST_PARCEL", 15, "shop::MOST_PARCELS"),
    ("Colour::RED", "RED", 16, "shop::Colour::RED"),
    ("shop::Size", "shop::Sise", 17, "shop::Size"),
])
def test_a_wrong_name_gets_its_line_and_the_right_one(tmp_path, shop, right, wrong, line, meant):
    spec = tmp_path / "mine.yaml"
    spec.write_text(SPEC.replace(right, wrong))
    error = refusal(tmp_path, "--probes", spec, shop)
    assert f": {spec}:{line}: " in error
    assert re.findall(r"Did you mean (.*?)(?:\?|, | or )", error) == [meant]


def test_nothing_is_suggested_for_a_name_that_is_like_none(tmp_path, shop):
    spec = tmp_path / "mine.yaml"
    spec.write_text(SPEC.replace("parcel.debt", "parcel.xylophone"))
    assert "Did you mean" not in refusal(tmp_path, "--probes", spec, shop)
