/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each explanation needs its evidence, and the ledger keeps a fault whatever comes after it. */
#include <errno.h>
#include <math.h>

#include "report/report.h"
#include "report/section.h"
#include "scene.h"

#define NO_DEV ((struct io_dev){ 0 })
#define USUAL_MS 0.5
#define FLOOD_DEPTH 32
#define CROWD 20000

enum {
	DB = 100,
	BACKUP,
	LAZY_INIT,
	OTHER_KERNEL_THREAD,
	NEXT_BACKUP,
	RAID_THREAD
};

static struct report report;
static const struct diagnosis *const diagnosis = &report.summary.diagnosis;
/* Each part of a story starts here, and moves it on. */
static double now_ms;
static uint32_t last_pid;

static void read_for(double length_ms, double latency_ms)
{
	for (double end_ms = now_ms + length_ms; now_ms < end_ms;) {
		scene_request(DB, "R", 4, now_ms, now_ms + latency_ms);
		now_ms += fmax(latency_ms, 20) + 1;
	}
}

static void set_up(void)
{
	scene_begin();
	scene_process(DB, "db", "/db");
	scene_process(BACKUP, "backup", "/backup");
	scene_process(LAZY_INIT, "ext4lazyinit", NULL);
	scene_process(OTHER_KERNEL_THREAD, "nfsd", NULL);
	memset(&report, 0, sizeof(report));
	report_init(&report);
	now_ms = 10;
	last_pid = 1000;
	read_for(3000, USUAL_MS);
}

static void tear_down(void)
{
	report_free(&report);
	scene_free();
}

static struct io_event *slow_read(double length_ms)
{
	now_ms += length_ms;
	return scene_request(DB, "R", 4, now_ms - length_ms, now_ms);
}

static void put_on_volume(enum io_event_kind kind, double ms, const struct io_event *on_disk)
{
	struct io_event *event = scene_add(kind, ms, DB);

	event->dev = kind == IO_EVENT_BIO_REMAP ? SCENE_DISK : SCENE_VOLUME;
	event->type = on_disk->type;
	event->sector = event->remap.from_sector = on_disk->sector;
	event->sectors = on_disk->sectors;
	event->remap.from_dev = io_dev_to_kernel(SCENE_VOLUME);
}

/* A write stays inside the volume for two seconds, and then passes the disk at once. */
static void stay_in_volume(enum condition_kind kind, const char *text, bool is_told)
{
	struct io_event write = *scene_request(DB, "WS", 4, now_ms + 2000, now_ms + 2001);

	if (is_told)
		scene_condition(kind, SCENE_VOLUME, text, now_ms + 100, now_ms + 1900);
	put_on_volume(IO_EVENT_BIO_QUEUE, now_ms, &write);
	put_on_volume(IO_EVENT_BIO_REMAP, now_ms + 1999.9, &write);
	put_on_volume(IO_EVENT_BIO_COMPLETE, now_ms + 2001.1, &write);
	now_ms += 2002;
}

/* Keeps the disk's queue full. It serves one request at a time, and a few of them are db's reads.
 */
static void flood(uint32_t tid, const char *type, uint32_t kib, double service_ms)
{
	double done_ms[FLOOD_DEPTH], start_ms = now_ms, read_ms = now_ms;

	for (uint32_t i = 0; now_ms < start_ms + 5000; i++) {
		double *slot = &done_ms[i % FLOOD_DEPTH];
		double from_ms = i < FLOOD_DEPTH ? start_ms + i * 0.001 : *slot;

		if (from_ms > read_ms + 20) {
			now_ms = read_ms = now_ms + (kib == 4 ? service_ms : USUAL_MS);
			scene_request(DB, "R", 4, from_ms, now_ms);
		}
		*slot = now_ms += service_ms;
		scene_request(tid, type, kib, from_ms, now_ms);
	}
}

static struct io_event *sleep_for(enum sleep_reason reason, double length_ms)
{
	now_ms += length_ms;
	return scene_sleep(DB, reason, now_ms - length_ms, now_ms, now_ms);
}

/* The stories. Without its evidence, each differs in as little as it can. */

static void suspension(bool evidence)
{
	stay_in_volume(CONDITION_SUSPENDED, "", evidence);
}

