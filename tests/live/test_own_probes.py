"""A user's probes and spans, in a program that is not Ceph and says what it did."""

import json
import subprocess
from collections import namedtuple

import pytest

from support.programs import BIN, REPOSITORY, run
from support.requests import report, where
from support.symgen import build, tool, write_spec

FOLDER = REPOSITORY / "tests/fixtures/own"
Shop = namedtuple("Shop", "program profiles")
Visit = namedtuple("Visit", "trace rows truth stderr")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Stripped, and with no spec left: the tracer has only the profiles."""
    folder = tmp_path_factory.mktemp("shop")
    library = build(folder / "lib/libbell.so", "g++ -O2 -shared -fPIC", FOLDER / "bell.cc")
    program = build(folder / "shop", "g++ -O2 -pthread", FOLDER / "shop.cc",
                    f"-L{library.parent}", "-lbell", "-Wl,-rpath,$ORIGIN/lib")
    bell = write_spec(folder, {"name": "bell", "function": "ring_bell", "fields": {"n": "times"}})
    for spec, binary in ((FOLDER / "shop.yaml", program), (bell, library)):
        run("cephtrace-symgen", "-o", folder / "profiles", "--probes", spec, binary)
        tool("strip", binary)
    bell.unlink()
    return Shop(program, folder / "profiles")


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def visit(shop, trace, *options):
    result = run("cephtrace", "record", "-o", trace, "--profiles", shop.profiles, "--source=user",
                 *options, "--", shop.program)
    rows = parse(run("cephtrace", "replay", "--format=jsonl", trace).stdout)
    return Visit(trace, rows, parse(result.stdout), result.stderr)


@pytest.fixture(scope="module")
def visited(shop, tmp_path_factory):
    return visit(shop, tmp_path_factory.mktemp("visit") / "shop.ctrace")


def test_fields_have_the_types_of_the_source(visited):
    usual, odd, null = where(visited.rows, probe="order")
    assert (usual["type"], usual["pid"], usual["comm"], usual["cut"]) == (
        "probe", visited.truth[0]["pid"], "shop", ["fields"])
    assert usual["fields"] == {
        "address": visited.truth[0]["address"], "priority": -5, "tiny": -128, "debt": -2**63,
        "serial": 2**64 - 1, "paid": True, "weight": 0.1, "price": 0.1, "size": "Small",
        "note": "no salt", "customer": "Zoë", "marks": [-1, 2], "if_paid": {"first": -1},
        "items": [{"code": 7, "label": "tea"}, {"code": 65535, "label": "x" * 20}]}
    assert odd["fields"] == {
        "address": odd["fields"]["address"], "priority": 6, "tiny": 0, "debt": 0, "serial": 0,
        "paid": False, "weight": "NaN", "price": "-Infinity", "size": 5, "note": None,
        "customer": "a\0\ufffd\x1b", "customer_hex": "6100ff1b", "items": [], "marks": [0, 0]}
    assert null["fields"] == {**dict.fromkeys(usual["fields"]), "address": "0x0", "priority": 7}


def test_a_library_of_the_command_is_probed_from_its_first_call(visited):
    assert [(row["probe"], row["fields"]) for row in visited.rows[:1]] == [("bell", {"n": 3})]
    assert "recorded 4 probe hits and 4 finished spans" in visited.stderr


def test_a_span_lasts_from_its_start_to_the_end_with_its_key(visited):
    meals = {row["fields"]["table"]: row for row in where(visited.rows, type="span", probe="meal")}
    assert list(meals) == [0, 1, 2, 8, 9] and len(visited.rows) == 9
    for truth in visited.truth[1:]:
        meal = meals[truth["table"]]
        assert truth["least_us"] <= meal["latency_us"] <= truth["most_us"]
        assert (meal["state"], meal["end"], meal["result"]) == ("done", "serve", -truth["table"])
    assert meals[1]["fields"] == {"table": 1, "op": "soup", "result": -1}
    assert (meals[8]["state"], meals[8]["time"], meals[8]["latency_us"]) == ("done", None, None)
    assert (meals[9]["state"], meals[9]["op"]) == ("unknown_end", "toast")


def test_the_report_sums_them_up(visited):
    found = report(visited.trace)
    times = [row["latency_us"] for row in where(visited.rows, state="done") if row["time"]]
    whole, soup, *_ = found["spans"]
    assert whole.items() >= {
        "span": "meal", "rows": 5, "timed": 3, "failed": 2, "unknown_end": 1, "unknown_latency": 1,
        "total_us": sum(times), "min_us": min(times), "max_us": max(times)}.items()
    assert (soup["op"], soup["rows"]) == ("soup", 2)
    assert found["probes"] == [{"probe": "bell", "hits": 1}, {"probe": "order", "hits": 3}]


def test_the_file_describes_its_probes(visited):
    info = json.loads(run("cephtrace", "info", "--format=json", visited.trace).stdout)
    order, = where(info["probes"], name="order")
    assert order["function"] == "place" and order["fields"].endswith(
        "size:enum,note:text,customer:text,items:[{code:uint,label:text}],marks:[int],"
        "if_paid:{first:int}")
    assert [(span["name"], span["key"]) for span in info["spans"]] == [("meal", "table")]


@pytest.mark.parametrize("groups, names", [("-kitchen", {"bell", "order"}),
                                           ("minimal,kitchen", {"meal"})])
def test_groups_switch_them(shop, tmp_path, groups, names):
    assert {row["probe"] for row in visit(shop, tmp_path / "t", "--groups", groups).rows} == names


def test_list_does_not_take_another_program_for_a_client(tmp_path, cleanup):
    (tmp_path / "idle.cc").write_text("#include <cstdio>\nint main(int n, char **) { getchar(); }")
    program = build(tmp_path / "idle", "g++ -O0", tmp_path / "idle.cc")
    spec = write_spec(tmp_path, {"name": "main", "function": "main", "fields": {"n": "n"}})
    run("cephtrace-symgen", "-o", tmp_path / "profiles", "--probes", spec, program)
    idle = cleanup.enter_context(subprocess.Popen([program], stdin=subprocess.PIPE))
    listed = run("cephtrace", "list", "--format=json", "--profiles", tmp_path / "profiles").stdout
    assert [found["role"] for found in where(json.loads(listed), pid=idle.pid)] == ["other"]


def test_groups_are_known_from_the_profiles(shop):
    record = ("cephtrace", "record", "--profiles", shop.profiles)
    assert "kitchen    on         your own: cook, serve\n" in run(*record, "--groups=help").stdout
    assert "'kitchn' is not a group" in run(*record, "--groups=kitchn", status=2).stderr
    assert "needs the source user" in run(*record, "--source=osd", "--groups=kitchen",
                                          status=2).stderr


def test_a_running_process_is_printed_live(shop, visited):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([shop.program, "wait"], **pipes) as program:
        assert program.stdout.readline() == "ready\n"
        with subprocess.Popen([BIN / "cephtrace", "record", "--profiles", shop.profiles, "-p",
                               str(program.pid), "--format=jsonl"], stderr=subprocess.PIPE,
                              **pipes) as tracer:
            try:
                assert tracer.stderr.readline().startswith("cephtrace: tracing process")
            finally:
                program.communicate("\n", timeout=60)
            rows = parse(tracer.communicate(timeout=60)[0])
    assert sorted(row["probe"] for row in rows) == sorted(row["probe"] for row in visited.rows)
    assert {row["pid"] for row in rows} == {program.pid}
