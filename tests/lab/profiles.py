"""Profiles for a root's binaries: the shipped ones, or fresh ones when Debian's build has moved."""

import hashlib
import json
import mmap
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml

from roots import CHECKOUT, LabError, locked, say

SHIPPED = CHECKOUT / "profiles"
SYMGEN = CHECKOUT / "build/bin/cephtrace-symgen"

# Of each spec. Most copies of Objecter are local symbols, so in a stripped file only its texts
# show one.
MARKERS = {path.stem: yaml.safe_load(path.read_text()).get("marker", [])
           for path in sorted(SHIPPED.glob("probes/*.yaml"))}
MARKER_TEXTS = sorted({text for texts in MARKERS.values() for text in texts})
# The tracer looks for these libraries' profiles even where they have nothing to probe.
LIBRARIES = ("librados", "librbd", "libceph-common")
NEEDED_BY_TESTS = (*LIBRARIES, "rados", "rbd", "ceph-osd", "ceph-mds")
# librados2-dbg covers libceph-common, which defines types that the other files only declare.
TYPES_PACKAGE = "librados2"

PT_NOTE = 4
BUILD_ID_NOTE = struct.pack("<III4s", 4, 20, 3, b"GNU")


class Binary(NamedTuple):
    """An ELF file in a root. Its debug data is in the package PACKAGE-dbg."""
    path: Path
    build_id: str
    package: str

    @property
    def name(self):
        return short_name(self.path)


def short_name(path):
    return path.name.partition(".so")[0]


def build_id(image):
    """The SHA-1 build-id of a little-endian 64-bit ELF image."""
    table, = struct.unpack_from("<Q", image, 32)
    entry_size, count = struct.unpack_from("<HH", image, 54)
    for index in range(count):
        kind, offset, size = struct.unpack_from("<I4xQ16xQ", image, table + index * entry_size)
        if kind == PT_NOTE:
            _, found, rest = image[offset:offset + size].partition(BUILD_ID_NOTE)
            if found:
                return rest[:20].hex()
    return None


def is_marked(image):
    return any(image.find(text.encode()) >= 0 for text in MARKER_TEXTS)


def scan(root):
    for folder, _, names in os.walk(root.path / "usr"):
        for path in (Path(folder, name) for name in names):
            if path.is_symlink() or not path.is_file():
                continue
            with open(path, "rb") as file:
                if file.read(4) != b"\x7fELF":
                    continue
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
                    if short_name(path) in LIBRARIES or is_marked(image):
                        yield Binary(path, build_id(image), root.package_of(path))


def binaries(root):
    """The files of ROOT that need a profile. The scan is kept until a package changes."""
    cache = root.home / "binaries.json"
    key = [digest(root.path / "var/lib/dpkg/status", Path(__file__)), *MARKER_TEXTS]
    with locked(root.home):
        saved = json.loads(cache.read_text()) if cache.exists() else {}
        if saved.get("key") != key:
            saved = {"key": key, "files": [(str(path.relative_to(root.path)), *rest)
                                           for path, *rest in sorted(scan(root))]}
            cache.with_suffix(".new").write_text(json.dumps(saved))
            cache.with_suffix(".new").rename(cache)
    return [Binary(root.path / path, *rest) for path, *rest in saved["files"]]


def digest(*files):
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def with_debug_data(root, select):
    """SELECT()'s binaries, their debug data fetched. Fetching can upgrade them, hence the loop."""
    while True:
        chosen = select()
        root.fetch_debug([TYPES_PACKAGE, *(binary.package for binary in chosen)])
        if chosen == select():
            return chosen


def require_symgen():
    if not SYMGEN.exists():
        raise LabError(f"{SYMGEN} is missing; run make first")


def generate(root, chosen, folder):
    """Add the profiles of CHOSEN to FOLDER: all of them or, if symgen fails, none."""
    say(f"making profiles for {root.release}: {' '.join(binary.name for binary in chosen)}")
    with tempfile.TemporaryDirectory(prefix="cephtrace-profiles-") as scratch:
        command = [SYMGEN, "-o", scratch, "--debug-dir", root.debug_dir]
        result = subprocess.run([*command, *(binary.path for binary in chosen)], text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode != 0:
            raise LabError(f"cephtrace-symgen failed on {root.release}:\n{result.stdout[-4000:]}")
        folder.mkdir(parents=True, exist_ok=True)
        for profile in Path(scratch).glob("*.yaml"):
            draft = shutil.copyfile(profile, folder / f"{profile.name}.new")
            draft.rename(folder / profile.name)


def without_profile(root, names, *folders):
    known = {path.stem for folder in folders for path in folder.rglob("*.yaml")}
    return [binary for binary in binaries(root)
            if (names is None or binary.name in names) and binary.build_id not in known]


def ensure_profiles(root, names=NEEDED_BY_TESTS):
    """The folders to give --profiles so that the binaries NAMES, or all for None, have one.

    The list is empty when the shipped profiles fit. This can upgrade the root, so call it
    before starting a cluster.
    """
    root.prepare()
    if root.lto:  # its profiles are made with it, from its RPMs
        return [root.profile_dir]
    if not without_profile(root, names, SHIPPED):
        return []
    require_symgen()
    folder = root.profile_dir
    with locked(folder):
        stamp = folder / "made-by"
        maker = digest(SYMGEN, *sorted(SHIPPED.glob("probes/**/*.yaml")))
        if not stamp.exists() or stamp.read_text() != maker:
            for stale in folder.glob("*.yaml"):
                stale.unlink()
            stamp.write_text(maker)
        if without_profile(root, names, SHIPPED, folder):
            chosen = with_debug_data(root, lambda: without_profile(root, names, SHIPPED, folder))
            if chosen:
                generate(root, chosen, folder)
    return [folder]