static void full_pool(bool evidence)
{
	stay_in_volume(CONDITION_NO_SPACE, "", evidence);
}

static void snapshot(bool evidence)
{
	stay_in_volume(CONDITION_TARGET, evidence ? "snapshot-origin" : "linear", true);
}

static void freeze(bool evidence)
{
	sleep_for(evidence ? SLEEP_FROZEN : SLEEP_FILESYSTEM, 2000)->dev = SCENE_DISK;
}

static void timeout(bool evidence)
{
	scene_condition(CONDITION_TIMEOUT, evidence ? SCENE_DISK : (struct io_dev){ 8, 32 }, "",
			now_ms + 2900, now_ms + 2900);
	slow_read(3000);
}

static void reset(bool evidence)
{
	double ms = evidence ? now_ms + 2900 : now_ms - 2000;

	scene_condition(CONDITION_RESET, SCENE_DISK, "", ms, ms);
	slow_read(3000);
}

static void failure(bool evidence)
{
	slow_read(200)->error = evidence ? -EIO : 0;
}

static void busy_target(bool evidence)
{
	double from_ms = now_ms;
	struct io_event read = *slow_read(600);

	for (uint32_t i = 0; evidence && i < 2 * 59; i++) {
		uint32_t attempt = i / 2;
		struct io_event *event = scene_add(i % 2 ? IO_EVENT_ISSUE : IO_EVENT_REQUEUE,
						   from_ms + 10 * attempt + (i % 2 ? 10 : 0.1), DB);

		event->dev = read.dev;
		event->type = read.type;
		event->sector = read.sector;
		event->sectors = read.sectors;
	}
}

static void silence(bool evidence)
{
	scene_request(BACKUP, "R", 4, now_ms, now_ms + 3000);
	if (evidence)
		slow_read(3001);
	else
		read_for(3001, USUAL_MS);
}

static void spin_up(bool evidence)
{
	now_ms += evidence ? 20000 : 0;
	slow_read(4000);
}

static void slowdown(bool evidence)
{
	read_for(6000, evidence ? 60 : 3 * USUAL_MS);
}

static void slow_reads(bool evidence)
{
	for (int i = 0; i < (evidence ? 6 : 1); i++) {
		slow_read(400);
		read_for(600, USUAL_MS);
	}
}

static void show_no_memory_limit(uint32_t pid, const char *cgroup)
{
	struct io_event *fact =
		scene_condition(CONDITION_MEMORY_UNLIMITED, NO_DEV, cgroup, now_ms, now_ms + 1000);

	io_task_set(&fact->task, pid, pid, "", IO_COMM_SIZE);
}

static void swap(bool evidence)
{
	show_no_memory_limit(DB, "/");
	sleep_for(evidence ? SLEEP_SWAP : SLEEP_RECLAIM, 500);
}

static void refault(bool evidence)
{
	show_no_memory_limit(NEXT_BACKUP, "/db");
	scene_request(DB, "R", 4, now_ms, now_ms + 299);
	sleep_for(evidence ? SLEEP_REFAULT : SLEEP_PAGE_READ, 300);
}

static void memory_limit(bool evidence)
{
	scene_condition(CONDITION_MEMORY_LIMIT, NO_DEV, evidence ? "/db" : "/backup", now_ms,
			now_ms + 1000)
		->condition.amount = 64 * MIB;
	sleep_for(SLEEP_RECLAIM, 500);
}

/* The memory controller has a hierarchy of its own, in which the paths differ. */
static void memory_limit_of_version_1(bool evidence)
{
	struct io_event *limit =
		scene_condition(CONDITION_MEMORY_LIMIT, NO_DEV, "/small", now_ms, now_ms + 1000);

	io_task_set(&limit->task, evidence ? DB : BACKUP, evidence ? DB : BACKUP, "", IO_COMM_SIZE);
	limit->condition.amount = 64 * MIB;
	sleep_for(SLEEP_RECLAIM, 500);
}

static void memory_hog(bool evidence)
{
	struct io_event *hog =
		scene_condition(CONDITION_MEMORY_HOG, NO_DEV, "/", now_ms, now_ms + 1000);

	io_task_set(&hog->task, evidence ? BACKUP : DB, evidence ? BACKUP : DB,
		    evidence ? "backup" : "db", IO_COMM_SIZE);
	hog->condition.amount = 900 * MIB;
	sleep_for(SLEEP_RECLAIM, 500);
}

