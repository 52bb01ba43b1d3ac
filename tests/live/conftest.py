"""One cluster at a time, shared by all tests of its release. A test leaves it healthy."""

import uuid

import pytest

from profiles import TYPES_PACKAGE
from roots import Root
from support.client import Client
from support.libraries import copy_libraries
from support.osd_history import configured, long_history, update_map
from support.tracing import inside, traceable_cluster

# pytest groups tests by the position of their parameter, so the usual release comes first.
RELEASES = ("reef", "pacific", "tentacle")


def pytest_configure(config):
    config.addinivalue_line("markers", "every_release: run on each release, not on Reef alone")


def pytest_generate_tests(metafunc):
    if "cluster" in metafunc.fixturenames:
        every = metafunc.definition.get_closest_marker("every_release")
        releases = RELEASES if every else RELEASES[:1]
        if metafunc.config.option.reef != RELEASES[0]:
            releases = [metafunc.config.option.reef]
        metafunc.parametrize("cluster", releases, indirect=True, scope="session")


@pytest.fixture(scope="session")
def cluster(request):
    if request.param == RELEASES[0]:
        # One test runs symgen. Fetching can upgrade the root, so it cannot wait until then.
        Root(request.param).prepare().fetch_debug([TYPES_PACKAGE, "ceph-osd"])
    # An OSD notices that it is full only at a heartbeat.
    with traceable_cluster(request.param, config={"osd_heartbeat_interval": 1}) as running:
        yield running


@pytest.fixture(scope="session")
def monitor(cluster):
    """A client that sends no ops, for quick commands to the monitor."""
    with Client(cluster, debug_ms=0) as client:
        yield client


@pytest.fixture
def connect(cluster, cleanup):
    """Starts a Client that lasts as long as the test."""
    return lambda **options: cleanup.enter_context(Client(cluster, **options))


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def new_pool(monitor, cleanup):
    """Makes a pool that lasts as long as the test, and returns its name. It may not serve yet."""
    def create(pg_num=1, **arguments):
        name = f"pool-{uuid.uuid4().hex[:8]}"
        monitor.ceph("osd pool create", pool=name, pg_num=pg_num, pgp_num=pg_num, **arguments)
        cleanup.callback(monitor.ceph, "osd pool delete", pool=name, pool2=name,
                         yes_i_really_really_mean_it=True)
        return name
    return create


@pytest.fixture
def homeless_pool(monitor, new_pool):
    """A pool whose rule finds no OSD."""
    monitor.ceph("osd crush add-bucket", name="nowhere", type="root")
    monitor.ceph("osd crush rule create-replicated", name="nowhere", root="nowhere", type="osd")
    return new_pool(pool_type="replicated", rule="nowhere")


@pytest.fixture
def pause(monitor, cleanup):
    """Pauses the cluster, and returns once the given client knows."""
    def pause_for(client):
        cleanup.callback(monitor.ceph, "osd unpause")
        monitor.ceph("osd pause")
        client.ask("update_map")
    return pause_for


@pytest.fixture(scope="session")
def pools(cluster, monitor):
    """Pools of one PG: size1, size2, size3, coded and, from Tentacle on, optimized."""
    def create(name, *flags, **arguments):
        monitor.ceph("osd pool create", pool=name, pg_num=1, pgp_num=1, **arguments)
        for flag in flags:
            monitor.ceph("osd pool set", pool=name, var=flag, val="true")

    for size in (1, 2, 3):
        create(f"size{size}", pool_type="replicated", size=size, yes_i_really_mean_it=True)
    monitor.ceph("osd erasure-code-profile set", name="two-and-one",
                 profile=["k=2", "m=1", "crush-failure-domain=osd"])
    coding = {"pool_type": "erasure", "erasure_code_profile": "two-and-one"}
    create("coded", "allow_ec_overwrites", **coding)
    if cluster.release == "tentacle":
        create("optimized", "allow_ec_overwrites", "allow_ec_optimizations", **coding)
    cluster.wait_clean()


@pytest.fixture
def history(cluster):
    """The OSDs remember every request of the test."""
    with long_history(cluster):
        yield


@pytest.fixture
def configure(cluster, cleanup):
    """Changes options of the OSDs until the test ends."""
    return lambda *osds, **settings: cleanup.enter_context(configured(cluster, *osds, **settings))


@pytest.fixture
def restart(cluster, monitor, cleanup):
    """Starts an OSD again, which the test may have killed already."""
    def start_again(osd, *arguments, **options):
        if cluster.daemon(f"osd.{osd}").is_running():
            cluster.kill_osd(osd)
        cluster.start_osd(osd, *arguments, **options)
        update_map(cluster, monitor)

    def restore():
        for osd in range(3):
            if not cluster.daemon(f"osd.{osd}").is_running():
                start_again(osd)
        cluster.wait_clean()

    cleanup.callback(restore)
    return start_again


@pytest.fixture
def own_libraries(cluster):
    """The environment for a client whose libraries no other tracer on this machine has probed."""
    return {"LD_LIBRARY_PATH": inside(cluster, copy_libraries(cluster))}
