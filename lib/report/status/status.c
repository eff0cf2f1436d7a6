/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a reading of the running caches and their hardware. */
#include <string.h>
#include <time.h>

#include "core/text.h"
#include "dm/flush_pass.h"
#include "dm/query.h"
#include "dm/quiet.h"
#include "format/segment/layers.h"
#include "format/segment/other_caches.h"
#include "probe/kernel/trials.h"
#include "report/status/absent_side.h"
#include "report/status/array_above.h"
#include "report/status/findings.h"
#include "report/status/hardware.h"
#include "report/status/wanted.h"
#include "system/device/sides.h"
#include "system/device/stack.h"

struct search {
	struct lvwc_ctx *ctx;
	struct lvwc_status *status;
	struct lvwc_targets named;
	struct lvwc_targets expected;
};

static bool is_wanted(const struct search *search, const struct lvwc_cache_status *cache)
{
	return search->named.count == 0 || lvwc_is_wanted(&search->named, cache) ||
	       lvwc_is_wanted(&search->expected, cache);
}

/* Until the caches are sorted, `cache_count` counts all of them. */
static int add_cache(struct search *search, const struct lvwc_cache_status *seen,
		     const char *dm_name)
{
	struct lvwc_status *status = search->status;
	void *grown = reallocarray(status->caches, status->cache_count + 1, sizeof(void *));
	struct lvwc_cache_status *cache = dm_pool_alloc(status->pool, sizeof(*cache));

	if (grown)
		status->caches = grown;
	if (!grown || !cache)
		return lvwc_fail_memory(search->ctx);
	*cache = *seen;
	status->caches[status->cache_count++] = cache;
	cache->device = dm_pool_strdup(status->pool, dm_name);
	cache->volume = cache->is_other ? cache->device
					: lvwc_pool_printf(status->pool, "%s/%s", cache->name.vg,
							   cache->name.lv);
	return cache->device && cache->volume ? 0 : lvwc_fail_memory(search->ctx);
}

/* Gives false for a mapping of LVM's that cannot have a cache, and for a probe of the kernel. */
static bool name_cache(const char *dm_name, struct lvwc_cache_status *cache)
{
	if (lvwc_ends_with(dm_name, LVWC_ORIGIN_SUFFIX) ||
	    lvwc_ends_with(dm_name, LVWC_CACHEVOL_SUFFIX) ||
	    lvwc_starts_with(dm_name, LVWC_PROBE_PREFIX))
		return false;
	cache->is_other = !lvwc_device_is_lvms(cache->number);
	return cache->is_other ? lvwc_format(cache->name.vg, sizeof(cache->name.vg), "%s", dm_name)
			       : lvwc_volume_of_mapping(dm_name, &cache->name);
}

static int visit_mapping(const char *dm_name, dev_t number, void *data)
{
	struct search *search = data;
	struct lvwc_dm_device device = { .exists = true, .number = number };
	struct lvwc_cache_status cache = { .number = number };
	struct lvwc_instance instance;
	int rc;

	if (!name_cache(dm_name, &cache) || !is_wanted(search, &cache))
		return 0;
	lvwc_format(device.name, sizeof(device.name), "%s", dm_name);
	rc = lvwc_dm_instance(search->ctx, &device, &instance);
	if (rc <= 0)
		return rc;
	cache.cache_device = instance.line.cache;
	cache.origin_device = instance.line.origin;
	LVWC_TRY(lvwc_dm_find_number(search->ctx, number, &device));
	if (!device.exists || !is_wanted(search, &cache))
		return 0;
	cache.suspended = device.suspended;
	cache.table_loaded = device.inactive_table;
	cache.flush_stuck = lvwc_writeback_is_stuck(&device, &instance) == LVWC_SEEN;
	if (instance.status.error)
		lvwc_instance_failed_device(&instance, cache.failed_device);
	lvwc_facts_from_instance(search->ctx, &device, &instance, &cache.facts);
	cache.pass_stalled = cache.facts.pass_running && lvwc_flush_pass_has_stalled(&device);
	lvwc_activity_read(number, &instance, &cache.totals);
	return add_cache(search, &cache, dm_name);
}

