"""Makes the shipped profiles from Debian's packages. It needs no root of the release."""

import shutil
import subprocess
import tarfile

from archive import Archive
from profiles import SHIPPED, SYMGEN, TYPES_PACKAGE, is_marked, require_symgen
from roots import SUITES, LabError, cache_dir, locked, say

ARCHITECTURES = ("amd64", "arm64")
# Its programs are Ceph's own test suite, with gigabytes of debug data.
LEFT_OUT = "ceph-test"
# The tracer asks for their profiles even where they have nothing to probe.
ALWAYS = (TYPES_PACKAGE, "librbd1")


def has_marked_file(deb):
    with (subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE) as dpkg,
          tarfile.open(fileobj=dpkg.stdout, mode="r|") as files):
        return sum(is_marked(files.extractfile(entry).read())
                   for entry in files if entry.isfile()) > 0


def download(release, architecture, only=None):
    """Ceph's version, and the packages that need profiles, or ONLY these, with their debug data."""
    home = cache_dir() / "packages" / f"{release}-{architecture}"
    with locked(home), Archive(home, SUITES[release], architecture) as archive:
        offered = archive.built_from("ceph")
        version = offered[TYPES_PACKAGE].split(":")[-1]
        for stale in home.glob("*.deb"):
            if f"{version}_" not in stale.name:
                stale.unlink()
        say(f"fetching the packages of Ceph {version} for {architecture} into {home}")
        names = only or [name for name in offered
                         if not name.endswith(("-dbg", "-dev")) and name != LEFT_OUT]
        debs = {deb.name.partition("_")[0]: deb for deb in archive.download(names, home)}
        wanted = {name for name, deb in debs.items() if name in ALWAYS or has_marked_file(deb)}
        for name in sorted(wanted):
            if f"{name}-dbg" not in offered:
                say(f"Debian has no debug package for {name} {version}, so it gets no profile")
                wanted.remove(name)
        debug = archive.download([f"{name}-dbg" for name in wanted], home)
        return version, sorted([*(debs[name] for name in wanted), *debug])


def regenerate(release, architecture):
    """Replaces the checkout's profiles for Debian's present build; returns their folder."""
    require_symgen()
    version, packages = download(release, architecture)
    folder = SHIPPED / "debian" / version / architecture
    draft = folder.with_suffix(".new")
    try:
        if subprocess.run([SYMGEN, "--strict", "-o", draft, *packages]).returncode != 0:
            raise LabError(f"cephtrace-symgen failed on {release} for {architecture}")
        shutil.rmtree(folder, ignore_errors=True)
        return draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
