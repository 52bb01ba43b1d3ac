"""Where the built programs are, and the usual way to run one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BIN = (REPOSITORY / os.environ.get("CEPHTRACE_BIN", "build/bin")).resolve()
GOLDEN = REPOSITORY / "tests" / "golden"

# No test may ask a server that it has not started.
os.environ.pop("DEBUGINFOD_URLS", None)


def require(*tools):
    """Under CI, a skipped test counts as failed."""
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is missing; run: sudo tests/lab/install_prerequisites.sh test")


def make(*arguments, folder=REPOSITORY, status=0, **options):
    ours = ("MAKEFLAGS", "PREFIX", "DESTDIR", "LIBDIR", "PYTHONDIR")
    result = subprocess.run(["make", "-C", folder, f"-j{os.cpu_count()}", *map(str, arguments)],
                            env={key: text for key, text in os.environ.items() if key not in ours},
                            capture_output=True, text=True, **options)
    assert result.returncode == status, result.stderr
    return result


def run(program, *arguments, status=0, **options):
    """Run one of our programs, check its exit status (unless None), and return the result."""
    options = {"capture_output": True, "text": True, "timeout": 120, **options}
    result = subprocess.run([BIN / program, *map(str, arguments)], **options)
    assert status is None or result.returncode == status, result.stderr
    return result
