/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings from files: presets, metadata profiles and lvm.conf, which share one syntax. */
#pragma once

#include "segment/settings.h"

/* The preset, then each text in turn. Either may be NULL. An empty text sets clear_all. */
int lvwc_settings_change_parse(struct lvwc_ctx *ctx, const char *preset, const char *const *texts,
			       struct lvwc_settings_change *out);
int lvwc_settings_change_add_preset(struct lvwc_ctx *ctx, const char *name,
				    struct lvwc_settings_change *change);
/* allocation/cache_settings/writecache, with the metadata profile (or NULL) in its place. */
int lvwc_settings_change_from_config(struct lvwc_ctx *ctx, const char *profile,
				     struct lvwc_settings_change *out);
