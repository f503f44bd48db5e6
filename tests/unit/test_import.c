/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of bios, in each form that other tools give them. */
#include <endian.h>
#include <linux/blktrace_api.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"
#include "run/input.h"

#define DM (253U << KERNEL_MINOR_BITS)
#define DISK (8U << KERNEL_MINOR_BITS)

/* A bio on 253,0 is remapped to 8,0, joins a request there, and fails. */
static const char *const texts[] = {
	"dd-7 [000] ..... 1.000001: block_bio_queue: 253,0 WS 48 + 8 [dd]\n"
	"dd-7 [000] ..... 1.000002: block_bio_remap: 8,0 WS 2096 + 8 <- (253,0) 48\n"
	"dd-7 [000] ..... 1.000003: block_bio_backmerge: 8,0 WS 2096 + 8 [dd]\n"
	"dd-7 [000] ..... 1.000004: block_bio_complete: 253,0 WS 48 + 8 [-5]\n",

	"dd-7 [000] 1.000001: block_bio_queue: dev=64768 sector=48 nr_sector=8 rwbs=WS comm=dd\n"
	"dd-7 [000] 1.000002: block_bio_remap: dev=2048 sector=2096 nr_sector=8 old_dev=64768 "
	"old_sector=48 rwbs=WS\n"
	"dd-7 [000] 1.000003: block_bio_backmerge: dev=2048 sector=2096 nr_sector=8 rwbs=WS comm=dd\n"
	"dd-7 [000] 1.000004: block_bio_complete: dev=64768 sector=48 nr_sector=8 error=-5 rwbs=WS\n",

	"253,0 0 1 1.000001000 7 Q WS 48 + 8 [dd]\n"
	"  8,0 0 1 1.000002000 7 A WS 2096 + 8 <- (253,0) 48\n"
	"  8,0 0 2 1.000003000 7 M WS 2096 + 8 [dd]\n"
	"253,0 0 2 1.000004000 7 C WS 48 + 8 [65531]\n",
};

static void write_record(int fd, uint32_t action, uint64_t time_us, const void *payload,
			 uint16_t length)
{
	bool on_dm = action == BLK_TA_QUEUE || action == (uint32_t)BLK_TA_COMPLETE;
	bool is_note = action == BLK_TN_PROCESS;
	struct blk_io_trace header = {
		.magic = BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION,
		.time = NS_PER_S + time_us * NS_PER_US,
		.sector = on_dm ? 48 : 2096,
		.bytes = 4096,
		.action = is_note ? action : action | BLK_TC_ACT(BLK_TC_WRITE | BLK_TC_SYNC),
		.pid = 7,
		.device = on_dm ? DM : DISK,
		.error = action == BLK_TA_COMPLETE ? (uint16_t)-5 : 0,
		.pdu_len = length,
	};

	ck_assert_int_eq(write(fd, &header, sizeof(header)), sizeof(header));
	ck_assert_int_eq(write(fd, payload, length), length);
}

static void write_blktrace(int fd)
{
	struct blk_io_trace_remap remap = { htobe32(DM), htobe32(DISK), htobe64(48) };

	write_record(fd, BLK_TN_PROCESS, 0, "dd", 3);
	write_record(fd, BLK_TA_QUEUE, 1, "", 0);
	write_record(fd, BLK_TA_REMAP, 2, &remap, sizeof(remap));
	write_record(fd, BLK_TA_BACKMERGE, 3, "", 0);
	write_record(fd, BLK_TA_COMPLETE, 4, "", 0);
}

START_TEST(bios_read_alike)
{
	static const enum io_event_kind kinds[] = { IO_EVENT_BIO_QUEUE, IO_EVENT_BIO_REMAP,
						    IO_EVENT_BACK_MERGE, IO_EVENT_BIO_COMPLETE };
	static struct batch batch;
	const struct io_event *events = batch.events;
	int fd = memfd_create("input", 0);
	struct error err = { 0 };
	struct source *source;
	char path[32];

	if ((size_t)_i < ARRAY_SIZE(texts))
		dprintf(fd, "%s", texts[_i]);
	else
		write_blktrace(fd);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	source = input_open(path, &err);
	assert_no_error(err);
	batch.event_count = 0;
	while (source->ops->read(source, &batch, &err) != SOURCE_END)
		assert_no_error(err);

	ck_assert_uint_eq(batch.event_count, ARRAY_SIZE(kinds));
	for (uint32_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		bool on_dm = i == 0 || i == 3;

		ck_assert_uint_eq(events[i].kind, kinds[i]);
		ck_assert_uint_eq(events[i].time_ns, NS_PER_S + (i + 1) * NS_PER_US);
		ck_assert_uint_eq(io_dev_to_kernel(events[i].dev), on_dm ? DM : DISK);
		ck_assert_uint_eq(events[i].sector, on_dm ? 48 : 2096);
		ck_assert_uint_eq(events[i].sectors, 8);
		ck_assert_uint_eq(events[i].task.tid, 7);
		ck_assert_str_eq(events[i].type.text, "WS");
	}
	ck_assert_str_eq(events[0].task.comm, "dd");
	ck_assert_uint_eq(events[1].remap.from_dev, DM);
	ck_assert_uint_eq(events[1].remap.from_sector, 48);
	ck_assert_int_eq(events[3].error, -5);
	ck_assert_uint_eq(source->info.features & TRACE_BEYOND_REQUESTS, TRACE_BIOS | TRACE_STACKS);
	source_close(source);
	close(fd);
}
END_TEST

TEST_FILE(import)
{
	tcase_add_loop_test(tests, bios_read_alike, 0, ARRAY_SIZE(texts) + 1);
}
