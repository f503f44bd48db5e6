#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Each command's usage line shows every option that its help lists.
# shellcheck source=tests/lib.sh
. "$TESTS_DIR/lib.sh"

for command in iosnoop iolatency biosnoop ioburst iosnoop-cli record report top watch compare export check; do
	exits 0 blksnoop "$command" --help >help
	sed -n 's/^  \(-.\), --.*/\1/p; s/^      \(--[a-z-]*\).*/\1/p' help | sort >listed
	sed '/^$/q' help | tr -s ' []' '\n' | grep -E '^--?[a-zA-Z]' | sort -u >shown
	has "$command lists options" "$(cat listed)" "--version"
	same "$command's usage line has them all" "$(cat shown)" "$(cat listed)"
	fits "$command --help fits 80 columns" "$(cat help)" 80
done
