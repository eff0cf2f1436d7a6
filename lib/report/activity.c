/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/activity.h"

#include <string.h>

#include "core/clock.h"

void lvwc_activity_read(dev_t volume, const struct lvwc_instance *instance,
			struct lvwc_activity *out)
{
	*out = (struct lvwc_activity){ .ms = lvwc_now_ms() };
	out->has_io = lvwc_sysfs_io_counters(volume, &out->volume) == 0;
	if (!instance)
		return;
	out->has_io &= lvwc_sysfs_io_counters(instance->line.origin, &out->origin) == 0;
	out->has_counters = instance->status.counter_count == LVWC_COUNTER_COUNT;
	out->mode = instance->line.mode;
	memcpy(out->counters, instance->status.counters, sizeof(out->counters));
}

/* The kernel keeps times in 32 bits, which a deep queue wraps within days. */
static uint64_t ms_since(uint64_t before, uint64_t after)
{
	return (uint32_t)(after - before);
}

static void add_io_since(struct lvwc_io_counters *sum, const struct lvwc_io_counters *before,
			 const struct lvwc_io_counters *after)
{
	static const struct lvwc_io_counters zero;

	if (after->reads < before->reads || after->read_sectors < before->read_sectors ||
	    after->writes < before->writes || after->write_sectors < before->write_sectors)
		before = &zero;
	sum->reads += after->reads - before->reads;
	sum->read_sectors += after->read_sectors - before->read_sectors;
	sum->read_ms += ms_since(before->read_ms, after->read_ms);
	sum->writes += after->writes - before->writes;
	sum->write_sectors += after->write_sectors - before->write_sectors;
	sum->write_ms += ms_since(before->write_ms, after->write_ms);
	sum->busy_ms += ms_since(before->busy_ms, after->busy_ms);
}

void lvwc_activity_add_since(struct lvwc_activity *sum, const struct lvwc_activity *before,
			     const struct lvwc_activity *after)
{
	bool reset = false;

	sum->ms += after->ms - before->ms;
	if (before->has_io && after->has_io) {
		sum->has_io = true;
		add_io_since(&sum->volume, &before->volume, &after->volume);
		add_io_since(&sum->origin, &before->origin, &after->origin);
	}
	if (!before->has_counters || !after->has_counters)
		return;
	sum->has_counters = true;
	sum->mode = after->mode;
	/* The kernel resets all counters together when a new table is loaded. */
	for (size_t i = 0; i < LVWC_COUNTER_COUNT; i++)
		reset |= after->counters[i] < before->counters[i];
	for (size_t i = 0; i < LVWC_COUNTER_COUNT; i++)
		sum->counters[i] += after->counters[i] - (reset ? 0 : before->counters[i]);
}

uint64_t lvwc_activity_data_writes(const struct lvwc_activity *activity)
{
	const uint64_t all = activity->volume.writes;
	const uint64_t flushes = activity->counters[LVWC_COUNTER_FLUSHES];

	if (activity->volume.write_sectors == 0)
		return 0;
	return all > flushes ? all - flushes : all;
}

