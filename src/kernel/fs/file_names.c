/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/file_names.h"

#include <stdlib.h>
#include <string.h>

/* 200 names a second, and 4,000 at once; large files may have as many again. */
#define QUESTION_NS (5 * NS_PER_MS)
#define CREDIT_NS (4000 * QUESTION_NS)
#define LARGE_WEIGHT 2048
#define LEAST_WEIGHT 16
/* Neighbouring inodes get neighbouring sets, so that a few files touch few pages of the table. */
#define NEIGHBOURS 32

static struct known_file *set_of(struct file_names *names, struct file_key key)
{
	uint32_t hash = hash_u64(key.inode / NEIGHBOURS ^ key.subvolume << 24 ^ key.mount << 48) +
			(uint32_t)(key.inode % NEIGHBOURS);

	return names->files[hash % KNOWN_FILE_SETS];
}

static struct known_file *find_file(struct file_names *names, struct file_key key)
{
	struct known_file *set = set_of(names, key);

	for (size_t i = 0; i < KNOWN_FILE_WAYS; i++) {
		if (set[i].id > names->last_forgotten_id && !memcmp(&set[i].key, &key, sizeof(key)))
			return &set[i];
	}
	return NULL;
}

bool file_names_knows(struct file_names *names, struct file_key key)
{
	return find_file(names, key);
}

/* A free entry goes first, then a small file, and of equals the one that was used longest ago. */
static uint64_t worth_keeping(const struct file_names *names, const struct known_file *file)
{
	if (file->id <= names->last_forgotten_id)
		return 0;
	return file->used_ns + (file->weight == LARGE_WEIGHT ? 3600 * NS_PER_S : 1);
}

struct known_file *file_names_use(struct file_names *names, const struct facts *facts,
				  struct file_key key, struct io_dev filesystem, uint64_t sectors)
{
	struct known_file *file = find_file(names, key);

	if (!file) {
		struct known_file *set = set_of(names, key);

		file = set;
		for (size_t i = 1; i < KNOWN_FILE_WAYS; i++) {
			if (worth_keeping(names, &set[i]) < worth_keeping(names, file))
				file = &set[i];
		}
		*file = (struct known_file){ .key = key,
					     .id = ++names->last_id,
					     .filesystem = filesystem };
	}
	file->used_ns = facts->now_ns;
	file->weight =
		(uint32_t)min_u64(file->weight + max_u64(sectors, LEAST_WEIGHT), LARGE_WEIGHT);
	return file;
}

bool file_names_should_ask(struct file_names *names, const struct facts *facts,
			   const struct known_file *file)
{
	uint64_t credit_ns = file->weight == LARGE_WEIGHT ? 2 * CREDIT_NS : CREDIT_NS;

	if (file->asked > facts->checkpoints || names->paid_until_ns > facts->now_ns + credit_ns)
		return false;
	names->paid_until_ns = max_u64(names->paid_until_ns, facts->now_ns) + QUESTION_NS;
	return true;
}

static void tell_name(struct facts *facts, const struct known_file *file, const char *path,
		      bool deleted)
{
	struct io_event *fact = facts_add(facts, IO_EVENT_FILE_NAME, path);

	known_file_describe(file, fact);
	if (deleted)
		fact->file.flags |= FILE_FACT_DELETED;
}

static void tell_if_due(struct file_names *names, struct facts *facts, struct waiting_name *name)
{
	const struct known_file *file;

	if (!name->path || name->valid_ns > facts->now_ns)
		return;
	file = find_file(names, name->key);
	if (file && file->id == name->id)
		tell_name(facts, file, name->path, name->deleted);
	free(name->path);
	name->path = NULL;
}

void file_names_answer(struct file_names *names, struct facts *facts,
		       const struct fs_answer *answer, uint64_t valid_ns)
{
	const struct fs_question *question = &answer->question;
	struct file_key key = { question->serial, question->subvolume, question->inode };
	struct known_file *file = find_file(names, key);
	uint32_t slot = (names->first_waiting + names->waiting_count) % WAITING_NAMES_MAX;

	if (!file || file->id != question->id || !answer->found)
		return;
	if (valid_ns <= facts->now_ns) {
		tell_name(facts, file, answer->path, answer->deleted);
	} else if (names->waiting_count < WAITING_NAMES_MAX) {
		names->waiting[slot] = (struct waiting_name){ .key = key,
							      .id = file->id,
							      .valid_ns = valid_ns,
							      .path = strdup(answer->path),
							      .deleted = answer->deleted };
		names->waiting_count++;
		file->waiting_slot = slot + 1;
	}
}

void file_names_tell_due(struct file_names *names, struct facts *facts, bool all)
{
	for (uint32_t i = 0; all && i < names->waiting_count; i++)
		tell_if_due(names, facts,
			    &names->waiting[(names->first_waiting + i) % WAITING_NAMES_MAX]);
	while (names->waiting_count) {
		struct waiting_name *name = &names->waiting[names->first_waiting];

		tell_if_due(names, facts, name);
		if (name->path)
			break;
		names->first_waiting = (names->first_waiting + 1) % WAITING_NAMES_MAX;
		names->waiting_count--;
	}
}

void file_names_end(struct file_names *names, struct facts *facts, struct file_key key,
		    bool deleted)
{
	struct known_file *file = find_file(names, key);

	if (!file)
		return;
	if (file->waiting_slot)
		tell_if_due(names, facts, &names->waiting[file->waiting_slot - 1]);
	if (deleted)
		tell_name(facts, file, NULL, true);
	file->id = 0;
}

void file_names_forget(struct file_names *names)
{
	names->last_forgotten_id = names->last_id;
	for (; names->waiting_count; names->waiting_count--) {
		free(names->waiting[names->first_waiting].path);
		names->waiting[names->first_waiting].path = NULL;
		names->first_waiting = (names->first_waiting + 1) % WAITING_NAMES_MAX;
	}
}
