/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/scan.h"

#include <stdlib.h>
#include <string.h>

#include "config/config.h"
#include "config/device_list.h"
#include "metadata/partitions.h"
#include "metadata/survey.h"

bool lvwc_scan_is_images(struct lvwc_ctx *ctx)
{
	const struct lvwc_survey *survey = ctx->scan.data;

	return survey ? survey->on_images : lvwc_device_list_has_image(ctx);
}

static int listed_paths(struct lvwc_ctx *ctx, struct dm_pool *pool, const char ***paths,
			size_t *count)
{
	struct lvwc_device_list list = { .rest = ctx->options[LVWC_OPTION_DEVICES] };

	*paths = calloc(strlen(list.rest) / 2 + 1, sizeof(**paths));
	if (!*paths)
		return lvwc_fail_memory(ctx);
	while (lvwc_device_list_next(&list)) {
		(*paths)[*count] = dm_pool_strdup(pool, list.path);
		if (!(*paths)[(*count)++])
			return lvwc_fail_memory(ctx);
	}
	return *count ? 0 : lvwc_fail(ctx, -EINVAL, "--devices names no device");
}

static bool is_repeat(const struct lvwc_survey *survey, const struct lvwc_member *member)
{
	for (size_t i = 0; i < survey->count; i++)
		if (lvwc_compare_identity(&survey->sightings[i].member.status, &member->status) ==
			    0 &&
		    survey->devices[i]->start_bytes == member->device.start_bytes)
			return true;
	return false;
}

static void set_aside_leg(struct lvwc_ctx *ctx, struct lvwc_sighting *sighting)
{
	struct lvwc_member *member = &sighting->member;
	const char *whole = member->device.pv_id[0] ? lvwc_leg_of(ctx, member) : NULL;

	if (!whole)
		return;
	sighting->is_leg = true;
	member->device.pv_id[0] = member->damage[0] = '\0';
	memset(member->areas, 0, sizeof(member->areas));
	lvwc_member_note_damage(member, "it is one leg of %s; give that to --devices instead",
				whole);
}

static int add_device(struct lvwc_reader *reader, struct lvwc_survey *survey,
		      const struct lvwc_device *place)
{
	struct lvwc_ctx *ctx = reader->ctx;
	struct lvwc_sighting *sighting = &survey->sightings[survey->count];
	bool listed = ctx->options[LVWC_OPTION_DEVICES];
	int rc = lvwc_member_read(reader, place, &sighting->member);

	/* Without the lock, we may have caught a commit halfway. */
	if (rc == 0 && sighting->member.damage[0])
		rc = lvwc_member_read(reader, place, &sighting->member);
	if (rc == -ENODEV && !listed) { /* it has gone since lvm saw it */
		lvwc_warn(ctx, "%s", lvwc_ctx_error(ctx));
		return 0;
	}
	if (rc < 0 || is_repeat(survey, &sighting->member))
		return rc;
	if (survey->on_images && sighting->member.device.number)
		return lvwc_fail(ctx, -EINVAL,
				 "--devices mixes image files with the block device %s; copy that "
				 "to a file, or attach the files with losetup",
				 place->path);
	if (listed)
		set_aside_leg(ctx, sighting);
	survey->devices[survey->count++] = &sighting->member.device;
	return 0;
}

static const struct lvwc_summary **entry_for(struct lvwc_survey *survey, const char *vg_id)
{
	const struct lvwc_summary **entry = survey->vgs;

	while (*entry && strcmp((*entry)->id, vg_id) != 0)
		entry++;
	return entry;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct lvwc_summary *const *)a)->name,
		      (*(const struct lvwc_summary *const *)b)->name);
}

