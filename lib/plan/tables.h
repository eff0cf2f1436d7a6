/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planning the kernel's side of a volume: its devices, and the tables that they are given. */
#pragma once

#include "plan/round.h"

/* The device that has the writecache table, as it is or else as stock LVM would make it. */
struct lvwc_mapping lvwc_volume_mapping(const struct lvwc_snapshot *snapshot);
/* The same, with the permission and the udev rules that stock LVM would give it in any case. */
struct lvwc_mapping lvwc_proper_volume_mapping(const struct lvwc_snapshot *snapshot);
/* The device of a cachevol that exists, under the name that it has while attached. */
struct lvwc_mapping lvwc_cachevol_mapping(const struct lvwc_snapshot *snapshot,
					  const struct lvwc_cachevol *cachevol);

/* The table that the metadata of a cached volume gives, with these settings. */
int lvwc_stored_table(const struct lvwc_snapshot *snapshot, const struct lvwc_settings *settings,
		      struct lvwc_cache_table *out);
struct lvwc_cache_table lvwc_running_table(const struct lvwc_snapshot *snapshot);
/* Makes it the table of the outcome. A device that is not there yet goes by its path. */
void lvwc_expect_table(struct lvwc_round *round, const struct lvwc_cache_table *table);

bool lvwc_target_lacks_cleaner(const struct lvwc_facts *facts);
/* The most dirty blocks that a suspend may be left to write back. */
uint64_t lvwc_blocks_left_to_switch(const struct lvwc_round *round);

/* Adds a step on a device. `source` is a UUID, or NULL. */
struct lvwc_step *lvwc_on_device(struct lvwc_step *step, const struct lvwc_mapping *mapping,
				 const char *source);
struct lvwc_step *lvwc_add_map(struct lvwc_round *round, struct lvwc_lv *lv,
			       const struct lvwc_mapping *mapping);
/* Loads the table and switches to it, with no step in between. */
void lvwc_add_reload(struct lvwc_round *round, const struct lvwc_cache_table *table,
		     const char *purpose);
struct lvwc_step *lvwc_add_erase(struct lvwc_round *round, struct lvwc_lv *cachevol,
				 const char *name, const struct lvwc_settings *settings);
void lvwc_add_unmap(struct lvwc_round *round, const struct lvwc_dm_device *device);

/* Gives the origin's device a copy of the volume's live table, ready for the switch. */
int lvwc_plan_origin_from_volume(struct lvwc_round *round, const struct lvwc_cache_table *table);
/* Renames the RAID legs' devices after the metadata, in which `stem` will start their names. */
void lvwc_plan_rename_legs(struct lvwc_round *round, const char *stem);
/* Has dmeventd follow a RAID set from one device to another. */
int lvwc_plan_move_monitoring(struct lvwc_round *round, const struct lvwc_dm_device *from,
			      const struct lvwc_mapping *to);
/* Maps a linear or striped origin or cachevol from the metadata, and any other through lvm. */
int lvwc_plan_map_layer(struct lvwc_round *round, struct lvwc_lv *lv,
			const struct lvwc_mapping *mapping);
/* Activates an inactive cached volume. */
int lvwc_plan_start(struct lvwc_round *round, const struct lvwc_cache_table *table);
