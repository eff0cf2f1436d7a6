/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/entry_table.h"

#include <endian.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "format/cache/former_owner.h"
#include "format/cache/layout.h"
#include "system/device/direct_io.h"

#define CHUNK_BYTES (256 * LVWC_KIB) /* This much stays in the processor's cache. */
#define CHUNK_ENTRIES (CHUNK_BYTES / sizeof(struct lvwc_disk_entry))
/* The superblock takes the place of this many entries, which keeps the reads aligned. */
#define SUPERBLOCK_ENTRIES (sizeof(struct lvwc_disk_superblock) / sizeof(struct lvwc_disk_entry))
#define MOST_DAMAGE_REPORTS 100
#define MOST_FILTER_BITS (1ULL << 26) /* 8 MiB: exact for 256 GiB of 4096-byte blocks */
#define PREFETCH_DISTANCE 48
#define GROUP_ENTRIES 256
#define MOST_SAMPLED_ENTRIES (1U << 21)
#define SAMPLED_STRETCH_BLOCKS (1ULL << 14)
#define HUGE_PAGE_BYTES (2 * LVWC_MIB)

/* One bit for each origin block, or for several blocks of a large origin. */
struct filter {
	uint64_t *words;
	uint64_t bits; /* a power of two */
};

/* A piece of the table. */
struct chunk {
	struct lvwc_disk_entry disk[CHUNK_ENTRIES];
	uint32_t sound[CHUNK_ENTRIES]; /* where in `disk` the sound, committed entries are */
	size_t sound_count;
	uint64_t first_slot; /* of disk[0]; it wraps where that is the superblock */
	unsigned shift;      /* from sectors to blocks */
};

/* One pass over the table. */
struct pass {
	struct lvwc_entry_table *table;
	bool quiet; /* an earlier pass has reported the damage */
	struct filter filter;
	struct lvwc_entry_list *list; /* gets each entry whose bit in the filter was already set */
	uint64_t unlisted_bits;       /* It gets none whose block has one of these. */

	uint64_t unreadable_first; /* a stretch of slots that is yet to be reported */
	uint64_t unreadable_count;
	char unreadable_why[256];
};

LVWC_PRINTF(2, 3) static void report(struct lvwc_entry_table *table, const char *format, ...)
{
	char text[LVWC_MESSAGE_SIZE];
	va_list args;

	if (!table->on_damage || table->damage_reports >= MOST_DAMAGE_REPORTS)
		return;
	if (++table->damage_reports == MOST_DAMAGE_REPORTS) {
		lvwc_format(text, sizeof(text), "%s has more damage, which is not listed",
			    lvwc_volume_label(table->image->cache));
	} else {
		va_start(args, format);
		(void)vsnprintf(text, sizeof(text), format, args);
		va_end(args);
	}
	table->on_damage(table->data, text);
}

static void report_unreadable(struct pass *pass)
{
	if (pass->unreadable_count > 0 && !pass->quiet)
		report(pass->table,
		       "entries %" PRIu64 " to %" PRIu64
		       " of %s are unreadable (%s): up to %" PRIu64
		       " blocks at unknown origin offsets are lost, and an older copy may stand in "
		       "for any of them",
		       pass->unreadable_first, pass->unreadable_first + pass->unreadable_count - 1,
		       lvwc_volume_label(pass->table->image->cache), pass->unreadable_why,
		       pass->unreadable_count);
	pass->unreadable_count = 0;
}

static void note_unreadable(struct pass *pass, uint64_t slot, uint64_t count)
{
	if (slot != pass->unreadable_first + pass->unreadable_count)
		report_unreadable(pass);
	if (pass->unreadable_count == 0) {
		pass->unreadable_first = slot;
		lvwc_format(pass->unreadable_why, sizeof(pass->unreadable_why), "%s",
			    lvwc_ctx_error(pass->table->ctx));
	}
	pass->unreadable_count += count;
	pass->table->counts.unreadable += count;
}

static uint64_t origin_blocks(const struct lvwc_entry_table *table)
{
	uint64_t bytes = table->image->origin_bytes;

	return (bytes ? bytes : UINT64_MAX) / table->superblock.block_size;
}

static bool was_in_origin(struct lvwc_entry_table *table, uint64_t sector)
{
	if (!table->largest_origin_sectors && table->image->cached)
		table->largest_origin_sectors = lvwc_past_largest_sectors(table->image->cached);
	return sector < table->largest_origin_sectors;
}

