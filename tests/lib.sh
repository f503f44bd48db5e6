# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What the shell tests share, in guests too. A test runs in a scratch directory, prints a line for
# each check, and fails if any did.
#
# Every check also asserts exit statuses. "blksnoop" is a function here, which notes a failure even
# inside $(...) or a pipe. That fails the next check, and all others until a run succeeds. Put
# "exits STATUS" before a run that should fail, or that goes through another program. In the
# background use "$BLKSNOOP", so that $! is the program itself, and collect it with "exits 0 wait".

set -u
export LC_ALL=C TZ=UTC
BLKSNOOP=$(command -v blksnoop)
# The verdicts are kept in files, which outlive a subshell.
ledger=$(mktemp -d)
scratch=$(mktemp -d)
cd "$scratch" || exit 99

clean_up() { :; }

finish() {
	code=$?
	[ ! -s "$ledger/faults" ] || flunk "what ran after the last check"
	[ -e "$ledger/passed" ] || [ "$code" -eq 77 ] || code=1
	[ ! -e "$ledger/failed" ] || code=1
	clean_up
	cd / && rm -rf "$scratch" "$ledger"
	case $code in 0 | 77) exit "$code" ;; *) exit 1 ;; esac
}
trap finish EXIT
trap 'exit 99' INT TERM

# fault TEXT: the next check fails, for this reason.
fault() {
	printf '%s\n' "$1" >>"$ledger/faults"
}

# ended WHAT STATUS EXPECTED_STATUS
ended() {
	if [ "$2" -eq "$3" ]; then
		: >"$ledger/last_run_failed"
	else
		fault "$1: exit status $2, expected $3"
		echo "it rests on a run that failed: $1" >"$ledger/last_run_failed"
	fi
}

blksnoop() {
	"$BLKSNOOP" "$@"
	set -- "$?" "blksnoop $*"
	ended "$2" "$1" "${expected_status:-0}"
	return "$1"
}

# exits STATUS COMMAND...: runs it, expecting that status. The real one is left in $status.
exits() {
	expected_status=$1
	shift
	"$@"
	status=$?
	ended "$*" "$status" "$expected_status"
	unset expected_status
}

pass() {
	if [ -s "$ledger/faults" ] || [ -s "$ledger/last_run_failed" ]; then
		flunk "$1" "$(cat "$ledger/last_run_failed" 2>/dev/null)"
	else
		: >"$ledger/passed"
		printf 'ok - %s\n' "$1"
	fi
}

# flunk NAME DETAIL...
flunk() {
	: >"$ledger/failed"
	printf 'not ok - %s\n' "$1"
	shift
	{ cat "$ledger/faults" 2>/dev/null; printf '%s\n' "$@"; } | head -n 60 | sed 's/^/# /'
	: >"$ledger/faults"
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
	"$BLKSNOOP" --version | grep -qw "$1"
}

# stated TEXT: nothing equals nothing, so a check against a blank would pass on no output at all.
stated() {
	case $1 in
	*[![:space:]]*) ;;
	*) fault "this check compares with nothing: state a result" ;;
	esac
}

# same NAME GOT EXPECTED
same() {
	stated "$3"
	if [ "$2" = "$3" ]; then pass "$1"; else flunk "$1" "got:" "$2" "expected:" "$3"; fi
}

# has NAME TEXT PART
has() {
	stated "$3"
	case $2 in
	*"$3"*) pass "$1" ;;
	*) flunk "$1" "got:" "$2" "expected it to contain:" "$3" ;;
	esac
}

# lacks NAME TEXT PART: there is some text, and the part is not in it.
lacks() {
	stated "$2"
	case $2 in
	*"$3"*) flunk "$1" "got:" "$2" "expected it not to contain:" "$3" ;;
	*) pass "$1" ;;
	esac
}

# between NAME VALUE LEAST MOST: each is one number.
between() {
	if awk 'BEGIN {
		for (i = 1; i <= 3; i++) if (ARGV[i] !~ /^ *-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$/) exit 1
		exit !(ARGV[1] + 0 >= ARGV[2] + 0 && ARGV[1] + 0 <= ARGV[3] + 0) }' "$2" "$3" "$4"; then
		pass "$1"
	else
		flunk "$1" "got '$2', expected $3 to $4"
	fi
}

# fits NAME TEXT COLUMNS: there is some text, and no line of it is wider.
fits() {
	between "$1" "$(printf '%s\n' "$2" | awk 'length > most { most = length } END { print most + 0 }')" 1 "$3"
}

# prints NAME COMMAND... <EXPECTED: the command succeeds, with that output. Its stderr is in "err".
prints() {
	title=$1 expected=$(cat)
	shift
	got=$(exits 0 "$@" 2>err </dev/null)
	[ ! -s "$ledger/faults" ] || fault "$(cat err)"
	same "$title" "$got" "$expected"
}

# refuses NAME STATUS REASON COMMAND...: it fails with one line that gives the reason.
refuses() {
	title=$1 want=$2 reason=$3
	shift 3
	exits "$want" "$@" >out 2>err
	[ "$(wc -l <err)" -eq 1 ] || fault "expected one line on stderr, and got: $(cat err)"
	has "$title" "$(cat err)" "$reason"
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
