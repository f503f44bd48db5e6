#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Every option in the help is handled, and every abbreviation that was once unique keeps its meaning.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

offered() { blksnoop "$1" --help | sed -n 's/^  \(-., \|    \)--\([a-z-]*\).*/\2/p' | tr '\n' ' '; }
# answer COMMAND OPTION: the complaint about a wrong value, or else about the unknown option after it.
answer() { exits 2 blksnoop "$1" "$2" --no-such-option 2>&1 | sed "s/'$2'/the option/"; }

# abbreviations NAME...: prints "PREFIX NAME" for each prefix that only one of the names has.
abbreviations() {
	printf '%s\n' "$@" | awk '
		{ for (i = 1; i < length; i++) { count[substr($0, 1, i)]++; name[substr($0, 1, i)] = $0 } }
		END { for (prefix in count) if (count[prefix] == 1) print prefix, name[prefix] }' | sort
}

# The shortest is the one that a new option would take away. Flags are tried without a value.
while read -r command names; do
	short='' long=''
	# shellcheck disable=SC2086 # a list of names
	for pair in $(abbreviations $names input buffer-size stats help version | awk '!seen[$2]++ { print $1 ":" $2 }'); do
		case ${pair#*:} in
		help | version) continue ;;
		esac
		value=$(blksnoop "$command" --help | sed -n "s/^  \(-., \|    \)--${pair#*:} [^ ].*/=(/p")
		[ "$command$pair" != checki:input ] || value='=('
		short="$short$(answer "$command" "--${pair%:*}$value")"
		long="$long$(answer "$command" "--${pair#*:}$value")"
	done
	same "the first release's abbreviations for $command" "$short" "$long"
	lacks "all of which are known" "$short" "ambiguous option the option"
done <<'END'
iosnoop device iotype name pid queue start end min-latency json
iolatency device iotype queue timestamp microseconds
biosnoop disk min pattern queue timestamp
ioburst device bandwidth iops window count interval verbose pid milliseconds seconds microseconds nanoseconds humanized json
record output device force
report device iops bandwidth volume json html
check
END

echo "1 1.001 dd 5 R 8,0 0 8" | trace_of >t.txt
blksnoop iolatency --in t.txt 1 --s >out 2>err
same "--s is --stats, after an operand too" "$(audit requests)" 1
refuses "what was ambiguous stays so" 2 "unknown or ambiguous option '--sta'" blksnoop iosnoop --sta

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
