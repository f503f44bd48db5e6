#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs in the guest that "package" makes.
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

metrics=/var/lib/prometheus/node-exporter/blksnoop.prom
property() { systemctl show -P "$1" blksnoop-watch; }
# By its path, since busybox has a dpkg of its own.
package() { /sbin/dpkg --force-depends "$@" >log 2>&1 || fault "dpkg $*: $(cat log)"; }
instances() { find /sys/kernel/tracing/instances -mindepth 1 -maxdepth 1 | wc -l; }
has_incident() { ls /var/log/blksnoop/*.txt >/dev/null 2>&1; }

mount -t tracefs nodev /sys/kernel/tracing
default_kb=$(sed 's/.*expanded: \([0-9]*\).*/\1/' /sys/kernel/tracing/buffer_size_kb)
package -i /blksnoop.deb
same "installing starts nothing" "$(property ActiveState) $(property UnitFileState)" "inactive disabled"
package -i /blksnoop.deb
same "nor does an upgrade" "$(property ActiveState)" inactive

systemctl -q enable --now blksnoop-watch
await test -s $metrics
first=$(property MainPID)
kill -USR1 "$first"
await has_incident
same "in its sandbox, the service traces, saves an incident and keeps the metrics" \
	"$(instances) $(stat -c %a /var/log/blksnoop /var/log/blksnoop/*.blk $metrics | xargs)" "1 700 600 644"

package -i /blksnoop.deb
rm $metrics
await test -s $metrics
same "an upgrade leaves it running" "$(property ActiveState) $(property UnitFileState) $(instances)" "active enabled 1"
second=$(property MainPID)
same "as the new program" "$(readlink "/proc/$second/exe") $((second != first))" "/usr/bin/blksnoop 1"

package -r blksnoop
same "removal stops it" "$(property ActiveState) $(instances) $(pidof blksnoop | wc -w)" "inactive 0 0"
# The kernel rounds up to whole pages.
between "and other tracers get their usual buffer" \
	"$(sed 's/.*expanded: \([0-9]*\).*/\1/' /sys/kernel/tracing/buffer_size_kb)" "$default_kb" $((default_kb + 8))
