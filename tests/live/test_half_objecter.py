"""Files that hold only part of the Objecter, and profiles that say less than their file holds."""

import json
import re
import shutil
import struct

import pytest

from support.client_truth import assert_has
from support.diagnosis import checks_of
from support.halves import RADOS, RBD, Guest, Halves
from support.programs import run
from support.symgen import build, build_id, tool, write_spec
from support.tracing import Recording, Tracer, inside, run_program, scratch

CLIENT_PROBES = ["client.start", "client.reply", "client.finish", "client.map"]
SUBMITTING = ["client.start", "client.finish"]
UNTRACED = ("no_profile", "unprobed", "no_probe")


@pytest.fixture(scope="module")
def halves(cluster):
    return Halves(cluster)


@pytest.fixture
def start(cluster, halves, cleanup):
    return lambda program="linked", **options: Guest(cleanup.enter_context(
        cluster.popen(halves.command(program), **Guest.PIPES, **options)))


@pytest.fixture
def record(cluster, halves, start, cleanup):
    """Returns a guest, and a live recording that has it in the given way."""
    def begin(selection, *arguments, program="linked"):
        arguments = "--source=client", *arguments
        if selection == "command":
            recording = cleanup.enter_context(Recording(
                cluster, *arguments, "--", *halves.command(program), **Guest.PIPES))
            return Guest(recording.process), recording
        guest = start(program)
        chosen = ("-p", guest.process.lab_pid) if selection == "pid" else ()
        return guest, cleanup.enter_context(Recording(cluster, *arguments, *chosen))
    return begin


def rows_of(recording, *filters):
    return recording.rows("--client", 4242, *filters)


def untraced(recording):
    return [(event["event"], event["detail"]) for event in recording.events(*UNTRACED)]


def listed(cluster, guest, *arguments):
    listing = run_program(cluster, "cephtrace", "list", "--format=json", *arguments)
    process, = (process for process in json.loads(listing.stdout)
                if process["pid"] == guest.process.lab_pid)
    states = {file["path"].rpartition("/")[2]: file["profile"] for file in process["files"]}
    return {**process, "states": states, "said": listing.stderr}


def doctor(cluster, *arguments, status):
    return checks_of(run_program(cluster, "cephtrace", "doctor", "--format=json", *arguments,
                                 status=status).stdout)["profiles"]


def work_and_stop(guest, recording, status=0):
    guest.work()

    def has_all():
        rows = rows_of(recording)
        open_ops = [row["object"] for row in rows if row["state"] == "in_flight"]
        return len(rows) >= len(guest.starts) and open_ops == ["hangs"] and rows

    guest.assert_rows(recording.wait_until(has_all, "every op, and the write that hangs"))
    recording.stop(status=status)


def test_the_stand_in_has_the_shape_of_a_build_with_lto(halves):
    assert (halves.probes(RADOS), halves.probes(RBD)) == (CLIENT_PROBES, SUBMITTING)
    assert b"handle_osd_op_reply" not in tool("readelf", "-p.rodata", halves.folder / RBD).encode()
    assert "_session_op_assign" not in tool("nm", halves.folder / RBD)


@pytest.mark.parametrize("selection", ["pid", "host", "command"])
def test_every_op_has_a_latency_and_the_hung_write_a_row(halves, record, selection):
    guest, recording = record(selection, "--profiles", halves.profiles, "--debug")
    work_and_stop(guest, recording)

    attached = re.findall(r"debug: attached (client\.\w+) .* at (\S+)\+", recording.stderr)
    assert {(name, halves.path(library)) for library in (RADOS, RBD)
            for name in halves.probes(library)} <= set(attached)
    opens_ops = [name == "client.start" for name, _ in attached]
    assert opens_ops == sorted(opens_ops)
    assert not untraced(recording) and "warning" not in recording.stderr


