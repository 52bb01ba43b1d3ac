#!/bin/sh
# Makes a .deb or an .rpm of a tree of installed files. profiles.mk calls it.
# CONTROL has fields as in Debian, where @VERSION@ stands for the version.
set -eu

if [ $# -ne 6 ]; then
	echo "usage: $0 deb|rpm NAME VERSION CONTROL TREE FOLDER" >&2
	exit 2
fi
format=$1 name=$2 version=$3 control=$4 tree=$(realpath "$5") folder=$(realpath "$6")

fail() {
	echo "cannot make the package $name: $*" >&2
	exit 1
}

need() {
	command -v "$1" >/dev/null || fail "$1 is missing; install $2"
}

field() {
	sed -n "s/^$1: //p" "$control"
}

# Whatever is not in /usr/share is code, or leads to the library's folder.
is_only_data() {
	[ "$(ls "$tree/usr")" = share ]
}

# For dpkg-shlibdeps in the builds of other packages, and for the loader's cache.
declare_libraries() {
	find "$tree" -type f -name 'lib*.so.*' -printf '%f\n' | while read -r soname; do
		echo "${soname%.so.*} ${soname#*.so.} $name (>= $version)" >>"$tree/DEBIAN/shlibs"
		echo 'activate-noawait ldconfig' >"$tree/DEBIAN/triggers"
		chmod 644 "$tree/DEBIAN/shlibs" "$tree/DEBIAN/triggers"
	done
}

# Bytecode that is left behind would still import, as an empty module.
declare_python() {
	[ -n "$(find "$tree" -name '*.py')" ] || return 0
	printf '#!/bin/sh\npy3clean -p %s\n' "$name" >"$tree/DEBIAN/prerm"
	chmod 755 "$tree/DEBIAN/prerm"
}

make_deb() {
	need dpkg-deb dpkg
	architecture=all depends=
	mkdir -m 755 "$tree/DEBIAN"
	if ! is_only_data; then
		need dpkg-shlibdeps dpkg-dev
		architecture=$(dpkg-architecture --query DEB_HOST_ARCH)
		# dpkg-shlibdeps wants to run in a source package.
		mkdir debian
		touch debian/control
		depends=$(find "$tree" -type f -perm -u+x -exec dpkg-shlibdeps -O {} +)
		declare_libraries
		declare_python
	fi
	size_kib=$(du -sk "$tree" | cut -f1)
	{
		printf 'Package: %s\nVersion: %s\nArchitecture: %s\n' "$name" "$version" "$architecture"
		printf 'Maintainer: %s\nInstalled-Size: %s\n' "$MAINTAINER" "$size_kib"
		printf 'Section: admin\nPriority: optional\n'
		[ -z "$depends" ] || echo "Depends: ${depends#*=}"
		sed "s/@VERSION@/$version/g" "$control"
	} >"$tree/DEBIAN/control"
	dpkg-deb --root-owner-group --build "$tree" "${name}_${version}_$architecture.deb" >/dev/null
	mv ./*.deb "$folder"
}

# In a spec, % starts a macro and a file's name is a pattern.
list_rpm_files() {
	cd "$tree"
	find usr/share/cephtrace usr/share/doc/* -type d 2>/dev/null | sed 's/.*/%dir "\/&"/'
	find usr -type d -path '*-packages/*' | sed 's/.*/%dir "\/&"/'
	find . ! -type d | sed 's/%/%%/g; s/^\.\(.*\)/"\1"/'
}

make_rpm() {
	need rpmbuild "rpm-build (on Debian, rpm)"
	# RPM's versions have no hyphen.
	version=$(echo "$version" | tr - _)
	{
		printf 'Name: %s\nVersion: %s\nRelease: 1%%{?dist}\n' "$name" "$version"
		printf 'Summary: %s\nLicense: %s\n' "$(field Description)" "$LICENSE"
		printf 'Packager: %s\n' "$MAINTAINER"
		! is_only_data || echo 'BuildArch: noarch'
		field Depends | sed "s/.*/Requires: &/; s/[()]//g; s/@VERSION@/$version/g"
		grep -E '^(Recommends|Suggests):' "$control" || true
		printf '%%description\n'
		sed -n 's/^ //p' "$control"
		printf '%%install\ncp -a "%s/." "%%{buildroot}"\n%%files\n%%defattr(-,root,root,-)\n' "$tree"
		(list_rpm_files)
	} >package.spec
	rpmbuild --quiet -bb --define "_topdir $PWD" --define "_rpmdir $PWD/made" \
		--define 'debug_package %{nil}' --define '__os_install_post %{nil}' \
		--define '_build_id_links none' package.spec
	mv made/*/*.rpm "$folder"
}

case $name in
'' | ? | [!a-z0-9]* | *[!a-z0-9+.-]*) fail "a name has only a-z, 0-9, '+', '.' and '-'" ;;
esac
case $version in
'' | [!0-9]* | *[!A-Za-z0-9+.~-]*) fail "the version '$version' must start with a digit, and have only letters, digits, '+', '.', '~' and '-'" ;;
esac
: "${MAINTAINER:=$(id -un) <$(id -un)@$(uname -n)>}" "${LICENSE:=Unspecified}"
control=$(realpath "$control")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"make_$format"
