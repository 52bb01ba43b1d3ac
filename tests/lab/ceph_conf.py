"""The ceph.conf of a lab cluster: small, quick to start, and otherwise as Ceph ships."""

from sandbox import ADDRESS

MON_ADDRESSES = f"[v2:{ADDRESS}:3300,v1:{ADDRESS}:6789]"
RGW_PORT = 7480
MIB = 1 << 20

GLOBAL = {
    "mon_host": MON_ADDRESSES,
    "auth_cluster_required": "none",
    "auth_service_required": "none",
    "auth_client_required": "none",
    "auth_allow_insecure_global_id_reclaim": "false",
    "keyring": "/dev/null",
    "ms_mon_client_mode": "crc",  # the gateway would insist on encryption, which needs keys

    # Three OSDs on one host, no manager, and pools that come and go.
    "osd_crush_chooseleaf_type": 0,
    "osd_pool_default_size": 3,
    "osd_pool_default_pg_num": 4,
    "osd_pool_default_pg_autoscale_mode": "off",
    "mon_allow_pool_delete": "true",
    "mon_allow_pool_size_one": "true",
    "mon_max_pg_per_osd": 1000,
    "mon_data_avail_crit": 0,

    # A new map takes effect at once, and nothing moves unless a test asks for it.
    "paxos_propose_interval": 0.02,
    "paxos_min_wait": 0.01,
    "mon_osd_down_out_interval": 0,
    "osd_max_markdown_count": 1000,
    "osd_scrub_min_interval": 30 * 86400,
    "osd_scrub_max_interval": 30 * 86400,

    "osd_objectstore": "bluestore",
    "bluestore_block_create": "true",
    "bluestore_block_size": 10240 * MIB,
    "bluestore_cache_autotune": "false",
    "bluestore_cache_size": 64 * MIB,
    "osd_mclock_skip_benchmark": "true",
    # Virtual disks claim to rotate, and would be throttled like ones that do.
    "osd_mclock_max_capacity_iops_hdd": 20000,
    "osd_recovery_sleep_hdd": 0,
    "osd_delete_sleep_hdd": 0,

    "mds_cache_memory_limit": 128 * MIB,
    "rgw_frontends": f"beast endpoint={ADDRESS}:{RGW_PORT}",
    "rgw_thread_pool_size": 16,
}


def render(fsid, overrides):
    sections = {
        "global": {"fsid": fsid, **GLOBAL, **overrides},
        "osd": {"public_addr": ADDRESS, "cluster_addr": ADDRESS},
        "mds": {"public_addr": ADDRESS},
    }
    return "".join(f"[{title}]\n" + "".join(f"{key} = {value}\n" for key, value in body.items())
                   for title, body in sections.items())
