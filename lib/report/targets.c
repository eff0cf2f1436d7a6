/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/targets.h"

#include <string.h>

static int parse_target(struct lvwc_ctx *ctx, const char *text, struct lvwc_target *target)
{
	const char *vg = lvwc_starts_with(text, "/dev/") ? text + strlen("/dev/") : text;
	const size_t length = strcspn(vg, "/");
	const char *lv = vg + length + strspn(vg + length, "/");

	if (text[0] == '@') {
		target->tag = text + 1;
		return 0;
	}
	if (length == 0 || length >= sizeof(target->name.vg) || *lv)
		return lvwc_volume_name_parse(ctx, text, NULL, &target->name);
	memcpy(target->name.vg, vg, length);
	return 0;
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
		int rc = parse_target(ctx, texts[i], &out->items[i]);

		if (rc < 0)
			return rc;
		if (out->items[i].tag)
			out->tag = out->items[i].tag;
	}
	return 0;
}
