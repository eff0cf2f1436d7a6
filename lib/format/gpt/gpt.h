/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a device's GPT, and finds its partitions in the kernel. */
#pragma once

#include "core/context.h"
#include "system/device/direct_io.h"
#include "system/device/partition.h"

/* These are stored: the type of our partitions, and what precedes the owner in their names. */
#define LVWC_PARTITION_TYPE "108fb24f-ae25-4cce-92bd-795c41fb8b94"
#define LVWC_PARTITION_PREFIX "lvwc"
/* So is the attribute of those that were cut in a table that we did not make. */
#define LVWC_IN_FOREIGN_TABLE (1ULL << 48)

struct lvwc_gpt_header {
	char signature[8];
	uint32_t revision;
	uint32_t size;
	uint32_t crc;
	uint32_t reserved;
	uint64_t own_lba;
	uint64_t other_lba;
	uint64_t first_usable_lba;
	uint64_t last_usable_lba;
	uint8_t disk_guid[16];
	uint64_t entries_lba;
	uint32_t entry_count;
	uint32_t entry_size;
	uint32_t entries_crc;
} __attribute__((packed));

struct lvwc_gpt_entry {
	uint8_t type[16];
	uint8_t guid[16];
	uint8_t rest[96];
};

/* One of the two copies of a table, as it lies on the device. */
struct lvwc_gpt_copy {
	struct lvwc_gpt_header header;
	struct lvwc_gpt_entry *entries; /* NULL if the copy is missing or damaged */
	size_t count;
};

struct lvwc_gpt_copies {
	struct lvwc_gpt_copy primary;
	struct lvwc_gpt_copy backup;
};

/* Gives a negative errno only for a lack of memory. What cannot be read counts as damaged. */
int lvwc_gpt_copies_read(struct lvwc_disk *disk, unsigned sector_size, struct lvwc_gpt_copies *out);
void lvwc_gpt_copies_release(struct lvwc_gpt_copies *copies);
/* Whether both are there, and have the same length and checksum. */
bool lvwc_gpt_copies_agree(const struct lvwc_gpt_copies *copies);
bool lvwc_gpt_entry_is_used(const struct lvwc_gpt_entry *entry);

/* The table is read even if only one of its two copies is left. */
int lvwc_gpt_read(struct lvwc_ctx *ctx, dev_t disk, struct lvwc_gpt *out);
/* Does the same through an open device or file. `gpt` has only its path and its sizes so far. */
int lvwc_gpt_read_disk(struct lvwc_ctx *ctx, int fd, struct lvwc_gpt *gpt);
/* Whether it has partitions, and the table and all of them are ours. */
bool lvwc_gpt_is_ours(const struct lvwc_gpt *gpt);
const struct lvwc_partition *lvwc_gpt_find(const struct lvwc_gpt *gpt, const char *guid);

/* Whether the kernel would make devices of its partitions. */
bool lvwc_takes_partitions(dev_t device);
/* The kernel's device with that partition's number and bounds, or 0. */
dev_t lvwc_partition_device(const struct lvwc_partition *partition);
/* The entry for which the kernel has that device, or NULL. */
const struct lvwc_partition *lvwc_gpt_entry_of(const struct lvwc_gpt *gpt, dev_t device);
/* Fills in all but its use and the link to the next. */
void lvwc_partition_describe(const struct lvwc_gpt *gpt, const struct lvwc_partition *partition,
			     struct lvwc_found_partition *out);