static struct io_event *wait_for_cpu(void)
{
	scene_request(DB, "R", 4, now_ms, now_ms + USUAL_MS);
	now_ms += 400;
	return scene_sleep(DB, SLEEP_IO, now_ms - 400, now_ms - 399, now_ms);
}

static void cpu_limit(bool evidence)
{
	scene_condition(CONDITION_CPU_LIMIT, NO_DEV, evidence ? "/db" : "/backup", now_ms,
			now_ms + 500)
		->condition.amount = 10;
	wait_for_cpu();
}

static void cpu_hog(bool evidence)
{
	wait_for_cpu()->sleep.runner_pid = evidence ? BACKUP : 0;
}

static void sample_limit(uint32_t pid, const char *cgroup, uint64_t used)
{
	for (int i = 1; i <= 10; i++) {
		struct io_event *fact = scene_add(IO_EVENT_CGROUP_LIMIT, now_ms + 500 * i, pid);

		fact->dev = SCENE_DISK;
		fact->text = cgroup;
		fact->limit.kind = pid == DB ? LIMIT_READ_IOPS : LIMIT_WRITE_IOPS;
		fact->limit.version = 2;
		fact->limit.per_second = 48;
		fact->limit.used = used;
		fact->limit.interval_ns = 500 * NS_PER_MS;
	}
}

static void io_limit(bool evidence)
{
	sample_limit(DB, "/db", evidence ? 24 : 12);
	read_for(5000, USUAL_MS);
}

static void ceiling(bool evidence)
{
	flood(BACKUP, "R", 4, evidence ? 10 : USUAL_MS);
}

static void neighbour(bool evidence)
{
	flood(evidence ? BACKUP : DB, "WS", 1024, 8);
}

static void own_load(bool evidence)
{
	neighbour(!evidence);
}

static void throttled_neighbour(bool evidence)
{
	sample_limit(BACKUP, "/backup", 24);
	neighbour(evidence);
}

static void lazy_init(bool evidence)
{
	flood(evidence ? LAZY_INIT : OTHER_KERNEL_THREAD, "WS", 1024, 8);
}

static void raid_check(bool evidence)
{
	if (evidence)
		io_task_set(&scene_condition(CONDITION_MAINTENANCE, SCENE_DISK, "check", now_ms,
					     now_ms + 5000)
				     ->task,
			    0, 0, "md0_resync", IO_COMM_SIZE);
	flood(OTHER_KERNEL_THREAD, "R", 1024, 8);
}

/* An array of dm-raid has no md folder, so only its thread's name tells. */
static void dm_raid_check(bool evidence)
{
	scene_process(RAID_THREAD, evidence ? "mdX_resync" : "mdX_raid1", NULL);
	flood(RAID_THREAD, "R", 1024, 8);
}

static void discards(bool evidence)
{
	flood(BACKUP, evidence ? "D" : "WS", 1024, 8);
}

static void lock(bool evidence)
{
	struct io_event *end = sleep_for(SLEEP_INODE_LOCK, 800);

	end->dev = SCENE_DISK;
	end->sleep.waker_tid = end->sleep.waker_pid = evidence ? BACKUP : 0;
}

#define STORY(tell, where, why, action, culprit)                                \
	{                                                                       \
#tell, tell, WHERE_##where, WHY_##why, ACTION_##action, culprit \
	}

