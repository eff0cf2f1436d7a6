/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What --cachesettings and --preset take. See lvwritecache(7). */
#ifndef LVWC_PUBLIC_SETTINGS_H
#define LVWC_PUBLIC_SETTINGS_H

#include <lvwc/context.h>

/* The settings by index, block_size among them. Past the last one: NULL, or an empty text. */
LVWC_EXPORT const char *lvwc_setting_name(size_t index);
LVWC_EXPORT const char *lvwc_setting_help(size_t index);
LVWC_EXPORT struct lvwc_text lvwc_setting_range(size_t index); /* such as "0 to 100%" */

/*
 * Checks the form and range of each setting in a NULL-terminated list of texts, and gives them in
 * one spelling, such as "high_watermark=10 max_age=30000 cleaner=default". The caller frees it.
 */
LVWC_EXPORT int lvwc_settings_normalize(struct lvwc_ctx *ctx, const char *const *texts, char **out);

/* Later versions may add members at the end. */
struct lvwc_preset {
	const char *name;
	const char *path;
	const char *summary;  /* the comment on its first line, or "" */
	const char *settings; /* as lvwc_settings_normalize() gives them */
};

/*
 * Visits the presets in order of name until a visit gives other than 0, and gives that. One that
 * cannot be read gets a warning instead. What a visit is shown lasts until it returns.
 */
LVWC_EXPORT int lvwc_presets_walk(struct lvwc_ctx *ctx,
				  int (*visit)(const struct lvwc_preset *preset, void *data),
				  void *data);

#endif
