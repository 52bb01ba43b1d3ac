"""A real OSD whose profile lists a probe as unavailable, or says less than the file holds."""

import json
from collections import Counter

import pytest
import yaml

from support.client_truth import assert_has
from support.diagnosis import checks_of
from support.osd_history import OsdRecording, configured
from support.osd_truth import STORE_PARTS, assert_adds_up, rows_for
from support.requests import report
from support.tracing import Recording, binary, profile_of, refusal, run_program, scratch

BACKGROUND = ["scrub", "recovery", "snaptrim", "rocksdb"]
REASON = 'no member "gone" in %s'


@pytest.fixture(scope="module")
def profile_text(cluster):
    return profile_of(cluster, "ceph-osd").read_text()


@pytest.fixture
def edited(cluster, profile_text):
    """The options for a profile of ceph-osd in which the probes are unavailable, or left out."""
    def options(*unavailable, keeps=lambda probe: True):
        profile, folder = yaml.load(profile_text, yaml.CSafeLoader), scratch(cluster)
        profile["probes"] = list(filter(keeps, profile["probes"]))
        names = {probe["name"] for probe in profile["probes"]}
        assert names >= set(unavailable)
        profile["spans"] = [span for span in profile["spans"] if names >= set(span["start"])]
        for probe in profile["probes"]:
            if probe["name"] in unavailable:
                del probe["sites"]
                probe["unavailable"] = REASON
        folder.mkdir()
        (folder / profile_of(cluster, "ceph-osd").name).write_text(
            yaml.dump(profile, Dumper=yaml.CSafeDumper, sort_keys=False))
        return "--profiles", folder
    return options


@pytest.fixture
def path(cluster):
    return str(binary(cluster, "ceph-osd").path)


def details(recording):
    return [event["detail"].partition(": ")[2] for event in recording.events("no_probe")]


def attached(recording):
    return {line.split()[3] for line in recording.stderr.splitlines() if "debug: attached" in line}


def groups_of(info):
    return info["recording"]["groups"].split(",")


def listed_osd(cluster, *arguments):
    listing = run_program(cluster, "cephtrace", "list", "--format=json", *arguments)
    osd, = (process for process in json.loads(listing.stdout) if process["osd"] == 0)
    file, = (file for file in osd["files"] if file["path"].endswith("/ceph-osd"))
    return osd, file, listing.stderr


def doctor(cluster, *arguments, status=0):
    return checks_of(run_program(cluster, "cephtrace", "doctor", "--format=json", *arguments,
                                 status=status).stdout)


def test_one_probe_costs_its_whole_group_and_no_other(cluster, client, edited, path):
    with OsdRecording(cluster, "--debug", *edited("osd.io_done")) as recording:
        client.write("without the store")
        row, = rows_for(client, client.log()[-1], recording.finish(status=3))

    assert_has(row, state="done", result=0)
    assert_adds_up(row)
    assert row["latency_us"] and not any(row["stages"].get(part) for part in STORE_PARTS)
    store = ["osd.io_done", "osd.submit", "osd.io_submitted", "osd.committed"]
    assert attached(recording) >= {"osd.done", "osd.queued", "osd.answered", "osd.shards"}
    assert attached(recording).isdisjoint(store)
    assert details(recording) == [f"group store: probe osd.io_done: {REASON}", *(
        f"group store: probe {name}: it needs osd.io_done" for name in store[1:])]
    assert recording.stderr.count(
        f"warning: {path}: group store is unavailable: probe osd.io_done: {REASON}\n") == 1
    assert "--groups -store" in recording.stderr
    info = recording.info()
    assert groups_of(info) == ["timeline", "in_flight", "errors", "ec", "untracked", *BACKGROUND]
    fact, = info["unavailable_groups"]
    assert_has(fact, group="store", path=path, probe="osd.io_done", reason=REASON)


def test_a_group_that_is_not_in_use_costs_nothing(cluster, client, edited):
    lost = edited("osd.reply", "osd.timer", "scrub.preempted", "osd.event", "osd.io_done")
    with OsdRecording(cluster, "--groups=-store", *lost) as recording:
        client.write("as ever")
        row, = rows_for(client, client.log()[-1], recording.finish(status=0))

    assert_has(row, state="done", result=0)
    assert not details(recording) and "unavailable" not in recording.stderr


@pytest.mark.parametrize("group, probe, prefix", [("results", "osd.reply", "osd.reply"),
                                                  ("scrub", "scrub.reading", "scrub.")])
