/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random cuts and deletions, on a file. The table is read back after each write, as at a boot. */
#include "../core/support.h"

#include <blkid.h>
#include <libfdisk.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/gpt/gpt.h"
#include "format/gpt/gpt_store.h"
#include "format/gpt/place.h"
#include "format/gpt/room.h"

#define DISK_BYTES (64 * LVWC_MIB + 12 * LVWC_KIB)

static struct {
	const struct lvwc_gpt *before;
	size_t count_after;
	unsigned flushes;
	int fd;
} edit;

/* Reads the primary copy alone, as the kernel does. Gives -1 if there is no table. */
static int read_table(const struct lvwc_gpt *gpt, struct lvwc_partition *out)
{
	static char head[LVWC_MIB];
	int fd = memfd_create("head", 0);
	blkid_probe probe = blkid_new_probe();
	blkid_partlist list;
	int count;

	assert_int_equal(pread(edit.fd, head, sizeof(head), 0), sizeof(head));
	assert_int_equal(write(fd, head, sizeof(head)), sizeof(head));
	assert_int_equal(ftruncate(fd, DISK_BYTES), 0);
	assert_int_equal(blkid_probe_set_device(probe, fd, 0, 0), 0);
	assert_int_equal(blkid_probe_set_sectorsize(probe, gpt->sector_size), 0);
	list = blkid_probe_get_partitions(probe);
	count = list && blkid_partlist_get_table(list) ? blkid_partlist_numof_partitions(list) : -1;
	for (int i = 0; out && i < count; i++) {
		blkid_partition entry = blkid_partlist_get_partition(list, i);

		assert_string_equal(blkid_partition_get_type_string(entry), LVWC_PARTITION_TYPE);
		out[i] = (struct lvwc_partition){
			.number = (unsigned)blkid_partition_get_partno(entry),
			.start_bytes = (uint64_t)blkid_partition_get_start(entry) * LVWC_SECTOR,
			.size_bytes = (uint64_t)blkid_partition_get_size(entry) * LVWC_SECTOR,
		};
	}
	blkid_free_probe(probe);
	close(fd);
	return count;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __wrap_lvwc_disk_flush(struct lvwc_disk *disk);
int __wrap_lvwc_disk_flush(struct lvwc_disk *disk)
{
	size_t count;

	(void)disk;
	edit.flushes++;
	if (!edit.before)
		return 0;
	count = (size_t)LVWC_MAX(read_table(edit.before, NULL), 0);
	assert_true(count == edit.before->count || count == edit.count_after);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void assert_sound(const struct lvwc_gpt *gpt)
{
	for (const struct lvwc_partition *at = gpt->partitions; at < gpt->partitions + gpt->count;
	     at++) {
		assert_int_equal(at->start_bytes % LVWC_MIB, 0);
		assert_in_range(at->start_bytes, LVWC_MIB, DISK_BYTES - LVWC_MIB - at->size_bytes);
		for (const struct lvwc_partition *other = gpt->partitions; other < at; other++)
			assert_true(other->start_bytes >= at->start_bytes + at->size_bytes ||
				    at->start_bytes >= other->start_bytes + other->size_bytes);
	}
}

static bool has(const struct lvwc_gpt *gpt, const struct lvwc_partition *wanted)
{
	for (const struct lvwc_partition *at = gpt->partitions; at < gpt->partitions + gpt->count;
	     at++)
		if (at->number == wanted->number && at->start_bytes == wanted->start_bytes &&
		    at->size_bytes == wanted->size_bytes)
			return true;
	return false;
}

static void edit_at_random(struct lvwc_ctx *ctx, struct lvwc_disk *disk, struct lvwc_gpt *gpt)
{
	const struct lvwc_gpt before = *gpt;
	const struct lvwc_partition *deleted = NULL;
	struct lvwc_room room;
	int count;

	lvwc_gpt_place(gpt, (1 + random_under(20)) * LVWC_MIB, &room);
	assert_int_equal(room.entry.number != 0, room.entry.size_bytes <= room.largest_bytes);
	if (before.count && (!room.entry.number || random_under(2)))
		deleted = &before.partitions[random_under(before.count)];
	edit.before = &before;
	edit.count_after = deleted ? gpt->count - 1 : gpt->count + 1;
	assert_ok(ctx, edit.count_after ? lvwc_gpt_store(ctx, disk, gpt,
							 deleted ? NULL : &room.entry, deleted)
					: lvwc_gpt_erase(ctx, disk, gpt));
	edit.before = NULL;
	count = read_table(gpt, gpt->partitions);
	assert_int_equal(count, edit.count_after ? (int)edit.count_after : -1);
	gpt->count = edit.count_after;
	gpt->is_whole = count > 0;
	assert_sound(gpt);
	assert_true(deleted || has(gpt, &room.entry));
	for (const struct lvwc_partition *at = before.partitions;
	     at < before.partitions + before.count; at++)
		assert_int_equal(has(gpt, at), at != deleted);
}

static void the_primary_table_is_whole_after_every_write(void **state)
{
	for (unsigned sector_size = 512; sector_size <= 4096; sector_size *= 8) {
		LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
		struct lvwc_gpt gpt = { .path = "scratch",
					.size_bytes = DISK_BYTES,
					.sector_size = sector_size,
					.usable.size_bytes = DISK_BYTES,
					.slots = LVWC_MAX_PARTITIONS };

		edit.fd = memfd_create("disk", 0);
		assert_int_equal(ftruncate(edit.fd, DISK_BYTES), 0);
		assert_int_equal(lvwc_disk_adopt(&disk, edit.fd), 0);
		for (int round = 0; round < 60; round++)
			edit_at_random(*state, &disk, &gpt);
	}
}

static const struct foreign {
	const char *script; /* for sfdisk, on a file of DISK_BYTES */
	uint64_t grown_bytes;
	bool is_hybrid;   /* Its MBR has a partition from 40 to 44 MiB. */
	unsigned fitting; /* how many partitions of 4 MiB */
	unsigned first_mib;
} foreigners[] = {
	{ "label: gpt\n", .fitting = 7, .first_mib = 32 },
	{ "label: gpt\nfirst-lba: 34\nstart=34, size=2014\nstart=16MiB, size=20MiB\n", .fitting = 6,
	  .first_mib = 36 },
	{ "label: gpt\nstart=1MiB, size=35MiB\n", .is_hybrid = true, .fitting = 5,
	  .first_mib = 36 },
	{ "label: gpt\ntable-length: 4\nstart=1MiB, size=1MiB\n", .fitting = 3, .first_mib = 32 },
	{ "label: gpt\ntable-length: 1024\nstart=40MiB, size=1MiB\n", .fitting = 7,
	  .first_mib = 32 },
	{ "label: gpt\nstart=1MiB, size=50MiB\n", 32 * LVWC_MIB, .fitting = 3, .first_mib = 51 },
};

static void make_foreign_table(const struct foreign *foreign)
{
	static const uint8_t hybrid[16] = { [4] = 0x83, [9] = 0x40, [10] = 0x01, [13] = 0x20 };
	FILE *text = fmemopen((char *)foreign->script, strlen(foreign->script), "r");
	struct fdisk_context *fdisk = fdisk_new_context();
	struct fdisk_script *script;

	edit.fd = memfd_create("disk", 0);
	assert_int_equal(ftruncate(edit.fd, DISK_BYTES), 0);
	assert_int_equal(fdisk_assign_device_by_fd(fdisk, edit.fd, "scratch", 0), 0);
	script = fdisk_new_script(fdisk);
	assert_int_equal(fdisk_script_read_file(script, text), 0);
	assert_int_equal(fdisk_apply_script(fdisk, script), 0);
	assert_int_equal(fdisk_write_disklabel(fdisk), 0);
	fdisk_unref_script(script);
	fdisk_unref_context(fdisk);
	fclose(text);
	assert_int_equal(pwrite(edit.fd, "boot code", 9, 0), 9);
	assert_int_equal(pwrite(edit.fd, "a loader", 8, 512 * LVWC_KIB), 8);
	if (foreign->is_hybrid)
		assert_int_equal(pwrite(edit.fd, hybrid, sizeof(hybrid), 462), sizeof(hybrid));
	assert_int_equal(ftruncate(edit.fd, (off_t)(DISK_BYTES + foreign->grown_bytes)), 0);
}

static void read_afresh(struct lvwc_ctx *ctx, const struct lvwc_disk *disk, struct lvwc_gpt *gpt)
{
	*gpt = (struct lvwc_gpt){ .path = "scratch", .size_bytes = disk->size, .sector_size = 512 };
	assert_ok(ctx, lvwc_gpt_read_disk(ctx, disk->fd, gpt));
	assert_true(gpt->is_whole && gpt->is_foreign);
}

static void fill_and_empty(struct lvwc_ctx *ctx, const struct foreign *foreign,
			   struct lvwc_disk *disk)
{
	struct lvwc_room room;
	struct lvwc_gpt gpt;
	size_t theirs;

	read_afresh(ctx, disk, &gpt);
	assert_int_equal(gpt.ends_early, foreign->grown_bytes > 0);
	theirs = gpt.count;
	edit.flushes = 0;
	for (unsigned i = 0; i < foreign->fitting; i++) {
		lvwc_gpt_place(&gpt, 4 * LVWC_MIB, &room);
		assert_true(room.entry.number);
		assert_true(i || room.entry.start_bytes == foreign->first_mib * LVWC_MIB);
		assert_ok(ctx, lvwc_gpt_store(ctx, disk, &gpt, &room.entry, NULL));
		read_afresh(ctx, disk, &gpt);
		assert_true(has(&gpt, &room.entry) && !gpt.is_damaged);
	}
	lvwc_gpt_place(&gpt, 4 * LVWC_MIB, &room);
	assert_false(room.entry.number);
	assert_int_equal(room.reached_limit, gpt.slots == 4 ? 4 : 0);
	while (gpt.count > theirs) {
		assert_ok(ctx, lvwc_gpt_store(ctx, disk, &gpt, NULL, &gpt.partitions[theirs]));
		read_afresh(ctx, disk, &gpt);
	}
	/* Each change is one write to each copy, so there is no state between the old and the new.
	 */
	assert_int_equal(edit.flushes, 4 * foreign->fitting);
}

static void a_foreign_table_ends_as_it_was(void **state)
{
	for (const struct foreign *at = foreigners; at < foreigners + LVWC_COUNT(foreigners);
	     at++) {
		LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
		LVWC_AUTO(lvwc_free_release) char *before = NULL;
		void *now;

		make_foreign_table(at);
		assert_int_equal(lvwc_disk_adopt(&disk, edit.fd), 0);
		now = mmap(NULL, disk.size, PROT_READ, MAP_SHARED, disk.fd, 0);
		before = memcpy(malloc(disk.size), now, disk.size);
		fill_and_empty(*state, at, &disk);
		assert_true(memcmp(before, now, disk.size) == 0);
		munmap(now, disk.size);
	}
}

static void a_foreign_table_with_one_bad_copy_is_damaged(void **state)
{
	const off_t places[] = { 512 + 40, 1024 + 300, DISK_BYTES - 512, DISK_BYTES - 2048 };

	for (size_t i = 0; i < LVWC_COUNT(places); i++) {
		LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
		struct lvwc_gpt gpt;

		make_foreign_table(&foreigners[1]);
		assert_int_equal(pwrite(edit.fd, "x", 1, places[i]), 1);
		assert_int_equal(lvwc_disk_adopt(&disk, edit.fd), 0);
		read_afresh(*state, &disk, &gpt);
		assert_true(gpt.is_damaged);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { TEST(the_primary_table_is_whole_after_every_write),
					    TEST(a_foreign_table_ends_as_it_was),
					    TEST(a_foreign_table_with_one_bad_copy_is_damaged) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
