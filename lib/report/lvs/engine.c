/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/lvs/engine.h"

#include <string.h>
#include <syslog.h>

#include "core/devmapper_log.h"
#include "core/text.h"
#include "system/lvm/installed.h"

#define OBJECT_TYPE 1
/* libdevmapper sets this bit on what it means for standard error. */
#define LOG_TO_STDERR 128
/* Older headers have no name for this. */
#define GROUP_JSON_STD (DM_REPORT_GROUP_JSON + 1)

struct engine {
	const struct lvwc_lvs_request *request;
	const struct lvwc_field **fields;
	size_t field_count;
	struct dm_report_field_type *types;
	struct dm_report *report;
	struct lvwc_row *row;
	bool escapes_backslashes;
	struct lvwc_stream output;
	char complaint[LVWC_MESSAGE_SIZE / 2];
};

/* An unknown value sorts last. A selection matches it only by these names, never by < or >. */
static const uint64_t unknown_number = UINT64_MAX;
static const double unknown_size = (double)UINT64_MAX;
static const char *unknown_names[] = { "-1", "unknown", "undefined", "undef", NULL };
static const struct dm_report_reserved_value reserved_values[] = {
	{ DM_REPORT_FIELD_TYPE_NUMBER, &unknown_number, unknown_names, "Unknown" },
	{ DM_REPORT_FIELD_TYPE_SIZE, &unknown_size, unknown_names, "Unknown" },
	{ 0 },
};

/* A field's offset into this array is how its callback learns which field it serves. */
static void *field_array(void *object)
{
	return ((struct engine *)object)->fields;
}

static const struct dm_report_object_type object_types[] = {
	{ OBJECT_TYPE, "Volume", "lv_", field_array },
	{ 0, "", "", NULL },
};

LVWC_PRINTF(3, 0) static void take_line(void *data, int level, const char *format, va_list args)
{
	struct engine *engine = data;
	char line[sizeof(engine->complaint)];

	if (LOG_PRI(level) == LOG_WARNING && !(level & LOG_TO_STDERR) && engine->output.file) {
		fputs(engine->request->layout.line_prefix, engine->output.file);
		vfprintf(engine->output.file, format, args);
		fputc('\n', engine->output.file);
	} else if (LOG_PRI(level) <= LOG_ERR && !strstr(format, "more help")) {
		(void)vsnprintf(line, sizeof(line), format, args);
		if (lvwc_ends_with(line, "."))
			line[strlen(line) - 1] = '\0';
		lvwc_append(engine->complaint, sizeof(engine->complaint), "%s%s",
			    engine->complaint[0] ? "; " : "", line);
	}
}

/* In JSON, libdevmapper escapes only quotes and, since 1.02.207, backslashes. We do the rest. */
static const char *escape(const struct engine *engine, struct dm_pool *pool, const char *text)
{
	char *escaped;
	char *at;

	if (!text || !engine->request->layout.json_name)
		return text;
	at = escaped = dm_pool_alloc(pool, strlen(text) * strlen("\\u0000") + 1);
	for (; at && *text; text++) {
		const bool control = (unsigned char)*text < ' ';

		if (engine->escapes_backslashes)
			*at++ = control ? '?' : *text;
		else if (control || *text == '\\')
			at += sprintf(at, "\\u%04x", *text);
		else
			*at++ = *text;
	}
	if (at)
		*at = '\0';
	return escaped;
}

static int set_value(struct dm_pool *pool, struct dm_report_field *cell, const char *text,
		     const void *sort_value, size_t size)
{
	void *copy = text ? dm_pool_alloc(pool, size) : NULL;

	if (copy)
		dm_report_field_set_value(cell, text, memcpy(copy, sort_value, size));
	return copy != NULL;
}

static int set_list(struct engine *engine, struct dm_pool *pool, struct dm_report_field *cell,
		    const struct lvwc_field *field, struct dm_list *list)
{
	const char *separator = engine->request->layout.list_separator;
	struct dm_str_list *item;

	if (!list)
		return 0;
	dm_list_iterate_items(item, list)
		if (!(item->str = escape(engine, pool, item->str)))
			return 0;
	/* Stock lvs sorts tags, but keeps a segment's devices and settings in their order. */
	if (field->per_segment)
		return dm_report_field_string_list_unsorted(engine->report, cell, list, separator);
	return dm_report_field_string_list(engine->report, cell, list, separator);
}

