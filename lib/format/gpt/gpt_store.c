/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A header holds the checksum of the entries, and lies in another sector. If the power failed
 * between the two writes, the kernel would find no partition at boot, since it does not read the
 * backup. So a changed entry gets a GUID that keeps the checksum as it is, and one sector of each
 * copy is all that is written. libfdisk drafts the entry, and the rest of a new table, in memory.
 */
#include "format/gpt/gpt_store.h"

#include <endian.h>
#include <libfdisk.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/gpt/gpt.h"
#include "format/metadata/checksum.h"

struct store {
	const struct lvwc_gpt *gpt;
	struct lvwc_disk *disk;
	struct lvwc_gpt_copies found;
	struct lvwc_disk draft_file;
	struct lvwc_gpt_copies draft; /* a new table, with the added partition as its first */
	struct fdisk_context *fdisk;
	struct lvwc_gpt_entry *entries; /* as they are to be */
	size_t count;
	char *sector;
};

static void store_release(struct store *store)
{
	fdisk_unref_context(store->fdisk);
	lvwc_disk_release(&store->draft_file);
	lvwc_gpt_copies_release(&store->found);
	lvwc_gpt_copies_release(&store->draft);
	free(store->entries);
	free(store->sector);
}

static int draft_partition(struct store *store, const struct lvwc_partition *wanted)
{
	struct fdisk_parttype *type = fdisk_label_parse_parttype(
		fdisk_get_label(store->fdisk, NULL), LVWC_PARTITION_TYPE);
	struct fdisk_partition *partition = fdisk_new_partition();
	unsigned sector_size = store->gpt->sector_size;
	char name[LVWC_GUID_SIZE];
	int rc = -ENOMEM;

	lvwc_format(name, sizeof(name), LVWC_PARTITION_PREFIX "%s", wanted->owner);
	if (type && partition && fdisk_partition_set_name(partition, name) == 0) {
		fdisk_partition_set_partno(partition, 0);
		fdisk_partition_set_start(partition, wanted->start_bytes / sector_size);
		fdisk_partition_set_size(partition, wanted->size_bytes / sector_size);
		fdisk_partition_size_explicit(partition, 1);
		fdisk_partition_set_type(partition, type);
		rc = fdisk_add_partition(store->fdisk, partition, NULL);
	}
	fdisk_unref_partition(partition);
	fdisk_unref_parttype(type);
	if (rc == 0 && store->gpt->is_foreign)
		rc = fdisk_gpt_set_partition_attrs(store->fdisk, 0, LVWC_IN_FOREIGN_TABLE);
	return rc;
}

static int make_draft(struct store *store, const struct lvwc_partition *added)
{
	const struct lvwc_gpt *gpt = store->gpt;
	int fd = store->draft_file.fd = memfd_create("lvwc-gpt", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, (off_t)gpt->size_bytes) < 0)
		return -errno;
	LVWC_TRY(lvwc_disk_adopt(&store->draft_file, fd));
	store->fdisk = fdisk_new_context();
	if (!store->fdisk)
		return -ENOMEM;
	fdisk_disable_dialogs(store->fdisk, 1);
	LVWC_TRY(fdisk_save_user_sector_size(store->fdisk, gpt->sector_size, gpt->sector_size));
	LVWC_TRY(fdisk_assign_device_by_fd(store->fdisk, fd, gpt->path, 0));
	LVWC_TRY(fdisk_create_disklabel(store->fdisk, "gpt"));
	if (added)
		LVWC_TRY(draft_partition(store, added));
	LVWC_TRY(fdisk_write_disklabel(store->fdisk));
	LVWC_TRY(lvwc_gpt_copies_read(&store->draft_file, gpt->sector_size, &store->draft));
	return lvwc_gpt_copies_agree(&store->draft) ? 0 : -EBADMSG;
}

static void set_entry(struct lvwc_gpt_entry *slot, struct lvwc_gpt_entry entry)
{
	lvwc_gpt_crc_force(&entry, sizeof(entry), entry.guid, lvwc_gpt_crc(slot, sizeof(*slot)));
	*slot = entry;
}

static int edit_entries(struct store *store, const struct lvwc_gpt_copy *base,
			const struct lvwc_partition *added, const struct lvwc_partition *deleted)
{
	store->count = base ? base->count : store->draft.primary.count;
	if (!store->count || (deleted && deleted->number > store->count) ||
	    (added && added->number > store->count))
		return -EBADMSG;
	store->entries = calloc(store->count, sizeof(*store->entries));
	if (!store->entries)
		return -ENOMEM;
	if (base)
		memcpy(store->entries, base->entries, store->count * sizeof(*store->entries));
	if (deleted)
		set_entry(&store->entries[deleted->number - 1], (struct lvwc_gpt_entry){ 0 });
	if (added && lvwc_gpt_entry_is_used(&store->entries[added->number - 1]))
		return -EBADMSG;
	if (added)
		set_entry(&store->entries[added->number - 1], store->draft.primary.entries[0]);
	return 0;
}

