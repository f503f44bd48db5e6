/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/metrics/metrics.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/watch/metrics/exposition.h"
#include "model/failure.h"
#include "run/helper.h"

#define LAST_WRITE_NS (2 * NS_PER_S)
/* A write that has taken this long is worth a warning. */
#define HUNG_WRITE_NS (5 * NS_PER_S)

struct metrics {
	struct ledger ledger; /* with the sink */
	struct run *run;
	struct metrics_options options;
	struct burst_limits burst_limits;
	const uint64_t *incidents;
	struct counters counters;
	bool is_finished;

	struct helper writer;
	uint64_t write_began_ns;
	bool is_failing; /* and the user has been told */
};

static struct metrics *metrics_of(struct sink *sink)
{
	return container_of(sink, struct metrics, ledger.sink);
}

static struct device_counters *device_of(struct sink *sink, struct io_dev dev)
{
	return io_dev_is_diskless(dev) ? NULL : counters_device(&metrics_of(sink)->counters, dev);
}

static void write_file(struct helper *writer, struct error *err)
{
	const struct metrics *metrics = container_of(writer, struct metrics, writer);
	const struct trace_info *info = metrics->ledger.sink.info;
	struct exposition exposition = {
		.counters = &metrics->counters,
		.has_bursts = metrics->options.iops || metrics->options.bytes_per_s,
		.incidents = *metrics->incidents,
	};
	struct outfile file;

	if (info->live)
		exposition.wall_ns = clock_ns(CLOCK_REALTIME);
	else if (info->has_wall_clock)
		exposition.wall_ns = metrics->ledger.sink.now_ns + info->wall_offset_ns;
	/* node_exporter is another user. */
	if (outfile_open_public(&file, metrics->options.path, metrics->run->input, err))
		return;
	exposition_write(&file.out, &exposition);
	outfile_close(&file, err);
}

static void warn_once(struct metrics *metrics, const char *reason)
{
	if (!metrics->is_failing)
		note("warning: the metrics in %s are not up to date: %s", metrics->options.path,
		     reason);
	metrics->is_failing = true;
}

static void on_written(struct helper *writer, const struct error *err)
{
	struct metrics *metrics = container_of(writer, struct metrics, writer);

	if (err->failed && !metrics->ledger.sink.info->live) {
		error_set(&metrics->run->err, "%s", err->text);
	} else if (err->failed) {
		warn_once(metrics, err->text);
	} else if (metrics->is_failing) {
		note("the metrics in %s are being written again", metrics->options.path);
		metrics->is_failing = false;
	}
}

static void start_write(struct metrics *metrics)
{
	if (!metrics->writer.pid) {
		metrics->write_began_ns = metrics->ledger.sink.now_ns;
		helper_start(&metrics->writer);
	} else if (metrics->ledger.sink.now_ns >= metrics->write_began_ns + HUNG_WRITE_NS) {
		warn_once(metrics, "the write hangs");
	}
}

/* The disks that were asked for have their zeroes from the start, so their first error shows. */
static void add_chosen_disks(struct sink *sink)
{
	struct chosen_extents walk = { .table = &sink->info->devices };
	const struct io_extent *extent;

	while ((extent = chosen_extents_next(&walk))) {
		struct device_counters *device = device_of(sink, extent->disk);

		if (device && !device_stores_bios(walk.device))
			device->is_disk = true;
	}
}

static void settle(struct metrics *metrics, const struct io_audit *audit)
{
	struct diagnosis diagnosis;

	judge(&metrics->ledger, audit, &diagnosis);
	counters_settle(&metrics->counters, &metrics->ledger, &diagnosis);
	metrics->counters.shed_ns = audit->shed_ns;
	diagnosis_free(&diagnosis);
}

static void metrics_advance(struct sink *sink, uint64_t now_ns)
{
	struct metrics *metrics = metrics_of(sink);
	struct io_audit audit = { 0 };

	sink->wake_ns = now_ns + metrics->options.interval_ns;
	add_chosen_disks(sink);
	if (metrics->ledger.interval_ns)
		audit = run_take_stock(metrics->run, sink);
	settle(metrics, &audit);
	ledger_begin_interval(&metrics->ledger, now_ns);
	if (sink->info->live)
		start_write(metrics);
}

static void metrics_event(struct sink *sink, const struct io_event *event)
{
	struct counters *counters = &metrics_of(sink)->counters;

	ledger_event(sink, event);
	if (event->kind == IO_EVENT_LOST && event->loss.cause == IO_GAP_LOSS)
		counters->lost_events += max_u64(event->loss.events, event->loss.uncounted);
}

static void metrics_issue(struct sink *sink, const struct io_request *request, bool again)
{
	struct device_counters *device = device_of(sink, request->dev);

	if (!device)
		return;
	device->is_disk = true;
	ledger_issue(sink, request, again);
	burst_issue(&device->bursts, &metrics_of(sink)->burst_limits, request, again);
}

static void add_throttle_wait(struct device_counters *device, const struct io_bio *bio)
{
	if (!bio->from_above)
		device->held_ns += bio->origin.held_ns;
}

static void metrics_request(struct sink *sink, const struct io_request *request)
{
	struct device_counters *device = device_of(sink, request->dev);
	enum io_op op = request->type.op;

	if (!device)
		return;
	device->is_disk = true;
	durations_add(&device->durations[op], request->latency_ns);
	if (op < DATA_OPS)
		device->bytes[op] += request->bytes;
	device->errors += io_request_failed(request);
	device->wait_ns[WHERE_DEVICE] += request->latency_ns;
	device->wait_ns[WHERE_ADMISSION] += request->admission_ns;
	device->wait_ns[WHERE_SCHEDULER] +=
		io_request_total_ns(request) - request->admission_ns - request->latency_ns;
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next)
		add_throttle_wait(device, bio);
	cgroup_bytes_add(&device->cgroups, request, sink->err);
	ledger_request(sink, request);
	if (!device->is_overflow)
		burst_complete(&device->bursts, &metrics_of(sink)->burst_limits, request);
}

