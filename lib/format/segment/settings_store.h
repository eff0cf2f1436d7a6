/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings in the writecache segment of the metadata. */
#pragma once

#include "format/metadata/vg.h"
#include "format/segment/settings.h"

/* The LV must be a cached one. An export replaces all the settings in its segment. */
int lvwc_settings_import(const struct lvwc_lv *lv, struct lvwc_settings *out);
int lvwc_settings_export(struct lvwc_lv *lv, const struct lvwc_settings *settings,
			 bool has_newer_keys);

/* Tells `sink` when the installed LVM would make another table of these, once stored. */
void lvwc_settings_warn_portability(const char *volume, const struct lvwc_settings *settings,
				    bool has_newer_keys, lvwc_log_fn sink, void *data);