def test_radostrace_and_its_export(cluster, halves, start):
    guest, exported = start(), scratch(cluster, ".json")
    chosen = "-p", guest.process.lab_pid
    run_program(cluster, "radostrace", *chosen, "--profiles", halves.profiles, "-j", exported)
    with Tracer(cluster, "radostrace", *chosen, "-i", exported) as tracer:
        guest.work()
        lines = tracer.stop().stdout.splitlines()

    for name in guest.ends:
        *_, line = (line for line in lines if f" {name} " in line)
        guest.assert_latency(name, int(line.partition(f" {name} ")[0].split()[-1]))


@pytest.mark.parametrize("selection, arguments", [("pid", ["--wait"]), ("host", [])])
def test_the_half_is_loaded_during_the_recording(halves, record, selection, arguments):
    guest, recording = record(selection, "--profiles", halves.profiles, *arguments,
                              program="loading")
    guest.ask("load")
    gap, = recording.wait_until(lambda: recording.events("gap"), "the probes of librbd")
    work_and_stop(guest, recording)

    assert gap["detail"] == halves.path(RBD)


def test_the_half_is_loaded_when_no_probe_can_be_added(halves, record):
    guest, recording = record("pid", "--profiles", halves.profiles, program="loading")
    guest.ask("load")
    recording.wait_until(lambda: untraced(recording), "the event")

    assert untraced(recording.stop(status=3)) == [("unprobed", halves.path(RBD))]


def test_list_and_doctor_pass_a_process_whose_files_have_all_between_them(cluster, halves, start):
    assert_has(listed(cluster, start(), "--profiles", halves.profiles), traceable="yes", said="",
               states={RADOS: "yes", RBD: "yes"}, missing_probes=[])
    assert doctor(cluster, "--profiles", halves.profiles, status=0)["status"] == "ok"


def test_a_half_without_a_profile_is_noticed(cluster, halves, record):
    folder = halves.profiles_with(RBD)
    halves.profile_path(RBD, folder).unlink()
    guest, recording = record("pid", "--profiles", folder)

    assert untraced(recording.stop(status=3)) == [("no_profile", halves.path(RBD))]
    assert_has(listed(cluster, guest, "--profiles", folder), traceable="partly",
               states={RADOS: "yes", RBD: "missing"})
    assert halves.path(RBD) in doctor(cluster, "--profiles", folder, status=1)["finding"]


def shortfall(recording):
    """Whichever of the process's files the events name."""
    return [(event, detail.partition(": ")[2]) for event, detail in untraced(recording)]


NO_REPLIES = [("no_probe", f"probe client.{name}: no file of the process has it")
              for name in ("reply", "map")]


@pytest.mark.parametrize("selection", ["pid", "host", "command"])
def test_files_that_together_lack_a_probe(halves, record, selection):
    guest, recording = record(selection, "--profiles", halves.profiles_with(RADOS, "client.start"))
    guest.start("rbd", "answered")
    guest.end("answered")
    row, = recording.wait_until(lambda: rows_of(recording), "the op to be overdue")
    recording.stop(status=3)

    assert row["state"] == "unknown_end"
    assert shortfall(recording) == NO_REPLIES
    assert recording.stderr.count("none of its files has the probe client.reply") == 1


def test_such_a_process_that_starts_later_and_sends_nothing(cluster, halves, start):
    with Recording(cluster, "--profiles", halves.profiles_with(RADOS, "client.start")) as recording:
        guest = start()
        events = recording.wait_until(lambda: recording.events("no_probe"), "the events")
        recording.stop(status=3)

    assert {event["pid"] for event in events} == {guest.process.lab_pid}


@pytest.mark.parametrize("kept, missing", [
    (["client.start"], ["client.reply", "client.finish", "client.map"]),
    (CLIENT_PROBES[1:], ["client.start"])])
def test_list_doctor_and_radostrace_judge_the_whole_process(cluster, halves, start, kept, missing):
    guest, arguments = start("loading"), ("--profiles", halves.profiles_with(RADOS, *kept))
    words = f"none of its files has the probe {' or '.join(missing)}:"
    process, check = listed(cluster, guest, *arguments), doctor(cluster, *arguments, status=1)

    assert_has(process, traceable="partly", missing_probes=missing)
    assert words in process["said"] and words in check["finding"]
    assert f"cephtrace-symgen -o profiles --pid {guest.process.lab_pid}" in check["remedy"]
    assert words in run_program(cluster, "radostrace", "-t0.01", "-p", guest.process.lab_pid,
                                *arguments, status=3).stderr


