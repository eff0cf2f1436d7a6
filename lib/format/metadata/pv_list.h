/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Keeps lvm's last list of the PVs for the next report, for as long as lvm would trust its own
 * hints. A change never uses it.
 */
#pragma once

#include "core/context.h"

/* Stands for all that the list depends on. It is "" where none may be kept. */
struct lvwc_words lvwc_pv_list_stamp(struct lvwc_ctx *ctx);
/* Gives the list that was kept with this stamp, which the caller frees, or NULL. */
char *lvwc_pv_list_recall(const char *stamp);
/* The stamp must have been taken before lvm ran. A failure only costs the next report time. */
void lvwc_pv_list_keep(const char *stamp, const char *list);
