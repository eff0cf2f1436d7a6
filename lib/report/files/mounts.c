/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/files/mounts.h"

#include <string.h>

#include "system/device/dm_task.h"
#include "system/device/mounts.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define MOST_WORDS 32

struct search {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	dev_t volume;
	struct lvwc_mount *mount;
};

/* Reads where a target that only shifts its sectors puts the first one. */
static bool parse_target(const struct lvwc_dm_target *target, dev_t *lower, uint64_t *sector)
{
	const int at = strcmp(target->type, "crypt") == 0 ? 3 : 0;
	char *words[MOST_WORDS];
	const int count = dm_split_words(target->arguments, MOST_WORDS, 0, words);

	*sector = 0;
	if (count <= at || !lvwc_parse_device(words[at], lower))
		return false;
	return strcmp(target->type, "snapshot-origin") == 0 ||
	       ((at || strcmp(target->type, "linear") == 0) && count > at + 1 &&
		lvwc_parse_u64(words[at + 1], sector));
}

/* `piece.volume_offset` counts on `device`, until that is the volume. */
static int descend(struct search *search, dev_t device, struct lvwc_piece piece)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	struct lvwc_dm_device mapping = { 0 };

	if (device == search->volume) {
		piece.next = search->mount->pieces;
		search->mount->pieces = dm_pool_alloc(search->pool, sizeof(piece));
		if (!search->mount->pieces)
			return lvwc_fail_memory(search->ctx);
		*search->mount->pieces = piece;
		return 0;
	}
	if (!lvwc_stack_lies_on(device, search->volume) ||
	    lvwc_sysfs_text(device, "dm/name", mapping.name, sizeof(mapping.name)) < 0)
		return 0;
	LVWC_TRY(lvwc_dm_table_read(search->ctx, &mapping, LVWC_TABLE_LIVE, &table));
	for (struct lvwc_dm_target *at = table.targets; at < table.targets + table.count; at++) {
		const uint64_t start = LVWC_MAX(at->start * LVWC_SECTOR, piece.volume_offset);
		const uint64_t end = LVWC_MIN((at->start + at->sectors) * LVWC_SECTOR,
					      piece.volume_offset + piece.size);
		struct lvwc_piece part = { .offset = piece.offset + start - piece.volume_offset,
					   .size = end - start };
		uint64_t sector;
		dev_t lower;

		if (start >= end || !parse_target(at, &lower, &sector))
			continue;
		part.volume_offset = start + (sector - at->start) * LVWC_SECTOR;
		LVWC_TRY(descend(search, lower, part));
	}
	return 0;
}

static int add_mount(struct search *search, struct libmnt_fs *entry, struct lvwc_mount **first)
{
	const dev_t device = mnt_fs_get_devno(entry);
	struct lvwc_piece whole = { 0 };
	struct lvwc_mount *mount;

	/* In other filesystems, such as btrfs, FIEMAP does not count on the device. */
	if (!mnt_fs_match_fstype(entry, "ext2,ext3,ext4,xfs") ||
	    !lvwc_stack_lies_on(device, search->volume))
		return 0;
	search->mount = mount = dm_pool_zalloc(search->pool, sizeof(*mount));
	if (!mount || !(mount->root = dm_pool_strdup(search->pool, mnt_fs_get_root(entry))) ||
	    !(mount->point = dm_pool_strdup(search->pool, mnt_fs_get_target(entry))))
		return lvwc_fail_memory(search->ctx);
	mount->device = device;
	whole.size = lvwc_sysfs_number(device, "size") * LVWC_SECTOR;
	LVWC_TRY(descend(search, device, whole));
	if (!mount->pieces)
		return 0;
	while (*first && strlen((*first)->root) <= strlen(mount->root))
		first = &(*first)->next;
	mount->next = *first;
	*first = mount;
	return 0;
}

int lvwc_find_mounts(struct lvwc_ctx *ctx, struct dm_pool *pool, dev_t volume,
		     struct lvwc_mount **first)
{
	LVWC_AUTO(lvwc_mounts_release) struct lvwc_mounts at = { .path = LVWC_MOUNTS };
	struct search search = { .ctx = ctx, .pool = pool, .volume = volume };

	*first = NULL;
	while (lvwc_mounts_next(&at))
		LVWC_TRY(add_mount(&search, at.line, first));
	return at.error ? lvwc_fail(ctx, at.error, "cannot read " LVWC_MOUNTS) : 0;
}
