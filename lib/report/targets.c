/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/targets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "format/segment/other_caches.h"
#include "system/lvm/config_load.h"

static int parse_target(struct lvwc_ctx *ctx, const char *text, bool takes_device,
			struct lvwc_target *target)
{
	struct stat node;

	target->text = text;
	if (takes_device && lvwc_starts_with(text, "/dev/") && stat(text, &node) == 0 &&
	    S_ISBLK(node.st_mode) && !lvwc_device_is_lvms(node.st_rdev)) {
		target->device = node.st_rdev;
		return 0;
	}
	if (text[0] == '@') {
		target->tag = text + 1;
		return text[1] ? 0 : lvwc_fail(ctx, -EINVAL, "a tag must follow the @");
	}
	/* Only such a path needs devices/dir. Otherwise lvwc status must not wait for a disk. */
	if (text[0] == '/' && !lvwc_starts_with(text, "/dev/"))
		LVWC_TRY(lvwc_config_load(ctx));
	if (lvwc_vg_name_parse(ctx, text, target->name.vg))
		return 0;
	return lvwc_volume_name_parse(ctx, text, NULL, &target->name);
}

bool lvwc_names_group(struct lvwc_ctx *ctx, const char *text)
{
	struct lvwc_target target = { 0 };

	/* With this set, a bare name is an LV where a command takes one volume. */
	if (getenv("LVM_VG_NAME") && text[0] != '@' && !strchr(text, '/'))
		return false;
	return parse_target(ctx, text, true, &target) == 0 && !target.name.lv[0];
}

int lvwc_targets_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *const *texts,
		       bool takes_devices, struct lvwc_targets *out)
{
	*out = (struct lvwc_targets){ 0 };
	while (texts && texts[out->count])
		out->count++;
	out->items = dm_pool_zalloc(pool, (out->count + 1) * sizeof(*out->items));
	if (!out->items)
		return lvwc_fail_memory(ctx);
	for (size_t i = 0; texts && i < out->count; i++) {
		LVWC_TRY(parse_target(ctx, texts[i], takes_devices, &out->items[i]));
		if (out->items[i].tag)
			out->tag = out->items[i].tag;
	}
	return 0;
}

bool lvwc_targets_name_vg(const struct lvwc_targets *targets, const char *vg)
{
	for (size_t i = 0; i < targets->count; i++)
		if (strcmp(targets->items[i].name.vg, vg) == 0)
			return true;
	return false;
}

int lvwc_targets_each_vg(struct lvwc_ctx *ctx, const struct lvwc_targets *targets,
			 int (*visit)(const char *name, void *data), void *data)
{
	struct lvwc_targets earlier = { .items = targets->items };
	const char *const *names = NULL;
	bool has_device = false;
	size_t count = 0;

	for (; earlier.count < targets->count; earlier.count++) {
		const char *vg = targets->items[earlier.count].name.vg;

		has_device |= targets->items[earlier.count].device != 0;
		if (vg[0] && !lvwc_targets_name_vg(&earlier, vg))
			LVWC_TRY(visit(vg, data));
	}
	if (targets->count == 0 || targets->tag || has_device)
		LVWC_TRY(lvwc_scan_vg_names(ctx, &names, &count));
	for (size_t i = 0; i < count; i++)
		if (!lvwc_targets_name_vg(targets, names[i]))
			LVWC_TRY(visit(names[i], data));
	return 0;
}

static bool has_tag(const struct lvwc_lv *lv, const char *tag)
{
	return lvwc_node_lists(lv->node, "tags", tag) || lvwc_node_lists(lv->vg->node, "tags", tag);
}

static int add_members(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *name,
		       const char *tag, struct lvwc_targets *out)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

	LVWC_TRY(lvwc_vg_open(ctx, name, LVWC_VG_SHARED, &vg));
	if (lvwc_vg_check_usable(vg) < 0)
		return 0;
	lvwc_vg_foreach_lv(lv, vg) {
		struct lvwc_target member = { 0 };

		if (!lvwc_lv_is_cached(lv) || !has_tag(lvwc_lv_as_named(lv), tag))
			continue;
		lvwc_format(member.name.vg, sizeof(member.name.vg), "%s", vg->name);
		lvwc_format(member.name.lv, sizeof(member.name.lv), "%s",
			    lvwc_lv_as_named(lv)->name);
		if (!dm_pool_grow_object(pool, &member, sizeof(member)))
			return lvwc_fail_memory(ctx);
		out->count++;
	}
	return 0;
}

int lvwc_tag_members(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *tag,
		     struct lvwc_targets *out)
{
	const char *const *names;
	size_t count;
	int rc = 0;

	*out = (struct lvwc_targets){ 0 };
	LVWC_TRY(lvwc_scan_vg_names(ctx, &names, &count));
	if (!dm_pool_begin_object(pool, sizeof(*out->items)))
		return lvwc_fail_memory(ctx);
	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = add_members(ctx, pool, names[i], tag, out);
	out->items = dm_pool_end_object(pool);
	return rc;
}

int lvwc_target_check(const struct lvwc_target *target, struct lvwc_vg *vg)
{
	struct lvwc_lv *lv;

	if (!target->name.lv[0] || strcmp(target->name.vg, vg->name) != 0)
		return 0;
	return lvwc_vg_need_lv(vg, target->name.lv, &lv);
}

bool lvwc_target_names(const struct lvwc_target *target, const char *vg, const char *lv)
{
	return strcmp(target->name.vg, vg) == 0 &&
	       (!target->name.lv[0] || strcmp(target->name.lv, lv) == 0);
}

enum lvwc_match lvwc_targets_match(const struct lvwc_targets *targets, const struct lvwc_lv *lv)
{
	enum lvwc_match best = targets->count ? LVWC_MATCH_NONE : LVWC_MATCH_INCLUDED;

	for (size_t i = 0; i < targets->count; i++) {
		const struct lvwc_target *target = &targets->items[i];

		if (lvwc_target_names(target, lv->vg->name, lv->name))
			best = LVWC_MAX(best, target->name.lv[0] ? LVWC_MATCH_LV : LVWC_MATCH_VG);
		else if (target->tag && has_tag(lv, target->tag))
			best = LVWC_MAX(best, LVWC_MATCH_INCLUDED);
	}
	return best;
}
