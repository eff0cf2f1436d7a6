/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs stock lvs, and splits its output into cells that can be laid out again the same way. */
#pragma once

#include <json.h>

#include "report/lvs/request.h"

struct lvwc_stock_table {
	struct lvwc_field *fields; /* one for each cell of a row; none when there is no row */
	size_t field_count;
	struct dm_list rows;      /* of lvwc_row */
	struct json_object *json; /* what the rows of json_std point into, or NULL */
};

/* The lists are as for -o and -O. */
struct lvwc_stock_query {
	const char *fields;
	const char *keys;
	const char *selection; /* may be NULL */
};

/* `layout` has at most 12 further words. Any text is in the request's pool, after a failure too. */
int lvwc_stock_lvs_run(struct lvwc_lvs_request *request, const struct lvwc_stock_query *query,
		       const char *const *layout, char **text);
/* A failure may still leave rows. */
int lvwc_stock_table_read(struct lvwc_lvs_request *request, const struct lvwc_stock_query *query,
			  struct lvwc_stock_table *table);
/* Takes apart the output in place. The table lives in the pool and points into the text. */
int lvwc_stock_table_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, char *text,
			   struct lvwc_stock_table *table);
