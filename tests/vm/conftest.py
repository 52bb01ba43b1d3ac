"""One cluster for all tests, and one guest at a time."""

import uuid
from types import SimpleNamespace

import pytest

from guest import Guest
from support.guest_tracing import map_image, mount
from support.tracing import traceable_cluster

# pytest groups tests by the position of their parameter, so the usual kernel comes first.
KERNELS = ("6.12", "6.1", "sid")
LONG_HISTORY = {f"{daemon}_op_history_{limit}": 100_000
                for daemon in ("mds", "osd") for limit in ("size", "duration")}


def pytest_configure(config):
    config.addinivalue_line("markers", "every_kernel: run on each kernel, not on 6.12 alone")


def pytest_generate_tests(metafunc):
    if "guest" in metafunc.fixturenames:
        every = metafunc.definition.get_closest_marker("every_kernel")
        metafunc.parametrize("guest", KERNELS if every else KERNELS[:1], indirect=True,
                             scope="session")


@pytest.fixture(scope="session")
def cluster():
    # A daemon that a test has stopped must stay in the map.
    patience = {"mds_beacon_grace": 600, "osd_heartbeat_grace": 600}
    with traceable_cluster("reef", mds=True, config={**LONG_HISTORY, **patience}) as running:
        yield running


@pytest.fixture(scope="session")
def guest(request, cluster):
    modules = ["ceph", "rbd", "loop", "dm-mod", "tcp_diag"]
    with Guest(cluster, request.param, modules=modules, timeout=1200) as running:
        yield running


@pytest.fixture
def name():
    """Never a number."""
    return "n" + uuid.uuid4().hex[:7]


@pytest.fixture
def cephfs(guest, cleanup):
    """A new client on /mnt. Its first change would be answered only once, so that is made here."""
    client = mount(guest, "/mnt")
    cleanup.callback(guest.run, "umount /mnt")
    guest.run("mkdir /mnt/first; rmdir /mnt/first; sync -f /mnt")
    return client


@pytest.fixture
def new_disk(cluster, guest, cleanup, name):
    """Maps a new image, which has objects of 4 MiB, as /dev/rbd0."""
    def create(options="", features="layering"):
        cluster.output(["rbd", "create", "--size", "64M", "--image-feature", features, name])
        client = map_image(guest, "rbd", name, options)
        cleanup.callback(guest.run, "echo 0 >/sys/bus/rbd/remove_single_major")
        facts = cluster.output(["rbd", "info", name])
        prefix = facts.partition("block_name_prefix: ")[2].split()[0]
        return SimpleNamespace(client=client, object=lambda number: f"{prefix}.{number:016x}")
    return create
