#!/bin/sh
# Writes an image of one layer, whose entry point is the tracer. image.mk calls it.
# The archive is an OCI image layout that also has Docker's manifest.json, so any engine loads it.
# The same tree gives the same bytes.
set -eu
export LC_ALL=C

if [ $# -ne 3 ]; then
	echo "usage: $0 TREE NAME:TAG ARCHIVE" >&2
	exit 2
fi
tree=$1 reference=$2 archive=$3
PROGRAM=/usr/bin/cephtrace
MEDIA=application/vnd.oci.image

fail() {
	echo "cannot make the image: $*" >&2
	exit 1
}

# What passes needs no escaping in JSON.
is_valid_reference() {
	word='[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*'
	registry='[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?(:[0-9]+)?'
	printf %s "$reference" |
		grep -Eqzx "($registry/)?$word(/$word)*:[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}"
}

# pack FOLDER writes a tar of what is in it, with nothing of this host or user.
pack() {
	find "$1" -mindepth 1 -printf '%P\0' >"$scratch/names"
	sort -z -o "$scratch/names" "$scratch/names"
	tar --create --format=gnu --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX,a-st \
		--mtime="@$time" --directory "$1" --no-recursion --null --files-from "$scratch/names"
}

# add_blob TYPE moves the file `blob` into the layout, and sets digest and descriptor.
add_blob() {
	digest=$(sha256sum <"$scratch/blob" | cut -d' ' -f1)
	descriptor=$(printf '"mediaType":"%s","digest":"sha256:%s","size":%d' "$MEDIA.$1" "$digest" \
		"$(wc -c <"$scratch/blob")")
	mv "$scratch/blob" "$layout/blobs/sha256/$digest"
}

is_valid_reference ||
	fail "TAG must be a name in lower case and a tag, such as registry.example.com/cephtrace:1"
# The program says what it is for, whatever compiled it: this is e_machine of its ELF header.
case $(od -An -tx1 -j18 -N2 "$tree$PROGRAM") in
' 3e 00') architecture=amd64 ;;
' b7 00') architecture=arm64 ;;
*) fail "the tracer is neither for x86-64 nor for arm64" ;;
esac
time=${SOURCE_DATE_EPOCH:-0}
created=$(date --utc --date "@$time" +%FT%TZ)
platform='"architecture":"'$architecture'","os":"linux"'

scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "$archive.new"' EXIT
layout=$scratch/layout
mkdir -p "$layout/blobs/sha256"

pack "$tree" >"$scratch/blob"
add_blob layer.v1.tar
layer=$descriptor layer_digest=$digest

cat >"$scratch/blob" <<END
{"created":"$created",$platform,
 "config":{"Entrypoint":["$PROGRAM"],"Cmd":["--help"],"Env":["PATH=/usr/bin"]},
 "rootfs":{"type":"layers","diff_ids":["sha256:$layer_digest"]},
 "history":[{"created":"$created","created_by":"make image"}]}
END
add_blob config.v1+json
config_digest=$digest

cat >"$scratch/blob" <<END
{"schemaVersion":2,"mediaType":"$MEDIA.manifest.v1+json",
 "config":{$descriptor},
 "layers":[{$layer}]}
END
add_blob manifest.v1+json

cat >"$layout/index.json" <<END
{"schemaVersion":2,"mediaType":"$MEDIA.index.v1+json",
 "manifests":[{$descriptor,"platform":{$platform},
  "annotations":{"org.opencontainers.image.ref.name":"$reference",
   "io.containerd.image.name":"$reference"}}]}
END
cat >"$layout/manifest.json" <<END
[{"Config":"blobs/sha256/$config_digest","RepoTags":["$reference"],
  "Layers":["blobs/sha256/$layer_digest"]}]
END
echo '{"imageLayoutVersion":"1.0.0"}' >"$layout/oci-layout"

pack "$layout" >"$archive.new"
mv "$archive.new" "$archive"
