/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/gpt.h"

#include <ctype.h>
#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/sysmacros.h>

#include "format/contents/signatures.h"
#include "format/metadata/checksum.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define MOST_ENTRIES 32768 /* The kernel reads no longer table. */
#define PROTECTIVE_TYPE 0xee

struct mbr {
	uint8_t boot_code[440];
	uint8_t disk_id[6];
	struct {
		uint8_t before[4];
		uint8_t type;
		uint8_t after[3];
		uint32_t start;
		uint32_t sectors;
	} __attribute__((packed)) entries[4];
} __attribute__((packed));

static bool is_header(struct lvwc_gpt_header *header, unsigned sector_size, uint64_t lba)
{
	const uint32_t size = le32toh(header->size);
	const uint32_t crc = le32toh(header->crc);

	header->crc = 0;
	return memcmp(header->signature, "EFI PART", sizeof(header->signature)) == 0 &&
	       size >= sizeof(*header) && size <= sector_size &&
	       lvwc_gpt_crc(header, size) == crc && le64toh(header->own_lba) == lba &&
	       le32toh(header->entry_size) == sizeof(struct lvwc_gpt_entry) &&
	       header->entry_count && le32toh(header->entry_count) <= MOST_ENTRIES;
}

static int read_copy(struct lvwc_disk *disk, unsigned sector_size, uint64_t lba,
		     struct lvwc_gpt_copy *out)
{
	LVWC_AUTO(lvwc_free_release) struct lvwc_gpt_header *header = malloc(sector_size);
	LVWC_AUTO(lvwc_free_release) struct lvwc_gpt_entry *entries = NULL;
	const uint64_t sectors = disk->size / sector_size;
	size_t bytes;

	if (!header)
		return -ENOMEM;
	if (lba >= sectors || lvwc_disk_read(disk, lba * sector_size, header, sector_size) < 0 ||
	    !is_header(header, sector_size, lba) || le64toh(header->entries_lba) >= sectors ||
	    le64toh(header->last_usable_lba) >= sectors ||
	    le64toh(header->first_usable_lba) > le64toh(header->last_usable_lba))
		return 0;
	bytes = le32toh(header->entry_count) * sizeof(*entries);
	entries = malloc(bytes);
	if (!entries)
		return -ENOMEM;
	if (lvwc_disk_read(disk, le64toh(header->entries_lba) * sector_size, entries, bytes) < 0 ||
	    lvwc_gpt_crc(entries, bytes) != le32toh(header->entries_crc))
		return 0;
	*out = (struct lvwc_gpt_copy){ *header, entries, le32toh(header->entry_count) };
	entries = NULL;
	return 0;
}

int lvwc_gpt_copies_read(struct lvwc_disk *disk, unsigned sector_size, struct lvwc_gpt_copies *out)
{
	*out = (struct lvwc_gpt_copies){ 0 };
	LVWC_TRY(read_copy(disk, sector_size, 1, &out->primary));
	return read_copy(disk, sector_size,
			 out->primary.entries ? le64toh(out->primary.header.other_lba)
					      : disk->size / sector_size - 1,
			 &out->backup);
}

void lvwc_gpt_copies_release(struct lvwc_gpt_copies *copies)
{
	free(copies->primary.entries);
	free(copies->backup.entries);
}

bool lvwc_gpt_copies_agree(const struct lvwc_gpt_copies *copies)
{
	return copies->primary.entries && copies->primary.count == copies->backup.count &&
	       copies->primary.header.entries_crc == copies->backup.header.entries_crc;
}

bool lvwc_gpt_entry_is_used(const struct lvwc_gpt_entry *entry)
{
	static const uint8_t unused[sizeof(entry->type)];

	return memcmp(entry->type, unused, sizeof(unused)) != 0;
}

static void add_entry(struct lvwc_gpt *gpt, blkid_partition source)
{
	struct lvwc_partition *partition = &gpt->partitions[gpt->count++];
	const char *type = blkid_partition_get_type_string(source);
	const char *name = blkid_partition_get_name(source);
	const char *guid = blkid_partition_get_uuid(source);

	*partition = (struct lvwc_partition){
		.disk = gpt->disk,
		.number = (unsigned)blkid_partition_get_partno(source),
		.start_bytes = (uint64_t)blkid_partition_get_start(source) * LVWC_SECTOR,
		.size_bytes = (uint64_t)blkid_partition_get_size(source) * LVWC_SECTOR,
		.is_ours = type && guid && strcasecmp(type, LVWC_PARTITION_TYPE) == 0,
	};
	gpt->is_foreign |=
		!partition->is_ours || blkid_partition_get_flags(source) & LVWC_IN_FOREIGN_TABLE;
	lvwc_format(partition->guid, sizeof(partition->guid), "%s", guid ? guid : "");
	if (name && lvwc_starts_with(name, LVWC_PARTITION_PREFIX))
		lvwc_format(partition->owner, sizeof(partition->owner), "%s",
			    name + strlen(LVWC_PARTITION_PREFIX));
}

