#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# top's full screen, driven through tmux over saved input.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"
# shellcheck source=tests/tracing.sh
. "$TESTS_DIR/tracing.sh"
# shellcheck source=tests/tmux.sh
. "$TESTS_DIR/tmux.sh"

# 2.5 s of three processes, one with a wide name and one with a harmful one; a stall in the second second.
awk 'BEGIN { for (i = 0; i < 250; i++) {
	print 1 + i / 100, 1.001 + i / 100 + (i == 150) * 0.3, "数据库", 7, "R", "8,0", i * 8, 8
	if (i % 10 == 0) print 1 + i / 100, 1.008 + i / 100, "writer", 9, "W", "8,16", i * 2048, 2048
	if (i % 50 == 0) print 1.009 + i / 100, 1.0095 + i / 100, "a\033[2Jb", 11, "R", "8,16", i * 8, 8 } }' |
	trace_of >trace.txt
same "the trace has three intervals" "$(blksnoop top --input trace.txt 2>err | grep -c '^+')" 3
# Each check below would wait a minute for a program that does not run.
[ ! -e "$ledger/failed" ] || exit 1
colours() { terminal capture-pane -ep | grep -cE '\[(3[0-7]|38;[0-9;]*)m'; }

open_terminal
launch "--input trace.txt"
shows "it starts at the first interval" '^\+1\.000 s  112 requests'
shows "a line for each device" '^8,0 +100 +400 KiB +1 ms +1 ms +0\.1 +▃$'
shows "a wide name takes two columns a character" '^数据库 {25}7 +89% +100 +400 KiB'
shows "a harmful one is escaped" '^a\\x1b\[2Jb +11 '
same "the largest load is first" "$(screen | sed -n '7s/ .*//p')" writer
press s
shows "s sorts" 'sort: iops'
same "by IOPS" "$(screen | sed -n '7s/ .*//p')" 数据库
press g
shows "g groups" '^cgroup +share'
shows "and says what is not known" '^cgroups are not in this trace'
press 4
shows "so does a digit" '^8,16 +11% +12 '
press h
shows "help" '^q +quit$'
press x n
shows "n steps, and the stall fits in 80 columns" '^8,0 .* stall 301 ms$'
same "in colour" "$(colours)" 1
terminal resize-window -x 140 -y 30
shows "a wider screen has a longer history" '^device .* depth {55}history  state$'
same "and its keys on the last line" "$(screen | sed -n '30s/  .*//p')" "q quit"
terminal resize-window -x 20 -y 3
shows "a tiny one has the title" '^\+2\.000 s  112 reques$'
terminal resize-window -x 80 -y 24
press C-z
gives_back "Ctrl-Z gives the terminal back" 148
press fg Enter
shows "and fg takes it again" 'stall 301 ms'
press p
shows "p plays to the end, which stays" 'END OF INPUT'
shows "with the last, partial interval" '^\+2\.491 s'
press q
gives_back "q" 0

launch "--input - <trace.txt" "NO_COLOR=1 LC_ALL=C"
press n
shows "keys work with the trace on standard input" 'stall 301 ms'
same "NO_COLOR" "$(colours)" 0
shows "outside UTF-8, all is ASCII and in line" '^\?{6} {25}7 '
press C-c
gives_back "Ctrl-C" 0

mkfifo pipe
exec 3<>pipe
cat trace.txt >&3 &
launch "--input pipe"
wait $!
press p
shows "from a pipe, it shows what has come" '^\+2\.000 s'
press C-z
gives_back "Ctrl-Z while the pipe is silent" 148
exec 3>&-
press fg Enter
shows "the rest follows its end" 'END OF INPUT'
press q
gives_back "q after that" 0

for ending in TERM:0 HUP:0 USR2:140; do
	launch "--input trace.txt"
	kill -"${ending%:*}" "$(cat pid)"
	gives_back "SIG${ending%:*}" "${ending#*:}"
done

sed '3i CPU:0 [LOST 50 EVENTS]' trace.txt >lost.txt
launch "--input lost.txt"
press p
shows "a warning goes to the status line" '^warning: 50 events lost so far'
press q
gives_back "after a warning" 0
shows "it is printed at the end" '^blksnoop: warning: 50 events lost so far'

launch "--input $TESTS_DIR/data/faults/same_name.blk"
press n n n 5
shows "waiters, apart by their PIDs" '^postgres +905 +801 ms +801 ms +99% scheduler$'
shows "have no order to choose" 'group: waiter  n next'
shows "the diagnosis is at the bottom" '^\* postgres \(pid 905\) waited 801 ms'
same "and ends above the status line" "$(screen | sed -n '22s/.*\(.\)$/\1/p')" .
terminal resize-window -x 50 -y 30
shows "a narrow screen has it in narrow lines" '^\* postgres \(pid 905\) waited 801 ms for a read on$'
terminal resize-window -x 50 -y 12
shows "and a short one says that there is more" '^  \.\.\. \(the window is too small'
terminal resize-window -x 80 -y 24
press q
gives_back "q from the waiters" 0

launch "--input trace.txt 1 1" TERM=dumb
shows "a dumb terminal gets plain tables" '^writer +9 '
