/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/history/changes.h"

#include <string.h>

#include "core/log.h"
#include "core/text.h"
#include "format/metadata/archive.h"
#include "format/metadata/import.h"
#include "format/segment/cachevol.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"
#include "format/segment/transit_tags.h"

#define ARCHIVED "Created *before* executing '"
#define BACKED_UP "Created *after* executing '"
#define STORED_BY_STOCK "Write from "

/* What the next newer version says of an LV. */
struct newer_lv {
	const char *id;
	const char *name;
	const char *volume;
	const struct lvwc_cache_version *cache;
	struct lvwc_cache_change *later; /* the earliest that is listed so far */
	bool is_in_older;
	struct newer_lv *next;
};

/* The archive is read from the newest version back. */
struct search {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct dm_hash_table *by_id; /* of all LVs that were seen; one that is gone has no volume */
	struct newer_lv *lvs;        /* those that have a volume */
	struct lvwc_event cause; /* the time and the command of the change to the newer version */
	bool has_newer;
	bool has_gap;
	bool out_of_memory;
	struct lvwc_cache_change *first;
};

static void *checked(struct search *search, void *memory)
{
	search->out_of_memory |= !memory;
	return memory;
}

#define TEXT(search, ...) checked(search, lvwc_pool_printf((search)->pool, __VA_ARGS__))

/* Takes the command out of each kind of description. */
static const char *command_in(struct search *search, const char *description)
{
	static const char *const openings[] = { ARCHIVED, BACKED_UP, STORED_BY_STOCK };

	for (size_t i = 0; i < LVWC_COUNT(openings); i++) {
		const size_t skipped = strlen(openings[i]);

		/* Each of these ends with a quote or a full stop. */
		if (lvwc_starts_with(description, openings[i]) && description[skipped])
			return TEXT(search, "%.*s", (int)(strlen(description) - skipped - 1),
				    description + skipped);
	}
	return description[0] ? TEXT(search, "%s", description) : NULL;
}

/* A command that finds the backup stale archives it, and so may not be what changed the cache. */
static bool can_change_a_cache(const char *command)
{
	static const char *const names[] = { "lvwc",     "lvchange", "lvconvert",
					     "lvcreate", "lvremove", "vgcfgrestore",
					     "vgmerge",  "vgreduce", "vgsplit" };

	for (size_t i = 0; command && i < LVWC_COUNT(names); i++)
		if (strstr(command, names[i]))
			return true;
	return false;
}

static bool is_same(const struct lvwc_cache_version *known, const struct lvwc_lv *cachevol,
		    const struct lvwc_settings *settings)
{
	return known && strcmp(known->cachevol_id, cachevol->id) == 0 &&
	       lvwc_settings_equal(&known->settings, settings);
}

/* Gives `newer` if nothing differs, and NULL for an LV without a cache. */
static const struct lvwc_cache_version *cache_of(struct search *search, const struct lvwc_lv *lv,
						 const struct lvwc_cache_version *newer)
{
	struct lvwc_lv *cachevol = lvwc_cached_cachevol(lv);
	struct lvwc_settings settings = { 0 };
	const struct lvwc_vg *vg = lv->vg;
	struct lvwc_cache_version *cache;
	struct lvwc_cachevol described;
	size_t count = 0;

	if (!cachevol)
		return NULL;
	if (lvwc_settings_import(lv, &settings) < 0)
		lvwc_warn(search->ctx, "%s", lvwc_ctx_error(search->ctx));
	if (is_same(newer, cachevol, &settings))
		return newer;
	search->out_of_memory |= lvwc_cachevol_describe(cachevol, &described) < 0;
	if (!(cache = checked(search, dm_pool_alloc(search->pool, sizeof(*cache)))))
		return NULL;
	*cache = (struct lvwc_cache_version){
		.cachevol = TEXT(search, "%s", described.name),
		.cachevol_id = TEXT(search, "%s", cachevol->id),
		.bytes = described.sectors * LVWC_SECTOR,
		.devices = checked(
			search, dm_pool_zalloc(search->pool, (vg->pv_count + 1) * sizeof(char *))),
		.is_interim = lvwc_is_interim(cachevol),
		.settings = settings,
	};
	for (const struct lvwc_pv *pv = vg->pvs; cache->devices && pv < vg->pvs + vg->pv_count;
	     pv++) {
		const char *path = lvwc_node_string(pv->node, "device");

		if (lvwc_lv_uses_pv(cachevol, pv))
			cache->devices[count++] = TEXT(search, "%s", path ? path : pv->name);
	}
	return search->out_of_memory ? NULL : cache;
}

static bool differs_only_in_cleaner(const struct lvwc_cache_version *one,
				    const struct lvwc_cache_version *other)
{
	struct lvwc_settings settings = one->settings;

	lvwc_setting_set(&settings, LVWC_SETTING_CLEANER,
			 other->settings.given[LVWC_SETTING_CLEANER]);
	return strcmp(one->cachevol_id, other->cachevol_id) == 0 &&
	       lvwc_settings_equal(&settings, &other->settings);
}

/* A detach first stores cleaner, and a resize may pass through an interim cachevol. */
static bool leads_up_to(const struct lvwc_cache_change *change,
			const struct lvwc_cache_change *later)
{
	if (!later || !change->before || !change->after || !change->event.command ||
	    !later->event.command || strcmp(change->event.command, later->event.command) != 0)
		return false;
	return later->after ? change->after->is_interim
			    : differs_only_in_cleaner(change->before, change->after);
}