static void metrics_stacked_bio(struct sink *sink, const struct io_stacked_bio *stacked)
{
	struct device_counters *device = device_of(sink, stacked->bio->dev);

	if (!device)
		return;
	device->wait_ns[WHERE_STACK] += stacked->inside_ns;
	device->errors += io_stacked_bio_failed(stacked);
	add_throttle_wait(device, stacked->bio);
	ledger_stacked_bio(sink, stacked);
}

static void metrics_stray(struct sink *sink, const struct io_event *event)
{
	struct device_counters *device = device_of(sink, event->dev);
	uint64_t bytes = (uint64_t)event->sectors * SECTOR_BYTES;
	enum io_op op = event->type.op;

	if (!device)
		return;
	device->is_disk = true;
	device->errors += io_completion_failed(event);
	if (op < DATA_OPS) {
		device->bytes[op] += bytes;
		device->cgroups.other[op] += bytes;
	}
	ledger_stray(sink, event);
}

static void add_wait_above(struct sink *sink, struct io_dev dev, enum where where, uint64_t time_ns)
{
	struct device_counters *device =
		device_of(sink, device_table_disk_of(&sink->info->devices, dev));

	if (device)
		device->wait_ns[where] += time_ns;
}

static void metrics_sync(struct sink *sink, const struct io_sync *sync)
{
	if (sync->state != SYNC_RETURNED)
		return;
	durations_add(&metrics_of(sink)->counters.syncs, io_sync_length_ns(sync));
	if (sync->has_dev && sync->has_parts)
		add_wait_above(sink, sync->dev, WHERE_FILESYSTEM, io_sync_without_io_ns(sync));
}

static void metrics_wait(struct sink *sink, const struct io_wait *wait)
{
	ledger_wait(sink, wait);
	if (wait->kind == WAIT_DIRTY_PAUSE && wait->state == WAIT_ENDED)
		add_wait_above(sink, wait->via, WHERE_DIRTY_PAGES, span_length_ns(wait->span));
}

static void metrics_finish(struct sink *sink, const struct io_audit *audit)
{
	settle(metrics_of(sink), audit);
	metrics_of(sink)->is_finished = true;
}

/* Refuses only what no waiting will mend. A disk that is full or frozen passes. */
static int check_path(const char *path, const char *input, struct error *err)
{
	char folder[PATH_MAX], entry[PATH_MAX + 2];
	struct stat st;

	if (!*path || !strcmp(path, "-") || path[strlen(path) - 1] == '/' ||
	    (!stat(path, &st) && !S_ISREG(st.st_mode)))
		return error_usage(err, "--prometheus needs the name of a regular file, not '%s'",
				   path);
	snprintf(folder, sizeof(folder), "%s", path);
	snprintf(entry, sizeof(entry), "%s/.", dirname(folder));
	if (access(entry, W_OK))
		return error_set(err, "cannot create %s: %s", path, strerror(errno));
	return outfile_check(path, input, err);
}

struct metrics *metrics_new(struct run *run, const struct metrics_options *options,
			    const uint64_t *incidents)
{
	static const struct sink_ops ops = {
		.flags = LEDGER_SINK_FLAGS | SINK_OWN_IO,
		.advance = metrics_advance,
		.event = metrics_event,
		.issue = metrics_issue,
		.withdraw = ledger_withdraw,
		.request = metrics_request,
		.other_request = ledger_other_request,
		.stacked_bio = metrics_stacked_bio,
		.stray = metrics_stray,
		.stuck = ledger_stuck,
		.sync = metrics_sync,
		.wait = metrics_wait,
		.finish = metrics_finish,
	};
	struct metrics *metrics;

	if (check_path(options->path, run->input, &run->err))
		return NULL;
	metrics = alloc_zeroed(1, sizeof(*metrics), &run->err);
	if (!metrics)
		return NULL;
	ledger_init(&metrics->ledger, &ops);
	metrics->run = run;
	metrics->options = *options;
	metrics->burst_limits = (struct burst_limits){
		.window_ns = NS_PER_S,
		.requests = options->iops ? options->iops : UINT64_MAX,
		.bytes = options->bytes_per_s ? options->bytes_per_s : UINT64_MAX,
	};
	metrics->incidents = incidents;
	metrics->counters.sink = &metrics->ledger.sink;
	metrics->writer = (struct helper){ .work = write_file, .done = on_written };
	if (!helper_init(&metrics->writer, &run->loop, &run->err))
		return metrics;
	metrics_end(metrics);
	return NULL;
}

struct sink *metrics_sink(struct metrics *metrics)
{
	return &metrics->ledger.sink;
}

static void write_last(struct metrics *metrics)
{
	uint64_t most_ns = metrics->ledger.sink.info->live ? LAST_WRITE_NS : UINT64_MAX;

	if (helper_wait(&metrics->writer, most_ns)) {
		helper_start(&metrics->writer);
		if (helper_wait(&metrics->writer, most_ns))
			return;
	}
	warn_once(metrics, "the write hangs");
}

void metrics_end(struct metrics *metrics)
{
	if (!metrics)
		return;
	if (metrics->is_finished && !metrics->run->err.failed)
		write_last(metrics);
	helper_free(&metrics->writer);
	counters_free(&metrics->counters);
	ledger_free(&metrics->ledger);
	free(metrics);
}
