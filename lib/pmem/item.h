/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of the list of persistent memory. */
#pragma once

#include <libdevmapper.h>

#include "core/context.h"

struct lvwc_pmem_item {
	struct lvwc_pmem facts;
	bool is_region;
	struct lvwc_pmem_item *next;
};

struct lvwc_pmem_list {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct lvwc_pmem_item *first;
	bool may_read;      /* the devices themselves */
	bool out_of_memory; /* something is missing from the list */
	struct json_object *json;
};

/* These note a lack of memory in the list; the first two then give NULL. */
void *lvwc_pmem_alloc(struct lvwc_pmem_list *list, size_t size);
const char *lvwc_pmem_text(struct lvwc_pmem_list *list, const char *format, ...) LVWC_PRINTF(2, 3);
/* A copy of `pointers`, which ends with NULL or is NULL, with `pointer` added unless it is NULL. */
const void *lvwc_pmem_extend(struct lvwc_pmem_list *list, const void *pointers,
			     const void *pointer);