static int write_durably(struct lvwc_disk *disk, uint64_t offset, const void *data, size_t size)
{
	LVWC_TRY(lvwc_disk_write(disk, offset, data, size));
	return lvwc_disk_flush(disk);
}

/* A kill between the two copies leaves a further entry of the backup to be put right. */
static int update_copy(struct store *store, const struct lvwc_gpt_copy *copy)
{
	const uint64_t start = le64toh(copy->header.entries_lba) * store->gpt->sector_size;
	const size_t size = sizeof(*store->entries);

	for (size_t i = 0; i < store->count; i++)
		if (memcmp(&copy->entries[i], &store->entries[i], size) != 0)
			LVWC_TRY(write_durably(store->disk, start + i * size, &store->entries[i],
					       size));
	return 0;
}

static int write_copy(struct store *store, struct lvwc_gpt_header header)
{
	const size_t bytes = store->count * sizeof(*store->entries);
	const uint64_t sector_size = store->gpt->sector_size;

	header.entries_crc = htole32(lvwc_gpt_crc(store->entries, bytes));
	header.crc = htole32(lvwc_gpt_crc(&header, sizeof(header)));
	memcpy(store->sector, &header, sizeof(header));
	LVWC_TRY(write_durably(store->disk, le64toh(header.entries_lba) * sector_size,
			       store->entries, bytes));
	return write_durably(store->disk, le64toh(header.own_lba) * sector_size, store->sector,
			     sector_size);
}

/* Makes a table of our own, or completes or mends one. */
static int write_table(struct store *store)
{
	const unsigned sector_size = store->gpt->sector_size;

	LVWC_TRY(write_copy(store, store->draft.backup.header));
	LVWC_TRY(write_copy(store, store->draft.primary.header));
	if (store->gpt->is_whole)
		return 0;
	LVWC_TRY(lvwc_disk_read(&store->draft_file, 0, store->sector, sector_size));
	return write_durably(store->disk, 0, store->sector, sector_size);
}

static int change(struct store *store, const struct lvwc_partition *added,
		  const struct lvwc_partition *deleted)
{
	const struct lvwc_gpt_copies *found = &store->found;
	const struct lvwc_gpt *gpt = store->gpt;
	const struct lvwc_gpt_copy *base = NULL;

	LVWC_TRY(make_draft(store, added));
	if (gpt->is_whole || gpt->count) {
		LVWC_TRY(lvwc_gpt_copies_read(store->disk, gpt->sector_size, &store->found));
		base = found->primary.entries ? &found->primary : &found->backup;
		if (!base->entries)
			return -EBADMSG;
	}
	LVWC_TRY(edit_entries(store, base, added, deleted));
	if (gpt->is_whole && lvwc_gpt_copies_agree(found))
		LVWC_TRY(update_copy(store, &found->backup));
	else if (!gpt->is_foreign && store->count == store->draft.primary.count)
		return write_table(store);
	return base ? update_copy(store, base) : -EBADMSG;
}

static int fail_writing(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt, int rc)
{
	errno = rc < 0 ? -rc : EIO;
	return lvwc_fail_errno(ctx, "cannot write the partition table of %s", gpt->path);
}

int lvwc_gpt_store(struct lvwc_ctx *ctx, struct lvwc_disk *disk, const struct lvwc_gpt *gpt,
		   const struct lvwc_partition *added, const struct lvwc_partition *deleted)
{
	LVWC_AUTO(store_release)
	struct store store = {
		.gpt = gpt, .disk = disk, .draft_file.fd = -1, .sector = calloc(1, gpt->sector_size)
	};
	int rc = store.sector ? change(&store, added, deleted) : -ENOMEM;

	return rc == 0 ? 0 : fail_writing(ctx, gpt, rc);
}

int lvwc_gpt_erase(struct lvwc_ctx *ctx, struct lvwc_disk *disk, const struct lvwc_gpt *gpt)
{
	LVWC_AUTO(lvwc_free_release) char *zeros = calloc(1, gpt->sector_size);
	const uint64_t mbr_and_headers[] = { 0, gpt->sector_size,
					     gpt->size_bytes - gpt->sector_size };
	int rc = zeros ? 0 : -ENOMEM;

	for (size_t i = 0; rc == 0 && i < LVWC_COUNT(mbr_and_headers); i++)
		rc = write_durably(disk, mbr_and_headers[i], zeros, gpt->sector_size);
	return rc == 0 ? 0 : fail_writing(ctx, gpt, rc);
}
