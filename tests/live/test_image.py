"""What `make image` writes is an image to podman, and the files that deploy it are sound."""

import json
import os
import re
import shutil
import tarfile

import pytest
import yaml

from roots import Root
from support.programs import BIN, REPOSITORY, make, require, run
from support.symgen import tool

TAG = "registry.example.com:5000/storage/cephtrace:v1"
OWN_BUILD_ID = "ab" * 20
CEPHADM_SPEC = REPOSITORY / "doc/cephadm-service.yaml"
# The manager stores a spec as JSON, and reads it back when another takes over.
AS_CEPH_KEEPS_IT = """
import json, sys
from ceph.deployment.service_spec import ServiceSpec
spec = ServiceSpec.from_json(ServiceSpec.from_json(json.load(sys.stdin)).to_json())
spec.validate()
json.dump(spec.to_json(), sys.stdout)
"""


def make_image(archive, *settings, **options):
    return make("image", f"BUILD={os.path.relpath(BIN.parent, REPOSITORY)}",
                f"IMAGE_ARCHIVE={archive}", *settings, **options)


@pytest.fixture
def own_profiles(tmp_path):
    """A profile that is not among the shipped ones."""
    shipped = min(REPOSITORY.glob("profiles/debian/*/amd64/*.yaml"))
    folder = tmp_path / "my profiles"
    (folder / "el9").mkdir(parents=True)
    (folder / f"el9/{OWN_BUILD_ID}.yaml").write_text(
        shipped.read_text().replace(shipped.stem, OWN_BUILD_ID))
    (folder / "notes.txt").write_text("not for the image\n")
    return folder


@pytest.fixture
def podman(tmp_path_factory):
    require("podman", "runc")
    home = tmp_path_factory.mktemp("engine")
    # podman refuses a long path for its state.
    state = tool("mktemp", "--directory").strip()
    yield lambda *arguments: tool(
        "podman", f"--root={home}", f"--runroot={state}/run", f"--tmpdir={state}/tmp",
        "--storage-driver=vfs", "--runtime=runc", "--cgroup-manager=cgroupfs",
        "--events-backend=none", *arguments)
    shutil.rmtree(state)


@pytest.mark.parametrize("load", ["load --input ", "pull docker-archive:", "pull oci-archive:"])
def test_podman_loads_and_runs_it(tmp_path, podman, own_profiles, load):
    make_image(tmp_path / "image.tar", f"PROFILES={own_profiles}", f"TAG={TAG}")
    podman(*f"{load}{tmp_path}/image.tar".split())
    container = ["run", "--rm", "--pull=never", "--network=none", "--read-only",
                 "--ulimit=nofile=1024", "--ulimit=nproc=1024"]
    assert podman(*container, TAG, "--version") == run("cephtrace", "--version").stdout
    listed = podman(*container, "--entrypoint=radostrace", TAG, "--list-embedded")
    assert set(re.findall(r"^[0-9a-f]{40}", listed, re.MULTILINE)) == {
        OWN_BUILD_ID, *(path.stem for path in REPOSITORY.glob("profiles/debian/*/*/*.yaml"))}


def test_it_holds_nothing_else_and_nothing_of_who_made_it(tmp_path, own_profiles):
    make_image(tmp_path / "first.tar", f"PROFILES={own_profiles}", umask=0o022)
    os.utime(own_profiles / f"el9/{OWN_BUILD_ID}.yaml", (1, 1))
    make_image(tmp_path / "second.tar", f"PROFILES={own_profiles}", umask=0o077)
    assert (tmp_path / "first.tar").read_bytes() == (tmp_path / "second.tar").read_bytes()
    with tarfile.open(tmp_path / "first.tar") as archive:
        image, = json.load(archive.extractfile("manifest.json"))
        layer, = image["Layers"]
        members = tarfile.open(fileobj=archive.extractfile(layer)).getmembers()
    assert {member.name: member.mode for member in members if member.isfile()} == {
        "usr/bin/cephtrace": 0o755,
        f"usr/share/cephtrace/profiles/own/el9/{OWN_BUILD_ID}.yaml": 0o644}


@pytest.mark.parametrize("setting, message", [
    ("TAG=cephtrace", "TAG must be"),
    ("TAG=Cephtrace:1", "TAG must be"),
    ('TAG=a:1","b:2', "TAG must be"),
    ("TAG=a:1\nb:2", "TAG must be"),
    ("PROFILES=doc/man", "found no profile"),
    ("SYMGEN=no-such-symgen", "no-such-symgen is missing"),
])
def test_a_wrong_setting_gives_no_image(tmp_path, own_profiles, setting, message):
    result = make_image(tmp_path / "image.tar", f"PROFILES={own_profiles}", setting, status=2)
    assert message in result.stderr and not list(tmp_path.glob("image*"))


def test_a_broken_profile_gives_no_image(tmp_path, own_profiles):
    with open(own_profiles / f"el9/{OWN_BUILD_ID}.yaml", "a") as file:
        file.write("colour: red\n")
    result = make_image(tmp_path / "image.tar", f"PROFILES={own_profiles}", status=2)
    assert "colour" in result.stderr and not list(tmp_path.glob("image*"))


@pytest.mark.parametrize("release", ["reef", "tentacle"])
def test_ceph_accepts_the_spec_and_forgets_none_of_it(release):
    spec = yaml.safe_load(CEPHADM_SPEC.read_text())
    kept = tool("chroot", Root(release).prepare().path, "python3", "-Bc", AS_CEPH_KEEPS_IT,
                input=json.dumps(spec))
    assert json.loads(kept) == {**spec, "service_name": "container.cephtrace"}


def test_the_containers_have_the_limits_of_the_systemd_unit():
    unit = (REPOSITORY / "tracer/cephtrace.service.in").read_text()
    capabilities = set(re.findall(r"CAP_(\w+)", "".join(
        re.findall(r"^CapabilityBoundingSet=.*\n", unit, re.MULTILINE))))
    memory_mib = re.search(r"MemoryMax=(\d+)M", unit)[1]
    disk = "--max-total=" + re.search(r"--max-total (\w+)", unit)[1]

    spec = yaml.safe_load(CEPHADM_SPEC.read_text())
    flags = spec["extra_container_args"]
    assert {flag.partition("=")[2] for flag in flags if flag.startswith("--cap-add")} == {
        *capabilities, "DAC_OVERRIDE"}
    assert {"--cap-drop=ALL", f"--memory={memory_mib}m"} <= set(flags)
    assert disk in spec["extra_entrypoint_args"]

    daemon_set = yaml.safe_load((REPOSITORY / "doc/daemonset.yaml").read_text())
    container, = daemon_set["spec"]["template"]["spec"]["containers"]
    granted = container["securityContext"]["capabilities"]
    assert (granted["drop"], set(granted["add"])) == (["ALL"], capabilities)
    assert container["resources"]["limits"] == {"memory": f"{memory_mib}Mi"}
    assert disk in container["args"]
