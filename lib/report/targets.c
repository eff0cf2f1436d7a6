/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/targets.h"

#include <string.h>

#include "lvm/config_load.h"

static int parse_target(struct lvwc_ctx *ctx, const char *text, struct lvwc_target *target)
{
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

int lvwc_targets_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *const *texts,
		       struct lvwc_targets *out)
{
	*out = (struct lvwc_targets){ 0 };
	while (texts && texts[out->count])
		out->count++;
	out->items = dm_pool_zalloc(pool, (out->count + 1) * sizeof(*out->items));
	if (!out->items)
		return lvwc_fail_memory(ctx);
	for (size_t i = 0; texts && i < out->count; i++) {
		LVWC_TRY(parse_target(ctx, texts[i], &out->items[i]));
		if (out->items[i].tag)
			out->tag = out->items[i].tag;
	}
	return 0;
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
		else if (target->tag && (lvwc_node_lists(lv->node, "tags", target->tag) ||
					 lvwc_node_lists(lv->vg->node, "tags", target->tag)))
			best = LVWC_MAX(best, LVWC_MATCH_INCLUDED);
	}
	return best;
}