bool lvwc_activity_rate(const struct lvwc_activity *activity, enum lvwc_rate rate, double *value)
{
	const uint64_t *counters = activity->counters;
	const double seconds = (double)activity->ms / 1000;
	const double writes = (double)lvwc_activity_data_writes(activity);
	const double written = (double)activity->volume.write_sectors * LVWC_SECTOR;
	const double read = (double)activity->volume.read_sectors * LVWC_SECTOR;
	/* A cache in ssd mode passes each flush on, which alone is no write. */
	const double origin_writes =
		activity->origin.write_sectors ? (double)activity->origin.writes : 0;
	const double origin_written = (double)activity->origin.write_sectors * LVWC_SECTOR;
	const double origin_reads = (double)activity->origin.reads;
	const double origin_read = (double)activity->origin.read_sectors * LVWC_SECTOR;
	const uint64_t write_hits = lvwc_write_hits(counters, activity->mode);
	const struct {
		double amount;
		double per;
		bool from_counters;
	} rates[LVWC_RATE_COUNT] = {
		[LVWC_RATE_WRITES] = { writes, seconds, false },
		[LVWC_RATE_WRITE_BYTES] = { written, seconds, false },
		[LVWC_RATE_WRITE_REQUEST_BYTES] = { written, writes, false },
		[LVWC_RATE_READS] = { (double)activity->volume.reads, seconds, false },
		[LVWC_RATE_READ_BYTES] = { read, seconds, false },
		[LVWC_RATE_READ_REQUEST_BYTES] = { read, (double)activity->volume.reads, false },
		[LVWC_RATE_ORIGIN_WRITES] = { origin_writes, seconds, false },
		[LVWC_RATE_ORIGIN_WRITE_BYTES] = { origin_written, seconds, false },
		[LVWC_RATE_ORIGIN_REQUEST_BYTES] = { origin_written, origin_writes, false },
		[LVWC_RATE_WRITE_HIT_RATIO] = { (double)write_hits,
						(double)counters[LVWC_COUNTER_WRITES], true },
		[LVWC_RATE_READ_HIT_RATIO] = { (double)counters[LVWC_COUNTER_READ_HITS],
					       (double)counters[LVWC_COUNTER_READS], true },
		[LVWC_RATE_WRITER_WAITS] = { (double)counters[LVWC_COUNTER_WRITES_BLOCKED], seconds,
					     true },
		[LVWC_RATE_WRITE_LATENCY] = { 1e3 * (double)activity->volume.write_ms, writes,
					      false },
		[LVWC_RATE_READ_LATENCY] = { 1e3 * (double)activity->volume.read_ms,
					     (double)activity->volume.reads, false },
		[LVWC_RATE_ORIGIN_WRITE_LATENCY] = { 1e3 * (double)activity->origin.write_ms,
						     origin_writes, false },
		[LVWC_RATE_ORIGIN_READ_LATENCY] = { 1e3 * (double)activity->origin.read_ms,
						    origin_reads, false },
		[LVWC_RATE_ORIGIN_READS] = { origin_reads, seconds, false },
		[LVWC_RATE_ORIGIN_READ_BYTES] = { origin_read, seconds, false },
	};

	if ((unsigned)rate >= LVWC_RATE_COUNT || rates[rate].per <= 0 ||
	    !(rates[rate].from_counters ? activity->has_counters : activity->has_io))
		return false;
	*value = rates[rate].amount / rates[rate].per;
	if (rate == LVWC_RATE_READ_HIT_RATIO)
		*value = LVWC_MIN(*value, 1);
	return true;
}

void lvwc_json_add_rates(struct json_object *object, const struct lvwc_activity *activity,
			 enum lvwc_rate first)
{
	static const char *const keys[LVWC_RATE_COUNT] = {
		[LVWC_RATE_WRITES] = "writes_per_second",
		[LVWC_RATE_WRITE_BYTES] = "written_bytes_per_second",
		[LVWC_RATE_WRITE_REQUEST_BYTES] = "write_request_bytes",
		[LVWC_RATE_READS] = "reads_per_second",
		[LVWC_RATE_READ_BYTES] = "read_bytes_per_second",
		[LVWC_RATE_READ_REQUEST_BYTES] = "read_request_bytes",
		[LVWC_RATE_ORIGIN_WRITES] = "origin_writes_per_second",
		[LVWC_RATE_ORIGIN_WRITE_BYTES] = "origin_written_bytes_per_second",
		[LVWC_RATE_ORIGIN_REQUEST_BYTES] = "origin_request_bytes",
		[LVWC_RATE_WRITE_HIT_RATIO] = "write_hit_ratio",
		[LVWC_RATE_READ_HIT_RATIO] = "read_hit_ratio",
		[LVWC_RATE_WRITER_WAITS] = "writer_waits_per_second",
		[LVWC_RATE_WRITE_LATENCY] = "write_latency_us",
		[LVWC_RATE_READ_LATENCY] = "read_latency_us",
		[LVWC_RATE_ORIGIN_WRITE_LATENCY] = "origin_write_latency_us",
		[LVWC_RATE_ORIGIN_READ_LATENCY] = "origin_read_latency_us",
		[LVWC_RATE_ORIGIN_READS] = "origin_reads_per_second",
		[LVWC_RATE_ORIGIN_READ_BYTES] = "origin_read_bytes_per_second",
	};
	double value;

	for (unsigned rate = first; rate < LVWC_RATE_COUNT; rate++)
		lvwc_json_add_real(object, keys[rate],
				   lvwc_activity_rate(activity, rate, &value) ? value : -1);
}
