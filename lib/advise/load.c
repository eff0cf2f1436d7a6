/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/advice.h"

/* A shorter slice holds too few requests to give a rate. */
#define SHORTEST_SLICE_MS 50

void lvwc_load_add_slice(struct lvwc_load *load, const struct lvwc_activity *before,
			 const struct lvwc_activity *after, const struct lvwc_status_line *status)
{
	struct lvwc_activity slice = { 0 };

	lvwc_activity_add_since(&load->total, before, after);
	lvwc_activity_add_since(&slice, before, after);
	if (status)
		load->peak_used_blocks = LVWC_MAX(load->peak_used_blocks, lvwc_used_blocks(status));
	if (slice.ms < SHORTEST_SLICE_MS)
		return;
	load->slices++;
	load->peak_write_rate = LVWC_MAX(
		load->peak_write_rate, slice.volume.write_sectors * LVWC_SECTOR * 1000 / slice.ms);
	/* A request's time is counted when it ends, which for a slow one is slices later. */
	if (slice.volume.write_ms * 2 >= slice.ms ||
	    (slice.volume.reads + slice.volume.writes == 0 && after->volume.in_flight > 0 &&
	     load->total.volume.write_ms > load->total.volume.read_ms))
		load->writing_slices++;
	if (slice.counters[LVWC_COUNTER_WRITES_BLOCKED] > 0 ||
	    (status && slice.volume.write_sectors > 0 &&
	     (status->free_blocks == 0 || (slice.counters[LVWC_COUNTER_WRITES_AROUND] > 0 &&
					   status->free_blocks < status->total_blocks / 20))))
		load->full_slices++;
}
