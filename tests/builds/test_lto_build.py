"""That the build under test is what it claims to be, and that RBD writes on it have a latency."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest

from lto_build import Build, BuildRoot
from roots import Root
from support.symgen import build_id
from support.tracing import Recording, binary, traceable_cluster

FILES = {"ceph-osd": "ceph-osd", "librados": "librados2", "libceph-common": "librados2",
         "librbd": "librbd1"}


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def build(pytestconfig):
    kind = Root(pytestconfig.option.reef).lto
    assert kind, "run these tests with `make test-builds`"
    return Build(BuildRoot(), kind)


@pytest.fixture(scope="module")
def cluster(build):
    with traceable_cluster(f"reef-{build.kind}") as running:
        yield running


def listing(build, package):
    return output("rpm", "--query", "--list", "--package", build.rpm(package))


def linked(build, name):
    return next(itertools.chain(build.folder.glob(f"bin/{name}"),
                                build.folder.glob(f"lib/{name}.so.*")))


@pytest.mark.parametrize("name", FILES)
def test_the_cluster_has_the_stripped_files_of_the_rpms(build, cluster, name):
    path = cluster.host_path(binary(cluster, name).path)
    digits = build_id(path)
    assert f"/{digits[:2]}/{digits[2:]}.debug\n" in listing(build, f"{FILES[name]}-debuginfo")
    assert ".debug_info" not in output("readelf", "--sections", "--wide", path)
    if name == "ceph-osd":
        assert build_id(Path(f"/proc/{cluster.osd_pid(0).host}/exe")) == digits


@pytest.mark.parametrize("name", FILES)
def test_the_link_made_the_code(build, name):
    assert output("grep", "--count", "--text", "GNU GIMPLE", linked(build, name)) != "0\n"


def test_dwz_has_moved_shared_debug_data_to_a_package_of_its_own(build):
    assert "/usr/lib/debug/.dwz/ceph-" in listing(build, "ceph-debuginfo")


def test_librbd_has_only_the_half_of_objecter_that_submits(build):
    functions = set(re.findall(r" Objecter::(\w+)\(", output("nm", "-C", linked(build, "librbd"))))
    assert "_op_submit" in functions and "handle_osd_op_reply" not in functions


def test_every_rbd_write_has_a_latency(cluster):
    cluster.output(["rbd", "create", "image", "--size", "64M"])
    with Recording(cluster, "--source", "client") as recording:
        cluster.output(["fio", "--name=job", "--thread", "--ioengine=rbd", "--pool=rbd",
                        "--rbdname=image", "--rw=randwrite", "--bs=4k", "--number_ios=200"],
                       env={"CEPH_ARGS": "--rbd_cache=false --rbd_io_scheduler=none"})
        rows = recording.stop().rows("--type", "client_op")
    writes = [row for row in rows if row["object"].startswith("rbd_data.")]
    assert len(writes) == 200
    assert all(row["state"] == "done" and row["latency_us"] > 0 for row in writes)
