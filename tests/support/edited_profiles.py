"""Profiles of a lab cluster's files, with the faults that a new kind of build can cause."""

import json
import re

import yaml

from support.symgen import tool
from support.tracing import binary, profile_of, scratch

NEVER_CALLED = "generate_test_instances|rbd_mirror_peer|rados_inconsistent"
# An endbr64 if there is one, and then a push.
FUNCTION_START = re.compile(rb"(?:\xf3\x0f\x1e\xfa)?(\x55|\x53|\x41[\x54-\x57])")


class EditedProfile:
    def __init__(self, cluster, name):
        self.path = cluster.host_path(binary(cluster, name).path)
        # By way of JSON, so that no two probes share their fields.
        self.data = json.loads(json.dumps(yaml.safe_load(profile_of(cluster, name).read_text())))

    def probe(self, name):
        found, = (probe for probe in self.data["probes"] if probe["name"] == name)
        return found

    def misplace(self, name):
        """Moves a probe to a function that never runs, as if its own had been inlined."""
        code, site = self.path.read_bytes(), self.probe(name)["sites"][0]
        symbols = tool("nm", "-D", "--defined-only", self.path)
        offset = next(match.start(1) for address in
                      re.findall(rf"^(\w+) T \S*(?:{NEVER_CALLED})", symbols, re.MULTILINE)
                      if (match := FUNCTION_START.match(code, int(address, 16))))
        self.probe(name)["sites"] = [
            {**site, "offset": offset, "bytes": code[offset:offset + 4].hex()}]
        return self

    def make_unavailable(self, name):
        probe = self.probe(name)
        del probe["sites"]
        probe["unavailable"] = "it is nowhere in this build"
        return self


def folder_of(cluster, *profiles):
    """A folder for --profiles, whose files come before the shipped ones."""
    folder = scratch(cluster)
    folder.mkdir()
    for profile in profiles:
        (folder / f"{profile.data['build_id']}.yaml").write_text(
            yaml.safe_dump(profile.data, sort_keys=False))
    return folder
