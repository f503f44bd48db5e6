/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the nanoseconds that each request costs when merged from this many simulated CPUs. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../unit/fake_kernel.h"
#include "../unit/tree.h"
#include "track/pipeline.h"

#define REQUESTS 500000
#define EVENTS ((size_t)2 * REQUESTS)

static struct io_event events[EVENTS];
static uint16_t cpus[EVENTS];

static void simulate(uint32_t cpu_count)
{
	for (size_t i = 0; i < EVENTS; i++) {
		events[i] = (struct io_event){
			.kind = i % 2 ? IO_EVENT_COMPLETE : IO_EVENT_ISSUE,
			.time_ns = 1000 * i,
			.sector = i / 2 * 8,
			.sectors = 8,
			.type = { .text = "R", .length = 1 },
		};
		cpus[i] = (uint16_t)(hash_u64(i) % cpu_count);
	}
	fake = FAKE_MODERN;
	fake.cpus = cpu_count;
	fake.events = events;
	fake.event_cpus = cpus;
	fake.event_count = EVENTS;
}

int main(int argc, char **argv)
{
	static const struct sink_ops nothing;
	static struct pipeline pipeline;
	static struct batch batch;
	struct sink sink = { .ops = &nothing };
	struct selection selection = { 0 };
	enum source_status status;
	struct live_config config;
	struct error error = { 0 };
	struct source *source;
	clock_t start;

	simulate(argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 2);
	config = fake_kernel_build();
	source = live_open(&config, &(struct device_table){ 0 }, &error);
	if (!source)
		errx(1, "%s", error.text);
	pipeline_start(&pipeline, &source->info, &selection, &sink, &error);
	start = clock();
	do {
		batch.event_count = 0;
		status = source->ops->read(source, &batch, &error);
		pipeline_feed(&pipeline, &batch);
	} while (status != SOURCE_END && status != SOURCE_FAILED);
	printf("%.0f\n", (double)(clock() - start) / CLOCKS_PER_SEC * 1e9 / REQUESTS);
	source_close(source);
	tree_remove_all();
	return pipeline_finish(&pipeline).requests != REQUESTS;
}
