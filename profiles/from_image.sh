#!/bin/sh
# Makes a package of profiles from a Ceph container image and the repository of its debuginfo RPMs.
# Nothing in the image is run, so it may be of another architecture. See doc/images.md.
set -eu

here=$(dirname "$(realpath "$0")")
: "${SYMGEN:=$here/../build/bin/cephtrace-symgen}"

usage() {
	cat <<-END
		usage: $0 [OPTION...] IMAGE REPOSITORY

		IMAGE is a name that podman has or can pull. REPOSITORY is the address of an RPM repository.
		In it, {version}, {dist} and {arch} stand for the image's, such as 18.2.7, el9 and x86_64.

		  -o, --output DIR    where the packages and the profiles go; build/packages by default
		  --format deb|rpm    make only that package
		  --arch ARCH         pull the image for amd64 or arm64
		  --name NAME         call the package cephtrace-profiles-NAME
		  --strict            fail if a profile lacks an optional group of probes
	END
}

say() {
	printf '%s\n' "$@" | sed '1s/^/from_image: /; 1!s/^/  /' | tr -c '\n -~' '?' >&2
}

fail() {
	say "$@"
	exit 1
}

misuse() {
	say "$@"
	usage >&2
	exit 2
}

need() {
	command -v "$1" >/dev/null || fail "$1 is missing; $2"
}

output=$here/../build/packages formats='deb rpm' architecture='' name='' strict=''
image='' repository=''
while [ $# -gt 0 ]; do
	case $1 in
	-h | --help) usage && exit ;;
	--strict) strict=--strict ;;
	-o | --output | --format | --arch | --name)
		[ -n "${2-}" ] || misuse "$1 needs a value"
		case $1=$2 in
		-o=* | --output=*) output=$2 ;;
		--format=deb | --format=rpm) formats=$2 ;;
		--arch=amd64 | --arch=x86_64) architecture=amd64 ;;
		--arch=arm64 | --arch=aarch64) architecture=arm64 ;;
		--name=*[!a-z0-9+.-]*) misuse "a name has only a-z, 0-9, '+', '.' and '-'" ;;
		--name=*) name=$2 ;;
		*) misuse "$1 cannot be '$2'" ;;
		esac
		shift
		;;
	-*) misuse "unknown option $1" ;;
	*)
		[ -z "$repository" ] || misuse "give only one IMAGE and one REPOSITORY"
		if [ -z "$image" ]; then image=$1; else repository=$1; fi
		;;
	esac
	shift
done
[ -n "${image:+$repository}" ] || misuse "give an IMAGE and a REPOSITORY"
case $repository in
http://* | https://* | file://*) ;;
*) misuse "the REPOSITORY must start with https://, http:// or file://" ;;
esac

need "$SYMGEN" "run make, or set SYMGEN to the program"
need podman "install podman"
need rpm "install rpm"
need curl "install curl"
need xmllint "install libxml2 (on Debian, libxml2-utils)"
case $formats in *deb*) need dpkg-deb "install dpkg, or give --format rpm" ;; esac
case $formats in *rpm*) need rpmbuild "install rpm-build, or give --format deb" ;; esac
mkdir -p -- "$output"
output=$(realpath -- "$output")
[ -w "$output" ] || fail "cannot write to $output" "Give another folder with --output."

clean_up() {
	[ -z "$container" ] || podman rm --volumes "$container" >/dev/null || true
	chmod -R u+rwX "$scratch"
	rm -rf "$scratch"
}

# Prints NAME EPOCH VERSION RELEASE ARCHITECTURE SOURCE for each RPM of Ceph that has ELF files,
# which rpm marks with a colour.
list_ceph_rpms() {
	for database in /usr/lib/sysimage/rpm /var/lib/rpm; do
		copy=$(mktemp -d "$scratch/rpmdb.XXXXXX")
		podman cp "$container:$database/." "$copy" 2>>"$scratch/copy-errors" || continue
		# rpm writes beside its database, and would follow a link out of the copy.
		find "$copy" ! -type f ! -type d -delete
		rpm --dbpath "$copy" --query --all --nosignature --queryformat \
			'%{NAME} %{EPOCHNUM} %{VERSION} %{RELEASE} %{ARCH} %{SOURCERPM} [%{FILECOLORS}]\n' \
			>"$scratch/all-rpms" || fail "this host's rpm cannot read $database of $image" \
			"The database of el9 needs rpm 4.16 or later."
		[ ! -s "$scratch/all-rpms" ] || break
	done
	[ -s "$scratch/all-rpms" ] || fail "found no RPM database in $image" \
		"$(cat "$scratch/copy-errors")" \
		"If it has none, give cephtrace-symgen the output of 'podman save' and the debug packages."
	awk '$6 ~ /^ceph-[0-9][^-]*-[^-]*$/ && $7 ~ /[1-9]/ && $1 !~ /-debuginfo$/ {
		print $1, $2, $3, $4, $5, $6 }' "$scratch/all-rpms" | sort -u
}

