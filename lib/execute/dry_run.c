/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/dry_run.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "execute/edit.h"
#include "format/metadata/edit.h"
#include "format/metadata/foresee.h"
#include "format/metadata/node_edit.h"
#include "format/segment/legs.h"
#include "plan/cachevol/join_vg.h"
#include "plan/drain/pause.h"
#include "plan/tables.h"

static struct lvwc_dm_device *find(struct lvwc_snapshot *now, const char *uuid)
{
	for (struct lvwc_mapped *at = now->mapped; at; at = at->next)
		if (at->dm.exists && strcmp(at->dm.uuid, uuid) == 0)
			return &at->dm;
	return &now->nowhere;
}

/* A device that is only foreseen has the major number 0. */
static struct lvwc_dm_device *create(struct lvwc_snapshot *now, const struct lvwc_mapping *mapping)
{
	struct lvwc_dm_device device = { .exists = true, .number = 1 };

	if (find(now, mapping->uuid)->exists)
		return find(now, mapping->uuid);
	for (const struct lvwc_mapped *at = now->mapped; at; at = at->next)
		device.number = LVWC_MAX(device.number, minor(at->dm.number) % 255 + 1);
	memcpy(device.name, mapping->name, sizeof(device.name));
	memcpy(device.uuid, mapping->uuid, sizeof(device.uuid));
	lvwc_snapshot_add_device(now, &device);
	return find(now, mapping->uuid);
}

static void map(struct lvwc_snapshot *now, const struct lvwc_mapping *mapping)
{
	struct lvwc_dm_device *device = create(now, mapping);

	device->live_table = true;
	device->suspended = device->inactive_table = false;
	device->read_only = mapping->read_only;
}

static void set_layers_open(struct lvwc_snapshot *now, int count)
{
	lvwc_snapshot_link_devices(now);
	find(now, now->origin_device->uuid)->open_count = now->running ? count : 0;
	if (now->running)
		find(now, lvwc_device_by_number(now, now->instance.line.cache)->uuid)->open_count =
			count;
}

/* The device goes with those of the sub-LVs beneath it, such as the legs of a RAID set. */
static void remove_layer(struct lvwc_snapshot *now, const struct lvwc_dm_device *device)
{
	struct lvwc_lv *lv = now->vg && device->exists ? lvwc_uuid_lv(now->vg, device->uuid) : NULL;

	find(now, device->uuid)->exists = false;
	/* A trial device has the volume's UUID, and none of its layers. */
	for (struct lvwc_descent part = { .lv = lv == now->lv ? NULL : lv }; part.lv;
	     lvwc_descend(&part))
		find(now, lvwc_device_of_lv(now, part.lv)->uuid)->exists = false;
}

static void unmap(struct lvwc_snapshot *now, const char *uuid)
{
	if (now->active && strcmp(uuid, now->device->uuid) == 0) {
		remove_layer(now, now->origin_device);
		/* After a killed replace, that is not the cachevol in the metadata. */
		remove_layer(now, now->running
					  ? lvwc_device_by_number(now, now->instance.line.cache)
					  : now->cache_device);
		now->running = now->draining = now->temporary = now->active_for_users = false;
		now->instance = (struct lvwc_instance){ 0 };
	}
	remove_layer(now, find(now, uuid));
}

/* The cache keeps its blocks unless the table names another. */
static void make_live(struct lvwc_snapshot *now, const struct lvwc_step *load)
{
	const struct lvwc_cache_table *table = &load->table;
	struct lvwc_instance next = { .sectors = table->sectors,
				      .line = { .mode = table->mode,
						.settings = table->settings } };
	uint64_t used =
		now->active ? lvwc_used_blocks(&now->instance.status) : now->facts.dirty.blocks;

	set_layers_open(now, 0);
	if (load->action == LVWC_DO_LOAD) {
		map(now, &table->origin);
		next.line.origin = find(now, table->origin.uuid)->number;
		next.line.cache = find(now, table->cachevol.uuid)->number;
		used = now->active && next.line.cache != now->instance.line.cache ? 0 : used;
		next.status.total_blocks = LVWC_MAX(now->instance.status.total_blocks, used);
		next.status.free_blocks = next.status.total_blocks - used;
		now->mapped_sectors = table->sectors;
	}
	map(now, &load->mapping);
	now->device = find(now, load->mapping.uuid);
	now->instance = next;
	now->running = load->action == LVWC_DO_LOAD;
	now->draining = table->settings.given[LVWC_SETTING_CLEANER];
	set_layers_open(now, 1);
}