static const struct story {
	const char *name;
	void (*tell)(bool evidence);
	enum where where;
	enum why why;
	enum action action;
	const char *culprit;
} stories[] = {
	STORY(suspension, STACK, SUSPENDED, RESUME, ""),
	STORY(full_pool, STACK, NO_SPACE, FREE_SPACE, ""),
	STORY(snapshot, STACK, SNAPSHOT, RESCHEDULE, ""),
	STORY(freeze, FILESYSTEM, SUSPENDED, RESUME, ""),
	STORY(timeout, DEVICE, TIMEOUT, CHECK_HARDWARE, ""),
	STORY(reset, DEVICE, TIMEOUT, CHECK_HARDWARE, ""),
	STORY(failure, DEVICE, ERRORS, CHECK_HARDWARE, ""),
	STORY(busy_target, DEVICE, BUSY, CHECK_HARDWARE, ""),
	STORY(silence, DEVICE, HUNG, CHECK_HARDWARE, ""),
	STORY(spin_up, DEVICE, SLOWED, NONE, ""),
	STORY(slowdown, DEVICE, SLOWED, CHECK_HARDWARE, ""),
	STORY(slow_reads, DEVICE, SLOWED, CHECK_HARDWARE, ""),
	STORY(swap, MEMORY, SWAP, ADD_MEMORY, ""),
	STORY(refault, MEMORY, REFAULT, ADD_MEMORY, ""),
	STORY(memory_limit, MEMORY, LIMIT, RAISE_LIMIT, ""),
	STORY(memory_limit_of_version_1, MEMORY, LIMIT, RAISE_LIMIT, ""),
	STORY(memory_hog, MEMORY, NEIGHBOUR, LIMIT_CULPRIT, "backup"),
	STORY(cpu_limit, CPU, LIMIT, RAISE_LIMIT, ""),
	STORY(cpu_hog, CPU, NEIGHBOUR, LIMIT_CULPRIT, "backup"),
	STORY(io_limit, CGROUP, LIMIT, RAISE_LIMIT, ""),
	STORY(ceiling, DEVICE, LIMIT, PROVISION_MORE, "backup"),
	STORY(neighbour, DEVICE, NEIGHBOUR, LIMIT_CULPRIT, "backup"),
	STORY(throttled_neighbour, DEVICE, NEIGHBOUR, LIMIT_CULPRIT, "backup"),
	STORY(own_load, DEVICE, OWN_LOAD, NONE, ""),
	STORY(lazy_init, DEVICE, MAINTENANCE, RESCHEDULE, "ext4lazyinit"),
	STORY(raid_check, DEVICE, MAINTENANCE, RESCHEDULE, "md0_resync"),
	STORY(dm_raid_check, DEVICE, MAINTENANCE, RESCHEDULE, "mdX_resync"),
	STORY(discards, DEVICE, DISCARD, RESCHEDULE, "backup"),
	STORY(lock, LOCK, NEIGHBOUR, NONE, "backup"),
};

static void play(void)
{
	now_ms += 1;
	read_for(2000, USUAL_MS);
	scene_play(&report.ledger.sink, now_ms);
}

static bool is_told_by(const struct story *story, const struct fault *fault)
{
	return fault->victim.pid == DB && fault->where == story->where &&
	       fault->why == story->why && fault->action == story->action &&
	       !strcmp(fault->culprit.comm, story->culprit);
}

static void assert_comes_first(const struct story *story)
{
	const struct fault *fault = diagnosis->faults;

	ck_assert_msg(diagnosis->count, "%s: nothing is told", story->name);
	ck_assert_msg(is_told_by(story, fault), "%s: %s, %s, action %d: %s", story->name,
		      where_name(fault->where), why_name(fault->why), fault->action,
		      fault->text.text);
}

START_TEST(a_sound_disk_has_no_fault)
{
	play();
	ck_assert_uint_eq(diagnosis->count, 0);
	ck_assert_int_eq(diagnosis->disks[0].finding, FINDING_HEALTHY);
}

START_TEST(an_explanation_holds_with_its_evidence)
{
	stories[_i].tell(true);
	play();
	assert_comes_first(&stories[_i]);
}

START_TEST(an_explanation_does_not_hold_without_it)
{
	const struct story *story = &stories[_i];

	story->tell(false);
	play();
	for (const struct fault *fault = diagnosis->faults;
	     fault < diagnosis->faults + diagnosis->count; fault++)
		ck_assert_msg(fault->victim.pid != DB || fault->why != story->why ||
				      fault->action != story->action,
			      "%s: %s", story->name, fault->text.text);
}

START_TEST(the_load_is_said_to_be_that_of_the_longest_wait)
{
	neighbour(_i);
	play();
	ck_assert_uint_gt(diagnosis->faults[0].count, 1);
	assert_contains(diagnosis->faults[0].text.text, _i ? "such waits. In those 248 ms, backup" :
							     "own load: in those 256 ms, sdb");
}

