"""A tracer and profiles that are made on this machine trace Debian's Ceph on an arm64 kernel."""

import json
import shutil
import tarfile

import pytest

import profiles
import shipped
import vm
from archive import Archive, host_suite
from cluster import Cluster
from roots import SUITES, cache_dir
from support.client_truth import assert_has
from support.programs import make, require, run
from support.site_trial import SiteTrial

LIBRARIES = ("libbpf-dev", "libelf-dev", "libyaml-dev", "libzstd-dev", "zlib1g-dev")
NAME = "a-name-of-more-than-fifteen-bytes"
SCRIPT = f"""
uname -m
head -c 5000 /dev/zero >/tmp/data
/shared/cephtrace record --profiles /shared/profiles -o /shared/arm.ctrace -- sh -c '
    rados -p rbd put {NAME} /tmp/data; rados -p rbd stat absent; true' >&2
"""


@pytest.fixture(scope="module")
def tracer(tmp_path_factory):
    require("aarch64-linux-gnu-gcc")
    folder = tmp_path_factory.mktemp("build")
    with Archive(cache_dir() / "packages", host_suite(), "arm64") as archive:
        archive.unpack(LIBRARIES, folder / "libraries")
    make("image", f"BUILD={folder}", "CC=aarch64-linux-gnu-gcc",
         f"LDFLAGS=-L{folder}/libraries/usr/lib/aarch64-linux-gnu")
    return folder / "static/cephtrace"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Nothing in it is configured, which its client and a shell can do without."""
    folder = tmp_path_factory.mktemp("root")
    with Archive(cache_dir() / "packages", SUITES["reef"], "arm64") as archive:
        archive.unpack(archive.with_dependencies("base-files", "ceph-common", "coreutils", "dash",
                                                 "iproute2", "busybox-static"), folder)
    return folder


def test_the_image_is_for_arm64(tracer):
    with tarfile.open(tracer.parents[1] / "image/cephtrace.tar") as archive:
        image, = json.load(archive.extractfile("manifest.json"))
        assert json.load(archive.extractfile(image["Config"]))["architecture"] == "arm64"
        listed, = json.load(archive.extractfile("index.json"))["manifests"]
        assert listed["platform"] == {"architecture": "arm64", "os": "linux"}


@pytest.mark.parametrize("kernel", ["5.10", "sid"])
def test_a_target_computes_the_same_with_probes(tmp_path, tracer, root, kernel):
    """The processor has BTI and pointer authentication, in the form that is quick to emulate."""
    shutil.copy(tracer, tmp_path)
    trial = SiteTrial(tmp_path / "sites", "/shared/sites", "arm64", "/shared/cephtrace")
    guest = vm.run(kernel, trial.script, shared=tmp_path, root=root, architecture="arm64",
                   qemu_arguments=["-cpu", "max,pauth-impdef=on,sve=off"])
    assert guest.returncode == 0, guest.stderr
    trial.check()


def test_a_real_client_is_traced_on_arm64(tracer, root):
    _, packages = shipped.download("reef", "arm64", only=["librados2"])
    with Cluster("reef") as cluster:
        run("cephtrace-symgen", "-o", cluster.shared / "profiles", *packages)
        made = {path.name: path.read_text() for path in cluster.shared.glob("profiles/*")}
        (cluster.shared / "cephtrace").write_bytes(tracer.read_bytes())
        (cluster.shared / "cephtrace").chmod(0o755)
        guest = vm.run_as_client(cluster, "6.12", SCRIPT, root=root, architecture="arm64")
        assert (guest.returncode, guest.stdout) == (0, "aarch64\n"), guest.stderr
        lines = run("cephtrace", "replay", "--format=jsonl", cluster.shared / "arm.ctrace").stdout
        placed = cluster.ceph("osd", "map", "rbd", NAME)

    put, stat = map(json.loads, lines.splitlines())
    assert_has(put, comm="rados", object=NAME, pg=placed["pgid"], acting=placed["acting"], result=0,
               ops=[{"op": "writefull", "offset": 0, "length": 5000}])
    assert_has(stat, object="absent", result=-2)
    assert len(made) == 2
    for name, text in made.items():
        for path in profiles.SHIPPED.rglob(name):
            assert path.read_text() == text, "run: sudo make profiles"
