/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/origin/dirtiers.h"

#include <stdlib.h>

#include "base/containers/map.h"

/* A file and its twins can only be in one set of this many entries. */
#define SET_SIZE 8
/* So many sets are used at first. They double only to keep what was used within KEEP_S. */
#define FIRST_SETS 512
#define KEEP_S (10 * CLEAN_AFTER_S)
/* Neighbouring inodes get neighbouring sets, so that a few files touch few pages of the table. */
#define NEIGHBOURS 16
/* No file has this number. Its entries stand for the file systems that are being written to. */
#define ANY_INODE 0

struct dirtier {
	struct dirty_file file;	      /* with a bdi of 0 if the entry is free */
	const struct io_cause *cause; /* the latest to dirty a page; held, or NULL */
	uint32_t pid;		      /* its ID, or that of the process that placed the entry */
	uint32_t syncer_pid;	      /* the first process to submit a write since */
	uint32_t used_s;
	uint32_t losses;
	bool is_shared; /* several processes write the file out, each presumably its own pages */
	bool shares_sector; /* btrfs: another process dirtied it shortly before this one */
	bool is_contested;  /* btrfs: it stands for twins */
};

/* The entries of one inode number on one bdi. */
struct inode_entries {
	struct dirtier *set;
	struct dirtier *placed, *loose;
	bool has_equal;
};

static uint32_t seconds(uint64_t time_ns)
{
	return (uint32_t)(time_ns / NS_PER_S);
}

static bool is_recent(const struct dirtier *entry, uint64_t now_ns)
{
	return seconds(now_ns) - entry->used_s < CLEAN_AFTER_S;
}

static bool is_live(const struct dirtiers *dirtiers, const struct dirtier *entry)
{
	return entry->file.bdi && entry->losses == dirtiers->losses;
}

static bool is_of_inode(const struct dirtiers *dirtiers, const struct dirtier *entry,
			struct dirty_file file)
{
	return entry->file.inode == file.inode && entry->file.bdi == file.bdi &&
	       is_live(dirtiers, entry);
}

static struct dirtier *set_of(const struct dirtiers *dirtiers, struct dirty_file file)
{
	uint32_t hash = hash_u64((file.inode / NEIGHBOURS) ^ (uint64_t)file.bdi << 29) +
			(uint32_t)(file.inode % NEIGHBOURS);

	return dirtiers->entries + (size_t)(hash & (dirtiers->set_count - 1)) * SET_SIZE;
}

/* Each entry stays, or moves to the same seat of a new set. */
static COLD void double_sets(struct dirtiers *dirtiers)
{
	size_t count = (size_t)dirtiers->set_count * SET_SIZE;

	dirtiers->set_count *= 2;
	for (struct dirtier *entry = dirtiers->entries; entry < dirtiers->entries + count;
	     entry++) {
		if (!entry->file.bdi || set_of(dirtiers, entry->file) < dirtiers->entries + count)
			continue;
		entry[count] = *entry;
		*entry = (struct dirtier){ 0 };
	}
}

static bool is_full(const struct dirtiers *dirtiers, const struct dirtier *set, uint64_t now_ns)
{
	for (uint32_t i = SET_SIZE; i--;) {
		if (!is_live(dirtiers, &set[i]) || seconds(now_ns) - set[i].used_s >= KEEP_S)
			return false;
	}
	return true;
}

static struct inode_entries look_up(const struct dirtiers *dirtiers, struct dirty_file file,
				    uint64_t now_ns)
{
	struct inode_entries found = { .set = set_of(dirtiers, file) };

	for (struct dirtier *entry = found.set; entry < found.set + SET_SIZE; entry++) {
		if (!is_of_inode(dirtiers, entry, file))
			continue;
		if (!entry->file.place)
			found.loose = entry;
		else if (entry->file.place == file.place)
			found.placed = entry;
		else
			found.has_equal |= is_recent(entry, now_ns);
	}
	return found;
}

/* This makes room for one more, if it can, and may move any entry. */
static struct inode_entries find_entries(struct dirtiers *dirtiers, struct dirty_file file,
					 uint64_t now_ns)
{
	while (dirtiers->set_count < DIRTIERS_MAX / SET_SIZE &&
	       is_full(dirtiers, set_of(dirtiers, file), now_ns))
		double_sets(dirtiers);
	return look_up(dirtiers, file, now_ns);
}

