/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libblkid tells what a volume holds, and reads the device itself where the volume lies on it in
 * one piece. But it knows nothing of extents, passes over LVM's hidden devices, and seeks no
 * firmware RAID on a partition. For those it gets a sparse copy of the places where signatures lie.
 */
#include "format/contents/signatures.h"

#include <endian.h>
#include <fcntl.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/files.h"
#include "system/device/direct_io.h"

#define PAGE_BYTES (4 * LVWC_KIB)
#define HEAD_BYTES (LVWC_MIB + 64 * LVWC_KIB) /* UDF and VMFS have a magic at 1 MiB */
#define TAIL_BYTES (768 * LVWC_KIB)           /* two ZFS labels, wherever they are aligned */
#define SPOT_BYTES (16 * LVWC_KIB)
#define PREFETCH_BYTES (544 * LVWC_KIB) /* at each end; only four places lie further in */
#define LARGEST_FOLIO (2 * LVWC_MIB)
#define MOST_MAGICS 1024 /* ZFS has several hundred */
#define LUKS2_JSON_OFFSET 4096
#define LUKS2_JSON_BYTES (60 * LVWC_KIB)

struct sample {
	struct lvwc_ctx *ctx;
	struct lvwc_volume *volume;
	char *buffer;
	int fd;
	int device_fd; /* negative when the volume is in several pieces */
	uint64_t device_offset;
	bool has_data;
	blkid_probe probe;
};

static void sample_release(struct sample *sample)
{
	blkid_free_probe(sample->probe);
	lvwc_fd_release(&sample->fd);
	lvwc_fd_release(&sample->device_fd);
	free(sample->buffer);
}

/* How many bytes come before the first page of zeros. */
static size_t data_length(const char *data, size_t size)
{
	static const char zeros[PAGE_BYTES];
	size_t at = 0;

	while (at < size && memcmp(data + at, zeros, LVWC_MIN(PAGE_BYTES, size - at)) != 0)
		at += PAGE_BYTES;
	return LVWC_MIN(at, size);
}

static int copy_window(struct sample *sample, uint64_t offset, uint64_t size)
{
	uint64_t bytes = lvwc_volume_bytes(sample->volume);

	if (offset >= bytes)
		return 0;
	size = LVWC_MIN(size, bytes - offset);
	LVWC_TRY(lvwc_volume_read(sample->volume, offset, sample->buffer, size));
	for (size_t at = 0; at < size; at += PAGE_BYTES) {
		const size_t length = data_length(sample->buffer + at, size - at);

		if (length == 0)
			continue;
		sample->has_data = true;
		errno = ENOSPC;
		if (pwrite(sample->fd, sample->buffer + at, length, (off_t)(offset + at)) !=
		    (ssize_t)length)
			return lvwc_fail_errno(sample->ctx, "cannot keep a sample of %s",
					       lvwc_volume_label(sample->volume));
		at += length;
	}
	return 0;
}

/* libblkid knows NTFS by its master file table, which may be anywhere. Other data gives 0. */
static uint64_t ntfs_table_offset(const char *boot_sector)
{
	unsigned per_cluster = (unsigned char)boot_sector[13];
	uint16_t sector_size;
	uint64_t cluster;

	if (memcmp(boot_sector + 3, "NTFS    ", 8) != 0)
		return 0;
	memcpy(&sector_size, boot_sector + 11, sizeof(sector_size));
	memcpy(&cluster, boot_sector + 48, sizeof(cluster));
	if (per_cluster >= 240)
		per_cluster = 1U << (256 - per_cluster);
	return le64toh(cluster) * per_cluster * le16toh(sector_size);
}

/* The anchor in the last sector of a DDF RAID device points to the header that identifies it. */
static uint64_t ddf_header_offset(const char *anchor)
{
	uint64_t sector;

	memcpy(&sector, anchor + 96, sizeof(sector));
	return memcmp(anchor, "\xde\x11\xde\x11", 4) == 0 ? be64toh(sector) * LVWC_SECTOR : 0;
}

static int open_sample(struct sample *sample)
{
	struct lvwc_stretch first;
	int fd;

	/* The device is opened a second time, because libblkid cannot use direct I/O. */
	if (lvwc_volume_locate(sample->volume, 0, &fd, &first) &&
	    first.size >= lvwc_volume_bytes(sample->volume))
		sample->device_fd =
			open(lvwc_path("/proc/self/fd/%d", fd).text, O_RDONLY | O_CLOEXEC);
	sample->device_offset = first.offset;
	sample->buffer = lvwc_aligned_buffer(HEAD_BYTES);
	return sample->buffer ? 0 : lvwc_fail_memory(sample->ctx);
}

