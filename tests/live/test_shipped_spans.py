"""A profile may lack a group of spans, but a shipped one must have every part of each."""

import pytest
import yaml

from profiles import SHIPPED

SPECS = {"ceph-osd": ("scrub", "recovery", "snaptrim", "rocksdb"),
         "ceph-mds": ("mds_daemon",)}
SINCE_TENTACLE = {"recovery.legacy_shard"}
FOLDERS = sorted(SHIPPED.glob("debian/*/*"))


def names(value):
    return {value} if isinstance(value, str) else set(value)


@pytest.mark.parametrize("program", SPECS)
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_shipped_profile_has_every_probe_and_span(folder, program):
    text, = (text for path in folder.glob("*.yaml")
             if f"\nfile: {program}\n" in (text := path.read_text()))
    profile = yaml.safe_load(text)
    probes = {probe["name"]: probe for probe in profile["probes"]}
    spans = {span["name"]: span for span in profile["spans"]}
    absent = SINCE_TENTACLE if int(folder.parent.name.partition(".")[0]) < 20 else set()
    for group in SPECS[program]:
        spec = yaml.safe_load((SHIPPED / "probes" / f"{group}.yaml").read_text())
        for probe in spec["probes"]:
            if probe["name"] not in absent:
                assert set(probes[probe["name"]].get("fields", ())) == set(probe.get("fields", ()))
        for span in spec["spans"]:
            for role in ("start", "end", "cancel"):
                wanted = names(span.get(role, ())) - absent
                assert names(spans[span["name"]].get(role, ())) == wanted
