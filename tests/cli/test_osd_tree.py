"""Trees that tests/live cannot get from Ceph: large, edited, or printed by a manager."""

import json
import re

import pytest

from support.crush_maps import hosts_by_tree, trace_with_osds
from support.programs import REPOSITORY, run

# From Ceph 18.2.7. Some OSDs are directly in a root, a hall or a shelf, and three are strays.
DF_TREE = (REPOSITORY / "tests/fixtures/osd_df_tree.txt").read_text()
DF_HOSTS = {**dict.fromkeys(range(24)), **dict.fromkeys((0, 5, 13, 14, 16), "0"),
            **dict.fromkeys((19, 21), "up"), **dict.fromkeys((1, 2, 4, 6, 9, 15, 20), "root")}
ONE_HOST = json.dumps({"nodes": [{"id": -1, "name": "ant", "type": "host", "children": [0]}]},
                      indent=4)


def hosts_of(folder, text, osds=range(24)):
    (folder / "tree").write_text(text)
    return hosts_by_tree(trace_with_osds(folder, osds), folder / "tree")


@pytest.mark.parametrize("edit", [
    lambda text: text,
    lambda text: re.sub(r"(?m)^ +", "", text),
    lambda text: re.sub(r"(?m)^", "\t  ", text),
    lambda text: text.partition("\n")[2].replace("\n", "\n\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: f"# ceph osd df tree\n3 osds down\n{text}# exit\n",
    lambda text: re.sub(r"(root|hall|chassis|rack|host|shelf) (\S+)", r"\1 \2~hdd", text),
], ids=["plain", "trimmed", "indented", "spaced", "CR", "in a session", "only shadows"])
def test_osd_df_tree(tmp_path, edit):
    assert hosts_of(tmp_path, edit(DF_TREE)) == DF_HOSTS


@pytest.mark.parametrize("edit, message", [
    (lambda text: re.sub(" +", " ", text), "the names are not indented"),
    (lambda text: text.replace("    ", "\t"), "the names are not indented"),
    (lambda text: re.sub(r"(?m)^(.{132})(.+)", r"\1\n\2", text), "Were long lines wrapped"),
    (lambda text: text.replace(" ", "\u00a0"), "has no OSD in a bucket of the type host"),
    (lambda text: text.replace("host ", "node "), "has no OSD in a bucket of the type host"),
], ids=["collapsed", "tabs", "wrapped", "other spaces", "no hosts"])
def test_a_table_that_has_lost_its_shape_is_refused(tmp_path, edit, message):
    (tmp_path / "tree").write_text(edit(DF_TREE))
    error = run("cephtrace", "report", "--osd-tree", tmp_path / "tree",
                trace_with_osds(tmp_path, [0]), status=1).stderr
    assert message in error and "ceph osd tree --format json" in error


@pytest.mark.parametrize("text", [DF_TREE.partition("\n")[2], ONE_HOST], ids=["table", "json"])
def test_a_tree_saved_on_windows_reads_the_same(tmp_path, text):
    clean = hosts_of(tmp_path, text)
    (tmp_path / "saved").write_bytes(text.rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "again").mkdir()
    trace = trace_with_osds(tmp_path / "again", range(24))
    assert hosts_by_tree(trace, tmp_path / "saved") == clean


@pytest.mark.parametrize("content, message, remedy", [
    (DF_TREE.encode("utf-16"), "is saved as UTF-16", "iconv -f UTF-16 -t UTF-8"),
    (f"\ufeff{ONE_HOST}".encode("utf-16-be"), "is saved as UTF-16", "iconv -f UTF-16 -t UTF-8"),
    (DF_TREE.encode("utf-16-le"), "is not UTF-8 text", "ceph osd tree --format json"),
], ids=["table", "json", "no mark"])
def test_another_encoding_is_named(tmp_path, content, message, remedy):
    (tmp_path / "tree").write_bytes(content)
    error = run("cephtrace", "report", "--osd-tree", tmp_path / "tree",
                trace_with_osds(tmp_path, [0]), status=1).stderr
    assert message in error and remedy in error


def test_json_of_8000_osds_with_a_pool_whose_name_has_surrogates(tmp_path):
    nodes = [{"id": -1 - host, "name": f"node{host}", "type": "host",
              "children": list(range(20 * host, 20 * host + 20))} for host in range(400)]
    nodes += [{"id": osd, "name": f"osd.{osd}", "type": "osd", "status": "up",
               "pool_weights": {"\U0001f419": [1.5]},
               **{f"kb_used_{kind}": 2**33 for kind in range(20)}} for osd in range(8000)]
    text = json.dumps({"nodes": nodes, "stray": []}, indent=4)
    assert len(text) > 5 << 20 and "\\ud83d\\udc19" in text
    assert hosts_of(tmp_path, text, (0, 4019, 7999, 8000)) == {
        0: "node0", 4019: "node200", 7999: "node399", 8000: None}


def test_buckets_that_are_deep_and_circular(tmp_path):
    nodes = [{"id": -depth, "name": f"b{depth}", "type": "shelf" if depth > 1 else "host",
              "children": [-depth - 1 if depth < 1000 else 0, -1, -2]} for depth in range(1, 1001)]
    assert hosts_of(tmp_path, json.dumps({"nodes": nodes}), [0]) == {0: "b1"}


def test_a_child_that_is_no_id_is_refused(tmp_path):
    (tmp_path / "tree").write_text(json.dumps({"nodes": [
        {"id": -1, "name": "ant", "type": "host", "children": [0, "osd.1"]}]}))
    error = run("cephtrace", "report", "--osd-tree", tmp_path / "tree",
                trace_with_osds(tmp_path, [0]), status=1).stderr
    assert "tree:1: children: 'osd.1' is not an id" in error
