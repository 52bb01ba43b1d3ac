"""librbd and the rbd tool, each of which may have its own copy of the code that is probed."""

import os
import re

import pytest

from support.client_truth import assert_has, assert_rows_match_messages
from support.message_log import MessageLog
from support.tracing import Recording, inside, scratch

pytestmark = pytest.mark.every_release

OBJECT_BYTES = 1 << 20
CLIENT_OPS = ("--type", "client_op")


def test_fio_through_librbd(cluster, monitor):
    # Without an object map, even a read of a hole goes to an OSD.
    cluster.output(["rbd", "create", "fio", "--size", "8M", "--object-size", OBJECT_BYTES,
                    "--image-feature", "layering"])
    messages, iolog = MessageLog(cluster, rbd_cache="false"), scratch(cluster)
    with Recording(cluster) as recording:
        fio = cluster.popen(
            ["fio", "--name=job", "--thread", "--ioengine=rbd", "--pool=rbd", "--rbdname=fio",
             "--rw=randrw", "--bs=8k", "--iodepth=8", "--number_ios=300", "--output=/dev/null",
             f"--write_iolog={inside(cluster, iolog)}"],
            env={"CEPH_ARGS": messages.env["CEPH_ARGS"] + " --rbd_io_scheduler=none"})
        assert fio.wait(60) == 0
        rows = recording.stop().rows(*CLIENT_OPS)

    issued = [(op, int(offset), int(length)) for op, offset, length
              in re.findall(r" (read|write) (\d+) (\d+)$", iolog.read_text(), re.MULTILINE)]
    traced = [(op["op"], int(row["object"][-16:], 16) * OBJECT_BYTES + op["offset"], op["length"])
              for row in rows if row["object"].startswith("rbd_data.")
              for op in row["ops"] if "offset" in op]
    assert len(issued) >= 300
    assert sorted(traced) == sorted(issued)
    assert {(row["pid"], row["comm"]) for row in rows} == {(fio.lab_pid, "fio")}
    assert_rows_match_messages(monitor, messages, rows)


def test_rbd_tool(cluster, monitor):
    content, messages = scratch(cluster), MessageLog(cluster)
    content.write_bytes(os.urandom(3 * OBJECT_BYTES))
    commands = [["import", "--object-size", OBJECT_BYTES, inside(cluster, content), "tool"],
                ["snap", "create", "tool@then"], ["export", "tool@then", "-"],
                ["snap", "purge", "tool"], ["rm", "tool"]]
    pids = []
    with Recording(cluster) as recording:
        for command in commands:
            with open(os.devnull, "w") as nowhere:
                tool = cluster.popen(["rbd", "--no-progress", *command], env=messages.env,
                                     stdout=nowhere)
            assert tool.wait(60) == 0
            pids.append(tool.lab_pid)
        rows = recording.stop().rows(*CLIENT_OPS)

    assert_rows_match_messages(monitor, messages, rows)
    clients = sorted({row["client"] for row in rows})
    assert len(clients) == len(pids)
    for row in rows:
        assert_has(row, comm="rbd", pid=pids[clients.index(row["client"])])
    assert {"watch", "notify", "call", "delete"} <= {op["op"] for row in rows for op in row["ops"]}
    assert any(row["snapshot"] != "head" for row in rows)
