/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A set of settings: changing, comparing, describing and checking it. */
#pragma once

#include "core/context.h"
#include "format/segment/settings_table.h"

struct lvwc_target_version {
	uint32_t major, minor, patch;
};

#define LVWC_SETTINGS_TEXT_SIZE 512 /* holds any description of settings */

struct lvwc_settings {
	uint32_t block_size;                /* bytes; 0 until it is chosen */
	bool auto_block_size;               /* "auto" was asked for; it is never stored */
	bool given[LVWC_SETTING_COUNT];     /* a flag that is given is on, with the value 1 */
	uint64_t value[LVWC_SETTING_COUNT]; /* 0 unless given */
	/* A pair that stock LVM stored for the kernel and that we do not know; "" for none. */
	char other_key[64];
	char other_value[64];
};

/* What a command asks for, to be merged into what is stored. */
struct lvwc_settings_change {
	bool clear_all; /* It applies first, and keeps block_size and start_sector. */
	bool unset[LVWC_SETTING_COUNT];
	struct lvwc_settings set;
};

const char *lvwc_mode_name(enum lvwc_mode mode); /* "pmem", "ssd" or NULL */
/* A flag set to 0 is unset. Setting fua or nofua unsets the other. */
void lvwc_setting_set(struct lvwc_settings *settings, enum lvwc_setting_id id, uint64_t value);
void lvwc_setting_unset(struct lvwc_settings *settings, enum lvwc_setting_id id);
/* What the kernel uses, default included. False when there is none, as for max_age unset. */
bool lvwc_setting_effective(const struct lvwc_settings *settings, enum lvwc_setting_id id,
			    enum lvwc_mode mode, uint64_t *value);
/* Whether writeback_jobs is absent, or such that no write error can hang the kernel on it. */
bool lvwc_settings_job_limit_is_safe(const struct lvwc_settings *settings, enum lvwc_mode mode);
/* A safe writeback_jobs to keep the origin's queue short; 0 if none is, or the present one does. */
uint64_t lvwc_settings_short_queue_jobs(const struct lvwc_settings *settings, enum lvwc_mode mode);
/* Whether they are the same to the kernel. */
bool lvwc_settings_equal(const struct lvwc_settings *a, const struct lvwc_settings *b);
/* "high_watermark=10 low_watermark=5", or "" when none is given. Without the block size. */
void lvwc_settings_describe(const struct lvwc_settings *settings, char *buffer, size_t size);
/* The option that gives a new cache these settings and this block size. */
struct lvwc_words lvwc_settings_as_option(const struct lvwc_settings *settings);

/* Like lvwc_settings_describe(), but each time has its unit. */
void lvwc_settings_describe_with_units(const struct lvwc_settings *settings, char *buffer,
				       size_t size);
/* "high_watermark from 50% (default) to 10%", for each that differs; or "". */
void lvwc_settings_describe_difference(const struct lvwc_settings *before,
				       const struct lvwc_settings *after, enum lvwc_mode mode,
				       char *buffer, size_t size);
/* Like lvwc_settings_describe(), with "key=default" for what is unset, and the block size. */
void lvwc_settings_change_describe(const struct lvwc_settings_change *change, char *buffer,
				   size_t size);
void lvwc_settings_apply(struct lvwc_settings *settings, const struct lvwc_settings_change *change);
/* Checks the merged result. An unknown mode and a NULL version are not held against it. */
int lvwc_settings_validate(struct lvwc_ctx *ctx, const char *volume,
			   const struct lvwc_settings *settings, enum lvwc_mode mode,
			   const struct lvwc_target_version *version);
/* Whether any of them has a metadata key that only LVM 2.03.18 and later know. */
bool lvwc_settings_have_newer_keys(const struct lvwc_settings *settings);