static int fill_cell(struct dm_report *report, struct dm_pool *pool, struct dm_report_field *cell,
		     const void *data, void *private_data)
{
	struct engine *engine = private_data;
	const struct lvwc_layout *layout = &engine->request->layout;
	const struct lvwc_field *field = *(const struct lvwc_field *const *)data;
	struct dm_list list = DM_LIST_HEAD_INIT(list);
	struct lvwc_value value = { .list = &list };
	const bool known = field->get(engine->row, field->index, &value);
	const uint64_t sectors = value.number / LVWC_SECTOR;
	const char *text = known ? value.text : "";

	switch (field->type) {
	case LVWC_FIELD_LIST:
		return set_list(engine, pool, cell, field, value.list);
	case LVWC_FIELD_TEXT:
		value.bare = value.bare ? value.bare : text;
		return text && set_value(pool, cell, escape(engine, pool, text), value.bare,
					 strlen(value.bare) + 1);
	case LVWC_FIELD_SIZE:
		if (known)
			text = dm_size_to_string(pool, sectors, layout->unit_type, layout->si_units,
						 layout->unit_factor, layout->suffix, DM_SIZE_UNIT);
		return set_value(pool, cell, text,
				 &(double){ known ? (double)sectors : unknown_size },
				 sizeof(double));
	default:
		/* A number from stock lvs stays text, as it may have a sign or decimals. */
		if (known && text)
			return set_value(pool, cell, text, &value.number, sizeof(value.number));
		if (known)
			return dm_report_field_uint64(report, cell, &value.number);
		return set_value(pool, cell, "", &unknown_number, sizeof(unknown_number));
	}
}

static void add_field(struct engine *engine, const struct lvwc_field *field)
{
	static const uint32_t flags[] = {
		[LVWC_FIELD_NUMBER] = DM_REPORT_FIELD_TYPE_NUMBER,
		[LVWC_FIELD_FLAG] = DM_REPORT_FIELD_TYPE_NUMBER,
		[LVWC_FIELD_SIZE] = DM_REPORT_FIELD_TYPE_SIZE,
		[LVWC_FIELD_TEXT] = DM_REPORT_FIELD_TYPE_STRING,
		[LVWC_FIELD_LIST] = DM_REPORT_FIELD_TYPE_STRING_LIST,
	};
	struct dm_report_field_type *type = &engine->types[engine->field_count];
	const char *heading = engine->request->layout.full_headings ? field->id : field->heading;

	type->type = OBJECT_TYPE;
	type->flags = flags[field->type] | (field->right_aligned ? DM_REPORT_FIELD_ALIGN_RIGHT : 0);
	type->offset = (uint32_t)(engine->field_count * sizeof(const struct lvwc_field *));
	type->width =
		LVWC_MAX(field->width, (int)LVWC_MAX(strlen(field->heading), strlen(heading)));
	type->report_fn = fill_cell;
	type->desc = "";
	memcpy((char *)type + offsetof(struct dm_report_field_type, id), field->id,
	       sizeof(field->id));
	memcpy((char *)type + offsetof(struct dm_report_field_type, heading), heading,
	       sizeof(field->heading));
	engine->fields[engine->field_count++] = field;
}

/* Of two fields with one name, libdevmapper takes the first. */
static int declare_fields(struct engine *engine, const struct lvwc_table_spec *spec)
{
	const struct lvwc_lvs_request *request = engine->request;
	const struct lvwc_terms *lists[] = { spec->columns, spec->keys, &request->selected };
	const size_t room = spec->columns->count + spec->keys->count + request->selected.count + 1;

	engine->fields = dm_pool_alloc(request->pool, room * sizeof(const struct lvwc_field *));
	engine->types = dm_pool_zalloc(request->pool, room * sizeof(*engine->types));
	if (!engine->fields || !engine->types)
		return lvwc_fail_memory(request->ctx);
	for (size_t list = 0; list < LVWC_COUNT(lists); list++)
		for (size_t i = 0; i < lists[list]->count; i++)
			if (lists[list]->items[i].field)
				add_field(engine, lists[list]->items[i].field);
	return 0;
}

