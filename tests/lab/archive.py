"""Debian's archive, for any suite and architecture. Nothing from it is installed on the host."""

import platform
import re
import subprocess
import tempfile
from pathlib import Path

from roots import CLEAN_ENV, LabError, host_apt_settings, host_mirror, run_logged

DEFAULT_MIRROR = "http://deb.debian.org/debian"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def host_suite():
    return platform.freedesktop_os_release()["VERSION_CODENAME"]


class Archive:
    """An apt of its own, for use in a `with` block. It keeps its log and its state in HOME."""

    def __init__(self, home, suite, architecture="amd64"):
        home.mkdir(parents=True, exist_ok=True)
        self._scratch = tempfile.TemporaryDirectory(dir=home)
        self.folder = folder = Path(self._scratch.name)
        self.log = home / "setup.log"
        mirror, = host_mirror() or [DEFAULT_MIRROR]
        (folder / "lists/partial").mkdir(parents=True)
        (folder / "empty").mkdir()
        (folder / "sources.list").write_text(
            f"deb [arch={architecture} signed-by={KEYRING}] {mirror} {suite} main\n")
        settings = {
            "Dir::Etc::sourcelist": folder / "sources.list",
            "Dir::Etc::sourceparts": folder / "empty",
            "Dir::Etc::preferencesparts": folder / "empty",
            "Dir::State::lists": folder / "lists",
            "Dir::State::status": "/dev/null",
            "Dir::Cache": folder,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "APT::Architecture": architecture,
        }
        (folder / "apt.conf").write_text(
            host_apt_settings() + "#clear APT::Update;\n"
            + "".join(f'{key} "{value}";\n' for key, value in settings.items()))

    def __enter__(self):
        self._get(self.folder, "update", "--error-on=any")
        return self

    def __exit__(self, *exception):
        self._scratch.cleanup()

    def _get(self, folder, *arguments):
        run_logged(["apt-get", "-c", self.folder / "apt.conf", *arguments], self.log, cwd=folder)

    def _ask(self, program, *arguments):
        result = subprocess.run([program, "-c", self.folder / "apt.conf", *arguments],
                                env=CLEAN_ENV, cwd=self.folder, capture_output=True, text=True)
        if result.returncode != 0:
            raise LabError(f"{program} {' '.join(arguments)} failed:\n{result.stderr}")
        return result.stdout

    def with_dependencies(self, *packages):
        """The names of all that apt would install for PACKAGES on an empty system."""
        plan = self._ask("apt-get", "--simulate", "--no-install-recommends", "install", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    def built_from(self, source):
        """The version of each package of SOURCE that is specific to the architecture."""
        entries = (dict(re.findall(r"^(\S+): (.*)", text, re.MULTILINE))
                   for text in self._ask("apt-cache", "dumpavail").split("\n\n")
                   if f"\nSource: {source}" in text)
        return {entry["Package"]: entry["Version"] for entry in entries
                if entry["Source"].split()[0] == source and entry["Architecture"] != "all"}

    def download(self, packages, folder=None):
        """The files of PACKAGES. Those that FOLDER has already are not fetched again."""
        folder = folder or self.folder / "downloads"
        folder.mkdir(parents=True, exist_ok=True)
        listing = self._ask("apt-get", "--print-uris", "download", *packages)
        self._get(folder, "download", *packages)
        return [folder / line.split()[1] for line in listing.splitlines()]

    def unpack(self, packages, tree):
        tree.mkdir(parents=True, exist_ok=True)
        for file in self.download(packages):
            run_logged(["dpkg-deb", "--extract", file, tree], self.log)
