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

struct kernel_log {
	int fd;
	uint64_t read_ns;
	/* btrfs says only when a scrub or a balance starts and ends. */
	char maintained[SUBJECT_SIZE];
	const char *maintenance; /* NULL if there is none */
};

static const struct pattern {
	const char *words;
	uint32_t level; /* or a more urgent one */
	enum condition_kind kind;
	const char *maintenance; /* that starts; NULL where one ends */
} patterns[] = {
	{ "timeout", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	{ "timed out", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	{ "timing out", LOG_WARNING, CONDITION_TIMEOUT, NULL },
	{ "will reset", LOG_WARNING, CONDITION_RESET, NULL },
	{ "resetting", LOG_INFO, CONDITION_RESET, NULL },
	{ ": reset ", LOG_INFO, CONDITION_RESET, NULL },
	{ "exception Emask", LOG_ERR, CONDITION_COMMAND_ERROR, NULL },
	{ "scrub: started", LOG_INFO, CONDITION_MAINTENANCE, "scrub" },
	{ "balance: start", LOG_INFO, CONDITION_MAINTENANCE, "balance" },
	{ "scrub: ", LOG_INFO, CONDITION_MAINTENANCE, NULL },
	{ "balance: ", LOG_INFO, CONDITION_MAINTENANCE, NULL },
};

/* The last word before the colon: "nvme nvme0: ", "ata1.00: ", "BTRFS info (device sda1): ". */
static bool find_subject(const char *message, char subject[SUBJECT_SIZE])
{
	const char *end = strstr(message, ": "), *start = end;

	if (!end)
		return false;
	while (start > message && start[-1] != ' ')
		start--;
	snprintf(subject, SUBJECT_SIZE, "%.*s", (int)(end - start), start);
	subject[strcspn(subject, strncmp(subject, "ata", 3) ? ")" : ".")] = '\0';
	/* Every disk lies under some such word as "block" or "pci", but no subject lacks a number.
	 */
	return strpbrk(subject, "0123456789") || end[-1] == ')';
}

/* "PRIORITY,SEQUENCE,TIME,FLAGS;MESSAGE\n". What a process wrote has a priority beyond any level.
 */
static void take_record(struct kernel_log *log, struct facts *facts, char *record, struct span span)
{
	char *message = strchr(record, ';'), subject[SUBJECT_SIZE];
	uint32_t priority;

	record[strcspn(record, "\n")] = '\0';
	if (!message || !scan_u32(record, &priority) || !find_subject(message + 1, subject))
		return;
	for (const struct pattern *each = patterns; each < patterns + ARRAY_SIZE(patterns);
	     each++) {
		if (priority > each->level || !strcasestr(message, each->words))
			continue;
		if (each->kind != CONDITION_MAINTENANCE || each->maintenance)
			drivers_tell(facts, subject, each->kind, each->maintenance, span);
		if (each->kind == CONDITION_MAINTENANCE) {
			log->maintenance = each->maintenance;
			strcpy(log->maintained, subject);
		}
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
	if (log->maintenance)
		drivers_tell(facts, log->maintained, CONDITION_MAINTENANCE, log->maintenance, span);
	for (uint32_t i = 0; i < RECORDS_AT_ONCE; i++) {
		ssize_t length = read(log->fd, record, sizeof(record) - 1);

		/* EPIPE says that some were overwritten. */
		if (length <= 0 && (!length || errno != EPIPE))
			return;
		record[length > 0 ? length : 0] = '\0';
		take_record(log, facts, record, span);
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
	close_fd(&((struct kernel_log *)state)->fd);
}

const struct fact_finder kernel_log_finder = {
	.feature = TRACE_KERNEL_LOG,
	.size = sizeof(struct kernel_log),
	.open = log_open,
	.collect = log_collect,
	.close = log_close,
};
