#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The options and exact output of iosnoop, iolatency, biosnoop and report, and wrong usage.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
need jq

trace_of >t.txt <<'END'
10.0 10.0005 reader 11 R 8,0 0 8
10.1 10.1030 reader 11 R 8,0 8 8
10.2 10.2010 writer 12 WS 8,16 64 16
10.9 11.1000 trim 13 DS 8,0 1024 2048
END
sectors() { blksnoop iosnoop --input t.txt --json "$@" | jq .sector | xargs; }
same "-d" "$(sectors -d 8:16)" 64
same "-i" "$(sectors -i '*S')" "64 1024"
same "-p" "$(sectors -p 11)" "0 8"
same "-n" "$(sectors -n '^(w|t)ri')" "64 1024"
same "--min-latency" "$(sectors --min-latency 3)" "8 1024"
same "a duration" "$(sectors 0.15)" "0 8"
prints "--json" blksnoop iosnoop --json -p 12 --input t.txt <<'END'
{"start_s":10.200000,"end_s":10.201000,"comm":"writer","pid":12,"type":"WS","op":"write","dev":"8,16","sector":64,"bytes":8192,"latency_us":1000,"error":0}
END
blksnoop iosnoop --stats --input t.txt >out 2>err
same "--stats" "$(cat err)" "blksnoop: requests=4 lost_events=0 unmatched=0 in_flight=0 requeues=0 errors=0"

prints "iolatency" blksnoop iolatency -T --input t.txt 1 1 <<'END'

00:00:01:
  >=(ms) .. <(ms)   : I/O      |Distribution                          |
       0 -> 1       : 1        |######################################|
       1 -> 2       : 1        |######################################|
       2 -> 4       : 1        |######################################|
END
has "a request counts where it completes" "$(blksnoop iolatency --input t.txt | tail -n 1)" "128 -> 256     : 1 "
has "--microseconds" "$(blksnoop iolatency --microseconds -i R --input t.txt)" "256 -> 512     : 1 "

prints "biosnoop" blksnoop biosnoop --pattern -Q --min 1 --input t.txt <<'END'
TIME(s)     COMM           PID     DISK      T SECTOR     BYTES  P QUE(ms) LAT(ms)
0.000000    reader         11      8,0       R 8          4096   S    0.00    3.00
0.098000    writer         12      8,16      W 64         8192   R    0.00    1.00
0.997000    trim           13      8,0       D 1024       1048576 R    0.00  200.00
END
refuses "-t without a wall clock" 1 "needs wall-clock time" blksnoop biosnoop -t --input t.txt

for name in iosnoop iosnoop-perf iolatency biosnoop ioburst; do
	ln -s "$BLKSNOOP" "$name"
	same "as $name" "$(exits 0 "./$name" --input t.txt)" "$(blksnoop "${name%-perf}" --input t.txt)"
done

has "report on too little data" "$(blksnoop report --all --input t.txt)" "8,16 did too little I/O to judge"
awk 'BEGIN { for (i = 1; i <= 1000; i++)
	printf "%d %.5f %s 7 W 8,0 %d 8\n", i, i + i / 1e5, i % 4 ? "kworker/u8:1" : "db", 8 * i }' |
	trace_of >ramp.txt
same "report's keys, percentiles and owners" "$(blksnoop report --json --input ramp.txt | jq -c '[.version,
	(.devices[0] | (.ops | keys), (.ops.write | (.p50_us / 5000, .p99_us / 9900, .p999_us / 9990 | . * 50 | round),
	.max_us, .sequential_share), (.owners | map([.comm, .count])), .ceiling.kind, .stalls, .stuck)]')" \
	'[1,["discard","flush","other","read","write"],50,50,50,10000,0.999,[["writeback",750],["db",250]],"none",[],[]]'
sed '$d' t.txt >stuck.txt && echo "20 20.1 dd 1 R 8,16 0 8" | trace_of >>stuck.txt
same "a stuck request" "$(blksnoop report --json --input stuck.txt | jq -c '.devices[0].stuck')" \
	'[{"op":"discard","sector":1024,"bytes":1048576,"age_s":9.2,"comm":"trim","pid":13}]'

printf '1 1.2 \033[2J 1 R 8,0 0 8\n2 2.3 =cmd|a 2 R 8,0 0 8\n3 3.4 <script> 3 R 8,0 0 8\n4 4.5 \377"\\ 4 R 8,0 0 8\n' |
	trace_of >names.txt
