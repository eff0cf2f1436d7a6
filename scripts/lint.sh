# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# The linters of scripts/check. Each takes the files of its kind.

RUFF_VERSION=0.17.8

project_files() {
	if [ -e .git ]; then
		git ls-files --cached --others --exclude-standard
	else
		find . \( -path './build*' -o -name autom4te.cache -o -name m4 -o -name configure \) \
			-prune -o -type f -printf '%P\n'
	fi
}

kind_of() {
	case $1 in
	*.c | *.h) echo c ;;
	*.py | scripts/check-structure) echo python ;;
	man/*.[1-8] | man/*.[1-8].in) echo man ;;
	*.sh | *.bash) echo shell ;;
	ansible/*.yml | ansible/*.yaml) echo ansible ;;
	*) if head -n 1 "$1" | grep -qaE '^#!.*[/ ](ba)?sh\b|^# shellcheck'; then echo shell; fi ;;
	esac
}

compiler_flags() {
	# shellcheck disable=SC2016 # make expands these
	make -s -C "$1" --no-print-directory compiler-flags --eval 'compiler-flags: ; @printf "%s\n" \
		$(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) -std=c11'
}

lint_c() {
	local flags failed=0 folder=${LVWC_BUILD_DIR:-$PWD/build} top=$PWD
	clang-format --dry-run -Werror "$@" || failed=1
	configure_in "$folder" || return
	mapfile -t flags < <(compiler_flags "$folder")
	printf '%s\n' "${@/#/$top/}" | sed -n '/\.c$/p' |
		(cd "$folder" && xargs -r -P "$(nproc)" -I{} nice clang-tidy --quiet {} -- \
			"${flags[@]}" -I"$top/tools" -I"$top/test" -I"$top/test/unit" 2>&1) |
		sed '/ warnings\? generated\.$/d' || failed=1
	return $failed
}

ruff() {
	local venv=$LVWC_CACHE_DIR/ruff-$RUFF_VERSION
	mkdir -p "$LVWC_CACHE_DIR"
	(
		flock 9
		[ ! -x "$venv/bin/ruff" ] || exit 0
		say "Installing from PyPI, in $venv: ruff $RUFF_VERSION"
		python -m venv "$venv" && "$venv/bin/pip" -q install "ruff==$RUFF_VERSION"
	) 9>"$venv.lock" && "$venv/bin/ruff" "$@"
}

lint_python() {
	local file failed=0 sources=()
	ruff format -q --diff "$@" || failed=1
	ruff check -q "$@" || failed=1
	for file; do
		case ${file##*/} in
		test_*.py | conftest.py) ;;
		*) sources+=("$file") ;;
		esac
	done
	[ ${#sources[@]} = 0 ] || python -m mypy --no-error-summary "${sources[@]}" || failed=1
	return $failed
}

lint_shell() {
	shellcheck --external-sources "$@"
}

lint_man() {
	# Style messages depend on which other manuals the machine has.
	mandoc -Tlint -Wwarning "$@"
}

# Newer versions leave files in the folder that they check, so this checks a copy.
lint_ansible() {
	local copy failed=0
	copy=$(mktemp -d)
	cp -a ansible/. "$copy"
	(cd "$copy" && LC_ALL=C.UTF-8 ansible-lint -q --offline --profile production) || failed=1
	rm -rf "$copy"
	return $failed
}

# lint [FILE...]: by default every file. Runs all linters even if one fails.
lint() {
	local file kind failed=0 files=("$@")
	local -A by_kind=()
	[ $# -gt 0 ] || mapfile -t files < <(project_files)
	for file in "${files[@]}"; do
		[ -f "$file" ] || continue
		kind=$(kind_of "$file")
		[ -z "$kind" ] || by_kind[$kind]+=$file$'\n'
	done
	for kind in shell python man ansible c; do
		[ -n "${by_kind[$kind]:-}" ] || continue
		mapfile -t files < <(printf %s "${by_kind[$kind]}")
		echo "lint: $kind (${#files[@]} files)"
		"lint_$kind" "${files[@]}" || failed=1
	done
	return $failed
}
