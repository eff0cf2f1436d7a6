/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/transit_tags.h"

#include "format/segment/layers.h"
#include "format/segment/settings_parse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct lvwc_words lvwc_tag(const char *prefix, const char *id)
{
	return lvwc_words("%s%s", prefix, id);
}

const char *lvwc_lv_tag(const struct lvwc_lv *lv, const char *prefix, size_t skipped)
{
	const struct dm_config_node *tags = lvwc_node_get(lv->node, "tags");

	for (const struct dm_config_value *tag = tags ? tags->v : NULL; tag; tag = tag->next)
		if (tag->type == DM_CFG_STRING && lvwc_starts_with(tag->v.str, prefix) &&
		    skipped-- == 0)
			return tag->v.str;
	return NULL;
}

struct lvwc_lv *lvwc_lv_tagged_for(const struct lvwc_lv *volume, const char *prefix)
{
	struct lvwc_words tag = lvwc_tag(prefix, volume->id);

	lvwc_vg_foreach_lv(lv, volume->vg)
		if (lvwc_node_lists(lv->node, "tags", tag.text) && lvwc_lv_has_flag(lv, "VISIBLE"))
			return lv;
	return NULL;
}

bool lvwc_lv_has_leftovers(const struct lvwc_lv *volume)
{
	return lvwc_lv_tag(volume, LVWC_TAG_RELEASE, 0) ||
	       lvwc_lv_tagged_for(volume, LVWC_TAG_REMOVE);
}

bool lvwc_is_interim(const struct lvwc_lv *cachevol)
{
	return cachevol && lvwc_node_lists(cachevol->node, "tags", LVWC_TAG_INTERIM);
}

uint64_t lvwc_interim_recalls(const struct lvwc_lv *cachevol, const char *prefix)
{
	const char *tag = lvwc_is_interim(cachevol) ? lvwc_lv_tag(cachevol, prefix, 0) : NULL;
	uint64_t number;

	return tag && lvwc_parse_u64(tag + strlen(prefix), &number) ? number : 0;
}

bool lvwc_cachevol_belongs_on(const struct lvwc_lv *cachevol, const struct lvwc_pv *pv)
{
	return lvwc_is_interim(cachevol) ? lvwc_node_lists(cachevol->node, "tags",
							   lvwc_tag(LVWC_TAG_HOME, pv->id).text)
					 : lvwc_lv_uses_pv(cachevol, pv);
}

/* A tag can have no spaces. */
#define SETTINGS_SEPARATOR ':'

struct lvwc_words lvwc_resize_tag(const struct lvwc_settings *settings, uint64_t began_ms)
{
	char text[LVWC_SETTINGS_TEXT_SIZE];
	struct lvwc_words tag;

	lvwc_settings_describe(settings, text, sizeof(text));
	tag = lvwc_words(LVWC_TAG_RESIZE "%" PRIu64 " " LVWC_BLOCK_SIZE_KEY "=%u%s%s", began_ms,
			 settings->block_size, text[0] ? " " : "", text);
	for (char *space; (space = strchr(tag.text, ' '));)
		*space = SETTINGS_SEPARATOR;
	return tag;
}

int lvwc_read_resize_tag(const struct lvwc_lv *volume, struct lvwc_settings *out)
{
	struct lvwc_words text = lvwc_words(
		"%s", strchrnul(lvwc_lv_tag(volume, LVWC_TAG_RESIZE, 0), SETTINGS_SEPARATOR));
	struct lvwc_settings_change change = { 0 };

	for (char *separator; (separator = strchr(text.text, SETTINGS_SEPARATOR));)
		*separator = ' ';
	LVWC_TRY(lvwc_settings_change_add_text(volume->vg->ctx, text.text, &change));
	*out = change.set;
	return 0;
}

uint64_t lvwc_resize_began_ms(const struct lvwc_lv *volume)
{
	return lvwc_is_resizing(volume)
		       ? strtoull(lvwc_lv_tag(volume, LVWC_TAG_RESIZE, 0) + strlen(LVWC_TAG_RESIZE),
				  NULL, 10)
		       : 0;
}

bool lvwc_is_resizing(const struct lvwc_lv *volume)
{
	return volume && lvwc_lv_tag(volume, LVWC_TAG_RESIZE, 0) &&
	       (!lvwc_lv_is_cached(volume) || lvwc_is_interim(lvwc_cached_cachevol(volume)));
}
