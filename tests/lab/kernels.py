"""Debian's kernels, unpacked into the cache and never installed on the host."""

import re
import shutil
import subprocess
from pathlib import Path

from archive import Archive
from roots import CLEAN_ENV, LabError, cache_dir, locked, run_logged, say

KERNEL_SUITES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "trixie", "sid": "sid"}


class Kernel:
    """One kernel with its modules. NAME is a key of KERNEL_SUITES."""

    def __init__(self, name, architecture="amd64"):
        if name not in KERNEL_SUITES:
            raise LabError(f"unknown kernel '{name}'; choose from {', '.join(KERNEL_SUITES)}")
        self.name, self.architecture = name, architecture
        self.home = cache_dir() / "kernels" / f"{name}-{architecture}"
        self.tree = self.home / "tree"
        self.image = self.tree / "vmlinuz"
        self.log = self.home / "setup.log"

    def prepare(self):
        with locked(self.home):
            if not self.tree.exists():
                say(f"fetching Debian's {self.name} kernel into {self.home} (once)")
                with Archive(self.home, KERNEL_SUITES[self.name], self.architecture) as archive:
                    self._unpack(archive, archive.folder / "tree")
                    (archive.folder / "tree").rename(self.tree)
        return self

    def _unpack(self, archive, tree):
        # Newer kernels come as several packages, older ones as a single linux-image.
        packages = [name for name in archive.with_dependencies(f"linux-image-{self.architecture}")
                    if re.match(r"linux-(image|base|binary|modules)-\d", name)]
        archive.unpack(packages, tree)
        if not (tree / "lib/modules").exists():
            (tree / "lib").symlink_to("usr/lib")
        modules, = (tree / "lib/modules").iterdir()
        image = next(path for path in (*tree.glob("boot/vmlinuz-*"), modules / "vmlinuz")
                     if path.is_file())
        shutil.copyfile(image, tree / "vmlinuz")
        run_logged(["depmod", "--basedir", tree, modules.name], self.log)

    @property
    def version(self):
        """As `uname -r` prints it."""
        return next((self.tree / "lib/modules").iterdir()).name

    def module_files(self, names):
        """The files to load for the modules NAMES, in order. A built-in module has none."""
        result = subprocess.run(
            ["modprobe", "--config", "/dev/null", "--dirname", self.tree, "--set-version",
             self.version, "--show-depends", "--all", *names],
            env=CLEAN_ENV, capture_output=True, text=True)
        if result.returncode != 0:
            raise LabError(f"kernel {self.version}: {result.stderr.strip()}")
        files = re.findall(r"^insmod (.*?) *$", result.stdout, re.MULTILINE)
        return [Path(file) for file in dict.fromkeys(files)]
