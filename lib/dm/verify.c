/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/verify.h"

#include <blkid.h>
#include <inttypes.h>
#include <string.h>

#include "dm/mapping.h"
#include "dm/query.h"
#include "system/device/dm_task.h"
#include "system/device/presence.h"
#include "system/device/stack.h"

#define SIDE_SIZE 512
#define CHECKSUM_DEVICE "meta_device:"

static void add_device_name(char side[SIDE_SIZE], dev_t number)
{
	LVWC_AUTO(lvwc_free_release) char *path = blkid_devno_to_devname(number);

	lvwc_append(side, SIDE_SIZE, " %s", path ? path : lvwc_device_number_text(number).text);
}

static void describe_target(const struct lvwc_dm_target *target, char side[SIDE_SIZE])
{
	char words[SIDE_SIZE];
	char *rest = words;
	dev_t number;

	lvwc_format(words, sizeof(words), "%s", target->arguments);
	lvwc_format(side, SIDE_SIZE, "%" PRIu64 " %" PRIu64 " %s", target->start, target->sectors,
		    target->type);
	for (const char *word; (word = strsep(&rest, " "));)
		if (lvwc_parse_device(word, &number))
			add_device_name(side, number);
		else
			lvwc_append(side, SIDE_SIZE, " %s", word);
}

static void describe_segment(const struct lvwc_segment *segment, char side[SIDE_SIZE])
{
	lvwc_format(side, SIDE_SIZE, "%" PRIu64 " %" PRIu64 " %s", segment->start, segment->length,
		    segment->chunk ? "striped" : "linear");
	if (segment->chunk)
		lvwc_append(side, SIDE_SIZE, " %zu %" PRIu64, segment->stripe_count,
			    segment->chunk);
	for (size_t i = 0; i < segment->stripe_count; i++)
		lvwc_append(side, SIDE_SIZE, " %s %" PRIu64, segment->stripes[i].pv->name,
			    segment->stripes[i].offset);
}

static int fail_mismatch(const struct lvwc_lv *lv, const struct lvwc_dm_device *device,
			 const struct lvwc_dm_target *target, const char *in_metadata)
{
	char in_kernel[SIDE_SIZE];

	describe_target(target, in_kernel);
	return lvwc_fail(
		lv->vg->ctx, -ESTALE,
		"the device %s does not run on the extents that the metadata gives for %s/%s."
		"\nKernel:    %s\nMetadata:  %s\n"
		"If the PVs that lvwc was shown are copies, name the originals with --devices, or "
		"run vgimportclone on the copies. Otherwise the newest data is where the kernel "
		"has it: create or extend no LV, keep the volume active, and either copy its data "
		"off or bring back the matching metadata, which \"vgcfgrestore --list %s\" lists",
		device->name, lv->vg->name, lv->name, in_kernel, in_metadata, lv->vg->name);
}

/* An lvreduce that met a loaded table leaves this, but so does restoring older metadata. */
static int fail_longer(const struct lvwc_lv *lv, const struct lvwc_dm_device *device,
		       const struct lvwc_dm_target *target)
{
	const struct lvwc_lv *cached = lvwc_lv_user(lv, "writecache", "origin");
	int rc = fail_mismatch(lv, device, target, "the LV ends before this");

	return lvwc_fail(lv->vg->ctx, rc,
			 "%s. But if you have just reduced it with lvreduce, "
			 "\"lvm lvchange --refresh %s\" gets it running at the smaller size",
			 lv->vg->ctx->error,
			 lvwc_full_name(lvwc_lv_as_named(cached ? cached : lv)));
}

static bool lacks_a_pv(const struct lvwc_segment *segment)
{
	for (size_t i = 0; i < segment->stripe_count; i++)
		if (segment->stripes[i].pv->missing)
			return true;
	return false;
}

