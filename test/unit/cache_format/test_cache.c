/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cache's on-media format: counting, checking, writing back and erasing. */
#include "../contents/scratch.h"
#include "format/cache/check.h"
#include "format/cache/layout.h"
#include "format/cache/superblock.h"
#include "format/cache/trial_writes.h"
#include "format/cache/write_back.h"

#include <endian.h>
#include <fcntl.h>

#define FREE UINT64_MAX
#define COMMITTED 50 /* the superblock's sequence number */
#define ORIGIN_BYTES (4 * LVWC_MIB)

/* One cache and its origin, with a record of what the code under test did to them. */
static struct rig {
	struct lvwc_ctx *ctx;
	struct scratch cache;
	struct scratch origin;
	struct lvwc_image image;
	struct lvwc_volume *origin_volume;
	uint64_t slots;
	unsigned char *superblock;
	unsigned char *data;

	int cache_fd;
	int origin_fd;
	off_t bad_sector_at; /* of the cache; 0 for none */
	bool origin_fails;
	char calls[256]; /* writes, as device, offset and size, and syncs */
	char warnings[4096];
	struct lvwc_progress last_progress;
} rig;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
	off_t bad = rig.bad_sector_at;

	if (fd == rig.cache_fd && bad && offset < bad + 512 && bad < offset + (off_t)size) {
		errno = EIO;
		return -1;
	}
	return lseek(fd, offset, SEEK_SET) < 0 ? -1 : read(fd, buffer, size);
}

ssize_t pwrite(int fd, const void *buffer, size_t size, off_t offset)
{
	if (fd == rig.origin_fd && rig.origin_fails) {
		errno = EIO;
		return -1;
	}
	lvwc_append(rig.calls, sizeof(rig.calls), "%c%lld+%zu ", fd == rig.cache_fd ? 'c' : 'o',
		    (long long)offset, size);
	return lseek(fd, offset, SEEK_SET) < 0 ? -1 : write(fd, buffer, size);
}

