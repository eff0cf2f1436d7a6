/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/place.h"

/* DAX needs whole pages. The table lies in the first of these units, and in the last. */
#define ALIGNMENT LVWC_MIB
/* Many boards keep a boot loader this near the start, with no partition and no signature. */
#define BOOT_LOADER_BYTES (32 * LVWC_MIB)

static uint64_t round_down(uint64_t bytes)
{
	return bytes - bytes % ALIGNMENT;
}

/* What is not free: each partition of the GPT and then of the MBR, and the start of the device. */
static bool find_taken(const struct lvwc_gpt *gpt, size_t index, struct lvwc_byte_range *out)
{
	const size_t mbr_end = gpt->count + LVWC_COUNT(gpt->in_mbr);

	if (index < gpt->count)
		*out = (struct lvwc_byte_range){ gpt->partitions[index].start_bytes,
						 gpt->partitions[index].size_bytes };
	else if (index < mbr_end)
		*out = gpt->in_mbr[index - gpt->count];
	else
		*out = (struct lvwc_byte_range){ 0, LVWC_MAX(gpt->usable.start_bytes,
							     gpt->is_foreign ? BOOT_LOADER_BYTES
									     : ALIGNMENT) };
	return index <= mbr_end;
}

/* The free bytes from `start` on, which are none within a partition. */
static uint64_t gap_at(const struct lvwc_gpt *gpt, uint64_t start)
{
	uint64_t end = LVWC_MIN(gpt->size_bytes - LVWC_MIN(gpt->size_bytes, ALIGNMENT),
				gpt->usable.start_bytes + gpt->usable.size_bytes);
	struct lvwc_byte_range taken;

	for (size_t i = 0; find_taken(gpt, i, &taken); i++)
		if (taken.start_bytes + taken.size_bytes > start)
			end = LVWC_MIN(end, taken.start_bytes);
	return round_down(end) > start ? round_down(end) - start : 0;
}

static unsigned free_number(const struct lvwc_gpt *gpt)
{
	for (unsigned number = 1; number <= gpt->slots && gpt->count < LVWC_MAX_PARTITIONS;
	     number++) {
		bool is_taken = false;

		for (size_t i = 0; i < gpt->count; i++)
			is_taken |= gpt->partitions[i].number == number;
		if (!is_taken)
			return number;
	}
	return 0;
}

void lvwc_gpt_place(const struct lvwc_gpt *gpt, uint64_t size_bytes, struct lvwc_room *out)
{
	unsigned number = free_number(gpt);
	struct lvwc_byte_range before;

	*out = (struct lvwc_room){
		.entry = { .disk = gpt->disk, .size_bytes = size_bytes, .is_ours = true },
		.reached_limit = number ? 0 : gpt->slots,
	};
	for (size_t i = 0; number && find_taken(gpt, i, &before); i++) {
		uint64_t start = round_down(before.start_bytes + before.size_bytes + ALIGNMENT - 1);
		uint64_t gap = gap_at(gpt, start);

		out->largest_bytes = LVWC_MAX(out->largest_bytes, gap);
		if (gap >= size_bytes && (!out->entry.number || start < out->entry.start_bytes)) {
			out->entry.number = number;
			out->entry.start_bytes = start;
		}
	}
}

void lvwc_gpt_leave_out(struct lvwc_gpt *gpt, const struct lvwc_partition *partition)
{
	const unsigned number = partition->number;
	size_t kept = 0;

	for (size_t i = 0; i < gpt->count; i++)
		if (gpt->partitions[i].number != number)
			gpt->partitions[kept++] = gpt->partitions[i];
	gpt->count = kept;
}

void lvwc_gpt_place_instead(const struct lvwc_gpt *gpt, const struct lvwc_partition *old,
			    uint64_t size_bytes, struct lvwc_room *out)
{
	struct lvwc_gpt rest = *gpt;

	if (old)
		lvwc_gpt_leave_out(&rest, old);
	lvwc_gpt_place(&rest, size_bytes, out);
	if (old && out->entry.number)
		out->entry.number = old->number;
}
