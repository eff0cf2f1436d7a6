/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves every cache off a device, as a series of replacements that is first tried as a whole. */
#include <string.h>

#include "core/log.h"
#include "execute/consent.h"
#include "execute/free_device.h"
#include "execute/operations.h"
#include "format/gpt/gpt.h"
#include "format/metadata/backup.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/on_device.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "format/segment/legs.h"
#include "format/segment/transit_tags.h"
#include "system/device/media.h"
#include "system/device/stack.h"

struct move {
	struct dm_list list;
	const char *volume;
	uint64_t bytes;
	bool is_mirrored; /* Only the leg on the old device moves. */
};

struct evacuation {
	struct lvwc_change_options options; /* First, so that make_move() finds the rest by it. */
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	const char *old_path;
	const char *new_paths[2];
	dev_t old;
	dev_t new;
	lvwc_report_fn report;
	void *data;
	struct lvwc_consent consent;
	bool was_declined;

	struct dm_list moves;
	size_t vg_count;   /* of those moves */
	size_t left_count; /* of the caches that are still on the old device */
	uint64_t left_bytes;
	char unplaced[2 * LVWC_NAME_SIZE]; /* a volume whose cache is on a missing PV */
};

static void evacuation_release(struct evacuation *evacuation)
{
	lvwc_consent_release(&evacuation->consent);
	lvwc_pool_release(&evacuation->pool);
}

/* Whether a killed run has moved the cache, or half of the way, and not tidied up behind it. */
static bool is_unfinished(const struct lvwc_lv *lv, bool is_mirrored, dev_t new)
{
	const struct lvwc_lv *cachevol = lvwc_cached_cachevol(lv);
	const struct lvwc_vg *vg = lv->vg;

	if (!is_mirrored)
		return !lvwc_has_pv_beside(vg, cachevol, new) && lvwc_lv_has_leftovers(lv);
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (lvwc_cachevol_belongs_on(cachevol, pv) && lvwc_pv_lies_on(pv, new))
			return lvwc_is_interim(cachevol) || lvwc_lv_has_leftovers(lv);
	return false;
}

static int add_if_concerned(struct evacuation *evacuation, const struct lvwc_lv *lv)
{
	const struct lvwc_lv *cachevol = lvwc_cached_cachevol(lv);
	const char *volume = lvwc_full_name(lvwc_lv_as_named(lv));
	const bool is_mirrored =
		lvwc_lv_is_mirror(cachevol) || lvwc_interim_recalls(cachevol, LVWC_TAG_MIRRORS);
	bool is_left = lvwc_has_pv_on(lv->vg, cachevol, evacuation->old);
	struct move *move;

	if (!is_left && lvwc_lv_unseen_pv(cachevol))
		lvwc_format(evacuation->unplaced, sizeof(evacuation->unplaced), "%s", volume);
	if (!is_left && !is_unfinished(lv, is_mirrored, evacuation->new))
		return 0;
	if (is_left && lvwc_lv_is_mirror(cachevol) &&
	    lvwc_has_pv_on(lv->vg, cachevol, evacuation->new))
		return lvwc_fail(evacuation->ctx, -EXDEV,
				 "the cache of %s has a leg on %s already; name another device",
				 volume, evacuation->new_paths[0]);
	if (is_left && !is_mirrored && lvwc_has_pv_beside(lv->vg, cachevol, evacuation->old))
		lvwc_warn(evacuation->ctx,
			  "the cache of %s is on other devices too, and all of it moves to %s",
			  volume, evacuation->new_paths[0]);
	move = dm_pool_zalloc(evacuation->pool, sizeof(*move));
	if (!move || !(move->volume = dm_pool_strdup(evacuation->pool, volume)))
		return lvwc_fail_memory(evacuation->ctx);
	move->bytes = lvwc_lv_sectors(cachevol) * LVWC_SECTOR;
	move->is_mirrored = is_mirrored;
	dm_list_add(&evacuation->moves, &move->list);
	evacuation->left_count += is_left;
	evacuation->left_bytes += is_left ? move->bytes : 0;
	return 0;
}

/* A run that was killed just after its last commit leaves no move that would do this. */
static void renew_backup(struct lvwc_ctx *ctx, const char *vg_name)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

	if (lvwc_vg_open(ctx, vg_name, LVWC_VG_EXCLUSIVE, &vg) == 0)
		lvwc_vg_renew_backup(vg);
}

static int find_moves(struct evacuation *evacuation)
{
	const char *const *names;
	size_t count;

	LVWC_TRY(lvwc_scan_vg_names(evacuation->ctx, &names, &count));
	for (size_t i = 0; i < count; i++) {
		LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
		unsigned before = dm_list_size(&evacuation->moves);
		bool has_arrived = false;
		bool needs_backup;

		LVWC_TRY(lvwc_vg_open(evacuation->ctx, names[i], LVWC_VG_SHARED, &vg));
		lvwc_vg_foreach_lv(lv, vg) {
			if (!lvwc_lv_is_cached(lv))
				continue;
			LVWC_TRY(add_if_concerned(evacuation, lv));
			has_arrived |=
				lvwc_has_pv_on(vg, lvwc_cached_cachevol(lv), evacuation->new);
		}
		needs_backup = has_arrived && lvwc_vg_backup_is_behind(vg) &&
			       lvwc_vg_check_usable(vg) == 0;
		lvwc_vg_release(&vg);
		if (dm_list_size(&evacuation->moves) > before)
			evacuation->vg_count++;
		else if (needs_backup && !evacuation->options.test)
			renew_backup(evacuation->ctx, names[i]);
	}
	return 0;
}

