/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One run of an operation on one volume: what the executor and its parts share. */
#pragma once

#include "dm/guardian.h"
#include "dm/udev.h"
#include "execute/result.h"
#include "format/cache/image.h"

/* What the dry runs for earlier volumes would have taken of the one cache device. */
struct lvwc_foreseen_use {
	struct lvwc_partition cut[LVWC_MAX_PARTITIONS];
	size_t cut_count;
	struct lvwc_device pv; /* without a partition; its path is the caller's */
	uint64_t extents;
};

/* An open cache and its origin, which may be NULL. */
struct lvwc_pair {
	struct lvwc_image image;
	struct lvwc_volume *origin;
};

struct lvwc_job;

struct lvwc_operation {
	const char *name; /* for the metadata's description, and for messages */
	lvwc_planner plan;
	bool reads_only;
	bool kernel_only;    /* It takes no lock, and its snapshot has no metadata. */
	bool unverified;     /* It only shows what the metadata says, whatever the kernel runs. */
	bool only_activates; /* Read-only locking allows it. */
	bool commits;        /* It will, so the archive must work before its first step. */
	bool new_cache;
	bool new_volume;
	bool drains;  /* An earlier run may have activated the volume for that. */
	bool empties; /* If the cache takes no writes either, a proof of that is stored after. */
	struct lvwc_check **check;          /* where its result goes */
	struct lvwc_files *files;           /* the list that it fills in */
	struct lvwc_foreseen_use *foreseen; /* for a dry run that is one of a series */

	/* An operation on a device looks by itself, and takes no lock. `subject` is for that look.
	 */
	int (*look)(struct lvwc_job *job);
	void *subject;
	const struct lvwc_pair *pair; /* what a rescue without metadata writes back and erases */
	lvwc_change_fn detach;        /* what a release discards a cache with */
	lvwc_change_fn rehearse;      /* the operation itself, for a dry run within a real one */
	lvwc_change_fn refresh;       /* what a flush tries a reload with */
};

struct lvwc_job {
	struct lvwc_ctx *ctx;
	const struct lvwc_operation *operation;
	struct lvwc_request request;
	struct lvwc_snapshot snapshot;
	struct lvwc_journal journal;
	struct lvwc_round round;

	char lv_id[LVWC_ID_SIZE]; /* Names can change while we wait, so later rounds go by this. */
	struct lvwc_udev udev;
	int passes_excluded; /* a descriptor that is held along with the VG's lock */
	struct lvwc_guardian guardian;
	uint64_t deadline_ms;
	uint64_t look_ms;      /* how long the last look took; a dry run has only one */
	bool estimates;        /* It is a dry run whose caller takes the plan. */
	bool pvs_have_changed; /* The next look must scan for them again. */
	struct {
		char path[LVWC_NODE_SIZE]; /* or "" */
		bool lvm_sees_it;
	} changed_partition; /* The next look must read it again, and need read no other. */
	bool undoing;
	bool must_cache_again; /* A flush has stopped the caching. */

	struct dm_hash_table *said;
	char question[LVWC_MESSAGE_SIZE]; /* not put yet */
	struct lvwc_plan *result;
};

/* Waits for udev, and lets go of the VG's lock. The snapshot can still be read. */
void lvwc_job_unlock(struct lvwc_job *job);
/* When --timeout runs out, counted from the first call; 0 for never. */
uint64_t lvwc_job_deadline(struct lvwc_job *job);

/* Opens a linear or striped LV through its PVs, and any other through its device. */
int lvwc_job_open_lv(struct lvwc_job *job, const struct lvwc_lv *lv, bool writable,
		     struct lvwc_volume **out);
int lvwc_job_open_device(struct lvwc_job *job, const struct lvwc_dm_device *device, bool writable,
			 struct lvwc_volume **out);
/* A cache of the volume that starts where these settings say, and is not open yet. */
struct lvwc_image lvwc_job_image(const struct lvwc_job *job, const struct lvwc_settings *settings);
/* Opens the cachevol of the metadata for reading. */
int lvwc_job_open_cache(struct lvwc_job *job, struct lvwc_image *image);
void lvwc_image_release(struct lvwc_image *image);
void lvwc_pair_release(struct lvwc_pair *pair);
