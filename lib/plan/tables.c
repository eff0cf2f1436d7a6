/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/tables.h"

#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "dm/policy.h"
#include "format/segment/layers.h"

struct lvwc_mapping lvwc_proper_volume_mapping(const struct lvwc_snapshot *snapshot)
{
	enum lvwc_role role = snapshot->role;
	struct lvwc_mapping mapping;

	/* The kernel decides, because a killed lvm can leave it at odds with the metadata. */
	if (snapshot->active && lvwc_ends_with(snapshot->device->uuid, "-real"))
		role = LVWC_ROLE_REAL;
	else if (snapshot->active && role == LVWC_ROLE_REAL)
		role = LVWC_ROLE_TOP;
	lvwc_mapping_of(&mapping, snapshot->lv, role);
	mapping.read_only |= lvwc_policy_read_only(snapshot->named);
	if (snapshot->active) {
		lvwc_format(mapping.uuid, sizeof(mapping.uuid), "%s", snapshot->device->uuid);
		mapping.read_ahead = DM_READ_AHEAD_AUTO;
	}
	return mapping;
}

struct lvwc_mapping lvwc_volume_mapping(const struct lvwc_snapshot *snapshot)
{
	struct lvwc_mapping mapping = lvwc_proper_volume_mapping(snapshot);

	if (snapshot->active)
		mapping.read_only = snapshot->device->read_only;
	if (snapshot->temporary)
		lvwc_mapping_make_temporary(&mapping);
	return mapping;
}

struct lvwc_mapping lvwc_cachevol_mapping(const struct lvwc_snapshot *snapshot,
					  const struct lvwc_cachevol *cachevol)
{
	struct lvwc_mapping mapping;

	lvwc_mapping_init(&mapping, snapshot->vg, lvwc_cachevol_name(cachevol->name).text,
			  cachevol->lv->id, LVWC_ROLE_CACHEVOL);
	lvwc_mapping_set_read_ahead(&mapping, cachevol->lv);
	return mapping;
}

int lvwc_stored_table(const struct lvwc_snapshot *snapshot, const struct lvwc_settings *settings,
		      struct lvwc_cache_table *out)
{
	int rc = lvwc_cachevol_mode(snapshot->cachevol, &out->mode);

	out->device = lvwc_volume_mapping(snapshot);
	lvwc_mapping_of(&out->origin, snapshot->origin, LVWC_ROLE_ORIGIN);
	lvwc_mapping_of(&out->cachevol, snapshot->cachevol, LVWC_ROLE_CACHEVOL);
	out->sectors = lvwc_lv_sectors(snapshot->lv);
	out->settings = *settings;
	if (out->mode != LVWC_MODE_UNKNOWN || !snapshot->cache_is_live)
		return rc;
	out->mode = snapshot->instance.line.mode;
	return 0;
}

struct lvwc_cache_table lvwc_running_table(const struct lvwc_snapshot *snapshot)
{
	const struct lvwc_instance *instance = &snapshot->instance;

	return (struct lvwc_cache_table){
		.device = lvwc_volume_mapping(snapshot),
		.origin = lvwc_hidden_mapping(snapshot->origin_device),
		.cachevol =
			lvwc_hidden_mapping(lvwc_device_by_number(snapshot, instance->line.cache)),
		.sectors = instance->sectors,
		.mode = instance->line.mode,
		.settings = instance->line.settings,
	};
}

static struct lvwc_words name_in_table(const struct lvwc_round *round,
				       const struct lvwc_mapping *mapping)
{
	dev_t number = lvwc_device_by_uuid(round->snapshot, mapping->uuid)->number;

	if (major(number))
		return lvwc_words("%u:%u", major(number), minor(number));
	return lvwc_words("%s/%s", dm_dir(), mapping->name);
}

void lvwc_expect_table(struct lvwc_round *round, const struct lvwc_cache_table *table)
{
	char arguments[LVWC_TABLE_LINE_SIZE];

	lvwc_table_line_format(table->mode, name_in_table(round, &table->origin).text,
			       name_in_table(round, &table->cachevol).text, &table->settings,
			       arguments);
	lvwc_format(round->outcome.table, sizeof(round->outcome.table),
		    "0 %" PRIu64 " writecache %s", table->sectors, arguments);
}

struct lvwc_step *lvwc_on_device(struct lvwc_step *step, const struct lvwc_mapping *mapping,
				 const char *source)
{
	step->mapping = *mapping;
	lvwc_format(step->source, sizeof(step->source), "%s", source ? source : "");
	return step;
}

struct lvwc_step *lvwc_add_map(struct lvwc_round *round, struct lvwc_lv *lv,
			       const struct lvwc_mapping *mapping)
{
	struct lvwc_step *step = lvwc_add_step(round, LVWC_DO_MAP, "map %s", mapping->name);

	step->lv = lv;
	return lvwc_on_device(step, mapping, NULL);
}

bool lvwc_target_lacks_cleaner(const struct lvwc_facts *facts)
{
	return facts->target.major == 1 &&
	       facts->target.minor < lvwc_setting_table[LVWC_SETTING_CLEANER].since_minor;
}

uint64_t lvwc_blocks_left_to_switch(const struct lvwc_round *round)
{
	return lvwc_target_lacks_cleaner(&round->snapshot->facts) ? UINT64_MAX
								  : round->journal->settled_blocks;
}

