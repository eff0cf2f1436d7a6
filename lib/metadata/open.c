/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Locks a VG, reads its devices afresh, and matches them with the newest text. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "metadata/store.h"
#include "metadata/survey.h"

/* Equal copies are read to notice a damaged one, but not on each of a hundred PVs. */
#define RECHECKED_COPIES 7

struct opening {
	struct lvwc_survey *survey;
	struct lvwc_reader reader;
	struct lvwc_lock *lock;
	struct lvwc_member *members; /* one for each sighting; without a path when not read */
};

static void opening_release(struct opening *opening)
{
	lvwc_lock_release(&opening->lock);
	free(opening->reader.newest_text);
	free(opening->members);
}

static int by_identity(const void *a, const void *b)
{
	return lvwc_compare_identity(&(*(const struct lvwc_member *const *)a)->status,
				     &(*(const struct lvwc_member *const *)b)->status);
}

static int lock_images(struct lvwc_ctx *ctx, struct opening *opening, bool exclusive)
{
	size_t count = opening->survey->count;
	size_t file_count = 0;
	LVWC_AUTO(lvwc_free_release)
	const struct lvwc_member **order = calloc(count, sizeof(void *));
	LVWC_AUTO(lvwc_free_release) const char **paths = calloc(count, sizeof(*paths));

	if (!order || !paths)
		return lvwc_fail_memory(ctx);
	for (size_t i = 0; i < count; i++)
		order[i] = &opening->survey->sightings[i].member;
	qsort(order, count, sizeof(void *), by_identity);
	/* Partitions share their file, and a second lock on it would wait for the first. */
	for (size_t i = 0; i < count; i++)
		if (i == 0 || by_identity(&order[i - 1], &order[i]) != 0)
			paths[file_count++] = order[i]->device.path;
	return lvwc_lock_images(ctx, paths, file_count, exclusive, &opening->lock);
}

static bool is_of_other_vg(const struct lvwc_member *member, const char *vg_id)
{
	for (size_t i = 0; i < LVWC_MAX_AREAS; i++)
		if (member->areas[i].copy && strcmp(member->areas[i].copy->summary.id, vg_id) != 0)
			return true;
	return false;
}

static int read_members(struct opening *opening)
{
	struct lvwc_ctx *ctx = opening->reader.ctx;

	opening->members = calloc(opening->survey->count, sizeof(*opening->members));
	if (!opening->members)
		return lvwc_fail_memory(ctx);
	for (size_t i = 0; i < opening->survey->count; i++) {
		const struct lvwc_sighting *seen = &opening->survey->sightings[i];
		int rc;

		if (seen->is_leg || is_of_other_vg(&seen->member, opening->reader.vg_id))
			continue;
		rc = lvwc_member_read(&opening->reader, &seen->member.device, &opening->members[i]);
		if (rc == -ENODEV)
			lvwc_warn(ctx, "%s", lvwc_ctx_error(ctx));
		else if (rc < 0)
			return rc;
	}
	return 0;
}

static int explain_absence(const struct opening *opening, const char *name)
{
	struct lvwc_ctx *ctx = opening->reader.ctx;

	for (size_t i = 0; i < opening->survey->count; i++)
		if (opening->members[i].damage[0])
			return lvwc_fail(ctx, -EBADMSG, "volume group %s cannot be read; %s: %s",
					 name, opening->members[i].device.path,
					 opening->members[i].damage);
	return lvwc_fail(ctx, -ENOENT, "volume group %s has just been removed or renamed", name);
}

/* Trusting a label that says otherwise, a commit would write over the volumes. */
static void check_placement(const struct lvwc_vg *vg, struct lvwc_holding *holding)
{
	struct lvwc_member *member = &holding->member;
	uint64_t start = holding->pv->pe_start * LVWC_SECTOR;
	uint64_t end = start + holding->pv->pe_count * vg->extent_sectors * LVWC_SECTOR;

	for (size_t i = 0; i < LVWC_MAX_AREAS; i++) {
		const struct lvwc_span *span = &member->areas[i].area.span;

		if (!member->areas[i].usable || span->start >= end ||
		    span->start + span->size <= start)
			continue;
		member->areas[i].usable = false;
		lvwc_member_note_damage(
			member, "the metadata area at byte %" PRIu64 " overlaps the extents",
			span->start);
	}
	if (end > member->device.size_bytes)
		lvwc_member_note_damage(member, "it has only %s, but its extents reach to %s",
					lvwc_format_size(member->device.size_bytes).text,
					lvwc_format_size(end).text);
}

