/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/wait.h"

#include <string.h>

enum waiter_kind waiter_kind_of(const char *comm, bool writes)
{
	static const char *const kernel_prefixes[] = {
		"kworker/",	 "jbd2/",      "xfsaild/", "btrfs-transacti", "btrfs-cleaner",
		"dmcrypt_write", "ksoftirqd/", "kswapd",   "ext4lazyinit",    "kjournald",
		"f2fs_",	 "mmcqd/",     "irq/",	   "<idle>",
	};

	if (writes && is_writeback_thread(comm))
		return WAITER_WRITEBACK;
	for (size_t i = 0; i < ARRAY_SIZE(kernel_prefixes); i++) {
		if (!strncmp(comm, kernel_prefixes[i], strlen(kernel_prefixes[i])))
			return WAITER_KERNEL;
	}
	if (!strncmp(comm, "md", 2) && (strstr(comm, "_raid") || strstr(comm, "_resync")))
		return WAITER_KERNEL;
	return io_comm_is_unknown(comm) ? WAITER_KERNEL : WAITER_APPLICATION;
}
