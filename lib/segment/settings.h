/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The writecache's settings: one table behind parsing, metadata, the table line and reports. */
#ifndef LVWC_SEGMENT_SETTINGS_H
#define LVWC_SEGMENT_SETTINGS_H

#include "core/context.h"

struct lvwc_lv;

/* In the order in which the kernel prints them. */
enum lvwc_setting_id {
	LVWC_SETTING_START_SECTOR,
	LVWC_SETTING_HIGH_WATERMARK,
	LVWC_SETTING_LOW_WATERMARK,
	LVWC_SETTING_WRITEBACK_JOBS,
	LVWC_SETTING_AUTOCOMMIT_BLOCKS,
	LVWC_SETTING_AUTOCOMMIT_TIME,
	LVWC_SETTING_MAX_AGE,
	LVWC_SETTING_CLEANER,
	LVWC_SETTING_FUA,
	LVWC_SETTING_NOFUA,
	LVWC_SETTING_METADATA_ONLY,
	LVWC_SETTING_PAUSE_WRITEBACK,
	LVWC_SETTING_COUNT,
};

enum lvwc_mode { LVWC_MODE_UNKNOWN, LVWC_MODE_PMEM, LVWC_MODE_SSD };

struct lvwc_target_version {
	uint32_t major, minor, patch;
};

struct lvwc_settings {
	uint32_t block_size; /* bytes; 0 until it is chosen */
	bool given[LVWC_SETTING_COUNT]; /* a flag that is given is on, with the value 1 */
	uint64_t value[LVWC_SETTING_COUNT]; /* 0 unless given */
	/* A pair that stock LVM stored for the kernel and that we do not know; "" for none. */
	char other_key[64];
	char other_value[64];
};

/* What a command asks for, to be merged into what is stored. */
struct lvwc_settings_change {
	bool clear_all; /* first; keeps block_size and start_sector, which shape the cache */
	bool unset[LVWC_SETTING_COUNT];
	struct lvwc_settings set;
};

const char *lvwc_mode_name(enum lvwc_mode mode); /* "pmem", "ssd" or NULL */
const char *lvwc_setting_key(enum lvwc_setting_id id);
bool lvwc_setting_is_flag(enum lvwc_setting_id id);
void lvwc_setting_set(struct lvwc_settings *settings, enum lvwc_setting_id id, uint64_t value);
void lvwc_setting_unset(struct lvwc_settings *settings, enum lvwc_setting_id id);
/* What the kernel uses, default included. False when there is none, as for max_age unset. */
bool lvwc_setting_effective(const struct lvwc_settings *settings, enum lvwc_setting_id id,
			    enum lvwc_mode mode, uint64_t *value);
bool lvwc_settings_equal(const struct lvwc_settings *a, const struct lvwc_settings *b);
/* "high_watermark=10 low_watermark=5", or "" when none is given. Without the block size. */
void lvwc_settings_describe(const struct lvwc_settings *settings, char *buffer, size_t size);

/* The preset, then each text in turn. Either may be NULL. An empty text sets clear_all. */
int lvwc_settings_change_parse(struct lvwc_ctx *ctx, const char *preset, const char *const *texts,
			       struct lvwc_settings_change *out);
/* allocation/cache_settings/writecache, with the metadata profile (or NULL) in its place. */
int lvwc_settings_change_from_config(struct lvwc_ctx *ctx, const char *profile,
				     struct lvwc_settings_change *out);
void lvwc_settings_apply(struct lvwc_settings *settings, const struct lvwc_settings_change *change);
/* Checks the merged result. An unknown mode and a NULL version are not held against it. */
int lvwc_settings_validate(struct lvwc_ctx *ctx, const char *volume,
			   const struct lvwc_settings *settings, enum lvwc_mode mode,
			   const struct lvwc_target_version *version);
/* Warns when stock LVM 2.03.16 would make another table of these, once stored. */
void lvwc_settings_warn_portability(struct lvwc_ctx *ctx, const char *volume,
				    const struct lvwc_settings *settings);

/* From and to the writecache segment of a cached LV. Export replaces all the settings there. */
int lvwc_settings_import(const struct lvwc_lv *lv, struct lvwc_settings *out);
int lvwc_settings_export(struct lvwc_lv *lv, const struct lvwc_settings *settings);

#endif
