/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ioburst's interval tables and final report, as text or as JSON. */
#ifndef BLKSNOOP_CMD_IOBURST_IOBURST_H
#define BLKSNOOP_CMD_IOBURST_IOBURST_H

#include "base/outbuf.h"
#include "model/sink.h"
#include "stats/bursts.h"
#include "stats/intervals.h"

enum time_unit {
	UNIT_HUMAN,
	UNIT_NS,
	UNIT_US,
	UNIT_MS,
	UNIT_S,
};

/* Bucket 0 is a depth of 0, and bucket n is 2^(n-1) to 2^n - 1. */
#define DEPTH_BUCKETS 65
#define DEVICE_LABEL_SIZE (DEVICE_NAME_SIZE + 8)

/* Which requests get a line, from this verbosity on. */
#define VERBOSE_BURSTS 1U
#define VERBOSE_ALL 2U

struct ioburst_view;

struct ioburst_format {
	void (*start)(const struct ioburst_view *view);
	void (*interval)(const struct ioburst_view *view, uint64_t end_ns, uint64_t length_ns);
	void (*request)(const struct ioburst_view *view, const struct io_request *request,
			bool is_burst);
	void (*finish)(const struct ioburst_view *view, const struct io_audit *audit);
};

extern const struct ioburst_format ioburst_text, ioburst_json;

struct ioburst_view {
	struct sink sink;
	struct outbuf *out;
	const struct ioburst_format *format;
	struct burst_limits limits;
	struct intervals intervals;
	enum time_unit unit;
	bool unit_given;
	uint32_t verbosity; /* how often -v was given */

	struct device_states devices; /* of struct burst_device */
	uint64_t depths[DEPTH_BUCKETS];
	bool has_news; /* a request came or went since the last interval */
};

/* The caller has zeroed it and set the options. */
void ioburst_view_init(struct ioburst_view *view, struct outbuf *out, bool needs_owners);
void ioburst_view_free(struct ioburst_view *view);

/* "/dev/sdb", or "8,16" where the name is not known. */
const char *ioburst_label(const struct ioburst_view *view, struct io_dev dev,
			  char label[DEVICE_LABEL_SIZE]);

static inline uint64_t depth_bucket_low(uint32_t bucket)
{
	return bucket ? UINT64_C(1) << (bucket - 1) : 0;
}

static inline uint64_t depth_bucket_high(uint32_t bucket)
{
	return bucket ? 2 * depth_bucket_low(bucket) - 1 : 0;
}

static inline uint64_t latency_bucket_low_us(uint32_t bucket)
{
	return bucket ? UINT64_C(1) << bucket : 0;
}

static inline uint64_t latency_bucket_high_us(uint32_t bucket)
{
	return (UINT64_C(2) << bucket) - 1;
}

#endif
