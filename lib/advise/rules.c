/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/rules.h"

#include <inttypes.h>

#include "advise/cached.h"
#include "advise/filling.h"
#include "advise/mirror.h"
#include "advise/reasons.h"
#include "advise/uncached.h"

#define FEWEST_REQUESTS 50
#define FEWEST_REQUESTS_A_SECOND 5
#define LEAST_DEPTH 0.05
#define SNAPSHOT_FACTOR 2
#define SHORTEST_SLICE_MS 50 /* a shorter one holds too few requests to give a rate */

static struct lvwc_figures figures_of(const struct lvwc_load *load)
{
	const struct lvwc_io_counters *io = &load->total.volume;
	const struct lvwc_io_counters *origin = &load->total.origin;
	const uint64_t ms = load->total.ms;
	const uint64_t writes =
		load->total.has_counters ? lvwc_activity_data_writes(&load->total) : io->writes;
	const uint64_t waited = io->read_ms + io->write_ms;
	struct lvwc_figures figures = {
		.reads = lvwc_ratio(io->reads * 1000, ms),
		.writes = lvwc_ratio(writes * 1000, ms),
		.write_bytes = lvwc_ratio(io->write_sectors * LVWC_SECTOR, ms) * 1000,
		.read_ms = lvwc_ratio(io->read_ms, io->reads),
		.write_ms = lvwc_ratio(io->write_ms, writes),
		.read_depth = lvwc_ratio(io->read_ms, ms),
		.write_depth = lvwc_ratio(io->write_ms, ms),
		.write_share = waited ? lvwc_ratio(io->write_ms, waited)
				      : lvwc_ratio(io->writes, io->reads + io->writes),
		.writing_time = lvwc_ratio(load->writing_slices, load->slices),
	};

	(void)lvwc_activity_rate(&load->total, LVWC_RATE_WRITE_REQUEST_BYTES,
				 &figures.write_request_bytes);
	/* Writeback queues deeply, so its latency would flatter the cache. Its pace does not. */
	figures.origin_ms = load->origin_read_ms;
	if (lvwc_load_shows_origin(load))
		figures.origin_ms = lvwc_ratio(origin->busy_ms, origin->reads + origin->writes) *
				    LVWC_MAX(figures.write_depth, 1);
	return figures;
}

static void describe_load(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	char writes[160] = "no writes";
	char reads[160] = "no reads";

	if (f->writes > 0)
		lvwc_format(writes, sizeof(writes), "%s writes%s a second, of %s and %s ms each,",
			    NUMBER(f->writes), advice->load.total.has_counters ? "" : " or flushes",
			    SIZE(f->write_request_bytes), NUMBER(f->write_ms));
	if (f->reads > 0)
		lvwc_format(reads, sizeof(reads), "%s reads a second, of %s ms each",
			    NUMBER(f->reads), NUMBER(f->read_ms));
	lvwc_because(advice, "In %s the volume had %s and %s.",
		     lvwc_format_duration(advice->load.total.ms).text, writes, reads);
}

static bool is_idle(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	const uint64_t requests =
		advice->load.total.volume.reads + advice->load.total.volume.writes;
	const bool seldom = f->reads + f->writes < FEWEST_REQUESTS_A_SECOND &&
			    f->read_depth + f->write_depth < LEAST_DEPTH;

	if (requests >= FEWEST_REQUESTS && !seldom)
		return false;
	lvwc_conclude(advice, LVWC_VERDICT_UNKNOWN, "idle", "not enough I/O to tell");
	lvwc_because(advice,
		     "In %s the volume had %" PRIu64
		     " request%s. A verdict takes %d or more, at %d a "
		     "second: run this under the real load, or for a longer --duration.",
		     lvwc_format_duration(advice->load.total.ms).text, requests,
		     requests == 1 ? "" : "s", FEWEST_REQUESTS, FEWEST_REQUESTS_A_SECOND);
	return true;
}

