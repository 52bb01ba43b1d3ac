"""From an image to profiles, with real podman, RPMs and repodata. Nothing here needs Ceph."""

import gzip
import json
import os
import shutil
import subprocess
import tarfile
from hashlib import sha256
from pathlib import Path

import pytest
import yaml

from support.image_archives import COMPRESSORS, Builds, Layout, Symlink, profiled, tricky_layers
from support.loopback_server import serve
from support.packages import stand_in
from support.programs import BIN, REPOSITORY, require
from support.symgen import build_id, profile_text, tool

# As in Ceph's: an epoch, a debuginfo package for each subpackage, and the dwz file in the main one.
SPEC = """
Name: ceph
Epoch: %{given_epoch}
Version: %{given_version}
Release: %{given_release}
Summary: A fixture
License: none
%global _debuginfo_subpackages 1
%undefine _debugsource_packages
%undefine _unique_build_ids
%global _no_recompute_build_ids 1
%global _include_minidebuginfo 1
%global _include_gdb_index 0
%global _find_debuginfo_dwz_opts --run-dwz
%global _build_id_links compat
%global __os_install_post %{nil}
%global __spec_install_post %{__debug_install_post}
%description
None.
%debug_package
%package osd
Summary: A fixture
%description osd
None.
%package -n librbd1
Summary: A fixture
%description -n librbd1
None.
%package text
Summary: No ELF file, and so no debuginfo package
%description text
None.
%prep
%setup -c -T
%install
install -D %{given_first} %{buildroot}/usr/bin/ceph-fixture
install -D %{given_second} %{buildroot}/usr/bin/rbd-fixture
touch %{buildroot}/usr/bin/text
%files
%files osd
/usr/bin/ceph-fixture
%files -n librbd1
/usr/bin/rbd-fixture
%files text
/usr/bin/text
"""
PACKAGE = "cephtrace-profiles-18.2.7-0.el9.x86-64"
NEEDED = ["ceph-debuginfo", "ceph-osd-debuginfo", "librbd1-debuginfo"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    require("podman", "createrepo_c", "rpmbuild", "xmllint", "jq", "curl")
    return tmp_path_factory.mktemp("images")


@pytest.fixture(scope="module")
def server(home):
    (home / "served").mkdir()
    with serve(home / "served", Layout()) as running:
        yield running


@pytest.fixture(scope="module")
def environment(home, server, tmp_path_factory):
    """In it, podman has a store of its own, and knows only the server."""
    (home / "bin").mkdir()
    (home / "scratch").mkdir()
    runtime = tmp_path_factory.mktemp("r")  # podman limits the length of this path
    (home / "bin/podman").write_text(
        f'#!/bin/sh\nexec {shutil.which("podman")} --root {home}/store --runroot {runtime} '
        f'--tmpdir {home}/podman --events-backend none "$@"\n')
    (home / "bin/podman").chmod(0o755)
    (home / "registries.conf").write_text(
        f'[[registry]]\nlocation = "{server.address}"\ninsecure = true\n')
    yield {"PATH": f"{home}/bin:{os.environ['PATH']}", "HOME": str(home),
           "TMPDIR": str(home / "scratch"), "SYMGEN": str(BIN / "cephtrace-symgen"),
           "CONTAINERS_REGISTRIES_CONF": str(home / "registries.conf")}
    if os.path.ismount(home / "store/overlay"):
        tool("umount", home / "store/overlay")


@pytest.fixture(scope="module")
def podman(environment):
    return lambda *arguments: tool("podman", *arguments, env=environment).strip()


@pytest.fixture(scope="module")
def builds(home):
    return Builds(stand_in(home / "program"))


@pytest.fixture(scope="module")
def layered(home, builds, server, podman):
    """An image in podman's store, and the programs that `podman export` finds in it."""
    layers, expected = tricky_layers(builds)
    server.tags["layered"] = server.layout.image(*layers)
    image = f"{server.address}/ceph:layered"
    container = podman("create", "--network=none", image)
    podman("export", "--output", home / "export.tar", container)
    podman("rm", container)
    with tarfile.open(home / "export.tar") as files:
        contents = {entry.name: files.extractfile(entry).read() for entry in files if entry.isreg()}
    truth = {builds.number_of(data): Path(name).name for name, data in contents.items()
             if data.startswith(b"\x7fELF")}
    assert truth == expected
    return image, truth


@pytest.mark.parametrize("kind", ["docker-archive", "oci-archive", "oci-dir", "docker-dir"])
def test_what_podman_saves_holds_what_it_exports(tmp_path, podman, layered, kind):
    image, truth = layered
    podman("save", "--format", kind, "--output", tmp_path / "saved", image)
    assert profiled(tmp_path / "made", tmp_path / "saved") == truth


def test_layers_that_podman_compresses_with_zstd(tmp_path, podman, layered):
    image, truth = layered
    podman("push", "--compression-format=zstd:chunked", image, f"oci:{tmp_path}/saved")
    assert any(blob.read_bytes().startswith(b"\x28\xb5\x2f\xfd")
               for blob in tmp_path.glob("saved/blobs/*/*"))
    assert profiled(tmp_path / "made", tmp_path / "saved") == truth


def test_two_images_in_one_archive_of_podman(tmp_path, builds, server, podman, layered):
    image, truth = layered
    server.tags["other"] = server.layout.image({"extra": builds[99]}, architecture="arm64")
    other = podman("pull", "--quiet", f"{server.address}/ceph:other")
    podman("save", "--multi-image-archive", "--output", tmp_path / "saved", image, other)
    assert profiled(tmp_path / "made", tmp_path / "saved") == {**truth, 99: "extra"}


@pytest.mark.parametrize("transport", ["oci-archive", "dir"])
def test_a_list_of_architectures_that_podman_writes(tmp_path, builds, server, podman, transport):
    layout = server.layout
    server.tags["list"] = layout.index(layout.image({"x86": builds[1]}),
                                       layout.image({"arm": builds[2]}, architecture="arm64"))
    listed = podman("manifest", "create", "--all", transport, f"{server.address}/ceph:list")
    podman("manifest", "push", "--all", listed, f"{transport}:{tmp_path}/saved")
    assert profiled(tmp_path / "made", tmp_path / "saved") == {1: "x86", 2: "arm"}


def build_rpms(folder, programs, epoch=2, version="18.2.7", release="0.el9", machine="x86_64"):
    folder.mkdir()
    (folder / "ceph.spec").write_text(SPEC)
    given = {"epoch": epoch, "version": version, "release": release, "first": programs[0],
             "second": programs[1]}
    tool("rpmbuild", "-bb", f"--target={machine}", folder / "ceph.spec",
         f"--define=_topdir {folder}", *(f"--define=given_{key} {given[key]}" for key in given))
    return sorted(folder.glob("RPMS/*/*.rpm"))


def layer_with(folder, rpms, database="/var/lib/rpm"):
    code = [path for path in rpms if "-debuginfo" not in path.name]
    tool("rpm", "--root", folder, "--dbpath", database, "--install", "--nodeps", "--ignorearch",
         *code)
    return subprocess.check_output(["tar", "-c", "-C", folder, "."])


@pytest.fixture(scope="module")
def expected(home, server):
    """Publishes Ceph, in images and in the repository `all`; returns the profiles of v18.2.7."""
    programs = stand_in(home / "ceph-fixture"), stand_in(home / "rbd-fixture", "g++ -O2 -flto")
    (home / "mds.h").write_text('const char *mark = "usage: ceph-mds";\n')
    lossy = programs[0], stand_in(home / "lossy", f"g++ -O1 -include {home}/mds.h")
    builds = {"a-epoch": build_rpms(home / "a", lossy, epoch=1),
              "b-machine": build_rpms(home / "b", programs, machine="aarch64"),
              "c-version": build_rpms(home / "c", lossy, version="18.2.70"),
              "d-release": build_rpms(home / "d", lossy, release="0.el8"),
              "right+one": build_rpms(home / "e", programs)}
    for name, rpms in builds.items():
        (server.folder / "all" / name).mkdir(parents=True)
        for path in rpms:
            shutil.copy(path, server.folder / "all" / name)
    tool("createrepo_c", server.folder / "all")
    dwz, = server.folder.glob("all/right+one/ceph-debuginfo-*")
    assert "/usr/lib/debug/.dwz/" in tool("rpm", "-qlp", dwz)
    layout = server.layout
    # While a distribution moves its database, either place is a link or links to the other.
    old, new = "var/lib/rpm", "usr/lib/sysimage/rpm"
    server.tags["v18.2.7"] = layout.index(
        layout.image(layer_with(home / "e/root", builds["right+one"]),
                     {f"{new}/rpmdb.sqlite": Symlink(f"../../../../{old}/rpmdb.sqlite")}),
        layout.image(layer_with(home / "b/root", builds["b-machine"], f"/{new}"),
                     {old: Symlink(f"../../{new}")}, architecture="arm64"))
    server.tags["v18.2.70"] = layout.image(layer_with(home / "c/root", builds["c-version"]))
    return {f"{build_id(path)}.yaml": profile_text(home, path) for path in programs}


@pytest.fixture
def from_image(tmp_path, home, server, environment, podman, expected):
    """Runs the script, and checks that it leaves nothing behind; if it fails, only `kept`."""
    def run(*options, tag="v18.2.7", repository="all", status=0, kept=(), **variables):
        server.requests.clear()
        result = subprocess.run(
            [REPOSITORY / "profiles/from_image.sh", "-o", tmp_path / "out put", *options,
             f"{server.address}/ceph:{tag}", f"http://user:secret@{server.address}/{repository}"],
            env={**environment, **variables}, capture_output=True, text=True, umask=0o077)
        assert result.returncode == status, result.stderr
        assert not status or {path.name for path in tmp_path.glob("out put/*")} == set(kept)
        assert not list((home / "scratch").iterdir()) and not podman("ps", "--all", "--quiet")
        assert "secret" not in result.stderr
        return result
    return run


@pytest.fixture
def repository(server, expected, request):
    """A folder on the server with the right RPMs, and no metadata yet."""
    folder = server.folder / "".join(filter(str.isalnum, request.node.name))
    return shutil.copytree(server.folder / "all/right+one", folder)


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_one_command_makes_the_packages(tmp_path, server, from_image, expected):
    rpm, deb = map(Path, from_image("--strict", "--arch", "amd64").stdout.splitlines())
    assert [path for path in server.requests if path.endswith(".rpm")] == [
        f"/all/right+one/{name}-18.2.7-0.el9.x86_64.rpm" for name in NEEDED]
    assert texts(tmp_path / "out put" / PACKAGE) == expected
    tool("dpkg-deb", "--extract", deb, tmp_path / "deb")
    tool("rpm", "--root", tmp_path / "rpm", "--install", rpm)
    for kind in ("deb", "rpm"):
        folder = tmp_path / kind / "usr/share/cephtrace/profiles" / PACKAGE
        assert texts(folder) == expected
        assert all(path.stat().st_mode & 0o004 for path in (folder, *folder.iterdir()))
    assert tool("dpkg-deb", "--field", deb, "Package").strip() == PACKAGE


def test_the_make_target_and_an_address_with_placeholders(tmp_path, server, environment, expected):
    folder = shutil.copytree(server.folder / "all/b-machine", server.folder / "18.2.7/el9/aarch64")
    tool("createrepo_c", folder)
    tool("make", "-C", REPOSITORY, "image-profiles", f"BIN={BIN}", f"--old-file={BIN}/"
         "cephtrace-symgen", f"PACKAGES={tmp_path}", f"IMAGE={server.address}/ceph:v18.2.7",
         f"REPOSITORY=http://{server.address}/{{version}}/{{dist}}/{{arch}}/", "VERSION=7",
         "OPTIONS=--arch arm64 --format deb --name mine", env=environment)
    assert sorted(os.listdir(tmp_path)) == ["cephtrace-profiles-mine",
                                            "cephtrace-profiles-mine_7_all.deb"]


def test_strict_refuses_a_lost_group(from_image):
    assert "--strict forbids" in from_image("--strict", tag="v18.2.70", status=1).stderr
    assert "lacks the group mds_daemon" in from_image("--format", "deb", tag="v18.2.70").stderr


def test_a_version_that_the_repository_lacks(server, from_image):
    folder = shutil.copytree(server.folder / "all", server.folder / "others",
                             ignore=shutil.ignore_patterns("right+one", "repodata"))
    tool("createrepo_c", folder)
    error = from_image("--arch", "amd64", repository="others", status=1).stderr
    assert "has no debuginfo RPM of the build 2:18.2.7-0.el9.x86_64" in error
    assert set(error.partition("it has: ")[2].splitlines()[0].split()) == {
        "1:18.2.7-0.el9.x86_64", "2:18.2.7-0.el8.x86_64", "2:18.2.7-0.el9.aarch64",
        "2:18.2.70-0.el9.x86_64"}


def test_a_repository_without_the_dwz_file(repository, from_image):
    next(repository.glob("ceph-debuginfo-*")).unlink()
    tool("createrepo_c", repository)
    error = from_image("--arch", "amd64", repository=repository.name, status=1).stderr
    assert "the repository lacks ceph-debuginfo-2:18.2.7-0.el9.x86_64\n" in error
    assert "needs the dwz file" in error and "no package was made" in error


def test_a_file_that_fails_does_not_cost_the_other_profiles(tmp_path, repository, from_image,
                                                            expected):
    next(repository.glob("librbd1-debuginfo-*")).unlink()
    tool("createrepo_c", repository)
    error = from_image("--arch", "amd64", repository=repository.name, status=1,
                       kept=[f"{PACKAGE}.incomplete"]).stderr
    folder = tmp_path / "out put" / f"{PACKAGE}.incomplete"
    assert "/usr/bin/rbd-fixture" in error and str(folder) in error
    assert texts(folder) == {name: text for name, text in expected.items()
                             if "file: ceph-fixture" in text}


def test_the_profiles_outlast_a_failure_to_package_them(tmp_path, from_image, expected):
    error = from_image("--arch", "amd64", status=1, kept=[PACKAGE], VERSION="v18.2.7").stderr
    assert "must start with a digit" in error
    assert texts(tmp_path / "out put" / PACKAGE) == expected


def test_why_the_database_cannot_be_copied_is_told(tmp_path, home, environment, from_image):
    (tmp_path / "podman").write_text(
        '#!/bin/sh\n[ "$1" != cp ] || { echo "Error: no space left on device" >&2; exit 125; }\n'
        f'exec {home}/bin/podman "$@"\n')
    (tmp_path / "podman").chmod(0o755)
    error = from_image(status=1, PATH=f"{tmp_path}:{environment['PATH']}").stderr
    assert "no space left on device" in error


def test_images_that_will_not_do(from_image, layered):
    assert "podman cannot get the image" in from_image(tag="v0", status=1).stderr
    assert "found no RPM database" in from_image(tag="layered", status=1).stderr
    assert "is for amd64, not for arm64" in from_image("--arch", "arm64", tag="v18.2.70",
                                                       status=1).stderr
    assert "--format cannot be 'zip'" in from_image("--format", "zip", status=2).stderr


def fetch(server, repository, folder, status=0):
    result = subprocess.run(
        [REPOSITORY / "profiles/fetch_debuginfo.sh", f"http://{server.address}/{repository.name}",
         folder], input="".join(f"{name} 2 18.2.7 0.el9 x86_64\n" for name in NEEDED),
        env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result.stderr


@pytest.mark.parametrize("options", ["--general-compress-type=xz --checksum=sha512",
                                     "--general-compress-type=bz2", "elsewhere", "zstd"])
def test_forms_of_metadata(tmp_path, server, repository, options):
    rpms = {path.name: path.read_bytes() for path in repository.glob("*-debuginfo-*")}
    if options == "elsewhere":
        tool("createrepo_c", f"--baseurl=http://{server.address}/all/right+one", repository)
        for path in repository.glob("*.rpm"):
            path.unlink()
    elif options == "zstd":  # the default of createrepo_c 1.0, and unknown to older ones
        tool("createrepo_c", "--general-compress-type=gz", repository)
        primary, = repository.glob("repodata/*primary.xml.gz")
        old, index = primary.read_bytes(), repository / "repodata/repomd.xml"
        new = COMPRESSORS["zstd"](gzip.decompress(old))
        primary.rename(primary.with_name("primary.xml.zst")).write_bytes(new)
        index.write_text(index.read_text().replace(primary.name, "primary.xml.zst")
                         .replace(sha256(old).hexdigest(), sha256(new).hexdigest()))
    else:
        tool("createrepo_c", *options.split(), repository)
    fetch(server, repository, tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == rpms


def test_a_repository_that_is_broken(tmp_path, server, repository):
    def error():
        return fetch(server, repository, tmp_path, status=1)

    assert "the folder that holds repodata/" in error()
    tool("createrepo_c", repository)
    rpm, = repository.glob("ceph-debuginfo-*")
    rpm.write_bytes(rpm.read_bytes()[:-1])
    assert f"{rpm.name} has the wrong checksum" in error()
    rpm.unlink()
    assert "cannot download" in error()
    primary, = repository.glob("repodata/*primary.xml.*")
    primary.write_bytes(b"stale")
    assert f"{primary.name} has the wrong checksum" in error()
    (repository / "repodata/repomd.xml").write_text("<html>Sign in</html>")
    assert "names no list of packages" in error()
    (repository / "repodata/repomd.xml").write_text("Sign in")
    assert "repomd.xml is not XML" in error()
    assert not list(tmp_path.iterdir())


def test_the_workflow_takes_up_each_new_release(tmp_path, server, environment, expected):
    """Its own steps, but for those that would install or compile. `gh` is a stand-in."""
    def run_steps(job, **variables):
        for step in workflow["jobs"][job]["steps"]:
            if "run" in step and not step["name"].startswith(("Install", "Build")):
                tool("bash", "-eo", "pipefail", "-c", step["run"], cwd=tmp_path, env={
                    **environment, **workflow["env"], "PATH": f"{tmp_path}:{environment['PATH']}",
                    "IMAGE": f"{server.address}/ceph", "REPOSITORY": f"http://{server.address}/all",
                    "GITHUB_OUTPUT": "output", "GITHUB_SHA": "abc", **variables})

    def new_tags(*published):
        (tmp_path / "releases").write_text(json.dumps([{"tagName": tag} for tag in published]))
        run_steps("find")
        return json.loads((tmp_path / "output").read_text().splitlines()[-1].removeprefix("tags="))

    workflow = yaml.safe_load((REPOSITORY / "doc/example-workflow.yaml").read_text())
    (tmp_path / "profiles").symlink_to(REPOSITORY / "profiles")
    (tmp_path / "gh").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >arguments\ncat releases\n')
    (tmp_path / "gh").chmod(0o755)
    for tag in ("v9.2.9", "v18.2.3", "v18.2.10", "v18", "v18.2", "v18.2.7-20250101", "v19.1.0",
                *(f"v{number}" for number in range(100, 300)), "v19.2.0"):
        server.tags[tag] = server.tags["v18.2.7"]
    assert new_tags("v1.0", "profiles-v18.2.70") == ["v18.2.7", "v18.2.10", "v19.2.0"]
    run_steps("release", TAG="v18.2.7")
    _, command, release, *rest = (tmp_path / "arguments").read_text().splitlines()
    assert command == "create" and sum((tmp_path / word).is_file() for word in rest) == 4
    assert texts(tmp_path / "made" / PACKAGE) == expected
    assert new_tags(release, *(f"profiles-v{n}" for n in ("18.2.10", "18.2.70", "19.2.0"))) == []
