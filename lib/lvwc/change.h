/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Operations that change a cache. Each works out a plan from the state it finds and applies it,
 * so calling one again finishes an interrupted call, and a call with nothing to do writes nothing.
 *
 * A volume is "vg/lv", "/dev/vg/lv" or "/dev/mapper/vg-lv". `options` and `plan` may be NULL.
 * A plan is handed back on failure too, with the steps that were taken; free it either way.
 * -EMEDIUMTYPE means that the volume has another kind of cache, which lvm must manage.
 */
#ifndef LVWC_PUBLIC_CHANGE_H
#define LVWC_PUBLIC_CHANGE_H

#include <lvwc/context.h>

struct lvwc_plan;

/* Zero what you do not need. Lists end with NULL. */
struct lvwc_change_options {
	size_t struct_size; /* sizeof(struct lvwc_change_options) */

	bool test;                  /* make the plan, and change nothing */
	bool force;                 /* override a refusal; never discards readable data */
	bool discard_cached_writes; /* allow cached data to be thrown away */
	bool remove_cachevol;       /* detach: remove the cachevol afterwards */
	bool keep_cachevol;         /* replace: keep the old cachevol, as naming a new one does */
	bool ignore_skip;           /* activate: ignore the activation skip flag */
	uint64_t timeout_ms;        /* longest wait for writeback; 0 for no limit */
	uint64_t max_pause_ms;      /* longest estimated suspend; 0 for no limit */

	const char *preset;
	const char *const *settings;  /* as for --cachesettings; "" clears all stored ones */
	const char *metadata_profile; /* attach, create: its settings apply when none is given */

	const char *cachevol;            /* "lv" or "vg/lv" */
	const char *const *cachedevices; /* or make one on these PVs, blank devices or @tags */
	uint64_t cachesize;              /* in bytes; 0 takes the devices whole */
	unsigned cachestripes;           /* stripe it over this many of them; 0 or 1 for linear */
	const char *alloc;               /* LVM's allocation policy for it */

	const char *const *lvcreate_args; /* create: lvcreate's options and PVs for the origin */

	bool sorted; /* detach, replace: write back in the origin's order; see lvwritecache(7) */
	bool interactive; /* a person answers questions, so offer choices, where no is no failure */
	bool partition;   /* cut a partition of `cachesize` from each device in `cachedevices` */
	char reserved[sizeof(void *) - 3];

	/*
	 * The copies of the cache, each on a device of its own: one more than --cachemirrors. With
	 * 0, a new cache has one, and a replace keeps their number.
	 */
	size_t cachelegs;
	const char *leaving; /* replace: the leg of a mirrored cache on this device is to move */
};

#define LVWC_CHANGE(name)                                                                          \
	LVWC_EXPORT int name(struct lvwc_ctx *ctx, const char *volume,                             \
			     const struct lvwc_change_options *options, struct lvwc_plan **plan)

LVWC_CHANGE(lvwc_attach);
/* Makes the volume and attaches a cache. `volume` may be just a VG: the name is then lvolN. */
LVWC_CHANGE(lvwc_create);
LVWC_CHANGE(lvwc_tune);
LVWC_CHANGE(lvwc_detach);
LVWC_CHANGE(lvwc_replace);
/* Replaces the cache of a volume that has one, and otherwise attaches one. */
LVWC_CHANGE(lvwc_attach_or_replace);
LVWC_CHANGE(lvwc_activate);
LVWC_CHANGE(lvwc_deactivate);
LVWC_CHANGE(lvwc_refresh);
/* Stops a running cache that this kernel would get wrong, and changes no metadata. */
LVWC_CHANGE(lvwc_guard);
/* Writes back all that was acknowledged before the call. Asks the kernel alone. */
LVWC_CHANGE(lvwc_flush);
/* Writes an inactive volume's dirty blocks to its origin without the kernel target. */
LVWC_CHANGE(lvwc_rescue);

#undef LVWC_CHANGE

typedef int (*lvwc_change_fn)(struct lvwc_ctx *ctx, const char *volume,
			      const struct lvwc_change_options *options, struct lvwc_plan **plan);
/* The plan may be NULL, and lasts until this returns. After a failure, the context has the error.
 */
typedef void (*lvwc_report_fn)(void *data, struct lvwc_plan *plan, int result);

/*
 * Makes one change to each volume in turn, and reports each. A failure does not stop the others.
 * After an interrupt, the rest are reported as not begun. Gives -EINTR, or the first failure, or 0.
 */
