# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A shell in a terminal of 80 by 24, in a tmux server of the test's own. It needs lib.sh and tracing.sh.

need tmux
built_with ncurses || { echo "skipped: built without ncurses" && exit 77; }

# shellcheck disable=SC2154 # lib.sh sets it
terminal() { LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$scratch/tmux" "$@"; }
press() { terminal send-keys "$@"; }
screen() { terminal capture-pane -p; }
on_screen() { screen | grep -qE -- "$1"; }
terminal_says() { terminal display-message -p "$1"; }

open_terminal() {
	terminal new-session -d -x 80 -y 24 "env -u NO_COLOR PS1='\$ ' sh -i"
	press "stty -g >modes.before" Enter
	await test -s modes.before
}

close_terminal() {
	set -- "$?"
	terminal kill-server 2>/dev/null
	return "$1"
}
trap 'close_terminal; finish' EXIT

# shows NAME PATTERN: a line of the screen comes to match.
shows() {
	if await on_screen "$2"; then pass "$1"; else flunk "$1" "$(screen)"; fi
}

# launch ARGUMENTS [ENVIRONMENT]: types a command line for top, which leaves its ID in "pid".
launch() {
	press "clear; ${2:-} sh -c 'echo \$\$ >pid; exec \"$BLKSNOOP\" top $1'" Enter
	await on_screen 'q quit|plain tables'
}

has_left_full_screen() { [ "$(terminal_says '#{alternate_on}')" = 0 ]; }

# gives_back NAME STATUS: top returns to the shell with that status, and the terminal is as before.
gives_back() {
	rm -f status
	await has_left_full_screen
	press "code=\$?; stty -g >modes.after; echo \$code >status" Enter
	await test -s status
	same "$1" "$(cat status modes.after | xargs) $(terminal_says 'cursor #{cursor_flag} keypad #{keypad_flag}')" \
		"$2 $(cat modes.before) cursor 1 keypad 0"
}
