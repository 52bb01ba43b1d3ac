"""A user's spec on a program that is not Ceph."""

import subprocess

import pytest
import yaml

from support import debugger
from support.packages import make_debs
from support.programs import run
from support.symgen import (FIXTURES, VALUE_HITS, build_id, build_shop, build_usdt, generate,
                            refusal, tool, write_spec)

SEND = {"name": "send", "function": "shop::send", "fields": {"serial": "parcel.serial"}}
WEIGH = {"name": "weigh", "function": "weigh", "fields": {"grams": "grams"}}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Its folder also has its library, and a stripped program with USDT probes."""
    program, _ = build_shop(tmp_path_factory.mktemp("shop"))
    tool("strip", build_usdt(program.with_name("till")))
    return program


def probes_made(tmp_path, spec, *inputs):
    run("cephtrace-symgen", "-o", tmp_path / "out", "--probes", spec, *inputs)
    profiles = [yaml.safe_load(path.read_text()) for path in tmp_path.glob("out/*")]
    return {profile["file"]: [probe["name"] for probe in profile["probes"]] for profile in profiles}


@pytest.mark.parametrize("command", ["g++ -O0", "g++ -O2", "clang++ -O2 -fstandalone-debug"])
def test_fields_take_their_types_from_the_debug_data(tmp_path, command):
    program, _ = build_shop(tmp_path, command)
    spec = FIXTURES / "values.yaml"
    hits = VALUE_HITS
    if command == "g++ -O0":
        # Unoptimized code says nothing of what follows a struct of floats.
        content = yaml.safe_load(spec.read_text())
        spec = write_spec(tmp_path, *(one for one in content["probes"] if one["name"] != "floats"))
        hits = [hit for hit in hits if hit[0] != "floats"]
    assert debugger.trace(program, generate(tmp_path, program, spec))[1] == hits
    for path in ("weight", "price", "size.width", "size.height"):
        spec = write_spec(tmp_path, {**SEND, "function": "shop::floats", "fields": {"x": path}})
        assert "a uprobe cannot read the vector registers" in refusal(tmp_path, "--probes", spec,
                                                                      program)


@pytest.mark.parametrize("names", [("x", "x_hex"), ("x_hex", "x")])
def test_a_field_cannot_take_the_key_of_another_ones_bytes(tmp_path, shop, names):
    def spec(path):
        return write_spec(tmp_path, {**SEND, "function": "shop::texts",
                                     "fields": dict.fromkeys(names, path)})

    assert "the key x_hex is for the bytes" in refusal(tmp_path, "--probes", spec("note"), shop)
    generate(tmp_path, shop, spec({"path": "note", "as": "pointer"}))


def test_a_class_that_clang_left_out_gets_the_flag_that_keeps_it(tmp_path):
    program, _ = build_shop(tmp_path, "clang++ -O0")
    error = refusal(tmp_path, "--probes", FIXTURES / "values.yaml", program)
    assert "defines no type std::" in error and "-fstandalone-debug" in error


def test_in_a_folder_each_probe_goes_to_the_binary_that_has_it(tmp_path, shop):
    spec = write_spec(tmp_path, SEND, WEIGH, {"name": "step", "usdt": "shop:step"})
    assert probes_made(tmp_path, spec, shop.parent) == {
        "shop": ["send"], "libscale.so": ["weigh"], "till": ["step"]}
    check = "cephtrace-symgen", "--check", "--probes", spec, tmp_path / "out"
    assert "lacks" not in run(*check).stdout + run(*check, shop.parent).stdout
    (tmp_path / "out" / f"{build_id(shop)}.yaml").unlink()
    assert "no profile has the required probe send" in run(*check, status=1).stderr


def test_only_a_binary_that_was_named_gets_a_profile_without_probes(tmp_path, shop):
    spec = write_spec(tmp_path, SEND, constants={"size": {"sizeof": "shop::Parcel"}})
    assert probes_made(tmp_path, spec, shop.parent) == {"shop": ["send"]}
    assert probes_made(tmp_path, spec, shop, shop.with_name("libscale.so")) == {
        "shop": ["send"], "libscale.so": []}


def test_a_package(tmp_path, shop):
    assert probes_made(tmp_path, write_spec(tmp_path, SEND), *make_debs(tmp_path, shop)) == {
        "shop": ["send"]}


def test_a_process(tmp_path, shop):
    spec = write_spec(tmp_path, SEND, WEIGH, {"name": "throw", "usdt": "libstdcxx:throw"})
    with subprocess.Popen([shop, "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert probes_made(tmp_path, spec, "--pid", process.pid) == {
            "shop": ["send"], "libscale.so": ["weigh"], "libstdc++.so.6": ["throw"]}


@pytest.mark.parametrize("probes", [
    [{**WEIGH, "function": "wiegh"}], [SEND, {**WEIGH, "function": "wiegh"}],
    [{**WEIGH, "function": "wiegh", "optional": True}]])
def test_a_probe_or_a_spec_that_fits_no_binary(tmp_path, shop, probes):
    spec = write_spec(tmp_path, *probes)
    line = spec.read_text().splitlines().index("  function: wiegh") + 1
    assert refusal(tmp_path, "--probes", spec, shop.parent).splitlines() == [
        f"cephtrace-symgen: {spec}:{line}: probe weigh: none of the 3 binaries has the function "
        "wiegh", "  Did you mean weigh?", "  Not searched, for lack of debug data: till"]


def test_a_wrong_field_fails_the_binary_that_has_the_function(tmp_path, shop):
    spec = write_spec(tmp_path, {**SEND, "fields": {"x": "parcel.gone"}})
    assert f"{shop}: {spec}:" in refusal(tmp_path, "--probes", spec, shop.parent)


def test_a_span_stays_within_one_binary(tmp_path, shop):
    texts = {"name": "texts", "function": "shop::texts"}
    spec = write_spec(tmp_path, SEND, WEIGH, texts,
                      spans=[{"name": "s", "start": "texts", "end": "send"}])
    assert probes_made(tmp_path, spec, shop.parent) == {"shop": ["send", "texts"],
                                                        "libscale.so": ["weigh"]}
    assert "spans:" in (tmp_path / "out" / f"{build_id(shop)}.yaml").read_text()
    run("cephtrace-symgen", "--check", "--probes", spec, tmp_path / "out", shop.parent)
    spec = write_spec(tmp_path, SEND, WEIGH, spans=[{"name": "s", "start": "send", "end": "weigh"}])
    assert "span s: no single binary has all of its probes" in refusal(tmp_path, "--probes", spec,
                                                                       shop.parent)


def test_an_optional_probe_does_not_hide_missing_debug_data(tmp_path, shop):
    spec = write_spec(tmp_path, {**SEND, "optional": True})
    assert "no debug data" in refusal(tmp_path, "--probes", spec, shop.with_name("till"))
