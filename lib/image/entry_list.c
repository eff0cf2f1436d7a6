/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/entry_list.h"

#include <sys/mman.h>

#define GROWTH_ENTRIES 65536
#define DIGIT_BITS 8
#define BUCKETS (1U << DIGIT_BITS)
#define FEW_ENTRIES 32

/* A mapping of our own grows by moving pages, where realloc() may copy them. */
static bool grow(struct lvwc_entry_list *list)
{
	size_t capacity = list->capacity + list->capacity / 8 + GROWTH_ENTRIES;
	size_t bytes;
	void *items;

	if (__builtin_mul_overflow(capacity, sizeof(*list->items), &bytes))
		return false;
	if (list->items)
		items = mremap(list->items, list->capacity * sizeof(*list->items), bytes,
			       MREMAP_MAYMOVE);
	else
		items = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
	if (items == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr) */
		return false;
	list->items = items;
	list->capacity = capacity;
	return true;
}

bool lvwc_entry_list_add(struct lvwc_entry_list *list, struct lvwc_entry entry)
{
	if (list->count == list->capacity && !grow(list))
		return false;
	list->items[list->count++] = entry;
	return true;
}

void lvwc_entry_list_release(struct lvwc_entry_list *list)
{
	if (list->items)
		munmap(list->items, list->capacity * sizeof(*list->items));
	*list = (struct lvwc_entry_list){ 0 };
}

static bool comes_before(const struct lvwc_entry *a, const struct lvwc_entry *b)
{
	return a->block != b->block ? a->block < b->block : a->sequence < b->sequence;
}

static void insertion_sort(struct lvwc_entry *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct lvwc_entry entry = items[i];
		size_t at = i;

		for (; at > 0 && comes_before(&entry, &items[at - 1]); at--)
			items[at] = items[at - 1];
		items[at] = entry;
	}
}

/* The bits of the sort key that one round distributes by. */
struct digit {
	bool of_sequence;
	unsigned shift;
};

static unsigned bucket_of(const struct lvwc_entry *entry, struct digit digit)
{
	return ((digit.of_sequence ? entry->sequence : entry->block) >> digit.shift) % BUCKETS;
}

/* The highest bits in which the entries differ. False when they are in order already. */
static bool choose_digit(const struct lvwc_entry *items, size_t count, struct digit *digit)
{
	uint64_t block_bits = 0;
	uint64_t sequence_bits = 0;
	bool disordered = false;
	unsigned width;

	for (size_t i = 1; i < count; i++) {
		block_bits |= items[i].block ^ items[0].block;
		sequence_bits |= items[i].sequence ^ items[0].sequence;
		disordered |= comes_before(&items[i], &items[i - 1]);
	}
	if (!disordered)
		return false;
	width = 64 - (unsigned)__builtin_clzll(block_bits ? block_bits : sequence_bits);
	digit->of_sequence = block_bits == 0;
	digit->shift = width > DIGIT_BITS ? width - DIGIT_BITS : 0;
	return true;
}

/* In place, which qsort() is not, and linear on any input: at most 16 levels deep. */
static void radix_sort(struct lvwc_entry *items, size_t count)
{
	size_t ends[BUCKETS] = { 0 };
	size_t next[BUCKETS];
	struct digit digit;
	size_t start = 0;

	if (!choose_digit(items, count, &digit))
		return;
	for (size_t i = 0; i < count; i++)
		ends[bucket_of(&items[i], digit)]++;
	for (unsigned bucket = 0; bucket < BUCKETS; bucket++) {
		next[bucket] = bucket ? ends[bucket - 1] : 0;
		ends[bucket] += next[bucket];
	}
	for (unsigned bucket = 0; bucket < BUCKETS; bucket++) {
		while (next[bucket] < ends[bucket]) {
			size_t at = next[bucket];
			struct lvwc_entry entry = items[at];
			size_t home = next[bucket_of(&entry, digit)]++;

			items[at] = items[home];
			items[home] = entry;
		}
	}
	for (unsigned bucket = 0; bucket < BUCKETS; start = ends[bucket++]) {
		if (ends[bucket] - start <= FEW_ENTRIES)
			insertion_sort(items + start, ends[bucket] - start);
		else
			radix_sort(items + start, ends[bucket] - start);
	}
}

void lvwc_entry_list_sort(struct lvwc_entry_list *list)
{
	radix_sort(list->items, list->count);
}
