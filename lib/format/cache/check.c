/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/json.h"
#include "format/cache/entry_table.h"
#include "format/cache/layout.h"

static const char *const figure_keys[] = {
	[LVWC_CHECK_BLOCK_SIZE] = "block_size",
	[LVWC_CHECK_TOTAL_BLOCKS] = "total_blocks",
	[LVWC_CHECK_DIRTY_BLOCKS] = "dirty_blocks",
	[LVWC_CHECK_FREE_BLOCKS] = "free_blocks",
	[LVWC_CHECK_SUPERSEDED_BLOCKS] = "superseded_blocks",
	[LVWC_CHECK_UNCOMMITTED_BLOCKS] = "uncommitted_blocks",
	[LVWC_CHECK_DAMAGED_ENTRIES] = "damaged_entries",
	[LVWC_CHECK_UNREADABLE_ENTRIES] = "unreadable_entries",
	[LVWC_CHECK_CUT_OFF_BLOCKS] = "cut_off_blocks",
};

struct lvwc_check {
	char volume[2 * LVWC_NAME_SIZE];
	bool fresh;
	bool damaged;
	int64_t figures[LVWC_COUNT(figure_keys)];
	struct json_object *problems; /* an array of strings */
	struct json_object *json;
};

static void keep_first(void *first, const char *text)
{
	if (!*(char *)first)
		lvwc_format(first, LVWC_MESSAGE_SIZE, "%s", text);
}

int lvwc_image_count_dirty(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			   struct lvwc_superblock *superblock, uint64_t *dirty_blocks)
{
	char first_damage[LVWC_MESSAGE_SIZE] = "";
	struct lvwc_entry_table table = {
		.ctx = ctx, .image = image, .on_damage = keep_first, .data = first_damage
	};

	LVWC_TRY(lvwc_superblock_read(ctx, image, &table.superblock));
	*superblock = table.superblock;
	if (superblock->state == LVWC_IMAGE_FORMATTED)
		LVWC_TRY(lvwc_entry_table_count(&table));
	if (table.counts.unreadable > 0)
		return lvwc_fail(ctx, -EIO, "%s", first_damage);
	*dirty_blocks = table.counts.dirty + table.counts.damaged + table.counts.cut_off;
	return 0;
}

int lvwc_image_count_former(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			    struct lvwc_superblock *superblock, uint64_t *dirty_blocks)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *rest_of_pv = NULL;
	struct lvwc_image former = *image;
	struct lvwc_stretch start;
	int fd;

	former.may_be_cut_short = true;
	LVWC_TRY(lvwc_superblock_read(ctx, &former, superblock));
	/* The table of a much larger cache goes on behind the extents that are left of it. */
	if (lvwc_volume_locate(image->cache, 0, &fd, &start) && start.pv &&
	    superblock->data_offset > start.size) {
		struct lvwc_image on_pv = former;

		LVWC_TRY(lvwc_volume_open_part(ctx, image->name, fd, start.offset, UINT64_MAX,
					       &rest_of_pv));
		on_pv.cache = rest_of_pv;
		if (lvwc_image_count_dirty(ctx, &on_pv, superblock, dirty_blocks) == 0 &&
		    !*dirty_blocks)
			return 0;
	}
	return lvwc_image_count_dirty(ctx, &former, superblock, dirty_blocks);
}

static void add_problem(void *data, const char *text)
{
	struct lvwc_check *check = data;

	check->damaged = true;
	json_object_array_add(check->problems, json_object_new_string(text));
}

static void add_shortness(struct lvwc_check *check, const struct lvwc_image *image,
			  const struct lvwc_superblock *superblock)
{
	const struct lvwc_words problem = lvwc_words(
		"%s is cut short: it ends at byte %" PRIu64 ", and its cache at byte %" PRIu64,
		lvwc_volume_label(image->cache), lvwc_volume_bytes(image->cache),
		superblock->data_offset + superblock->block_count * superblock->block_size);

	add_problem(check, problem.text);
}