static void map_sub_lvs(struct lvwc_snapshot *now, struct lvwc_lv *lv)
{
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part)) {
		struct lvwc_mapping mapping;

		lvwc_mapping_init(&mapping, now->vg, part.lv->name, part.lv->id, LVWC_ROLE_SUB_LV);
		if (!lvwc_device_of_lv(now, part.lv)->exists)
			map(now, &mapping);
	}
}

static int activate_as_lvm_would(struct lvwc_snapshot *now)
{
	struct lvwc_step load = { .action = now->cached ? LVWC_DO_LOAD : LVWC_DO_BYPASS,
				  .mapping = lvwc_proper_volume_mapping(now) };

	if (now->cached) {
		LVWC_TRY(lvwc_stored_table(now, &now->settings, &load.table));
		map(now, &load.table.cachevol);
	}
	make_live(now, &load);
	map_sub_lvs(now, now->lv);
	now->mapped_sectors = lvwc_lv_sectors(now->lv);
	now->active_for_users = true;
	now->temporary = false;
	now->facts.volume_is = LVWC_CONTENTS_NOT_YET_THERE;
	lvwc_facts_mark_known(&now->facts, LVWC_FACT_VOLUME_CONTENTS, "");
	return 0;
}

static void take_as_blank(struct lvwc_snapshot *now, const char *cachevol)
{
	now->facts.cachevol_contents = (struct lvwc_contents){ .blank = true };
	now->facts.former_cache = (struct lvwc_former_cache){ 0 };
	lvwc_facts_mark_known(&now->facts, LVWC_FACT_CACHEVOL_CONTENTS, cachevol);
}

static int create_lv(struct lvwc_snapshot *now, const struct lvwc_step *step,
		     const struct lvwc_foreseen_lv *wanted, struct lvwc_lv **lv)
{
	LVWC_TRY(lvwc_vg_foresee_lv(now->vg, wanted, lv));
	for (const char *const *arg = step->argv; arg[1]; arg++)
		if (strcmp(arg[0], "--addtag") == 0)
			LVWC_TRY(lvwc_node_set_listed(now->vg, (*lv)->node, "tags", arg[1], true));
	return 0;
}

static int create_cachevol(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	const struct lvwc_cachevol *cachevol = &step->cachevol;
	const uint64_t extents = cachevol->sectors / now->vg->extent_sectors;
	const struct lvwc_foreseen_lv wanted = {
		.name = cachevol->name,
		.extents = extents,
		.stripes = step->stripes,
		.devices = cachevol->devices,
		.device_count = cachevol->device_count,
		.meta_extents =
			cachevol->mirrors ? lvwc_extents_of_leg(now->vg, extents) - extents : 0,
	};
	struct lvwc_mapping mapping;
	struct lvwc_lv *lv;

	take_as_blank(now, cachevol->name);
	now->facts.known[LVWC_FACT_CACHEVOL_MEDIA] = false;
	LVWC_TRY(create_lv(now, step, &wanted, &lv));
	lvwc_mapping_of(&mapping, lv, LVWC_ROLE_TOP);
	if (cachevol->mirrors)
		map(now, &mapping);
	return 0;
}

static int legs_in_sync(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	(void)step;
	now->facts.mirror.failed = 0;
	now->facts.mirror.in_sync = UINT64_MAX;
	return 0;
}

static int repair_legs(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	const uint64_t broken = lvwc_lost_legs(now->cachevol) | now->facts.mirror.failed;
	const struct lvwc_device *const *device = step->cachevol.devices;
	struct lvwc_leg leg;

	for (unsigned i = 0; lvwc_mirror_leg(now->cachevol, i, &leg); i++) {
		if (!(broken & LVWC_LEG_BIT(i)))
			continue;
		LVWC_TRY(lvwc_vg_foresee_move(leg.meta, *device));
		LVWC_TRY(lvwc_vg_foresee_move(leg.image, *device++));
	}
	now->facts.known[LVWC_FACT_CACHEVOL_MEDIA] = false;
	return legs_in_sync(now, step);
}

static bool stays_inactive(const char *const *args)
{
	for (; args[0]; args++)
		if (strcmp(args[0], "-an") == 0 ||
		    (strcmp(args[0], "--activate") == 0 && args[1] && strchr(args[1], 'n')))
			return true;
	return false;
}

/* Only lvm knows where the volume goes, and perhaps its size. No later step depends on either. */
static int create_volume(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_foreseen_lv wanted = { step->name,
					   LVWC_MAX(step->extents, 1),
					   1,
					   step->cachevol.devices,
					   step->cachevol.device_count,
					   .elsewhere = true };
	struct lvwc_lv *lv;

	LVWC_TRY(create_lv(now, step, &wanted, &lv));
	LVWC_TRY(lvwc_snapshot_set_lv(now, lv));
	now->size_is_a_guess = step->extents == 0;
	now->facts.known[LVWC_FACT_HIBERNATION] = false;
	return now->has_kernel && !stays_inactive(step->argv) ? activate_as_lvm_would(now) : 0;
}

