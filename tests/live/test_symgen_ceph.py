"""cephtrace-symgen on the lab's builds of Ceph. Needs no cluster."""

import pytest
import yaml

import profiles
from roots import SUITES, Root
from support.programs import run
from support.symgen import generate, write_spec


def with_debug_data(root, names):
    return profiles.with_debug_data(
        root, lambda: [binary for binary in profiles.binaries(root) if binary.name in names])


@pytest.fixture(params=SUITES)
def root(request):
    return Root(request.param).prepare()


def test_the_shipped_profiles_are_what_symgen_makes(tmp_path, root):
    names = (*profiles.LIBRARIES, "ceph-osd")
    binaries = with_debug_data(root, names)
    run("cephtrace-symgen", "--strict", "-o", tmp_path, "--debug-dir", root.debug_dir,
        *(binary.path for binary in binaries))
    assert sorted(binary.name for binary in binaries) == sorted(names)
    for binary in binaries:
        made = tmp_path / f"{binary.build_id}.yaml"
        profile = yaml.safe_load(made.read_text())
        assert bool(profile["probes"]) == profiles.is_marked(binary.path.read_bytes())
        assert made.stat().st_size <= 16 * 1024
        if binary.name == "libceph-common":
            assert root.package_version(binary.package).startswith(profile["ceph_version"] + "+")
        for shipped in profiles.SHIPPED.rglob(made.name):
            assert made.read_text() == shipped.read_text(), "run: sudo make profiles"


def test_a_spec_for_the_osd(tmp_path, root):
    """A smart pointer passed by value, and a cast to a class that the unit need not define."""
    osd, = with_debug_data(root, ["ceph-osd"])
    spec = write_spec(
        tmp_path,
        {"name": "pg_dequeue", "function": "OSD::dequeue_op", "fields": {
            "pool": "pg.px.pg_id.pgid.m_pool", "same_pool": "pg.pg_id.pgid.m_pool",
            "object": "op.request.(MOSDOp).hobj.oid"}},
        constants={"wire_op": {"sizeof": "ceph_osd_op"}, "call": {"enum": "CEPH_OSD_OP_CALL"}})
    profile = generate(tmp_path, osd.path, spec, "--debug-dir", root.debug_dir)
    probe = profile["probes"][-1]
    # The wire protocol fixes the constants, and the C++ ABI the registers.
    assert profile["constants"].items() >= {"wire_op": 38, "call": 0x1401}.items()
    assert {"pg@0": ["u64", "rsi", 0], "op@0": ["u64", "rdx", 0]} in [
        site["args"] for site in probe["sites"]]
    assert probe["fields"]["pool"] == probe["fields"]["same_pool"]
    assert probe["fields"]["object"].keys() == {"data", "count", "inline", "max"}


def test_help_in_writing_a_spec_for_the_osd(tmp_path, root):
    """A spec is made of nothing but what --list and --show print."""
    osd, = with_debug_data(root, ["ceph-osd"])

    def first_words(*arguments):
        lines = run("cephtrace-symgen", "--debug-dir", root.debug_dir, osd.path, *arguments).stdout
        return [line.split()[:2] for line in lines.splitlines() if not line.startswith("#")]

    functions = [name for name, _ in first_words("--list", "OSD::??queue_op")]
    assert functions == ["OSD::dequeue_op", "OSD::enqueue_op"]
    readings = dict(first_words("--show", functions[0], "--path", "op.reqid", "--depth", 2))
    # As osd_reqid_t is encoded on the wire.
    wire = {"op.reqid.name._type": "u8", "op.reqid.name._num": "s64", "op.reqid.tid": "u64",
            "op.reqid.inc": "s32"}
    assert {path: kind for path, kind in readings.items() if kind != "-"} == wire
    spec = write_spec(tmp_path, {"name": "own", "function": functions[0], "fields": {
        kind: path for path, kind in wire.items()}})
    probe = generate(tmp_path, osd.path, spec, "--debug-dir", root.debug_dir)["probes"][-1]
    assert [reference[0] for reference in probe["fields"].values()] == list(wire.values())
