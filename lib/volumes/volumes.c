/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From names, volume groups, tags and a selection to volumes. */
#include <string.h>

#include "config/config.h"
#include "metadata/names.h"
#include "segment/layers.h"
#include "stock/stock.h"

struct target {
	const char *tag;              /* without the @; or NULL */
	struct lvwc_volume_name name; /* the LV is "" for a whole VG */
};

struct entry {
	struct dm_list list;
	struct lvwc_listed_volume volume;
};

struct listing {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct target *targets;
	size_t target_count;
	struct dm_hash_table *selected; /* NULL without a selection */
	struct dm_hash_table *groups_read;
	struct dm_list entries;
};

static void listing_release(struct listing *listing)
{
	if (listing->selected)
		dm_hash_destroy(listing->selected);
	if (listing->groups_read)
		dm_hash_destroy(listing->groups_read);
	if (listing->pool)
		dm_pool_destroy(listing->pool);
}

/* "vg", "vg/" or "/dev/vg". */
static bool read_group_name(struct lvwc_ctx *ctx, const char *text, char vg[LVWC_NAME_SIZE])
{
	const char *folder = lvwc_config_string(ctx, "devices/dir", "/dev");
	size_t length;

	if (lvwc_starts_with(text, folder) &&
	    (text[strlen(folder)] == '/' || lvwc_ends_with(folder, "/")))
		text += strlen(folder) + strspn(text + strlen(folder), "/");
	length = strcspn(text, "/");
	return length && !text[length + strspn(text + length, "/")] &&
	       lvwc_format(vg, LVWC_NAME_SIZE, "%.*s", (int)length, text);
}

static int read_targets(struct listing *listing, const char *const *texts)
{
	if (!texts)
		return 0;
	while (texts[listing->target_count])
		listing->target_count++;
	listing->targets =
		dm_pool_zalloc(listing->pool, (listing->target_count + 1) * sizeof(struct target));
	if (!listing->targets)
		return lvwc_fail_memory(listing->ctx);

	for (size_t i = 0; i < listing->target_count; i++) {
		struct target *target = &listing->targets[i];
		int rc = 0;

		if (strcmp(texts[i], "@") == 0)
			rc = lvwc_fail(listing->ctx, -EINVAL, "a tag must follow the @");
		else if (texts[i][0] == '@')
			target->tag = texts[i] + 1;
		else if (!read_group_name(listing->ctx, texts[i], target->name.vg))
			rc = lvwc_volume_name_parse(listing->ctx, texts[i], NULL, &target->name);
		if (rc < 0)
			return rc;
	}
	return 0;
}

static int read_selection(struct listing *listing, const char *selection)
{
	const struct lvwc_report_options options = {
		.struct_size = sizeof(options),
		.fields = (const char *const[]){ "lv_full_name", NULL },
		.select = selection,
		.format = "basic",
		.all = true,
		.noheadings = true,
	};
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	char *rest = NULL;
	int rc = lvwc_report_lvs(listing->ctx, &options, &output);

	if (rc < 0)
		return rc;
	listing->selected = dm_hash_create(1024);
	if (!listing->selected)
		return lvwc_fail_memory(listing->ctx);
	/* report/prefixes may wrap each name as LVM2_LV_FULL_NAME='vg/lv'. */
	for (char *name = strtok_r(output, " \n='", &rest); name;
	     name = strtok_r(NULL, " \n='", &rest))
		if (!dm_hash_insert(listing->selected, name, listing))
			return lvwc_fail_memory(listing->ctx);
	return 0;
}

static enum lvwc_cache_kind cache_kind(struct lvwc_lv *lv)
{
	const struct lvwc_lv *bearer = lvwc_lv_cache_bearer(lv);

	if (lvwc_lv_is_cached(bearer))
		return LVWC_CACHE_WRITECACHE;
	/* Both "cache" and "cache-pool". */
	return lvwc_starts_with(lvwc_lv_type(bearer), "cache") ? LVWC_CACHE_OTHER : LVWC_CACHE_NONE;
}

static bool covers(const struct target *target, const struct lvwc_lv *lv)
{
	if (target->tag)
		return lvwc_node_lists(lv->node, "tags", target->tag) ||
		       lvwc_node_lists(lv->vg->node, "tags", target->tag);
	return strcmp(target->name.vg, lv->vg->name) == 0 &&
	       (!target->name.lv[0] || strcmp(target->name.lv, lv->name) == 0);
}

