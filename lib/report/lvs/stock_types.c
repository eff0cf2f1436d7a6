/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/lvs/stock_types.h"

#include <string.h>

static bool get_typed_cell(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	struct json_object *cell = json_object_array_get_idx(row->pairs, 2 * index + 1UL);

	if (!json_object_is_type(cell, json_type_array))
		return (value->text = json_object_get_string(cell)) != NULL;
	for (size_t i = 0; i < json_object_array_length(cell); i++)
		lvwc_value_add_item(row, value,
				    json_object_get_string(json_object_array_get_idx(cell, i)));
	return true;
}

/*
 * Rewrites each object as a list of its keys and values in turn. json-c would merge the columns
 * that have the same name, such as those that mark the end of a group.
 */
static char *objects_to_lists(char *text)
{
	bool quoted = false;

	for (char *at = text; *at; at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (*at == '"')
			quoted = !quoted;
		else if (!quoted && strchr("{:}", *at))
			*at = (char)(*at == '{' ? '[' : *at == '}' ? ']' : ',');
	}
	return text;
}

static int add_row(struct lvwc_lvs_request *request, struct lvwc_stock_table *table,
		   struct json_object *pairs)
{
	struct lvwc_row *row = dm_pool_zalloc(request->pool, sizeof(*row));

	if (!table->fields) {
		table->field_count = json_object_array_length(pairs) / 2;
		table->fields =
			dm_pool_zalloc(request->pool, table->field_count * sizeof(*table->fields));
	}
	if (!row || !table->fields ||
	    !(row->cells = dm_pool_alloc(request->pool, table->field_count * sizeof(char *))))
		return lvwc_fail_memory(request->ctx);
	row->pool = request->pool;
	row->pairs = pairs;
	for (size_t i = 0; i < table->field_count; i++) {
		struct json_object *cell = json_object_array_get_idx(pairs, 2 * i + 1);
		struct lvwc_field *field = &table->fields[i];

		row->cells[i] = cell ? json_object_get_string(cell) : "";
		lvwc_format(field->id, sizeof(field->id), "%s",
			    json_object_get_string(json_object_array_get_idx(pairs, 2 * i)));
		field->get = get_typed_cell;
		field->index = (unsigned)i;
		field->per_segment = true; /* Lists keep their order. */
		if (json_object_is_type(cell, json_type_array))
			field->type = LVWC_FIELD_LIST;
		else if (json_object_is_type(cell, json_type_string))
			field->type = LVWC_FIELD_TEXT;
	}
	dm_list_add(&table->rows, &row->list);
	return 0;
}

int lvwc_stock_types_read(struct lvwc_lvs_request *request, const struct lvwc_stock_query *query,
			  struct lvwc_stock_table *table)
{
	static const char config[] = "report { compact_output=0 compact_output_cols=\"\" } "
				     "log { report_command_log=0 command_names=0 prefix=\"\" }";
	static const char *const layout[] = { "--reportformat", "json_std", "--config", config,
					      NULL };
	struct json_object *rows;
	char *text = NULL;
	int rc = lvwc_stock_lvs_run(request, query, layout, &text);

	table->json = text ? json_tokener_parse(objects_to_lists(text)) : NULL;
	if (!table->json)
		return rc < 0 ? rc
			      : lvwc_fail(request->ctx, -EPROTO,
					  "lvm lvs printed json_std that is not valid; use "
					  "--reportformat json");
	/* The text has become ["report", [["lv", ROWS]]]. */
	if (json_pointer_get(table->json, "/1/0/1", &rows) == 0)
		for (size_t i = 0; i < json_object_array_length(rows); i++)
			LVWC_TRY(add_row(request, table, json_object_array_get_idx(rows, i)));
	return rc;
}
