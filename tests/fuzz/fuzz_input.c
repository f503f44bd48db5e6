/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Feeds any bytes to the readers, and what they make of them to iosnoop or the report. Those
 * take several times as long as a reader, so they get one input in four, which its size decides.
 *
 * It is built once for each reader, with PREFIX leading the input to that one. For captures, the
 * bytes become the payloads of two blocks with right checksums, or stay as they are.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/crc32.h"
#include "capture/format.h"
#include "report/report.h"
#include "run/input.h"
#include "run/run.h"
#include "track/pipeline.h"

#ifndef PREFIX
#define PREFIX ""
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct outbuf out;
static struct batch batch;

static void write_block(const uint8_t *payload, size_t size, uint64_t events_before)
{
	uint8_t header[BLOCK_HEADER_SIZE] = BLOCK_SYNC;

	store_le32(header + BLOCK_LENGTH_AT, (uint32_t)size);
	store_le64(header + BLOCK_EVENTS_BEFORE_AT, events_before);
	store_le32(header + BLOCK_PAYLOAD_CRC_AT, crc32_of(payload, size));
	store_le32(header + BLOCK_HEADER_CRC_AT, crc32_of(header, BLOCK_HEADER_CRC_AT));
	outbuf_write(&out, header, sizeof(header));
	outbuf_write(&out, payload, size);
}

static void write_input(int fd, const uint8_t *data, size_t size)
{
	outbuf_init(&out, fd, "input");
	outbuf_write(&out, PREFIX, sizeof(PREFIX) - 1);
	if (!strncmp(PREFIX, CAPTURE_MAGIC, 4) && size && *data != (uint8_t)*BLOCK_SYNC) {
		size_t first = (size_t)min_u64(*data, size - 1);

		write_block(data + 1, first, 0);
		write_block(data + 1 + first, size - 1 - first, 1000);
	} else {
		outbuf_write(&out, data, size);
	}
	outbuf_flush(&out);
}

static enum source_status read_batch(struct source *source, struct error *err)
{
	batch.request_count = batch.event_count = 0;
	return source->ops->read(source, &batch, err);
}

/* Returns the source, still open, or NULL. */
static struct source *replay(const char *path, struct sink *sink, struct error *err)
{
	static struct pipeline pipeline;
	struct source *source = input_open(path, err);
	enum source_status status = SOURCE_MORE;
	struct selection selection = { 0 };

	if (!source)
		return NULL;
	memset(&pipeline, 0, sizeof(pipeline));
	pipeline_start(&pipeline, &source->info, &selection, sink, err);
	while (status != SOURCE_END && !err->failed) {
		status = read_batch(source, err);
		pipeline_feed(&pipeline, &batch);
	}
	pipeline_finish(&pipeline);
	pipeline_free(&pipeline);
	return source;
}

static void print_rows(char *path, int fd)
{
	static struct run run;
	char name[] = "iosnoop", columns[] = "-Qts", input[] = "--input";
	char *argv[] = { name, columns, input, path, NULL };

	run = (struct run){ .command = &command_iosnoop };
	outbuf_init(&run.out, fd, "nowhere");
	optind = 1;
	command_iosnoop.main(&run, (int)ARRAY_SIZE(argv) - 1, argv);
	run_free(&run);
}

static void print_report(const char *path, int fd, bool as_html_too)
{
	struct report report = { .wants_heat = as_html_too };
	struct error err = { 0 };
	struct source *source;

	outbuf_init(&out, fd, "nowhere");
	report_init(&report);
	source = replay(path, &report.ledger.sink, &err);
	if (report.summary.devices && !err.failed) {
		report_write_text(&report.summary, &out, true);
		report_write_json(&report.summary, &out);
		if (as_html_too)
			report_write_html(&report.summary, &out, &err);
	}
	report_free(&report);
	source_close(source);
}

static void read_only(const char *path)
{
	struct error err = { 0 };
	struct source *source = input_open(path, &err);
	enum source_status status = SOURCE_MORE;

	while (source && status != SOURCE_END && !err.failed)
		status = read_batch(source, &err);
	source_close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0), null = open("/dev/null", O_WRONLY);
	char path[32];

	write_input(fd, data, size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (size % 8 == 0)
		print_report(path, null, size % 32 == 0);
	else if (size % 8 == 1)
		print_rows(path, null);
	else
		read_only(path);
	close(fd);
	close(null);
	return 0;
}