/* The new device is divided where it has to be, and otherwise if the old one was. */
static int choose_layout(struct evacuation *evacuation)
{
	bool may_divide = lvwc_takes_partitions(evacuation->new);
	const struct lvwc_device *pv;
	struct lvwc_gpt gpt;

	LVWC_TRY(lvwc_scan_find_pv(evacuation->ctx, evacuation->new, &pv));
	evacuation->options.partition |= evacuation->vg_count > 1;
	for (size_t i = 0; may_divide && !pv && i < 2; i++) {
		LVWC_TRY(lvwc_gpt_read(evacuation->ctx, i ? evacuation->new : evacuation->old,
				       &gpt));
		evacuation->options.partition |= i && gpt.is_whole;
		for (size_t n = 0; n < gpt.count; n++)
			evacuation->options.partition |= gpt.partitions[n].is_ours;
	}
	return 0;
}

static int hand_over(struct evacuation *evacuation, struct lvwc_plan *plan, int rc)
{
	if (evacuation->report)
		evacuation->report(evacuation->data, plan, rc);
	lvwc_plan_free(plan);
	return rc;
}

static int fail_trial(struct evacuation *evacuation, const struct move *move, int rc)
{
	struct lvwc_ctx *ctx = evacuation->ctx;

	/* The further lines of that refusal name the partitions that could make room. */
	if (rc == -ENOSPC)
		return lvwc_fail(
			ctx, rc,
			"%s lacks the room for the caches on %s, which take %s; shrink one "
			"with lvwc replace, or name a larger device%s",
			evacuation->new_paths[0], evacuation->old_path,
			lvwc_format_size(evacuation->left_bytes).text,
			strchrnul(lvwc_ctx_error(ctx), '\n'));
	return lvwc_fail(ctx, rc, "no cache was moved, because that of %s cannot be: %s",
			 move->volume, lvwc_ctx_error(ctx));
}

/* In a test, the caller gets the plan. Otherwise its erasures go into the next question. */
static int try_move(struct evacuation *evacuation, const struct move *move,
		    struct lvwc_foreseen_use *foreseen)
{
	bool is_test = evacuation->options.test;
	struct lvwc_plan *plan = NULL;
	int rc;

	evacuation->options.cachesize = move->is_mirrored ? 0 : move->bytes;
	evacuation->ctx->in_trial = !is_test;
	rc = lvwc_foresee_replace(evacuation->ctx, move->volume, &evacuation->options, foreseen,
				  &plan);
	return is_test && rc == 0 ? hand_over(evacuation, plan, 0)
				  : lvwc_consent_end_trial(&evacuation->consent, plan, rc);
}

static int try_moves(struct evacuation *evacuation)
{
	struct lvwc_foreseen_use *foreseen = dm_pool_zalloc(evacuation->pool, sizeof(*foreseen));
	const struct move *move;

	if (!foreseen)
		return lvwc_fail_memory(evacuation->ctx);
	dm_list_iterate_items(move, &evacuation->moves) {
		int rc = try_move(evacuation, move, foreseen);

		if (rc < 0)
			return fail_trial(evacuation, move, rc);
	}
	return 0;
}

static int try_freeing(struct evacuation *evacuation)
{
	struct lvwc_plan *plan = NULL;
	int rc;

	evacuation->ctx->in_trial = true;
	rc = lvwc_free_device(evacuation->ctx, evacuation->old_path, evacuation->old,
			      evacuation->new, true, &plan);
	return lvwc_consent_end_trial(&evacuation->consent, plan, rc);
}

/* Each part is tried again when its turn comes, which may be hours after the question. */
static int ask_if_more(struct evacuation *evacuation)
{
	if (!lvwc_consent_is_lacking(&evacuation->consent))
		return 0;
	return lvwc_consent_ask(&evacuation->consent, 0,
				lvwc_words("Go on with freeing %s?", evacuation->old_path).text);
}

static int ask_once(struct evacuation *evacuation)
{
	char question[LVWC_MESSAGE_SIZE];

	/* What keeps the device from being freed does not keep its caches on it. */
	if (!evacuation->unplaced[0])
		(void)try_freeing(evacuation);
	if (evacuation->left_count == 0)
		return ask_if_more(evacuation);
	lvwc_format(question, sizeof(question), "Move %zu cache%s (%s) from %s to %s%s?",
		    evacuation->left_count, evacuation->left_count == 1 ? "" : "s",
		    lvwc_format_size(evacuation->left_bytes).text, evacuation->old_path,
		    evacuation->options.partition ? "partitions of " : "",
		    evacuation->new_paths[0]);
	return lvwc_consent_ask(&evacuation->consent, LVWC_QUESTION_MOVE, question);
}

