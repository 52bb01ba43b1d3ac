"""A lab root that runs an LTO build: Reef's, with the files of the build's RPMs in place."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import profiles
from lto_build import RELEASE, is_newer
from roots import LabError, Root, locked, run_logged, say

CODE_PACKAGES = ("ceph-osd", "librados2", "librbd1")
# For the tests that run symgen on a client themselves.
DEBUG_PACKAGES = ("librados2-debuginfo", "ceph-debuginfo")


def install(build):
    base, root = Root(RELEASE), Root(f"{RELEASE}-{build.kind}")
    # This can upgrade the base, so it comes before the copy.
    base_profiles = profiles.ensure_profiles(base, None)
    stamp = root.home / "bootstrapped"
    with locked(root.home):
        if not is_newer(stamp, build.rpm_folder, base.path / "var/lib/dpkg/status"):
            say(f"installing the build '{build.kind}' in {root.path}")
            stamp.unlink(missing_ok=True)
            for old in (root.path, root.home / "debug"):
                shutil.rmtree(old, ignore_errors=True)
            run_logged(["cp", "--archive", base.path, root.path], root.log)
            for package in CODE_PACKAGES:
                replace_files(root, build.rpm(package))
            for package in DEBUG_PACKAGES:
                unpack(build.rpm(package), root.home / "debug")
            # The list of the root's binaries is kept for as long as its packages are the same.
            (root.home / "binaries.json").unlink(missing_ok=True)
            stamp.touch()
        make_profiles(root, build.rpm_folder)
        for folder in base_profiles:
            for profile in folder.glob("*.yaml"):
                shutil.copy(profile, root.profile_dir)
    return root


def unpack(rpm, folder):
    Path(folder).mkdir(exist_ok=True)
    payload = subprocess.run(["rpm2cpio", rpm], capture_output=True, check=True).stdout
    subprocess.run(["cpio", "--quiet", "-id", "-D", folder], input=payload, check=True)


def replace_files(root, rpm):
    with tempfile.TemporaryDirectory(dir=root.home) as folder:
        unpack(rpm, folder)
        for file in Path(folder, "usr").rglob("*"):
            if file.is_file() and not file.is_symlink():
                inside = str(file.relative_to(folder)).replace("lib64", "lib/x86_64-linux-gnu")
                if not (root.path / inside).is_file():
                    raise LabError(f"Debian's Reef has no /{inside}; it is newer than the source "
                                   "that was built. Remove `builds` from the lab's cache.")
                file.replace(root.path / inside)


def make_profiles(root, rpm_folder):
    """As a release's CI does: from the RPMs alone, and with nothing left out."""
    profiles.require_symgen()
    shutil.rmtree(root.profile_dir, ignore_errors=True)
    for arguments in (("-o", root.profile_dir), ("--check", root.profile_dir)):
        command = [profiles.SYMGEN, "--strict", *arguments, rpm_folder]
        say(" ".join(map(str, command)))
        if subprocess.run(command).returncode != 0:
            raise LabError(f"cephtrace-symgen failed on {rpm_folder}")
