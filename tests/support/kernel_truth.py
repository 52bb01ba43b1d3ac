"""Holds the rows of a kernel client against what the MDS and the OSDs say that they were asked."""

import json
import re

from cluster import wait_until
from support.client_truth import assert_has
from support.message_log import parse_op
from support.osd_history import dump

MDS_REQUEST = re.compile(r"client_request\(client\.(\d+):(\d+) (\w+) (.*)")
OSD_REQUEST = re.compile(r"osd_op\(\S+ \S+ \d+:[0-9a-f]+:(?P<namespace>[^:]*):[^:]*:"
                         r"(?P<object>[^:]*):(?P<snapshot>\w+) \[(?P<ops>.*)\] snapc .* "
                         r"(?P<flags>\S+) e\d+\)")


def mds_requests(cluster, client, prefix="dump_historic_ops", daemon="mds.a"):
    """By tid: keys of a row, the last `names` of its paths, and whether it `replied_early`."""
    found = {}
    for entry in cluster.daemon(daemon).ask(prefix)["ops"]:
        if (match := MDS_REQUEST.match(entry["description"])) and int(match[1]) == client:
            events = [event["event"] for event in entry["type_data"]["events"]]
            found[int(match[2])] = {
                "op": match[3], "async": " ASYNC " in match[4],
                "names": re.findall(r"#0x[0-9a-f]+/(\S+)", match[4])[::-1],
                "replied_early": "early_replied" in events}
    return found


def assert_mds_rows_match(cluster, client, rows, earlier):
    """ROWS are the client's requests, each once, but for the tids that came EARLIER."""
    def caught_up():
        requests = mds_requests(cluster, client)
        return {row["tid"] for row in rows} <= set(requests) and requests

    requests = wait_until(caught_up, "the MDS's history to have each row's request")
    assert sorted(row["tid"] for row in rows) == sorted(set(requests) - set(earlier))
    for row in rows:
        request = requests[row["tid"]]
        assert_has(row, type="mds_op", entity="client", client=client, incarnation=0, state="done",
                   mds=0, attempts=1, cut=[], **{key: request[key] for key in ("op", "async")})
        paths = [row[key] for key in ("path", "new_path") if key in row]
        assert request["names"] in ([], [path.rpartition("/")[2] for path in paths])
        assert (row["unsafe_us"] is not None) == request["replied_early"]
        assert 0 < row["latency_us"] == (row["unsafe_us"] or row["safe_us"]) <= row["safe_us"]


def osd_requests(cluster, client):
    """By tid, the keys of a row."""
    found = {}
    for request in dump(cluster, "dump_historic_ops"):
        if request.message == "osd_op" and request.facts["client"] == client:
            match = OSD_REQUEST.match(request.description)
            ops = re.sub(r" \[.*?\]", "", match["ops"]).split(",")
            found[request.facts["tid"]] = {
                "osd": request.osd, "pg": request.facts["pg"], "ops": list(map(parse_op, ops)),
                "write": "write" in match["flags"].split("+"),
                **{key: match[key] for key in ("object", "namespace", "snapshot")}}
    return found


def assert_osd_rows_match(cluster, client, rows):
    """ROWS are the client's requests from the first of them to the last, each once."""
    def caught_up():
        requests = osd_requests(cluster, client)
        return set(tids) <= set(requests) and requests

    tids = sorted(row["tid"] for row in rows)
    requests = wait_until(caught_up, "the OSDs' history to have each row's request")
    assert tids == sorted(tid for tid in requests if tids[0] <= tid <= tids[-1])
    acting = {pg: cluster.ceph("pg", "map", pg)["acting"] for pg in {row["pg"] for row in rows}}
    for row in rows:
        assert_has(row, type="kernel_op", entity="client", client=client, incarnation=0,
                   acting=acting[row["pg"]], pool=int(row["pg"].partition(".")[0]), cut=[],
                   **requests[row["tid"]])


def debugfs_lines(guest, name):
    """Yields each client's id with each line of its file NAME, split at tabs."""
    script = f"grep -H . /sys/kernel/debug/ceph/*/{name} || true"
    for line in guest.run(script).stdout.splitlines():
        client, text = re.match(rf".*?\.client(\d+)/{name}:(.*)", line).groups()
        yield int(client), text.split("\t")


def open_osd_requests(guest):
    """By client and tid, the keys of a row. Pings are left out, as each timer replaces them."""
    found = {}
    for client, words in debugfs_lines(guest, "osdc"):
        # A watch has no list of ops.
        if len(words) == 11 and words[10][0].islower() and words[10] != "watch-ping":
            tid, osd, _, pg, _, acting, _, name, _, attempts, _ = words
            found[client, int(tid)] = {
                "type": "kernel_op", "osd": None if osd == "osd-1" else int(osd[3:]), "pg": pg,
                "acting": json.loads(acting.partition("/")[0]), "object": name,
                "attempts": int(attempts)}
    return found


def open_mds_requests(guest):
    """The same, for requests that have been sent and that name a dentry."""
    return {(client, int(tid)): {"type": "mds_op", "mds": int(mds[3:]), "op": op,
                                 "path": "/" + re.search(r"\((.*)\)$", names)[1].lstrip("/")}
            for client, (tid, mds, op, names) in debugfs_lines(guest, "mdsc")}