int fsync(int fd)
{
	lvwc_append(rig.calls, sizeof(rig.calls), "%c-sync ", fd == rig.cache_fd ? 'c' : 'o');
	return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void keep_warning(void *data, enum lvwc_log_level level, const char *message)
{
	(void)data;
	assert_int_equal(level, LVWC_LOG_WARNING);
	lvwc_append(rig.warnings, sizeof(rig.warnings), "%s\n", message);
}

static void keep_progress(void *data, const struct lvwc_progress *progress)
{
	(void)data;
	rig.last_progress = *progress;
}

static void put(size_t offset, uint64_t value, size_t size)
{
	value = htole64(value);
	memcpy(rig.superblock + offset, &value, size);
}

static unsigned char *slot_data(uint64_t slot)
{
	return rig.data + slot * rig.image.block_size;
}

static unsigned char *origin_block(uint64_t block)
{
	return rig.origin.bytes + block * rig.image.block_size;
}

static void set_entry(uint64_t slot, uint64_t block, uint64_t sequence, int fill)
{
	put(64 + 16 * slot, block * (rig.image.block_size / 512), 8);
	put(72 + 16 * slot, sequence, 8);
	memset(slot_data(slot), fill, rig.image.block_size);
}

static int drop_rig(void **state)
{
	(void)state;
	if (!rig.ctx)
		return 0;
	lvwc_volume_release(&rig.image.cache);
	lvwc_volume_release(&rig.origin_volume);
	scratch_release(&rig.cache);
	scratch_release(&rig.origin);
	lvwc_ctx_free(rig.ctx);
	rig = (struct rig){ 0 };
	return 0;
}

static void make_rig(uint32_t block_size, uint64_t slots, uint64_t start_sector)
{
	size_t table = (64 + 16 * slots + block_size - 1) / block_size * block_size;

	drop_rig(NULL);
	assert_int_equal(lvwc_ctx_new(&rig.ctx), 0);
	lvwc_ctx_set_log(rig.ctx, keep_warning, NULL);
	lvwc_ctx_set_progress(rig.ctx, keep_progress, NULL);
	rig.cache = scratch_new(start_sector * 512 + table + slots * block_size);
	rig.origin = scratch_new(ORIGIN_BYTES);
	rig.cache_fd = dup(rig.cache.fd);
	rig.origin_fd = dup(rig.origin.fd);
	rig.origin_volume = scratch_volume(rig.ctx, "origin", rig.origin_fd);
	rig.image =
		(struct lvwc_image){ "vg/lv",      scratch_volume(rig.ctx, "fast", rig.cache_fd),
				     start_sector, block_size,
				     ORIGIN_BYTES, .cached = NULL };
	rig.slots = slots;
	rig.superblock = rig.cache.bytes + start_sector * 512;
	rig.data = rig.superblock + table;
	memset(rig.cache.bytes, 0x5a, start_sector * 512);
	memset(rig.superblock + 64, 0xff, 16 * slots);
	memcpy(rig.superblock, "\x21\x93\x48\x23\x01\0\0", 8);
	put(8, block_size, 4);
	put(16, slots, 8);
	put(24, COMMITTED, 8);
}

static int64_t checked(enum lvwc_check_figure figure, const char *state, const char *problem)
{
	struct lvwc_check *check = NULL;
	int64_t value;

	assert_int_equal(lvwc_image_check(rig.ctx, &rig.image, &check), 0);
	assert_string_equal(lvwc_check_state(check), state);
	if (problem)
		assert_contains(lvwc_check_problem(check, 0), problem);
	else
		assert_null(lvwc_check_problem(check, 0));
	assert_null(lvwc_check_problem(check, 101));
	value = lvwc_check_get(check, figure);
	lvwc_check_free(check);
	return value;
}

static int try_write_back(uint64_t deadline)
{
	struct lvwc_write_back_result result = { 0 };

	return lvwc_image_write_back(rig.ctx, &rig.image, rig.origin_volume, deadline, &result);
}

static void write_back(uint64_t written, uint64_t lost)
{
	struct lvwc_write_back_result result = { 0 };

	assert_int_equal(lvwc_image_write_back(rig.ctx, &rig.image, rig.origin_volume, 0, &result),
			 0);
	assert_int_equal(result.written_blocks, written);
	assert_int_equal(result.lost_blocks, lost);
	assert_int_equal(rig.warnings[0] != '\0', lost > 0);
}

static void block_counts_are_the_kernels(void **state)
{
	(void)state;
	assert_int_equal(lvwc_image_block_count(0, 4096), 0);
	assert_int_equal(lvwc_image_block_count(8191, 4096), 0);
	assert_int_equal(lvwc_image_block_count(8192, 4096), 1);
	assert_int_equal(lvwc_image_block_count(64 * LVWC_MIB, 4096), 16320);
	assert_int_equal(lvwc_image_block_count(1024 * LVWC_MIB, 4096), 261123);
	assert_int_equal(lvwc_image_block_count(1024 * LVWC_MIB, 512), 2033601);
}

/* Fills the cache at random, and gives the origin that must come of it. */
static uint64_t fill_at_random(uint64_t *seed, unsigned char *wanted, uint64_t *superseded)
{
	static uint64_t taken[ORIGIN_BYTES / 512]; /* each block's sequence numbers, as bits */
	size_t block_size = rig.image.block_size;
	uint64_t span = 1 + random_below(seed, ORIGIN_BYTES / block_size);
	uint64_t block = 0;
	uint64_t dirty = 0;

	memset(taken, 0, sizeof(taken));
	memset(wanted, 0, ORIGIN_BYTES);
	for (uint64_t slot = 0; slot < rig.slots; slot++) {
		uint64_t sequence = random_below(seed, COMMITTED + 1);

		block = random_below(seed, 4) ? (block + 1) % span : random_below(seed, span);
		if (random_below(seed, 5) == 0 || (taken[block] >> sequence & 1))
			sequence = FREE;
		set_entry(slot, block, sequence, 1 + (int)(slot % 255));
		memcpy(slot_data(slot), &slot, sizeof(slot));
		if (sequence >= COMMITTED)
			continue;
		if (taken[block] >> sequence == 0)
			memcpy(wanted + block * block_size, slot_data(slot), block_size);
		*(taken[block] ? superseded : &dirty) += 1;
		taken[block] |= 1ULL << sequence;
	}
	return dirty;
}

static void random_caches_give_the_newest_committed_copies(void **state)
{
	static unsigned char wanted[ORIGIN_BYTES];

	(void)state;
	for (uint64_t round = 0; round < 40; round++) {
		uint32_t block_size = round % 2 ? 4096 : 512;
		uint64_t seed = round;
		uint64_t superseded = 0;
		struct lvwc_superblock found;
		uint64_t counted;
		uint64_t dirty;

		make_rig(block_size, 1 + random_below(&seed, round % 8 ? 2000 : 40000),
			 round % 3 * 5);
		dirty = fill_at_random(&seed, wanted, &superseded);
		assert_int_equal(checked(LVWC_CHECK_DIRTY_BLOCKS, "sound", NULL), dirty);
		assert_int_equal(checked(LVWC_CHECK_SUPERSEDED_BLOCKS, "sound", NULL), superseded);
		assert_int_equal(lvwc_image_count_dirty(rig.ctx, &rig.image, &found, &counted), 0);
		assert_int_equal(counted, dirty);
		write_back(dirty, 0);
		assert_int_equal(memcmp(rig.origin.bytes, wanted, ORIGIN_BYTES), 0);
	}
}

static void far_apart_blocks_are_no_copies_of_each_other(void **state)
{
	(void)state;
	make_rig(4096, 100, 0);
	rig.image.origin_bytes = 1ULL << 62;
	for (unsigned slot = 0; slot < 48; slot++)
		set_entry(slot, 7 + (1ULL << slot), 1, 1);
	set_entry(99, 7 + (1ULL << 40), 2, 1);
	assert_int_equal(checked(LVWC_CHECK_DIRTY_BLOCKS, "sound", NULL), 48);
	assert_int_equal(checked(LVWC_CHECK_SUPERSEDED_BLOCKS, "sound", NULL), 1);
}

static void requests_are_sorted_merged_and_then_synced(void **state)
{
	(void)state;
	make_rig(4096, 600, 0);
	set_entry(0, 900, 1, 1);
	for (uint64_t i = 0; i < 200; i++)
		set_entry(599 - i, 110 + i, 1, 1);
	write_back(201, 0);
	assert_string_equal(rig.calls, "o450560+598016 o1048576+221184 o3686400+4096 o-sync ");
	assert_true(rig.last_progress.finished);
	assert_int_equal(rig.last_progress.total_bytes, 201 * 4096);
	assert_int_equal(rig.last_progress.left_bytes, 0);
}

static void a_large_backlog_is_queued_and_a_failure_is_still_named(void **state)
{
	(void)state;
	make_rig(4096, 300, 0);
	for (uint64_t slot = 0; slot < 300; slot++)
		set_entry(slot, 2 * slot + 1, 1, 1 + (int)slot % 250);
	rig.bad_sector_at = slot_data(40) - rig.cache.bytes;
	write_back(299, 1);
	assert_string_equal(rig.calls, "o-sync ");
	for (uint64_t slot = 0; slot < 300; slot++)
		assert_int_equal(memcmp(origin_block(2 * slot + 1), slot_data(slot), 4096) == 0,
				 slot != 40);

	/* The origin is now a file that takes no writes. */
	close(rig.origin_fd);
	assert_int_equal(open(lvwc_words("/proc/self/fd/%d", rig.origin.fd).text, O_RDONLY),
			 rig.origin_fd);
	rig.calls[0] = '\0';
	assert_int_equal(try_write_back(0), -EBADF);
	assert_contains(lvwc_ctx_error(rig.ctx), "offset 4096");
	assert_null(strstr(rig.calls, "sync"));
}

static void an_unreadable_block_costs_itself_and_no_older_copy_is_used(void **state)
{
	(void)state;
	make_rig(4096, 100, 0);
	for (uint64_t slot = 0; slot < 50; slot++)
		set_entry(slot, slot, 9, 1);
	set_entry(60, 20, 8, 2);
	rig.bad_sector_at = slot_data(20) - rig.cache.bytes + 1024;
	write_back(49, 1);
	assert_contains(rig.warnings, "4096 bytes for origin offset 81920 ");
	for (uint64_t block = 0; block < 50; block++)
		assert_int_equal(*origin_block(block), block != 20);
}

static void an_unreadable_entry_sector_costs_its_entries(void **state)
{
	struct lvwc_superblock found;
	uint64_t dirty;

	(void)state;
	make_rig(4096, 200, 0);
	for (uint64_t slot = 0; slot < 200; slot++)
		set_entry(slot, slot, 9, 1);
	rig.bad_sector_at = 1024;
	assert_int_equal(checked(LVWC_CHECK_UNREADABLE_ENTRIES, "damaged", "entries 60 to 91"), 32);
	assert_int_equal(lvwc_image_count_dirty(rig.ctx, &rig.image, &found, &dirty), -EIO);
	write_back(168, 32);
	assert_contains(rig.warnings, "an older copy may stand in");
	for (uint64_t block = 0; block < 200; block++)
		assert_int_equal(*origin_block(block), block < 60 || block > 91);
}

static void damaged_entries_are_named_and_never_written(void **state)
{
	static const struct {
		uint64_t sector;
		uint64_t sequence;
		const char *problem;
	} cases[] = {
		{ 3, 1, "not on a block boundary" },
		{ ORIGIN_BYTES / 512, 1, "past the end of the origin" },
		{ 1ULL << 55, 1, "past the end of the origin" }, /* 0 once multiplied by 512 */
		{ 0, COMMITTED + 1, "newer than the superblock" },
	};
	struct lvwc_superblock found;
	uint64_t dirty;

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		make_rig(4096, 10, 0);
		set_entry(0, 5, 1, 1);
		set_entry(1, 0, cases[i].sequence, 2);
		put(64 + 16, cases[i].sector, 8);
		assert_int_equal(checked(LVWC_CHECK_DAMAGED_ENTRIES, "damaged", cases[i].problem),
				 1);
		assert_int_equal(lvwc_image_count_dirty(rig.ctx, &rig.image, &found, &dirty), 0);
		assert_int_equal(dirty, 2);
		write_back(1, 1);
		assert_string_equal(rig.calls, "o20480+4096 o-sync ");
	}
}