for command in iosnoop "iosnoop --json" biosnoop "ioburst -vv -m" "ioburst -vv --json" "report --all" "report --json"; do
	# shellcheck disable=SC2086 # a command and its options
	blksnoop $command --input names.txt >out
	same "$command prints only plain text" "$(tr -d '\n -~' <out | wc -c) $(grep -c script out | sed 's/^[1-9].*/some/')" "0 some"
done
blksnoop report --input names.txt >out
same "and so does the short report" "$(tr -d '\n -~' <out | wc -c) $(grep -cE 'x1b|xff' out | sed 's/^[1-9].*/some/')" "0 some"
same "JSON keeps the names" "$(blksnoop iosnoop --json --input names.txt | jq -c .comm | tr -d '\n')" \
	'"\u001b[2J""=cmd|a""<script>""\\xff\"\\"'
blksnoop report --html page.html --input names.txt >out
same "the page has charts, and no script or link" "$(grep -c '<svg' page.html) $(grep -cE '<script|http|src=|href=' page.html)" "5 0"
has "its ticks are round times of day" "$(blksnoop report --html - --input "$TESTS_DIR/data/captures/v1.blk")" ">09:47:18.0<"
has "CSV defuses a formula" "$(blksnoop iosnoop-cli --data names.txt csv --output -)" ",'=cmd|a,"

fits "the list of commands fits 80 columns" "$(blksnoop)" 80
has "and opens with report" "$(blksnoop | grep -A 1 '^Commands:')" "  report "
for command in iosnoop iolatency biosnoop ioburst iosnoop-cli record report top watch compare export check; do
	has "$command is listed" "$(blksnoop)" "  $command "
	blksnoop "$command" --help >help
	has "the page that $command's help names is in the overview" "$(sed 's/\\-/-/g' "$TESTS_DIR/../man/blksnoop.8")" \
		".BR $(grep -o "blksnoop-$command(8)" help | sed -n "1s/(8)//p") (8)"
	has "$command --help" "$(cat help)" "Examples:"
	fits "$command --help fits 80 columns" "$(cat help)" 80
	[ "$command" != iosnoop-cli ] || { blksnoop "$command" csv -h && blksnoop "$command" plot -h; } >>help
	sed 's/\\-/-/g' "$TESTS_DIR/../man/blksnoop-$command.8" "$TESTS_DIR/../man/blksnoop.8" >manual
	grep -o -- '--[a-z][a-z-]*' help | sort -u >options
	same "$command's options are in the manual" \
		"$(while read -r option; do grep -o -m 1 -- "$option" manual | uniq; done <options)" "$(cat options)"
done
if command -v bash >/dev/null; then
	completed() {
		# shellcheck disable=SC2016 # for bash
		bash -c '. "$0"; COMP_WORDS=(blksnoop "$@"); COMP_CWORD=$#; _blksnoop; echo "${COMPREPLY[@]}"' \
			"$TESTS_DIR/../build-aux/completion.bash" "$@"
	}
	same "completion" "$(completed report --vo) $(completed report --a) $(completed top --by w)" "--volume --all waiter"
fi
refuses "an unknown command" 2 "unknown command 'bottom'" blksnoop bottom
refuses "an unknown option" 2 "option '-x'" blksnoop iosnoop -x
refuses "a missing value" 2 "-d needs a value" blksnoop iosnoop -d
refuses "a bad number" 2 "-p must be a whole number" blksnoop iosnoop -p 12x
refuses "a bad duration" 2 "positive number of seconds, not 'soon'" blksnoop report soon
refuses "a file without --input" 2 "give --input t.txt" blksnoop report t.txt
has "a device that the file lacks" "$(blksnoop report -d 9,9 --input t.txt 2>&1)" "only on other devices"
blksnoop record -d 8,0 -o one.blk --input t.txt
has "a device that was not recorded" "$(blksnoop report -d 8,16 --input one.blk 2>&1)" "8,16 was not among"
refuses "a bad regex" 2 "not an extended regular expression" blksnoop iosnoop -n '('
refuses "a filter in a glob" 2 "capital letters and wildcards" blksnoop iosnoop -i 'R" || dev'
refuses "two units" 2 "only one of" blksnoop ioburst -m -u
refuses "an empty list of PIDs" 2 "no process ID" blksnoop ioburst -p ''
refuses "record without a file" 2 "-o FILE" blksnoop record 1
refuses "a capture over its input" 1 "is the input file" blksnoop record --force -o t.txt --input t.txt
refuses "a full disk" 1 "No space left" sh -c 'blksnoop iosnoop --input t.txt >/dev/full'