static int start(struct engine *engine, const struct lvwc_table_spec *spec)
{
	const struct lvwc_lvs_request *request = engine->request;
	const struct lvwc_layout *layout = &request->layout;
	const char *columns = lvwc_terms_join(request->pool, spec->columns);
	const char *keys = lvwc_terms_join(request->pool, spec->keys);
	uint32_t report_types = OBJECT_TYPE;

	if (!columns || !keys)
		return lvwc_fail_memory(request->ctx);
	LVWC_TRY(declare_fields(engine, spec));
	engine->escapes_backslashes = lvwc_devmapper_is_at_least("1.02.207");
	lvwc_devmapper_listen(take_line, engine);
	engine->report = dm_report_init_with_selection(
		&report_types, object_types, engine->types, columns, layout->separator,
		layout->flags, keys, spec->selection, reserved_values, engine);
	if (!engine->report)
		return lvwc_fail(request->ctx, -EINVAL, "%s is not understood: %s",
				 spec->selection ? "the selection" : "a field", engine->complaint);
	if (!dm_report_set_output_field_name_prefix(engine->report, "lvm2_"))
		return lvwc_fail_memory(request->ctx);
	return 0;
}

static void stop(struct engine *engine)
{
	if (engine->report)
		dm_report_free(engine->report);
	lvwc_devmapper_listen(NULL, NULL);
	lvwc_stream_release(&engine->output);
}

static bool compact(struct engine *engine)
{
	const struct lvwc_terms *wanted = &engine->request->compacted;
	char ids[LVWC_MESSAGE_SIZE] = "";

	if (engine->request->layout.compact_all)
		return dm_report_compact_fields(engine->report);
	for (size_t i = 0; i < wanted->count; i++) {
		const char *name = wanted->items[i].name;

		for (size_t field = 0; field < engine->field_count; field++)
			if (lvwc_field_is_named(engine->fields[field]->id, name, strlen(name)))
				lvwc_append(ids, sizeof(ids), "%s%s", ids[0] ? "," : "",
					    engine->fields[field]->id);
	}
	return !ids[0] || dm_report_compact_given_fields(engine->report, ids);
}

static bool print_rows(struct engine *engine, const struct dm_list *rows)
{
	dm_list_iterate_items(engine->row, rows)
		if (!dm_report_object(engine->report, engine))
			return false;
	return compact(engine) && dm_report_output(engine->report);
}

static bool print_json(struct engine *engine, const struct dm_list *rows)
{
	struct dm_report_group *group = dm_report_group_create(
		engine->request->layout.typed ? GROUP_JSON_STD : DM_REPORT_GROUP_JSON, NULL);
	char section[] = "report";
	bool done = group && dm_report_group_push(group, NULL, section) &&
		    dm_report_group_push(group, NULL, NULL) &&
		    dm_report_group_push(group, engine->report,
					 (void *)engine->request->layout.json_name) &&
		    print_rows(engine, rows) && dm_report_group_pop(group);

	return group && dm_report_group_destroy(group) && done;
}

int lvwc_engine_print(const struct lvwc_lvs_request *request, const struct lvwc_table_spec *spec,
		      const struct dm_list *rows, char **text)
{
	LVWC_AUTO(stop) struct engine engine = { .request = request };

	LVWC_TRY(start(&engine, spec));
	LVWC_TRY(lvwc_stream_open(request->ctx, &engine.output));
	if (!(request->layout.json_name ? print_json : print_rows)(&engine, rows))
		return lvwc_fail(request->ctx, -EIO, "cannot lay out the report: %s",
				 engine.complaint[0] ? engine.complaint : "out of memory");
	return lvwc_stream_take(request->ctx, &engine.output, text);
}

int lvwc_engine_select(const struct lvwc_lvs_request *request, const char *selection,
		       const struct dm_list *rows)
{
	static struct lvwc_terms none;
	const struct lvwc_table_spec spec = { &none, &none, selection };
	LVWC_AUTO(stop) struct engine engine = { .request = request };

	LVWC_TRY(start(&engine, &spec));
	dm_list_iterate_items(engine.row, rows) {
		int selected = 0;

		if (!dm_report_object_is_selected(engine.report, &engine, 0, &selected))
			return lvwc_fail_memory(request->ctx);
		engine.row->selected = selected;
	}
	return 0;
}
