"""What host samples cost: two tracers record the same OSDs, one with samples and one without."""

import time

from cluster import OSDS
from figures import say
from support.client import Client, extent
from support.resources import cpu_seconds
from support.tracing import Recording, traceable_cluster

WARM_UP_S, ROUND_S, SHORT_ROUNDS = 3, 6, 5
# Enough to keep every counter moving, and too few for the ops' own cost to hide the samples'.
PAUSE_S = 0.02


def write_for(client, seconds):
    end, count = time.monotonic() + seconds, 0
    while time.monotonic() < end:
        client.write(f"object-{count % 64}", extent("write", 0, 4096))
        count += 1
        time.sleep(PAUSE_S)


def measure(table):
    with traceable_cluster("reef") as cluster, Client(cluster, debug_ms=0) as client:
        pids = ",".join(str(cluster.osd_pid(osd).host) for osd in OSDS)
        options = ("-p", pids, "--source", "osd", "--groups", "minimal")
        with Recording(cluster, *options, on_host=True) as sampling, \
                Recording(cluster, *options, "--no-samples", on_host=True) as plain:
            def extra():
                return (time.monotonic(),
                        cpu_seconds(sampling.process.pid) - cpu_seconds(plain.process.pid),
                        sampling.path.stat().st_size - plain.path.stat().st_size)

            shares, sizes = [], []
            write_for(client, WARM_UP_S)
            for number in range(SHORT_ROUNDS):
                say(f"samples: round {number + 1} of {SHORT_ROUNDS}")
                before = extra()
                write_for(client, ROUND_S)
                seconds, cpu, size = (now - then for now, then in zip(extra(), before))
                shares.append(100 * cpu / seconds / len(OSDS))
                sizes.append(size / seconds / len(OSDS))
            sampling.stop()
            plain.stop()
    table.add("Host samples: % of a core for each OSD", at_most=0.2, default=shares)
    table.add("Host samples: bytes a second for each OSD", at_most=1024, default=sizes)
