# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Adds to machine.sh a guest whose process 1 is systemd. systemd, dpkg and perl are those of this machine.

# make_systemd_root DEB JOB: in place of make_root. The job finds /blksnoop.deb, and service.sh in /tests/guest.
make_systemd_root() {
	[ -x /lib/systemd/systemd ] || { echo "systemd is not installed" >&2 && return 1; }
	make_root
	dpkg-deb -x "$1" contents
	add_programs "$PWD/contents/usr/bin/blksnoop" /lib/systemd/systemd /lib/systemd/systemd-journald systemctl journalctl \
		perl tar rm diff jq dmsetup dpkg dpkg-deb dpkg-query dpkg-split deb-systemd-helper deb-systemd-invoke
	rm root/sbin/blksnoop
	cp -R --parents /usr/lib/*/perl-base root/
	units=root/etc/systemd/system
	mkdir -p $units root/usr/bin root/var/lib/dpkg/info root/var/lib/dpkg/updates root/var/log
	ln -s /sbin/perl root/usr/bin/
	ln -s /bin/true root/sbin/ldconfig
	ln -s /bin/busybox root/sbin/modprobe
	: >root/var/lib/dpkg/status
	echo "root:x:0:0::/:/bin/sh" >>root/etc/passwd
	printf '%032d\n' 1 >root/etc/machine-id
	cp "$1" root/blksnoop.deb
	cp "$2" root/job
	cp "$TESTS_DIR/guest/service.sh" root/tests/guest/
	for target in sysinit basic multi-user; do echo "[Unit]" >"$units/$target.target"; done
	cp /lib/systemd/system/systemd-journald.socket $units/
	cat >$units/systemd-journald.service <<-'END'
		[Unit]
		DefaultDependencies=no
		[Service]
		Type=notify
		ExecStart=/sbin/systemd-journald
		StandardOutput=null
	END
	cat >$units/job.service <<-'END'
		[Unit]
		Requires=systemd-journald.socket systemd-journald.service
		After=systemd-journald.service
		[Service]
		Environment=PATH=/sbin:/bin:/usr/bin
		ExecStart=/bin/sh -c '/bin/sh /job; echo "guest finished with status $$?"; poweroff -nf'
		StandardOutput=file:/dev/ttyS0
	END
	# The unit's sandbox needs a root that is a mount of its own.
	cat >root/init <<-'END'
		#!/bin/sh
		/bin/busybox --install -s /bin
		mount -t tmpfs -o mode=755 root /mnt
		for each in /*; do [ "$each" = /mnt ] || cp -a "$each" /mnt/; done
		exec switch_root /mnt /sbin/systemd --unit=job.service --show-status=no
	END
}
