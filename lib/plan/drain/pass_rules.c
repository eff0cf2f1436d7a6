/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/drain/pass_rules.h"

#define BYTES_A_MS 50000.0
#define SCATTERED_WRITE_BYTES 4096
#define IDLE_AFTER_MS 5000
#define LEAST_BATCH_BYTES LVWC_MIB

double lvwc_backlog_density(const struct lvwc_backlog *backlog)
{
	uint64_t room = backlog->places * LVWC_PLACE_BYTES;

	return backlog->bytes < room ? (double)backlog->bytes / (double)room : 1;
}

uint64_t lvwc_backlog_ms(const struct lvwc_backlog *backlog)
{
	return (uint64_t)(LVWC_SEEK_MS * (1 + (double)backlog->places *
						      (1 - lvwc_backlog_density(backlog))) +
			  (double)backlog->bytes / BYTES_A_MS);
}

static bool is_idle(const struct lvwc_pass_facts *facts)
{
	return facts->idle_ms >= IDLE_AFTER_MS;
}

/* A larger batch sorts better, but must precede the kernel's own writeback and fit the limit. */
bool lvwc_pass_is_due(const struct lvwc_pass_facts *facts)
{
	/* The origin's pace is measured as soon as there is anything to sort. */
	double seeks = facts->slowness > 0
			       ? (double)facts->max_pass_ms / 2 / (LVWC_SEEK_MS * facts->slowness)
			       : 0;
	uint64_t batch =
		LVWC_MIN(facts->high_bytes / 5 * 4, (uint64_t)seeks * SCATTERED_WRITE_BYTES);

	if (is_idle(facts))
		return facts->used_bytes > 0;
	return facts->write_rate > 0 && facts->used_bytes >= LVWC_MAX(batch, LEAST_BATCH_BYTES);
}

bool lvwc_pass_would_help(const struct lvwc_pass_facts *facts, const struct lvwc_backlog *backlog)
{
	return backlog->bytes > 0 &&
	       (is_idle(facts) || lvwc_backlog_density(backlog) < LVWC_SEQUENTIAL_DENSITY);
}

uint64_t lvwc_pass_expected_ms(const struct lvwc_pass_facts *facts,
			       const struct lvwc_backlog *backlog)
{
	return (uint64_t)((double)lvwc_backlog_ms(backlog) * facts->slowness);
}

/*
 * If what arrives during a pass reaches the high watermark, the kernel may go straight on with a
 * second sweep over all of that. Writers whom a full cache holds back would refill it.
 */
uint64_t lvwc_pass_longest_ms(const struct lvwc_pass_facts *facts,
			      const struct lvwc_backlog *backlog)
{
	double first_ms = (double)lvwc_pass_expected_ms(facts, backlog);
	double total = (double)facts->total_bytes;
	double arriving = LVWC_MIN((double)facts->write_rate * first_ms / 1000, total);

	if (facts->write_rate && facts->used_bytes >= facts->total_bytes / 10 * 9)
		arriving = total;
	if (backlog->bytes == 0 || (arriving < (double)facts->high_bytes && !facts->has_max_age))
		return (uint64_t)first_ms;
	return (uint64_t)(first_ms * (1 + arriving / (double)backlog->bytes));
}
