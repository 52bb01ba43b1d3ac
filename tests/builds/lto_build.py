"""Reef's client libraries and OSD, compiled from Debian's source with el9's flags."""

import shutil
from pathlib import Path

from roots import SUITES, DebianRoot, cache_dir, isolated, locked, run_logged, say

RELEASE = "reef"
TOOLS = ("g++-12", "ninja-build", "ccache", "dwz", "rpm", "debugedit", "elfutils", "dpkg-dev")
TARGETS = ("librbd", "librados", "ceph-osd")
# Those of el9's redhat-rpm-config, less annobin's notes and the fat objects, which no link uses.
FLAGS = ("-O2 -flto=auto -fexceptions -g -grecord-gcc-switches -Wp,-D_GLIBCXX_ASSERTIONS "
         "-fstack-protector-strong -m64 -march=x86-64-v2 -mtune=generic "
         "-fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection")
LINK_FLAGS = "-Wl,-z,relro -Wl,--as-needed -Wl,-z,now"
FROM_DEBIAN = ("BOOST", "LIBURING", "UTF8PROC", "ZSTD")
LEFT_OUT = ("TESTS", "RADOSGW", "MGR", "CEPHFS", "LIBCEPHFS", "FUSE", "JAEGER", "LTTNG",
            "BABELTRACE", "SPDK", "MANPAGE")
SETTINGS = {
    "CMAKE_BUILD_TYPE": "RelWithDebInfo",
    "CMAKE_C_COMPILER": "gcc-12",
    "CMAKE_CXX_COMPILER": "g++-12",
    "CMAKE_AR": "/usr/bin/gcc-ar-12",
    "CMAKE_RANLIB": "/usr/bin/gcc-ranlib-12",
    "CMAKE_C_FLAGS": FLAGS,
    "CMAKE_CXX_FLAGS": f"{FLAGS} -DFMT_DEPRECATED_OSTREAM -fpermissive",
    "CMAKE_EXE_LINKER_FLAGS": LINK_FLAGS,
    "CMAKE_SHARED_LINKER_FLAGS": LINK_FLAGS,
    "CMAKE_TOOLCHAIN_FILE": "/lto/toolchain.cmake",
    "CMAKE_INSTALL_PREFIX": "/usr",
    "CMAKE_INSTALL_SYSCONFDIR": "/etc",
    "CMAKE_INSTALL_LOCALSTATEDIR": "/var",
    "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
    "WITH_PYTHON3": "3",
    **{f"WITH_SYSTEM_{name}": "ON" for name in FROM_DEBIAN},
    **{f"WITH_{name}": "OFF" for name in LEFT_OUT},
}


class BuildRoot(DebianRoot):
    """A Debian with Ceph's source in /src, and what it takes to compile that."""

    def __init__(self):
        super().__init__(SUITES[RELEASE], cache_dir() / "builds")

    def prepare(self):
        with locked(self.home):
            if not (self.home / "bootstrapped").exists():
                say(f"building a Debian root for compiling Ceph in {self.path}")
                self.bootstrap()
            if not (self.home / "has-source").exists():
                self._fetch_source()
                (self.home / "has-source").touch()
            for folder in ("lto", "build"):
                (self.path / folder).mkdir(exist_ok=True)
            for name in ("compile.sh", "toolchain.cmake", "ceph.spec"):
                ours, copy = Path(__file__).with_name(name), self.path / "lto" / name
                # A new time would start CMake again, and another run may be reading the file.
                if not copy.exists() or copy.read_bytes() != ours.read_bytes():
                    shutil.copy(ours, copy.with_name("new")).rename(copy)
        return self

    def _fetch_source(self):
        binaries = (self.path / "etc/apt/sources.list").read_text()
        (self.path / "etc/apt/sources.list.d/source.list").write_text(
            binaries.replace("deb ", "deb-src "))
        self._change_packages("build-dep", "ceph")
        self._change_packages("install", *TOOLS)
        self._inside("sh", "-c", "rm -rf /src && mkdir /src && cd /src && apt-get source ceph")

    @property
    def source(self):
        """As seen from inside."""
        folder, = self.path.glob("src/ceph-*")
        return Path("/", folder.relative_to(self.path))


class Build:
    """One kind of LTO. Each step keeps what it made, so a run goes on where the last stopped."""

    def __init__(self, root, kind):
        self.root, self.kind = root, kind
        self.folder = root.path / "lto" / kind
        self.rpm_folder = self.folder / "rpms"
        self.log = root.home / f"{kind}.log"

    def run(self, *command):
        """In the build's folder. Every build sees that as /build, so that ccache serves both."""
        script = 'mount -t proc proc /proc && mount --bind "/lto/$LTO" /build && cd /build && "$@"'
        run_logged(isolated(["chroot", self.root.path, "env", f"LTO={self.kind}",
                             "sh", "-c", script, "sh", *command]), self.log)

    def compile(self):
        with locked(self.folder):
            say(f"compiling Ceph with LTO on {self.kind}; {self.log} shows how far it is")
            if not (self.folder / "build.ninja").exists():
                self.run("cmake", "-GNinja", self.root.source,
                         *(f"-D{name}={value}" for name, value in SETTINGS.items()))
            self.run("sh", "-c", 'ninja -j "$(nproc)" "$@"', "sh", *TARGETS)

    def rpm(self, package):
        path, = self.rpm_folder.glob(f"{package}-[0-9]*.rpm")
        return path

    def package(self):
        """Make the RPMs, unless they are newer than every binary."""
        with locked(self.folder):
            binaries = [*self.folder.glob("bin/ceph-osd"), *self.folder.glob("lib/*.so.*")]
            if is_newer(self.rpm_folder, *binaries):
                return
            say(f"splitting the debug data of the build '{self.kind}' off into RPMs")
            work = self.folder / "rpmbuild"
            for old in (work, self.rpm_folder):
                shutil.rmtree(old, ignore_errors=True)
            version = self.root.source.name.removeprefix("ceph-").partition("+")[0]
            self.run("rpmbuild", "-bb", "/lto/ceph.spec", "--define=_topdir /build/rpmbuild",
                     f"--define=ceph_version {version}", f"--define=lto {self.kind}")
            (work / "RPMS/x86_64").rename(self.rpm_folder)
            shutil.rmtree(work)


def is_newer(result, *sources):
    return result.exists() and all(result.stat().st_mtime > path.stat().st_mtime
                                   for path in sources)
