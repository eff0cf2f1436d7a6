/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that plans are made of. Each prefix of a plan leaves a state that stock LVM can use. */
#pragma once

#include "dm/mapping.h"
#include "format/gpt/standing.h"
#include "format/segment/cachevol.h"
#include "format/segment/settings.h"

enum lvwc_action {
#define ACTION(name, kind, word, apply, foresee, estimate, undo) LVWC_DO_##name,
#include "plan/actions.def"
	LVWC_ACTION_COUNT,
};

/* A guardian stands behind each step that recovers, loads or switches. */
enum lvwc_action_kind {
	LVWC_ACTION_PLAIN,
	LVWC_ACTION_RECOVERS, /* It ends what a kill or a returned device has left. */
	LVWC_ACTION_LOADS,
	LVWC_ACTION_SWITCHES, /* It makes a table of the volume live. */
	LVWC_ACTION_COMMITS,
};

/* What takes a step back, should the operation fail after it. */
enum lvwc_undo {
	LVWC_UNDO_NOTHING,
	LVWC_UNDO_REMOVE_PV,
	LVWC_UNDO_LEAVE_VG,
	LVWC_UNDO_RELEASE_PARTITION,
	LVWC_UNDO_REMOVE_VOLUME,
	LVWC_UNDO_REMOVE_CACHEVOL,
	LVWC_UNDO_UNMAP_CACHEVOL,
	LVWC_UNDO_REACTIVATE,
	LVWC_UNDO_RELOAD, /* The kernel returns to the stored settings. */
};

struct lvwc_action_type {
	const char *name;
	const char *word; /* the released one, as in JSON */
	enum lvwc_action_kind kind;
	enum lvwc_undo undo;
};

/* A writecache table, with the devices that it names and the one that has it. */
struct lvwc_cache_table {
	struct lvwc_mapping device;
	struct lvwc_mapping origin;
	struct lvwc_mapping cachevol;
	uint64_t sectors;
	enum lvwc_mode mode;
	struct lvwc_settings settings;
	bool is_guarded; /* A fault of the kernel makes it differ from the metadata. */
};

struct lvwc_step {
	enum lvwc_action action;
	enum lvwc_undo undo;
	char text[512];
	bool incidental; /* It is taken only to look, and does not count as a change. */
	bool may_fail;   /* A failure is only a warning. */
	bool deferred;   /* A later step resumes the device, or takes over that of a trial. */
	bool if_closed;  /* The rest must be planned again if the volume has been opened by now. */
	bool outlives_error;      /* If writeback fails, the next round has another way. */
	bool despite_missing_pvs; /* The commit counts once it has reached one PV. */
	bool sorted;              /* The drain begins with a sorted pass. */
	bool may_stop_caching;    /* The flush does, if room could run out in ssd mode. */
	bool discards_unreadable; /* The write back goes on without blocks that it cannot read. */
	bool offers_lv; /* The commit tags `lv` as a new cachevol, for the attach to find. */
	bool leaves_unfinished; /* The commit tags the volume, for lvcreate to go on with it. */
	bool is_interim;        /* The new cachevol only stands in during a resize. */
	bool starts_resize;     /* The commit tags the volume with the settings of `table`. */
	bool ends_resize;
	bool removes_lv; /* The commit tags `lv` for removal. */

	struct lvwc_mapping mapping;
	char source[LVWC_UUID_SIZE];
	struct lvwc_cache_table table;
	uint64_t most_dirty_blocks; /* With more, the cache must drain before it is left. */
	unsigned accepted_faults;   /* The commit records them. */
	struct lvwc_lv *lv;
	const char *name; /* of a new volume, or of the metadata profile of an attach */
	uint64_t extents; /* of a new volume; 0 if only lvm can tell */
	struct lvwc_cachevol cachevol;    /* the new one */
	unsigned stripes;                 /* that lvm is to give it */
	const struct lvwc_device *device; /* the one that joins or leaves the VG */
	struct lvwc_found_partition *partition;
	const struct lvwc_surveyed *surveyed;
	struct lvwc_label_mark label;
	size_t staying_pvs;
	const char *const *argv;
	size_t argc;
};

const struct lvwc_action_type *lvwc_action_type(enum lvwc_action action);
bool lvwc_action_commits(enum lvwc_action action);
bool lvwc_step_recovers(const struct lvwc_step *step);
