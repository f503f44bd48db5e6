#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The checks of lib.sh fail when they should. Each line is a whole test, after the status it must have.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

while read -r wanted script; do
	sh -c ". \"\$TESTS_DIR/lib.sh\"; $script" >log 2>&1 </dev/null
	same "$script" "$?" "$wanted"
done <<'END'
0 same a x x; has b xyz y; lacks c xyz w; between d 2 1 2.5; fits e abc 3
0 exits 2 blksnoop nonsense; same a x x
0 refuses a 2 nonsense blksnoop nonsense
1 true
1 same a x y
1 same a "" ""
1 same a " " " "
1 has a x ""
1 lacks a "" x
1 lacks a xyz y
1 between a "" 0 1
1 between a "1 1" 0 1
1 between a 1 "" 1
1 between a 3 1 2
1 fits a "" 3
1 fits a abcd 3
1 prints a true
1 echo x | prints a sh -c 'echo x; exit 1'
1 same a "x$(blksnoop nonsense | cat)" x
1 blksnoop nonsense; blksnoop --version; same a x x
1 same a x x; blksnoop nonsense; true
1 same a x x; echo | same b x y
1 exits 2 blksnoop --version; same a x x
1 exits 2 blksnoop nonsense; blksnoop nonsense; same a x x
1 refuses a 1 nonsense blksnoop nonsense
END