static void note_older_copies(struct lvwc_vg *vg, struct lvwc_member *member)
{
	for (size_t i = 0; i < LVWC_MAX_AREAS; i++) {
		const struct lvwc_copy *copy = member->areas[i].copy;

		if (!member->areas[i].usable || (copy && copy->summary.seqno >= vg->seqno))
			continue;
		vg->has_older_copies = true;
		if (!copy)
			continue;
		lvwc_member_note_damage(member,
					"it has an older copy of the metadata (seqno %" PRIu64
					", not %" PRIu64 "), until the next change",
					copy->summary.seqno, vg->seqno);
		return;
	}
}

static struct lvwc_pv *find_pv(const struct lvwc_vg *vg, const char *id)
{
	for (struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (strcmp(pv->id, id) == 0)
			return pv;
	return NULL;
}

static const char *name_of(struct lvwc_vg *vg, const struct lvwc_device *device)
{
	char name[LVWC_MESSAGE_SIZE];
	const char *kept;

	if (!device->partition)
		return device->path;
	lvwc_format(name, sizeof(name), "%s (partition %u)", device->path, device->partition);
	kept = dm_pool_strdup(vg->pool, name);
	return kept ? kept : device->path;
}

/* Gives the member that speaks for the device, or NULL if that is no concern of this VG. */
static struct lvwc_member *adopt(struct lvwc_vg *vg, struct lvwc_member *member)
{
	struct lvwc_holding *holding = &vg->store->holdings[vg->store->holding_count];
	struct lvwc_pv *pv = find_pv(vg, member->device.pv_id);

