/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A stale side keeps its superblock. Erasing that would cost an array whose other sides are lost
 * too its last copy, and would bare a filesystem that starts at the side's first sector. To make
 * the side a spare would not do either: the kernel takes its role from a newer superblock.
 */
#include "format/contents/md_superblock.h"

#include <endian.h>
#include <linux/raid/md_p.h>
#include <string.h>

#include "format/metadata/names.h"

#define OLD_RESERVED_BYTES (64 * LVWC_KIB)
#define MOST_ROLES ((MD_SB_BYTES - sizeof(struct mdp_superblock_1)) / sizeof(uint16_t))

struct block {
	uint64_t offset;
	bool is_old; /* It has version 0.90. */
	union {
		mdp_super_t old;
		struct mdp_superblock_1 new;
		uint32_t words[MD_SB_WORDS];
	};
};

static bool is_redundant(uint32_t level)
{
	return level == 1 || level == 4 || level == 5 || level == 6 || level == 10;
}

static bool is_of_a_side(const struct block *block)
{
	const struct mdp_superblock_1 *new = &block->new;

	if (block->is_old)
		return block->old.md_magic == MD_SB_MAGIC && block->old.major_version == 0 &&
		       is_redundant(block->old.level);
	return le32toh(new->magic) == MD_SB_MAGIC && le32toh(new->major_version) == 1 &&
	       le64toh(new->super_offset) == block->offset / LVWC_SECTOR &&
	       le32toh(new->max_dev) <= MOST_ROLES && is_redundant(le32toh(new->level));
}

static void describe_old(const mdp_super_t *old, struct lvwc_md_superblock *out)
{
	const uint32_t uuid[] = { old->set_uuid0, old->set_uuid1, old->set_uuid2, old->set_uuid3 };

	*out = (struct lvwc_md_superblock){ .is_side = true,
					    .is_marked = old->sb_csum == 0,
					    .events = md_event((mdp_super_t *)old),
					    .number = old->this_disk.number,
					    .update = "summaries" };
	for (unsigned i = 0; i < MD_SB_DISKS; i++)
		if (!(old->disks[i].state & 1U << MD_DISK_ACTIVE))
			out->left_numbers |= 1ULL << i;
	memcpy(out->uuid, uuid, sizeof(out->uuid));
	lvwc_format(out->name, sizeof(out->name), "%u", old->md_minor);
}

static void describe_new(const struct mdp_superblock_1 *new, struct lvwc_md_superblock *out)
{
	char name[sizeof(new->set_name) + 1] = "";
	const char *own = name;

	*out = (struct lvwc_md_superblock){
		.is_side = true,
		.is_marked =
			le32toh(new->feature_map) & MD_FEATURE_BAD_BLOCKS && !new->bblog_offset,
		.events = le64toh(new->events),
		.number = le32toh(new->dev_number),
		.update = "force-no-bbl",
	};
	for (unsigned i = 0; i < 64; i++)
		if (i >= le32toh(new->max_dev) || le16toh(new->dev_roles[i]) >= MD_DISK_ROLE_MAX)
			out->left_numbers |= 1ULL << i;
	memcpy(out->uuid, new->set_uuid, sizeof(out->uuid));
	memcpy(name, new->set_name, sizeof(new->set_name));
	/* The host's name comes first. The rest goes into a command, so it must be plain. */
	if (strchr(name, ':'))
		own = strchr(name, ':') + 1;
	lvwc_format(out->name, sizeof(out->name), "%s", lvwc_name_is_valid(own) ? own : "array");
}

/* The places are those of the versions 1.2, 1.1, 1.0 and 0.90. */
static int find(struct lvwc_volume *volume, struct block *block, struct lvwc_md_superblock *out)
{
	const uint64_t bytes = lvwc_volume_bytes(volume);
	const uint64_t places[] = { MD_SB_BYTES, 0, bytes - bytes % MD_SB_BYTES - 8 * LVWC_KIB,
				    bytes - bytes % OLD_RESERVED_BYTES - OLD_RESERVED_BYTES };

	*out = (struct lvwc_md_superblock){ 0 };
	for (size_t i = 0; bytes > OLD_RESERVED_BYTES && i < LVWC_COUNT(places); i++) {
		block->offset = places[i];
		block->is_old = i + 1 == LVWC_COUNT(places);
		LVWC_TRY(lvwc_volume_read(volume, block->offset, block->words, MD_SB_BYTES));
		if (!is_of_a_side(block))
			continue;
		if (block->is_old)
			describe_old(&block->old, out);
		else
			describe_new(&block->new, out);
		break;
	}
	return 0;
}

int lvwc_md_superblock_read(struct lvwc_volume *volume, struct lvwc_md_superblock *out)
{
	struct block block = { 0 };

	return find(volume, &block, out);
}

static void renew_checksum(struct block *block)
{
	const size_t bytes = sizeof(block->new) + le32toh(block->new.max_dev) * sizeof(uint16_t);
	uint64_t sum = 0;

	block->new.sb_csum = 0;
	for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
		sum += le32toh(block->words[i]);
	if (bytes % sizeof(uint32_t))
		sum += le32toh(block->words[bytes / sizeof(uint32_t)]) & UINT16_MAX;
	block->new.sb_csum = htole32((uint32_t)((sum & UINT32_MAX) + (sum >> 32)));
}

int lvwc_md_superblock_mark_stale(struct lvwc_volume *volume, struct lvwc_md_superblock *out)
{
	struct block block = { 0 };

	LVWC_TRY(find(volume, &block, out));
	if (!out->is_side)
		return 0;
	if (block.is_old) {
		block.old.sb_csum = 0;
	} else {
		/* The kernel takes no device that has bad blocks, and no list of them. */
		block.new.feature_map |= htole32(MD_FEATURE_BAD_BLOCKS);
		block.new.bblog_offset = 0;
		renew_checksum(&block);
	}
	LVWC_TRY(lvwc_volume_write(volume, block.offset, block.words, MD_SB_BYTES));
	return lvwc_volume_sync(volume);
}
