/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/teller.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "cmd/watch/account.h"
#include "cmd/watch/folder.h"
#include "cmd/watch/outlet.h"
#include "kernel/machine/sysfs.h"
#include "render/times.h"

/* How long a line waits for the diagnosis, and then for the save. */
#define DIAGNOSIS_WAIT_NS (10 * NS_PER_S)
#define SAVE_WAIT_NS (2 * NS_PER_S)
#define LOOK_NS (100 * NS_PER_MS)
#define FOLDER_DISKS_MAX 64

/* What a helper leaves for the run. */
struct findings {
	atomic_int has_account; /* it is set after the account */
	struct account account;
	struct io_dev folder_disks[FOLDER_DISKS_MAX];
	uint32_t folder_disk_count;
	char name[INCIDENT_NAME_SIZE];
};

struct errand {
	struct helper helper;
	struct teller *teller;
	struct findings *findings;
	struct incident incident;
	bool has_incident; /* else it only prepares the folder */
	bool owes_line;
	bool awaits_save;
	struct waiter timer;
	uint64_t patience_ns; /* the line is printed by then, by CLOCK_MONOTONIC */
};

struct teller {
	struct run *run;
	struct watch_options options;
	const struct sink *sink;
	struct recorder *recorder;
	struct errand saver, spare;
	struct span last_save; /* in the trace's time */
	bool is_starting;      /* so that a failure ends the run */

	struct outlet lines, notes;
	note_handler *earlier_handler;
	struct outbuf line; /* is never flushed */
};

static struct outlet *note_outlet;

static void queue_note(const char *text)
{
	char escaped[2048], line[sizeof(escaped) + 16];

	escape_into(escaped, sizeof(escaped), text, ESCAPE_TEXT);
	outlet_put(note_outlet, line,
		   (size_t)snprintf(line, sizeof(line), "blksnoop: %s\n", escaped));
}

static bool saves(const struct errand *errand)
{
	return errand == &errand->teller->saver && errand->teller->options.dir;
}

/* What runs in the helper. */

static void find_folder_disks(const char *dir, struct findings *findings)
{
	struct device_table table = { 0 };
	struct error ignored = { 0 };
	const struct device *device;
	char path[PATH_MAX];

	/* A bare name could be taken for a device's. */
	snprintf(path, sizeof(path), "%s/.", dir);
	sysfs_list_devices(&this_machine, &table, &ignored);
	device = sysfs_find(&this_machine, &table, path, &ignored);
	findings->folder_disk_count =
		device ? (uint32_t)min_u64(device->extent_count, FOLDER_DISKS_MAX) : 0;
	for (uint32_t i = 0; i < findings->folder_disk_count; i++)
		findings->folder_disks[i] = device->extents[i].disk;
	device_table_free(&table);
}

static void save(const struct errand *errand, const struct recording *recording,
		 const struct report_summary *summary, struct error *err)
{
	const struct teller *teller = errand->teller;
	const struct trace_info *info = teller->sink->info;
	const char *device = errand->findings->account.device;
	uint64_t time_ns = errand->incident.span.start_ns;
	struct prose preface =
		account_preface(&errand->findings->account, &errand->incident, summary);
	char time[TIME_TEXT_SIZE];

	if (info->has_wall_clock)
		wall_time_text(time, info, time_ns, "%Y%m%dT%H%M%S", 0);
	else
		snprintf(time, sizeof(time), "%06.0fs",
			 (double)sub_or_zero(time_ns, teller->sink->start_ns) / 1e9);
	if (info->live)
		find_folder_disks(teller->options.dir, errand->findings);
	folder_save(&(struct saving){ teller->options.dir, teller->options.max_bytes, time,
				      *device ? device : "all", preface.text, recording, summary },
		    errand->findings->name, err);
}

