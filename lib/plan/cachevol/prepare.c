/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/prepare.h"

#include "plan/tables.h"

static void plan_map(struct lvwc_round *round, struct lvwc_lv *lv,
		     const struct lvwc_mapping *hidden)
{
	struct lvwc_mapping visible;

	lvwc_mapping_of(&visible, lv, LVWC_ROLE_TOP);
	/* Removing its public device also proves, at the last moment, that it is not open. */
	if (!lvwc_lv_is_linear_or_striped(lv)) {
		lvwc_on_device(lvwc_add_step(round, LVWC_DO_MAP_MOVE, "move the table of %s to %s",
					     visible.name, hidden->name),
			       hidden, visible.uuid);
		return;
	}
	if (lvwc_device_by_uuid(round->snapshot, visible.uuid)->exists)
		lvwc_add_step(round, LVWC_DO_UNMAP, "remove the device %s", visible.name)->mapping =
			visible;
	lvwc_add_map(round, lv, hidden);
}

void lvwc_plan_prepare_cachevol(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
				const struct lvwc_cache_table *table)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const char *signatures = now->facts.cachevol_contents.signatures;
	struct lvwc_mapping through = { 0 };
	struct lvwc_step *erase;

	if (now->has_kernel) {
		plan_map(round, cachevol->lv, &table->cachevol);
		through = table->cachevol;
	}
	if (signatures[0])
		lvwc_on_device(lvwc_add_step(round, LVWC_DO_WIPE,
					     "wipe the signatures on %s/%s: %s", now->vg->name,
					     cachevol->name, signatures),
			       &through, NULL)
			->lv = cachevol->lv;
	erase = lvwc_add_erase(round, cachevol->lv, cachevol->name, &table->settings);
	erase->mapping = through;
	if (!round->request->options.cachevol)
		erase->undo = LVWC_UNDO_REMOVE_CACHEVOL;
}

struct lvwc_step *lvwc_add_trial(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
				 const struct lvwc_cache_table *table)
{
	struct lvwc_step *step =
		lvwc_add_step(round, LVWC_DO_TRY_LOAD, "prove that the kernel loads a cache on %s",
			      table->cachevol.name);
	uint64_t block_sectors = table->settings.block_size / LVWC_SECTOR;
	const struct lvwc_lv *lv = round->snapshot->lv;

	lvwc_mapping_init(&step->mapping, lv->vg, lv->name, lv->id, LVWC_ROLE_TRIAL);
	step->table = *table;
	step->table.sectors = cachevol->sectors - cachevol->sectors % block_sectors;
	return step;
}

void lvwc_plan_unmap_cachevol(struct lvwc_round *round, const struct lvwc_cache_table *table)
{
	if (round->snapshot->has_kernel)
		lvwc_add_step(round, LVWC_DO_UNMAP, "remove the device %s", table->cachevol.name)
			->mapping = table->cachevol;
}