static int examine(struct lvwc_ctx *ctx, const struct lvwc_image *image, struct lvwc_check *check)
{
	int64_t *figures = check->figures;
	struct lvwc_entry_table table = {
		.ctx = ctx, .image = image, .on_damage = add_problem, .data = check
	};
	struct lvwc_superblock *superblock = &table.superblock;
	int rc = lvwc_superblock_need(ctx, image, superblock);

	if (rc == -ENOMEM)
		return rc;
	if (rc < 0) {
		add_problem(check, lvwc_ctx_error(ctx));
		return 0;
	}
	if (lvwc_volume_check_whole(image->cache) < 0)
		add_problem(check, lvwc_ctx_error(ctx));
	if (superblock->is_cut_short)
		add_shortness(check, image, superblock);

	check->fresh = superblock->state == LVWC_IMAGE_FRESH;
	if (!check->fresh) {
		rc = lvwc_entry_table_count(&table);
	} else if (image->block_size) {
		superblock->block_size = image->block_size;
		superblock->block_count = lvwc_image_block_count(
			lvwc_volume_bytes(image->cache) - image->start_sector * LVWC_SECTOR,
			image->block_size);
		table.counts.free = superblock->block_count;
	}
	figures[LVWC_CHECK_BLOCK_SIZE] = superblock->block_size;
	figures[LVWC_CHECK_TOTAL_BLOCKS] = (int64_t)superblock->block_count;
	figures[LVWC_CHECK_DIRTY_BLOCKS] = (int64_t)table.counts.dirty;
	figures[LVWC_CHECK_FREE_BLOCKS] = (int64_t)table.counts.free;
	figures[LVWC_CHECK_SUPERSEDED_BLOCKS] = (int64_t)table.counts.superseded;
	figures[LVWC_CHECK_UNCOMMITTED_BLOCKS] = (int64_t)table.counts.uncommitted;
	figures[LVWC_CHECK_DAMAGED_ENTRIES] = (int64_t)table.counts.damaged;
	figures[LVWC_CHECK_UNREADABLE_ENTRIES] = (int64_t)table.counts.unreadable;
	figures[LVWC_CHECK_CUT_OFF_BLOCKS] = (int64_t)table.counts.cut_off;
	return rc;
}

int lvwc_image_check(struct lvwc_ctx *ctx, const struct lvwc_image *image, struct lvwc_check **out)
{
	struct lvwc_check *check = calloc(1, sizeof(*check));
	int rc;

	if (!check)
		return lvwc_fail_memory(ctx);
	lvwc_format(check->volume, sizeof(check->volume), "%s", image->name);
	for (size_t i = 0; i < LVWC_COUNT(check->figures); i++)
		check->figures[i] = -1;
	check->problems = json_object_new_array();
	rc = check->problems ? examine(ctx, image, check) : lvwc_fail_memory(ctx);
	if (rc < 0) {
		lvwc_check_free(check);
		return rc;
	}
	*out = check;
	return 0;
}

void lvwc_check_free(struct lvwc_check *check)
{
	if (!check)
		return;
	json_object_put(check->json);
	json_object_put(check->problems);
	free(check);
}

const char *lvwc_check_volume(const struct lvwc_check *check)
{
	return check->volume;
}

const char *lvwc_check_state(const struct lvwc_check *check)
{
	if (check->damaged)
		return "damaged";
	return check->fresh ? "fresh" : "sound";
}

bool lvwc_check_is_damaged(const struct lvwc_check *check)
{
	return check->damaged;
}

int64_t lvwc_check_get(const struct lvwc_check *check, enum lvwc_check_figure figure)
{
	return (size_t)figure < LVWC_COUNT(check->figures) ? check->figures[figure] : -1;
}

const char *lvwc_check_problem(const struct lvwc_check *check, size_t index)
{
	return json_object_get_string(json_object_array_get_idx(check->problems, index));
}

const char *lvwc_check_json(struct lvwc_check *check)
{
	int64_t dirty = check->figures[LVWC_CHECK_DIRTY_BLOCKS];
	struct json_object *json = json_object_new_object();

	if (!json)
		return NULL;
	json_object_put(check->json);
	check->json = json;
	lvwc_json_add_text(json, "volume", check->volume);
	lvwc_json_add_text(json, "state", lvwc_check_state(check));
	lvwc_json_add_flag(json, "damaged", check->damaged);
	for (size_t i = 0; i < LVWC_COUNT(figure_keys); i++)
		if (i != LVWC_CHECK_CUT_OFF_BLOCKS || check->figures[i] > 0)
			lvwc_json_add_number(json, figure_keys[i], check->figures[i]);
	lvwc_json_add_number(json, "dirty_bytes",
			     dirty < 0 ? -1 : dirty * check->figures[LVWC_CHECK_BLOCK_SIZE]);
	json_object_object_add(json, "problems", json_object_get(check->problems));
	return lvwc_json_text(json);
}
