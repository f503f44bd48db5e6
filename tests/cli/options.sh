#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Every option in the help is handled, and may be abbreviated.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

offered() { blksnoop "$1" --help | sed -n 's/^  \(-., \|    \)--\([a-z-]*\).*/\2/p' | tr '\n' ' '; }
# answer COMMAND OPTION: the complaint about a wrong value, or else about the unknown option after it.
answer() { exits 2 blksnoop "$1" "$2" --no-such-option 2>&1 | sed "s/'$2'/the option/"; }

echo "1 1.001 dd 5 R 8,0 0 8" | trace_of >t.txt
blksnoop iolatency --in t.txt 1 --st >out 2>err
same "--st is --stats, after an operand too" "$(audit requests)" 1
refuses "an ambiguous one is refused" 2 "unknown or ambiguous option '--sta'" blksnoop iosnoop --sta

for command in $(blksnoop --help | sed -n 's/^  \([a-z-]*\) .*/\1/p'); do
	answers=
	for option in $(blksnoop "$command" --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\) \([^ ]\?\).*/\2=\3/p' | sed 's/=$//'); do
		case $option in
		--help | --version) ;;
		*) answers="$answers$(answer "$command" "$option")" ;;
		esac
	done
	lacks "$command handles all that it offers" "$answers" "does not handle"
done

same "check offers only what it uses" "$(offered check)" "buffer-size help version "
has "but still takes --stats" "$(blksnoop check --stats --version)" "built with"
refuses "and explains --input" 2 "takes no --input" blksnoop check --input t.txt
ln -s "$BLKSNOOP" report
has "a link that is no alias is the program itself" "$(exits 0 ./report)" "Usage: blksnoop COMMAND"