static int compare_caches(const void *a, const void *b)
{
	const struct lvwc_cache_status *one = *(struct lvwc_cache_status *const *)a;
	const struct lvwc_cache_status *other = *(struct lvwc_cache_status *const *)b;
	const int order = one->is_other != other->is_other ? one->is_other - other->is_other
							   : strcmp(one->name.vg, other->name.vg);

	return order ? order : strcmp(one->name.lv, other->name.lv);
}

static bool still_runs(struct lvwc_ctx *ctx, const struct lvwc_cache_status *cache)
{
	struct lvwc_dm_device device;
	struct lvwc_instance instance;

	return lvwc_dm_find_number(ctx, cache->number, &device) == 0 && device.exists &&
	       !device.suspended && lvwc_dm_instance(ctx, &device, &instance) == 1;
}

/* Both mappings are read again: the cache may have moved from one to the other during the walk. */
static void mark_twins(struct lvwc_ctx *ctx, const struct lvwc_status *status)
{
	for (size_t i = 0; i < status->cache_count; i++)
		for (size_t n = 0; n < i; n++) {
			struct lvwc_cache_status *one = status->caches[i];
			struct lvwc_cache_status *other = status->caches[n];

			if (one->cache_device == other->cache_device && still_runs(ctx, one) &&
			    still_runs(ctx, other))
				one->runs_twice = other->runs_twice = true;
		}
}

/* While a snapshot comes or goes, two mappings of a volume hold its table for a moment. */
static void sort_caches(struct lvwc_status *status)
{
	size_t kept = 0;

	if (status->cache_count > 1)
		qsort(status->caches, status->cache_count, sizeof(void *), compare_caches);
	for (size_t i = 0; i < status->cache_count; i++) {
		if (kept > 0 && compare_caches(&status->caches[kept - 1], &status->caches[i]) == 0)
			continue;
		status->other_count += status->caches[i]->is_other;
		status->caches[kept++] = status->caches[i];
	}
	status->cache_count = kept - status->other_count;
}

static int add_absent(struct search *search, const struct lvwc_target *target)
{
	const struct lvwc_volume_name *name = &target->name;
	struct lvwc_status *status = search->status;
	const char *volume =
		lvwc_pool_printf(status->pool, "%s%s%s", name->vg[0] ? name->vg : target->text,
				 name->lv[0] ? "/" : "", name->lv);
	void *grown = reallocarray(status->absent, status->absent_count + 1, sizeof(char *));

	if (grown)
		status->absent = grown;
	if (!grown || !volume)
		return lvwc_fail_memory(search->ctx);
	for (size_t i = 0; i < status->absent_count; i++)
		if (strcmp(status->absent[i], volume) == 0)
			return 0;
	status->absent[status->absent_count++] = volume;
	return 0;
}

static int find_absent(struct search *search)
{
	for (size_t i = 0; i < search->expected.count; i++) {
		const struct lvwc_targets *members = &search->expected.items[i].members;
		const struct lvwc_target *targets =
			members->count ? members->items : &search->expected.items[i];

		for (size_t n = 0; n < LVWC_MAX(members->count, 1); n++)
			if (!lvwc_target_is_running(&targets[n], search->status))
				LVWC_TRY(add_absent(search, &targets[n]));
	}
	return 0;
}

static int compare_with_earlier(struct search *search, const struct lvwc_status *previous)
{
	const struct lvwc_status *status = search->status;

	for (size_t i = 0; previous && i < lvwc_status_all_count(previous); i++) {
		const struct lvwc_cache_status *before = previous->caches[i];
		struct lvwc_cache_status **now = NULL;

		if (status->caches)
			now = bsearch(&before, status->caches, lvwc_status_all_count(status),
				      sizeof(void *), compare_caches);
		if (now)
			lvwc_activity_add_since(&(*now)->recent, &before->totals, &(*now)->totals);
		else if (!before->is_other)
			LVWC_TRY(add_absent(search, &(struct lvwc_target){ .name = before->name }));
	}
	return 0;
}

