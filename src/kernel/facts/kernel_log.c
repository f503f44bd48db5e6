/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of kernel/facts/drivers.h that reads the kernel's log. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text/number.h"
#include "kernel/facts/drivers.h"

/* A flood of messages must not hold up the reader. */
#define RECORDS_AT_ONCE 256
#define SUBJECT_SIZE 64
#define MAINTAINED_MAX 32

struct kernel_log {
	int fd;
	uint64_t read_ns;
	struct disk_paths paths;
	/* btrfs says only when a balance, or the scrub of each device, starts and ends. */
	struct maintained {
		char subject[SUBJECT_SIZE];
		const char *work;
	} maintained[MAINTAINED_MAX];
	uint32_t maintained_count;
};

/* The first whose words are in the message counts. CONDITION_KINDS stands for no trouble. */
static const struct pattern {
	const char *words;
	uint32_t level; /* or a more urgent one */
	enum condition_kind kind;
	const char *work; /* that starts; or that ends, with CONDITION_KINDS */
} patterns[] = {
	/* The PCIe link has corrected this one, within microseconds. */
	{ " [12] ", LOG_DEBUG, CONDITION_KINDS, NULL },
	{ "timeout", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	{ "timed out", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	{ "timing out", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	{ "Card stuck", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	/* NVMe, before Linux 4.5. */
	{ "Aborting I/O", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	{ "Cancelling I/O", LOG_WARNING, CONDITION_RESET, NULL },
	{ "will reset", LOG_WARNING, CONDITION_RESET, NULL },
	{ "reset occurred", LOG_WARNING, CONDITION_RESET, NULL },
	{ "resetting", LOG_INFO, CONDITION_RESET, NULL },
	{ ": reset ", LOG_INFO, CONDITION_RESET, NULL },
	{ "exception Emask", LOG_ERR, CONDITION_COMMAND_ERROR, NULL },
	{ "transferring data", LOG_ERR, CONDITION_COMMAND_ERROR, NULL },
	{ "scrub: started", LOG_INFO, CONDITION_MAINTENANCE, "scrub" },
	{ "finished on devid", LOG_INFO, CONDITION_KINDS, "scrub" },
	{ "balance: start", LOG_INFO, CONDITION_MAINTENANCE, "balance" },
	{ "balance: resume -", LOG_INFO, CONDITION_MAINTENANCE, "balance" },
	{ "balance: ended", LOG_INFO, CONDITION_KINDS, "balance" },
	{ "balance: paused", LOG_INFO, CONDITION_KINDS, "balance" },
	{ "balance: canceled", LOG_INFO, CONDITION_KINDS, "balance" },
};

/* The last word before the colon: "nvme nvme0: ", "ata1.00: ". Or in "(device sda1 state M): ". */
static bool find_subject(const char *message, char subject[SUBJECT_SIZE])
{
	const char *end = strstr(message, ": "), *start = end;
	const char *named = strstr(message, "(device ");

	if (!end)
		return false;
	if (named && named < end) {
		named += strlen("(device ");
		snprintf(subject, SUBJECT_SIZE, "%.*s", (int)strcspn(named, " :)"), named);
		return *subject;
	}
	while (start > message && start[-1] != ' ')
		start--;
	snprintf(subject, SUBJECT_SIZE, "%.*s", (int)(end - start), start);
	if (!strncmp(subject, "ata", strlen("ata")))
		subject[strcspn(subject, ".")] = '\0';
	/* Disks lie under such words as "block" and "pci", but no subject lacks a number. */
	return strpbrk(subject, "0123456789");
}

static void note_maintenance(struct kernel_log *log, const char *subject,
			     const struct pattern *pattern)
{
	struct maintained *each = log->maintained, *end = each + log->maintained_count;

	if (pattern->kind == CONDITION_KINDS) {
		while (each < end && (strcmp(each->subject, subject) != 0 ||
				      strcmp(each->work, pattern->work) != 0))
			each++;
		if (each < end)
			*each = log->maintained[--log->maintained_count];
	} else if (log->maintained_count < MAINTAINED_MAX) {
		snprintf(end->subject, sizeof(end->subject), "%s", subject);
		end->work = pattern->work;
		log->maintained_count++;
	}
}

/* "PRIORITY,SEQUENCE,TIME,FLAGS;MESSAGE". What a process wrote has a priority beyond any level. */
static void take_record(struct kernel_log *log, struct facts *facts, char *record, struct span span)
{
	char *message, subject[SUBJECT_SIZE];
	uint32_t priority;

	record[strcspn(record, "\n")] = '\0';
	message = strchr(record, ';');
	if (!message || !scan_u32(record, &priority) || !find_subject(message + 1, subject))
		return;
	for (const struct pattern *each = patterns; each < patterns + ARRAY_SIZE(patterns);
	     each++) {
		if (priority > each->level || !strcasestr(message, each->words))
			continue;
		if (each->kind != CONDITION_KINDS)
			drivers_tell(facts, &log->paths, subject, each->kind, each->work, span);
		if (each->work)
			note_maintenance(log, subject, each);
		return;
	}
}

static void log_collect(void *state, struct facts *facts, bool last)
{
	struct kernel_log *log = state;
	struct span span = { max_u64(log->read_ns, facts->info->start_ns),
			     facts_present_ns(facts) };
	char record[8192];

	(void)last;
	log->read_ns = span.end_ns;
	for (uint32_t i = 0; i < log->maintained_count; i++)
		drivers_tell(facts, &log->paths, log->maintained[i].subject, CONDITION_MAINTENANCE,
			     log->maintained[i].work, span);
	for (uint32_t i = 0; i < RECORDS_AT_ONCE; i++) {
		ssize_t length = read(log->fd, record, sizeof(record) - 1);

		if (length > 0) {
			record[length] = '\0';
			take_record(log, facts, record, span);
		} else if (length && errno == EPIPE) {
			/* Some were overwritten, and one may have told of an end. */
			log->maintained_count = 0;
		} else {
			return;
		}
	}
}

/* Each reader has its own position, so this takes nothing from the others. */
static bool log_open(void *state, struct facts *facts)
{
	struct kernel_log *log = state;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/kmsg", facts->machine->dev);
	log->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	return log->fd >= 0 && lseek(log->fd, 0, SEEK_END) >= 0;
}

static void log_close(void *state)
{
	struct kernel_log *log = state;

	close_fd(&log->fd);
	disk_paths_free(&log->paths);
}

const struct fact_finder kernel_log_finder = {
	.feature = TRACE_KERNEL_LOG,
	.size = sizeof(struct kernel_log),
	.open = log_open,
	.collect = log_collect,
	.close = log_close,
};
