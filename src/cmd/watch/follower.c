/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/follower.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/stop.h"
#include "kernel/machine/mounts.h"
#include "kernel/machine/survey.h"
#include "run/choose.h"
#include "run/signals.h"

#define ROUND_NS NS_PER_S

static void look_up_names(struct helper *helper, struct error *err)
{
	struct follower *follower = container_of(helper, struct follower, helper);
	const struct run *run = follower->run;
	struct device_table table = { 0 };
	uint64_t digest = 1;

	if (!sysfs_list_devices(&this_machine, &table, err))
		choose_live_devices(&table, run->device_names, run->device_count, CHOOSE_BIOS, err);
	/* A sum, since the order of the devices and of their extents may change. */
	for (uint32_t i = 0; i < table.count; i++) {
		const struct device *device = table.devices[i];

		if (!device->chosen)
			continue;
		digest += hash_bytes(0, &device->dev, sizeof(device->dev));
		for (uint32_t j = 0; j < device->extent_count; j++)
			digest += hash_bytes(1, &device->extents[j], sizeof(*device->extents));
	}
	*follower->found = digest;
	device_table_free(&table);
}

static void on_looked_up(struct helper *helper, const struct error *err)
{
	struct follower *follower = container_of(helper, struct follower, helper);
	bool was_missing = follower->missing;

	follower->missing = err->failed;
	if (err->failed) {
		if (!was_missing)
			note("warning: waiting for a device to return: %s", err->text);
		return;
	}
	if (!follower->traced)
		follower->traced = *follower->found;
	if (*follower->found != follower->traced && !stop_requested) {
		note("-d now means other devices; starting afresh on those");
		follower->moved = true;
		signals_request_stop();
	} else if (was_missing) {
		note("the device is back");
	}
}

static void on_round(struct loop_handler *timer)
{
	struct follower *follower = container_of(timer, struct follower, timer);
	uint64_t uevents = survey_uevents(&this_machine);
	bool changed = mounts_changed(follower->mounts) || uevents != follower->uevents;

	follower->uevents = uevents;
	timer->due_ns = clock_ns(CLOCK_MONOTONIC) + ROUND_NS;
	if (changed || follower->unsettled || follower->missing || !follower->traced)
		helper_start(&follower->helper);
	follower->unsettled = changed;
}

void follower_begin(struct follower *follower, struct run *run)
{
	*follower = (struct follower){
		.run = run,
		.helper = { .work = look_up_names, .done = on_looked_up },
		.timer = { .wake = on_round, .fd = -1, .due_ns = 1 },
		.end_ns = clock_ns(CLOCK_MONOTONIC) + run->duration_ns,
	};
	if (run->input || !run->device_count)
		return;
	follower->mounts = mounts_open(&this_machine);
	follower->uevents = survey_uevents(&this_machine);
	follower->found = subprocess_share(sizeof(*follower->found), &run->err);
	if (follower->found && !helper_init(&follower->helper, &run->loop, &run->err))
		loop_add(&run->loop, &follower->timer, &run->err);
}

bool follower_end(struct follower *follower)
{
	struct run *run = follower->run;
	uint64_t left_ns = sub_or_zero(follower->end_ns, clock_ns(CLOCK_MONOTONIC));

	helper_free(&follower->helper);
	loop_remove(&run->loop, &follower->timer);
	mounts_close(follower->mounts);
	if (follower->found)
		munmap(follower->found, sizeof(*follower->found));
	if (!follower->moved || run->err.failed || (run->duration_ns && !left_ns))
		return false;
	run->duration_ns = run->duration_ns ? left_ns : 0;
	loop_remove(&run->loop, &run->reader);
	run_close_source(run);
	/* In this order, no signal is lost. */
	stop_requested = 0;
	return !stop_signal;
}
