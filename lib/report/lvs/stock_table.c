/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Stock lvs is asked for headings, name prefixes and alignment at once. Each cell then reads
 * LVM2_NAME=value with its padding, which tells the field's true name, width and alignment.
 */
#include "report/lvs/stock_table.h"

#include <ctype.h>
#include <string.h>

#include "system/lvm/command.h"

#define SEPARATOR "\x1f"
#define NAME_PREFIX "LVM2_"
#define ROW_START NAME_PREFIX "LV_UUID="

#define PLAIN_LAYOUT(headings)                                                                     \
	"report { prefixes=1 headings=" #headings                                                  \
	" buffered=1 columns_as_rows=0 compact_output=0 "                                          \
	"compact_output_cols=\"\" } log { report_command_log=0 command_names=0 prefix=\"\" }"

static bool get_cell(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	value->text = row->cells[index];
	return true;
}

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, " ");
	length = strlen(text);
	while (length > 0 && text[length - 1] == ' ')
		text[--length] = '\0';
	return text;
}

static char *parse_cell(char *cell, struct lvwc_field *field)
{
	char *value = cell && lvwc_starts_with(cell, NAME_PREFIX) ? strchr(cell, '=') : NULL;

	if (!value)
		return NULL;
	*value++ = '\0';
	if (!field->id[0]) {
		lvwc_format(field->id, sizeof(field->id), "%s", cell + strlen(NAME_PREFIX));
		for (char *letter = field->id; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		field->width = (int)strlen(value);
	}
	/* A zero size is "0 ", whose blank stands for the unit. */
	if (strcmp(value + strspn(value, " "), "0 ") == 0 && value[0] == ' ') {
		field->right_aligned = true;
		return value + strspn(value, " ");
	}
	field->right_aligned |= value[0] == ' ' && value[strspn(value, " ")];
	return trim(value);
}

static int parse_row(struct lvwc_ctx *ctx, struct dm_pool *pool, char *line,
		     struct lvwc_stock_table *table)
{
	struct lvwc_row *row = dm_pool_zalloc(pool, sizeof(*row));

	if (!row || !(row->cells = dm_pool_alloc(pool, table->field_count * sizeof(char *))))
		return lvwc_fail_memory(ctx);
	row->pool = pool;
	for (size_t i = 0; i < table->field_count; i++) {
		row->cells[i] = parse_cell(strsep(&line, SEPARATOR), &table->fields[i]);
		if (!row->cells[i] || (line && i + 1 == table->field_count))
			return lvwc_fail(ctx, -EPROTO,
					 "lvm lvs printed a row that does not fit its headings");
	}
	dm_list_add(&table->rows, &row->list);
	return 0;
}

/* Ends the text before the next row, and returns that row. A value may span lines. */
static char *split_at_row(char *text)
{
	for (char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n')) {
		char *next = end + 1 + strspn(end + 1, " ");

		if (!*next || lvwc_starts_with(next, ROW_START)) {
			*end = '\0';
			return *next ? next : NULL;
		}
	}
	return NULL;
}

int lvwc_stock_table_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, char *text,
			   struct lvwc_stock_table *table)
{
	char *line = split_at_row(text);
	char *headings = strrchr(text, '\n');
	int rc = 0;

	*table = (struct lvwc_stock_table){ 0 };
	dm_list_init(&table->rows);
	if (!line)
		return 0;
	headings = headings ? headings + 1 : text;
	for (const char *at = headings; at; at = strchr(at + (*at != '\0'), SEPARATOR[0]))
		table->field_count++;
	table->fields = dm_pool_zalloc(pool, table->field_count * sizeof(*table->fields));
	if (!table->fields)
		return lvwc_fail_memory(ctx);
	for (unsigned i = 0; i < table->field_count; i++) {
		struct lvwc_field *field = &table->fields[i];

		lvwc_format(field->heading, sizeof(field->heading), "%s",
			    trim(strsep(&headings, SEPARATOR)));
		field->type = LVWC_FIELD_TEXT;
		field->get = get_cell;
		field->index = i;
	}
	while (rc == 0 && line) {
		char *next = split_at_row(line);

		rc = parse_row(ctx, pool, line, table);
		line = next;
	}
	if (rc < 0)
		dm_list_init(&table->rows);
	return rc;
}

static size_t count_words(const char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

static const char **add_words(const char **at, const char *const *words)
{
	while (words && *words)
		*at++ = *words++;
	return at;
}

/* Stock lvs lists all its fields before it names the unknown one, which buries the reason. */
static int explain_failure(struct lvwc_ctx *ctx, int code, const char *errors)
{
	const char *line = errors ? strstr(errors, "Unrecognised ") : NULL;
	const char *name = line ? strstr(line, "field: ") : NULL;

	if (!name)
		return code;
	name += strlen("field: ");
	return lvwc_fail(ctx, -EINVAL, "there is no field \"%.*s\"; lvwc lvs -o help lists them",
			 (int)strcspn(name, "\n"), name);
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

int lvwc_stock_lvs_run(struct lvwc_lvs_request *request, const struct lvwc_stock_query *query,
		       const char *const *layout, char **text)
{
	const struct lvwc_report_options *options = &request->options;
	const size_t room = 32 + count_words(options->stock_args) + count_words(options->volumes);
	LVWC_AUTO(lvwc_free_release) const char **args = calloc(room, sizeof(*args));
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	LVWC_AUTO(lvwc_free_release) char *errors = NULL;
	const char **at = args;
	int rc;

	if (!args)
		return lvwc_fail_memory(request->ctx);
	at = add_words(at, WORDS("lvs", "-o", query->fields, "-O", query->keys));
	at = add_words(at, layout);
	at = add_words(at, query->selection ? WORDS("-S", query->selection) : NULL);
	at = add_words(at, options->units ? WORDS("--units", options->units) : NULL);
	at = add_words(at, options->nosuffix ? WORDS("--nosuffix") : NULL);
	at = add_words(at, options->all ? WORDS("--all") : NULL);
	at = add_words(at, options->stock_args);
	add_words(at, options->volumes);
	rc = lvwc_stock_capture(request->ctx, args, &output, &errors);
	if (output && !(*text = dm_pool_strdup(request->pool, output)))
		return lvwc_fail_memory(request->ctx);
	if (rc < 0)
		return explain_failure(request->ctx, rc, errors);
	lvwc_stock_warn(request->ctx, errors);
	return 0;
}

int lvwc_stock_table_read(struct lvwc_lvs_request *request, const struct lvwc_stock_query *query,
			  struct lvwc_stock_table *table)
{
	/* Full headings widen the columns, and only padding shows a field's alignment. */
	const char *config = request->layout.full_headings ? PLAIN_LAYOUT(2) : PLAIN_LAYOUT(1);
	char *text = NULL;
	int rc = lvwc_stock_lvs_run(request, query,
				    WORDS("--config", config, "--reportformat", "basic",
					  "--aligned", "--unquoted", "--separator", SEPARATOR),
				    &text);

	if (text)
		LVWC_TRY(lvwc_stock_table_parse(request->ctx, request->pool, text, table));
	return rc;
}