static int take_sample(struct sample *sample)
{
	uint64_t bytes = lvwc_volume_bytes(sample->volume);
	uint64_t ntfs_table;
	uint64_t ddf_header;

	sample->fd = memfd_create("lvwc-sample", MFD_CLOEXEC);
	if (sample->fd < 0 || ftruncate(sample->fd, (off_t)bytes) < 0)
		return lvwc_fail_errno(sample->ctx, "cannot keep a sample of %s",
				       lvwc_volume_label(sample->volume));

	LVWC_TRY(copy_window(sample, 0, HEAD_BYTES));
	if (bytes <= HEAD_BYTES)
		return 0;
	ntfs_table = ntfs_table_offset(sample->buffer);
	if (ntfs_table)
		LVWC_TRY(copy_window(sample, ntfs_table, SPOT_BYTES));
	/* These hold the VMFS superblock, and are the last places for LUKS2's second header. */
	LVWC_TRY(copy_window(sample, 2 * LVWC_MIB, SPOT_BYTES));
	LVWC_TRY(copy_window(sample, 4 * LVWC_MIB, SPOT_BYTES));
	LVWC_TRY(copy_window(sample, bytes - TAIL_BYTES, TAIL_BYTES));
	ddf_header = ddf_header_offset(sample->buffer + TAIL_BYTES - LVWC_SECTOR);
	return ddf_header ? copy_window(sample, ddf_header, SPOT_BYTES) : 0;
}

static int fail_probe(struct sample *sample)
{
	return lvwc_fail(sample->ctx, -EIO, "libblkid cannot examine %s",
			 lvwc_volume_label(sample->volume));
}

blkid_probe lvwc_probe_start(int fd, uint64_t offset, uint64_t size)
{
	uint64_t lead = offset % LARGEST_FOLIO;
	blkid_probe probe = blkid_new_probe();
	struct stat status;

	/* What is written through a mapping of a device, or by DAX, goes past its page cache. */
	if (probe && fstat(fd, &status) == 0 &&
	    (!S_ISBLK(status.st_mode) ||
	     posix_fadvise(fd, (off_t)(offset - lead), (off_t)(lead + size + LARGEST_FOLIO),
			   POSIX_FADV_DONTNEED) == 0) &&
	    blkid_probe_set_device(probe, fd, (blkid_loff_t)offset, (blkid_loff_t)size) == 0)
		return probe;
	blkid_free_probe(probe);
	return NULL;
}

static int start_probe(struct sample *sample, bool on_device, unsigned sector_size)
{
	blkid_free_probe(sample->probe);
	sample->probe = lvwc_probe_start(on_device ? sample->device_fd : sample->fd,
					 on_device ? sample->device_offset : 0,
					 lvwc_volume_bytes(sample->volume));
	if (!sample->probe)
		return fail_probe(sample);
	blkid_probe_set_sectorsize(sample->probe, sector_size);
	blkid_probe_enable_superblocks(sample->probe, 1);
	blkid_probe_set_superblocks_flags(sample->probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_VERSION |
								 BLKID_SUBLKS_MAGIC |
								 BLKID_SUBLKS_BADCSUM);
	blkid_probe_enable_partitions(sample->probe, 1);
	blkid_probe_set_partitions_flags(sample->probe, BLKID_PARTS_MAGIC | BLKID_PARTS_FORCE_GPT);
	return 0;
}

/* libblkid reads some thirty scattered pages, for each of which a disk would have to seek. */
static void prefetch_ends(const struct sample *sample)
{
	uint64_t bytes = lvwc_volume_bytes(sample->volume);
	uint64_t length = LVWC_MIN(bytes, PREFETCH_BYTES);

	posix_fadvise(sample->device_fd, (off_t)sample->device_offset, (off_t)length,
		      POSIX_FADV_WILLNEED);
	posix_fadvise(sample->device_fd, (off_t)(sample->device_offset + bytes - length),
		      (off_t)length, POSIX_FADV_WILLNEED);
}

/* Gives 1 at the next signature, and 0 after the last. */
static int next_signature(struct sample *sample)
{
	int rc = blkid_do_probe(sample->probe);

	return rc < 0 ? fail_probe(sample) : rc == 0;
}

static const char *value_of(const struct sample *sample, const char *name, size_t *size)
{
	const char *value;

	return blkid_probe_lookup_value(sample->probe, name, &value, size) == 0 ? value : NULL;
}

static uint32_t smaller_known(uint32_t a, uint32_t b)
{
	return a && b ? LVWC_MIN(a, b) : a + b;
}

static uint32_t luks2_sector_size(struct sample *sample)
{
	ssize_t length = pread(blkid_probe_get_fd(sample->probe), sample->buffer, LUKS2_JSON_BYTES,
			       blkid_probe_get_offset(sample->probe) + LUKS2_JSON_OFFSET);
	struct json_object *header;
	struct json_object *segments;
	uint32_t smallest = 0;

	sample->buffer[LVWC_MAX(length, 0)] = '\0';
	header = json_tokener_parse(sample->buffer);
	segments = json_object_object_get(header, "segments");
	if (json_object_is_type(segments, json_type_object)) {
		json_object_object_foreach(segments, key, segment) {
			int size =
				json_object_get_int(json_object_object_get(segment, "sector_size"));

			(void)key;
			smallest = smaller_known(smallest, LVWC_MAX((int)LVWC_SECTOR, size));
		}
	}
	json_object_put(header);
	return smallest ? smallest : LVWC_SECTOR;
}

