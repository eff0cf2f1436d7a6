/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/status/wanted.h"

#include <string.h>

#include "dm/query.h"
#include "system/device/stack.h"

#define POOL_DATA_SUFFIX "_tdata"

/* Takes "pool_tdata" for "pool". */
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

int lvwc_wanted_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *const *texts,
		      struct lvwc_targets *out)
{
	LVWC_TRY(lvwc_targets_parse(ctx, pool, texts, true, out));
	for (struct lvwc_target *target = out->items; target < out->items + out->count; target++) {
		name_pool_for_its_data(&target->name);
		if (target->tag)
			LVWC_TRY(lvwc_tag_members(ctx, pool, target->tag, &target->members));
	}
	return 0;
}

static bool stands_for(const struct lvwc_target *target, const struct lvwc_cache_status *cache)
{
	if (target->tag)
		return lvwc_is_wanted(&target->members, cache);
	if (target->device)
		return !cache->cache_device || cache->number == target->device ||
		       lvwc_stack_lies_on(cache->cache_device, target->device);
	return lvwc_target_names(target, cache->name.vg, cache->name.lv);
}

bool lvwc_is_wanted(const struct lvwc_targets *wanted, const struct lvwc_cache_status *cache)
{
	for (size_t i = 0; i < wanted->count; i++)
		if (stands_for(&wanted->items[i], cache))
			return true;
	return false;
}

bool lvwc_target_is_running(const struct lvwc_target *target, const struct lvwc_status *status)
{
	for (size_t i = 0; i < lvwc_status_all_count(status); i++)
		if (stands_for(target, status->caches[i]))
			return true;
	return false;
}

static int explain_absence(struct lvwc_ctx *ctx, struct dm_pool *pool,
			   const struct lvwc_target *target)
{
	const struct lvwc_volume_name *name = &target->name;
	const char *dm_name = dm_build_dm_name(pool, name->vg, name->lv, NULL);
	struct lvwc_dm_device device = { 0 };

	if (target->tag || target->device)
		return lvwc_fail(
			ctx, -ENODATA,
			"no writecache is running %s %s; \"lvwc lvs\" lists the cached volumes",
			target->tag ? "with the tag" : "on", target->text);
	if (!name->lv[0])
		return lvwc_fail(ctx, -ENODATA,
				 "no writecache is running in a volume group \"%s\"; name a "
				 "volume as VG/LV",
				 name->vg);
	if (dm_name && lvwc_dm_available(ctx) > 0)
		(void)lvwc_dm_find_name(ctx, dm_name, &device);
	if (device.exists)
		return lvwc_fail(ctx, -ENODATA,
				 "%s/%s has no writecache; \"lvwc advise %s/%s\" tells whether one "
				 "would help",
				 name->vg, name->lv, name->vg, name->lv);
	return lvwc_fail(ctx, -ENODATA,
			 "%s/%s has no writecache running, as it is inactive or does not exist; "
			 "\"lvwc lvs\" lists the cached volumes",
			 name->vg, name->lv);
}

static bool is_expected(const struct lvwc_target *target, const struct lvwc_targets *expected)
{
	for (size_t i = 0; i < expected->count; i++) {
		const struct lvwc_target *other = &expected->items[i];

		if (target->name.vg[0] ? lvwc_target_names(other, target->name.vg, target->name.lv)
				       : strcmp(other->text, target->text) == 0)
			return true;
	}
	return false;
}

int lvwc_wanted_check_running(struct lvwc_ctx *ctx, const struct lvwc_targets *named,
			      const struct lvwc_targets *expected, const struct lvwc_status *status)
{
	for (size_t i = 0; i < named->count; i++) {
		const struct lvwc_target *target = &named->items[i];

		if (!lvwc_target_is_running(target, status) && !is_expected(target, expected))
			return explain_absence(ctx, status->pool, target);
	}
	return 0;
}