def test_a_command_that_lacks_a_probe_and_is_gone_at_once(cluster, halves):
    """It is hidden from the cluster's own libraries, which it might have loaded."""
    hide = 'for file in /usr/lib/*/lib{rados,rbd,ceph}* /usr/lib/*/ceph/libceph* ' \
           '/usr/bin/{ceph,rados,rbd}*; do mount --bind /dev/null $file; done; exec "$@"'
    said = run_program(cluster, "cephtrace", "record", "--profiles",
                       halves.profiles_with(RADOS, "client.start"), "--",
                       *halves.command("linked"), status=3,
                       launcher=("unshare", "--mount", "bash", "-c", hide, "bash")).stderr
    assert "the command has RADOS client code" in said


def test_each_file_of_a_series_names_the_missing_probes(cluster, halves, start):
    folder = scratch(cluster)
    folder.mkdir()
    with Tracer(cluster, "cephtrace", "record", "-p", start().process.lab_pid, "--profiles",
                halves.profiles_with(RADOS, "client.start"), "--rotate-time=0.1", "-o",
                folder / "ops.ctrace") as tracer:
        tracer.wait_until(lambda: len(list(folder.iterdir())) > 2, "three files")
        tracer.stop(status=3)

    for path in folder.iterdir():
        events = run("cephtrace", "replay", "--events", path, status=3).stdout
        assert "probe client.reply: no file of the process has it" in events


def test_an_empty_profile_of_the_half_is_out_of_date(cluster, halves, record):
    folder = halves.profiles_with(RBD)
    guest, recording = record("pid", "--profiles", folder)
    words = f"profile {inside(cluster, halves.profile_path(RBD, folder))} is out of date"
    remedy = f"cephtrace-symgen -o profiles {halves.path(RBD)}"
    process = listed(cluster, guest, "--profiles", folder)
    check = doctor(cluster, "--profiles", folder, status=1)

    assert_has(process, traceable="partly", states={RADOS: "yes", RBD: "outdated"},
               missing_build_ids=[build_id(halves.folder / RBD)])
    for said in recording.stop(status=3).stderr, process["said"], json.dumps(check):
        assert words in said and remedy in said
    assert untraced(recording) == [
        ("unprobed", halves.path(RBD)),
        ("no_probe", f"{halves.path(RBD)}: {words}; make it again with cephtrace-symgen")]


def test_users_probes_in_a_profile_that_is_out_of_date_still_fire(cluster, halves, start, tmp_path):
    folder, guest = halves.profiles_with(RBD), start()
    spec = write_spec(tmp_path, {"name": "own", "function": "ceph_rbd_write"})
    run("cephtrace-symgen", "-o", folder, "--probes", spec, halves.folder / RBD)
    profile = halves.profile_path(RBD, folder)
    profile.write_text(re.sub(r"- name: client\..*?(?=- name: own)", "", profile.read_text(),
                              flags=re.S))
    arguments = "record", "--format=jsonl", "-p", guest.process.lab_pid, "--profiles", folder
    with Tracer(cluster, "cephtrace", *arguments) as tracer:
        guest.start("rbd", "unseen")
        rows = [json.loads(line) for line in tracer.stop(status=3).stdout.splitlines()]

    assert [row["probe"] for row in rows] == ["own"] and "is out of date" in tracer.stderr
    run_program(cluster, "cephtrace", *arguments, "--source=user", "-t0.01", status=0)


def test_a_fresh_profile_later_on_the_search_path_wins(cluster, halves, record):
    arguments = "--profiles", halves.profiles_with(RBD), "--profiles", halves.profiles
    guest, recording = record("pid", *arguments)
    work_and_stop(guest, recording)

    fresh = str(inside(cluster, halves.profile_path(RBD)))
    assert fresh in {file["profile"] for file in recording.info()["files"]}
    assert fresh in run_program(cluster, "radostrace", "--list-embedded", *arguments).stdout
    assert listed(cluster, guest, *arguments)["traceable"] == "yes"