START_TEST(dm_raid_is_slowed_through_lvm)
{
	dm_raid_check(true);
	play();
	assert_contains(diagnosis->faults[0].text.text, "lvchange --maxrecoveryrate");
}

START_TEST(no_worker_of_the_kernels_is_offered_a_limit)
{
	static const char *const names[] = { "bcache_writebac", "btrfs-endio", "xfsbufd/sda" };

	scene_process(RAID_THREAD, names[_i], NULL);
	flood(RAID_THREAD, "R", 1024, 8);
	play();
	assert_comes_first(&(struct story)STORY(NULL, DEVICE, NEIGHBOUR, NONE, names[_i]));
}

/* That the cgroups above it have no limit says nothing of its own. */
START_TEST(memory_is_not_advised_where_a_limit_was_not_looked_for)
{
	show_no_memory_limit(BACKUP, "/");
	sleep_for(SLEEP_SWAP, 500);
	play();
	assert_comes_first(&(struct story)STORY(NULL, MEMORY, SWAP, NONE, ""));
	assert_contains(diagnosis->faults[0].text.text, "limits on memory were not measured");
}

START_TEST(a_request_that_never_ends_is_a_hang_that_goes_on)
{
	scene_request(DB, "R", 4, now_ms, 0);
	scene_play(&report.ledger.sink, now_ms + 8000);
	assert_comes_first(&(struct story)STORY(NULL, DEVICE, HUNG, CHECK_HARDWARE, ""));
	ck_assert(diagnosis->faults[0].is_open);
	ck_assert_uint_eq(span_length_ns(diagnosis->faults[0].longest), 8 * NS_PER_S);
}

START_TEST(a_wait_in_a_storm_is_told_once)
{
	scene_add(IO_EVENT_SWITCH_STORM, now_ms, 0)->storm.is_on = true;
	slow_read(800);
	scene_sleep(DB, SLEEP_IO, now_ms - 799, now_ms - 40, now_ms + 100)->sleep.state &=
		~(uint64_t)SLEEP_RAN;
	scene_play(&report.ledger.sink, now_ms + 500);
	ck_assert_uint_eq(diagnosis->count, 1);
	ck_assert_uint_eq(diagnosis->faults[0].count, 1);
	ck_assert_int_eq(diagnosis->faults[0].where, WHERE_DEVICE);
}

/* Many processes wait a little, each beside trouble of another disk's. */
static void pass_crowd(uint32_t count, double wait_ms)
{
	for (uint32_t i = 0; i < count; i++) {
		scene_process(++last_pid, "worker", "/crowd");
		scene_sleep(last_pid, SLEEP_FILESYSTEM, now_ms, now_ms + wait_ms, now_ms + wait_ms)
			->dev = SCENE_DISK;
		scene_condition(CONDITION_COMMAND_ERROR, (struct io_dev){ 65, i }, "", now_ms,
				now_ms);
		now_ms += 5;
	}
	now_ms += wait_ms;
}

START_TEST(a_job_that_runs_again_is_told_at_length_once)
{
	scene_process(NEXT_BACKUP, "backup", "/backup");
	flood(BACKUP, "R", 512, 8);
	read_for(3000, USUAL_MS);
	flood(NEXT_BACKUP, "R", 512, 8);
	play();
	ck_assert(diagnosis->faults[0].victim.pid == DB && diagnosis->faults[1].victim.pid == DB);
	ck_assert_uint_eq(diagnosis->faults[0].culprit.pid + diagnosis->faults[1].culprit.pid,
			  BACKUP + NEXT_BACKUP);
	ck_assert(!diagnosis->faults[0].is_repeat && diagnosis->faults[1].is_repeat);
	assert_contains(diagnosis->faults[0].text.text, "Behind 1 more process named backup");
	ck_assert_ptr_null(strstr(section_diagnosis_paragraph(diagnosis, 1).text, "db waited"));
}

START_TEST(a_victim_of_a_later_run_alone_is_still_told)
{
	struct fault faults[3] = { { .why = WHY_NEIGHBOUR, .count = 1, .text = { "first" } } };
	const struct diagnosis told = { .faults = faults, .count = ARRAY_SIZE(faults) };

	faults[0].victim = faults[0].culprit = (struct party){ .kind = CAUSE_PROCESS, .pid = DB };
	faults[1] = faults[0];
	faults[1].culprit.key++;
	faults[2] = faults[1];
	faults[1].is_repeat = true;
	faults[2].victim.pid++;
	faults[2].text = (struct prose){ "other" };
	ck_assert_uint_eq(section_diagnosis_paragraph_count(&told), 2);
	assert_contains(section_diagnosis_paragraph(&told, 1).text, "other");
}

