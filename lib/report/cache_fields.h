/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fields of a report: one table behind lvs, its help, status --json and the metrics. */
#pragma once

#include "format/metadata/vg.h"
#include "format/segment/status_line.h"
#include "system/device/device.h"

#define LVWC_FIELD_PREFIX "writecache_"

/* What is known of one cache. The settings of a running one are the kernel's. */
struct lvwc_cache_facts {
	struct lvwc_settings settings;
	enum lvwc_mode mode;
	bool running;
	bool draining;
	bool pass_running;
	uint64_t passes;
	struct lvwc_status_line status;
	uint64_t cachevol_bytes; /* 0 when unknown */
	const char *health;      /* "ok", "unknown" or a condition's code; NULL until judged */
	bool health_unknown;     /* Persistent memory under the cache does not report its own. */
	char lost_devices[LVWC_DEVICE_LIST_SIZE];
	struct lvwc_array_facts {
		char path[LVWC_NAME_SIZE]; /* of the md array above, or "" */
		unsigned sides;            /* 0 until it is started */
		unsigned whole_sides;
	} array;
};

struct lvwc_row {
	struct dm_list list;
	struct dm_pool *pool;                 /* for the text of its values */
	const struct lvwc_cache_facts *cache; /* NULL for a volume that has none */
	const struct lvwc_lv *lv;             /* in a row made from metadata */
	const struct dm_config_node *segment;
	const char **cells;        /* in a row that stock lvs printed */
	struct json_object *pairs; /* the name and the value of each, from json_std */
	uint64_t *ranks;           /* where stock lvs sorted it; see report/lvs/merge.c */
	bool selected;             /* set by lvwc_engine_select() */
};

enum lvwc_field_type {
	LVWC_FIELD_NUMBER,
	LVWC_FIELD_FLAG,
	LVWC_FIELD_SIZE, /* bytes */
	LVWC_FIELD_TEXT,
	LVWC_FIELD_LIST,
};

enum lvwc_field_unit {
	LVWC_FIELD_PLAIN,
	LVWC_FIELD_BLOCKS,
	LVWC_FIELD_PERCENT
};

struct lvwc_value {
	uint64_t number;
	const char *text;
	const char *bare;     /* used to select and sort in place of `text`, unless NULL */
	struct dm_list *list; /* of dm_str_list */
};

struct lvwc_field {
	char id[DM_REPORT_FIELD_TYPE_ID_LEN];
	char heading[DM_REPORT_FIELD_TYPE_HEADING_LEN];
	const char *help;
	const char *metric; /* its name for Prometheus, or NULL */
	/* Returns false when the value is unknown. */
	bool (*get)(const struct lvwc_row *row, unsigned index, struct lvwc_value *value);
	unsigned index;
	enum lvwc_field_type type;
	enum lvwc_field_unit unit;
	int width;          /* at least that of the heading */
	bool right_aligned; /* text only: the other types decide for themselves */
	bool in_stock;      /* stock lvs has it too */
	bool per_segment;
	bool from_health; /* It takes a status reading. */
	bool images_only; /* for block devices, its value comes from stock lvs */
};

/* Lists the writecache_ fields, until NULL. */
const struct lvwc_field *lvwc_cache_field(size_t index);

/* The list becomes NULL when memory runs out, which fails the report. */
void lvwc_value_add_item(const struct lvwc_row *row, struct lvwc_value *value, const char *text);

/* As in lvs, case, underscores and a leading lv_ make no difference. */
bool lvwc_field_is_named(const char *id, const char *name, size_t length);
const struct lvwc_field *lvwc_field_search(const struct lvwc_field *(*field_at)(size_t index),
					   const char *name, size_t length);

/* Returns the id without "writecache_". */
const char *lvwc_field_key(const struct lvwc_field *field);
bool lvwc_field_of_cache(const struct lvwc_field *field, const struct lvwc_cache_facts *cache,
			 struct lvwc_value *value);

void lvwc_facts_from_instance(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			      const struct lvwc_instance *instance, struct lvwc_cache_facts *facts);
