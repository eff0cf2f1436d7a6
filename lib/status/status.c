/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "status/status.h"

#include <string.h>
#include <time.h>

#include "activate/flush_pass.h"
#include "activate/query.h"
#include "core/log.h"
#include "core/text.h"
#include "device/bad_sectors.h"
#include "device/media.h"
#include "report/targets.h"
#include "status/findings.h"

#define POOL_DATA_SUFFIX "_tdata"

struct search {
	struct lvwc_ctx *ctx;
	struct lvwc_status *status;
	struct lvwc_targets named;
	struct lvwc_targets expected;
};

static void name_pool_for_its_data(struct lvwc_volume_name *name)
{
	if (lvwc_ends_with(name->lv, POOL_DATA_SUFFIX))
		name->lv[strlen(name->lv) - strlen(POOL_DATA_SUFFIX)] = '\0';
}

bool lvwc_volume_of_mapping(const char *dm_name, struct lvwc_volume_name *out)
{
	char copy[LVWC_NAME_SIZE];
	char *vg = copy;
	char *lv;
	char *layer;

	if (!lvwc_format(copy, sizeof(copy), "%s", dm_name) ||
	    !dm_split_lvm_name(NULL, NULL, &vg, &lv, &layer) ||
	    (*layer && strcmp(layer, "real") != 0))
		return false;
	lvwc_format(out->vg, sizeof(out->vg), "%s", vg);
	lvwc_format(out->lv, sizeof(out->lv), "%s", lv);
	name_pool_for_its_data(out);
	return out->vg[0] && out->lv[0];
}

static bool any_covers(const struct lvwc_targets *targets, const struct lvwc_volume_name *name)
{
	for (size_t i = 0; i < targets->count; i++)
		if (lvwc_target_names(&targets->items[i], name->vg, name->lv))
			return true;
	return false;
}

static bool is_wanted(const struct search *search, const struct lvwc_volume_name *name)
{
	if (lvwc_ends_with(name->lv, "_wcorig") || lvwc_ends_with(name->lv, "_cvol"))
		return false;
	return search->named.count == 0 || any_covers(&search->named, name) ||
	       any_covers(&search->expected, name);
}

static struct lvwc_cache_status *add_cache(struct lvwc_status *status)
{
	void *grown = reallocarray(status->caches, status->cache_count + 1, sizeof(void *));

	if (!grown)
		return NULL;
	status->caches = grown;
	return status->caches[status->cache_count++] =
		       dm_pool_zalloc(status->pool, sizeof(struct lvwc_cache_status));
}

static int visit_mapping(const char *dm_name, dev_t number, void *data)
{
	struct search *search = data;
	struct dm_pool *pool = search->status->pool;
	struct lvwc_dm_device device = { .exists = true, .number = number };
	struct lvwc_cache_status *cache;
	struct lvwc_instance instance;
	struct lvwc_volume_name name;
	int rc;

	if (!lvwc_volume_of_mapping(dm_name, &name) || !is_wanted(search, &name))
		return 0;
	lvwc_format(device.name, sizeof(device.name), "%s", dm_name);
	rc = lvwc_dm_instance(search->ctx, &device, &instance);
	if (rc <= 0)
		return rc;
	rc = lvwc_dm_find_number(search->ctx, number, &device);
	if (rc < 0 || !lvwc_starts_with(device.uuid, "LVM-"))
		return rc;
	cache = add_cache(search->status);
	if (!cache || !(cache->volume = lvwc_pool_printf(pool, "%s/%s", name.vg, name.lv)) ||
	    !(cache->device = dm_pool_strdup(pool, dm_name)))
		return lvwc_fail_memory(search->ctx);
	cache->name = name;
	cache->cache_device = instance.line.cache;
	cache->origin_device = instance.line.origin;
	cache->suspended = device.suspended;
	cache->table_loaded = device.inactive_table;
	cache->flush_stuck = instance.status.error && lvwc_flush_pass_is_running(&device);
	lvwc_facts_from_instance(search->ctx, &device, &instance, &cache->facts);
	cache->pass_stalled = cache->facts.pass_running && lvwc_flush_pass_has_stalled(&device);
	lvwc_activity_read(number, &instance, &cache->totals);
	return 0;
}