static void clear_entry(struct dirtier *entry)
{
	io_cause_release(entry->cause);
	*entry = (struct dirtier){ 0 };
}

/* Until this second, a file of the set may have dirty pages whose dirtier was forgotten. */
static uint32_t *doubt_of(const struct dirtiers *dirtiers, const struct dirtier *set)
{
	return &dirtiers->doubt_until_s[(set - dirtiers->entries) / SET_SIZE];
}

/* Never takes the place of the file's loose entry, which the caller may be pointing to. */
static struct dirtier *add_entry(const struct dirtiers *dirtiers, struct dirtier *set,
				 struct dirty_file file, uint64_t now_ns)
{
	struct dirtier *oldest = NULL;

	for (struct dirtier *entry = set; entry < set + SET_SIZE; entry++) {
		if (!is_live(dirtiers, entry)) {
			oldest = entry;
			break;
		}
		if (is_of_inode(dirtiers, entry, file) && !entry->file.place)
			continue;
		if (!oldest || entry->used_s < oldest->used_s)
			oldest = entry;
	}
	oldest = oldest ? oldest : set;
	if (oldest->cause && is_live(dirtiers, oldest) && is_recent(oldest, now_ns))
		*doubt_of(dirtiers, set) = seconds(now_ns) + CLEAN_AFTER_S;
	clear_entry(oldest);
	*oldest = (struct dirtier){ .file = file,
				    .used_s = seconds(now_ns),
				    .losses = dirtiers->losses };
	return oldest;
}

static bool has_table(struct dirtiers *dirtiers, struct error *err)
{
	if (!dirtiers->doubt_until_s)
		dirtiers->doubt_until_s =
			alloc_zeroed(DIRTIERS_MAX / SET_SIZE, sizeof(uint32_t), err);
	if (!dirtiers->entries && dirtiers->doubt_until_s) {
		dirtiers->entries = alloc_zeroed(DIRTIERS_MAX, sizeof(*dirtiers->entries), err);
		dirtiers->set_count = FIRST_SETS;
	}
	return dirtiers->entries;
}

static void set_dirtier(struct dirtier *entry, const struct io_cause *cause, uint64_t now_ns)
{
	io_cause_assign(&entry->cause, cause);
	entry->pid = cause->pid;
	entry->syncer_pid = 0;
	entry->used_s = seconds(now_ns);
}

/* The entry that this process placed; of twins, one that is waiting for its first page. */
static struct dirtier *find_placed_by(const struct dirtiers *dirtiers, struct dirtier *set,
				      struct dirty_file file, uint32_t pid)
{
	struct dirtier *found = NULL;

	for (struct dirtier *entry = set; entry < set + SET_SIZE; entry++) {
		if (entry->pid == pid && entry->file.place && is_of_inode(dirtiers, entry, file) &&
		    (!found || !entry->cause))
			found = entry;
	}
	return found;
}

void dirtiers_filesystem_written(struct dirtiers *dirtiers, struct dirty_file file, uint64_t now_ns,
				 struct error *err)
{
	struct dirtier *entry = dirtiers->last_written;

	if (file.bdi == BDI_OF_BTRFS || !has_table(dirtiers, err))
		return;
	file.inode = ANY_INODE;
	if (!entry || entry->file.place != file.place || !is_of_inode(dirtiers, entry, file)) {
		struct inode_entries found = find_entries(dirtiers, file, now_ns);

		entry = found.placed ? found.placed : add_entry(dirtiers, found.set, file, now_ns);
	}
	entry->used_s = seconds(now_ns);
	dirtiers->last_written = entry;
}

static bool may_have_unseen_equal(const struct dirtiers *dirtiers, struct dirty_file file,
				  uint64_t now_ns)
{
	/* A device's own inode has a number that is no other's. */
	if (file.inode == file.place)
		return false;
	file.inode = ANY_INODE;
	return look_up(dirtiers, file, now_ns).has_equal;
}

