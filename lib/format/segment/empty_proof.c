/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/empty_proof.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "format/metadata/node_edit.h"
#include "format/metadata/ring.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"
#include "format/segment/transit_tags.h"

static const char *tag_of(const struct lvwc_lv *lv)
{
	return lv && lvwc_lv_is_cached(lv) ? lvwc_lv_tag(lvwc_cached_origin(lv), LVWC_TAG_EMPTY, 0)
					   : NULL;
}

int lvwc_proof_add(struct lvwc_lv *lv)
{
	struct dm_config_node *origin = lvwc_cached_origin(lv)->node;
	const struct lvwc_words tag = lvwc_words(LVWC_TAG_EMPTY "%" PRIu64 ":%" PRId64,
						 lv->vg->seqno + 1, (int64_t)time(NULL));

	for (const char *old; (old = tag_of(lv));)
		LVWC_TRY(lvwc_node_set_listed(lv->vg, origin, "tags", old, false));
	return lvwc_node_set_listed(lv->vg, origin, "tags", tag.text, true);
}

static bool takes_no_writes(const struct lvwc_vg *version, const void *data)
{
	const struct lvwc_lv *lv = data;
	const struct lvwc_lv *then = lvwc_vg_find_lv_by_id(version, lv->id);
	struct lvwc_settings settings;

	return tag_of(then) && strcmp(tag_of(then), tag_of(lv)) == 0 &&
	       strcmp(lvwc_cached_cachevol(then)->id, lvwc_cached_cachevol(lv)->id) == 0 &&
	       lvwc_settings_import(then, &settings) == 0 && settings.given[LVWC_SETTING_CLEANER];
}

bool lvwc_proof_holds(const struct lvwc_lv *lv)
{
	return tag_of(lv) &&
	       lvwc_has_held_since(lv->vg, strtoull(tag_of(lv) + strlen(LVWC_TAG_EMPTY), NULL, 10),
				   takes_no_writes, lv);
}

int64_t lvwc_proof_time(const struct lvwc_lv *lv)
{
	const char *colon = tag_of(lv) ? strchr(tag_of(lv), ':') : NULL;

	return colon ? strtoll(colon + 1, NULL, 10) : -1;
}