/* A PV that was away during a vgrename still has the old name, so the UUID decides. */
static void name_vgs(struct lvwc_survey *survey)
{
	for (size_t i = 0; i < survey->count; i++) {
		const struct lvwc_copy *copy = lvwc_member_copy(&survey->sightings[i].member);
		const struct lvwc_summary **entry =
			copy ? entry_for(survey, copy->summary.id) : NULL;

		if (!entry || (*entry && (*entry)->seqno >= copy->summary.seqno))
			continue;
		survey->vg_count += !*entry;
		*entry = &copy->summary;
	}
	for (size_t i = 0; i < survey->count; i++) {
		struct lvwc_member *member = &survey->sightings[i].member;
		const struct lvwc_copy *copy = lvwc_member_copy(member);

		if (copy)
			memcpy(member->device.vg_name, (*entry_for(survey, copy->summary.id))->name,
			       LVWC_NAME_SIZE);
	}
	qsort(survey->vgs, survey->vg_count, sizeof(void *), by_name);
	for (size_t i = 0; i < survey->vg_count; i++)
		if (i == 0 || by_name(&survey->vgs[i - 1], &survey->vgs[i]) != 0)
			survey->vg_names[survey->vg_name_count++] = survey->vgs[i]->name;
}

static int fill(struct lvwc_ctx *ctx, struct lvwc_survey *survey)
{
	struct lvwc_reader reader = { .ctx = ctx, .pool = survey->pool };
	LVWC_AUTO(lvwc_free_release) const char **paths = NULL;
	LVWC_AUTO(lvwc_places_release) struct lvwc_places places = { 0 };
	size_t count = 0;
	int rc = lvwc_host_system_id(ctx, survey->system_id);

	survey->on_images = lvwc_device_list_has_image(ctx);
	if (rc == 0 && ctx->options[LVWC_OPTION_DEVICES])
		rc = listed_paths(ctx, survey->pool, &paths, &count);
	else if (rc == 0)
		rc = lvwc_visible_pvs(ctx, survey->pool, &paths, &count);
	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = lvwc_places_add(ctx, &places, paths[i]);
	if (rc < 0)
		return rc;
	count = places.count;
	survey->sightings = dm_pool_zalloc(survey->pool, (count + 1) * sizeof(*survey->sightings));
	survey->devices = dm_pool_zalloc(survey->pool, (count + 1) * sizeof(void *));
	survey->vgs = dm_pool_zalloc(survey->pool, (count + 1) * sizeof(void *));
	survey->vg_names = dm_pool_zalloc(survey->pool, (count + 1) * sizeof(void *));
	if (!survey->sightings || !survey->devices || !survey->vgs || !survey->vg_names)
		return lvwc_fail_memory(ctx);
	for (size_t i = 0; rc == 0 && i < count; i++)
		rc = add_device(&reader, survey, &places.items[i]);
	if (rc == 0)
		name_vgs(survey);
	return rc;
}

static void release(void *data)
{
	struct lvwc_survey *survey = data;

	while (survey) {
		struct lvwc_survey *older = survey->older;

		if (survey->pool)
			dm_pool_destroy(survey->pool);
		free(survey);
		survey = older;
	}
}

int lvwc_survey_renew(struct lvwc_ctx *ctx, struct lvwc_survey **out)
{
	struct lvwc_survey *survey;
	int rc = lvwc_config_load(ctx);

	if (rc < 0)
		return rc;
	survey = calloc(1, sizeof(*survey));
	if (!survey)
		return lvwc_fail_memory(ctx);
	survey->pool = dm_pool_create("scan", 16 * LVWC_KIB);
	rc = survey->pool ? fill(ctx, survey) : lvwc_fail_memory(ctx);
	if (rc < 0) {
		release(survey);
		return rc;
	}
	survey->older = ctx->scan.data;
	ctx->scan = (struct lvwc_kept){ survey, release };
	*out = survey;
	return 0;
}

int lvwc_survey_get(struct lvwc_ctx *ctx, struct lvwc_survey **out)
{
	*out = ctx->scan.data;
	return *out ? 0 : lvwc_survey_renew(ctx, out);
}

