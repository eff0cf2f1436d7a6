/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads LVM's configuration files and profiles. */
#pragma once

#include <libdevmapper.h>

#include "core/context.h"

/* A file in LVM's syntax, within the size and nesting limits. dm_config_destroy() frees it. */
int lvwc_config_read_file(struct lvwc_ctx *ctx, const char *path, struct dm_config_tree **out);

/* Reads <config/profile_dir>/<name>.profile as lvwc_config_read_file() does. */
int lvwc_config_read_profile(struct lvwc_ctx *ctx, const char *name, struct dm_config_tree **out);

/* Reads it once for each context. Until it has succeeded, the getters give their fallbacks. */
int lvwc_config_load(struct lvwc_ctx *ctx);
