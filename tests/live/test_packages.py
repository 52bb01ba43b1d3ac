"""What `make deb`, `make rpm`, `make static` and `make install` give works without the checkout."""

import json
import re
import shutil
import subprocess

import pytest

from archive import host_suite
from roots import DebianRoot, isolated
from support.client_truth import assert_has
from support.library import example_output, module_folder, run_example
from support.programs import BIN, GOLDEN, REPOSITORY, make, require, run
from support.symgen import tool
from support.tracing import Tracer, profile_of

PROGRAMS = ("cephtrace", "cephtrace-symgen", "radostrace", "osdtrace", "kfstrace", "kerneltrace")
SHIPPED = {path.stem for path in REPOSITORY.glob("profiles/debian/*/*/*.yaml")}
CLIENT_FILES = ("librados", "libceph-common")
DEPLOYMENTS = {"cephadm-service.yaml", "daemonset.yaml"}
TRACE = GOLDEN / "format-1/osd-coded.ctrace"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with all of that, made from a copy of the sources that is gone again."""
    require("rpmbuild", "dpkg-shlibdeps", "man")
    folder = tmp_path_factory.mktemp("made")
    clone = shutil.copytree(REPOSITORY, folder / "clone",
                            ignore=shutil.ignore_patterns("build", ".git"))
    make("install", "deb", "rpm", "static", f"PREFIX={folder}/pre fix", folder=clone)
    for name in ("packages", "static"):
        (clone / "build" / name).rename(folder / name)
    shutil.rmtree(clone)
    return folder


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    clean = DebianRoot(host_suite(), tmp_path_factory.mktemp("root") / "clean")
    clean.bootstrap()
    return clean


def own_package(kind, folder, *settings, status=0):
    """It is built beside the programs under test."""
    return make(kind, f"PROFILES={folder}", f"BUILD={BIN.parent.relative_to(REPOSITORY)}",
                f"PACKAGES={folder.parent}", *settings, status=status)


def listed_profiles(*command):
    return set(re.findall(r"^[0-9a-f]{40}", tool(*command, "--list-embedded"), re.MULTILINE))


def assert_traces(cluster, client, program, *arguments, launcher=()):
    with Tracer(cluster, program, "record", "--format=jsonl", "-p", client.process.host_pid,
                *arguments, on_host=True, launcher=launcher) as tracer:
        client.write("packaged")
        row = json.loads(tracer.stop().stdout)
    assert_has(row, object="packaged", result=0, size=4096, client=client.identity["client"])


def test_install_outlives_the_clone(cluster, client, made):
    programs = made / "pre fix/bin"
    assert listed_profiles(programs / "radostrace") == SHIPPED
    assert_traces(cluster, client, programs / "cephtrace", *made_profiles(cluster))
    unit = (made / "pre fix/lib/systemd/system/cephtrace.service").read_text()
    assert f'ExecStart="{programs}/cephtrace" record' in unit
    assert DEPLOYMENTS <= {path.name for path in made.glob("pre fix/share/doc/cephtrace/*")}
    tool(programs / "cephtrace-symgen", "--check", made / "pre fix/share/cephtrace/profiles")


def made_profiles(cluster):
    """For when Debian's build has moved on from the shipped profiles."""
    return [f"--profiles={path}" for name in CLIENT_FILES
            if (path := profile_of(cluster, name)).stem not in SHIPPED]


def test_the_static_tracer_is_one_file(cluster, client, made):
    program = made / "static/cephtrace"
    assert "There is no dynamic section" in tool("readelf", "--dynamic", program)
    assert listed_profiles(program, "radostrace") == SHIPPED
    assert_traces(cluster, client, program, *made_profiles(cluster))


def test_the_debs_trace_in_a_clean_root(cluster, client, made, root, tmp_path):
    own = [tmp_path / name for name in CLIENT_FILES]
    for folder in own:
        (folder / "some where").mkdir(parents=True)
        shutil.copy(profile_of(cluster, folder.name), folder / "some where")
        own_package("deb", folder, "VERSION=18.2.7-1")
    root.install_files(*made.glob("packages/cephtrace_*.deb"),
                       *made.glob("packages/cephtrace-profiles_*.deb"), *tmp_path.glob("*.deb"))

    assert not list(root.path.rglob("libdw*.so*")) + list(root.path.rglob("libdebuginfod*"))
    assert sorted(path.name for path in root.path.glob("usr/share/cephtrace/profiles/*")) == [
        "cephtrace-profiles-libceph-common", "cephtrace-profiles-librados", "debian"]
    script = f'cd {root.path} && mount -R /proc proc && mount -R /sys sys && exec chroot . "$@"'
    assert_traces(cluster, client, "/usr/bin/cephtrace",
                  launcher=["unshare", "--mount", "sh", "-c", script, "sh"])
    root.install_files(*made.glob("packages/cephtrace-symgen_*.deb"))
    assert ": ok against" in tool(*isolated(["chroot", root.path, "cephtrace-symgen", "--check",
                                             "/usr/share/cephtrace/profiles"]))


def test_the_packages_have_the_files_that_deploy_the_image(made):
    deb, = made.glob("packages/cephtrace_*.deb")
    rpm, = made.glob("packages/cephtrace-[0-9]*.rpm")
    for listing in (tool("dpkg-deb", "--contents", deb), tool("rpm", "-qpl", rpm)):
        assert DEPLOYMENTS <= set(re.findall(r"/usr/share/doc/cephtrace/(\S+)", listing))


