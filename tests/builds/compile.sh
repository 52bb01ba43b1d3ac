#!/bin/sh
# CMake's compiler launcher for the LTO builds. Its arguments are a whole compile command with
# el9's flags, the source file last. LTO, which is `units` or `whole`, says which units keep them.
set -eu

for source; do :; done

case $source in
*/rocksdb/db/*)
	# This part of RocksDB holds its probed functions, and the types that they read.
	exec ccache "$@" -w -O1 -g -fno-lto
	;;
*/rocksdb/*)
	exec ccache "$@" -w -O1 -g0 -fno-lto
	;;
*/osdc/Objecter.cc | */neorados/* | */librados/IoCtxImpl.cc | */librados/RadosClient.cc | \
	*/ceph_osd.cc | */osd/OSD.cc | */osd/PG.cc | */osd/PrimaryLogPG.cc | */osd/OpRequest.cc | \
	*/osd/ReplicatedBackend.cc | */osd/ECBackend.cc | */osd/scrubber/pg_scrubber.cc | \
	*/osd/scrubber/scrub_machine.cc | */common/TrackedOp.cc | */bluestore/BlueStore.cc)
	# These hold or call probed functions, so both builds compile them alike.
	exec ccache "$@" -w
	;;
*/msg/Messenger.cc | */msg/Message.cc | */msg/Connection.cc | */mon/MonClient.cc | \
	*/common/buffer.cc | */osd/osd_types.cc | */osd/PeeringState.cc | */osd/PGBackend.cc)
	# These define types that the probes read.
	[ "$LTO" = whole ] || set -- "$@" -O0 -fno-lto
	exec "$@" -w
	;;
esac
[ "$LTO" = whole ] || set -- "$@" -O0 -g0 -fno-lto

# Half the time of the other units goes into headers that nearly all of a target include.
target=$*
target=${target%.dir/*}
target=${target##*/}
case $target in
rbd_internal) headers="librbd/ImageCtx.h librbd/Utils.h cls/rbd/cls_rbd_client.h" ;;
osd) headers="osd/PG.h osd/OSD.h" ;;
common-msg-objs | os | kv | journal)
	headers="include/types.h common/ceph_context.h common/debug.h"
	;;
*) exec "$@" -w ;;
esac

precompile() {
	for word; do
		shift
		case ${skip-}$word in
		-MT | -MF | -o | -c) skip=value ;;
		value* | -MD) skip= ;;
		*) set -- "$@" "$word" ;;
		esac
	done
	# shellcheck disable=SC2086 # one word a header
	printf '#include "%s"\n' $headers >"$header"
	"$@" -w -x c++-header "$header" -o "$header.new"
	mv "$header.new" "$header.gch"
}

header=$PWD/precompiled-$target.h
(
	flock 9
	[ -e "$header.gch" ] || precompile "$@"
) 9>"$header.lock"
# Some units compile only with their own order of includes.
"$@" -w -include "$header" 2>/dev/null || exec "$@" -w
