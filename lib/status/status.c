/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "status/status.h"

#include <string.h>
#include <time.h>

#include "activate/flush_pass.h"
#include "activate/query.h"
#include "core/text.h"
#include "report/targets.h"
#include "status/findings.h"
#include "status/hardware.h"

#define POOL_DATA_SUFFIX "_tdata"

struct search {
	struct lvwc_ctx *ctx;
	struct lvwc_status *status;
	size_t room;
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

static struct lvwc_cache_status *add_cache(struct search *search)
{
	struct lvwc_status *status = search->status;
	struct lvwc_cache_status *cache = dm_pool_zalloc(status->pool, sizeof(*cache));

	if (cache && status->cache_count == search->room) {
		void *grown = reallocarray(status->caches, 2 * search->room + 8, sizeof(void *));

		if (!grown)
			return NULL;
		status->caches = grown;
		search->room = 2 * search->room + 8;
	}
	if (cache)
		status->caches[status->cache_count++] = cache;
	return cache;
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
	cache = add_cache(search);
	if (!cache || !(cache->volume = lvwc_pool_printf(pool, "%s/%s", name.vg, name.lv)) ||
	    !(cache->device = dm_pool_strdup(pool, dm_name)))
		return lvwc_fail_memory(search->ctx);
	cache->name = name;
	cache->cache_device = instance.line.cache;
	cache->suspended = device.suspended;
	cache->flush_stuck = instance.status.error && lvwc_flush_pass_is_running(&device);
	lvwc_facts_from_instance(search->ctx, &instance, &cache->facts);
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

static struct lvwc_cache_status *find_cache(const struct lvwc_status *status,
					    const struct lvwc_cache_status *like)
{
	struct lvwc_cache_status **found =
		status->cache_count ? bsearch(&like, status->caches, status->cache_count,
					      sizeof(void *), compare_caches)
				    : NULL;

	return found ? *found : NULL;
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
	int rc = 0;

	status->absent = dm_pool_alloc(status->pool,
				       (search->expected.count + earlier + 1) * sizeof(char *));
	if (!status->absent)
		return lvwc_fail_memory(search->ctx);
	for (size_t i = 0; rc == 0 && i < search->expected.count; i++)
		if (!is_running(status, &search->expected.items[i]))
			rc = add_absent(search, &search->expected.items[i].name);
	for (size_t i = 0; rc == 0 && i < earlier; i++) {
		const struct lvwc_cache_status *before = previous->caches[i];
		struct lvwc_cache_status *now = find_cache(status, before);

		if (now)
			lvwc_activity_add_since(&now->recent, &before->totals, &now->totals);
		else
			rc = add_absent(search, &before->name);
	}
	return rc;
}

static int parse_names(struct search *search, const char *const *texts, struct lvwc_targets *out)
{
	int rc = lvwc_targets_parse(search->ctx, search->status->pool, texts, out);

	if (rc == 0 && out->tag)
		return lvwc_fail(search->ctx, -EINVAL,
				 "the kernel knows nothing of tags such as @%s; name a VG or VG/LV",
				 out->tag);
	for (size_t i = 0; rc == 0 && i < out->count; i++)
		name_pool_for_its_data(&out->items[i].name);
	return rc;
}

static int read_into(struct search *search, const struct lvwc_status_options *options)
{
	struct lvwc_status *status = search->status;
	struct lvwc_ctx *ctx = search->ctx;
	int rc;

	if ((rc = parse_names(search, options->volumes, &search->named)) < 0 ||
	    (rc = parse_names(search, options->expected, &search->expected)) < 0)
		return rc;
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
	rc = compare_with_earlier(search, options->previous);
	if (rc == 0)
		rc = lvwc_status_read_hardware(ctx, status);
	for (size_t i = 0; rc == 0 && i < status->cache_count; i++)
		if (!lvwc_cache_status_judge(status->caches[i], status->pool))
			rc = lvwc_fail_memory(ctx);
	return rc;
}

int lvwc_status_read(struct lvwc_ctx *ctx, const struct lvwc_status_options *options,
		     struct lvwc_status **out)
{
	struct search search = { .ctx = ctx };
	struct lvwc_status_options ours;
	int rc = lvwc_copy_options(ctx, &ours, sizeof(ours), options);

	if (rc < 0)
		return rc;
	search.status = calloc(1, sizeof(*search.status));
	if (search.status && (search.status->pool = dm_pool_create("lvwc status", 4 * LVWC_KIB)))
		rc = read_into(&search, &ours);
	else
		rc = lvwc_fail_memory(ctx);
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
