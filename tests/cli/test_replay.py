"""cephtrace replay on files that are complete, or damaged."""

import csv
import gzip
import json
import resource
import subprocess

import pytest
from support.programs import BIN, run
from support.traces import (SECOND, START, chunks_of, event, finish, flush, make_trace,
                            make_workload, op, rfc3339, three_seconds)


def replay(*arguments, **options):
    result = run("cephtrace", "replay", "--format", "jsonl", *arguments, **options)
    return list(map(json.loads, result.stdout.splitlines())), result.stderr


def tids(*arguments, **options):
    return [row["tid"] for row in replay(*arguments, **options)[0]]


def write(path, *pieces):
    path.write_bytes(b"".join(pieces))
    return path


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x10]) + data[offset + 1:]


@pytest.fixture
def trace(tmp_path):
    return three_seconds(tmp_path / "three.ctrace")


def test_text_names_the_error_of_an_op(tmp_path):
    trace = make_trace(tmp_path / "t", op(1, result=-2), op(2, result=-5000), op(3, result=7),
                       op(4, result=None), finish(1))
    lines = run("cephtrace", "replay", trace).stdout.splitlines()[1:]
    assert [line.partition("[0, 4096]")[2] for line in lines] == [
        " error ENOENT", " error -5000", "", ""]


def test_text_is_the_classic_rows(trace):
    result = run("cephtrace", "replay", trace)
    lines = result.stdout.splitlines()
    assert (len(lines), lines[0].split()[0], result.stderr) == (7, "pid", "")
    assert lines[1].split()[:10] == "8120 4119 1 1 1f [0,2,1] R 4096 300 object1".split()
    timed = run("cephtrace", "replay", "--time", trace).stdout.splitlines()
    assert timed[1] == "2025-03-01T09:41:07.000001Z " + lines[1]


def test_csv(trace):
    rows = csv.DictReader(run("cephtrace", "replay", "--format=csv", trace).stdout.splitlines())
    assert [row["object"] for row in rows] == [f"object{tid}" for tid in range(1, 7)]


@pytest.mark.parametrize("arguments, expected", [
    (["--min-latency", "5ms"], [2]), (["--errors"], [3]), (["--in-flight"], [4]),
    (["--object", "*t[13]"], [1, 3]), (["--osd", "5", "--pid", "8120"], [3]),
    (["--since", rfc3339(START + 301), "--until", rfc3339(START + 4000)], [2, 3, 4]),
    (["--since", rfc3339(START + 2), "--until", rfc3339(START + 4)], [1, 2, 3])])
def test_filters(tmp_path, arguments, expected):
    path = make_trace(tmp_path / "t", op(1), op(2, latency_us=5000), op(3, result=-2, osd=5),
                      op(4, state="in_flight", serial=1), finish())
    assert tids(*arguments, path) == expected


def test_files_merge_by_start(tmp_path):
    first = make_trace(tmp_path / "a", op(5), op(3), flush(1), op(1), op(7), finish())
    second = make_trace(tmp_path / "b", op(6), flush(9), op(2), op(4), finish(9))
    joined = write(tmp_path / "joined", first.read_bytes(), second.read_bytes())
    for files in [first, second], [second, first], [joined], [first, joined, second, first]:
        assert tids(*files) == list(range(1, 8))


def test_an_op_comes_once_in_its_last_state_before_it_is_filtered(tmp_path):
    path = make_trace(
        tmp_path / "t", op(1, state="in_flight", serial=1), op(2, state="in_flight", serial=2),
        flush(2), op(3), op(1, serial=1, osd=4), finish(3))
    assert [(row["tid"], row["state"]) for row in replay(path)[0]] == [
        (1, "done"), (2, "in_flight"), (3, "done")]
    assert tids("--in-flight", path) == [2]
    assert tids("--osd", 0, path) == [2, 3]
    assert "object2" in run("cephtrace", "replay", "--in-flight", path).stdout


def test_serials_join_rotated_files_but_not_recordings(tmp_path):
    second = tmp_path / "second"
    first = make_trace(tmp_path / "first", op(1, state="in_flight", serial=1), "lost 3", finish(),
                       f"rotate {second}", op(1, serial=1), "lost 7", finish(2))
    other = make_trace(tmp_path / "other", op(2, state="in_flight", serial=1), finish())
    rows, stderr = replay(second, other, first, status=3)
    assert [(row["tid"], row["state"]) for row in rows] == [(1, "done"), (2, "in_flight")]
    assert "first: 3 hits were lost" in stderr and "second: 4 hits were lost" in stderr
    assert "object2" in run("cephtrace", "replay", second, other, status=3).stderr


def test_more_files_than_descriptors(tmp_path):
    files = [make_trace(tmp_path / str(tid), op(tid), op(1000 - tid), finish())
             for tid in range(100)]

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))

    assert tids(*files, preexec_fn=limit) == [*range(100), *range(901, 1001)]
    assert len(tids("--follow", *files, preexec_fn=limit)) == 200


def test_chunks_outside_the_time_range_are_not_read(trace):
    write(trace, flipped(trace.read_bytes(), chunks_of(trace)[1].frame_start + 20))
    assert replay("--since", rfc3339(START + SECOND), trace)[1] == ""
    assert tids(trace, status=3) == [3, 4, 5, 6]