/* Puts the change from `before` to what the newer version has at the head of the list. */
static void add_change(struct search *search, struct newer_lv *lv, const char *volume,
		       const struct lvwc_cache_version *before, bool exists)
{
	struct lvwc_cache_change change = { .event = search->cause,
					    .lv_id = lv->id,
					    .before = before,
					    .after = lv->cache,
					    .next = search->first };
	struct lvwc_cache_change *later = lv->later;

	change.event.volume = volume;
	change.event.kind = !exists                                               ? "removed"
			    : !before                                             ? "attached"
			    : !lv->cache                                          ? "detached"
			    : strcmp(before->cachevol_id, lv->cache->cachevol_id) ? "replaced"
										  : "tuned";
	if (leads_up_to(&change, later)) {
		later->before = before;
	} else if ((later = checked(search, dm_pool_alloc(search->pool, sizeof(*later))))) {
		*later = change;
		search->first = lv->later = later;
	}
}

static struct newer_lv *find_lv(struct search *search, const struct lvwc_lv *lv)
{
	struct newer_lv *known = dm_hash_lookup(search->by_id, lv->id);

	if (known)
		return known;
	if (!(known = checked(search, dm_pool_alloc(search->pool, sizeof(*known)))))
		return NULL;
	*known = (struct newer_lv){ .id = TEXT(search, "%s", lv->id) };
	search->out_of_memory |= !dm_hash_insert(search->by_id, lv->id, known);
	return known;
}

static const char *kept(struct search *search, const char *copy, const char *text)
{
	return copy && strcmp(copy, text) == 0 ? copy : TEXT(search, "%s", text);
}

static void compare_lv(struct search *search, const struct lvwc_lv *lv)
{
	const char *name = lvwc_full_name(lvwc_lv_as_named(lv));
	struct newer_lv *newer = find_lv(search, lv);
	const struct lvwc_cache_version *cache;
	const char *volume;

	if (!newer || search->out_of_memory)
		return;
	cache = cache_of(search, lv, newer->cache);
	volume = kept(search, newer->volume, name);
	if (search->has_newer && cache != newer->cache && !search->out_of_memory)
		add_change(search, newer, volume, cache, newer->volume != NULL);
	if (!newer->volume) {
		newer->next = search->lvs;
		search->lvs = newer;
	}
	newer->name = kept(search, newer->name, lv->name);
	newer->volume = volume;
	newer->cache = cache;
	newer->is_in_older = true;
}

/* An LV that the older version lacks was made in between, with any cache that it has. */
static void compare_new_lvs(struct search *search, const struct lvwc_excerpts *excerpts)
{
	for (struct newer_lv **link = &search->lvs; *link && !search->out_of_memory;) {
		struct newer_lv *lv = *link;

		if (lv->is_in_older || (excerpts && lvwc_excerpt_leaves_out(excerpts, lv->name))) {
			lv->is_in_older = false;
			link = &lv->next;
			continue;
		}
		if (lv->cache)
			add_change(search, lv, lv->volume, NULL, true);
		*link = lv->next;
		*lv = (struct newer_lv){ .id = lv->id, .later = lv->later };
	}
}

/* Gives true to end the search. */
static bool visit(struct search *search, const struct lvwc_versions *entry)
{
	const bool is_archived = lvwc_starts_with(entry->description, ARCHIVED);
	const struct lvwc_event own = { .time = entry->time,
					.command = command_in(search, entry->description) };

	if (!entry->vg) {
		lvwc_warn(search->ctx, "%s cannot be read, so the history has a gap there",
			  entry->path.text);
		search->has_gap = true;
		return false;
	}
	/* What is older is of an earlier VG with this name. */
	if (strcmp(entry->vg->id, entry->current->id) != 0)
		return true;

	/* An archive file names the command that came after it; any other, the one before. */
	if (is_archived)
		search->cause = own;
	if (search->has_gap || !can_change_a_cache(search->cause.command))
		search->cause = (struct lvwc_event){ .time = -1 };
	lvwc_vg_foreach_lv(lv, entry->vg)
		compare_lv(search, lv);
	compare_new_lvs(search, entry->is_excerpt ? entry->excerpts : NULL);
	search->cause = is_archived ? (struct lvwc_event){ .time = -1 } : own;
	search->has_newer = true;
	search->has_gap = false;
	return search->out_of_memory;
}

int lvwc_find_cache_changes(struct dm_pool *pool, struct lvwc_vg *vg,
			    struct lvwc_cache_change **first)
{
	LVWC_AUTO(lvwc_excerpts_release) struct lvwc_excerpts *excerpts = lvwc_excerpts_new();
	LVWC_AUTO(lvwc_versions_release)
	struct lvwc_versions at = { .current = vg, .excerpts = excerpts };
	struct search search = { .ctx = vg->ctx, .pool = pool, .by_id = dm_hash_create(64) };

	if (!search.by_id)
		return lvwc_fail_memory(vg->ctx);
	while (lvwc_versions_next(&at) && !visit(&search, &at))
		/* No command changes a file of the archive, so none need wait once it is listed. */
		if (at.files)
			lvwc_vg_unlock(vg);
	dm_hash_destroy(search.by_id);
	if (at.has_met_limit)
		lvwc_notice(vg->ctx,
			    "the history of %s leaves out the oldest of its %zu archive files",
			    vg->name, at.file_count);

	/* A cache that the oldest version has was attached before the archive begins. */
	search.cause = (struct lvwc_event){ .time = -1 };
	compare_new_lvs(&search, NULL);
	*first = search.first;
	return search.out_of_memory ? lvwc_fail_memory(vg->ctx) : 0;
}
