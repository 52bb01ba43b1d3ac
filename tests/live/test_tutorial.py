"""Runs the commands of doc/dev/tutorial.md, and checks its span against the OSDs' own rows."""

import os
import re
import subprocess

import profiles
from support.programs import BIN, REPOSITORY
from support.report_truth import rows_in
from support.requests import where
from support.tracing import OUR_BIN, inside, scratch

TEXT = (REPOSITORY / "doc/dev/tutorial.md").read_text()
# Each command, and the output that the page shows after it, if any.
STEPS = re.findall(r"```sh\n(.*)\n```\n(?:\n```\n((?:.*\n)*?)```)?", TEXT)


def shape(line):
    return re.sub(r"[\d.,]+ ?([mu]?s\b)?", "", line).split()[:2]


def record(cluster, folder, command, client):
    path = f"{inside(cluster, cluster.shared / OUR_BIN)}:/usr/bin"
    with cluster.popen(["sh", "-c", command.removeprefix("sudo ")], cwd=inside(cluster, folder),
                       env={"PATH": path}, stderr=subprocess.PIPE, text=True) as tracer:
        assert tracer.stderr.readline().startswith("cephtrace: tracing")
        for name in ("tutorial.new", "tutorial.other", "tutorial.new"):
            client.write(name)
        cluster.run(["rados", "-p", "rbd", "stat", "tutorial.missing"], capture_output=True)
        assert tracer.wait(60) == 0, tracer.stderr.read()


def test_from_question_to_rows(cluster, client):
    osd, = (found for found in profiles.binaries(cluster.root) if found.name == "ceph-osd")
    folder = scratch(cluster)
    folder.mkdir()
    (folder / "ceph-osd").symlink_to(osd.path)
    (folder / "debug").symlink_to(cluster.root.debug_dir)
    (folder / "lookup.yaml").write_text(re.search(r"```yaml\n((?:.*\n)*?)```", TEXT)[1])
    assert len(STEPS) == 7
    for command, shown in STEPS:
        if command.startswith("sudo "):
            record(cluster, folder, command, client)
            continue
        output = subprocess.check_output(["sh", "-c", command], cwd=folder, text=True,
                                         env={"PATH": f"{BIN}:{os.environ['PATH']}"})
        print(output)
        assert not shown or shape(output.splitlines()[0]) == shape(shown.splitlines()[0])
    assert re.search(r"^ +lookup +[\d,]+ us .* end=execute osd=. object=tutorial.new existed=false",
                     output, re.MULTILINE)

    rows = rows_in(folder / "lookup.ctrace")
    ops = [row for row in where(rows, type="osd_op")
           if row["kind"] in ("op_r", "op_w") and row["object"].startswith("tutorial.")]
    spans = [where(rows, probe="lookup", client=op["client"], tid=op["tid"])[-1] for op in ops]
    assert [(span["end"], span["fields"].get("existed"), span.get("object")) for span in spans] == [
        ("execute", False, "tutorial.new"), ("execute", False, "tutorial.other"),
        ("execute", True, "tutorial.new"), ("gave_up", None, None)]
    for op, span in zip(ops[:3], spans):
        assert span["osd"] == op["osd"] and 0 < span["latency_us"] <= op["stages"]["osd"]
