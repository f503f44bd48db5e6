#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A run that is cut short keeps the earlier output, and leaves no other file.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

# More than a pipe holds, so the reader is under way once this is written.
awk 'BEGIN { for (i = 1; i <= 2000; i++) print i, i + 0.001, "dd 7 R 8,0", 8 * i, 8 }' | trace_of >trace
mkfifo pipe
mkdir results

# signalled SIGNAL STATUS ARGUMENT...: the signal comes while the input is still open.
signalled() {
	signal=$1 want=$2
	shift 2
	"$BLKSNOOP" "$@" <pipe >out 2>err &
	reader=$!
	exec 3>pipe
	cat trace >&3
	kill -"$signal" "$reader"
	exec 3>&-
	exits "$want" wait "$reader"
}

for command in "iosnoop-cli --data - csv --output" "iosnoop-cli --data - plot --fig-output" \
	"report --input - --html" "record --input - --force -o"; do
	echo earlier >results/a.svg
	# shellcheck disable=SC2086 # a list
	signalled TERM 1 $command results/a.svg
	same "SIGTERM: $command" "$(ls results) $(cat results/a.svg err)" "a.svg earlier
blksnoop: interrupted before the end of standard input; nothing was written"
done

signalled KILL 137 report --input - --html results/a.html
blksnoop report --input trace --html results/b.html >out
same "a killed run leaves no file" "$(echo results/*)" "results/a.svg results/b.html"

signalled INT 0 iosnoop-cli --data - csv --output results/a.svg
same "Ctrl-C on a pipeline gives its result" "$(wc -l <results/a.svg)" 2001
signalled TERM 0 report --input -
has "a report says that it was cut short" "$(cat err)" "covers only the start of standard input"

# The picture is larger than a pipe holds, so the drawing waits for us.
mkfifo slow.svg
awk 'BEGIN { for (i = 1; i <= 9000; i++) print i, i + 0.001 * (1 + i % 97), "dd 7 R 8,0", 8 * i, 8 }' |
	trace_of >wide
"$BLKSNOOP" iosnoop-cli --data wide plot --y-interval 1 --x-interval 50 --fig-output slow.svg 2>err &
drawer=$!
# shellcheck disable=SC2016 # for the inner shell
timeout 5 sh -c 'exec <slow.svg; head -c 1 && kill "$1" && cat' sh "$drawer" >out
exits 1 wait "$drawer"
has "SIGTERM while a plot is drawn" "$(cat err)" "interrupted"
