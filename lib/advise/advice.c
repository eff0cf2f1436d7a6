/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public functions that read a piece of advice. */
#include "advise/rules.h"
#include "core/json.h"

void lvwc_advice_free(struct lvwc_advice *advice)
{
	if (advice)
		json_object_put(advice->json);
	free(advice);
}

enum lvwc_verdict lvwc_advice_verdict(const struct lvwc_advice *advice)
{
	return advice->verdict;
}

const char *lvwc_advice_summary(const struct lvwc_advice *advice)
{
	return advice->summary;
}

const char *lvwc_advice_reason(const struct lvwc_advice *advice, size_t index)
{
	return index < advice->reason_count ? advice->reasons[index] : NULL;
}

const char *lvwc_advice_command(const struct lvwc_advice *advice)
{
	return advice->command[0] ? advice->command : NULL;
}

static void add_measured(struct json_object *object, const struct lvwc_advice *advice)
{
	const struct lvwc_figures *figures = &advice->figures;
	const struct lvwc_load *load = &advice->load;

	lvwc_json_add_real(object, "seconds", (double)load->total.ms / 1000);
	lvwc_json_add_real(object, "reads_per_second", figures->reads);
	lvwc_json_add_real(object, "read_ms", figures->read_ms);
	lvwc_json_add_real(object, "read_queue", figures->read_depth);
	lvwc_json_add_real(object, "writes_per_second", figures->writes);
	lvwc_json_add_real(object, "write_ms", figures->write_ms);
	lvwc_json_add_real(object, "write_queue", figures->write_depth);
	lvwc_json_add_real(object, "write_request_bytes", figures->write_request_bytes);
	lvwc_json_add_real(object, "written_bytes_per_second", figures->write_bytes);
	lvwc_json_add_number(object, "peak_written_bytes_per_second",
			     (int64_t)load->peak_write_rate);
	lvwc_json_add_real(object, "write_wait_ratio", figures->write_share);
	lvwc_json_add_real(object, "writing_time_ratio", figures->writing_time);
	if (!advice->subject.cached)
		return;
	lvwc_json_add_real(object, "origin_ms", figures->origin_ms > 0 ? figures->origin_ms : -1);
	lvwc_json_add_number(object, "peak_used_blocks", (int64_t)load->peak_used_blocks);
	lvwc_json_add_real(object, "full_time_ratio",
			   (double)load->full_slices / LVWC_MAX(load->slices, 1));
	lvwc_json_add_rates(object, &load->total, LVWC_RATE_ORIGIN_WRITES);
}

static bool add_advice(struct json_object *root, const struct lvwc_advice *advice)
{
	struct json_object *reasons;
	struct json_object *measured;

	lvwc_json_add_text(root, "volume", advice->subject.volume);
	lvwc_json_add_flag(root, "cached", advice->subject.cached);
	if (advice->verdict == LVWC_VERDICT_UNKNOWN)
		lvwc_json_add_text(root, "recommend", NULL);
	else
		lvwc_json_add_flag(root, "recommend", advice->verdict == LVWC_VERDICT_CACHE);
	lvwc_json_add_text(root, "pattern", advice->pattern);
	lvwc_json_add_text(root, "summary", advice->summary);
	lvwc_json_add_number(root, "cache_size",
			     advice->cache_bytes ? (int64_t)advice->cache_bytes : -1);
	lvwc_json_add_real(root, "full_in_seconds",
			   advice->writes_when_full > 0 ? advice->full_in_seconds : -1);
	lvwc_json_add_real(root, "writes_per_second_when_full",
			   advice->writes_when_full > 0 ? advice->writes_when_full : -1);
	lvwc_json_add_number(
		root, "block_size",
		advice->subject.tried_block_size ? (int64_t)advice->subject.tried_block_size : -1);
	lvwc_json_add_number(
		root, "ram",
		advice->subject.tried_ram_bytes ? (int64_t)advice->subject.tried_ram_bytes : -1);
	lvwc_json_add_text(root, "preset", advice->preset);
	lvwc_json_add_text(root, "command", lvwc_advice_command(advice));
	reasons = lvwc_json_nest(root, "reasons", json_object_new_array());
	measured = lvwc_json_nest(root, "measured", json_object_new_object());
	if (!reasons || !measured)
		return false;
	add_measured(measured, advice);
	for (size_t i = 0; i < advice->reason_count; i++)
		if (!lvwc_json_nest(reasons, NULL, json_object_new_string(advice->reasons[i])))
			return false;
	return true;
}

const char *lvwc_advice_json(struct lvwc_advice *advice)
{
	json_object_put(advice->json);
	advice->json = json_object_new_object();
	return advice->json && add_advice(advice->json, advice) ? lvwc_json_text(advice->json)
								: NULL;
}