static bool is_unplaced_damage(const struct lvwc_member *member)
{
	return member->damage[0] && !lvwc_member_copy(member);
}

void lvwc_survey_warn(struct lvwc_ctx *ctx, struct lvwc_survey *survey)
{
	for (size_t i = 0; i < survey->count; i++) {
		struct lvwc_sighting *sighting = &survey->sightings[i];
		const struct lvwc_member *member = &sighting->member;

		if (sighting->warned)
			continue;
		if (is_unplaced_damage(member))
			lvwc_warn(ctx, "%s: %s", member->device.path, member->damage);
		else if (survey->on_images && !member->device.pv_id[0])
			lvwc_warn(ctx,
				  "%s is not used: it has no LVM label, at its start or in a "
				  "partition; convert a packed image, such as qcow2, to a raw one",
				  member->device.path);
		else
			continue;
		sighting->warned = true;
	}
}

/* Adds to the error what may be hiding a VG. Says whether that includes damage. */
static bool add_reasons(struct lvwc_ctx *ctx, const struct lvwc_survey *survey)
{
	bool damaged = false;

	for (size_t i = 0; i < survey->count; i++) {
		const struct lvwc_member *member = &survey->sightings[i].member;

		if (is_unplaced_damage(member))
			lvwc_append(ctx->error, sizeof(ctx->error), "; %s: %s", member->device.path,
				    member->damage);
		else if (!member->device.pv_id[0])
			lvwc_append(ctx->error, sizeof(ctx->error), "; %s has no LVM label",
				    member->device.path);
		damaged |= is_unplaced_damage(member);
	}
	return damaged;
}

int lvwc_survey_find_vg(struct lvwc_ctx *ctx, const struct lvwc_survey *survey, const char *name,
			const char **id)
{
	size_t named = 0;
	size_t ours = 0;
	const char *near;

	for (size_t i = 0; i < survey->vg_count; i++) {
		const struct lvwc_summary *vg = survey->vgs[i];
		bool is_ours = lvwc_system_id_allows(ctx, survey->system_id, vg->system_id);

		if (strcmp(vg->name, name) != 0)
			continue;
		if (named++ == 0 || is_ours)
			*id = vg->id;
		ours += is_ours;
	}
	if (named == 1 || ours == 1)
		return 0;
	if (named > 1)
		return lvwc_fail(ctx, -ENOTUNIQ,
				 "%zu volume groups are named %s; choose the PVs of one with "
				 "--devices, or rename one by its UUID with vgrename",
				 named, name);
	near = lvwc_suggest(name, survey->vg_names, survey->vg_name_count);
	lvwc_set_error(ctx, "volume group %s not found", name);
	if (near)
		lvwc_append(ctx->error, sizeof(ctx->error), " (did you mean %s?)", near);
	return add_reasons(ctx, survey) ? -EBADMSG : -ENOENT;
}

int lvwc_scan_devices(struct lvwc_ctx *ctx, const struct lvwc_device *const **devices,
		      size_t *count)
{
	struct lvwc_survey *survey;
	int rc = lvwc_survey_get(ctx, &survey);

	if (rc < 0)
		return rc;
	*devices = survey->devices;
	*count = survey->count;
	return 0;
}

int lvwc_scan_vg_names(struct lvwc_ctx *ctx, const char *const **names, size_t *count)
{
	struct lvwc_survey *survey;
	int rc = lvwc_survey_get(ctx, &survey);

	if (rc < 0)
		return rc;
	/* An empty list would pass for "no caches here". */
	if (survey->vg_count == 0) {
		lvwc_set_error(ctx, "no volume group can be read");
		if (add_reasons(ctx, survey) || survey->on_images)
			return -EBADMSG;
	}
	lvwc_survey_warn(ctx, survey);
	*names = survey->vg_names;
	*count = survey->vg_name_count;
	return 0;
}
