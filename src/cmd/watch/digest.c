/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/digest.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/stop.h"
#include "base/text/escape.h"
#include "render/json.h"
#include "render/times.h"
#include "report/report.h"
#include "run/run.h"

#define SET_TEXT(to, text) set_text(to, sizeof(to), text)

/* Incidents with one diagnosis. A text that is not known is empty. */
struct group {
	char where[16], why[16], device[DEVICE_NAME_SIZE], culprit[64];
	uint64_t count;
	uint64_t first_ns, last_ns; /* since 1970; 0 if no capture has a wall clock */
	/* Of the longest wait. */
	uint64_t wait_ns;
	char victim[64], name[NAME_MAX + 1];
};

struct digest {
	const char *dir;
	struct group *groups;
	size_t group_count;
	uint64_t incidents, skipped;
	uint64_t end_ns; /* of the latest capture, by its wall clock if it has one */
};

static void set_text(char *to, size_t size, const char *text)
{
	snprintf(to, size, "%s", text ? text : "");
}

static const char *path_of(const struct digest *digest, const char *name, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s%s%s", digest->dir, fnmatch("*/", digest->dir, 0) ? "/" : "",
		 name);
	return path;
}

/* "since_ns" counts from the start of the capture. */
static int replay(const char *path, uint64_t since_ns, struct report_summary *summary,
		  struct error *err)
{
	struct run *run = alloc_zeroed(1, sizeof(*run), err);
	struct report report = { 0 };

	if (!run)
		return -1;
	run->input = path;
	outbuf_init(&run->out, -1, "");
	report_init(&report);
	run_open(run, &report.ledger.sink, -1);
	run->selection.cut.since_ns = since_ns;
	if (run_sink(run, &report.ledger.sink, &run->out))
		error_set(err, "%s", run->err.text);
	else if (report.summary.info.cut_short)
		error_set(err, "it lacks its end, where the incident is");
	report_summary_free(summary);
	*summary = report.summary;
	report.summary = (struct report_summary){ 0 };
	report_free(&report);
	run_free(run);
	free(run);
	return err->failed ? -1 : 0;
}

static void describe(struct group *incident, const struct report_summary *summary)
{
	const struct fault *fault = summary->diagnosis.count ? summary->diagnosis.faults : NULL;
	uint64_t time_ns = summary->start_ns + summary->duration_ns;

	if (fault) {
		SET_TEXT(incident->where,
			 fault->where == WHERE_UNKNOWN ? NULL : where_name(fault->where));
		SET_TEXT(incident->why, why_name(fault->why));
		SET_TEXT(incident->device, fault->device);
		SET_TEXT(incident->culprit, party_comm(&fault->culprit));
		SET_TEXT(incident->victim, party_comm(&fault->victim));
		incident->wait_ns = span_length_ns(fault->longest);
		if (incident->wait_ns)
			time_ns = fault->longest.start_ns;
	}
	if (summary->info.has_wall_clock)
		incident->first_ns = incident->last_ns = time_ns + summary->info.wall_offset_ns;
}

/* A capture reaches back by --keep, so it may hold the incident before it, and that may be worse.
 */
static int diagnose(struct digest *digest, const char *path, struct group *incident,
		    struct error *err)
{
	struct report_summary summary = { 0 };
	uint64_t start_ns, end_ns;
	struct stat st;

	if (!stat(path, &st) && (!S_ISREG(st.st_mode) || !st.st_size))
		return error_set(err, "it is empty, or not a file");
	replay(path, 0, &summary, err);
	start_ns = summary.start_ns + summary.info.wall_offset_ns;
	end_ns = start_ns + summary.duration_ns;
	if (!err->failed && start_ns < digest->end_ns && digest->end_ns < end_ns) {
		describe(incident, &summary);
		replay(path, digest->end_ns - start_ns, &summary, err);
		/* Else the two are of one incident. */
		if (summary.diagnosis.count)
			describe(incident, &summary);
	} else {
		describe(incident, &summary);
	}
	if (!err->failed)
		digest->end_ns = end_ns;
	report_summary_free(&summary);
	return err->failed ? -1 : 0;
}

static void merge(struct group *group, const struct group *incident)
{
	struct group before = *group;

	if (incident->wait_ns > group->wait_ns)
		*group = *incident;
	group->count = before.count + 1;
	group->last_ns = max_u64(before.last_ns, incident->last_ns);
	group->first_ns = before.first_ns && incident->first_ns ?
				  min_u64(before.first_ns, incident->first_ns) :
				  max_u64(before.first_ns, incident->first_ns);
}