static void a_zeroed_stretch_of_entries_spares_origin_sector_0(void **state)
{
	(void)state;
	make_rig(4096, 200, 0);
	memset(rig.superblock + 512, 0, 512);
	assert_int_equal(checked(LVWC_CHECK_DAMAGED_ENTRIES, "damaged", "same sequence"), 32);
	write_back(0, 32);
	assert_string_equal(rig.calls, "o-sync ");

	rig.warnings[0] = '\0';
	set_entry(100, 0, 1, 7);
	write_back(1, 32);
	assert_int_equal(*origin_block(0), 7);
}

static void damaged_superblocks_are_named_and_nothing_is_written(void **state)
{
	static const struct {
		size_t offset;
		size_t size;
		uint64_t value;
		const char *problem;
	} cases[] = {
		{ 0, 4, 0, "magic" },
		{ 0, 1, 0x22, "magic" },
		{ 4, 4, 2, "version is 2" },
		{ 8, 4, 0, "no possible block size" },
		{ 8, 4, 4097, "no possible block size" },
		{ 8, 4, 1U << 31, "no possible block size" },
		{ 8, 4, 512, "the metadata says 4096" },
		{ 16, 8, 0, "claims 0 blocks" },
		{ 16, 8, 11, "room for 10" },
		{ 16, 8, 1ULL << 60, "room for 10" },
		{ 24, 8, FREE, "all ones" },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		make_rig(4096, 10, 0);
		set_entry(0, 5, 1, 1);
		put(cases[i].offset, cases[i].value, cases[i].size);
		assert_int_equal(checked(LVWC_CHECK_DIRTY_BLOCKS, "damaged", cases[i].problem), -1);
		assert_int_equal(try_write_back(0), -EBADMSG);
		assert_contains(lvwc_ctx_error(rig.ctx), "on fast");
		assert_string_equal(rig.calls, "");
	}
}