static int add_if_wanted(struct listing *listing, struct lvwc_lv *lv)
{
	bool wanted = listing->target_count == 0;
	bool named = false;
	char name[2 * LVWC_NAME_SIZE];
	struct entry *entry;

	for (size_t i = 0; i < listing->target_count; i++)
		if (covers(&listing->targets[i], lv)) {
			wanted = true;
			named |= listing->targets[i].name.lv[0] != '\0';
		}
	lvwc_format(name, sizeof(name), "%s/%s", lv->vg->name, lv->name);
	if (!wanted || (!named && !lvwc_lv_has_flag(lv, "VISIBLE")) ||
	    (listing->selected && !dm_hash_lookup(listing->selected, name)))
		return 0;

	entry = dm_pool_zalloc(listing->pool, sizeof(*entry));
	if (!entry)
		return lvwc_fail_memory(listing->ctx);
	entry->volume.name = dm_pool_strdup(listing->pool, name);
	entry->volume.cache = cache_kind(lv);
	entry->volume.named = named;
	dm_list_add(&listing->entries, &entry->list);
	return entry->volume.name ? 0 : lvwc_fail_memory(listing->ctx);
}

static int check_named_volumes(const struct listing *listing, struct lvwc_vg *vg)
{
	for (size_t i = 0; i < listing->target_count; i++) {
		const struct lvwc_volume_name *name = &listing->targets[i].name;
		struct lvwc_lv *lv;
		int rc = 0;

		if (name->lv[0] && strcmp(name->vg, vg->name) == 0)
			rc = lvwc_vg_need_lv(vg, name->lv, &lv);
		if (rc < 0)
			return rc;
	}
	return 0;
}

static int add_group(struct listing *listing, const char *name, bool named)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	int rc;

	if (dm_hash_lookup(listing->groups_read, name))
		return 0;
	if (!dm_hash_insert(listing->groups_read, name, listing))
		return lvwc_fail_memory(listing->ctx);
	rc = lvwc_vg_open(listing->ctx, name, LVWC_VG_SHARED, &vg);
	if (rc < 0)
		return rc;
	/* Like lvm, pass over another host's VG unless it was asked for. */
	rc = lvwc_vg_check_usable(vg);
	if (rc < 0)
		return named ? rc : 0;

	rc = check_named_volumes(listing, vg);
	for (struct lvwc_lv *lv = vg->lvs; rc == 0 && lv; lv = lv->next)
		rc = add_if_wanted(listing, lv);
	return rc;
}

static int add_groups(struct listing *listing)
{
	bool search_all = listing->target_count == 0;
	const char *const *names = NULL;
	size_t count = 0;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < listing->target_count; i++)
		if (listing->targets[i].tag)
			search_all = true;
		else
			rc = add_group(listing, listing->targets[i].name.vg, true);
	if (rc == 0 && search_all)
		rc = lvwc_scan_vg_names(listing->ctx, &names, &count);
	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = add_group(listing, names[i], false);
	return rc;
}

int lvwc_volumes_walk(struct lvwc_ctx *ctx, const char *const *targets, const char *selection,
		      int (*visit)(const struct lvwc_listed_volume *volume, void *data), void *data)
{
	LVWC_AUTO(listing_release) struct listing listing = { .ctx = ctx };
	const struct entry *entry;
	int rc = lvwc_config_load(ctx);

	if (rc < 0)
		return rc;
	dm_list_init(&listing.entries);
	listing.pool = dm_pool_create("volumes", 4096);
	listing.groups_read = dm_hash_create(16);
	if (!listing.pool || !listing.groups_read)
		return lvwc_fail_memory(ctx);

	rc = read_targets(&listing, targets);
	if (rc == 0 && selection)
		rc = read_selection(&listing, selection);
	if (rc == 0)
		rc = add_groups(&listing);
	dm_list_iterate_items(entry, &listing.entries)
		if (rc == 0)
			rc = visit(&entry->volume, data);
	return rc;
}

int lvwc_run_lvm(struct lvwc_ctx *ctx, const char *const *args)
{
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	char *rest = NULL;
	int rc = lvwc_stock_run(ctx, args, &output);

	if (rc < 0)
		return rc;
	for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		lvwc_notice(ctx, "%s", line + strspn(line, " "));
	return 0;
}
