#!/bin/sh
# Says what this host lacks to build the given parts, and then fails. The Makefile calls it before
# it compiles, with its CC, CLANG, PKG_CONFIG and flags in the environment.
set -eu

# The name, the minimum version, the parts that need it, and its package on Debian and on el9.
# doc/building.md says what each version is needed for.
REQUIREMENTS='
clang         12    tracer                clang             clang
glibc         2.28  tracer,symgen,library libc6-dev         glibc-devel
linux-headers 5.9   tracer                linux-libc-dev    kernel-headers
libbpf        1.0   tracer                libbpf-dev        libbpf-devel
libelf        0.173 tracer,symgen         libelf-dev        elfutils-libelf-devel
libdw         0.183 symgen                libdw-dev         elfutils-devel
libdebuginfod 0.183 symgen                libdebuginfod-dev elfutils-debuginfod-client-devel
libarchive    3.3.3 symgen                libarchive-dev    libarchive-devel
libdeflate    1.0   symgen                libdeflate-dev    libdeflate-devel
yaml-0.1      0.1   tracer,symgen         libyaml-dev       libyaml-devel
libzstd       1.4.0 tracer,symgen,library libzstd-dev       libzstd-devel
cmocka        1.1   unit-tests            libcmocka-dev     libcmocka-devel'
MIN_GCC=7 MIN_CLANG=12

parts=$* problems='' has_old_library='' has_old_clang='' lacks_bpf=''

is_wanted() {
	for part in $parts; do
		case ,$1, in *,"$part",*) return 0 ;; esac
	done
	return 1
}

add_problem() {
	problems="$problems  $*
"
}

stop() {
	printf 'To build this (%s), the host lacks:\n%s' "$(echo "$parts" | sed 's/ /, /g')" "$problems"
	[ $# -eq 0 ] || printf '%s\n' "$@"
	exit 1
} >&2

# expand COMMAND HEADER TEXT prints TEXT as the preprocessor leaves it, without blanks.
# COMMAND is read as make reads a recipe.
expand() {
	printf '%s\nversion_is %s\n' "${2:+#include <$2>}" "$3" | eval "$1 -E -P -x c -" 2>/dev/null |
		sed -n 's/^version_is//p' | tr -d ' "' | grep -x '[0-9][0-9.]*'
}

version_of() {
	compiler="$CC $CPPFLAGS $CFLAGS"
	case $1 in
	clang) expand "$CLANG" '' __clang_major__ ;;
	glibc) expand "$compiler" features.h '__GLIBC__ . __GLIBC_MINOR__' ;;
	linux-headers)
		# Distributions backport to old headers, so look for a feature first.
		if expand "$compiler" linux/capability.h CAP_CHECKPOINT_RESTORE >/dev/null; then
			echo 5.9
		else
			code=$(expand "$compiler" linux/version.h LINUX_VERSION_CODE) &&
				echo "$((code >> 16)).$((code >> 8 & 255))"
		fi
		;;
	# Its older packages have no file for pkg-config.
	libdeflate)
		expand "$compiler $($PKG_CONFIG --cflags libdeflate 2>/dev/null)" libdeflate.h \
			LIBDEFLATE_VERSION_STRING
		;;
	*) $PKG_CONFIG --modversion "$1" 2>/dev/null ;;
	esac
}

# check NAME MINIMUM FOUND DEBIAN EL9
check() {
	if [ -z "$3" ]; then
		add_problem "$1 $2 or later: it is missing. Install $4 (on el9, $5)."
	elif ! printf '%s\n' "$2" "$3" | sort -VC; then
		add_problem "$1 $2 or later: it has $3."
	else
		return 0
	fi
	return 1
}

check_compiler() {
	if found=$(expand "$CC" '' __clang_major__); then
		check clang "$MIN_CLANG" "$found" clang clang
	else
		check gcc "$MIN_GCC" "$(expand "$CC" '' __GNUC__)" gcc gcc
	fi
}

check_each() {
	while read -r name minimum users debian el9; do
		is_wanted "$users" || continue
		found=$(version_of "$name") || found=
		check "$name" "$minimum" "$found" "$debian" "$el9" && continue
		case $name in clang | libbpf) lacks_bpf=1 ;; esac
		case $name in
		clang) has_old_clang=$found ;;
		lib* | yaml*) has_old_library=$has_old_library$found ;;
		esac
	done <<-END
		$REQUIREMENTS
	END
}

check_bpf_target() {
	eval "$CLANG -target bpf -S -o - -x c /dev/null" >/dev/null 2>&1 && return
	add_problem "a clang that compiles for BPF: '$CLANG' does not."
	lacks_bpf=1
}

check_static_libraries() {
	program=$(mktemp)
	trap 'rm -f "$program"' EXIT
	output=$(echo 'int main(void) { return 0; }' |
		eval "$CC $CFLAGS $LDFLAGS -static -o \"\$program\" -x c - $STATIC_LIBRARIES" 2>&1) && return
	add_problem "static libraries, for its compiler's architecture. The linker says:"
	add_problem "  $(echo "$output" | sed '2,$s/^/    /')"
	stop "Debian's and Ubuntu's -dev packages have them. A static tracer that is built there runs anywhere."
}

check_compiler || stop "CC names the compiler, and is now '$CC'."
if ! $PKG_CONFIG --version >/dev/null 2>&1; then
	add_problem "$PKG_CONFIG: it is missing. Install pkg-config (on el9, pkgconf-pkg-config)."
	stop
fi
check_each
[ -n "$problems" ] || ! is_wanted tracer || check_bpf_target
if [ -n "$problems" ]; then
	set --
	[ -z "$has_old_clang" ] || set -- "Install a newer clang, and name it, as in CLANG=clang-14."
	[ -z "$has_old_library" ] || set -- "$@" \
		"Build the newer library in a folder of your own, and name its pkgconfig folder in PKG_CONFIG_PATH."
	[ -z "$lacks_bpf" ] || set -- "$@" \
		"The tracer that 'make static' gives on another host runs here too." \
		"'make symgen library' needs neither libbpf nor clang."
	stop "$@"
fi
! is_wanted static || check_static_libraries