static void every_slot_of_a_scrambled_table_is_accounted_for(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 30; round++) {
		struct lvwc_check *check = NULL;
		uint64_t seed = round;
		int64_t sum = 0;
		int64_t damaged;

		make_rig(round % 2 ? 4096 : 512, 500, 0);
		for (uint64_t slot = 0; slot < rig.slots; slot++)
			set_entry(slot, random_below(&seed, 300), random_below(&seed, 9), 1);
		for (uint64_t i = 0; i < round * round; i++)
			random_fill(&seed, rig.superblock + 64 + random_below(&seed, 16 * 500), 1);
		assert_int_equal(lvwc_image_check(rig.ctx, &rig.image, &check), 0);
		for (int i = LVWC_CHECK_DIRTY_BLOCKS; i <= LVWC_CHECK_UNREADABLE_ENTRIES; i++)
			sum += lvwc_check_get(check, (enum lvwc_check_figure)i);
		assert_int_equal(sum, 500);
		assert_null(lvwc_check_problem(check, 100));
		damaged = lvwc_check_get(check, LVWC_CHECK_DAMAGED_ENTRIES);
		write_back((uint64_t)lvwc_check_get(check, LVWC_CHECK_DIRTY_BLOCKS),
			   (uint64_t)damaged);
		lvwc_check_free(check);
	}
}

