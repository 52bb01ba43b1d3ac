"""Headless Chromium."""

import os

from support.programs import require

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --window-size=1200,900").split()


def chromium(folder, *arguments):
    """Its command, with a new profile in FOLDER. As root it does not start with its sandbox."""
    require("chromium")
    return ["chromium", *FLAGS, *["--no-sandbox"] * (os.geteuid() == 0),
            f"--user-data-dir={folder / 'profile'}", *arguments]
