"""A tracer and profiles that are made on this machine trace Debian's Ceph on an arm64 kernel."""

import json

import profiles
import shipped
import vm
from archive import Archive, host_suite
from cluster import Cluster
from roots import SUITES, cache_dir
from support.client_truth import assert_has
from support.programs import make, require, run

LIBRARIES = ("libbpf-dev", "libelf-dev", "libyaml-dev", "libzstd-dev", "zlib1g-dev")
NAME = "a-name-of-more-than-fifteen-bytes"
SCRIPT = f"""
uname -m
head -c 5000 /dev/zero >/tmp/data
/shared/cephtrace record --profiles /shared/profiles -o /shared/arm.ctrace -- sh -c '
    rados -p rbd put {NAME} /tmp/data; rados -p rbd stat absent; true' >&2
"""


def cross_build(folder):
    with Archive(cache_dir() / "packages", host_suite(), "arm64") as archive:
        archive.unpack(LIBRARIES, folder / "libraries")
    make("static", f"BUILD={folder}", "CC=aarch64-linux-gnu-gcc",
         f"LDFLAGS=-L{folder}/libraries/usr/lib/aarch64-linux-gnu")
    return folder / "static/cephtrace"


def unpack_root(root):
    """Nothing in it is configured, which its client and a shell can do without."""
    with Archive(cache_dir() / "packages", SUITES["reef"], "arm64") as archive:
        archive.unpack(archive.with_dependencies("base-files", "ceph-common", "coreutils", "dash",
                                                 "iproute2", "busybox-static"), root)
    return root


def test_a_real_client_is_traced_on_arm64(tmp_path):
    require("aarch64-linux-gnu-gcc")
    tracer, root = cross_build(tmp_path / "build"), unpack_root(tmp_path / "root")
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