/* Whether the target and the segment send the sector `at`, and those after it, to one place. */
static bool agree(const struct lvwc_lv *lv, const struct lvwc_dm_target *target,
		  const struct lvwc_segment *segment, uint64_t at)
{
	LVWC_AUTO(lvwc_free_release) char *words = strdup(target->arguments);
	char *rest = words;
	uint64_t stripes = 1;
	uint64_t chunk = 0;

	if (strcmp(target->type, "striped") == 0) {
		if (!lvwc_next_number(&rest, &stripes) || !lvwc_next_number(&rest, &chunk))
			return false;
	} else if (strcmp(target->type, "linear") != 0) {
		/* A hidden LV has errors while it is mapped anew. */
		return strcmp(target->type, "error") == 0 &&
		       (lacks_a_pv(segment) || !lvwc_lv_has_flag(lv, "VISIBLE"));
	}
	if (stripes != segment->stripe_count || (stripes > 1 && chunk != segment->chunk))
		return false;
	for (const struct lvwc_stripe *s = segment->stripes; s < segment->stripes + stripes; s++) {
		const char *word = strsep(&rest, " ");
		uint64_t offset;
		dev_t number;

		if (!word || !lvwc_parse_device(word, &number) || !lvwc_next_number(&rest, &offset))
			return false;
		/* In place of a missing PV, lvm maps a device of errors from its start. */
		if (offset == 0 && (s->pv->missing || lvwc_device_is_dead(number)))
			continue;
		if (offset + (at - target->start) / stripes !=
		    s->offset + (at - segment->start) / stripes)
			return false;
		/* A disk that dropped out can come back under another number. */
		if (s->pv->device && number != s->pv->device->number &&
		    !lvwc_device_is_dead(number))
			return false;
	}
	return true;
}

static int verify_segments(const struct lvwc_lv *lv, const struct lvwc_dm_device *device,
			   const struct lvwc_dm_table *table)
{
	const struct lvwc_dm_target *target = table->targets;
	const struct lvwc_segment *segment;
	char side[SIDE_SIZE];
	size_t segments_left;
	int rc = lvwc_lv_segments(lv, &segment, &segments_left);

	while (rc == 0 && target < table->targets + table->count) {
		uint64_t target_end = target->start + target->sectors;
		uint64_t segment_end;

		if (segments_left == 0)
			return fail_longer(lv, device, target);
		if (!agree(lv, target, segment, LVWC_MAX(target->start, segment->start))) {
			describe_segment(segment, side);
			return fail_mismatch(lv, device, target, side);
		}
		segment_end = segment->start + segment->length;
		target += target_end <= segment_end;
		segments_left -= segment_end <= target_end;
		segment += segment_end <= target_end;
	}
	return rc;
}

static int verify(const struct lvwc_lv *lv, const struct lvwc_dm_device *device);

/* RAID, integrity or an LV under pvmove: each device in its table is a sub-LV or PV of it. */
static int verify_target(const struct lvwc_lv *lv, const struct lvwc_dm_device *device,
			 const struct lvwc_dm_target *target, bool *on_sub_lv)
{
	LVWC_AUTO(lvwc_free_release) char *words = strdup(target->arguments);
	bool known =
		lvwc_starts_with(lvwc_lv_type(lv), "raid") == (strcmp(target->type, "raid") == 0);
	char side[SIDE_SIZE];
	char *rest = words;
	int rc = words ? 0 : lvwc_fail_memory(lv->vg->ctx);

	for (const char *word; rc == 0 && known && (word = strsep(&rest, " "));) {
		struct lvwc_dm_device lower;
		struct lvwc_lv *sub_lv;
		dev_t number;

		if (lvwc_starts_with(word, CHECKSUM_DEVICE))
			word += strlen(CHECKSUM_DEVICE);
		if (!lvwc_parse_device(word, &number) ||
		    lvwc_lv_uses_pv(lv, lvwc_vg_find_pv_on(lv->vg, number)))
			continue;
		rc = lvwc_dm_find_number(lv->vg->ctx, number, &lower);
		sub_lv = lvwc_uuid_lv(lv->vg, lower.uuid);
		known = sub_lv && sub_lv != lv && lvwc_lv_contains(lv, sub_lv);
		*on_sub_lv = true;
		/* The kernel keeps the table of a leg that was given up, and has failed it. */
		if (rc == 0 && known && !lvwc_lv_is_given_up(sub_lv))
			rc = verify(sub_lv, &lower);
	}
	if (rc < 0 || known)
		return rc;
	lvwc_format(side, sizeof(side),
		    "%s, on the LVs and PVs that \"lvs -a -o+devices %s\" lists", lvwc_lv_type(lv),
		    lv->vg->name);
	return fail_mismatch(lv, device, target, side);
}

