# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What the shell tests share, in guests too. A test runs in a scratch directory, prints a line for
# each check, and fails if any did.

set -u
export LC_ALL=C TZ=UTC
checks=0 failures=0
scratch=$(mktemp -d)
cd "$scratch" || exit 99

clean_up() { :; }

finish() {
	code=$?
	clean_up
	cd / && rm -rf "$scratch"
	[ "$code" -ne 77 ] || exit 77
	[ "$failures" -eq 0 ] && [ "$checks" -gt 0 ] && [ "$code" -eq 0 ] || exit 1
}
trap finish EXIT
trap 'exit 99' INT TERM

pass() {
	checks=$((checks + 1))
	echo "ok - $1"
}

# flunk NAME DETAIL...
flunk() {
	checks=$((checks + 1)) failures=$((failures + 1))
	echo "not ok - $1"
	shift
	printf '%s\n' "$@" | head -n 60 | sed 's/^/# /'
}

# With BLKSNOOP_NO_SKIP set, as in CI, what cannot run has failed.
skip() {
	[ -z "${BLKSNOOP_NO_SKIP:-}" ] || {
		flunk "cannot run" "$1"
		exit 1
	}
	echo "skipped: $1"
	exit 77
}

need() {
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

built_with() {
	blksnoop --version | grep -qw "$1"
}

# same NAME GOT EXPECTED
same() {
	if [ "$2" = "$3" ]; then pass "$1"; else flunk "$1" "got:" "$2" "expected:" "$3"; fi
}

# has NAME TEXT PART
has() {
	case $2 in
	*"$3"*) pass "$1" ;;
	*) flunk "$1" "got:" "$2" "expected it to contain:" "$3" ;;
	esac
}

# between NAME VALUE LEAST MOST
between() {
	if awk -v x="$2" -v a="$3" -v b="$4" 'BEGIN { exit !(x ~ /[0-9]/ && x + 0 >= a && x + 0 <= b) }'; then
		pass "$1"
	else
		flunk "$1" "got '$2', expected $3 to $4"
	fi
}

# prints NAME COMMAND... <EXPECTED: the command succeeds, with that output. Its stderr is in "err".
prints() {
	title=$1 expected=$(cat)
	shift
	got=$("$@" 2>err </dev/null) || got="exit status $?: $(cat err)"
	same "$title" "$got" "$expected"
}

# refuses NAME STATUS REASON COMMAND...: it fails with one line that gives the reason.
refuses() {
	title=$1 want=$2 reason=$3
	shift 3
	"$@" >out 2>err
	status=$?
	if [ "$status" -eq "$want" ] && [ "$(wc -l <err)" -eq 1 ]; then
		has "$title" "$(cat err)" "$reason"
	else
		flunk "$title" "exit status $status, expected $want and one line" "$(cat err)"
	fi
}

# audit NAME: that count from the audit line in "err".
audit() {
	sed -n "s/.* $1=\([0-9]*\).*/\1/p" err
}

# Turns lines of "START END COMM PID TYPE DEV SECTOR SECTORS" into trace text.
trace_of() {
	awk '{
		printf "%.6f %s-%d [000] .... %.6f: block_rq_issue: %s %s %d () %d + %d [%s]\n",
			$1, $3, $4, $1, $6, $5, $8 * 512, $7, $8, $3
		printf "%.6f <idle>-0 [001] .... %.6f: block_rq_complete: %s %s () %d + %d [0]\n",
			$2, $2, $6, $5, $7, $8
	}' | sort -s -n -k1,1 | cut -d' ' -f2-
}