static uint32_t block_size_of(struct sample *sample, const char *type)
{
	const char *tag = value_of(sample, "BLOCK_SIZE", NULL);
	const char *version = value_of(sample, "VERSION", NULL);
	uint64_t size;

	if (strcmp(type, "crypto_LUKS") == 0)
		return version && strcmp(version, "2") == 0 ? luks2_sector_size(sample)
							    : LVWC_SECTOR;
	return tag && lvwc_parse_u64(tag, &size) && size <= UINT32_MAX ? (uint32_t)size : 0;
}

static int list_signatures(struct sample *sample, bool on_device, unsigned sector_size,
			   struct lvwc_contents *out)
{
	bool all_sizes_known = true;
	int rc = start_probe(sample, on_device, sector_size);

	if (rc == 0 && on_device)
		prefetch_ends(sample);
	while (rc >= 0 && (rc = next_signature(sample)) > 0) {
		const char *type = value_of(sample, "TYPE", NULL);
		const char *table = value_of(sample, "PTTYPE", NULL);
		uint32_t size = type ? block_size_of(sample, type) : 0;

		if (!type && !table)
			continue;
		lvwc_append(out->signatures, sizeof(out->signatures), "%s%s",
			    out->signatures[0] ? ", " : "", type ? type : table);
		/* Alone, a protective MBR is what is left of a GPT for another sector size. */
		if (!type && !out->partition_table[0] && strcmp(table, "PMBR") != 0) {
			lvwc_format(out->partition_table, sizeof(out->partition_table), "%s",
				    table);
			size = sector_size;
		}
		all_sizes_known &= size > 0 || !type;
		out->block_size = smaller_known(out->block_size, size);
	}
	/* One signature's large blocks say nothing of another's. */
	if (!all_sizes_known && out->block_size >= PAGE_BYTES)
		out->block_size = 0;
	return rc;
}

int lvwc_probe_contents(struct lvwc_ctx *ctx, struct lvwc_volume *volume, unsigned sector_size,
			struct lvwc_contents *out)
{
	LVWC_AUTO(sample_release)
	struct sample sample = { .ctx = ctx, .volume = volume, .fd = -1, .device_fd = -1 };
	int rc;

	*out = (struct lvwc_contents){ 0 };
	LVWC_TRY(open_sample(&sample));
	rc = sample.device_fd < 0 ? 0 : list_signatures(&sample, true, sector_size, out);
	if (rc == 0 && out->signatures[0])
		return 0;
	/* If the device cannot be read, this gives a clearer error than libblkid does. */
	LVWC_TRY(take_sample(&sample));
	LVWC_TRY(rc);
	if (sample.has_data)
		LVWC_TRY(list_signatures(&sample, false, sector_size, out));
	out->blank = !sample.has_data && !out->signatures[0];
	return 0;
}

/* Wipes it on the volume and in libblkid's view, so that the search finds any spare copy. */
static int wipe_magic(struct sample *sample, bool on_device)
{
	static const char zeros[LVWC_SECTOR];
	bool is_table = !value_of(sample, "SBMAGIC_OFFSET", NULL);
	const char *where = value_of(sample, is_table ? "PTMAGIC_OFFSET" : "SBMAGIC_OFFSET", NULL);
	uint64_t offset;
	size_t size;

	if (!where || !lvwc_parse_u64(where, &offset) ||
	    !value_of(sample, is_table ? "PTMAGIC" : "SBMAGIC", &size))
		return 0;
	LVWC_TRY(lvwc_volume_write(sample->volume, offset, zeros, LVWC_MIN(size, sizeof(zeros))));
	if (blkid_do_wipe(sample->probe, on_device) != 0)
		return fail_probe(sample);
	return 0;
}

static int wipe_all(struct sample *sample, bool on_device)
{
	static const unsigned sector_sizes[] = { 512, 4096 };
	unsigned wiped = 0;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < LVWC_COUNT(sector_sizes); i++) {
		rc = start_probe(sample, on_device, sector_sizes[i]);
		while (rc == 0 && (rc = next_signature(sample)) > 0)
			rc = ++wiped <= MOST_MAGICS ? wipe_magic(sample, on_device)
						    : fail_probe(sample);
	}
	return rc < 0 || wiped == 0 ? rc : lvwc_volume_sync(sample->volume);
}

int lvwc_probe_wipe(struct lvwc_ctx *ctx, struct lvwc_volume *volume)
{
	LVWC_AUTO(sample_release)
	struct sample sample = { .ctx = ctx, .volume = volume, .fd = -1, .device_fd = -1 };

	LVWC_TRY(open_sample(&sample));
	LVWC_TRY(take_sample(&sample));
	if (sample.has_data)
		LVWC_TRY(wipe_all(&sample, false));
	return sample.device_fd < 0 ? 0 : wipe_all(&sample, true);
}
