#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# iosnoop-cli: CSV, and heat maps as far as their text shows them.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
cp "$TESTS_DIR/data/logs/iosnoop-ts.log" in.log

cli() { blksnoop iosnoop-cli --data in.log "$@"; }
csv() { cli "$@" csv --dialect unix --output -; }
pids() { csv --columns PID "$@" | sed 1d | cut -d, -f2 | xargs; }

prints "every column" csv --basedate 20231231235959 <<'END'
STARTs,ENDs,COMM,PID,TYPE,DEV,BLOCK,BYTES,LATms,STARTs_DIFF,STARTs_LOCAL_TIME
7001.5,7001.5084,jbd2/sdb1-8,311,WS,"8,16",1050624,16384,8.4,0,2023-12-31 23:59:59
7001.499,7001.511,Web Worker 2,9021,R,"8,16",88,4096,12.0,-0.001,2023-12-31 23:59:58.999000
7002.750125,7002.750455,<idle>,0,RA,"259,0",2048,131072,0.33,1.250125,2024-01-01 00:00:00.250125
7004.0,7004.003,kworker/0:1H,77,FF,"8,16",0,0,3.0,2.5,2024-01-01 00:00:01.500000
7004.5,7004.6205,"a,""b",1234567,WS,"8,16",123456789012345,1048576,120.5,3.0,2024-01-01 00:00:02
END
same "columns in any order and case" "$(csv --columns latms Comm | sed 2q | xargs)" "STARTs,LATms,COMM 7001.5,8.4,jbd2/sdb1-8"
refuses "an unknown column" 2 "unknown column 'SIZE'" csv --columns SIZE
same "commands by substring" "$(pids --io-c ork idle)" "9021 0 77"
same "types exactly, just before the subcommand" "$(pids --io-types R WS)" "311 9021 1234567"
same "PIDs exactly" "$(pids --io-pids=77)" 77
same "a device" "$(pids --io-device 259,0)" 0
same "bounds are inclusive" "$(pids --since 1.250125 --until 2.5)" "0 77"
same "a negative bound" "$(pids --since -0.001 --until -0.001)" 9021
same "no match gives a header" "$(csv --io-pids 5 --columns PID)" "STARTs,PID"
same "excel-tab" "$(cli --columns DEV csv --dialect excel-tab --output - | sed 2q | tr '\t\r\n' TRN)" "STARTsTDEVRN7001.5T8,16RN"
same "a log without times" "$(blksnoop iosnoop-cli --data "$TESTS_DIR/data/logs/iosnoop-wide.log" csv --output - | tr -d '\r' | sed 2q)" \
	'COMM,PID,TYPE,DEV,BLOCK,BYTES,LATms
sixteen-wide-nam,640,W,"202,1",4096,8192,1.25'
cli csv
same "the default file, with CRLF" "$(tr -cd '\r' <iosnoop.csv | wc -c)" 6
ln in.log alias.log
refuses "the input is never overwritten" 1 "is the input file" cli csv --output alias.log
before=$(cksum <iosnoop.csv)
cat in.log "$TESTS_DIR/data/logs/iosnoop-wide.log" >mixed.log
refuses "a run that fails half-way" 1 "mixed.log:15:" blksnoop iosnoop-cli --data mixed.log csv
same "leaves the earlier output whole" "$(cksum <iosnoop.csv) $(echo iosnoop.csv*)" "$before iosnoop.csv"
refuses "an ambiguous prefix" 2 "could be --io-commands" csv --io 1
refuses "a bad date" 2 "yyyymmddHHMISS" csv --basedate 20230631000000

awk 'BEGIN { for (i = 0; i < 60000; i++) { s = 50 + i / 1000; ms = i == 31234 ? 55 : i % 2 ? 0.08 : 0.3
	printf "%.6f %.6f dd 1 R 8,0 %d 4096 %.2f\n", s, s + ms / 1000, i, ms } }' | { sed -n 3p alias.log && cat; } >fast.log
mv fast.log in.log