/* Gives 1 if there is a GPT, and 0 if not. */
static int list_entries(struct lvwc_ctx *ctx, int fd, int flags, struct lvwc_gpt *gpt)
{
	blkid_probe probe = lvwc_probe_start(fd, 0, gpt->size_bytes);
	blkid_parttable table;
	blkid_partlist list;
	int count;

	if (!probe)
		return lvwc_fail(ctx, -EIO, "libblkid cannot examine %s", gpt->path);
	blkid_probe_set_partitions_flags(probe, flags);
	list = blkid_probe_get_partitions(probe);
	table = list ? blkid_partlist_get_table(list) : NULL;
	count = table && strcmp(blkid_parttable_get_type(table), "gpt") == 0
			? blkid_partlist_numof_partitions(list)
			: -1;
	for (int i = 0; i < count && count <= LVWC_MAX_PARTITIONS; i++)
		add_entry(gpt, blkid_partlist_get_partition(list, i));
	blkid_free_probe(probe);
	if (count > LVWC_MAX_PARTITIONS)
		return lvwc_fail(ctx, -E2BIG, "%s has more than %d partitions", gpt->path,
				 LVWC_MAX_PARTITIONS);
	return count >= 0;
}

static int read_mbr(struct lvwc_disk *disk, struct lvwc_gpt *gpt)
{
	struct mbr mbr;

	LVWC_TRY(lvwc_disk_read(disk, 0, &mbr, sizeof(mbr)));
	for (size_t i = 0; i < sizeof(mbr.boot_code); i++)
		gpt->is_foreign |= mbr.boot_code[i] != 0;
	for (size_t i = 0; i < LVWC_COUNT(mbr.entries); i++) {
		if (!mbr.entries[i].type || mbr.entries[i].type == PROTECTIVE_TYPE)
			continue;
		gpt->is_foreign = true;
		gpt->in_mbr[i] = (struct lvwc_byte_range){
			(uint64_t)le32toh(mbr.entries[i].start) * gpt->sector_size,
			(uint64_t)le32toh(mbr.entries[i].sectors) * gpt->sector_size
		};
	}
	return 0;
}

/* libblkid tells neither a table's bounds, nor that it has passed over a copy or an entry. */
static int read_bounds(struct lvwc_disk *disk, struct lvwc_gpt *gpt)
{
	LVWC_AUTO(lvwc_gpt_copies_release) struct lvwc_gpt_copies copies = { 0 };
	const struct lvwc_gpt_header *header = &copies.primary.header;
	const uint64_t sector_size = gpt->sector_size;
	size_t used = 0;
	uint64_t start;
	uint64_t end;

	LVWC_TRY(lvwc_gpt_copies_read(disk, gpt->sector_size, &copies));
	for (size_t i = 0; i < copies.primary.count; i++)
		used += lvwc_gpt_entry_is_used(&copies.primary.entries[i]);
	gpt->is_foreign |= gpt->count == 0 || used > gpt->count;
	gpt->is_damaged = !lvwc_gpt_copies_agree(&copies) || used != gpt->count;
	if (gpt->is_damaged)
		return 0;
	start = LVWC_MAX(le64toh(header->first_usable_lba) * sector_size,
			 le64toh(header->entries_lba) * sector_size +
				 copies.primary.count * sizeof(*copies.primary.entries));
	end = LVWC_MIN(le64toh(header->last_usable_lba) + 1,
		       le64toh(copies.backup.header.entries_lba)) *
	      sector_size;
	gpt->usable = (struct lvwc_byte_range){ start, end - LVWC_MIN(start, end) };
	gpt->ends_early = le64toh(header->other_lba) * sector_size + LVWC_MIB < gpt->size_bytes;
	gpt->slots = (unsigned)LVWC_MIN(copies.primary.count, gpt->slots);
	return 0;
}

