"""cephtrace replay on pipes, and with --follow."""

import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support.programs import BIN, run
from support.traces import MAKE_TRACE, chunks_of, finish, flush, make_trace, op, three_seconds
from waiting import wait_until


class Replay:
    """A running replay, whose rows are read as they come."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [BIN / "cephtrace", "replay", "--format", "jsonl", *arguments], bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        os.set_blocking(self.process.stdout.fileno(), False)
        self.output = b""

    def tids(self):
        self.output += self.process.stdout.read() or b""
        return [json.loads(line)["tid"] for line in self.output.split(b"\n")[:-1]]

    def expect(self, tids):
        wait_until(lambda: len(self.tids()) >= len(tids), f"the ops {tids}", 30)
        assert self.tids() == tids

    def await_waiting(self):
        def catches_interrupts():
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            return int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) >> signal.SIGINT - 1 & 1

        wait_until(catches_interrupts, "replay to wait for input", 30)

    def end(self):
        return self.process.wait(30), self.process.stderr.read().decode()


@pytest.fixture
def start():
    started = []

    def start_replay(*arguments):
        started.append(Replay(*arguments))
        return started[-1]

    yield start_replay
    for replay in started:
        with replay.process:
            replay.process.kill()


@pytest.fixture
def pieces(tmp_path):
    """The five chunks of a trace."""
    path = three_seconds(tmp_path / "whole")
    return [path.read_bytes()[chunk.start:chunk.end] for chunk in chunks_of(path)]


def append(path, *data):
    with open(path, "ab") as file:
        file.write(b"".join(data))


def test_the_writer_can_feed_a_pipe():
    with subprocess.Popen([MAKE_TRACE, "rand", "-", "20000", "15000"],
                          stdout=subprocess.PIPE) as writer:
        lines = run("cephtrace", "replay", "-", stdin=writer.stdout).stdout.splitlines()
    assert len({line.split()[2] for line in lines[1:]}) == len(lines) - 1 == 20000


def test_a_pipe_shows_each_chunk_as_it_comes(start, pieces):
    replay = start("-")
    replay.process.stdin.write(pieces[0] + pieces[1] + pieces[2][:90])
    replay.expect([1, 2])
    replay.process.stdin.write(pieces[2][90:] + pieces[3] + pieces[4])
    replay.process.stdin.close()
    replay.expect([1, 2, 3, 4, 5, 6])
    assert replay.end() == (0, "")


def test_a_pipe_shows_an_op_in_flight_first_but_a_redirected_file_does_not(tmp_path):
    path = make_trace(tmp_path / "t", op(1, state="in_flight", serial=1), flush(2),
                      op(1, serial=1, osd=4), finish(3))

    def states(**options):
        output = run("cephtrace", "replay", "--format=jsonl", "-", text=False, **options).stdout
        return [json.loads(line)["state"] for line in output.splitlines()]

    assert states(input=path.read_bytes()) == ["in_flight", "done"]
    with open(path) as file:
        assert states(stdin=file) == ["done"]
    filtered = run("cephtrace", "replay", "--osd=0", "-", input=path.read_bytes(), text=False)
    assert b"had not finished" not in filtered.stderr


def test_an_idle_fifo_does_not_hold_up_the_others(tmp_path, start, pieces):
    file = make_trace(tmp_path / "file", op(9), finish())
    fifos = [tmp_path / "idle", tmp_path / "busy"]
    for fifo in fifos:
        os.mkfifo(fifo)
    replay = start(*fifos, fifos[1], file)
    append(fifos[1], *pieces)
    replay.expect([9, 1, 2, 3, 4, 5, 6])
    append(fifos[0], file.read_bytes())
    assert replay.end() == (0, "")
    assert len(replay.tids()) == 7


def test_an_interrupt_lets_the_recorder_finish_the_pipe(start, pieces):
    replay = start("-")
    replay.await_waiting()
    replay.process.send_signal(signal.SIGINT)
    replay.process.stdin.write(b"".join(pieces))
    replay.process.stdin.close()
    assert replay.end() == (0, "")
    assert len(replay.tids()) == 6


def test_an_interrupted_pipe_is_incomplete(start):
    replay = start("-")
    replay.await_waiting()
    replay.process.send_signal(signal.SIGINT)
    status, stderr = replay.end()
    assert status == 3 and "interrupted" in stderr


def test_endless_damage_in_a_pipe_can_be_interrupted(start, pieces):
    replay = start("-")
    replay.process.stdin.write(b"".join(pieces))
    with subprocess.Popen(["cat", "/dev/zero"], stdout=replay.process.stdin) as noise:
        try:
            replay.expect([1, 2, 3, 4, 5, 6])
            replay.process.send_signal(signal.SIGINT)
            assert replay.end()[0] == 3
        finally:
            noise.kill()


@pytest.mark.parametrize("data, words", [("", "is empty"), ("text", "is not a cephtrace trace")])
def test_a_pipe_with_no_trace(data, words):
    assert "standard input " + words in run("cephtrace", "replay", "-", input=data, status=1).stderr


def test_a_terminal_is_refused_in_both_directions():
    ours, theirs = pty.openpty()
    reader = run("cephtrace", "replay", "-", stdin=theirs, status=1)
    writer = subprocess.run([MAKE_TRACE, "write", "-", "1", "1"], stdout=theirs,
                            stderr=subprocess.PIPE, text=True)
    os.close(ours)
    os.close(theirs)
    assert "is a terminal" in reader.stderr
    assert writer.returncode == 1 and "is a terminal" in writer.stderr


def test_follow_from_an_empty_file_to_its_closing_chunk(tmp_path, start, pieces):
    path = tmp_path / "t"
    path.touch()
    replay = start("--follow", path)
    replay.await_waiting()
    append(path, pieces[0], pieces[1], pieces[2][:5])
    replay.expect([1, 2])
    append(path, pieces[2][5:], pieces[3][:-1])
    replay.expect([1, 2, 3, 4])
    append(path, pieces[3][-1:], pieces[4])
    replay.expect([1, 2, 3, 4, 5, 6])
    assert replay.end() == (0, "")


def test_follow_waits_for_every_file(tmp_path, start, pieces):
    append(tmp_path / "growing", pieces[0])
    replay = start("--follow", tmp_path / "growing", make_trace(tmp_path / "b", op(9), finish()))
    replay.expect([9])
    append(tmp_path / "growing", *pieces[1:])
    replay.expect([9, 1, 2, 3, 4, 5, 6])
    assert replay.end() == (0, "")


def test_follow_ends_cleanly_on_an_interrupt(tmp_path, start, pieces):
    append(tmp_path / "t", pieces[0], pieces[1], pieces[2][:90])
    replay = start("--follow", tmp_path / "t")
    replay.expect([1, 2])
    replay.process.send_signal(signal.SIGINT)
    assert replay.end() == (0, "")


def test_follow_notices_that_the_file_was_overwritten(tmp_path, start, pieces):
    append(tmp_path / "t", *pieces[:2])
    replay = start("--follow", tmp_path / "t")
    replay.expect([1, 2])
    os.truncate(tmp_path / "t", 0)
    status, stderr = replay.end()
    assert status == 1 and "was overwritten" in stderr


def test_follow_does_not_wait_on_what_is_no_trace(tmp_path):
    append(tmp_path / "t", b"a log\n")
    assert "is not a" in run("cephtrace", "replay", "--follow", tmp_path / "t", status=1).stderr
