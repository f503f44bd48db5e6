# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Makes a QEMU guest in the current directory, and boots it. The order is choose_kernel, make_root,
# add_programs and add_modules, add_disk for each disk, then boot. It needs TESTS_DIR.

PATH=$PATH:/usr/sbin:/sbin
cache=${BLKSNOOP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/blksnoop}/guests
virtio_modules="virtio_pci virtio_mmio virtio_blk"

fetch() { "$TESTS_DIR/../build-aux/fetch-package" "$@"; }

# absolute_kernel KERNEL: the same, in a form that holds in any directory.
absolute_kernel() {
	case $1 in
	*:*) echo "$(realpath -m "${1%%:*}"):$(realpath -m "${1#*:}")" ;;
	*/* | bzImage* | vmlinu*) realpath -m "$1" ;;
	*) echo "$1" ;;
	esac
}

# choose_kernel KERNEL: one of Debian's by name, or an x86-64 image as /IMAGE or /IMAGE:/MODULES,
# where MODULES is its lib/modules/VERSION. The status is 77 if a package is no longer offered.
choose_kernel() {
	suite=bookworm arch=amd64 package=linux-image-amd64 modules='' drives='' disk_count=0 processors="-smp 2" threads=single
	case $1 in
	5.10) suite=bullseye ;;
	6.1) ;;
	6.12) package=linux-image-6.12-amd64 ;;
	arm64) arch=arm64 package=linux-image-arm64 ;;
	armhf) arch=armhf package=linux-image-armmp ;;
	s390x) arch=s390x package=linux-image-s390x ;;
	/*:*) package='' image=${1%%:*} modules=${1#*:} ;;
	/*) package='' image=$1 ;;
	*) echo "there is no kernel $1: give 5.10, 6.1, 6.12, or IMAGE[:MODULES]" >&2 && return 1 ;;
	esac
	case $arch in
	amd64) qemu="qemu-system-x86_64 -M pc" console=ttyS0 bus=pci ;;
	arm64) qemu="qemu-system-aarch64 -M virt -cpu cortex-a53" console=ttyAMA0 bus=device threads=multi ;;
	armhf) qemu="qemu-system-arm -M virt,highmem=off -cpu cortex-a15" console=ttyAMA0 bus=device threads=multi ;;
	s390x) qemu="qemu-system-s390x -M s390-ccw-virtio" console=ttysclp0 bus=ccw ;;
	esac
	if [ -n "$package" ]; then
		tree=$(fetch "$suite" "$arch" "$package") || return 77
		image=$(echo "$tree"/boot/vmlinuz-*) modules=$(echo "$tree"/lib/modules/*)
		[ "$arch" != amd64 ] || image=$(cached unpack_kernel "$image") || return
	fi
	[ -f "$image" ] || { echo "$image is not a kernel image" >&2 && return 1; }
	[ -z "$modules" ] || [ -f "$modules/modules.dep" ] || { echo "$modules has no modules.dep: run depmod" >&2 && return 1; }
}

# cached FUNCTION FILE [ARGUMENT...]: prints the name of a file that holds the function's output.
# It is made anew when FILE changes.
cached() {
	entry=$cache/$1-$(echo "$* $(stat -c '%s %Y' "$2")" | cksum | tr ' ' -)
	if [ ! -f "$entry" ]; then
		mkdir -p "$cache" && partial=$(mktemp "$entry.XXXXXX") || return
		("$@") >"$partial" || { rm -f "$partial" && return 1; }
		mv "$partial" "$entry"
	fi
	echo "$entry"
}

# Emulated decompression is the slowest part of a boot, and Debian's kernels can start without it.
# The numbers are those of setup_sects, payload_offset and payload_length in the x86 boot protocol.
unpack_kernel() {
	payload=$((($(od -An -tu1 -j497 -N1 "$1") + 1) * 512 + $(od -An -tu4 -j584 -N4 "$1")))
	if grep -q '^CONFIG_KERNEL_ZSTD=y' "${1%/*}"/config-*; then unpacker=zstd; else unpacker=xz; fi
	tail -c +$((payload + 1)) "$1" | head -c $(($(od -An -tu4 -j588 -N4 "$1") - 4)) | "$unpacker" -dc
}

archive() { chmod -R a+rX "$1" && (cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet); }

# make_root: the guest's files are those in "root". It will run root/job with sh.
make_root() {
	mkdir -p root/bin root/sbin root/dev root/proc root/sys root/tmp root/mnt root/etc root/run root/out root/tests/guest
	cp "$(fetch bookworm "$arch" busybox-static)/bin/busybox" root/bin/ || return
	ln -s busybox root/bin/sh
	cp "$TESTS_DIR/guest/init" root/
	cp "$TESTS_DIR/lib.sh" "$TESTS_DIR/tracing.sh" root/tests/
	echo "nobody:x:65534:65534::/:/bin/sh" >root/etc/passwd
	: >modules.cpio
}

# add_programs PROGRAM...: from this machine, with their libraries.
add_programs() {
	for program; do
		path=$(env which "$program") || { echo "$program is not installed, or not built" >&2 && return 1; }
		cp "$path" root/sbin/
		ldd "$path" 2>/dev/null | grep -o '/[^ ]*' | xargs -r cp -uL --parents -t root
	done
}

# pack_modules MODULES.DEP NAME...: an archive of those that the kernel has, and what they depend on.
pack_modules() {
	version=$(basename "$modules")
	shift
	mkdir -p all/lib/modules "some/lib/modules/$version" && ln -s "$modules" all/lib/modules/
	modprobe -a -C /dev/null -d "$PWD/all" -S "$version" --show-depends "$@" 2>/dev/null |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		name=${module##*/}
		case $name in *.zst) unpacker=zstd ;; *.gz) unpacker=gzip ;; *) unpacker=xz ;; esac
		"$unpacker" -dcf "$module" >"some/lib/modules/$version/${name%.ko*}.ko"
	done
	depmod -b some "$version" 2>/dev/null && archive some
}

