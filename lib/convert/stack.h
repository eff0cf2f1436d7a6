/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planning the kernel's side of a cached volume: building it, and bringing it into line. */
#pragma once

#include "convert/job.h"

/* The holder as it is or, if there is none, as stock LVM would make it. */
struct lvwc_mapping lvwc_holder_mapping(const struct lvwc_state *state);
/* The cachevol's device, under the name that it has while attached. */
struct lvwc_mapping lvwc_cachevol_mapping(const struct lvwc_state *state,
					  const struct lvwc_cachevol *cachevol);
/* What the metadata of a cached volume gives, with these settings. */
int lvwc_stack_as_stored(struct lvwc_job *job, const struct lvwc_settings *settings,
			 struct lvwc_stack *out);
int lvwc_stack_as_running(struct lvwc_job *job, struct lvwc_stack *out);
/* The whole table line. A device that is not there goes by its path. */
void lvwc_stack_describe(struct lvwc_job *job, const struct lvwc_stack *stack, char *line,
			 size_t size);
/* Makes it the plan's table. */
void lvwc_stack_announce(struct lvwc_job *job, const struct lvwc_stack *stack);

struct lvwc_step *lvwc_add_load(struct lvwc_job *job, const struct lvwc_stack *stack);
struct lvwc_step *lvwc_add_switch(struct lvwc_job *job, const struct lvwc_mapping *holder,
				  const char *purpose);
struct lvwc_step *lvwc_add_erase(struct lvwc_job *job, struct lvwc_lv *cachevol, const char *name,
				 const struct lvwc_settings *settings);
void lvwc_add_unmap(struct lvwc_job *job, const struct lvwc_mapping *mapping);
/* The holder's live table goes to the origin device too, ready for the switch. */
int lvwc_plan_origin_from_holder(struct lvwc_job *job, const struct lvwc_stack *stack);
/* Once the metadata has no cache: gives the holder the origin's table in place of its device. */
void lvwc_plan_leave_origin_device(struct lvwc_job *job);
/* After the origin's table has moved between two devices: sub-LVs' names, and dmeventd. */
void lvwc_plan_follow_origin(struct lvwc_job *job, const char *from_uuid,
			     const struct lvwc_mapping *to, bool moving);
/* Has lvm register all of the volume with dmeventd, if it is set to. A failure is a warning. */
int lvwc_add_monitoring(struct lvwc_job *job);
/* Maps a hidden layer: a plain one from the metadata, any other through lvm. */
int lvwc_plan_map_layer(struct lvwc_job *job, struct lvwc_lv *lv,
			const struct lvwc_mapping *mapping);
/* Activates an inactive cached volume. */
int lvwc_plan_start(struct lvwc_job *job, const struct lvwc_stack *stack);
/* Gets a cached volume's metadata, and its table if it is active, to these settings. */
int lvwc_plan_converge(struct lvwc_job *job, const struct lvwc_settings *wanted, bool new_instance);

/* A commit's edit: stores step->stack.settings. */
int lvwc_edit_settings(struct lvwc_job *job, const struct lvwc_step *step);
