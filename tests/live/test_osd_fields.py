"""Every key of the rows of ordinary ops, at the primary and at the replicas."""

import contextlib
from types import SimpleNamespace

import pytest

from support.client import Client, call, extent
from support.client_truth import assert_between, assert_has, end_us, placement, start_us
from support.osd_history import OsdRecording, long_history
from support.osd_truth import (STORE_PARTS, assert_is_whole, assert_matches_entry, expected_row,
                               finished_rows, main_stages, rows_for)

pytestmark = pytest.mark.every_release

MIB = 1 << 20
ARRIVAL = ["throttle", "recv", "dispatch", "queue", "osd", "store"]
LONG_NAME = "a long name/" * 170


def send_ops(client):
    for pool in ("size1", "size2", "size3"):
        client.write("plain", pool=pool)
        client.read("plain", pool=pool)
    client.write("large", extent("writefull", 0, MIB))
    client.write("small", extent("writefull", 0, 4096))
    client.write("small", extent("write", 512, 100))
    client.read("large", "stat", extent("read", 8192, 512), extent("read", 0, 100))
    client.write("many", "set-alloc-hint", extent("write", 4096, 8192), "setxattr",
                 extent("zero", 4096, 4096), extent("truncate", 10_000, 0))
    client.write("many", "delete")
    client.write("more than are kept", *(extent("write", 8192 * i, 1) for i in range(40)))
    client.write("omap", "omap-set-vals")
    client.read("omap", "omap-get-keys")
    client.write("omap", "omap-clear")
    client.read("plain", call("hello", "say_hello"), pool="size3")
    client.write("greeted", call("hello", "record_hello", 5))
    client.read("greeted by a read", call("hello", "record_hello", 5))
    for name in ("x" * 15, "x" * 16, LONG_NAME, "two words\n\udcff\u00e9"):
        client.write(name, namespace=name[:200])
        client.read(name, namespace=name[:200])
    client.read("small", extent("read", 4000, 1000))
    for i in range(60):
        client.submit(f"parallel{i % 20}", extent("write", 0, 4096 << i % 6), write=True)
        client.submit(f"parallel{i % 20}", extent("read", 0, 4096), write=False)
    client.wait()


@pytest.fixture(scope="module")
def traced(cluster, pools):
    """The same ops by the default groups, and by two cheaper choices. All times are checked."""
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(Client(cluster))
        stack.enter_context(long_history(cluster))
        recordings = [stack.enter_context(OsdRecording(cluster, *groups))
                      for groups in ([], ["--groups=-store"], ["--groups=minimal"])]
        send_ops(client)
        rows, without_store, minimal = map(finished_rows, recordings)
        return SimpleNamespace(client=client, log=client.log(), rows=rows, minimal=minimal,
                               without_store=without_store, info=recordings[0].info())


def at_primary(traced, entry):
    row, = rows_for(traced.client, entry, traced.rows)
    return row


def at_replicas(traced, entry):
    return rows_for(traced.client, entry, traced.rows, "subop_w")


def entries(traced, name):
    return [entry for entry in traced.log if entry["object"] == name]


def writes(traced):
    return [entry for entry in traced.log if at_primary(traced, entry)["write"]]


def test_each_op_has_one_row_at_its_primary(cluster, monitor, traced):
    for entry in traced.log:
        row, differences = at_primary(traced, entry), {}
        if entry["object"] == "greeted by a read":
            differences = {"kind": "op_w", "write": True}
        elif entry["ops"] == [extent("read", 4000, 1000)]:
            differences = {"ops": [extent("read", 4000, 96)], "size": 96}
        assert_matches_entry(cluster, monitor, row, entry, **differences)
        assert not {"shard", "primary", "backend_tid", "stage"} & set(row)


def test_rows_name_their_process(cluster, traced):
    assert ({(row["osd"], row["pid"]) for row in traced.rows}
            == {(osd, cluster.osd_pid(osd).lab) for osd in range(3)})
    assert (traced.info["lost"], traced.info["events"]) == (0, [])


