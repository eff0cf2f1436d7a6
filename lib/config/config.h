/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LVM's configuration: --config, the command profile, tag files, lvmlocal.conf and lvm.conf. */
#ifndef LVWC_CONFIG_CONFIG_H
#define LVWC_CONFIG_CONFIG_H

#include <libdevmapper.h>

#include "core/context.h"

/* Reads it once for each context. Until it has succeeded, the getters give their fallbacks. */
int lvwc_config_load(struct lvwc_ctx *ctx);

/* Paths look like "activation/udev_sync". The context owns what is returned. */
const struct dm_config_node *lvwc_config_node(struct lvwc_ctx *ctx, const char *path);
/* The same, but only from --config and the command profile, which outrank a metadata profile. */
const struct dm_config_node *lvwc_config_override(struct lvwc_ctx *ctx, const char *path);
const char *lvwc_config_string(struct lvwc_ctx *ctx, const char *path, const char *fallback);
int64_t lvwc_config_int(struct lvwc_ctx *ctx, const char *path, int64_t fallback);
bool lvwc_config_bool(struct lvwc_ctx *ctx, const char *path, bool fallback);

/* LVM_SYSTEM_DIR, or /etc/lvm. As in LVM, an empty one means that there is no such folder. */
const char *lvwc_config_system_dir(void);
/* The folder that `path` sets, or else `name` in the system folder. False when there is none. */
bool lvwc_config_folder(struct lvwc_ctx *ctx, const char *path, const char *name, char *buffer,
			size_t size);
/* With NULL: whether the host has any tag. */
bool lvwc_config_has_host_tag(struct lvwc_ctx *ctx, const char *tag);
/* Whether device-mapper may be used: by --driverloaded, or else by global/activation. */
bool lvwc_config_allows_driver(struct lvwc_ctx *ctx);

/* A file in LVM's syntax, within the size and nesting limits. dm_config_destroy() frees it. */
int lvwc_config_read_file(struct lvwc_ctx *ctx, const char *path, struct dm_config_tree **out);
/* The same for <config/profile_dir>/<name>.profile. */
int lvwc_config_read_profile(struct lvwc_ctx *ctx, const char *name, struct dm_config_tree **out);

#endif
