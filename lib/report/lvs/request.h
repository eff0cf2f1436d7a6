/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns an lvs command line and LVM's configuration into lists of fields and a layout. */
#pragma once

#include "report/cache_fields.h"

#define LVWC_REPORT_MAX_FIELDS 1024

/* A field that was asked for. */
struct lvwc_term {
	const char *name;
	const struct lvwc_field *field; /* NULL when only stock lvs knows it */
	bool descending;
};

struct lvwc_terms {
	size_t count;
	struct lvwc_term items[LVWC_REPORT_MAX_FIELDS];
};

struct lvwc_layout {
	uint32_t flags; /* DM_REPORT_OUTPUT_* */
	const char *separator;
	const char *list_separator;
	const char *line_prefix;
	const char *json_name; /* of the list of rows; NULL for columns */
	bool typed;            /* json_std, which has numbers and lists */
	bool full_headings;
	bool compact_all;
	char unit_type;
	uint64_t unit_factor;
	bool si_units;
	bool suffix;
};

struct lvwc_lvs_request {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct lvwc_report_options options;
	bool on_images;
	bool caches_only; /* the default list of caches, which stock lvs lacks */
	bool wants_help;
	const char *selection; /* NULL for all rows */
	struct lvwc_terms columns;
	struct lvwc_terms keys;
	struct lvwc_terms selected; /* each field in the selection, once */
	struct lvwc_terms compacted;
	struct lvwc_layout layout;

	/* What there is among the columns, the sort keys and the selected fields. */
	const char *unknown; /* the first name that only stock lvs may know, or NULL */
	bool needs_stock;    /* on block devices */
	bool has_own_field;  /* one that stock lvs lacks */
	bool per_segment;
	bool wants_health;
};

int lvwc_request_new(struct lvwc_ctx *ctx, const struct lvwc_report_options *options,
		     struct lvwc_lvs_request **out);
void lvwc_request_release(struct lvwc_lvs_request **request);

bool lvwc_term_is_cache_field(const struct lvwc_term *term);
int lvwc_terms_add(struct lvwc_ctx *ctx, struct lvwc_terms *terms, struct lvwc_term term);
int lvwc_terms_add_field(struct lvwc_ctx *ctx, struct lvwc_terms *terms,
			 const struct lvwc_field *field);
bool lvwc_terms_have(const struct lvwc_terms *terms, const char *name, size_t length);
/* Lists the names as for -o or -O. Returns NULL when memory runs out. */
const char *lvwc_terms_join(struct dm_pool *pool, const struct lvwc_terms *terms);
