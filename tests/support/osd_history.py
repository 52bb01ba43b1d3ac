"""The OSDs' own account of their requests, from their admin sockets."""

import contextlib
import re

from cluster import OSDS, wait_until
from roots import LabError
from support.client_truth import end_us, now_us, placement, start_us
from support.message_log import microseconds
from support.stopping import stopped_osd
from support.tracing import TIMEOUT_S, Recording

ALL_OSDS = ",".join(map(str, OSDS))
# The messages that make rows, and their kinds.
KINDS = {"osd_op": ("op_r", "op_w"), "osd_repop": ("subop_w",), "MOSDECSubOpWrite": ("subop_w",),
         "MOSDECSubOpRead": ("subop_r",)}


def ask(cluster, osd, prefix, **arguments):
    answer = cluster.daemon(f"osd.{osd}").ask(prefix, **arguments)
    assert answer is not None, f"osd.{osd} does not answer '{prefix}'"
    return answer


@contextlib.contextmanager
def configured(cluster, osds=OSDS, **settings):
    """Changes options of running OSDs for a while."""
    def change(osd, name, value):
        assert "success" in ask(cluster, osd, "config set", var=name, val=[str(value)])

    with contextlib.ExitStack() as stack:
        for osd in osds:
            for name, value in settings.items():
                stack.callback(change, osd, name, ask(cluster, osd, "config get", var=name)[name])
                change(osd, name, value)
        yield


class Request:
    """An entry of dump_historic_ops or dump_ops_in_flight. `facts` has keys of a row."""

    def __init__(self, osd, entry):
        self.osd, self.description = osd, entry["description"]
        self.message = self.description.partition("(")[0]
        self.events = [(event["event"], microseconds(event["time"]))
                       for event in entry["type_data"]["events"]]
        self.start_us = self.first("header_read")
        self.facts = {}
        if match := re.search(r"[(=]([a-z]+)\.(\d+)\.(\d+):(\d+)", self.description):
            self.facts.update(zip(("entity", "client", "incarnation", "tid"),
                                  (match[1], *map(int, match.groups()[1:]))))
        if match := re.search(r"[( ](\d+\.[0-9a-f]+)(?:s(\d+))? ", self.description):
            self.facts.update(pg=match[1], **({"shard": int(match[2])} if match[2] else {}))
        if match := re.search(r"ECSub\w+\(tid=(\d+)", self.description):
            self.facts["backend_tid"] = int(match[1])
        self.only_rolls_forward = "at_version=0'0" in self.description

    def __repr__(self):
        events = [(name, time_us - self.start_us) for name, time_us in self.events]
        return f"osd.{self.osd} {self.description[:200]} {events}"

    def times(self, *starts):
        """When the events were whose names start in one of these ways."""
        return [time_us for name, time_us in self.events if name.startswith(starts)]

    def first(self, *starts):
        return min(self.times(*starts), default=None)

    def last(self, *starts):
        return max(self.times(*starts), default=None)


def dump(cluster, prefix, osds=OSDS):
    return [Request(osd, entry) for osd in osds for entry in ask(cluster, osd, prefix)["ops"]]


def key_of(osd, time_us, kind, facts):
    """Two primaries' writes can reach a replica in the same microsecond, so those need a tid."""
    is_replica_write = kind == "subop_w" and "shard" not in facts
    return osd, time_us, kind, facts["tid"] if is_replica_write else None


def by_row(requests):
    """Those that make rows, by `row_key`."""
    return {key_of(request.osd, request.start_us, kind, request.facts): request
            for request in requests for kind in KINDS.get(request.message, ())}


def row_key(row):
    return key_of(row["osd"], start_us(row), row["kind"], row)


def wait_idle(cluster):
    """A client has its answer before the OSD lets go of the request."""
    wait_until(lambda: not dump(cluster, "dump_ops_in_flight"), "idle OSDs", TIMEOUT_S)


def wait_for_events(cluster, osd, client, tid, *starts):
    """The client's op as dump_ops_in_flight has it, once it has had one of these events."""
    def found():
        return [request for request in dump(cluster, "dump_ops_in_flight", [osd])
                if request.message == "osd_op" and request.times(*starts)
                and (request.facts["client"], request.facts["tid"])
                == (client.identity["client"], tid)]
    return max(wait_until(found, f"op {tid} to have {starts}", TIMEOUT_S),
               key=lambda request: request.start_us)


def update_map(cluster, monitor, osds=OSDS):
    """Returns once the OSDs know the monitor's map, which idle ones are slow to ask for."""
    def knows(osd):
        cluster.daemon(f"osd.{osd}").ask("get_latest_osdmap")
        return int(ask(cluster, osd, "status")["newest_map"]) >= epoch

    epoch = monitor.ceph("osd stat")["epoch"]
    wait_until(lambda: all(map(knows, osds)), "the OSDs to have the map", TIMEOUT_S)


@contextlib.contextmanager
def peering(cluster, monitor, pool, acting):
    """The PG has to peer, and cannot, as its last OSD is stopped."""
    pg = placement(monitor, pool, "any")["pg"]

    def is_peering():
        return any(entry["pg"] == pg and "Peering" in entry["currently"]
                   for entry in ask(cluster, acting[0], "dump_pgstate_history")["pgs"])

    def begin():
        least = monitor.ceph("osd pool get", pool=pool, var="min_size")["min_size"]
        monitor.ceph("osd pool set", pool=pool, var="min_size", val=str(3 - least))
        update_map(cluster, monitor, acting[:2])
        wait_until(is_peering, "the PG to peer")

    with stopped_osd(cluster, acting[2]):
        yield begin


def long_history(cluster):
    """Has the OSDs keep every request for a while, where they would keep the slowest twenty."""
    return configured(cluster, osd_op_history_size=100_000)


class OsdRecording(Recording):
    """Records the requests of all three OSDs, and no other cluster's."""

    def __init__(self, cluster, *arguments, **options):
        super().__init__(cluster, "--source", "osd", "--osd", ALL_OSDS, *arguments, **options)

    def __enter__(self):
        super().__enter__()
        self.live_us = now_us()
        return self

    def stuck_rows(self, *stages):
        """The rows in flight, once each has been written from now on, and they have STAGES."""
        def found():
            rows[:] = self.rows("--in-flight")
            return ([row["stage"] for row in rows] == list(stages)
                    and min(map(end_us, rows)) >= asked_us and rows)

        rows, asked_us = [], now_us()
        try:
            return self.wait_until(found, f"ops in flight in {stages}")
        except LabError as error:
            seen = [[row.get(key) for key in ("osd", "kind", "tid", "stage")] for row in rows]
            raise LabError(f"{error}; it has {seen}") from None

    def finish(self, status=0):
        """Stops once the OSDs are idle. It has then seen each end from `live_us` to `idle_us`."""
        self.idle_us = now_us()
        wait_idle(self.cluster)
        return self.stop(status=status).rows("--type", "osd_op")

    def history(self, rows):
        """The OSDs' history, which lags, once it has ROWS and the answers of their peers."""
        def caught_up():
            requests = dump(self.cluster, "dump_historic_ops")
            is_steady, lengths[:] = lengths == [len(requests)], [len(requests)]
            return is_steady and set(map(row_key, rows)) <= set(by_row(requests)) and requests
        lengths = []
        return wait_until(caught_up, "the OSDs' history to have each row's request", TIMEOUT_S)