/* Counts an entry that is neither free nor sound, and reports it if it is damaged. */
static void note_unusual(struct pass *pass, uint64_t slot, uint64_t sector, uint64_t sequence)
{
	struct lvwc_entry_table *table = pass->table;
	const char *why = NULL;

	if (sequence == table->superblock.sequence) {
		table->counts.uncommitted++;
		return;
	}
	if (sequence > table->superblock.sequence)
		why = "is newer than the superblock";
	else if (sector % (table->superblock.block_size / LVWC_SECTOR) != 0)
		why = "is not on a block boundary";
	else if (!was_in_origin(table, sector))
		why = "lies past the end of the origin";
	if (!why) {
		table->counts.cut_off++;
		return;
	}
	table->counts.damaged++;
	if (!pass->quiet)
		report(table, "entry %" PRIu64 " of %s, for origin sector %" PRIu64 ", %s", slot,
		       lvwc_volume_label(table->image->cache), sector, why);
}

/* A sector that is not on a block boundary gives a block far past the end of any origin. */
static uint64_t block_of(const struct lvwc_disk_entry *entry, unsigned shift)
{
	uint64_t sector = le64toh(entry->origin_sector);

	return sector >> shift | sector << (-shift & 63);
}

static struct lvwc_entry sound_entry(const struct chunk *chunk, size_t index)
{
	const struct lvwc_disk_entry *entry = &chunk->disk[chunk->sound[index]];

	return (struct lvwc_entry){ block_of(entry, chunk->shift), le64toh(entry->sequence),
				    (uint32_t)(chunk->first_slot + chunk->sound[index]) };
}

/*
 * Counts the entries from `start` to `end`, and lists the sound and committed ones.
 * Free and used slots alternate at random, so the loop does not branch on that.
 */
static void classify(struct pass *pass, struct chunk *chunk, size_t start, size_t end)
{
	struct lvwc_entry_table *table = pass->table;
	const struct lvwc_disk_entry *disk = chunk->disk;
	const uint64_t committed = table->superblock.sequence;
	const uint64_t end_block = origin_blocks(table);
	const unsigned shift = chunk->shift;
	size_t sound_count = chunk->sound_count;
	size_t unusual_count = 0;

	for (size_t i = start; i < end; i++) {
		uint64_t sequence = le64toh(disk[i].sequence);
		bool is_sound = (sequence < committed) & (block_of(&disk[i], shift) < end_block);

		chunk->sound[sound_count] = (uint32_t)i;
		sound_count += is_sound;
		if (__builtin_expect(is_sound == (sequence == LVWC_SEQUENCE_FREE), 0)) {
			note_unusual(pass, chunk->first_slot + i, le64toh(disk[i].origin_sector),
				     sequence);
			unusual_count++;
		}
	}
	table->counts.free += end - start - (sound_count - chunk->sound_count) - unusual_count;
	table->counts.dirty += sound_count - chunk->sound_count;
	chunk->sound_count = sound_count;
}

static bool are_all_free(const struct lvwc_disk_entry *disk, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (disk[i].sequence != LVWC_SEQUENCE_FREE)
			return false;
	return true;
}

/* A new or drained cache has long runs of free slots, which are quicker to count. */
static void classify_in_groups(struct pass *pass, struct chunk *chunk, size_t start, size_t end)
{
	chunk->sound_count = 0;
	for (size_t at = start; at < end; at += GROUP_ENTRIES) {
		size_t size = LVWC_MIN(GROUP_ENTRIES, end - at);

		if (are_all_free(chunk->disk + at, size))
			pass->table->counts.free += size;
		else
			classify(pass, chunk, at, at + size);
	}
}

static uint64_t *filter_word(struct filter filter, uint64_t block)
{
	return &filter.words[(block & (filter.bits - 1)) / 64];
}

static uint64_t filter_bit(uint64_t block)
{
	return 1ULL << block % 64;
}