static struct lvwc_step *add_load(struct lvwc_round *round, const struct lvwc_cache_table *table)
{
	struct lvwc_step *step =
		lvwc_add_step(round, LVWC_DO_LOAD, "load a writecache table on %s into %s",
			      table->cachevol.name, table->device.name);

	step->table = *table;
	return lvwc_on_device(step, &table->device, NULL);
}

void lvwc_add_reload(struct lvwc_round *round, const struct lvwc_cache_table *table,
		     const char *purpose)
{
	add_load(round, table)->most_dirty_blocks = lvwc_blocks_left_to_switch(round);
	lvwc_add_step(round, LVWC_DO_SWITCH, "suspend %s, %s, resume", table->device.name, purpose)
		->mapping = table->device;
}

struct lvwc_step *lvwc_add_erase(struct lvwc_round *round, struct lvwc_lv *cachevol,
				 const char *name, const struct lvwc_settings *settings)
{
	struct lvwc_step *step =
		lvwc_add_step(round, LVWC_DO_ERASE, "zero the cache superblock on %s/%s",
			      round->snapshot->vg->name, name);

	step->lv = cachevol;
	step->table.settings = *settings;
	return step;
}

void lvwc_add_unmap(struct lvwc_round *round, const struct lvwc_dm_device *device)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (device->exists)
		lvwc_add_step(round, LVWC_DO_UNMAP, "remove the device %s", device->name)->mapping =
			device == now->device && now->active ? lvwc_volume_mapping(now)
							     : lvwc_hidden_mapping(device);
}

int lvwc_plan_origin_from_volume(struct lvwc_round *round, const struct lvwc_cache_table *table)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_step *step =
		lvwc_add_step(round, LVWC_DO_MAP_COPY, "map %s with the table of %s",
			      table->origin.name, table->device.name);

	/* Two copies of a RAID set must never run at once, so the switch resumes this one. */
	step->deferred = !lvwc_lv_is_linear_or_striped(lvwc_origin_or_self(now));
	lvwc_on_device(step, &table->origin, table->device.uuid);
	if (now->mapped_sectors == table->sectors)
		return 0;
	return lvwc_fail(round->ctx, -ESTALE,
			 "%s has another size in the kernel than in the metadata; run \"lvm "
			 "lvchange --refresh %s\" first",
			 round->volume, round->volume);
}

void lvwc_plan_rename_legs(struct lvwc_round *round, const char *stem)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_lv *set = lvwc_origin_or_self(now);

	for (struct lvwc_descent leg = { .lv = now->active ? set : NULL }; leg.lv;
	     lvwc_descend(&leg)) {
		const struct lvwc_dm_device *device = lvwc_device_of_lv(now, leg.lv);
		const size_t length = strlen(set->name);
		struct lvwc_mapping mapping;
		char name[LVWC_NAME_SIZE];

		if (!device->exists || !lvwc_starts_with(leg.lv->name, set->name) ||
		    leg.lv->name[length] != '_')
			continue;
		lvwc_format(name, sizeof(name), "%s%s", stem, leg.lv->name + length);
		lvwc_mapping_init(&mapping, now->vg, name, leg.lv->id, LVWC_ROLE_SUB_LV);
		if (strcmp(device->name, mapping.name) != 0)
			lvwc_on_device(lvwc_add_step(round, LVWC_DO_RENAME,
						     "rename the device %s to %s", device->name,
						     mapping.name),
				       &mapping, device->uuid);
	}
}

int lvwc_plan_move_monitoring(struct lvwc_round *round, const struct lvwc_dm_device *from,
			      const struct lvwc_mapping *to)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (!from->exists || lvwc_lv_is_linear_or_striped(lvwc_origin_or_self(now)))
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MONITORING));
	if (from == now->device ? now->facts.device_is_monitored : now->facts.origin_is_monitored)
		lvwc_on_device(
			lvwc_add_step(round, LVWC_DO_MONITOR, "have dmeventd watch %s", to->name),
			to, from->uuid);
	return 0;
}

int lvwc_plan_map_layer(struct lvwc_round *round, struct lvwc_lv *lv,
			const struct lvwc_mapping *mapping)
{
	const struct lvwc_dm_device *device = lvwc_device_by_uuid(round->snapshot, mapping->uuid);

	if (lvwc_lv_is_linear_or_striped(lv)) {
		lvwc_add_map(round, lv, mapping);
		return 0;
	}
	if (!device->live_table) {
		lvwc_on_device(lvwc_add_lvm(round, LVWC_DO_ACTIVATE_PART,
					    LVWC_ARGS("lvchange", "-ay", "-y", "--ignoremonitoring",
						      lvwc_full_name(lv))),
			       mapping, NULL);
		return LVWC_LOOK_AGAIN;
	}
	/* lvm maps a hidden LV for reading only. */
	if (device->suspended || (device->read_only && !mapping->read_only))
		lvwc_on_device(
			lvwc_add_step(round, LVWC_DO_MAP_COPY, "make %s writable", mapping->name),
			mapping, mapping->uuid);
	return 0;
}

int lvwc_plan_start(struct lvwc_round *round, const struct lvwc_cache_table *table)
{
	LVWC_TRY(lvwc_plan_map_layer(round, round->snapshot->origin, &table->origin));
	LVWC_TRY(lvwc_plan_map_layer(round, round->snapshot->cachevol, &table->cachevol));
	add_load(round, table);
	lvwc_add_step(round, LVWC_DO_START, "start %s", table->device.name)->mapping =
		table->device;
	return 0;
}
