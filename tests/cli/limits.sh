#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Options and inputs that would give a useless answer, or an enormous one.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

printf '%s\n' "1 1.001 dd 7 R 8,0 8 8" "601 601.001 dd 7 R 8,0 8 8" "87001 87001.001 fio 8 R 8,0 8 8" |
	trace_of >idle
# Ten minutes, the intervals of the last two requests, and the idle one before the last.
same "iolatency prints ten idle minutes, but not a day" \
	"$(blksnoop iolatency --input idle 2>err | grep -c Distribution)" 603
has "and says so" "$(cat err)" "leaving out 86398 intervals"
same "ioburst too" "$(blksnoop ioburst --input idle 2>err | grep -c MaxConcur)" 603

for pattern in '(((a{99}){99}){99}){99}' 'a{99}{99}{99}{99}' '((((((((a+)+)+)+)+)+)+)+)+'; do
	refuses "-n $pattern" 2 "too many repeats" blksnoop iosnoop --input idle -n "$pattern"
done
same "-n with a few repeats" "$(blksnoop iosnoop --input idle -n '^(d|[{*]){1,2}x*$' | grep -c '^dd')" 2
for pattern in '^d{1,255}$' '^(k[0-9]{1,3}:[0-9]{1,2}|j[a-z]{2,4}[0-9]{0,2}-[0-9]{1,2}|dd)$' '^(a)?(b)?(c)*(d)+(e)?(f)?(g)?(h)?$' \
	'\<a\>|\<b\>|\<c\>|\<dd\>' '^(.*)*$' "$(seq -f 'a-long-name-%g' -s '|' 500)|dd"; do
	same "-n $(printf %.40s "$pattern")" "$(blksnoop iosnoop --input idle -n "$pattern" | grep -c '^dd')" 2
done
