"""Saved container images, written here so that a test decides each layer, manifest and name."""

import gzip
import hashlib
import io
import json
import subprocess
import tarfile
from typing import NamedTuple

import yaml

from support.programs import run
from support.symgen import build_id

OCI = "application/vnd.oci.image."
FOLDER = object()
COMPRESSORS = {
    "": bytes,
    "gzip": gzip.compress,
    "zstd": lambda data: subprocess.check_output(["zstd", "-c"], input=data),
}


class Symlink(NamedTuple):
    target: str


class HardLink(NamedTuple):
    target: str


def tar(files):
    """FILES maps each path, in order, to bytes, FOLDER, a Symlink or a HardLink."""
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.mode = 0o755
            if content is FOLDER:
                entry.type = tarfile.DIRTYPE
            elif isinstance(content, bytes):
                entry.size = len(content)
            else:
                entry.type = tarfile.SYMTYPE if isinstance(content, Symlink) else tarfile.LNKTYPE
                entry.linkname = content.target
            archive.addfile(entry, io.BytesIO(content) if entry.size else None)
    return output.getvalue()


def digest(data, algorithm="sha256"):
    return f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}"


def blob_path(descriptor):
    return "blobs/" + descriptor["digest"].replace(":", "/")


def configuration(tars, architecture="amd64"):
    return {"architecture": architecture, "os": "linux", "config": {"Cmd": ["none"]},
            "rootfs": {"type": "layers", "diff_ids": list(map(digest, tars))}}


class Layout:
    """An OCI layout. The methods that add to it return a descriptor."""

    def __init__(self, algorithm="sha256"):
        self.blobs, self.algorithm = {}, algorithm

    def blob(self, content, media_type):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        descriptor = {"mediaType": media_type, "digest": digest(data, self.algorithm),
                      "size": len(data)}
        self.blobs[blob_path(descriptor)] = data
        return descriptor

    def read(self, descriptor):
        return json.loads(self.blobs[blob_path(descriptor)])

    def manifest(self, config, layers, architecture):
        document = {"schemaVersion": 2, "mediaType": OCI + "manifest.v1+json", "layers": layers,
                    "config": self.blob(config, OCI + "config.v1+json")}
        return {**self.blob(document, document["mediaType"]),
                "platform": {"os": config["os"], "architecture": architecture}}

    def image(self, *layers, architecture="amd64", compression="gzip"):
        tars = [layer if isinstance(layer, bytes) else tar(layer) for layer in layers]
        media_type = f"{OCI}layer.v1.tar+{compression}".rstrip("+")
        return self.manifest(configuration(tars, architecture),
                             [self.blob(COMPRESSORS[compression](one), media_type) for one in tars],
                             architecture)

    def attestation(self):
        statement = b'{"predicateType": "an example"}'
        return self.manifest({**configuration([statement], "unknown"), "os": "unknown"},
                             [self.blob(statement, "application/vnd.in-toto+json")], "unknown")

    def index(self, *descriptors):
        document = {"schemaVersion": 2, "mediaType": OCI + "index.v1+json"}
        return self.blob({**document, "manifests": descriptors}, document["mediaType"])

    def files(self, *descriptors):
        return {**dict(sorted(self.blobs.items())),
                "index.json": json.dumps({"schemaVersion": 2, "manifests": descriptors}).encode(),
                "oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}


def oci_files(*layers, **options):
    layout = Layout()
    return layout.files(layout.image(*layers, **options))


class Builds:
    """Copies of PROGRAM that differ in their build-ids, so that a profile shows which was taken."""

    def __init__(self, program):
        self.original, self.identity = program.read_bytes(), bytes.fromhex(build_id(program))

    def __getitem__(self, number):
        return self.original.replace(self.identity, number.to_bytes(len(self.identity), "big"))

    def number_of(self, data):
        start = self.original.index(self.identity)
        return int.from_bytes(data[start:start + len(self.identity)], "big")


def profiled(output, *inputs, **options):
    """For each of those builds that symgen finds among INPUTS, its number and its file's name."""
    run("cephtrace-symgen", "-o", output, *inputs, **options)
    return {int(path.stem, 16): yaml.load(path.read_text(), yaml.CSafeLoader)["file"]
            for path in output.iterdir()}


def tricky_layers(builds):
    """Each way for a layer to change those below it; and what `profiled` must give for them."""
    base = {
        "usr/bin/kept": builds[1],
        "usr/bin/replaced": builds[2],
        "usr/bin/removed": builds[3],
        "usr/bin/removed-not": builds[4],
        "usr/bin/now-text": builds[5],
        "usr/bin/now-symlink": builds[6],
        "usr/bin/now-folder": builds[7],
        "usr/bin/linked": builds[8],
        "usr/bin/linked-twin": HardLink("usr/bin/linked"),
        "usr/bin/overwritten": builds[9],
        "usr/bin/overwritten-twin": HardLink("usr/bin/overwritten"),
        "usr/bin/back-again": builds[10],
        "usr/bin/alias": Symlink("kept"),
        "usr/bin/circle": Symlink("circle"),
        "usr/lib/behind-symlink": builds[11],
        "lib": Symlink("usr/lib"),
        "gone/deep/below": builds[12],
        "opaque/deep/hidden": builds[13],
        "opaque-not/neighbour": builds[14],
        "now-file/deep/hidden": builds[15],
        "now-link/hidden": builds[16],
        "merged/old": builds[17],
        f"long/{'é' * 90}/far": builds[18],
    }
    second = {
        "./usr/bin/replaced": builds[20],
        "usr/bin/.wh.removed": b"",
        "usr/bin/now-text": b"#!/bin/sh\n",
        "usr/bin/now-symlink": Symlink("/usr/bin/kept"),
        "usr/bin/now-folder": FOLDER,
        "usr/bin/now-folder/inner": builds[21],
        "usr/bin/.wh.linked": b"",
        "usr/bin/overwritten": builds[22],
        "usr/bin/.wh.back-again": b"",
        "lib": FOLDER,
        "lib/.wh..wh..opq": b"",
        ".wh.gone": b"",
        ".wh.never-there": b"",
        "opaque": FOLDER,
        "opaque/deep": FOLDER,
        "opaque/deep/before-the-mark": builds[23],
        "opaque/.wh..wh..opq": b"",
        "opaque/after-the-mark": builds[24],
        "now-file": b"text",
        "now-link": Symlink("merged"),
        "merged": FOLDER,
        "/merged/new": builds[25],
    }
    third = {"usr/bin/back-again": builds[30], "gone/deep": FOLDER, "now-file": FOLDER}
    return (base, second, {}, third), {
        1: "kept", 4: "removed-not", 8: "linked-twin", 9: "overwritten-twin", 11: "behind-symlink",
        14: "neighbour", 17: "old", 18: "far", 20: "replaced", 21: "inner", 22: "overwritten",
        23: "before-the-mark", 24: "after-the-mark", 25: "new", 30: "back-again"}