static int compare_caches(const void *a, const void *b)
{
	const struct lvwc_volume_name *one = &(*(struct lvwc_cache_status *const *)a)->name;
	const struct lvwc_volume_name *other = &(*(struct lvwc_cache_status *const *)b)->name;
	const int order = strcmp(one->vg, other->vg);

	return order ? order : strcmp(one->lv, other->lv);
}

/* While a snapshot comes or goes, two mappings of a volume hold its table for a moment. */
static void sort_caches(struct lvwc_status *status)
{
	size_t kept = 0;

	if (status->cache_count > 1)
		qsort(status->caches, status->cache_count, sizeof(void *), compare_caches);
	for (size_t i = 0; i < status->cache_count; i++)
		if (kept == 0 || compare_caches(&status->caches[kept - 1], &status->caches[i]))
			status->caches[kept++] = status->caches[i];
	status->cache_count = kept;
}

static bool is_running(const struct lvwc_status *status, const struct lvwc_target *target)
{
	for (size_t i = 0; i < status->cache_count; i++)
		if (lvwc_target_names(target, status->caches[i]->name.vg,
				      status->caches[i]->name.lv))
			return true;
	return false;
}

static int explain_absence(struct lvwc_ctx *ctx, struct dm_pool *pool,
			   const struct lvwc_volume_name *name)
{
	const char *dm_name = dm_build_dm_name(pool, name->vg, name->lv, NULL);
	struct lvwc_dm_device device = { 0 };

	if (!name->lv[0])
		return lvwc_fail(ctx, -ENODATA,
				 "no writecache is running in a volume group \"%s\"; name a "
				 "volume as VG/LV",
				 name->vg);
	if (dm_name && lvwc_dm_available(ctx) > 0)
		(void)lvwc_dm_find_name(ctx, dm_name, &device);
	if (device.exists)
		return lvwc_fail(ctx, -ENODATA,
				 "%s/%s has no writecache; lvwc advise %s/%s tells whether one "
				 "would help",
				 name->vg, name->lv, name->vg, name->lv);
	return lvwc_fail(ctx, -ENODATA,
			 "%s/%s has no writecache running, as it is inactive or does not exist; "
			 "lvwc lvs lists the cached volumes",
			 name->vg, name->lv);
}

static int add_absent(struct search *search, const struct lvwc_volume_name *name)
{
	struct lvwc_status *status = search->status;
	const char *volume = lvwc_pool_printf(status->pool, "%s%s%s", name->vg,
					      name->lv[0] ? "/" : "", name->lv);

	if (!volume)
		return lvwc_fail_memory(search->ctx);
	for (size_t i = 0; i < status->absent_count; i++)
		if (strcmp(status->absent[i], volume) == 0)
			return 0;
	status->absent[status->absent_count++] = volume;
	return 0;
}

static int compare_with_earlier(struct search *search, const struct lvwc_status *previous)
{
	struct lvwc_status *status = search->status;
	const size_t earlier = previous ? previous->cache_count : 0;

	status->absent = dm_pool_alloc(status->pool,
				       (search->expected.count + earlier + 1) * sizeof(char *));
	if (!status->absent)
		return lvwc_fail_memory(search->ctx);
	for (size_t i = 0; i < search->expected.count; i++)
		if (!is_running(status, &search->expected.items[i]))
			LVWC_TRY(add_absent(search, &search->expected.items[i].name));
	for (size_t i = 0; i < earlier; i++) {
		const struct lvwc_cache_status *before = previous->caches[i];
		struct lvwc_cache_status **now = NULL;

		if (status->cache_count > 0)
			now = bsearch(&before, status->caches, status->cache_count, sizeof(void *),
				      compare_caches);
		if (now)
			lvwc_activity_add_since(&(*now)->recent, &before->totals, &(*now)->totals);
		else
			LVWC_TRY(add_absent(search, &before->name));
	}
	return 0;
}