static void run_errand(struct helper *helper, struct error *err)
{
	static struct recording recording;
	struct errand *errand = container_of(helper, struct errand, helper);
	struct teller *teller = errand->teller;
	struct account account = errand->findings->account;
	struct report_summary summary = { 0 };

	if (!errand->has_incident) {
		folder_prepare(teller->options.dir, err);
		return;
	}
	recorder_forget(teller->recorder,
			sub_or_zero(errand->incident.span.start_ns, teller->options.keep_ns));
	recorder_finish(teller->recorder, teller->sink->now_ns, &recording);
	if (!account_diagnose(&account, &errand->incident, &recording, &summary, err)) {
		errand->findings->account = account;
		errand->findings->has_account = true;
		if (saves(errand))
			save(errand, &recording, &summary, err);
	}
	report_summary_free(&summary);
}

/* What runs in the run's own process. */

/* "account" and "file" may be NULL. */
static void print_line(struct teller *teller, const struct incident *incident,
		       const struct account *account, const char *file)
{
	struct outbuf *out = teller->run->input ? &teller->run->out : &teller->line;
	struct account plain;
	struct telling telling = { incident, account ? account : &plain, teller->sink->info,
				   teller->sink->start_ns, file };

	if (!account)
		account_from_symptoms(&plain, incident, &teller->sink->info->devices);
	if (teller->options.json)
		account_write_json(&telling, out);
	else
		account_write_line(&telling, out);
	if (teller->line.used)
		outlet_put(&teller->lines, teller->line.data, teller->line.used);
	teller->line.used = 0;
}

static void pay_line(struct errand *errand, const char *file)
{
	const struct findings *findings = errand->findings;

	errand->owes_line = false;
	errand->timer.due_ns = 0;
	print_line(errand->teller, &errand->incident,
		   findings->has_account ? &findings->account : NULL, file);
}

static void on_errand_done(struct helper *helper, const struct error *err)
{
	struct errand *errand = container_of(helper, struct errand, helper);
	struct teller *teller = errand->teller;
	bool is_saved = errand->has_incident && saves(errand) && !err->failed;
	char file[PATH_MAX + INCIDENT_NAME_SIZE];

	if (errand->has_incident && saves(errand))
		teller->last_save.end_ns = teller->sink->now_ns + 2 * LOOK_NS;
	if (is_saved)
		snprintf(file, sizeof(file), "%s/%s", teller->options.dir, errand->findings->name);
	if (errand->owes_line)
		pay_line(errand, is_saved ? file : NULL);
	else if (is_saved)
		note("%s has been saved after all", file);
	if (!err->failed)
		return;
	if (teller->is_starting || teller->run->input)
		error_set(&teller->run->err, "%s", err->text);
	else
		note("warning: %s%s",
		     errand->has_incident && saves(errand) ? "an incident was not saved: " : "",
		     err->text);
}

static void look_at_errand(struct waiter *timer)
{
	struct errand *errand = container_of(timer, struct errand, timer);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!errand->awaits_save && errand->findings->has_account) {
		errand->awaits_save = true;
		errand->patience_ns = now_ns + SAVE_WAIT_NS;
	}
	timer->due_ns = now_ns + LOOK_NS;
	if (now_ns < errand->patience_ns)
		return;
	pay_line(errand, NULL);
	if (saves(errand))
		note("warning: %s is slow or hangs; the incident will be saved when it answers",
		     errand->teller->options.dir);
}

static void wait_for_errand(struct errand *errand)
{
	if (errand->teller->run->input)
		helper_wait(&errand->helper, UINT64_MAX);
	while (errand->owes_line && !helper_wait(&errand->helper, LOOK_NS))
		look_at_errand(&errand->timer);
}

void teller_wait(struct teller *teller)
{
	wait_for_errand(&teller->saver);
	wait_for_errand(&teller->spare);
}

bool teller_is_busy(const struct teller *teller)
{
	return teller->saver.owes_line || teller->spare.owes_line;
}