def test_a_group_that_was_asked_for(cluster, edited, path, group, probe, prefix):
    """No span ties the replica's probes of a scrub to all of the primary's."""
    with OsdRecording(cluster, "--debug", f"--groups={group}", *edited(probe)) as recording:
        info = recording.stop(status=3).info()

    assert (f"warning: {path}: group {group}, which was asked for, is unavailable: probe {probe}: "
            in recording.stderr)
    assert not [name for name in attached(recording) if name.startswith(prefix)]
    assert f"group {group}: probe {probe}: {REASON}" in details(recording)
    assert group not in groups_of(info)
    assert not [span for span in info["spans"] if span["name"].startswith(group)]
    assert [fact["group"] for fact in info["unavailable_groups"]] == [group]


def test_background_groups_that_a_profile_lacks_cost_only_a_gap(cluster, client, edited):
    """It is older than one group, has another that did not resolve, and a third is dropped."""
    options = edited("rocksdb.stalled", keeps=lambda probe: "snaptrim" not in probe["name"])
    with OsdRecording(cluster, "--groups=-scrub", *options) as recording:
        client.write("as ever")
        row, = rows_for(client, client.log()[-1], recording.finish(status=0))

    assert_has(row, state="done", result=0)
    assert not details(recording) and "warning" not in recording.stderr
    assert set(groups_of(recording.info())) & set(BACKGROUND) == {"recovery"}
    dropped, lacking = (gap for gap in report(recording.path)["gaps"] if "background work" in gap)
    assert "unseen: scrub. " in dropped and "unseen: snaptrim, rocksdb. " in lacking
    osd, file, said = listed_osd(cluster, *options)
    assert (osd["traceable"], file["profile"]) == ("yes", "yes") and "warning" not in said
    assert doctor(cluster, *options)["groups"]["finding"].endswith(": snaptrim, rocksdb")


def test_a_group_of_which_the_profile_has_nothing(cluster, edited):
    options = edited(keeps=lambda probe: probe.get("group") != "timers")
    run_program(cluster, "osdtrace", "-t0.01", "--id=0", *options, status=0)
    said = run_program(cluster, "osdtrace", "-t0.01", "--id=0", "-b", *options, status=3).stderr

    assert "group timers, which was asked for, is unavailable: the profile has none" in said


def test_a_group_that_only_an_osd_without_its_tracker_needs(cluster, edited):
    with configured(cluster, [1], osd_enable_op_tracker="false"):
        with OsdRecording(cluster, *edited("osd.event")) as recording:
            recording.stop(status=3)

    assert details(recording) == [f"group untracked: probe osd.event: {REASON}"]
    assert "most stages of such OSDs are unknown" in recording.stderr


@pytest.mark.parametrize("probe, group, traceable, state", [
    ("osd.queued", "in_flight", "partly", "partial"), ("osd.reply", "results", "yes", "yes")])
def test_list_and_doctor_say_which_group_and_why(cluster, edited, path, probe, group, traceable,
                                                 state):
    options = edited(probe)
    (osd, file, said), checks = listed_osd(cluster, *options), doctor(cluster, *options)

    assert (osd["traceable"], file["profile"]) == (traceable, state)
    assert file["unavailable_groups"] == [{"group": group, "probe": probe, "reason": REASON}]
    line, = said.splitlines()
    assert f"{path}: group {group}" in line and line.endswith(f"probe {probe}: {REASON}")
    assert (checks["profiles"]["status"], checks["groups"]["status"]) == ("ok", "warning")
    assert f"{group}, in {path}: probe {probe}: {REASON}" in checks["groups"]["remedy"]


def test_an_empty_profile_of_an_osd_is_out_of_date(cluster, edited):
    """The shipped one wins over it, unless only the empty one may be used."""
    _, folder = edited(keeps=lambda probe: False)
    run_program(cluster, "osdtrace", "-t0.01", "--id=0", "--profiles", folder, status=0)

    assert "is out of date" in refusal(cluster, "osdtrace", "--id=0", "-i", *folder.iterdir())


def test_an_osd_whose_files_lack_a_client_probe(cluster, edited):
    options = edited(keeps=lambda probe: probe["name"] != "client.start")
    with Recording(cluster, "--osd=0,2", *options) as recording:
        events = recording.stop(status=3).events("no_probe")

    assert Counter(event["pid"] for event in events) == {
        cluster.osd_pid(osd).lab: 1 for osd in (0, 2)}
    assert set(details(recording)) == {"probe client.start: no file of the process has it"}
    run_program(cluster, "osdtrace", "-t0.01", "--id=0", *options, status=0)