/* Sets the bits of the chunk's sound entries, and lists those whose bit was set before. */
static int list_repeats(struct pass *pass, const struct chunk *chunk)
{
	const struct filter filter = pass->filter;
	const size_t count = chunk->sound_count;
	const unsigned shift = chunk->shift;

	for (size_t i = 0; i < count; i++) {
		uint64_t block = block_of(&chunk->disk[chunk->sound[i]], shift);
		uint64_t *word = filter_word(filter, block);
		uint64_t bit = filter_bit(block);

		if (i + PREFETCH_DISTANCE < count)
			__builtin_prefetch(filter_word(
				filter, block_of(&chunk->disk[chunk->sound[i + PREFETCH_DISTANCE]],
						 shift)));
		if ((*word & bit) && !(block & pass->unlisted_bits) &&
		    !lvwc_entry_list_add(pass->list, sound_entry(chunk, i)))
			return lvwc_fail_memory(pass->table->ctx);
		*word |= bit;
	}
	return 0;
}

/* `first` and `count` are in entries from the superblock's start. */
static int scan_stretch(struct pass *pass, struct chunk *chunk, uint64_t first, size_t count)
{
	const size_t entry_size = sizeof(struct lvwc_disk_entry);
	struct lvwc_entry_table *table = pass->table;
	size_t sector_entries = lvwc_volume_sector_size(table->image->cache) / entry_size;
	size_t skipped = first == 0 ? SUPERBLOCK_ENTRIES : 0;
	uint64_t slot = first + skipped - SUPERBLOCK_ENTRIES;
	int rc;

	LVWC_TRY(lvwc_check_interrupt(table->ctx));
	rc = lvwc_volume_read(table->image->cache, table->superblock.offset + first * entry_size,
			      chunk->disk, count * entry_size);
	if (rc == -ENOMEM)
		return rc;
	if (rc == 0) {
		chunk->first_slot = first - SUPERBLOCK_ENTRIES;
		classify_in_groups(pass, chunk, skipped, count);
		return list_repeats(pass, chunk);
	}
	if (count <= sector_entries) {
		note_unreadable(pass, slot, count - skipped);
		return 0;
	}

	/* Read it again by sectors, so that a bad one takes no others with it. */
	for (size_t done = 0; done < count; done += sector_entries)
		LVWC_TRY(scan_stretch(pass, chunk, first + done,
				      LVWC_MIN(sector_entries, count - done)));
	return 0;
}

/* Counts every committed entry as dirty; resolve_copies() corrects that. */
static int run_pass(struct pass *pass)
{
	LVWC_AUTO(lvwc_free_release) struct chunk *chunk = lvwc_aligned_buffer(sizeof(*chunk));
	struct lvwc_entry_table *table = pass->table;
	const uint64_t all = SUPERBLOCK_ENTRIES + table->superblock.block_count;
	const uint64_t room = lvwc_volume_bytes(table->image->cache) - table->superblock.offset;
	const uint64_t total = LVWC_MIN(all, room / sizeof(struct lvwc_disk_entry));
	int rc = 0;

	if (!chunk)
		return lvwc_fail_memory(table->ctx);
	if (table->superblock.block_count > LVWC_MOST_SLOTS)
		return lvwc_fail(table->ctx, -EFBIG,
				 "%s has more than %llu blocks, which only the kernel can read",
				 lvwc_volume_label(table->image->cache), LVWC_MOST_SLOTS);
	chunk->shift = (unsigned)__builtin_ctz(table->superblock.block_size / LVWC_SECTOR);
	table->counts = (struct lvwc_entry_counts){ 0 };
	for (uint64_t done = 0; rc == 0 && done < total; done += CHUNK_ENTRIES)
		rc = scan_stretch(pass, chunk, done, LVWC_MIN(CHUNK_ENTRIES, total - done));
	if (rc == 0 && total < all) {
		lvwc_set_error(table->ctx, "it is cut short");
		note_unreadable(pass, total - SUPERBLOCK_ENTRIES, all - total);
	}
	report_unreadable(pass);
	return rc;
}

/*
 * Sorts the list and leaves the newest copy of each block in it. Copies with one sequence number
 * are all dropped: a zeroed stretch of the table looks like that, and points at origin sector 0.
 */
static void resolve_copies(struct lvwc_entry_table *table, struct lvwc_entry_list *list)
{
	struct lvwc_entry *items = list->items;
	size_t kept = 0;
	size_t end;

	lvwc_entry_list_sort(list);
	for (size_t i = 0; i < list->count; i = end) {
		for (end = i + 1; end < list->count; end++)
			if (items[end].block != items[i].block ||
			    items[end].sequence != items[i].sequence)
				break;

		if (end - i > 1) {
			table->counts.damaged += end - i;
			report(table,
			       "%zu entries of %s claim origin offset %" PRIu64
			       " with the same sequence number, so none can be trusted",
			       end - i, lvwc_volume_label(table->image->cache),
			       items[i].block * table->superblock.block_size);
		} else if (end < list->count && items[end].block == items[i].block) {
			table->counts.superseded++;
		} else {
			items[kept++] = items[i];
		}
	}
	table->counts.dirty -= list->count - kept;
	list->count = kept;
}