static int make_move(struct lvwc_ctx *ctx, const char *volume,
		     const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	struct evacuation *evacuation = (struct evacuation *)options;
	const struct move *move;
	int rc;

	/* What was declined is named no second time, so no other move may follow. */
	if (evacuation->was_declined)
		return lvwc_fail(ctx, -ECANCELED, "the cache of %s stays where it is", volume);
	dm_list_iterate_items(move, &evacuation->moves)
		if (move->volume == volume)
			LVWC_TRY(try_move(evacuation, move, NULL));
	rc = ask_if_more(evacuation);
	evacuation->was_declined = rc < 0;
	return rc < 0 ? rc : lvwc_replace(ctx, volume, options, plan);
}

static int make_moves(struct evacuation *evacuation)
{
	const size_t count = dm_list_size(&evacuation->moves);
	const char **volumes = dm_pool_zalloc(evacuation->pool, (count + 1) * sizeof(*volumes));
	const char **next = volumes;
	const struct move *move;

	if (!volumes)
		return lvwc_fail_memory(evacuation->ctx);
	dm_list_iterate_items(move, &evacuation->moves)
		*next++ = move->volume;
	return lvwc_change_many(evacuation->ctx, volumes, make_move, &evacuation->options,
				evacuation->report, evacuation->data);
}

static int read_request(struct evacuation *evacuation, const struct lvwc_change_options *options)
{
	struct lvwc_ctx *ctx = evacuation->ctx;
	struct lvwc_change_options given;

	if (!evacuation->old_path || !evacuation->new_paths[0])
		return lvwc_fail(ctx, -EINVAL, "name the old device and the new one");
	if (ctx->options[LVWC_OPTION_DEVICES])
		return lvwc_fail(ctx, -EINVAL,
				 "an evacuation must see every volume group; leave out --devices");
	LVWC_TRY(lvwc_read_options(ctx, options, &given));
	evacuation->options = (struct lvwc_change_options){
		.struct_size = sizeof(given),
		.test = given.test,
		.force = given.force,
		.discard_cached_writes = given.discard_cached_writes,
		.timeout_ms = given.timeout_ms,
		.max_pause_ms = given.max_pause_ms,
		.cachedevices = evacuation->new_paths,
		.sorted = given.sorted,
		.partition = given.partition,
		.leaving = evacuation->old_path,
	};
	LVWC_TRY(lvwc_cache_device_number(ctx, evacuation->old_path, &evacuation->old));
	LVWC_TRY(lvwc_cache_device_number(ctx, evacuation->new_paths[0], &evacuation->new));
	if (lvwc_stack_lies_on(evacuation->old, evacuation->new) ||
	    lvwc_stack_lies_on(evacuation->new, evacuation->old))
		return lvwc_fail(ctx, -EINVAL,
				 "%s and %s are the same device, or one lies on the other; name "
				 "another for the caches to move to",
				 evacuation->old_path, evacuation->new_paths[0]);
	return 0;
}

int lvwc_evacuate(struct lvwc_ctx *ctx, const char *old_device, const char *new_device,
		  const struct lvwc_change_options *options, lvwc_report_fn report, void *data)
{
	LVWC_AUTO(evacuation_release)
	struct evacuation evacuation = { .ctx = ctx,
					 .pool = dm_pool_create("evacuation", 4 * LVWC_KIB),
					 .old_path = old_device,
					 .new_paths = { new_device },
					 .report = report,
					 .data = data };
	struct lvwc_plan *plan = NULL;
	bool has_failed = false;
	int rc;

	dm_list_init(&evacuation.moves);
	if (!evacuation.pool)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(read_request(&evacuation, options));
	LVWC_TRY(lvwc_consent_begin(&evacuation.consent, ctx));
	LVWC_TRY(find_moves(&evacuation));
	LVWC_TRY(choose_layout(&evacuation));
	LVWC_TRY(try_moves(&evacuation));
	if (!evacuation.options.test) {
		LVWC_TRY(ask_once(&evacuation));
		has_failed = make_moves(&evacuation) < 0;
	}
	if (ctx->interrupted || has_failed)
		return lvwc_fail(ctx, ctx->interrupted ? -EINTR : -EIO,
				 "not every cache has left %s, so keep it in the machine; the same "
				 "command goes on from here",
				 old_device);
	if (evacuation.unplaced[0])
		return lvwc_fail(
			ctx, -ENODEV,
			"the cache of %s is on a missing PV, which may be on %s, so keep that in "
			"the machine; bring the PV back or detach that cache, and run this again",
			evacuation.unplaced, old_device);
	if (!evacuation.options.test) {
		LVWC_TRY(try_freeing(&evacuation));
		LVWC_TRY(ask_if_more(&evacuation));
	}
	rc = lvwc_free_device(ctx, old_device, evacuation.old, evacuation.new,
			      evacuation.options.test, &plan);
	hand_over(&evacuation, plan, 0);
	return rc;
}