def test_losses_and_gaps_are_told_with_their_times(tmp_path):
    path = make_trace(tmp_path / "t", op(1), event("lost", START + 5, 12), "lost 12",
                      event("gap", START + 9, detail="librbd\x1b[2J"), event("exit", START + 11),
                      finish())
    rows, stderr = replay(path, status=3)
    assert [row["type"] for row in rows] == ["client_op"]
    assert "12 hits were lost" in stderr and "exit" not in stderr
    assert f"{rfc3339(START + 5)} lost 12 hits\n" in stderr
    assert f"{rfc3339(START + 9)} gap: librbd%1B[2J\n" in stderr
    for option in "--events", "--type=event":
        assert [row["event"] for row in replay(option, path, status=3)[0]] == [
            "lost", "gap", "exit"]


def test_a_file_that_had_no_profile_is_named(tmp_path):
    path = make_trace(tmp_path / "t", op(1), event("no_profile", START, detail="/lib/librbd.so"),
                      finish())
    assert "no_profile: /lib/librbd.so\n" in replay(path, status=3)[1]


def test_a_threshold_says_how_many_ops_it_could_not_judge(tmp_path):
    path = make_trace(tmp_path / "t", op(1), op(2, latency_us=None), op(3, latency_us=None, pool=2),
                      op(4, latency_us=5000), finish())
    rows, stderr = replay("--min-latency", "1ms", "--pool", 1, path)
    assert [row["tid"] for row in rows] == [4]
    assert "left out 1 op of unknown latency" in stderr


def test_many_gaps_are_counted_and_are_no_failure(tmp_path):
    path = make_trace(tmp_path / "t", op(1), *(event("gap", START + i) for i in range(1500)),
                      finish())
    stderr = replay(path)[1]
    assert stderr.count("Z gap") == 10 and "1490 more" in stderr


def test_nothing_to_print_is_said(tmp_path, trace):
    assert "no ops were found in" in replay(make_trace(tmp_path / "t", finish()))[1]
    assert replay("--pool", 9, trace) == ([], "cephtrace: no op matches the filters\n")
    assert "no events were found" in replay("--events", trace)[1]


def test_a_damaged_first_chunk_costs_no_rows(trace):
    data = flipped(trace.read_bytes()[:chunks_of(trace)[1].end], 0)
    assert tids(write(trace, data), status=3) == [1, 2]
    assert tids("-", status=3, input=data, text=False) == [1, 2]


def test_each_kind_of_damage_is_named(tmp_path, trace):
    data, chunks = trace.read_bytes(), chunks_of(trace)
    for damaged, expected, words in [
        (data[:chunks[2].end], [1, 2, 3, 4], "is unfinished"),
        (data[:chunks[2].end - 1], [1, 2], f"offset {chunks[2].start}: the file ends inside"),
        (data[:chunks[2].start] + data[chunks[2].end:], [1, 2, 5, 6], "lacks 1 of its 5 chunks"),
        (flipped(data, chunks[2].end - 9), [1, 2, 5, 6], "a chunk fails its checksum"),
        (data + b"\n", [1, 2, 3, 4, 5, 6], "skipped 1 byte in 1 place"),
        (b"Last login: today\n" + data, [1, 2, 3, 4, 5, 6], "offset 0: no valid chunk header"),
    ]:
        rows, stderr = replay(write(tmp_path / "damaged", damaged), status=3)
        assert [row["tid"] for row in rows] == expected
        assert words in stderr


def test_a_good_copy_makes_up_for_a_damaged_one(tmp_path, trace):
    data, chunks = trace.read_bytes(), chunks_of(trace)
    copies = [write(tmp_path / str(i), flipped(data, chunks[i].end - 9)) for i in (1, 2)]
    rows, stderr = replay(*copies, status=3)
    assert [row["tid"] for row in rows] == [1, 2, 3, 4, 5, 6]
    assert "lacks" not in stderr


def test_what_is_no_trace_is_refused(tmp_path, trace):
    packed = subprocess.run(["zstd", "-c"], input=b"text\n" * 99, capture_output=True).stdout
    for path, words in [
        (write(tmp_path / "text", b"pid,client\n1,2\n"), "is not a cephtrace trace"),
        (write(tmp_path / "empty"), "is empty"),
        (write(tmp_path / "t.zst", packed), "plain zstd data"),
        (write(tmp_path / "t.gz", gzip.compress(trace.read_bytes() * 9)), "unpack it first"),
        (tmp_path, "is a directory"),
        (tmp_path / "missing", "No such file"),
    ]:
        rows, stderr = replay(trace, path, status=1)
        assert rows == [] and words in stderr and str(path) in stderr
    assert "is not a cephtrace trace" in replay("/dev/zero", status=1)[1]


@pytest.mark.parametrize("arguments", [[], ["--format", "xml", "t"],
                                       ["--type", "event,client_op", "t"]])
def test_misuse(arguments):
    assert "replay --help" in run("cephtrace", "replay", *arguments, status=2).stderr


def test_a_closed_output_ends_it_quietly(tmp_path):
    path = make_workload(tmp_path / "t", "write", 20_000, 1000)
    with subprocess.Popen([BIN / "cephtrace", "replay", path], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        assert b"pid" in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_full_output_is_a_failure(trace):
    with open("/dev/full", "w") as full:
        result = run("cephtrace", "replay", trace, status=1, capture_output=False, stdout=full,
                     stderr=subprocess.PIPE)
    assert "No space left" in result.stderr


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = make_workload(tmp_path / "t", "rand", 1_000_000, 15_000)
    stderr = replay("--errors", path, preexec_fn=lambda:
                    resource.setrlimit(resource.RLIMIT_DATA, (8 << 20, 8 << 20)))[1]
    assert "no op matches" in stderr
