/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Validating an inactive volume's cache, without the kernel target. */
#ifndef LVWC_PUBLIC_CHECK_H
#define LVWC_PUBLIC_CHECK_H

#include <lvwc/context.h>

struct lvwc_check;

enum lvwc_check_figure {
	LVWC_CHECK_BLOCK_SIZE,         /* in bytes */
	LVWC_CHECK_TOTAL_BLOCKS,       /* the sum of the next seven */
	LVWC_CHECK_DIRTY_BLOCKS,       /* the newest copy of an origin block */
	LVWC_CHECK_FREE_BLOCKS,        /* unused */
	LVWC_CHECK_SUPERSEDED_BLOCKS,  /* an older copy: normal after a crash */
	LVWC_CHECK_UNCOMMITTED_BLOCKS, /* never flushed: normal after a crash */
	LVWC_CHECK_DAMAGED_ENTRIES,    /* blocks whose entry cannot be right */
	LVWC_CHECK_UNREADABLE_ENTRIES, /* blocks whose entry cannot be read */
	LVWC_CHECK_CUT_OFF_BLOCKS,     /* past the end, and LVM's archive shows the shrink */
};

/* Writes nothing. Damage is no failure: it is in the result, which the caller frees. */
LVWC_EXPORT int lvwc_check(struct lvwc_ctx *ctx, const char *volume, struct lvwc_check **out);
/* Checks a cache that LVM did not make, on an unused device or file. `origin` may be NULL. */
LVWC_EXPORT int lvwc_check_devices(struct lvwc_ctx *ctx, const char *cache, uint64_t start_sector,
				   const char *origin, struct lvwc_check **out);
LVWC_EXPORT void lvwc_check_free(struct lvwc_check *check);

LVWC_EXPORT const char *lvwc_check_volume(const struct lvwc_check *check);
/* "sound", "fresh" (empty, and formatted at the next activation) or "damaged". */
LVWC_EXPORT const char *lvwc_check_state(const struct lvwc_check *check);
LVWC_EXPORT bool lvwc_check_is_damaged(const struct lvwc_check *check);
/* -1 when unknown, as all are behind a damaged superblock. */
LVWC_EXPORT int64_t lvwc_check_get(const struct lvwc_check *check, enum lvwc_check_figure figure);
/* A sentence on each piece of damage, up to a hundred; NULL past the last. */
LVWC_EXPORT const char *lvwc_check_problem(const struct lvwc_check *check, size_t index);
/*
 * {"volume", "state", "damaged", "block_size", "total_blocks", "dirty_blocks", "free_blocks",
 * "superseded_blocks", "uncommitted_blocks", "damaged_entries", "unreadable_entries",
 * "dirty_bytes", "problems": []}, with null for what is unknown, and "cut_off_blocks" if there are
 * any. The result owns the text.
 */
LVWC_EXPORT const char *lvwc_check_json(struct lvwc_check *check);

#endif