static void add_capture(struct digest *digest, const char *name, struct error *err)
{
	struct group incident = { .count = 1 }, *group;
	struct error damage = { 0 };
	char path[PATH_MAX];

	SET_TEXT(incident.name, name);
	diagnose(digest, path_of(digest, name, path), &incident, &damage);
	if (stop_requested) {
		error_set(err, "interrupted before the end of %s", digest->dir);
		return;
	}
	if (damage.failed) {
		note("warning: skipping %s: %s", path, damage.text);
		digest->skipped++;
		return;
	}
	digest->incidents++;
	for (size_t i = 0; i < digest->group_count; i++) {
		group = &digest->groups[i];
		if (!strcmp(group->where, incident.where) && !strcmp(group->why, incident.why) &&
		    !strcmp(group->device, incident.device) &&
		    !strcmp(group->culprit, incident.culprit)) {
			merge(group, &incident);
			return;
		}
	}
	group = alloc_grow(digest->groups, digest->group_count, sizeof(*group), err);
	if (!group)
		return;
	digest->groups = group;
	group[digest->group_count++] = incident;
}

static int by_weight(const void *first, const void *second)
{
	const struct group *a = first, *b = second;

	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	if (a->wait_ns != b->wait_ns)
		return a->wait_ns > b->wait_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

static const struct trace_info since_1970 = { .has_wall_clock = true };

static void write_line(const struct digest *digest, const struct group *group, struct outbuf *out)
{
	char time[TIME_TEXT_SIZE], path[PATH_MAX];

	outbuf_printf(out, "%s time%s", count_words(group->count).text, plural(group->count));
	if (group->first_ns)
		outbuf_printf(out, ", %s",
			      wall_time_text(time, &since_1970, group->first_ns, "%F %T", 0));
	if (group->last_ns != group->first_ns)
		outbuf_printf(out, " to %s",
			      wall_time_text(time, &since_1970, group->last_ns, "%F %T", 0));
	outbuf_printf(out, ": %s",
		      !*group->why  ? "nothing that report would call slow" :
		      *group->where ? group->where :
				      "a wait");
	if (*group->device)
		outbuf_printf(out, " on %s", group->device);
	if (*group->why)
		outbuf_printf(out, " (%s)", group->why);
	if (*group->culprit)
		outbuf_printf(out, ", behind %s", name_words(group->culprit).text);
	if (group->wait_ns)
		outbuf_printf(out, "; %s waited up to %s",
			      *group->victim ? name_words(group->victim).text : "a task",
			      duration_words(group->wait_ns).text);
	outbuf_puts(out, "; ");
	escape_write(out, path_of(digest, group->name, path), ESCAPE_TEXT);
	outbuf_puts(out, "\n");
}

static void write_time(struct json *json, const char *key, uint64_t time_ns)
{
	char time[TIME_TEXT_SIZE];

	json_string_or_null(json, key,
			    time_ns ? iso_time_text(time, &since_1970, time_ns, 3) : NULL);
}

static void write_json(const struct digest *digest, struct outbuf *out)
{
	struct json json = { .out = out };
	char path[PATH_MAX];

	json_open(&json, NULL, '{');
	json_u64(&json, "incidents", digest->incidents);
	json_u64(&json, "skipped", digest->skipped);
	json_open(&json, "groups", '[');
	for (size_t i = 0; i < digest->group_count; i++) {
		const struct group *group = &digest->groups[i];

		json_open(&json, NULL, '{');
		json_string_or_null(&json, "where", group->where);
		json_string_or_null(&json, "why", group->why);
		json_string_or_null(&json, "device", group->device);
		json_string_or_null(&json, "culprit", group->culprit);
		json_u64(&json, "count", group->count);
		write_time(&json, "first", group->first_ns);
		write_time(&json, "last", group->last_ns);
		json_string_or_null(&json, "victim", group->victim);
		if (group->wait_ns)
			json_ns_as_us(&json, "wait_us", group->wait_ns);
		else
			json_null(&json, "wait_us");
		json_string(&json, "worst", path_of(digest, group->name, path));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

static int is_capture(const struct dirent *entry)
{
	return !fnmatch("*.blk", entry->d_name, FNM_PERIOD);
}

int digest_write(const char *dir, bool json, struct outbuf *out, struct error *err)
{
	struct digest digest = { .dir = dir };
	struct dirent **entries;
	int count = scandir(dir, &entries, is_capture, alphasort);

	if (count < 0)
		return error_set(err, "cannot read the folder %s: %s", dir, strerror(errno));
	for (int i = 0; i < count; i++) {
		if (!err->failed)
			add_capture(&digest, entries[i]->d_name, err);
		free(entries[i]);
	}
	free((void *)entries);
	if (!count)
		note("%s holds no incidents; 'blksnoop watch --dir' saves them as .blk files", dir);
	else if (!digest.incidents)
		error_set(err, "none of the incidents in %s could be read", dir);
	else if (digest.groups)
		qsort(digest.groups, digest.group_count, sizeof(*digest.groups), by_weight);
	if (json && !err->failed)
		write_json(&digest, out);
	for (size_t i = 0; !json && !err->failed && i < digest.group_count; i++)
		write_line(&digest, &digest.groups[i], out);
	free(digest.groups);
	return outbuf_finish(out, err);
}