def assert_example_runs(language, folder, launcher=(), **environment):
    result = run_example(language, folder, TRACE, launcher, **environment)
    assert (result.returncode, result.stdout) == (0, example_output(language, TRACE)), result.stderr


def assert_c_example_runs(tree, folder):
    """It is built on the host, against what is installed in TREE."""
    description, = tree.rglob("cephtrace.pc")
    assert_example_runs("c", folder, PKG_CONFIG_PATH=description.parent,
                        PKG_CONFIG_SYSROOT_DIR=tree, LD_LIBRARY_PATH=description.parents[1])


def test_the_installed_module_outlives_the_clone(made, tmp_path):
    assert_example_runs("python", tmp_path, PYTHONPATH=module_folder(made / "pre fix"))


def test_the_debs_of_the_library_in_a_clean_root(made, root):
    library, = made.glob("packages/libcephtrace1_*.deb")
    others = [*made.glob("packages/libcephtrace-dev_*.deb"), *made.glob("packages/python3-*.deb")]
    assert re.findall(r"(?:^|, )(\S+)", tool("dpkg-deb", "--field", library, "Depends")) == [
        "libc6", "libzstd1"]
    assert ["libcephtrace1 (" in tool("dpkg-deb", "--field", deb, "Depends")
            for deb in others] == [True, True]
    assert tool("dpkg-deb", "--info", library, "shlibs").startswith("libcephtrace 1 libcephtrace1 ")
    root.install_files(library, *others)
    assert "libcephtrace.so.1" in tool("chroot", root.path, "ldconfig", "--print-cache")
    assert_example_runs("python", root.path, ["chroot", root.path])
    assert_c_example_runs(root.path, root.path / "tmp")
    tool("chroot", root.path, "python3", "-Ec", "import cephtrace")
    tool("chroot", root.path, "dpkg", "--remove", "python3-cephtrace")
    assert not (root.path / "usr/lib/python3/dist-packages/cephtrace").exists()


def test_the_rpms_install_side_by_side(made, tmp_path):
    own = shutil.copytree(next(REPOSITORY.glob("profiles/debian/*/arm64")), tmp_path / "My_Build")
    own_package("rpm", own, "VERSION=19.2.0-1")
    tracer, = made.glob("packages/cephtrace-[0-9]*.rpm")
    assert "libbpf" in (needs := tool("rpm", "-qpR", tracer)) and "libdw" not in needs
    tool("rpm", "--root", tmp_path / "root", "--install", "--nodeps", *made.glob("packages/*.rpm"),
         tmp_path / "cephtrace-profiles-my-build-19.2.0_1-1.noarch.rpm")
    assert listed_profiles(tmp_path / "root/usr/bin/osdtrace") == SHIPPED
    assert tool(tmp_path / "root/usr/bin/cephtrace-symgen", "--version").startswith("cephtrace-")
    users = tool("rpm", "--root", tmp_path / "root", "--query", "--queryformat=%{NAME} ",
                 "--whatrequires", "libcephtrace1")
    assert set(users.split()) == {"libcephtrace-devel", "python3-cephtrace"}
    module, = tmp_path.glob("root/usr/lib/python3*/*-packages")
    assert_example_runs("python", tmp_path, PYTHONPATH=module)
    assert_c_example_runs(tmp_path / "root", tmp_path)


def test_a_folder_that_cannot_be_packaged(tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    assert "found no profile" in own_package("deb", folder, status=2).stderr
    profile = shutil.copy(next(REPOSITORY.glob("profiles/debian/*/*/*.yaml")), folder)
    assert "must start with a digit" in own_package("deb", folder, "VERSION=v1", status=2).stderr
    with open(profile, "a") as file:
        file.write("colour: red\n")
    assert "colour" in own_package("deb", folder, status=2).stderr
    assert not list(tmp_path.glob("*.deb"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_man_page_has_every_option(made, program):
    page = subprocess.run(["man", "--warnings", "-l", made / f"pre fix/share/man/man1/{program}.1"],
                          env={"MANWIDTH": "200", "PATH": "/usr/bin"}, capture_output=True,
                          text=True)
    commands = [[name] for name in ("record", "replay", "report", "show", "export", "info")]
    assert not page.stderr and "@" not in page.stdout
    for command in commands if program == "cephtrace" else [[]]:
        options = re.findall(r"--[a-z-]+", run(program, *command, "--help").stdout)
        assert len(options) > 2 and set(options) <= set(re.findall(r"--[a-z-]+", page.stdout))


@pytest.mark.parametrize("line, offers", [
    ("cephtrace re", "record replay report"),
    ("cephtrace record --ge", "--generate"),
    ("cephtrace replay --format j", "jsonl"),
    ("cephtrace record -- rados --ge", ""),
    ("osdtrace --list", "--list --list-embedded"),
    ("kfstrace --mode m", "mds"),
    ("cephtrace-symgen --b", "--build-id"),
])
def test_completion(made, line, offers):
    program = line.split()[0]
    assert tool("bash", "-c", f"""
        PATH=$PWD/bin:$PATH; . share/bash-completion/completions/{program}
        COMP_WORDS=({line}); COMP_CWORD={len(line.split()) - 1}
        $(complete -p {program} | grep -o '_ceph[a-z_]*') {program}; echo "${{COMPREPLY[*]}}"
        """, cwd=made / "pre fix") == offers + "\n"