void dirtiers_page_dirtied(struct dirtiers *dirtiers, struct dirty_file file,
			   const struct io_cause *cause, uint64_t now_ns, struct error *err)
{
	struct inode_entries found;
	struct dirtier *placed, *loose;

	if (!has_table(dirtiers, err))
		return;
	found = find_entries(dirtiers, file, now_ns);
	if (file.place) {
		set_dirtier(found.placed ? found.placed :
					   add_entry(dirtiers, found.set, file, now_ns),
			    cause, now_ns);
		return;
	}
	placed = find_placed_by(dirtiers, found.set, file, cause->pid);
	if (placed)
		set_dirtier(placed, cause, now_ns);
	/* Most files have one writer, and need no second entry. */
	if (placed && !found.loose)
		return;
	loose = found.loose ? found.loose : add_entry(dirtiers, found.set, file, now_ns);
	if (!is_recent(loose, now_ns))
		loose->is_contested = loose->shares_sector = false;
	else if (loose->cause && loose->pid != cause->pid)
		loose->shares_sector = true;
	set_dirtier(loose, cause, now_ns);
}

void dirtiers_inode_dirtied(struct dirtiers *dirtiers, struct dirty_file file, uint32_t pid,
			    uint64_t now_ns, struct error *err)
{
	struct inode_entries found;
	struct dirtier *placed, *loose;

	if (!has_table(dirtiers, err))
		return;
	dirtiers_filesystem_written(dirtiers, file, now_ns, err);
	found = find_entries(dirtiers, file, now_ns);
	loose = found.loose;
	if (file.bdi == BDI_OF_BTRFS) {
		/* A clean inode may be a twin, if another process just dirtied its number. */
		if (loose && is_recent(loose, now_ns) &&
		    (loose->shares_sector || loose->pid != pid))
			loose->is_contested = true;
		return;
	}
	placed = found.placed ? found.placed : add_entry(dirtiers, found.set, file, now_ns);
	io_cause_release(placed->cause);
	*placed = (struct dirtier){
		.file = file, .pid = pid, .used_s = seconds(now_ns), .losses = dirtiers->losses
	};
	/* If it was a page that made the inode dirty, the event of that page came just before. */
	if (loose && loose->pid == pid && is_recent(loose, now_ns))
		set_dirtier(placed, loose->cause, now_ns);
	if (loose && (placed->cause || !found.has_equal))
		clear_entry(loose);
}

/* Those who sync a file mostly sync their own pages, of which only a sample is seen. */
static const struct io_cause *dirtier_or_submitter(struct dirtier *entry,
						   const struct io_cause *submitter)
{
	if (!submitter)
		return entry->cause;
	entry->is_shared |= entry->syncer_pid && entry->syncer_pid != submitter->pid;
	entry->syncer_pid = submitter->pid;
	return entry->is_shared ? submitter : entry->cause;
}

const struct io_cause *dirtiers_cause_of_write(struct dirtiers *dirtiers, struct dirty_file file,
					       const struct io_cause *submitter, uint64_t now_ns)
{
	struct inode_entries found;
	struct dirtier *placed, *loose;

	if (!dirtiers->entries)
		return submitter;
	found = find_entries(dirtiers, file, now_ns);
	placed = found.placed;
	loose = found.loose;
	/* This leaves a sign for any twin. */
	if (!placed && (loose || found.has_equal))
		placed = add_entry(dirtiers, found.set, file, now_ns);
	if (placed)
		placed->used_s = seconds(now_ns);
	if (submitter && placed && placed->cause && placed->pid == submitter->pid)
		return submitter;
	if (loose && !found.has_equal && !loose->is_contested &&
	    !may_have_unseen_equal(dirtiers, file, now_ns))
		return dirtier_or_submitter(loose, submitter);
	if (placed && placed->cause)
		return dirtier_or_submitter(placed, submitter);
	if (!submitter && (loose || seconds(now_ns) < *doubt_of(dirtiers, found.set)))
		return io_cause_of_kind(CAUSE_UNKNOWN);
	return submitter;
}

void dirtiers_forget(struct dirtiers *dirtiers)
{
	dirtiers->losses++;
}

void dirtiers_free(struct dirtiers *dirtiers)
{
	for (uint32_t i = 0; dirtiers->entries && i < dirtiers->set_count * SET_SIZE; i++)
		io_cause_release(dirtiers->entries[i].cause);
	free(dirtiers->entries);
	free(dirtiers->doubt_until_s);
}