svg() { cli plot --fig-output out.svg "$@" && cat out.svg; }
cells() { sed -n 's/.*<title>\(.*\)<\/title>.*/\1/p'; }
labels() { sed -n 's/^<text[^>]*>\(.*\)<\/text>/\1/p' | tr '\n' '|'; }

svg | cells >tips
same "the outlier and both modes have their own rows" "$(cut -d, -f2 tips | sort -u | tr '\n' '|')" \
	" 300 µs to 400 µs| 50 ms to 60 ms| 80 µs to 100 µs|"
same "every request is in a cell" "$(awk '{ n += $1 } END { print n }' tips)" 60000
has "the outlier's tooltip" "$(cat tips)" "1 request, 50 ms to 60 ms, started 31 s to 32 s"
has "round ticks with units" "$(labels <out.svg)" "|10 ms|20 ms|50 ms|100 ms|0 s|10 s|20 s|"
has "a labelled colour bar" "$(labels <out.svg)" "Requests per cell"
has "a linear axis overflows" "$(svg --y-max 10 --y-interval 2 --x-interval 20 | cells)" "1 request, 10 ms or more, started 20 s to 40 s"
has "--x-max" "$(svg --x-max 100 | labels)" "|100 s|"
has "--since moves the axis" "$(cli --since 40 plot --fig-output out.svg && labels <out.svg)" "|40 s|42 s|"
has "--basedate" "$(cli --basedate 20240131235930 plot --fig-output out.svg && labels <out.svg)" "|00:00:00|"
has "--fig-size" "$(svg --fig-size 12,5)" 'width="1200" height="500"'
has "--colormap" "$(svg --colormap viridis_r | grep '>1 request')" '#fde725'
same "--square" "$(svg --square | grep -m 1 '<title>' | awk -F'"' '{ print ($6 - $8) ^ 2 <= 1 }')" 1
has "conditions" "$(svg --subplot-conditions 'LATms > 1' 'PID == 2' | labels)" "LATms &#62; 1: 1 request, slowest 55 ms"
has "an empty panel is labelled" "$(labels <out.svg)" "PID == 2: no requests match"
last_title() { svg --hspace "$1" --subplot-conditions 'PID == 2' | grep 'no requests' | cut -d'"' -f4; }
between "--hspace" "$(last_title 2)" "$(last_title 0.6 | awk '{ print $1 + 50 }')" 800
picture=$(COLUMNS=72 NO_COLOR=1 cli plot --backend terminal)
fits "the terminal picture fits" "$picture" 72
lacks "without colour" "$picture" "$(printf '\033')"
has "and shows the outlier" "$(cli plot --backend terminal | grep '50 ms' | tr -s ' ')" "50 ms + + "
refuses "an unknown colour map" 2 "there are Reds, Blues" cli plot --colormap red
refuses "a bad condition" 2 'column 6, "COMM <HERE>= 1"' cli plot --subplot-conditions 'COMM = 1'
refuses "too many bins" 1 "try --x-interval" cli plot --x-interval 0.000001 --fig-output out.svg
refuses "too many rows" 1 "try --y-interval" cli plot --y-interval 0.000001 --fig-output out.svg
refuses "an unknown ending" 2 ".png, .svg or .pdf" cli plot --fig-output out.gif

mkdir bin
printf '#!/bin/sh\nwc -c <"$''1" >opened\n' >bin/xdg-open && chmod +x bin/xdg-open
PATH=$PWD/bin:$PATH DISPLAY=:0 TMPDIR=$PWD cli plot --backend TkAgg
between "TkAgg opens a viewer" "$(cat opened)" 1000 10000000
if built_with cairo; then
	cli plot && cli plot --fig-output out.pdf
	same "PNG of 1024 by 800" "$(od -An -tu1 -j 16 -N 8 iosnoop.png | xargs)" "0 0 4 0 0 0 3 32"
	same "PDF" "$(head -c 4 out.pdf)" "%PDF"
else
	refuses "PNG without cairo" 1 "no cairo" cli plot
fi