static int verify(const struct lvwc_lv *lv, const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	int rc = lvwc_dm_table_read(lv->vg->ctx, device, LVWC_TABLE_LIVE, &table);
	bool on_sub_lv = false;

	if (rc == 0 && lvwc_lv_is_linear_or_striped(lv))
		return verify_segments(lv, device, &table);
	for (size_t i = 0; rc == 0 && i < table.count; i++)
		rc = verify_target(lv, device, &table.targets[i], &on_sub_lv);
	if (rc < 0 || on_sub_lv || !lvwc_lv_has_flag(lv, "LOCKED") ||
	    lvwc_lv_has_flag(lv, "PVMOVE"))
		return rc;
	/* Writes that pass the pvmove by would be missing from the extents that it copies to. */
	return lvwc_fail(lv->vg->ctx, -ESTALE,
			 "the metadata has %s under a pvmove, but the device %s runs without it, "
			 "so that pvmove was interrupted. Finish it with \"vgchange --refresh "
			 "%s\" and \"pvmove\", or end it with \"pvmove --abort\"",
			 lvwc_full_name(lv), device->name, lv->vg->name);
}

int lvwc_verify_extents(const struct lvwc_lv *lv, const struct lvwc_dm_device *device)
{
	return device->live_table ? verify(lv, device) : 0;
}

int lvwc_verify_cache_device(const struct lvwc_vg *vg, dev_t number)
{
	struct lvwc_dm_device device;
	char side[SIDE_SIZE] = "";
	struct lvwc_lv *lv;

	LVWC_TRY(lvwc_dm_find_number(vg->ctx, number, &device));
	lv = lvwc_uuid_lv(vg, device.uuid);
	if (lv)
		return lvwc_verify_extents(lv, &device);
	add_device_name(side, number);
	return lvwc_fail(vg->ctx, -ESTALE,
			 "the kernel runs the cache on%s, which is no LV in the metadata of %s. "
			 "Create or extend no LV, and bring back the metadata that has it, which "
			 "\"vgcfgrestore --list %s\" lists",
			 side, vg->name, vg->name);
}

/* A killed attach leaves a table that never runs. One that lvm left for a snapshot would run. */
static bool find_other_user(struct lvwc_ctx *ctx, dev_t cache, dev_t upper,
			    struct lvwc_dm_device *other)
{
	lvwc_foreach_device(holder, LVWC_HOLDERS_OF, cache)
		if (holder.device != upper && lvwc_dm_find_number(ctx, holder.device, other) == 0 &&
		    (other->live_table || lvwc_ends_with(other->name, "-real")))
			return true;
	return false;
}

int lvwc_verify_sole_user(struct lvwc_ctx *ctx, const struct lvwc_dm_device *cache,
			  const struct lvwc_dm_device *upper)
{
	struct lvwc_dm_device other;

	if (!cache->exists || !find_other_user(ctx, cache->number, upper->number, &other))
		return 0;
	if (other.open_count && lvwc_ends_with(other.name, "-real"))
		return lvwc_fail(
			ctx, -EBUSY,
			"the device %s is on the cache %s too. That comes of a snapshot which lvm "
			"took while an interrupted command had a table loaded. The snapshot is "
			"not valid, and the volume's data is at risk until you remove it with "
			"lvremove",
			other.name, cache->name);
	return lvwc_fail(
		ctx, -EBUSY,
		"the device %s is on the cache %s too, in a shape that lvwc does not "
		"know. If an interrupted command left it and nothing has it open, remove it "
		"with \"dmsetup remove %s\"",
		other.name, cache->name, other.name);
}
