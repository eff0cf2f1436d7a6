# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# What the scripts in this folder share. Sourcing it moves to the top of the checkout.

[ -z "${LVWC_BUILD_DIR:-}" ] || LVWC_BUILD_DIR=$(realpath -m "$LVWC_BUILD_DIR")
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
top=$PWD
# Autoconf allows no second build of sources that were configured in place.
[ -n "${LVWC_BUILD_DIR:-}" ] || [ ! -e config.status ] || export LVWC_BUILD_DIR=$top
export LVWC_CACHE_DIR=${LVWC_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/lvwc}
export PYTHONPATH=$top/test
export PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '\n== %s\n' "$*"
}

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# Debian's own, which sees Debian's Python packages whatever else is in PATH.
python() {
	/usr/bin/python3 "$@"
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

packages_in() {
	sed 's/#.*//; s/[[:space:]]//g; /^$/d' "$@" | sort -u
}

# install_packages LIST...: installs what the lists name and the machine lacks.
install_packages() {
	local missing
	command -v apt-get >/dev/null ||
		die "this needs apt. Debian's names for the packages are: $(packages_in "$@" | xargs)"
	mapfile -t missing < <(comm -23 \
		<(packages_in "$@") \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
	if [ ${#missing[@]} -gt 0 ] || [ -z "$(apt-get indextargets 'Identifier: Packages')" ]; then
		say "Updating apt's package lists"
		as_root apt-get -qq update
	fi
	[ ${#missing[@]} -gt 0 ] || return 0
	say "Installing: ${missing[*]}"
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -y -o Dpkg::Use-Pty=0 --no-install-recommends install "${missing[@]}" >/dev/null
}

# configure_in FOLDER [OPTION...]: does nothing if that folder is configured already.
configure_in() {
	local folder=$1
	shift
	[ ! -e "$folder/Makefile" ] || return 0
	say "Configuring in $folder"
	[ -x configure ] || autoreconf -fi 2>&1 | sed '/installing\|copying\|putting/d'
	mkdir -p "$folder"
	(cd "$folder" && "$top/configure" --quiet "$@")
}

# build_in FOLDER [OPTION...]: configures and builds; guests then install that build.
build_in() {
	configure_in "$@"
	say "Building in $1"
	make -s -C "$1" -j"$(nproc)"
	export LVWC_BUILD_DIR=$1
}
