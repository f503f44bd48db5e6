# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What run and release share. One failure hides no other: every part runs to its end.

set -u
cd "$(dirname "$0")/.." || exit
rm -rf build/ci
began=$(date +%s)

# A shell's background jobs ignore Ctrl-C.
trap 'kill 0' INT

in_turn() {
	for part; do .ci/part "$part"; done
}

all_passed() {
	awk '$3 { exit 1 }' build/ci/*.result
}

# Shows why parts failed and what each cost, and exits.
conclude() {
	cat build/ci/*.result | while read -r part _ failed _; do
		[ "$failed" -gt 0 ] || continue
		printf '\n== %s failed; all of its output is in build/ci/%s.log\n' "$part" "$part"
		grep -av '^\(ok - \|PASS: \|  CC\)' "build/ci/$part.log" | tail -n 200
	done
	cat build/ci/*.result | awk -v wall=$(($(date +%s) - began)) '
		BEGIN { printf "\n%-16s %7s %7s %7s %7s\n", "part", "passed", "failed", "wall s", "CPU s" }
		{ printf "%-16s %7d %7d %7d %7d\n", $1, $2, $3, $4, $5; passed += $2; failed += $3; cpu += $5 }
		END {
			printf "%-16s %7d %7d %7d %7d\n\n", "all", passed, failed, wall, cpu
			printf "%d passed, %d failed\n", passed, failed
			exit failed > 0
		}'
	exit
}
