/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The versions of the installed lvm and of libdevmapper. */
#pragma once

#include "core/context.h"

/* Runs lvm, so no lock may be held. The context keeps the version: "2.03.16", or "" if unknown. */
int lvwc_stock_ask_version(struct lvwc_ctx *ctx);
/* Whether that version has keys for pause_writeback and metadata_only. */
bool lvwc_stock_has_newer_keys(const struct lvwc_ctx *ctx);

/* The library that runs may be another than the one that lvwc was built with. */
bool lvwc_devmapper_is_at_least(const char *version);
