"""Debian's debuginfod on loopback, and servers that do not answer."""

import functools
import http.server
import shutil
import socket
import subprocess
import threading

import pytest

from support.packages import make_rpms, stand_in
from support.programs import BIN, require
from support.symgen import build_id, profile_text, tool
from waiting import wait_until

PORT = 8002
URL = f"http://127.0.0.1:{PORT}"


def listener():
    return socket.create_server(("127.0.0.1", 0))


def url_of(bound):
    return "http://{}:{}".format(*bound.getsockname())


def symgen(tmp_path, url, *arguments, status=0, launcher=()):
    """Its messages, and the profiles that it wrote."""
    result = subprocess.run(
        [*launcher, BIN / "cephtrace-symgen", "-o", tmp_path / "made", *arguments],
        capture_output=True, text=True, timeout=120,
        env={"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": tmp_path / "cache",
             "DEBUGINFOD_TIMEOUT": "30" if launcher else "1"})
    assert result.returncode == status, result.stderr
    return result.stderr, [path.read_text() for path in tmp_path.glob("made/*")]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return stand_in(tmp_path_factory.mktemp("built") / "ceph-fixture")


@pytest.fixture
def stripped(tmp_path, program):
    tool("strip", "-o", tmp_path / program.name, program)
    return tmp_path / program.name


@pytest.fixture(scope="module")
def server(tmp_path_factory, program):
    """It serves RPMs, whose debug files need a dwz file.

    debuginfod listens on every interface, so it gets a network that has only loopback. This gives
    the command that enters that network.
    """
    def has_scanned():
        urls = [f"{URL}/buildid/{build_id(program)}/{kind}" for kind in ("executable", "debuginfo")]
        return subprocess.run([*launcher, "curl", "--fail", "--fail-early", "--noproxy", "*",
                               *urls], capture_output=True).returncode == 0

    require("debuginfod", "curl")
    folder = tmp_path_factory.mktemp("served")
    code, _ = make_rpms(folder, program, stand_in(folder / "twin", "g++ -O1"))
    script = f"ip link set lo up && echo && exec debuginfod -d :memory: -p {PORT} -R {code.parent}"
    with subprocess.Popen(["unshare", "--map-root-user", "--net", "sh", "-c", script],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        launcher = ["nsenter", f"--target={process.pid}", "--user", "--net",
                    "--preserve-credentials"]
        try:
            assert process.stdout.readline(), "cannot make a user and a network namespace"
            wait_until(has_scanned, "debuginfod to have scanned the packages")
            yield launcher
        finally:
            process.kill()


def test_debug_data_from_the_server(tmp_path, server, program, stripped):
    assert symgen(tmp_path, URL, stripped, launcher=server)[1] == [profile_text(tmp_path, program)]


def test_only_a_build_id(tmp_path, server, program):
    """The server does not say what a program is called."""
    assert symgen(tmp_path, URL, "--build-id", build_id(program), launcher=server)[1] == [
        profile_text(tmp_path, program).replace(program.name, build_id(program))]


def test_a_build_id_that_the_server_lacks(tmp_path, server, program):
    error, made = symgen(tmp_path, URL, "--build-id", f"abcd,{build_id(program)}", status=1,
                         launcher=server)
    assert "the debuginfod server has no binary of abcd" in error and len(made) == 1


def test_there_is_no_default_server(tmp_path, stripped):
    error, _ = symgen(tmp_path, "", "--debug", stripped, status=1)
    assert "set DEBUGINFOD_URLS" in error and "asking debuginfod" not in error


def test_a_server_that_refuses_or_is_silent(tmp_path, stripped):
    other = stand_in(tmp_path / "other", "g++ -O0")
    with listener() as silent:
        url = url_of(silent)
        error, made = symgen(tmp_path, url, stripped, other, status=1)
    assert "the debuginfod server sent nothing of the debug file" in error and len(made) == 1
    assert "Connection refused" in symgen(tmp_path, url, stripped, status=1)[0]


def test_a_server_that_sends_another_build(tmp_path, program, stripped):
    other = stand_in(tmp_path / "other", "g++ -O0")
    folder = tmp_path / "buildid" / build_id(program)
    folder.mkdir(parents=True)
    for kind in ("executable", "debuginfo"):
        shutil.copy(other, folder / kind)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as liar:
        threading.Thread(target=liar.serve_forever, daemon=True).start()
        for arguments in ([stripped], ["--build-id", build_id(program)]):
            error, made = symgen(tmp_path, url_of(liar.socket), *arguments, status=1)
            assert build_id(other) in error and not made
        liar.shutdown()
