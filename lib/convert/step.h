/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that plans are made of. Each prefix of a plan leaves a state that stock LVM can use. */
#pragma once

#include "activate/mapping.h"
#include "segment/settings.h"

/* What a step gives when the snapshot no longer holds, and the rest must be planned anew. */
#define LVWC_LOOK_AGAIN 1

enum lvwc_action {
	LVWC_DO_RECOVER,    /* get `mapping` running; `source` is its origin */
	LVWC_DO_CLEAR,      /* drop the table loaded into `mapping` */
	LVWC_DO_MAP,        /* `mapping` from the metadata of `lv` */
	LVWC_DO_MAP_COPY,   /* `mapping` from the live table of `source` */
	LVWC_DO_ADOPT,      /* the same, and `source` goes */
	LVWC_DO_UNMAP,      /* `mapping` and what it alone holds */
	LVWC_DO_TRY_LOAD,   /* `stack`'s table, into a device that never runs it */
	LVWC_DO_LOAD,       /* `stack`'s table, into its holder */
	LVWC_DO_LOAD_PLAIN, /* the live table of `source`, into `mapping` */
	LVWC_DO_SWITCH,     /* `mapping` to its loaded table */
	LVWC_DO_START,      /* `mapping`, which has no live table yet */
	LVWC_DO_RENAME,     /* the devices beneath the volume, after the metadata */
	LVWC_DO_MONITOR,    /* `mapping` in place of `source` */
	LVWC_DO_STOP_CACHING,
	LVWC_DO_DRAIN,
	LVWC_DO_WAIT,  /* until a suspend cannot meet a flush pass or failing writeback */
	LVWC_DO_WIPE,  /* the signatures on `lv` */
	LVWC_DO_ERASE, /* the cache superblock on `lv` */
	LVWC_DO_WRITE_BACK,
	LVWC_DO_CHECK,
	LVWC_DO_COMMIT, /* `edit` */
	LVWC_DO_LVM,    /* `argv` */
};

/* A cached volume's devices and table, as they are to be. */
struct lvwc_stack {
	struct lvwc_mapping holder;
	struct lvwc_mapping origin;
	struct lvwc_mapping cachevol;
	uint64_t sectors;
	enum lvwc_mode mode;
	struct lvwc_settings settings;
};

struct lvwc_job;

struct lvwc_step {
	enum lvwc_action action;
	char text[512];
	bool incidental;  /* taken only to look, and undone: no change */
	bool look_again;  /* plan anew afterwards; later steps are only a preview */
	bool may_fail;    /* a failure is a warning */
	bool deferred;    /* map: only load, for the switch. Trial: a later step takes the device */
	bool through;     /* load plain: onto the device `source`, not a copy of its table */
	bool discard;     /* write back: go on despite lost blocks */
	bool need_closed; /* the sector size will grow, so plan anew if the volume was opened */

	struct lvwc_mapping mapping;
	char source[LVWC_UUID_SIZE];
	struct lvwc_stack stack;
	struct lvwc_lv *lv;
	int (*edit)(struct lvwc_job *job, const struct lvwc_step *step); /* NULL: as it is */
	const char *const *argv;
	bool *succeeded; /* set once the step has */
};

/* The word for an action in JSON. */
const char *lvwc_action_name(enum lvwc_action action);
/* 0, LVWC_LOOK_AGAIN or a negative errno. */
int lvwc_step_apply(struct lvwc_job *job, const struct lvwc_step *step);

/* The actions on devices. */
int lvwc_do_recover(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_clear(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_map(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_unmap(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_try_load(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_load(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_load_plain(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_switch(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_start(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_rename(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_monitor(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_stop_caching(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_drain(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_do_wait(struct lvwc_job *job, const struct lvwc_step *step);

/* Whether a device beneath the volume still has a name that the metadata has changed. */
bool lvwc_has_misnamed_devices(struct lvwc_job *job);