void teller_tell(struct teller *teller, const struct incident *incident)
{
	struct errand *errand = teller->saver.helper.pid ? &teller->spare : &teller->saver;
	const struct sink *sink = teller->sink;

	if (teller->saver.helper.pid && teller->options.dir)
		note("warning: an incident was not saved: %s has yet to take an earlier one",
		     teller->options.dir);
	/* A log has no events to replay. */
	if (errand->helper.pid || sink->info->rows) {
		print_line(teller, incident, NULL, NULL);
		return;
	}
	errand->incident = *incident;
	errand->has_incident = errand->owes_line = true;
	errand->awaits_save = false;
	errand->timer.due_ns = clock_ns(CLOCK_MONOTONIC) + LOOK_NS;
	errand->patience_ns = errand->timer.due_ns + DIAGNOSIS_WAIT_NS;
	errand->findings->has_account = false;
	account_from_symptoms(&errand->findings->account, incident, &sink->info->devices);
	if (saves(errand))
		teller->last_save = (struct span){ sink->now_ns, UINT64_MAX };
	helper_start(&errand->helper);
	if (teller->run->input)
		wait_for_errand(errand);
}

static bool holds_folder(const struct findings *findings, struct io_dev disk)
{
	for (uint32_t i = 0; i < findings->folder_disk_count; i++) {
		if (io_dev_equal(findings->folder_disks[i], disk))
			return true;
	}
	return false;
}

bool teller_may_have_caused(const struct teller *teller, const struct symptom *symptom)
{
	const struct device *device = device_table_find(&teller->sink->info->devices, symptom->dev);
	const struct findings *findings = teller->saver.findings;

	if (symptom->span.start_ns < teller->last_save.start_ns ||
	    symptom->span.start_ns >= teller->last_save.end_ns)
		return false;
	for (uint32_t i = 0; device && i < device->extent_count; i++) {
		if (holds_folder(findings, device->extents[i].disk))
			return true;
	}
	return holds_folder(findings, symptom->dev);
}

static int errand_init(struct errand *errand, struct teller *teller)
{
	struct run *run = teller->run;

	errand->teller = teller;
	errand->helper = (struct helper){ .work = run_errand, .done = on_errand_done };
	errand->timer = (struct waiter){ .wake = look_at_errand, .fd = -1 };
	errand->findings = helper_share(sizeof(*errand->findings), &run->err);
	if (!errand->findings || helper_init(&errand->helper, &run->loop, &run->err))
		return -1;
	return loop_add(&run->loop, &errand->timer, &run->err);
}

static void errand_free(struct errand *errand, struct loop *loop)
{
	helper_free(&errand->helper);
	loop_remove(loop, &errand->timer);
	if (errand->findings)
		munmap(errand->findings, sizeof(*errand->findings));
}

/* A mistyped name must fail now, not in the night. */
static void check_folder(struct teller *teller)
{
	teller->is_starting = true;
	helper_start(&teller->saver.helper);
	if (!helper_wait(&teller->saver.helper, teller->run->input ? UINT64_MAX : SAVE_WAIT_NS))
		note("warning: %s does not answer; nothing can be saved until it does",
		     teller->options.dir);
	teller->is_starting = false;
}

struct teller *teller_new(struct run *run, const struct watch_options *options,
			  const struct sink *sink, struct recorder *recorder)
{
	struct teller *teller = alloc_zeroed(1, sizeof(*teller), &run->err);

	if (!teller)
		return NULL;
	teller->run = run;
	teller->options = *options;
	teller->sink = sink;
	teller->recorder = recorder;
	outbuf_init(&teller->line, -1, "");
	if (errand_init(&teller->saver, teller) || errand_init(&teller->spare, teller) ||
	    outlet_init(&teller->lines, STDOUT_FILENO, &run->loop, &run->err) ||
	    outlet_init(&teller->notes, STDERR_FILENO, &run->loop, &run->err)) {
		teller_end(teller);
		return NULL;
	}
	if (!run->input) {
		note_outlet = &teller->notes;
		teller->earlier_handler = note_set_handler(queue_note);
	}
	if (options->dir)
		check_folder(teller);
	return teller;
}

void teller_end(struct teller *teller)
{
	if (!teller)
		return;
	teller_wait(teller);
	if (teller->saver.has_incident && !helper_wait(&teller->saver.helper, SAVE_WAIT_NS))
		note("warning: ending with an incident not saved");
	errand_free(&teller->saver, &teller->run->loop);
	errand_free(&teller->spare, &teller->run->loop);
	outlet_close(&teller->lines);
	outlet_close(&teller->notes);
	if (note_outlet)
		note_set_handler(teller->earlier_handler);
	note_outlet = NULL;
	free(teller);
}