LVWC_EXPORT int lvwc_change_many(struct lvwc_ctx *ctx, const char *const *volumes,
				 lvwc_change_fn change, const struct lvwc_change_options *options,
				 lvwc_report_fn report, void *data);

/*
 * Moves every cache from one device to another, and takes the old device's PVs out of their VGs.
 * Nothing is changed unless all the moves pass a dry run. They are then made and reported in the
 * same way, followed by the old device's plan with 0. Of the options, those that name a cache are
 * not used.
 */
LVWC_EXPORT int lvwc_evacuate(struct lvwc_ctx *ctx, const char *old_device, const char *new_device,
			      const struct lvwc_change_options *options, lvwc_report_fn report,
			      void *data);

/*
 * Deletes one of lvwc's partitions that no cache uses, or all such of a whole device. With
 * `discard_cached_writes`, also those of a volume that could still return.
 */
LVWC_EXPORT int lvwc_release(struct lvwc_ctx *ctx, const char *device,
			     const struct lvwc_change_options *options, struct lvwc_plan **plan);

/* Rescues a cache that LVM did not make. Both are devices or files that nothing is using. */
LVWC_EXPORT int lvwc_rescue_devices(struct lvwc_ctx *ctx, const char *cache, uint64_t start_sector,
				    const char *origin, const struct lvwc_change_options *options,
				    struct lvwc_plan **plan);

/* The kernel table line that the metadata gives, active or not. The caller frees it. */
LVWC_EXPORT int lvwc_table(struct lvwc_ctx *ctx, const char *volume, char **line);

/* Whether anything changed or, for a test, would. */
LVWC_EXPORT bool lvwc_plan_changed(const struct lvwc_plan *plan);
/* Whether it was only a test, which global/test in lvm.conf makes of every change. */
LVWC_EXPORT bool lvwc_plan_is_test(const struct lvwc_plan *plan);
/* The kind of its failure, as a word that lvwc(8) lists. NULL after a success. */
LVWC_EXPORT const char *lvwc_plan_failure(const struct lvwc_plan *plan);
/* The risks that `force` accepted or would have to, as such words. NULL after the last. */
LVWC_EXPORT const char *lvwc_plan_risk(const struct lvwc_plan *plan, size_t index);
/* What it asked, or in a test would ask, as bits of enum lvwc_question. */
LVWC_EXPORT unsigned lvwc_plan_question_kinds(const struct lvwc_plan *plan);
/* One sentence on the outcome, or NULL after a failure. */
LVWC_EXPORT const char *lvwc_plan_summary(const struct lvwc_plan *plan);
/* The writecache table line that the plan leads to, or NULL. */
LVWC_EXPORT const char *lvwc_plan_table(const struct lvwc_plan *plan);
/* After a detach, the command that attaches the cache again with its settings; else NULL. */
LVWC_EXPORT const char *lvwc_plan_reattach_command(const struct lvwc_plan *plan);
/* Words for each thing that is erased, such as "all data on vg/fast". NULL past the last. */
LVWC_EXPORT const char *lvwc_plan_erasure(const struct lvwc_plan *plan, size_t index);

enum lvwc_estimate {
	LVWC_ESTIMATE_DURATION, /* of the whole operation */
	LVWC_ESTIMATE_PAUSE,    /* the longest time that it holds the volume's I/O */
};

/* In milliseconds. Only a test has these; -1 when unknown. */
LVWC_EXPORT int64_t lvwc_plan_estimate(const struct lvwc_plan *plan, enum lvwc_estimate which);

LVWC_EXPORT size_t lvwc_plan_step_count(const struct lvwc_plan *plan);
/* A stable word such as "commit", and a sentence for people. NULL past the last step. */
LVWC_EXPORT const char *lvwc_plan_step_action(const struct lvwc_plan *plan, size_t index);
LVWC_EXPORT const char *lvwc_plan_step_text(const struct lvwc_plan *plan, size_t index);
/*
 * {"volume", "changed", "test", "summary", "erases": [], "estimated_ms", "estimated_pause_ms",
 * "reattach_command", "table", "steps": [{"action", "text"}], "before", "after"}. The last two are
 * {"cached", "active"} and, when cached, {"cachevol", "cache_size", "cache_devices",
 * "cache_mirrors", "mode", "block_size", "settings": {}}. The plan owns the text.
 */
LVWC_EXPORT const char *lvwc_plan_json(struct lvwc_plan *plan);
LVWC_EXPORT void lvwc_plan_free(struct lvwc_plan *plan);

#endif
