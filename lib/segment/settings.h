/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The writecache's settings: one table behind parsing, metadata, the table line and reports. */
#ifndef LVWC_SEGMENT_SETTINGS_H
#define LVWC_SEGMENT_SETTINGS_H

#include "core/context.h"

struct dm_config_node;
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

enum lvwc_mode {
	LVWC_MODE_UNKNOWN,
	LVWC_MODE_PMEM,
	LVWC_MODE_SSD
};

struct lvwc_target_version {
	uint32_t major, minor, patch;
};

enum lvwc_setting_kind {
	LVWC_KIND_FLAG,
	LVWC_KIND_NUMBER,
	LVWC_KIND_PERCENT,
	LVWC_KIND_MILLISECONDS,
};

/* Which stock LVM has a metadata key of its own for a setting. */
enum lvwc_setting_storage {
	LVWC_KEY_IN_EVERY_LVM,
	LVWC_KEY_SINCE_2_03_18,
	LVWC_KEY_IN_NO_LVM,
};

struct lvwc_setting_desc {
	const char *key;
	const char *help;
	uint64_t max;
	uint64_t pmem_default; /* 0: none, or one that depends on the machine */
	uint64_t ssd_default;
	enum lvwc_setting_kind kind;
	enum lvwc_mode only_in; /* unknown: in either mode */
	uint32_t since_minor;   /* of target version 1 */
	enum lvwc_setting_storage storage;
};

extern const struct lvwc_setting_desc lvwc_setting_table[LVWC_SETTING_COUNT];

#define LVWC_BLOCK_SIZE_KEY "block_size"
#define LVWC_SETTINGS_TEXT_SIZE 512 /* holds any description of settings */

struct lvwc_settings {
	uint32_t block_size;                /* bytes; 0 until it is chosen */
	bool given[LVWC_SETTING_COUNT];     /* a flag that is given is on, with the value 1 */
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
/* Ignores case, as the kernel does. LVWC_SETTING_COUNT when there is no such setting. */
enum lvwc_setting_id lvwc_setting_find(const char *key);
bool lvwc_setting_is_flag(enum lvwc_setting_id id);
/* A flag set to 0 is unset. Setting fua or nofua unsets the other. */
void lvwc_setting_set(struct lvwc_settings *settings, enum lvwc_setting_id id, uint64_t value);
void lvwc_setting_unset(struct lvwc_settings *settings, enum lvwc_setting_id id);
/* What the kernel makes of a given value: stock stores 64 bits, of which it mostly reads 32. */
uint64_t lvwc_setting_as_loaded(const struct lvwc_settings *settings, enum lvwc_setting_id id);
/* What the kernel uses, default included. False when there is none, as for max_age unset. */
bool lvwc_setting_effective(const struct lvwc_settings *settings, enum lvwc_setting_id id,
			    enum lvwc_mode mode, uint64_t *value);
/* The writeback_jobs that would keep the origin's queue short; 0 if the present limit does. */
uint64_t lvwc_settings_short_queue_jobs(const struct lvwc_settings *settings);
/* Whether they are the same to the kernel. */
bool lvwc_settings_equal(const struct lvwc_settings *a, const struct lvwc_settings *b);
/* "high_watermark=10 low_watermark=5", or "" when none is given. Without the block size. */
void lvwc_settings_describe(const struct lvwc_settings *settings, char *buffer, size_t size);

/* The preset, then each text in turn. Either may be NULL. An empty text sets clear_all. */
int lvwc_settings_change_parse(struct lvwc_ctx *ctx, const char *preset, const char *const *texts,
			       struct lvwc_settings_change *out);
/* The same for one section of a configuration tree, added to `change`. `source` is for errors. */
int lvwc_settings_change_add_section(struct lvwc_ctx *ctx, const char *source,
				     const struct dm_config_node *section,
				     struct lvwc_settings_change *change);
int lvwc_settings_change_add_preset(struct lvwc_ctx *ctx, const char *name,
				    struct lvwc_settings_change *change);
/* Like lvwc_settings_describe(), with "key=default" for what is unset, and the block size. */
void lvwc_settings_change_describe(const struct lvwc_settings_change *change, char *buffer,
				   size_t size);
/* allocation/cache_settings/writecache, with the metadata profile (or NULL) in its place. */
int lvwc_settings_change_from_config(struct lvwc_ctx *ctx, const char *profile,
				     struct lvwc_settings_change *out);
void lvwc_settings_apply(struct lvwc_settings *settings, const struct lvwc_settings_change *change);
/* Checks the merged result. An unknown mode and a NULL version are not held against it. */
int lvwc_settings_validate(struct lvwc_ctx *ctx, const char *volume,
			   const struct lvwc_settings *settings, enum lvwc_mode mode,
			   const struct lvwc_target_version *version);
/* Warns when the installed LVM would make another table of these, once stored. */
void lvwc_settings_warn_portability(struct lvwc_ctx *ctx, const char *volume,
				    const struct lvwc_settings *settings);
/* For an attach: warns that stock LVM can be made to forget a start sector. */
void lvwc_settings_warn_start_sector(struct lvwc_ctx *ctx, const char *volume,
				     const struct lvwc_settings *settings);

/* From and to the writecache segment of a cached LV. Export replaces all the settings there. */
int lvwc_settings_import(const struct lvwc_lv *lv, struct lvwc_settings *out);
int lvwc_settings_export(struct lvwc_lv *lv, const struct lvwc_settings *settings);

#endif