def test_each_write_has_a_peer_and_a_row_for_each_replica(cluster, monitor, traced):
    sizes = set()
    for entry in writes(traced):
        row, expected = at_primary(traced, entry), expected_row(cluster, monitor, entry)
        primary, *replicas = expected["acting"]
        copies = {copy["osd"]: copy for copy in at_replicas(traced, entry)}
        assert [peer["osd"] for peer in row["peers"]] == sorted(copies) == sorted(replicas)
        assert len(at_replicas(traced, entry)) == len(replicas)
        for peer in row["peers"]:
            copy = copies[peer["osd"]]
            assert_has(copy, primary=primary, write=True, peers=[], **{
                key: expected[key] for key in expected
                if key in ("fsid", "state", "result", "pool", "pg", "object", "object_hex",
                           "namespace", "snapshot")})
            assert_between(start_us(row), start_us(copy), end_us(row))
            assert copy["latency_us"] <= peer["latency_us"] - peer["queue_us"] + 2
            assert "attempts" not in copy and "shard" not in copy
        sizes.add(len(replicas) + 1)
    assert sizes == {1, 2, 3}


def test_each_kind_has_its_stages(cluster, traced):
    for row in traced.rows:
        assert_is_whole(row)
        stages = [name for name in row["stages"] if name not in ("delay", "peer_wait")]
        assert stages == ARRIVAL + {"op_r": [], "op_w": ["reply", *STORE_PARTS],
                                    "subop_w": STORE_PARTS}[row["kind"]]
        assert row["peers"] or "peer_wait" not in row["stages"]


def test_only_a_large_write_waits_for_its_data(traced):
    large, small = entries(traced, "large")[0], entries(traced, "small")[1]
    for entry in (large, small):
        for row in (at_primary(traced, entry), *at_replicas(traced, entry)):
            assert (row["stages"]["store_io_wait"] > 0) == (entry is large)
            assert row["stages"]["store_prepare"] > 0 and row["stages"]["store_kv_commit"] > 0


def test_replica_has_the_ops_of_the_transaction(traced):
    def ops(name, index=0):
        first, second = at_replicas(traced, entries(traced, name)[index])
        assert (first["ops"], first["size"]) == (second["ops"], second["size"])
        return first["ops"]

    def names(name, index=0):
        return {op["op"] for op in ops(name, index)}

    assert extent("write", 0, MIB) in ops("large") and names("large") & {"create", "touch"}
    assert ops("small", 1) == [{"op": "setattrs"}, extent("write", 512, 100)]
    assert names("many") >= {"setallochint", "setattrs", "write", "zero", "truncate"}
    assert extent("zero", 4096, 4096) in ops("many")
    assert ops("many", 1) == [{"op": "remove"}]
    assert "omap_setkeys" in names("omap") and "write" not in names("omap")
    assert "omap_clear" in names("omap", 2)
    assert extent("write", 0, len("Hello, .....!")) in ops("greeted by a read")
    assert len(ops("more than are kept")) == 32
    assert at_replicas(traced, entries(traced, "more than are kept")[0])[0]["cut"] == ["ops"]
    assert MIB < at_replicas(traced, entries(traced, "large")[0])[0]["size"] < MIB + 4096


@pytest.mark.parametrize("choice", ["without_store", "minimal"])
def test_cheaper_groups_lack_only_what_the_store_tells(cluster, traced, choice):
    for row, full in zip(getattr(traced, choice), traced.rows, strict=True):
        expected = {key: full[key] for key in full
                    if key not in ("stages", "latency_us", "peers", "delays")}
        if row["kind"] == "subop_w":
            expected.update(ops=None, cut=[key for key in full["cut"] if key != "ops"])
        assert_has(row, **expected)
        assert_is_whole(row)
        assert list(row["stages"]) == list(main_stages(full))


def test_pool_that_has_grown_has_its_new_peer(cluster, monitor, client, new_pool, history):
    pool = new_pool(pool_type="replicated", size=2)
    with OsdRecording(cluster) as recording:
        client.write("grown", pool=pool)
        monitor.ceph("osd pool set", pool=pool, var="size", val="3")
        cluster.wait_clean(pool)
        client.ask("update_map")
        client.write("grown", pool=pool)
        rows = finished_rows(recording)

    before, after = (rows_for(client, entry, rows)[-1] for entry in client.log())
    _, *replicas = placement(monitor, pool, "grown")["acting"]
    assert len(before["peers"]) == 1
    assert [peer["osd"] for peer in after["peers"]] == sorted(replicas)