START_TEST(a_ceiling_is_one_fault_whoever_else_uses_the_volume)
{
	uint32_t entries = 0;

	ceiling(true);
	flood(DB, "R", 4, 8);
	play();
	for (uint32_t i = 0; i < diagnosis->count; i++)
		entries += diagnosis->faults[i].victim.pid == DB &&
			   diagnosis->faults[i].why == WHY_LIMIT;
	ck_assert_uint_eq(entries, 1);
}

/* The disk serves 48 parts of 4 KiB in turn, each as quickly as ever. */
START_TEST(the_parts_of_a_split_bio_are_no_stall)
{
	static const enum io_event_kind kinds[] = { IO_EVENT_CREATE, IO_EVENT_ISSUE,
						    IO_EVENT_COMPLETE };

	for (uint32_t i = 0; i <= 3 * 48; i++) {
		enum io_event_kind kind = i ? kinds[(i - 1) % 3] : IO_EVENT_BIO_QUEUE;
		struct io_event *event;

		now_ms += kind == IO_EVENT_COMPLETE ? USUAL_MS : 0;
		event = scene_add(kind, now_ms, DB);
		event->dev = SCENE_DISK;
		io_type_parse(&event->type, "R", 1, false);
		event->sector = i ? (i - 1) / 3 * 8 : 0;
		event->sectors = i ? 8 : 48 * 8;
	}
	play();
	ck_assert_uint_eq(diagnosis->disks[0].stalls.count, 0);
	ck_assert_int_eq(diagnosis->disks[0].finding, FINDING_HEALTHY);
}

/* A sleep in mkdir shows no device. */
START_TEST(a_frozen_file_system_is_named_if_it_is_the_only_one)
{
	scene_mount(SCENE_DISK, "f2fs", "/data");
	scene_mount(SCENE_VOLUME, _i ? "ext4" : "squashfs", "/");
	scene_sleep(BACKUP, SLEEP_FROZEN, now_ms, now_ms + 2000, now_ms + 2000);
	now_ms += 2000;
	play();
	ck_assert_int_eq(diagnosis->faults->why, WHY_SUSPENDED);
	ck_assert(io_dev_equal(diagnosis->faults->dev, _i ? NO_DEV : SCENE_DISK));
	assert_contains(diagnosis->faults->text.text,
			_i ? "The file system was frozen" :
			     "The file system, likely that on /data, was frozen");
}

START_TEST(a_fault_does_not_fade)
{
	stories[_i].tell(true);
	now_ms += 1;
	read_for(60000, USUAL_MS);
	pass_crowd(2 * EPISODES_MAX, 12);
	play();
	assert_comes_first(&stories[_i]);
}

START_TEST(a_crowd_leaves_the_ledger_in_bounds_and_a_longer_wait_in_it)
{
	bool is_told = false;

	pass_crowd(CROWD / 2, 150);
	freeze(true);
	pass_crowd(CROWD / 2, 150);
	play();
	for (uint32_t i = 0; i < diagnosis->count; i++)
		is_told |=
			is_told_by(&(struct story)STORY(freeze, FILESYSTEM, SUSPENDED, RESUME, ""),
				   &diagnosis->faults[i]);
	ck_assert(is_told);
	ck_assert_uint_eq(report.ledger.episodes.count, EPISODES_MAX);
	ck_assert_uint_eq(report.ledger.conditions.count, CONDITIONS_MAX);
	ck_assert_uint_le(diagnosis->count, FAULTS_MAX);
	ck_assert_uint_le(diagnosis->time_lost.count, TIME_LOST_KEPT);
}