static int no_change(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	(void)now, (void)step;
	return 0;
}

static int join_vg(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	return lvwc_vg_foresee_pv(now->vg, step->device,
				  lvwc_extents_of_new_pv(now->vg, step->device));
}

static int leave_vg(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	if (now->vg)
		lvwc_vg_foresee_no_pv(now->vg, step->device->number);
	if (step->partition)
		step->partition->use = LVWC_PARTITION_ORPHAN;
	return 0;
}

/* The part of a device that the step is about, if the operation has such parts. */
static struct lvwc_device_part *find_part(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_device_part *part = now->on_device.parts;

	while (part && &part->found != step->partition)
		part = part->next;
	return part;
}

static int unlabel(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_device_part *part = find_part(now, step);

	if (step->partition)
		step->partition->use = LVWC_PARTITION_BLANK;
	if (part) {
		part->is_pv = false;
		part->is_freed = true;
	}
	return 0;
}

static int remove_lv(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_leg leg;

	(void)now;
	/* Those of a half-made mirror are visible, so they would stay. */
	for (unsigned i = lvwc_mirror_count(step->lv) + 1; i-- > 0;)
		if (lvwc_mirror_leg(step->lv, i, &leg))
			lvwc_lv_drop(leg.meta);
	lvwc_lv_drop(step->lv);
	return 0;
}

static int activate(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	LVWC_TRY(activate_as_lvm_would(now));
	now->temporary = step->action == LVWC_DO_ACTIVATE_TO_LOOK;
	return 0;
}

/* lvm maps its sub-LVs too, and a hidden LV by itself only for reading. */
static int activate_part(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_mapping mapping = step->mapping;

	mapping.read_only |= !step->lv;
	map(now, &mapping);
	if (!step->lv)
		map_sub_lvs(now, lvwc_uuid_lv(now->vg, mapping.uuid));
	return 0;
}

static int deactivate(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	(void)step;
	unmap(now, now->device->uuid);
	now->active_for_users = false;
	return 0;
}

static void empty_the_cache(struct lvwc_snapshot *now)
{
	struct lvwc_status_line *status = &now->instance.status;

	*status = (struct lvwc_status_line){ .total_blocks = status->total_blocks,
					     .free_blocks = status->total_blocks };
	now->facts.dirty = (struct lvwc_dirty_count){ 0 };
	lvwc_facts_mark_known(&now->facts, LVWC_FACT_DIRTY_BLOCKS, "");
}

/* Closes the layers that only its loaded table holds, and removes them if it goes itself. */
static void drop_loaded_table(struct lvwc_snapshot *now, const char *uuid, bool removes)
{
	for (const struct lvwc_mapped *at = now->mapped; at; at = at->next) {
		const dev_t layers[] = { at->left_loaded.origin, at->left_loaded.cache };

		if (!at->dm.inactive_table || strcmp(at->dm.uuid, uuid) != 0)
			continue;
		for (size_t i = 0; i < LVWC_COUNT(layers); i++) {
			const struct lvwc_dm_device *layer = lvwc_device_by_number(now, layers[i]);

			if (layers[i] == now->instance.line.origin ||
			    layers[i] == now->instance.line.cache)
				continue;
			find(now, layer->uuid)->open_count = 0;
			if (removes)
				remove_layer(now, layer);
		}
	}
}

static int clear(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_dm_device *device = find(now, step->mapping.uuid);

	drop_loaded_table(now, step->mapping.uuid, false);
	device->suspended = device->inactive_table = false;
	return 0;
}

static int recover(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	if (now->running)
		find(now, now->origin_device->uuid)->suspended =
			find(now, now->cache_device->uuid)->suspended = false;
	return clear(now, step);
}

static int remap(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	now->instance.status.error = 0;
	now->cache_outage = now->origin_outage = (struct lvwc_outage){ 0 };
	return recover(now, step);
}

static int map_device(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	map(now, &step->mapping);
	return 0;
}

static int move_device(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	find(now, step->source)->exists = false;
	return map_device(now, step);
}

static int unmap_device(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	drop_loaded_table(now, step->mapping.uuid, !find(now, step->mapping.uuid)->live_table);
	unmap(now, step->mapping.uuid);
	return 0;
}

static int load_table(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_dm_device *device = create(now, &step->mapping);

	device->inactive_table = true;
	now->device = device;
	now->loaded = step;
	return 0;
}