# An image has many files to probe. One that fails must not cost the profiles of the others.
keep_incomplete() {
	[ -z "$strict" ] && [ -n "$(ls -A "$profiles" 2>/dev/null)" ] || return 0
	mkdir -p "$output/$package.incomplete"
	cp -R "$profiles/." "$output/$package.incomplete"
	say "the profiles of the files that did not fail are in $output/$package.incomplete" \
		"Give that folder to --profiles, or package it: make deb PROFILES=FOLDER NAME=$name"
}

umask 022
container=''
scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/cephtrace-image.XXXXXX")
trap clean_up EXIT
trap 'exit 130' HUP INT TERM
scratch=$(realpath "$scratch")

# The container is never started. It pins the image, whose tag may move meanwhile.
container=$(podman create ${architecture:+--arch "$architecture"} --network none -- "$image" none) ||
	fail "podman cannot get the image $image" "Check its name, and 'podman login' if it is private."
identity=$(podman container inspect --format '{{.Image}}' "$container")
pulled=$(podman image inspect --format '{{.Architecture}}' "$identity")
[ "${architecture:-$pulled}" = "$pulled" ] || fail "$image is for $pulled, not for $architecture"

list_ceph_rpms >"$scratch/ceph-rpms"
read -r _ epoch version release machine _ <"$scratch/ceph-rpms" ||
	fail "$image has no RPM of Ceph with a program or a library"
case $version$release$machine in
*[!A-Za-z0-9._+~^]*) fail "$image has an impossible version of Ceph: $version-$release.$machine" ;;
esac
say "$image has Ceph $epoch:$version-$release.$machine"
dist=$(echo "$release" | grep -Eo '(el|fc)[0-9]+' | tail -n 1)
repository=$(printf '%s\n' "$repository" |
	sed "s/{version}/$version/g; s/{dist}/$dist/g; s/{arch}/$machine/g")
: "${name:=$(echo "$version-$release.$machine" | tr '[:upper:]' '[:lower:]' | tr '_~^' ---)}"
package=cephtrace-profiles-$name

# ceph-debuginfo has the dwz file, which the debug files of all the others refer to.
{
	awk '{ print "ceph-debuginfo", $2, $3, $4, $5 }' "$scratch/ceph-rpms"
	awk '{ print $1 "-debuginfo", $2, $3, $4, $5 }' "$scratch/ceph-rpms"
} | awk '!seen[$0]++' | "$here/fetch_debuginfo.sh" "$repository" "$scratch/debuginfo"

podman save --quiet --output "$scratch/image.tar" "$identity" ||
	fail "podman cannot save $image" "If room is short, set TMPDIR to a larger folder."
profiles=$scratch/$package
if ! "$SYMGEN" ${strict:+"$strict"} -o "$profiles" "$scratch/image.tar" "$scratch/debuginfo"; then
	keep_incomplete
	fail "no package was made: cephtrace-symgen failed on $image"
fi
"$SYMGEN" ${strict:+"$strict"} --check "$profiles" "$scratch/image.tar" "$scratch/debuginfo" >&2 ||
	fail "no package was made: the profiles of $image fail their check"
cp -R "$profiles" "$output"

own_version=$("$SYMGEN" --version)
mkdir "$scratch/packages"
for format in $formats; do
	tree=$scratch/$format
	mkdir -p "$tree/usr/share/cephtrace/profiles"
	cp -R "$profiles" "$tree/usr/share/cephtrace/profiles"
	"$here/package.sh" "$format" "$package" "${VERSION:-${own_version##* }}" \
		"$here/package.control" "$tree" "$scratch/packages"
done

for file in "$scratch"/packages/*; do
	mv "$file" "$output"
	echo "$output/${file##*/}"
done
