/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/examine.h"

#include <string.h>

#include "advise/filling.h"
#include "core/log.h"
#include "dm/query.h"
#include "dm/samples.h"
#include "dm/sorted_pass.h"
#include "format/contents/read_timing.h"
#include "plan/drain/pass_rules.h"
#include "probe/kernel/exposure.h"
#include "service/obstacles.h"
#include "service/sorter.h"
#include "system/device/stack.h"

#define READ_BYTES 4096
#define WRITEBACK_DEPTH 16
#define LARGEST_WRITEBACK_BLOCKS 256

/* Writeback merges a sequential backlog, and sends any other in the requests that made it. */
static int time_writeback(struct lvwc_ctx *ctx, const struct lvwc_instance *instance,
			  struct lvwc_advice *advice)
{
	struct lvwc_load *load = &advice->load;
	const uint64_t largest =
		(uint64_t)LARGEST_WRITEBACK_BLOCKS * instance->line.settings.block_size;
	uint64_t bytes = load->total.volume.write_sectors * LVWC_SECTOR /
			 LVWC_MAX(lvwc_activity_data_writes(&load->total), 1);
	struct lvwc_reads reads = { .depth = WRITEBACK_DEPTH };
	struct lvwc_backlog backlog;
	double ms;

	LVWC_TRY(lvwc_sample_backlog(ctx, advice->subject.volume, instance, &backlog));
	if (bytes > largest || lvwc_backlog_density(&backlog) >= LVWC_SEQUENTIAL_DENSITY)
		bytes = largest;
	reads.bytes = LVWC_MAX(bytes / READ_BYTES, 1) * READ_BYTES;
	LVWC_TRY(lvwc_sample_reads(ctx, instance->line.origin, reads, &ms));
	load->backlog_request_bytes = (double)bytes;
	load->origin_read_rate = (double)bytes * LVWC_TIMED_READS * 1000 / ms;
	return 0;
}

/* A cache with room may leave its origin idle, and then only reads can show how fast that is. */
static int time_origin(struct lvwc_ctx *ctx, const struct lvwc_instance *instance,
		       struct lvwc_advice *advice)
{
	struct lvwc_load *load = &advice->load;
	const unsigned depth = (unsigned)LVWC_MIN(
		LVWC_MAX(load->total.volume.write_ms / LVWC_MAX(load->total.ms, 1), 1),
		LVWC_DEEPEST_READ_QUEUE);
	double ms;

	LVWC_TRY(lvwc_sample_reads(ctx, instance->line.origin,
				   (struct lvwc_reads){ READ_BYTES, depth, 0 }, &ms));
	load->origin_read_ms = ms * depth / LVWC_TIMED_READS;
	return lvwc_load_intake(advice) > 0 ? time_writeback(ctx, instance, advice) : 0;
}

static void examine_queues(struct lvwc_ctx *ctx, const struct lvwc_instance *instance,
			   struct lvwc_subject *subject)
{
	struct lvwc_queues queues;
	char vg[LVWC_NAME_SIZE];

	lvwc_queues_find(instance->line.origin, &queues);
	if (lvwc_check_may_deepen(ctx, instance, &queues) < 0 ||
	    lvwc_queues_check_untuned(ctx, &queues) < 0)
		lvwc_format(subject->no_deep_queue, sizeof(subject->no_deep_queue), "%s",
			    lvwc_ctx_error(ctx));
	else if (subject->rotates && instance->line.mode == LVWC_MODE_PMEM &&
		 lvwc_forces_writes(instance))
		subject->must_store_nofua = !lvwc_sorter_can_reload(ctx, subject->volume);
	lvwc_format(vg, sizeof(vg), "%.*s", (int)strcspn(subject->volume, "/"), subject->volume);
	subject->gets_no_pass = lvwc_vg_may_need_extending(ctx, vg) != 0;
}

void lvwc_examine_cache(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			struct lvwc_advice *advice)
{
	struct lvwc_subject *subject = &advice->subject;
	struct lvwc_instance instance;
	const struct lvwc_table_line *line = &instance.line;
	struct lvwc_exposure exposure;

	if (lvwc_dm_instance(ctx, device, &instance) != 1)
		return;
	examine_queues(ctx, &instance, subject);
	lvwc_read_exposure(ctx, line, LVWC_PROBE_FULLY, &exposure);
	lvwc_foreach_fault(fault, exposure.as_stock & ~exposure.accepted)
		subject->kernel_fault = lvwc_fault_describe(fault, &exposure.verdicts[fault]);
	if (!lvwc_stack_find_disk(line->origin, line->cache, false))
		lvwc_stack_node(lvwc_stack_find_disk(line->origin, line->cache, true),
				subject->shared_disk, sizeof(subject->shared_disk));
	else if (advice->load.total.volume.write_sectors &&
		 !lvwc_load_shows_origin(&advice->load) && !instance.status.error &&
		 !lvwc_stack_is_suspended(line->origin) && time_origin(ctx, &instance, advice) < 0)
		lvwc_verbose(ctx, "%s", lvwc_ctx_error(ctx));
}