static int read_into(struct search *search, const struct lvwc_status_options *options)
{
	struct lvwc_status *status = search->status;
	struct lvwc_ctx *ctx = search->ctx;
	int rc;

	status->pool = dm_pool_create("lvwc status", 4 * LVWC_KIB);
	if (!status->pool)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(lvwc_wanted_parse(ctx, status->pool, options->volumes, &search->named));
	LVWC_TRY(lvwc_wanted_parse(ctx, status->pool, options->expected, &search->expected));
	status->asked_dimms = options->ask_dimms;
	clock_gettime(CLOCK_REALTIME, &status->time);
	rc = lvwc_dm_available(ctx);
	if (rc > 0)
		rc = lvwc_dm_walk(ctx, visit_mapping, search);
	if (rc < 0)
		return rc;
	mark_twins(ctx, status);
	sort_caches(status);
	if (!options->allow_absent)
		LVWC_TRY(lvwc_wanted_check_running(ctx, &search->named, &search->expected, status));
	LVWC_TRY(find_absent(search));
	LVWC_TRY(compare_with_earlier(search, options->previous));
	LVWC_TRY(lvwc_status_read_hardware(ctx, status));
	for (size_t i = 0; i < lvwc_status_all_count(status); i++)
		lvwc_read_array_above(ctx, status->caches[i]);
	if (options->find_sides)
		lvwc_find_absent_sides(ctx, status);
	for (size_t i = 0; i < lvwc_status_all_count(status); i++)
		if (!lvwc_cache_status_judge(status->caches[i], status->pool))
			return lvwc_fail_memory(ctx);
	return 0;
}

int lvwc_status_read(struct lvwc_ctx *ctx, const struct lvwc_status_options *options,
		     struct lvwc_status **out)
{
	struct search search = { .ctx = ctx };
	struct lvwc_status_options ours;
	int rc;

	LVWC_TRY(lvwc_copy_options(ctx, &ours, sizeof(ours), options));
	search.status = calloc(1, sizeof(*search.status));
	rc = search.status ? read_into(&search, &ours) : lvwc_fail_memory(ctx);
	if (rc < 0)
		lvwc_status_free(search.status);
	else
		*out = search.status;
	return rc;
}

void lvwc_status_free(struct lvwc_status *status)
{
	if (!status)
		return;
	lvwc_pool_release(&status->pool);
	lvwc_pmem_list_free(status->pmem);
	free(status->caches);
	free(status->absent);
	free(status);
}

const struct lvwc_cache_status *lvwc_status_cache(const struct lvwc_status *status, size_t index)
{
	return index < status->cache_count ? status->caches[index] : NULL;
}

const struct lvwc_cache_status *lvwc_status_other_cache(const struct lvwc_status *status,
							size_t index)
{
	return index < status->other_count ? status->caches[status->cache_count + index] : NULL;
}

const char *lvwc_status_absent(const struct lvwc_status *status, size_t index)
{
	return index < status->absent_count ? status->absent[index] : NULL;
}

const char *lvwc_cache_status_volume(const struct lvwc_cache_status *cache)
{
	return cache->volume;
}

const char *lvwc_cache_status_mode(const struct lvwc_cache_status *cache)
{
	return lvwc_mode_name(cache->facts.mode);
}

const char *lvwc_cache_status_health(const struct lvwc_cache_status *cache)
{
	return cache->facts.health;
}

bool lvwc_cache_status_is_other(const struct lvwc_cache_status *cache)
{
	return cache->is_other;
}

dev_t lvwc_cache_status_disk(const struct lvwc_cache_status *cache)
{
	return lvwc_stack_find_disk(cache->origin_device, 0, false);
}

void lvwc_cache_status_devices(const struct lvwc_cache_status *cache, enum lvwc_side side,
			       void (*visit)(const char *path, void *data), void *data)
{
	lvwc_each_pv_under(side == LVWC_SIDE_CACHE ? cache->cache_device : cache->origin_device,
			   visit, data);
}

bool lvwc_cache_status_value(const struct lvwc_cache_status *cache, const char *key,
			     uint64_t *value)
{
	const struct lvwc_field *field;
	struct lvwc_value found = { 0 };

	for (size_t i = 0; (field = lvwc_cache_field(i)); i++)
		if (strcmp(lvwc_field_key(field), key) == 0)
			break;
	if (!field || field->type == LVWC_FIELD_TEXT ||
	    !lvwc_field_of_cache(field, &cache->facts, &found))
		return false;
	*value = found.number;
	return true;
}

bool lvwc_cache_status_rate(const struct lvwc_cache_status *cache, enum lvwc_rate rate,
			    double *value)
{
	return lvwc_activity_rate(&cache->recent, rate, value);
}