static int look_under(struct lvwc_ctx *ctx, struct lvwc_cache_status *cache)
{
	struct lvwc_cache_hardware *hardware = &cache->hardware;
	struct lvwc_media *media = &cache->media;

	LVWC_TRY(lvwc_probe_media(ctx, cache->cache_device, media));
	hardware->bad_sectors = lvwc_probe_bad_sectors(cache->cache_device, 0, UINT64_MAX);
	hardware->unarmed = media->unarmed;
	if (media->volatile_why[0])
		hardware->volatile_why = media->volatile_why;
	/* A mirror over fsdax namespaces gives up pmem mode on purpose, and is not listed. */
	if (media->namespace_name[0] && (media->slow_mode[0] || media->dax))
		hardware->slow_namespace = media->namespace_name;
	/* dmeventd does not monitor a cachevol, so nothing else reports a failed leg. */
	if (cache->facts.mode == LVWC_MODE_SSD)
		return lvwc_dm_failed_legs(ctx, cache->cache_device, &hardware->failed_legs);
	return 0;
}

static void note_dimms(const struct lvwc_pmem *pmem, struct lvwc_cache_status *cache)
{
	if (pmem->health <= LVWC_PMEM_UNKNOWN || !lvwc_pmem_is_under(pmem, cache->cache_device))
		return;
	for (const struct lvwc_dimm *const *at = pmem->dimms; *at; at++) {
		const struct lvwc_dimm *dimm = *at;
		const bool only_unarmed =
			dimm->unarmed && dimm->health == LVWC_PMEM_CRITICAL && !dimm->failures[0];

		if (dimm->health >= LVWC_PMEM_CRITICAL && !(only_unarmed && cache->media.unarmed))
			cache->hardware.failed_dimm = dimm->name;
		else if (dimm->health == LVWC_PMEM_NON_CRITICAL)
			cache->hardware.degraded_dimm = dimm->name;
	}
}

static int read_hardware(struct lvwc_ctx *ctx, struct lvwc_status *status)
{
	const struct lvwc_pmem *pmem;

	for (size_t i = 0; i < status->cache_count; i++) {
		struct lvwc_cache_status *cache = status->caches[i];
		struct lvwc_dm_device device;
		int rc = look_under(ctx, cache);

		/* The cache may have been detached this instant. */
		if (rc == 0 ||
		    (lvwc_dm_find_number(ctx, cache->cache_device, &device) == 0 && !device.exists))
			continue;
		/* A caller that asked about the hardware must not be told that all is well. */
		if (status->asked_dimms)
			return rc;
		lvwc_warn(ctx, "%s", lvwc_ctx_error(ctx));
	}
	if (!status->asked_dimms || status->cache_count == 0)
		return 0;
	LVWC_TRY(lvwc_pmem_list(ctx, 0, &status->pmem));
	for (size_t n = 0; (pmem = lvwc_pmem_get(status->pmem, n)); n++)
		for (size_t i = 0; i < status->cache_count; i++)
			note_dimms(pmem, status->caches[i]);
	return 0;
}

static int parse_names(struct search *search, const char *const *texts, struct lvwc_targets *out)
{
	LVWC_TRY(lvwc_targets_parse(search->ctx, search->status->pool, texts, out));
	if (out->tag)
		return lvwc_fail(search->ctx, -EINVAL,
				 "the kernel knows nothing of tags such as @%s; name a VG or VG/LV",
				 out->tag);
	for (size_t i = 0; i < out->count; i++)
		name_pool_for_its_data(&out->items[i].name);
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
	LVWC_TRY(parse_names(search, options->volumes, &search->named));
	LVWC_TRY(parse_names(search, options->expected, &search->expected));
	status->asked_dimms = options->ask_dimms;
	clock_gettime(CLOCK_REALTIME, &status->time);
	rc = lvwc_dm_available(ctx);
	if (rc > 0)
		rc = lvwc_dm_walk(ctx, visit_mapping, search);
	if (rc < 0)
		return rc;
	sort_caches(status);
	for (size_t i = 0; !options->allow_absent && i < search->named.count; i++) {
		const struct lvwc_target *target = &search->named.items[i];

		if (!is_running(status, target) && !any_covers(&search->expected, &target->name))
			return explain_absence(ctx, status->pool, &target->name);
	}
	LVWC_TRY(compare_with_earlier(search, options->previous));
	LVWC_TRY(read_hardware(ctx, status));
	for (size_t i = 0; i < status->cache_count; i++)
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
	if (status->pool)
		dm_pool_destroy(status->pool);
	lvwc_pmem_list_free(status->pmem);
	free(status->caches);
	free(status);
}

const struct lvwc_cache_status *lvwc_status_cache(const struct lvwc_status *status, size_t index)
{
	return index < status->cache_count ? status->caches[index] : NULL;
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
