"""Faults that are the OSDs' own work, with settings that let it crowd out clients.

The settings and the data are there before the load's usual latency is measured.
"""

import contextlib
import itertools

import faults
from cluster import OSDS
from injections import Fault, any_of, each, exactly
from testbed import PG_COUNT

MIB = 1 << 20
SCRUB_COMMANDS = {"pacific": ["deep_scrub", "scrub"], "reef": ["deep_scrub"],
                  "tentacle": ["schedule-deep-scrub"]}


def deep_scrubs(trial, period_s):
    """Makes one PG of the load's pool after the other look overdue."""
    bed = trial.bed
    pool = bed.ceph("osd pool get", pool=trial.workload.pool, var="size")["pool_id"]
    pgs = [f"{pool}.{seed:x}" for seed in range(PG_COUNT)]
    turns = itertools.cycle([(bed.ceph("pg map", pgid=pg)["acting"][0], pg) for pg in pgs])

    def order(wait):
        primary, pg = next(turns)
        for command in SCRUB_COMMANDS[trial.cluster.release]:
            bed.ask(primary, command, pgid=pg, time=10**8)
        wait(period_s)

    trial.stack.enter_context(bed.configured(
        osd_scrub_backoff_ratio=0, osd_scrub_load_threshold=1000, osd_max_scrubs=16))
    # Those that are still due would run beside later faults.
    trial.stack.callback(bed.wait_for_scrubs, pgs)
    return faults.repeating(order)


def scrub(trial, stride, period_s):
    """A chunk is a whole PG, no write may interrupt it, and it is read in small strides."""
    scrubs = deep_scrubs(trial, period_s)
    trial.stack.enter_context(trial.bed.configured(
        osd_scrub_chunk_max=1000, osd_scrub_chunk_min=1000, osd_scrub_max_preemptions=0,
        osd_deep_scrub_stride=stride))
    return Fault(any_of("scrub", OSDS), scrubs)


def gentle_scrub(trial, period_s):
    return Fault(None, deep_scrubs(trial, period_s))


def scratch_pool(trial, size):
    bed, name = trial.bed, trial.run.name
    trial.stack.callback(bed.wait_for_pgs_to_go, bed.pg_count())
    bed.ceph("osd pool create", pool=name, pg_num=8, pgp_num=8)
    trial.stack.callback(bed.ceph, "osd pool delete", pool=name, pool2=name,
                         yes_i_really_really_mean_it=True)
    bed.ceph("osd pool set", pool=name, var="size", val=str(size), yes_i_really_mean_it=True)
    return name


def recovery(trial, count, size, active):
    """Another pool gains two more copies, with ACTIVE objects at a time from each OSD."""
    bed, flags = trial.bed, ("norecover", "nobackfill")

    def release():
        for flag in flags:
            bed.ceph("osd unset", key=flag)
        bed.spread_map()

    @contextlib.contextmanager
    def recover():
        release()
        yield

    trial.stack.enter_context(bed.configured(
        osd_mclock_override_recovery_settings="true", osd_mclock_profile="high_recovery_ops",
        osd_max_backfills=16, osd_recovery_max_active=active, osd_recovery_max_single_start=active,
        osd_recovery_op_priority=63))
    trial.stack.callback(release)
    pool = scratch_pool(trial, 1)
    bed.admin.call("fill", pool, count=count, size=size)
    for flag in flags:
        bed.ceph("osd set", key=flag)
    bed.ceph("osd pool set", pool=pool, var="size", val="3")
    bed.spread_map()
    return Fault(any_of("recovery", OSDS), recover())


def snaptrim(trial, clones, concurrent):
    bed = trial.bed

    @contextlib.contextmanager
    def trim():
        bed.admin.call("remove_snapshot", pool)
        bed.spread_map()
        yield

    trial.stack.enter_context(bed.configured(
        osd_pg_max_concurrent_snap_trims=concurrent, osd_max_trimming_pgs=8,
        osd_snap_trim_sleep_hdd=0, osd_snap_trim_priority=63))
    pool = scratch_pool(trial, 3)
    bed.admin.call("make_clones", pool, clones)
    return Fault(any_of("snaptrim", OSDS), trim())


def compaction(trial, osds, pause_s):
    """With STALLING_ROCKSDB, each one stops the OSD's writes."""
    def compact(osd):
        def once(wait):
            trial.bed.ask(osd, "compact")
            wait(pause_s)
        return faults.repeating(once)

    return Fault(exactly("rocksdb", osds), each(compact, osds))