def test_a_generated_profile_wins(cluster, halves, start):
    """symgen runs only on the host."""
    guest = start()
    with Recording(cluster, "--generate", "-p", guest.process.host_pid, "--profiles",
                   halves.profiles_with(RBD), on_host=True) as recording:
        work_and_stop(guest, recording)

    assert "(made for this run)" in {file["profile"] for file in recording.info()["files"]}


@pytest.mark.parametrize("place", ["over it", "after it"])
def test_a_profile_that_is_dropped_in_wins(cluster, halves, record, place):
    folder, later = halves.profiles_with(RBD), scratch(cluster)
    later.mkdir()
    guest, recording = record("pid", "--wait", "--profiles", folder, "--profiles", later)
    shutil.copy(halves.profile_path(RBD), folder if place == "over it" else later)
    recording.wait_until(lambda: recording.events("gap"), "the probes of librbd")
    work_and_stop(guest, recording, status=3)


def without_section_table(image):
    struct.pack_into("<Q", image, 0x28, 0)
    struct.pack_into("<HH", image, 0x3c, 0, 0)
    return image


def cut_before_its_last_section_header(image):
    return image[:-64]


def with_constants_past_its_end(image):
    """The loader goes by the segments, and does not mind."""
    table, = struct.unpack_from("<Q", image, 0x28)
    constant = image.index(b"_op_submit oid ")
    for header in range(table, len(image), 64):
        offset, size = struct.unpack_from("<QQ", image, header + 0x18)
        if offset <= constant < offset + size:
            struct.pack_into("<Q", image, header + 0x18, len(image))
    return image


@pytest.mark.parametrize("has_empty_profile", [False, True])
@pytest.mark.parametrize("damage, states, words", [
    (without_section_table, ("missing", "outdated"), ""),
    (cut_before_its_last_section_header, ("unreachable",) * 2, "cut short"),
    (with_constants_past_its_end, ("unreachable",) * 2, "its read-only data lies past its end")])
def test_a_file_that_is_hard_to_examine_is_not_taken_to_hold_nothing(
        cluster, halves, start, damage, states, words, has_empty_profile):
    library = scratch(cluster) / RBD
    library.parent.mkdir()
    library.write_bytes(damage(bytearray((halves.folder / RBD).read_bytes())))
    guest = start(env={"LD_LIBRARY_PATH": inside(cluster, library.parent)})
    folder = halves.profiles_with(RBD)
    if not has_empty_profile:
        halves.profile_path(RBD, folder).unlink()

    assert_has(listed(cluster, guest, "--profiles", folder), traceable="partly",
               states={RADOS: "yes", RBD: states[has_empty_profile]})
    said = run_program(cluster, "cephtrace", "record", "-t0.01", "-p", guest.process.lab_pid,
                       "--profiles", folder, status=3).stderr
    assert re.search(f"warning: .*{inside(cluster, library)}.*{words}", said)


def test_a_library_that_holds_nothing_is_left_alone(cluster, halves, start, tmp_path):
    """As librbd is from Tentacle on, with or without its empty profile."""
    (tmp_path / "thin.cc").write_text('const char *ceph_name() { return "thin"; }')
    library = build(scratch(cluster) / RBD, "g++ -shared -fPIC", tmp_path / "thin.cc")
    guest = start(env={"LD_LIBRARY_PATH": inside(cluster, library.parent)})
    folder = halves.profiles_with(RBD)
    empty = halves.profile_path(RBD, folder).read_text()

    for profile in None, empty.replace(build_id(halves.folder / RBD), build_id(library)):
        if profile:
            (folder / f"{build_id(library)}.yaml").write_text(profile)
        assert_has(listed(cluster, guest, "--profiles", folder), traceable="yes",
                   states={RADOS: "yes"})