# add_modules NAME...: the guest can modprobe these. It loads none but virtio's unasked.
add_modules() {
	[ -n "$modules" ] || return 0
	# shellcheck disable=SC2086 # a list
	packed=$(cached pack_modules "$modules/modules.dep" $virtio_modules "$@") && ln -sf "$packed" modules.cpio
}

# add_disk KIND[,DRIVE_OPTION...] SIZE [DEVICE]: the next of vda, vdb..., or a QEMU device such as nvme.
# KIND is ext4, xfs, btrfs, blank, parted (two partitions), or null, which stores nothing and takes
# the option latency-ns. The other options are QEMU's too, such as throttling.iops-total=200.
add_disk() {
	disk_count=$((disk_count + 1))
	disk=disk$disk_count kind=${1%%,*}
	backing=file=$disk,format=raw,cache=unsafe
	truncate -s "$2" "$disk"
	case $kind in
	ext4) mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0 "$disk" ;;
	xfs | btrfs) "mkfs.$kind" -q "$disk" >/dev/null ;;
	parted) printf ',8M\n,8M\n' | sfdisk -q "$disk" ;;
	null) backing=driver=null-co,read-zeroes=on,size=$2 ;;
	blank) ;;
	*) echo "there is no kind of disk $kind" >&2 && false ;;
	esac || return
	drive="-drive $backing,if=none,id=$disk${1#"$kind"} -device ${3:-virtio-blk-$bus},drive=$disk"
	# A PCI bus has only 32 slots, but each takes eight functions.
	[ "$bus" != pci ] ||
		drive=$drive,multifunction=on,addr=$(printf %x.%d $(((disk_count + 15) / 8)) $(((disk_count + 15) % 8)))
	# ARM's virtio devices are found in reverse.
	case $arch in arm*) drives="$drive $drives" ;; *) drives="$drives $drive" ;; esac
}

# Makes the guest's clock count its instructions, and skip idle time, so that no load on the host can
# disturb its timing. QEMU's own disks then take arbitrary times: use null_blk or scsi_debug. It has one CPU,
# since with two it does not get through its boot.
use_virtual_clock() { processors="-smp 1 -icount shift=1,sleep=off"; }

# boot SECONDS MEMORY_MB [KERNEL_OPTION...]: prints the console. With more than one thread, QEMU can
# crash an x86 kernel that is patching its tracepoints. With only one, ARM's hangs while it boots.
boot() {
	seconds=$1 megabytes=$2
	shift 2
	archive root | cat modules.cpio - >initramfs
	# shellcheck disable=SC2086 # lists of options
	timeout --foreground "$seconds" $qemu -accel "tcg,thread=$threads" $processors -m "$megabytes" -nic none -nodefaults \
		-display none -serial stdio -no-reboot -kernel "$image" -initrd initramfs $drives \
		-append "console=$console loglevel=1 panic=-1 mitigations=off cryptomgr.notests no_timer_check $*" \
		</dev/null 2>&1 | stdbuf -oL tr -d '\r'
}