int lvwc_gpt_read_disk(struct lvwc_ctx *ctx, int fd, struct lvwc_gpt *gpt)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	int rc = list_entries(ctx, fd, 0, gpt);

	gpt->usable.size_bytes = gpt->size_bytes;
	gpt->slots = LVWC_MAX_PARTITIONS;
	gpt->is_whole = rc == 1;
	if (rc == 0)
		rc = list_entries(ctx, fd, BLKID_PARTS_FORCE_GPT, gpt);
	if (!gpt->is_whole)
		return LVWC_MIN(rc, 0);
	if ((errno = -lvwc_disk_adopt(&disk, fcntl(fd, F_DUPFD_CLOEXEC, 0))) ||
	    (errno = -read_mbr(&disk, gpt)) || (errno = -read_bounds(&disk, gpt)))
		return lvwc_fail_errno(ctx, "cannot read the partition table of %s", gpt->path);
	return 0;
}

int lvwc_gpt_read(struct lvwc_ctx *ctx, dev_t disk, struct lvwc_gpt *out)
{
	LVWC_AUTO(lvwc_fd_release) int fd = -1;

	*out = (struct lvwc_gpt){
		.disk = disk,
		.size_bytes = lvwc_sysfs_number(disk, "size") * LVWC_SECTOR,
		.sector_size = (unsigned)lvwc_sysfs_number(disk, "queue/logical_block_size"),
	};
	if (!lvwc_stack_node(disk, out->path, sizeof(out->path)) || !out->sector_size)
		return lvwc_fail(ctx, -ENODEV, "the block device %u:%u is not in /sys", major(disk),
				 minor(disk));
	if (!lvwc_takes_partitions(disk))
		return 0;
	fd = open(out->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return lvwc_fail_errno(ctx, "cannot open %s", out->path);
	LVWC_TRY(lvwc_gpt_read_disk(ctx, fd, out));
	out->slots = (unsigned)LVWC_MIN(lvwc_sysfs_number(disk, "ext_range") - 1, out->slots);
	return 0;
}

bool lvwc_gpt_is_ours(const struct lvwc_gpt *gpt)
{
	return gpt->count > 0 && !gpt->is_foreign;
}

const struct lvwc_partition *lvwc_gpt_find(const struct lvwc_gpt *gpt, const char *guid)
{
	for (size_t i = 0; i < gpt->count; i++)
		if (gpt->partitions[i].is_ours && strcmp(gpt->partitions[i].guid, guid) == 0)
			return &gpt->partitions[i];
	return NULL;
}

bool lvwc_takes_partitions(dev_t device)
{
	return !lvwc_stack_disk_of(device) && lvwc_sysfs_number(device, "ext_range") > 1 &&
	       lvwc_sysfs_number(device, "size") > 0;
}

/* The kernel's name for a partition, from that of its disk. */
static struct lvwc_words name_partition(const char *disk, unsigned number)
{
	const bool ends_in_digit = disk[0] && isdigit((unsigned char)disk[strlen(disk) - 1]);

	return lvwc_words("%s%s%u", disk, ends_in_digit ? "p" : "", number);
}

static bool has_bounds(dev_t device, const struct lvwc_partition *partition)
{
	return lvwc_sysfs_number(device, "start") * LVWC_SECTOR == partition->start_bytes &&
	       lvwc_sysfs_number(device, "size") * LVWC_SECTOR == partition->size_bytes;
}

dev_t lvwc_partition_device(const struct lvwc_partition *partition)
{
	const struct lvwc_path disk = lvwc_sysfs_target(partition->disk);
	const struct lvwc_words name = name_partition(basename(disk.text), partition->number);
	const dev_t device = lvwc_stack_read_number(
		lvwc_path("%s/%s/dev", lvwc_sysfs_folder(partition->disk).text, name.text).text);

	return device && has_bounds(device, partition) ? device : 0;
}

const struct lvwc_partition *lvwc_gpt_entry_of(const struct lvwc_gpt *gpt, dev_t device)
{
	const uint64_t number = lvwc_sysfs_number(device, "partition");

	for (const struct lvwc_partition *at = gpt->partitions; at < gpt->partitions + gpt->count;
	     at++)
		if (at->number == number && lvwc_partition_device(at) == device)
			return at;
	return NULL;
}

void lvwc_partition_describe(const struct lvwc_gpt *gpt, const struct lvwc_partition *partition,
			     struct lvwc_found_partition *out)
{
	*out = (struct lvwc_found_partition){
		.entry = *partition,
		.device = { .path = out->path,
			    .number = partition->guid[0] ? lvwc_partition_device(partition) : 0,
			    .size_bytes = partition->size_bytes,
			    .sector_size = gpt->sector_size,
			    .dax = lvwc_device_is_dax(gpt->disk) },
	};
	out->is_ready = gpt->is_whole && out->device.number;
	memcpy(out->disk_path, gpt->path, sizeof(out->disk_path));
	lvwc_format(out->path, sizeof(out->path), "%s",
		    name_partition(gpt->path, partition->number).text);
}