/* No cache changes what a write waits for above it. */
static bool is_bound_by_snapshots(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	const double inner =
		lvwc_ratio(advice->load.inner_write_ms, advice->load.total.volume.write_ms);

	if (!advice->subject.snapshots[0])
		return false;
	lvwc_because(advice,
		     "Before a chunk is first written, it is read and copied to the snapshot %s. A "
		     "write takes %s ms in all, and %s ms of that on the volume%s.",
		     advice->subject.snapshots, NUMBER(f->write_ms), NUMBER(f->write_ms * inner),
		     advice->subject.cached ? " and its cache" : "");
	if (f->write_depth < LEAST_DEPTH || f->write_share < LEAST_WRITE_SHARE ||
	    inner * SNAPSHOT_FACTOR > 1)
		return false;
	lvwc_conclude(advice, LVWC_VERDICT_NO_CACHE, "snapshot", "");
	lvwc_format(advice->summary, sizeof(advice->summary),
		    "%s: the snapshot %s sets the pace, and no cache helps with that.",
		    advice->subject.volume, advice->subject.snapshots);
	lvwc_because(advice, "Remove the snapshot as soon as it has served. lvwritecache(7) says "
			     "where to put the next one.");
	return true;
}

void lvwc_advice_decide(struct lvwc_advice *advice)
{
	*advice = (struct lvwc_advice){ .subject = advice->subject,
					.load = advice->load,
					.figures = figures_of(&advice->load) };
	if (advice->subject.cache.status.error) {
		lvwc_conclude(advice, LVWC_VERDICT_UNKNOWN, "failed",
			      "cannot tell, as the cache has failed");
		lvwc_because(advice, "It met an I/O error and refuses all writes. Repair the "
				     "device that \"lvwc status\" names, then refresh the volume.");
		RECOMMEND(advice, "lvchange --refresh");
	} else if (advice->subject.kernel_fault.text[0]) {
		lvwc_conclude(advice, LVWC_VERDICT_UNKNOWN, "kernel_fault",
			      "cannot tell, as it must not cache on this kernel");
		lvwc_because(advice, "That is because %s. To cache again, " LVWC_KERNEL_REMEDY ".",
			     advice->subject.kernel_fault.text);
		if (!advice->subject.cache.draining)
			RECOMMEND(advice, "guard");
	} else if (advice->subject.cache.draining) {
		lvwc_conclude(advice, LVWC_VERDICT_UNKNOWN, "draining",
			      "cannot tell, as the cache is draining");
		lvwc_because(advice,
			     "It takes no new data. Let it cache again, or finish the detach.");
		RECOMMEND(advice, "lvchange --cachesettings cleaner=0");
	} else if (!is_idle(advice)) {
		describe_load(advice);
		if (is_bound_by_snapshots(advice))
			return;
		if (advice->subject.cached)
			lvwc_advise_cached(advice);
		else
			lvwc_advise_uncached(advice);
		lvwc_offer_mirror(advice);
	}
}

void lvwc_load_add_slice(struct lvwc_load *load, const struct lvwc_activity *before,
			 const struct lvwc_activity *after, const struct lvwc_status_line *status)
{
	struct lvwc_activity slice = { 0 };

	lvwc_activity_add_since(&load->total, before, after);
	lvwc_activity_add_since(&slice, before, after);
	if (status)
		load->peak_used_blocks = LVWC_MAX(load->peak_used_blocks, lvwc_used_blocks(status));
	load->last = (struct lvwc_mark){ load->total, status ? lvwc_used_blocks(status) : 0 };
	if (slice.ms < SHORTEST_SLICE_MS)
		return;
	load->slices++;
	if (load->slices == 1)
		load->first = load->next_middle = load->last;
	if ((load->slices & (load->slices - 1)) == 0) {
		load->middle = load->next_middle;
		load->next_middle = load->last;
	}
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
	load->slices_since_full += load->full_slices > 0;
}
