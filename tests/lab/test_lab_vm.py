"""The promises of the lab's virtual machines."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import vm
from roots import LabError, Root
from waiting import wait_until


@pytest.fixture
def scratch(monkeypatch, tmp_path):
    """Where the machine keeps its temporary files."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.setenv("TMPDIR", tempfile.tempdir)
    return tmp_path / "scratch"


def machines(scratch):
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            command = Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            continue
        if command.startswith(b"qemu") and bytes(scratch) in command:
            found.append(pid)
    return found


def test_runs_the_hosts_programs_on_the_oldest_kernel(scratch, tmp_path):
    script = """
        /usr/bin/python3 -S -c 'import os; print(os.uname().release)'
        touch /cephtrace/written 2>/dev/null && echo "the checkout is writable"
        cp /cephtrace/.flake8 /shared/copy
        echo complaint >&2
        exit 3"""
    result = vm.run("5.10", script, shared=tmp_path)
    assert result.returncode == 3
    assert result.stdout.startswith("5.10.") and "writable" not in result.stdout
    assert result.stderr == "complaint\n"
    assert (tmp_path / "copy").read_text().startswith("[flake8]")
    assert not list(scratch.iterdir())


def test_runs_a_releases_programs_with_modules():
    result = vm.run("6.1", "ls /sys/kernel/btf/libceph && rados --version",
                    root=Root("reef").prepare().path, modules=["rbd"])
    assert result.returncode == 0 and "reef" in result.stdout


def test_a_timeout_leaves_nothing(scratch):
    with pytest.raises(LabError, match="gave up waiting for the guest"):
        vm.run("5.10", "sleep infinity", timeout=1)
    assert not machines(scratch) and not list(scratch.iterdir())


def test_the_machine_dies_with_its_owner(scratch):
    script = "import vm; vm.run('5.10', 'sleep infinity')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parent) as owner:
        try:
            wait_until(lambda: machines(scratch), "QEMU to start", timeout=600)
        finally:
            owner.kill()
    wait_until(lambda: not machines(scratch), "QEMU to end")