static int switch_table(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	(void)step;
	make_live(now, now->loaded);
	return 0;
}

static int start(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	now->temporary = step->incidental;
	now->active_for_users = now->role == LVWC_ROLE_TOP;
	return switch_table(now, step);
}

static int bypass(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	make_live(now, step);
	return 0;
}

static int rename_device(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	memcpy(find(now, step->source)->name, step->mapping.name, sizeof(step->mapping.name));
	return 0;
}

static int monitor(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	now->facts.device_is_monitored = strcmp(step->mapping.uuid, now->device->uuid) == 0;
	now->facts.origin_is_monitored = !now->facts.device_is_monitored;
	return 0;
}

static int stop_caching(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	(void)step;
	now->draining = true;
	return 0;
}

static int quiet(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	(void)step;
	now->flush_pass = false;
	now->instance.status.writeback_blocks = 0;
	return 0;
}

static int drain(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	(void)step;
	empty_the_cache(now);
	return 0;
}

static int erase(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	if (step->lv == now->cachevol)
		empty_the_cache(now);
	else
		take_as_blank(now, step->lv->name);
	return 0;
}

static struct lvwc_found_partition **link_to_partition(struct lvwc_snapshot *now,
						       const struct lvwc_found_partition *partition)
{
	struct lvwc_found_partition **at = &now->facts.partitions;

	while (*at && *at != partition)
		at = &(*at)->next;
	return at;
}

static int cut_partition(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_found_partition *partition = step->partition;

	memcpy(partition->entry.owner, now->lv->id, sizeof(partition->entry.owner));
	partition->is_ready = true;
	if (partition->replaces)
		*link_to_partition(now, partition->replaces) = partition->replaces->next;
	partition->replaces = NULL;
	*link_to_partition(now, step->partition) = partition;
	return 0;
}

static int delete_partition(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	struct lvwc_device_part *part = find_part(now, step);

	if (part)
		part->is_deleted = true;
	*link_to_partition(now, step->partition) = step->partition->next;
	return 0;
}

static int commit(struct lvwc_snapshot *now, const struct lvwc_step *step)
{
	LVWC_TRY(lvwc_edit_metadata(now, step));
	LVWC_TRY(lvwc_snapshot_set_lv(now, now->lv));
	now->vg->has_older_copies = false;
	/* A cachevol that the metadata has just taken was erased before. */
	if (step->cachevol.lv) {
		now->instance.status.total_blocks =
			lvwc_empty_index(&step->cachevol, &now->settings).blocks;
		empty_the_cache(now);
	}
	return 0;
}

int lvwc_foresee(struct lvwc_snapshot *snapshot, const struct lvwc_step *step)
{
	static int (*const column[])(struct lvwc_snapshot *, const struct lvwc_step *) = {
#define ACTION(name, kind, word, apply, foresee, estimate, undo) foresee,
#include "plan/actions.def"
	};

	LVWC_TRY(column[step->action](snapshot, step));
	lvwc_snapshot_link_devices(snapshot);
	return 0;
}

int lvwc_foresee_earlier_use(struct lvwc_snapshot *snapshot, const struct lvwc_foreseen_use *use)
{
	const struct lvwc_device *pv = &use->pv;
	const struct lvwc_foreseen_lv taken = { "lvwc_foreseen",   use->extents, 1, &pv, 1,
						.elsewhere = false };
	struct lvwc_lv *lv;

	if (!use->extents)
		return 0;
	if (!lvwc_vg_find_pv_on(snapshot->vg, pv->number))
		LVWC_TRY(lvwc_vg_foresee_pv(snapshot->vg, pv,
					    lvwc_extents_of_new_pv(snapshot->vg, pv)));
	return lvwc_vg_foresee_lv(snapshot->vg, &taken, &lv);
}

void lvwc_note_foreseen_use(struct lvwc_foreseen_use *use, const struct lvwc_snapshot *snapshot,
			    const struct lvwc_request *request, const struct lvwc_step *step)
{
	const uint64_t extents = step->cachevol.sectors / snapshot->vg->extent_sectors;

	if (step->action == LVWC_DO_CUT_PARTITION && !step->partition->entry.guid[0] &&
	    use->cut_count < LVWC_MAX_PARTITIONS)
		use->cut[use->cut_count++] = step->partition->entry;
	if (step->action != LVWC_DO_CREATE_CACHEVOL || request->options.partition ||
	    step->is_interim)
		return;
	use->pv = *step->cachevol.devices[0];
	use->pv.path = request->options.cachedevices[0];
	use->extents +=
		step->cachevol.mirrors ? lvwc_extents_of_leg(snapshot->vg, extents) : extents;
}