static int list_dirty(struct lvwc_entry_table *table, struct lvwc_entry_list *dirty,
		      uint64_t unlisted_bits)
{
	uint64_t every_block = UINT64_MAX;
	struct pass pass = { .table = table,
			     .filter = { &every_block, 64 },
			     .list = dirty,
			     .unlisted_bits = unlisted_bits };

	LVWC_TRY(run_pass(&pass));
	resolve_copies(table, dirty);
	return 0;
}

int lvwc_entry_table_list_dirty(struct lvwc_entry_table *table, struct lvwc_entry_list *dirty)
{
	return list_dirty(table, dirty, 0);
}

int lvwc_entry_table_list_sample(struct lvwc_entry_table *table, struct lvwc_entry_list *dirty)
{
	struct lvwc_entry_table counted = *table;
	uint64_t parts = 1;

	if (table->superblock.block_count > MOST_SAMPLED_ENTRIES)
		LVWC_TRY(list_dirty(&counted, dirty, UINT64_MAX));
	dirty->count = 0;
	while (counted.counts.dirty / parts > MOST_SAMPLED_ENTRIES)
		parts *= 2;
	return list_dirty(table, dirty, (parts - 1) * SAMPLED_STRETCH_BLOCKS);
}

int lvwc_entry_table_find_free(const struct lvwc_entry_table *table, uint64_t *slot)
{
	LVWC_AUTO(lvwc_free_release)
	struct lvwc_disk_entry *disk = lvwc_aligned_buffer(CHUNK_BYTES);
	const uint64_t end = SUPERBLOCK_ENTRIES + table->superblock.block_count;

	if (!disk)
		return lvwc_fail_memory(table->ctx);
	for (uint64_t at = 0; at < end; at += CHUNK_ENTRIES) {
		const size_t count = LVWC_MIN(CHUNK_ENTRIES, end - at);

		LVWC_TRY(lvwc_volume_read(table->image->cache,
					  table->superblock.offset + at * sizeof(*disk), disk,
					  count * sizeof(*disk)));
		for (size_t i = at ? 0 : SUPERBLOCK_ENTRIES; i < count; i++) {
			*slot = at + i - SUPERBLOCK_ENTRIES;
			if (disk[i].sequence == LVWC_SEQUENCE_FREE)
				return 1;
		}
	}
	return 0;
}

/* `words` is NULL when out of memory. */
static struct filter new_filter(uint64_t blocks)
{
	struct filter filter = { .bits = MOST_FILTER_BITS };

	while (filter.bits > 64 && filter.bits / 2 >= blocks)
		filter.bits /= 2;
	if (posix_memalign((void **)&filter.words, HUGE_PAGE_BYTES, filter.bits / 8) != 0)
		return (struct filter){ 0 };
	/* With small pages, nearly every look at it would miss the TLB. */
	madvise(filter.words, filter.bits / 8, MADV_HUGEPAGE);
	memset(filter.words, 0, filter.bits / 8);
	return filter;
}

/*
 * Sorting a full table takes many times longer than reading it, and only blocks with several
 * copies need it. The first pass finds the bits that are hit twice; the second lists their entries.
 */
int lvwc_entry_table_count(struct lvwc_entry_table *table)
{
	LVWC_AUTO(lvwc_entry_list_release) struct lvwc_entry_list suspects = { 0 };
	const struct filter filter = new_filter(origin_blocks(table));
	LVWC_AUTO(lvwc_free_release) uint64_t *words = filter.words;
	struct pass pass = { .table = table, .filter = filter, .list = &suspects };

	LVWC_TRY(words ? run_pass(&pass) : lvwc_fail_memory(table->ctx));
	if (suspects.count == 0)
		return 0;

	memset(words, 0, filter.bits / 8);
	for (size_t i = 0; i < suspects.count; i++)
		*filter_word(filter, suspects.items[i].block) |=
			filter_bit(suspects.items[i].block);
	suspects.count = 0;
	pass.quiet = table->damage_reports > 0;
	LVWC_TRY(run_pass(&pass));
	resolve_copies(table, &suspects);
	return 0;
}