static void an_origin_error_a_deadline_and_an_interrupt_fail(void **state)
{
	(void)state;
	make_rig(4096, 10, 0);
	set_entry(0, 5, 1, 1);
	rig.origin_fails = true;
	assert_int_equal(try_write_back(0), -EIO);
	assert_contains(lvwc_ctx_error(rig.ctx), "offset 20480");
	rig.origin_fails = false;
	assert_int_equal(try_write_back(1), -ETIMEDOUT);
	assert_true(rig.last_progress.finished);
	lvwc_ctx_interrupt(rig.ctx);
	assert_int_equal(try_write_back(0), -EINTR);
	assert_string_equal(rig.calls, "");
}

static void erasing_makes_the_magic_go_first(void **state)
{
	(void)state;
	make_rig(4096, 10, 8);
	set_entry(0, 5, 1, 1);
	assert_int_equal(lvwc_image_erase(rig.ctx, &rig.image), 0);
	assert_string_equal(rig.calls, "c4096+8 c-sync c4096+4096 c-sync ");
	assert_int_equal(checked(LVWC_CHECK_DIRTY_BLOCKS, "fresh", NULL), 0);
	assert_int_equal(checked(LVWC_CHECK_FREE_BLOCKS, "fresh", NULL), 10);

	rig.image.start_sector = 1ULL << 55;
	assert_int_equal(lvwc_image_erase(rig.ctx, &rig.image), -EBADMSG);
}

static void trial_writes_change_no_data_and_name_the_side_that_fails(void **state)
{
	const struct lvwc_volume *failed;

	(void)state;
	make_rig(4096, 10, 0);
	set_entry(0, 5, 2, 7);
	set_entry(1, 5, 1, 8);
	set_entry(2, 6, COMMITTED, 9);
	memset(slot_data(3), 4, 4096);
	assert_int_equal(lvwc_image_try_origin(rig.ctx, &rig.image, rig.origin_volume, &failed), 0);
	assert_int_equal(lvwc_image_try_cache(rig.ctx, &rig.image), 0);
	/* Only the newest committed copy goes to the origin, and only a free block is rewritten. */
	assert_string_equal(rig.calls, "o20480+4096 o-sync c16384+4096 c-sync ");
	assert_int_equal(*origin_block(5), 7);
	assert_int_equal(*slot_data(3), 4);

	rig.origin_fails = true;
	assert_int_equal(lvwc_image_try_origin(rig.ctx, &rig.image, rig.origin_volume, &failed),
			 -EIO);
	assert_ptr_equal(failed, rig.origin_volume);
	rig.bad_sector_at = 4096;
	assert_int_equal(lvwc_image_try_origin(rig.ctx, &rig.image, rig.origin_volume, &failed),
			 -EIO);
	assert_ptr_equal(failed, rig.image.cache);
}

#define RIG_TEST(name) cmocka_unit_test_teardown(name, drop_rig)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(block_counts_are_the_kernels),
		RIG_TEST(random_caches_give_the_newest_committed_copies),
		RIG_TEST(far_apart_blocks_are_no_copies_of_each_other),
		RIG_TEST(requests_are_sorted_merged_and_then_synced),
		RIG_TEST(a_large_backlog_is_queued_and_a_failure_is_still_named),
		RIG_TEST(an_unreadable_block_costs_itself_and_no_older_copy_is_used),
		RIG_TEST(an_unreadable_entry_sector_costs_its_entries),
		RIG_TEST(damaged_entries_are_named_and_never_written),
		RIG_TEST(a_zeroed_stretch_of_entries_spares_origin_sector_0),
		RIG_TEST(damaged_superblocks_are_named_and_nothing_is_written),
		RIG_TEST(every_slot_of_a_scrambled_table_is_accounted_for),
		RIG_TEST(an_origin_error_a_deadline_and_an_interrupt_fail),
		RIG_TEST(erasing_makes_the_magic_go_first),
		RIG_TEST(trial_writes_change_no_data_and_name_the_side_that_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
