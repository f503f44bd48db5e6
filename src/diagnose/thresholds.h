/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thresholds by which waits are judged. */
#ifndef BLKSNOOP_DIAGNOSE_THRESHOLDS_H
#define BLKSNOOP_DIAGNOSE_THRESHOLDS_H

#include "model/sink.h"

/* One turn of a platter. A shorter wait for a disk is never a fault by itself. */
#define SLOW_WAIT_NS (10 * NS_PER_MS)
/* A person notices this, so one such wait is told. */
#define NOTABLE_WAIT_NS (100 * NS_PER_MS)
/* Shorter ones are told once they add up to this, beyond 1 / SLOW_FACTOR of the time. */
#define NOTABLE_LOST_NS (500 * NS_PER_MS)
/* So many times the usual is more than the scatter of a sound device. */
#define SLOW_FACTOR 4
/* And so many times is more than a change of access pattern explains. */
#define SLOWED_FACTOR 8
/* A device that serves the others so many times as fast has singled a request out. */
#define SINGLED_OUT_FACTOR 16
/* So many times is more than chance. */
#define REPEATED 4
/* Fewer requests than this cannot show that all is well, or how two disks compare. */
#define ENOUGH_REQUESTS 30
/* A rate needs this long to be measured, and a condition that is sampled this long to be seen. */
#define WINDOW_NS (250 * NS_PER_MS)
/* Longer than a throttle's burst or a flash card's housekeeping. */
#define LASTING_NS (2 * NS_PER_S)
/* Two rates that differ by no more than this part are the same. */
#define FLAT_BAND 0.10
/* A disk that empties its cache is at least this fast, so a flush of less is not due to the data.
 */
#define CACHE_BYTES_PER_S (32 * MIB)

#endif
