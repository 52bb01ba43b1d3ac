"""Spans and request ids in specs."""

import pytest
import yaml

from support import debugger
from support.programs import run
from support.symgen import build, generate, refusal, write_spec

GONE = {"name": "gone", "function": "nothing", "optional": True}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("spans") / "requests", "g++ -O2", "requests.cc")


def probe(name, **keys):
    return {"name": name, "function": name, "fields": {"id": "job.id"}, **keys}


def span(name="job", start="begin", end="finish", **keys):
    return {"name": name, "start": start, "end": end, **keys}


def check(spec, *paths, status=0):
    return run("cephtrace-symgen", "--check", "--probes", spec, *paths, status=status)


def line_of(spec, text):
    return next(number for number, line in enumerate(spec.read_text().splitlines(), 1)
                if text in line)


def test_a_span_reaches_the_profile_without_the_probes_that_are_left_out(tmp_path, program):
    spec = write_spec(tmp_path, probe("begin"), GONE, probe("retry"), probe("finish"), spans=[
        span(start=["begin", "gone", "retry"], key="id", lone_ends=False), span("by_thread")])
    assert generate(tmp_path, program, spec)["spans"] == [
        span(start=["begin", "retry"], end=["finish"], key=["id"], lone_ends=False),
        span("by_thread", ["begin"], ["finish"])]


@pytest.mark.parametrize("lack", [{"start": "gone"}, {"end": "gone"}, {"end": ["retry", "gone"]},
                                  {"cancel": "gone"}])
def test_a_span_without_one_side_takes_its_probes_with_it(tmp_path, program, lack):
    lost = {**span("lost", ["begin", "retry"], ["begin", "retry"]), **lack}
    spec = write_spec(tmp_path, probe("begin"), probe("retry"), GONE, probe("finish"),
                      probe("alone", function="finish"), spans=[lost, span()])
    profile = generate(tmp_path, program, spec)
    assert [found["name"] for found in profile["probes"]] == ["begin", "finish", "alone"]
    assert [found["name"] for found in profile["spans"]] == ["job"]
    assert check(spec, tmp_path / "out", program).stdout.splitlines()[1:] == [
        "  lacks the optional probe retry", "  lacks the optional probe gone",
        "  lacks the optional span lost"]


def test_a_required_probe_of_a_span_is_still_required(tmp_path, program):
    spec = write_spec(tmp_path, probe("begin"), probe("finish", function="nothing"), spans=[span()])
    assert "probe finish: " in refusal(tmp_path, "--probes", spec, program)


@pytest.mark.parametrize("finish, wrong, message", [
    ({}, {"key": "tid"}, "probe begin has no field 'tid', which is in the key\n  Did you mean id?"),
    ({"fields": {"ids": "job.id"}}, {"key": "id"}, "in the key\n  Did you mean ids?"),
    ({"fields": {"id": "job.steps"}}, {"key": "id"}, "must be a number, a pointer or text"),
    ({"fields": {"other": "job.id"}}, {"cancel": "finish"}, "begin has no field 'other'"),
    ({"group": "other"}, {}, "must be in one group"),
    ({}, {"name": "begin"}, "a probe is called 'begin' too"),
])
def test_a_span_that_does_not_fit_is_named_with_its_line(tmp_path, program, finish, wrong, message):
    spec = write_spec(tmp_path, probe("begin"), probe("finish", **finish), spans=[span(**wrong)])
    error = refusal(tmp_path, "--probes", spec, program)
    assert f"{spec}:{line_of(spec, 'spans:') + 1}: span " in error and message in error


def test_a_misspelt_probe_in_a_span(tmp_path, program):
    spec = write_spec(tmp_path, probe("begin"), probe("finish"), spans=[span(end="finsih")])
    error = refusal(tmp_path, "--probes", spec, program)
    assert f"{spec}:{line_of(spec, 'finsih')}: end: this spec has no probe 'finsih'" in error
    assert "Did you mean finish?" in error


@pytest.mark.parametrize("spoil, message", [
    (lambda profile: profile.pop("spans"), "lacks the required span job"),
    (lambda profile: profile["spans"][0].pop("key"), "span job differs from its spec"),
    (lambda profile: profile["spans"][0].update(lone_ends=False), "span job differs from"),
])
def test_check_compares_spans(tmp_path, program, spoil, message):
    spec = write_spec(tmp_path, probe("begin"), probe("finish"), spans=[span(key="id")])
    profile = generate(tmp_path, program, spec)
    path, = tmp_path.glob("out/*")
    check(spec, path, program)
    spoil(profile)
    path.write_text(yaml.safe_dump(profile))
    result = check(spec, path, program, status=1)
    assert message in result.stdout + result.stderr


OSD = {"entity": 8, "client": 4100, "tid": 12, "incarnation": 3, "id": 7}
MDS = {"entity": 2, "client": 4200, "tid": 13, "id": 7}


@pytest.mark.parametrize("paths, fields", [
    ("job.osd", OSD), ("job.mds", MDS), (["job.gone", "job.osd"], OSD),
    (["job.mds", "job.osd"], MDS),
])
def test_a_request_id_is_read_from_one_path(tmp_path, program, paths, fields):
    spec = write_spec(tmp_path, probe("begin", request=paths))
    assert debugger.trace(program, generate(tmp_path, program, spec))[1] == [("begin", fields)]
    assert "lacks" not in check(spec, tmp_path / "out", program).stdout


@pytest.mark.parametrize("keys, message", [
    ({"request": "job"}, "Job has no member 'name'"),
    ({"request": "job.osd", "fields": {"tid": "job.id"}}, "request: it defines the field 'tid'"),
])
def test_a_wrong_request(tmp_path, program, keys, message):
    spec = write_spec(tmp_path, probe("begin", **keys))
    assert message in refusal(tmp_path, "--probes", spec, program)