	if (is_of_other_vg(member, vg->id) || (!pv && !lvwc_member_copy(member)))
		return NULL;
	if (!pv) {
		lvwc_member_note_damage(member,
					"it is an outdated PV, no longer part of volume group %s; "
					"vgck --updatemetadata %s clears it",
					vg->name, vg->name);
		return member;
	}
	if (pv->device) {
		vg->store->duplicate[0] = pv->name;
		vg->store->duplicate[1] = name_of(vg, &member->device);
		lvwc_member_note_damage(member, "it is a duplicate of PV %s, and is not used",
					pv->name);
		return member;
	}
	vg->store->holding_count++;
	*holding = (struct lvwc_holding){ .member = *member, .pv = pv, .writer.fd = -1 };
	memcpy(holding->member.device.vg_name, vg->name, strlen(vg->name) + 1);
	pv->device = &holding->member.device;
	pv->name = name_of(vg, pv->device);
	pv->missing = lvwc_node_lists(pv->node, "flags", "MISSING") ||
		      lvwc_node_lists(pv->node, "status", "MISSING");
	check_placement(vg, holding);
	note_older_copies(vg, &holding->member);
	return &holding->member;
}

static int adopt_all(struct opening *opening, struct lvwc_vg *vg)
{
	struct lvwc_survey *survey = opening->survey;

	vg->store->holdings = dm_pool_alloc(vg->pool, survey->count * sizeof(struct lvwc_holding));
	if (!vg->store->holdings)
		return lvwc_fail_memory(vg->ctx);
	for (size_t i = 0; i < survey->count; i++) {
		struct lvwc_member *member = &opening->members[i];

		if (!member->device.pv_id[0])
			continue;
		/* The VG may outlive the scan. */
		member->device.path = dm_pool_strdup(vg->pool, member->device.path);
		if (!member->device.path)
			return lvwc_fail_memory(vg->ctx);
		member = adopt(vg, member);
		if (member && member->over_limit)
			return lvwc_fail(vg->ctx, -EBADMSG,
					 "volume group %s cannot be read; %s: %s", vg->name,
					 member->device.path, member->damage);
		if (member && member->damage[0] && !survey->sightings[i].warned) {
			lvwc_warn(vg->ctx, "%s: %s", member->device.path, member->damage);
			survey->sightings[i].warned = true;
		}
	}
	return 0;
}

/* A PV may have joined since the scan, and would then only seem to be missing. */
static bool scan_may_be_stale(const struct opening *opening, const struct lvwc_vg *vg)
{
	bool unexplained = false;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		unexplained |= !pv->device && !lvwc_node_lists(pv->node, "flags", "MISSING");
	for (size_t i = 0; unexplained && i < opening->survey->vg_count; i++)
		if (strcmp(opening->survey->vgs[i]->id, vg->id) == 0)
			return opening->survey->vgs[i]->seqno != vg->seqno;
	return false;
}

static void pool_release(struct dm_pool **pool)
{
	if (*pool)
		dm_pool_destroy(*pool);
}

static int open_surveyed(struct lvwc_ctx *ctx, struct lvwc_survey *survey, const char *name,
			 bool exclusive, struct lvwc_vg **out, bool *stale)
{
	LVWC_AUTO(pool_release) struct dm_pool *copies = dm_pool_create("copies", 4 * LVWC_KIB);
	LVWC_AUTO(opening_release)
	struct opening opening = {
		.survey = survey,
		.reader = { .ctx = ctx, .pool = copies, .rechecks = RECHECKED_COPIES },
	};
	struct lvwc_reader *reader = &opening.reader;
	struct lvwc_vg *vg;
	int rc = copies ? lvwc_survey_find_vg(ctx, survey, name, &reader->vg_id)
			: lvwc_fail_memory(ctx);

	if (rc == 0)
		rc = survey->on_images ? lock_images(ctx, &opening, exclusive)
				       : lvwc_lock_vg(ctx, name, exclusive, &opening.lock);
	if (rc == 0)
		rc = read_members(&opening);
	if (rc < 0)
		return rc;
	if (!reader->newest || strcmp(reader->newest->summary.name, name) != 0)
		return explain_absence(&opening, name);
	rc = lvwc_vg_from_text(ctx, reader->newest_text, reader->newest_path, out);
	if (rc < 0)
		return rc;

	vg = *out;
	if (strcmp(vg->name, name) != 0 || strcmp(vg->id, reader->vg_id) != 0)
		return lvwc_vg_damaged(vg, "it describes more than one volume group");
	vg->on_images = survey->on_images;
	vg->store->committable = exclusive;
	vg->store->lock = opening.lock;
	vg->store->text = reader->newest_text;
	opening.lock = NULL;
	reader->newest_text = NULL;
	vg->store->host_system_id = dm_pool_strdup(vg->pool, survey->system_id);
	rc = vg->store->host_system_id ? adopt_all(&opening, vg) : lvwc_fail_memory(ctx);
	/* The copies end here. */
	for (size_t i = 0; i < vg->store->holding_count; i++)
		for (size_t area = 0; area < LVWC_MAX_AREAS; area++)
			vg->store->holdings[i].member.areas[area].copy = NULL;
	*stale = scan_may_be_stale(&opening, vg);
	return rc;
}

int lvwc_vg_open(struct lvwc_ctx *ctx, const char *name, enum lvwc_vg_lock lock,
		 struct lvwc_vg **out)
{
	bool exclusive = lock == LVWC_VG_EXCLUSIVE;
	bool may_rescan = ctx->locks_held == 0 && !ctx->holding_messages;
	struct lvwc_survey *survey;
	bool stale = false;
	int rc = lvwc_survey_get(ctx, &survey);

	*out = NULL;
	if (rc == 0)
		rc = open_surveyed(ctx, survey, name, exclusive, out, &stale);
	if (rc == 0 && stale && may_rescan) {
		lvwc_vg_release(out);
		rc = lvwc_survey_renew(ctx, &survey);
		if (rc == 0)
			rc = open_surveyed(ctx, survey, name, exclusive, out, &stale);
	}
	if (rc < 0)
		lvwc_vg_release(out);
	else
		lvwc_survey_warn(ctx, survey);
	return rc;
}
