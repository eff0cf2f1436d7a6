/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Cuts each of a series of metadata texts down to the LVs that have changed, those that they name,
 * and the caches and thin pools over those. The rest is only compared, which is far cheaper than
 * parsing it. It is not checked either, so an excerpt is for reports alone.
 */
#pragma once

#include <stdbool.h>

struct lvwc_excerpts;

/* Gives NULL when memory runs out. */
struct lvwc_excerpts *lvwc_excerpts_new(void);
void lvwc_excerpts_release(struct lvwc_excerpts **excerpts);

/* Gives a text that the caller frees, or NULL if the whole one has to be parsed. */
char *lvwc_excerpt(struct lvwc_excerpts *excerpts, const char *text);
/* Makes the last excerpt's version the one that later changes are told from. */
void lvwc_excerpts_settle(struct lvwc_excerpts *excerpts);
/* Whether the last text has this LV and its excerpt does not. */
bool lvwc_excerpt_leaves_out(const struct lvwc_excerpts *excerpts, const char *lv);