START_TEST(a_wait_under_two_limits_is_lost_once)
{
	struct io_event *bytes = scene_add(IO_EVENT_CGROUP_LIMIT, now_ms, DB);

	bytes->dev = SCENE_DISK;
	bytes->text = "/db";
	bytes->limit.kind = LIMIT_READ_BYTES;
	bytes->limit.per_second = MIB;
	sample_limit(DB, "/db", 24);
	now_ms += 3000;
	sleep_for(SLEEP_FILESYSTEM, 2000)->dev = SCENE_DISK;
	play();
	ck_assert_uint_eq(diagnosis->count, 1);
	ck_assert_int_eq(diagnosis->faults[0].where, WHERE_CGROUP);
	ck_assert_uint_eq(diagnosis->faults[0].lost_ns, 2 * NS_PER_S);
}

static bool contradicts(const struct fault *a, const struct fault *b)
{
	if (a->action == ACTION_LIMIT_CULPRIT && b->action == ACTION_RAISE_LIMIT)
		return a->culprit.pid == b->victim.pid;
	if (a->action == ACTION_LIMIT_CULPRIT && b->action == ACTION_LIMIT_CULPRIT)
		return a->culprit.pid == b->victim.pid && b->culprit.pid == a->victim.pid;
	return a->action == ACTION_CHECK_HARDWARE && b->action == ACTION_PROVISION_MORE;
}

static void assert_advice_agrees(const struct story *first, const struct story *second)
{
	first->tell(true);
	now_ms += 1;
	read_for(3000, USUAL_MS);
	second->tell(true);
	play();
	ck_assert_uint_gt(diagnosis->count, 0);
	for (const struct fault *a = diagnosis->faults; a < diagnosis->faults + diagnosis->count;
	     a++) {
		ck_assert(a->why != WHY_UNKNOWN || a->action == ACTION_NONE);
		ck_assert(a->action != ACTION_LIMIT_CULPRIT || party_is_application(&a->culprit));
		for (uint32_t i = 0; i < diagnosis->count; i++)
			ck_assert_msg(!contradicts(a, &diagnosis->faults[i]),
				      "%s, then %s: %s But: %s", first->name, second->name,
				      a->text.text, diagnosis->faults[i].text.text);
	}
}

/* Only buying, and raising a limit, have an opposite. Each meets every story, in both orders. */
START_TEST(no_advice_contradicts_another)
{
	for (const struct story *other = stories; other < stories + ARRAY_SIZE(stories); other++) {
		if (other->tell != ceiling && other->tell != throttled_neighbour)
			continue;
		for (int order = 0; order < 2; order++) {
			assert_advice_agrees(order ? other : &stories[_i],
					     order ? &stories[_i] : other);
			tear_down();
			set_up();
		}
	}
}

TEST_FILE(judge)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_sound_disk_has_no_fault);
	tcase_add_loop_test(tests, an_explanation_holds_with_its_evidence, 0, ARRAY_SIZE(stories));
	tcase_add_loop_test(tests, an_explanation_does_not_hold_without_it, 0, ARRAY_SIZE(stories));
	tcase_add_test(tests, a_job_that_runs_again_is_told_at_length_once);
	tcase_add_test(tests, a_ceiling_is_one_fault_whoever_else_uses_the_volume);
	tcase_add_test(tests, the_parts_of_a_split_bio_are_no_stall);
	tcase_add_loop_test(tests, a_frozen_file_system_is_named_if_it_is_the_only_one, 0, 2);
	tcase_add_test(tests, a_victim_of_a_later_run_alone_is_still_told);
	tcase_add_test(tests, memory_is_not_advised_where_a_limit_was_not_looked_for);
	tcase_add_loop_test(tests, the_load_is_said_to_be_that_of_the_longest_wait, 0, 2);
	tcase_add_test(tests, dm_raid_is_slowed_through_lvm);
	tcase_add_loop_test(tests, no_worker_of_the_kernels_is_offered_a_limit, 0, 3);
	tcase_add_test(tests, a_wait_in_a_storm_is_told_once);
	tcase_add_test(tests, a_request_that_never_ends_is_a_hang_that_goes_on);
	tcase_add_loop_test(tests, a_fault_does_not_fade, 0, ARRAY_SIZE(stories));
	tcase_add_test(tests, a_crowd_leaves_the_ledger_in_bounds_and_a_longer_wait_in_it);
	tcase_add_test(tests, a_wait_under_two_limits_is_lost_once);
	tcase_add_loop_test(tests, no_advice_contradicts_another, 0, ARRAY_SIZE(stories));
}
