"""Bad input gets one message that names the cause, a failing status, and does no damage."""

import stat
import subprocess

import pytest

from support.tracing import TIMEOUT_S, Recording, Tracer, inside, refusal, run_program, scratch

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
ROOT_WITHOUT_CAPABILITIES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
NO_SUCH_PID = 2**22 + 1

FAILURES = {
    "no such process": (["-p", NO_SUCH_PID], f"no such process: {NO_SUCH_PID}"),
    "not a Ceph process": (["-p", 1], "process 1 has not loaded a Ceph client or OSD"),
    "no such OSD": (["--osd", "0,7"], "osd.7 is not running"),
    "no such command": (["--", "no-such-command"], "'no-such-command': there is no such command"),
    "not executable": (["--", "/etc/hosts"], "cannot run /etc/hosts: Permission denied"),
    "no such folder": (["--profiles", "/absent"], "/absent: No such file or directory"),
}


@pytest.fixture
def old_file(cluster):
    path = scratch(cluster)
    path.write_text("yesterday's incident " * 1000)
    path.chmod(0o644)
    return path


@pytest.mark.parametrize("failure", FAILURES)
def test_failure_leaves_no_new_file_and_spares_an_old_one(cluster, old_file, failure):
    arguments, complaint = FAILURES[failure]
    new_file, content = scratch(cluster), old_file.read_bytes()

    for output in ([new_file], [old_file, "--force"]):
        assert complaint in refusal(cluster, "cephtrace", "record", "-o", *output, *arguments)

    assert not new_file.exists()
    assert old_file.read_bytes() == content


@pytest.mark.parametrize("script, complaint", [("#!/absent/sh\n", "interpreter"),
                                               ("echo no first line\n", "#!")])
def test_command_that_cannot_start_spares_an_old_file(cluster, old_file, script, complaint):
    command, new_file, content = scratch(cluster), scratch(cluster), old_file.read_bytes()
    command.write_text(script)
    command.chmod(0o755)

    for output in ([new_file], [old_file, "--force"]):
        failed = run_program(cluster, "cephtrace", "record", "-o", *output, "--", command, status=1)
        assert f"cannot run {inside(cluster, command)}" in failed.stderr
        assert complaint in failed.stderr

    assert not new_file.exists()
    assert old_file.read_bytes() == content


def test_existing_file_is_overwritten_only_by_force(cluster, client, old_file):
    content = old_file.read_bytes()
    message = refusal(cluster, "cephtrace", "record", "-p", client.pid, "-o", old_file)
    assert f"{inside(cluster, old_file)} exists" in message and "--force" in message
    assert old_file.read_bytes() == content

    with Recording(cluster, "-p", client.pid, "--force", path=old_file) as recording:
        client.write("forced")
        assert [row["object"] for row in recording.stop().rows()] == ["forced"]
    assert stat.S_IMODE(old_file.stat().st_mode) == 0o600


def test_full_disk(cluster, monitor):
    record = "cephtrace", "record", "-o", "/dev/full"
    assert "No space left" in refusal(cluster, *record, "-p", monitor.pid)

    with Tracer(cluster, *record, "--", "sleep", "infinity", stdout=subprocess.PIPE) as tracer:
        tracer.process.communicate(timeout=TIMEOUT_S)  # the command holds the pipe until it ends
        assert "No space left" in tracer.wait(1).stderr


@pytest.mark.parametrize("launcher, remedy", [(NOBODY, "sudo"),
                                              (ROOT_WITHOUT_CAPABILITIES, "CAP_")])
@pytest.mark.parametrize("selection", ["host", "pid", "command"])
def test_no_privilege(cluster, monitor, launcher, remedy, selection):
    arguments = {"host": [], "pid": ["-p", monitor.pid], "command": ["--", "echo", "ran"]}
    message = refusal(cluster, "cephtrace", "record", *arguments[selection], launcher=launcher)
    assert "Operation not permitted" in message and remedy in message


def test_list_without_privilege_fails(cluster):
    assert "Run as root" in refusal(cluster, "cephtrace", "list", launcher=NOBODY)


def test_one_wrong_pid_among_several_is_a_warning(cluster, client):
    with Recording(cluster, "-p", f"1,{client.pid}") as recording:
        client.write("among several")
        assert len(recording.stop().rows()) == 1

    assert "warning: process 1 has not loaded a Ceph client" in recording.stderr
