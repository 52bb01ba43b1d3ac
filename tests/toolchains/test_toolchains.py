"""cephtrace builds without a warning, and then works, on Debians that are older and newer.

Each case compiles everything, so these run under `make test-toolchains` and not in CI.
"""

import json
import re
import shutil
import subprocess

import pytest

from archive import DEFAULT_MIRROR
from roots import CLEAN_ENV, DebianRoot, cache_dir, host_mirror, isolated, locked
from support.packages import stand_in
from support.programs import REPOSITORY, run
from support.symgen import profile_text, tool

PREREQUISITES = REPOSITORY / "tests/lab/install_prerequisites.sh"


class Toolchain(DebianRoot):
    """A root that has what the build needs. It sees the checkout, and FOLDER as /shared."""

    def __init__(self, suite, folder, *more_packages):
        super().__init__(suite, cache_dir() / "toolchains" / suite)
        self.folder = folder
        packages = re.search(r'^BUILD="([^"]*)"', PREREQUISITES.read_text(), re.MULTILINE)[1]
        with locked(self.home):
            if not (self.home / "bootstrapped").exists():
                self.bootstrap()
            self._change_packages("install", *packages.split(), *more_packages)
            for name in ("cephtrace", "shared"):
                (self.path / name).mkdir(exist_ok=True)

    def shell(self, script, status=0):
        enter = ('mount --bind -o ro "$1" cephtrace && mount --bind "$2" shared && '
                 'mount -t proc proc proc && exec chroot . sh -ec "$3"')
        command = isolated(["sh", "-c", enter, "sh", REPOSITORY, self.folder, script])
        result = subprocess.run(command, cwd=self.path, env=CLEAN_ENV, capture_output=True,
                                text=True)
        assert result.returncode == status, result.stderr
        return result

    def make(self, arguments, status=0):
        return self.shell(f"make -C /cephtrace -k -j$(nproc) WERROR=1 BUILD=/shared/build "
                          f"{arguments}", status)

    def unpack_source(self, package, suite):
        """Upstream's source, as SUITE has it, in /shared/PACKAGE."""
        mirror, = host_mirror() or [DEFAULT_MIRROR]
        (self.path / "etc/apt/sources.list.d/source.list").write_text(
            f"deb-src {mirror} {suite} main\n")
        self._apt("update")
        self._apt("source", "--download-only", "--only-source", package)
        (self.folder / package).mkdir()
        source = max(self.path.glob(f"var/cache/apt/archives/{package}_*.orig.tar.?z"))
        tool("tar", "-xf", source, "--strip-components=1", "-C", self.folder / package)

    def assert_works(self, symgen):
        """Its symgen agrees with the host's, and its static tracer gives what a client logs."""
        program = stand_in(self.folder / "ceph-fixture")
        self.shell(f"{symgen} -o /shared/profiles /shared/ceph-fixture")
        assert [path.read_text() for path in self.folder.glob("profiles/*")] == [
            profile_text(self.folder, program)]
        trace = self.folder / "run.ctrace"
        logged = run(self.folder / "build/static/cephtrace", "record", "-o", trace,
                     "--source=client", "--profiles", self.folder / "profiles", "--", program)
        truth = [json.loads(line) for line in logged.stdout.splitlines()]
        rows = map(json.loads, run("cephtrace", "replay", "--format=jsonl", "--type=client_op",
                                   trace).stdout.splitlines())
        assert truth and truth == [{key: row[key] for key in truth[0]} for row in rows
                                   if row["latency_us"] is not None]


def test_a_distribution_with_an_old_libbpf(tmp_path):
    """Debian 11 stands in for Ubuntu 22.04 and el9: each of its libraries is as old, or older."""
    old = Toolchain("bullseye", tmp_path, "clang-13")
    # Before gcc 11, a compound literal among designated initializers gets a wrong warning.
    flags = "CPPFLAGS=-Wno-missing-field-initializers"
    refusal = old.make("", status=2).stderr
    assert "libbpf 1.0 or later: it has 0.3" in refusal
    assert "clang 12 or later: it has 11" in refusal
    assert not list(tmp_path.rglob("*.o"))
    old.make(f"{flags} install-symgen install-library install-header PREFIX=/shared/prefix "
             "CLANG=false")

    old.unpack_source("libbpf", "bookworm")
    old.shell("make -C /shared/libbpf/src -j$(nproc) install BUILD_STATIC_ONLY=y "
              "PREFIX=/shared/newer LIBDIR=/shared/newer/lib")
    old.make(f"{flags} all static CLANG=clang-13 PKG_CONFIG_PATH=/shared/newer/lib/pkgconfig")
    shutil.rmtree(tmp_path / "libbpf")
    assert "libbpf" not in old.shell("ldd /shared/build/bin/cephtrace").stdout
    old.assert_works("/shared/prefix/bin/cephtrace-symgen")


@pytest.mark.parametrize("suite, compiler", [("bookworm", "gcc-11"), ("sid", "gcc")])
def test_a_compiler(tmp_path, suite, compiler):
    toolchain = Toolchain(suite, tmp_path, compiler)
    toolchain.make(f"all static CC={compiler}")
    toolchain.assert_works("/shared/build/bin/cephtrace-symgen")
