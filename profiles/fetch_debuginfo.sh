#!/bin/sh
# Downloads debuginfo RPMs of exact versions from an RPM repository, and checks their checksums.
# from_image.sh calls it. Each line of standard input is NAME EPOCH VERSION RELEASE ARCHITECTURE.
# A package that the repository lacks is a warning, since only symgen can tell whether it is needed.
set -eu

if [ $# -ne 2 ]; then
	echo "usage: $0 REPOSITORY FOLDER <LIST" >&2
	exit 2
fi
repository=${1%/} folder=$2

# What a repository says is no command to the terminal, and a password in its address is not shown.
say() {
	printf '%s\n' "$@" | sed -E '1s/^/fetch_debuginfo: /; 1!s/^/  /; s|://[^/ ]*@|://|g' |
		tr -c '\n -~' '?' >&2
}

fail() {
	say "$@"
	exit 1
}

# download URL FILE
download() {
	curl --silent --show-error --fail --location --globoff --retry 3 --connect-timeout 60 \
		--speed-limit 1 --speed-time 120 --output "$2" --url "$1" </dev/null
}

# The metadata has XML namespaces, which xmllint has no option to declare.
element() {
	printf '*[local-name()="%s"]' "$1"
}

# query FILE XPATH
query() {
	xmllint --nonet --xpath "string($2)" "$1" 2>/dev/null ||
		fail "the repository's $(basename "$1") is not XML" "Check the address: $repository"
}

# fetch FILE XPATH OUTPUT: downloads what that element of FILE describes.
fetch() {
	answer=$(query "$1" "concat($2/$(element checksum)/@type, '|', $2/$(element checksum), '|',
		$2/$(element location)/@xml:base, '|', $2/$(element location)/@href)")
	IFS='|' read -r algorithm expected base location <<-END
		$answer
	END
	case $base in
	http://* | https://*) ;;
	*) base=$repository ;;
	esac
	url=${base%/}/$(printf %s "$location" | sed 's/ /%20/g')
	case $algorithm in
	sha) algorithm=sha1 ;;
	md5 | sha1 | sha224 | sha256 | sha384 | sha512) ;;
	*) fail "the repository gives no known kind of checksum for $url, but '$algorithm'" ;;
	esac
	download "$url" "$3" || fail "cannot download $url" \
		"The repository's metadata lists it. Try again later, or use another mirror."
	found=$("${algorithm}sum" <"$3")
	[ "${found%% *}" = "$expected" ] || fail "$url has the wrong checksum" \
		"Its $algorithm is ${found%% *}, and the repository's metadata says $expected." \
		"A mirror may be in the middle of an update. Try again later, or use another."
}

fetch_package_list() {
	download "$repository/repodata/repomd.xml" "$scratch/repomd.xml" ||
		fail "cannot read the RPM repository $repository" \
			"Give the address of the folder that holds repodata/, as in a .repo file's baseurl."
	primary="/*/$(element data)[@type='primary']"
	count=$(query "$scratch/repomd.xml" "count($primary)")
	[ "$count" != 0 ] || fail "$repository/repodata/repomd.xml names no list of packages"
	fetch "$scratch/repomd.xml" "$primary" "$scratch/primary"
	case $location in
	*.xml) set -- cat ;;
	*.gz) set -- gzip -dc ;;
	*.bz2) set -- bzip2 -dc ;;
	*.xz) set -- xz -dc ;;
	*.zst) set -- zstd -qdc ;;
	*) fail "the list of packages, $location, has an unknown compression" ;;
	esac
	command -v "$1" >/dev/null || fail "$1 is missing; install it to read $location"
	"$@" <"$scratch/primary" >"$list" || fail "cannot decompress $url"
}

# The builds of the package NAME that the repository has.
describe_builds() {
	named="/*/*[$(element name)='$1']"
	xmllint --nonet --xpath "$named/$(element arch)/text() | $named/$(element version)" "$list" \
		2>/dev/null | paste - - |
		sed -E 's/(.*)\t.*epoch="([^"]*)".*ver="([^"]*)".*rel="([^"]*)".*/\2:\3-\4.\1/' |
		sort -Vu | tail -n 12 | paste -sd ' '
}

scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/cephtrace-repodata.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM
list=$scratch/primary.xml
fetch_package_list

: >"$scratch/found"
missing='' first_name='' first_build=''
while read -r name epoch version release architecture; do
	build=$epoch:$version-$release.$architecture
	case $name$epoch$version$release$architecture in
	*[!A-Za-z0-9._+~^-]*) fail "no RPM can be called $name-$build" ;;
	esac
	: "${first_name:=$name}" "${first_build:=$build}"
	package="(/*/*[$(element name)='$name' and $(element arch)='$architecture' and
		$(element version)[@epoch='$epoch' and @ver='$version' and @rel='$release']])[1]"
	position=$(query "$list" "count($package | $package/preceding-sibling::*)")
	if [ "$position" = 0 ]; then
		missing="$missing $name-$build"
	else
		echo "$position $name-$version-$release.$architecture.rpm" >>"$scratch/found"
	fi
done

if [ ! -s "$scratch/found" ]; then
	builds=$(describe_builds "$first_name")
	fail "$repository has no debuginfo RPM of the build $first_build" \
		"Of $first_name it has: ${builds:-none}" \
		"Give the repository of exactly this version, release and architecture."
fi
[ -z "$missing" ] || say "warning: the repository lacks$missing"
mkdir -p "$folder"
while read -r position file; do
	say "downloading $file"
	fetch "$list" "/*/*[$position]" "$scratch/package"
	mv "$scratch/package" "$folder/$file"
done <"$scratch/found"
