/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One operation on one volume. It goes in rounds: lock, take a snapshot, plan, apply. A step that
 * lets go of the lock ends its round, and the next round plans from whatever it then finds.
 */
#pragma once

#include "activate/udev.h"
#include "convert/plan.h"
#include "convert/step.h"
#include "core/log.h"
#include "metadata/names.h"

#define LVWC_MAX_STEPS 32
#define LVWC_MAX_REMARKS 32

/* Adds steps for the snapshot in job->state. Has no effect outside the job. */
typedef int (*lvwc_planner)(struct lvwc_job *job);

struct lvwc_operation {
	const char *name; /* for the metadata's description */
	lvwc_planner plan;
	int (*instead_of_rounds)(struct lvwc_job *job); /* for one that needs no metadata */
	bool reads_only;
	bool only_activates; /* or deactivates: read-only locking allows that */
	bool drains;         /* it may have activated the volume for that in an earlier run */
	bool may_lack_lv;    /* plans with a state that has only its VG */
};

struct lvwc_job {
	struct lvwc_ctx *ctx;
	const struct lvwc_operation *operation;
	struct lvwc_change_options options;
	struct lvwc_settings_change change;
	bool change_given;
	struct lvwc_volume_name name;
	char lv_id[LVWC_ID_SIZE]; /* once found: names can change while we wait */
	char volume[2 * LVWC_NAME_SIZE];
	struct lvwc_plan *plan;
	struct lvwc_udev udev;

	/* This round. */
	struct lvwc_state state;
	struct lvwc_step steps[LVWC_MAX_STEPS + 1]; /* the last takes any overflow */
	size_t step_count;
	bool preview;    /* the steps being added will be planned again before they run */
	bool incidental; /* the steps being added are */
	char mapped_uuid[LVWC_UUID_SIZE]; /* the device that was mapped last */
	bool renew_metadata;              /* some PV has an older copy */

	/* Earlier rounds. */
	char question[LVWC_MESSAGE_SIZE];   /* not put yet */
	uint32_t remarks[LVWC_MAX_REMARKS]; /* hashes of what was said and asked */
	size_t remark_count;
	bool warned_of_boot;
	bool warned_of_portability;
	bool undoing;
	bool tried;           /* a step was begun */
	bool stopped_caching; /* the volume is draining on our account */
	bool committed;
	bool stored_cleaner;
	bool ran_stock_activation;
	char activated_cachevol[LVWC_ID_SIZE];
	char erased_id[LVWC_ID_SIZE]; /* the LV whose superblock we zeroed last */
	bool activated_to_look;       /* we had lvm activate the volume */
	bool copy_ourselves;          /* the kernel failed to write the cache back */
	bool made_cachevol;
	bool made_origin;
	bool reactivate;              /* we deactivated the volume to give up its cache */
	char marked_id[LVWC_ID_SIZE]; /* the LV that we marked for removal */
	bool rescan;
	uint64_t deadline_ms;
	uint64_t settled_blocks; /* few enough to write back while suspended */
	uint64_t origin_rate;    /* bytes a second; 0 until measured */
	struct lvwc_joined {
		char path[256];
		dev_t number;
		bool was_blank;
		bool seen; /* in the VG, when taking it out again */
	} joined[16];
	size_t joined_count;
	struct lvwc_check *check;
};

int lvwc_job_new(struct lvwc_ctx *ctx, const struct lvwc_operation *operation, const char *volume,
		 const struct lvwc_change_options *options, struct lvwc_job **out);
void lvwc_job_release(struct lvwc_job **job);
int lvwc_job_run(struct lvwc_job *job);
/* All three, handing over the plan if `plan` is not NULL. */
int lvwc_job_perform(struct lvwc_ctx *ctx, const struct lvwc_operation *operation,
		     const char *volume, const struct lvwc_change_options *options,
		     struct lvwc_plan **plan);
/* Locks the VG and takes the snapshot. */
int lvwc_job_look(struct lvwc_job *job);

/* For planners. */
struct lvwc_step *lvwc_add_step(struct lvwc_job *job, enum lvwc_action action, const char *format,
				...) LVWC_PRINTF(3, 4);
struct lvwc_step *lvwc_last_step(struct lvwc_job *job);
/* The round ends with the step last added. */
void lvwc_end_round(struct lvwc_job *job);
/* Whether the round has ended, and nobody asked for a preview of the later ones. */
bool lvwc_rest_can_wait(const struct lvwc_job *job);
/* Runs lvm, unlocked, which ends the round. `args` ends with NULL and is copied. */
int lvwc_add_lvm(struct lvwc_job *job, const char *const *args);
/* Said once, however many rounds plan it. */
void lvwc_remark(struct lvwc_job *job, enum lvwc_log_level level, const char *format, ...)
	LVWC_PRINTF(3, 4);
/* Asked once, before the next step that changes anything. */
void lvwc_ask(struct lvwc_job *job, const char *format, ...) LVWC_PRINTF(2, 3);
/* What the job will have done; or `already` if it turns out to change nothing. */
void lvwc_summarise(struct lvwc_job *job, const char *already, const char *format, ...)
	LVWC_PRINTF(3, 4);
