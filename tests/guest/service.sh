# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What the jobs share that run the service, in a guest of systemd.sh.
# shellcheck source=tests/lib.sh
. /tests/lib.sh
# shellcheck source=tests/tracing.sh
. /tests/tracing.sh

# shellcheck disable=SC2034 # for the jobs
metrics=/var/lib/prometheus/node-exporter/blksnoop.prom
property() { systemctl show -P "$1" blksnoop-watch; }
# By its path, since busybox has a dpkg of its own.
package() { /sbin/dpkg --force-depends "$@" >log 2>&1 || fault "dpkg $*: $(cat log)"; }
instances() { find /sys/kernel/tracing/instances -mindepth 1 -maxdepth 1 | wc -l; }

mkdir -p /etc/default
mount -t tracefs nodev /sys/kernel/tracing
