/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "../report/fixture.h"

#include "core/text.h"
#include "report/lvs/engine.h"
#include "report/lvs/selection.h"
#include "report/lvs/stock_table.h"
#include "report/lvs/volume_fields.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static struct lvwc_lvs_request *request_for(struct lvwc_report_options options)
{
	struct lvwc_lvs_request *request = NULL;

	options.struct_size = sizeof(options);
	assert_int_equal(lvwc_request_new(ctx, &options, &request), 0);
	return request;
}

/* The fields of one running cache whose status is this line. */
static const char *fields_for(const char *status_line, const char *fields)
{
	LVWC_AUTO(lvwc_request_release)
	struct lvwc_lvs_request *request =
		request_for((struct lvwc_report_options){ .fields = LIST(fields),
							  .sort = "writecache_mode",
							  .separator = "|",
							  .units = "k",
							  .noheadings = true });
	const struct lvwc_table_spec spec = { &request->columns, &request->keys, NULL };
	struct lvwc_cache_facts facts = { .settings.block_size = 4096,
					  .mode = LVWC_MODE_PMEM,
					  .running = true };
	struct lvwc_row row = { .cache = &facts };
	struct dm_list rows = DM_LIST_HEAD_INIT(rows);
	char *text;

	assert_int_equal(lvwc_status_line_parse(ctx, status_line, &facts.status), 0);
	dm_list_add(&rows, &row.list);
	assert_int_equal(lvwc_engine_print(request, &spec, &rows, &text), 0);
	return kept(text);
}

static const char counters[] =
	"writecache_read_blocks,writecache_read_hits,writecache_written_blocks,"
	"writecache_uncommitted_hits,writecache_committed_hits,writecache_bypassed_blocks,"
	"writecache_allocated_blocks,writecache_writer_waits,writecache_flushes,"
	"writecache_discarded_blocks";

static void an_old_kernel_gives_empty_counters(void **state)
{
	(void)state;
	assert_string_equal(fields_for("0 8224895 7402836 0", counters), "  |||||||||\n");
	assert_string_equal(
		fields_for("0 8224895 7402836 0", "writecache_used_blocks,writecache_used_size"),
		"  822059|3288236.00k\n");
}

static void a_newer_kernel_s_extra_fields_are_ignored(void **state)
{
	(void)state;
	assert_string_equal(fields_for("0 100 90 2 1 2 3 4 5 6 7 8 9 10 11 new", counters),
			    "  1|2|3|4|5|6|7|8|9|10\n");
}

static void any_error_is_1(void **state)
{
	(void)state;
	assert_string_equal(fields_for("-5 100 90 2", "writecache_error"), "  1\n");
}

static void every_field_is_found_under_each_spelling(void **state)
{
	const struct lvwc_field *field;

	(void)state;
	for (size_t i = 0; (field = lvwc_cache_field(i)); i++) {
		assert_true(strlen(field->id) < sizeof(field->id));
		assert_ptr_equal(lvwc_field_find(field->id, strlen(field->id)), field);
		assert_true(lvwc_report_mentions_field(field->id) == !field->in_stock);
	}
	for (unsigned id = 0; id < LVWC_SETTING_COUNT; id++) {
		const char *name = lvwc_pool_printf(pool, "writecache_%s", lvwc_setting_key(id));

		assert_non_null(lvwc_field_find(name, strlen(name)));
	}
	assert_string_equal(lvwc_field_find("WriteCacheMode,x", 14)->id, "writecache_mode");
	assert_string_equal(lvwc_field_find("size", 4)->id, "lv_size");
	assert_null(lvwc_field_find("writecache_mod", 14));
	assert_false(lvwc_report_mentions_field("segtype=writecache"));
}

static void comparisons_are_found_whatever_their_values_hold(void **state)
{
	static const char *const comparisons[] = {
		"a=1",     "b >= 2.5g",         "c='x, y=1'",          "d=\"it's (\"",
		"e=[x,y]", "f={ \"}\" || z }",  "g=~(a|b=c)",          "h !~ [a-z&]",
		"i=~^x.*", "t since \"1 day\"", "writecache_mode=ssd", "j!=-1",
	};
	static const char *const joiners[] = { "&&", " || ", ",", " # ", " && !(", ") || (" };

	(void)state;
	for (int round = 0; round < 2000; round++) {
		const size_t count = 1 + random_below(6);
		struct lvwc_comparison found;
		const char *chosen[6];
		char text[512] = "(";
		const char *cursor = text;

		for (size_t i = 0; i < count; i++) {
			chosen[i] = comparisons[random_below(LVWC_COUNT(comparisons))];
			lvwc_append(text, sizeof(text), "%s%s",
				    i ? joiners[random_below(LVWC_COUNT(joiners))] : "", chosen[i]);
		}
		for (size_t i = 0; i < count; i++) {
			assert_true(lvwc_selection_next(&cursor, &found));
			assert_string_equal(dm_pool_strndup(pool, found.start, found.length),
					    chosen[i]);
		}
		assert_false(lvwc_selection_next(&cursor, &found));
	}
	assert_int_equal(lvwc_selection_depth("((a='((((')||(b=1))"), 2);
}

static char *random_text(const char *alphabet, size_t longest)
{
	const size_t length = random_below(longest + 1);
	char *text = calloc(length + 1, 1);

	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[random_below(strlen(alphabet))];
	return text;
}

static void any_selection_is_scanned_to_an_end(void **state)
{
	(void)state;
	for (int round = 0; round < 20000; round++) {
		char *text = random_text("ab_1 =~!<()[]{}'\",|&#", 24);
		struct lvwc_comparison found;
		const char *cursor = text;

		for (const char *before = text; lvwc_selection_next(&cursor, &found);
		     before = cursor)
			assert_true(before < cursor && cursor <= text + strlen(text));
		free(text);
	}
}

static void stock_s_table_gives_names_widths_and_sides(void **state)
{
	char text[] = "  LV UUID\037LSize \037CTime\n"
		      "  LVM2_LV_UUID=one    \037LVM2_LV_SIZE=    0 \037LVM2_LV_TIME=a\nb  \n"
		      "  LVM2_LV_UUID=two    \037LVM2_LV_SIZE=16.00m\037LVM2_LV_TIME=x=y  \n";
	struct lvwc_stock_table table;
	struct lvwc_row *first;
	struct lvwc_row *last;

	(void)state;
	assert_int_equal(lvwc_stock_table_parse(ctx, pool, text, &table), 0);
	assert_int_equal(table.field_count, 3);
	assert_int_equal(dm_list_size(&table.rows), 2);
	first = dm_list_item(dm_list_first(&table.rows), struct lvwc_row);
	last = dm_list_item(dm_list_last(&table.rows), struct lvwc_row);
	assert_string_equal(table.fields[1].id, "lv_size");
	assert_string_equal(table.fields[1].heading, "LSize");
	assert_int_equal(table.fields[1].width, 6);
	assert_true(table.fields[1].right_aligned);
	assert_false(table.fields[0].right_aligned);
	assert_string_equal(first->cells[1], "0 ");
	assert_string_equal(first->cells[2], "a\nb");
	assert_string_equal(last->cells[2], "x=y");
}

static void a_damaged_table_is_refused_or_has_whole_rows(void **state)
{
	static const char *const parts[] = {
		"\n", "\037", " ", "LVM2_LV_UUID=", "LVM2_", "=", "x"
	};

	(void)state;
	for (int round = 0; round < 20000; round++) {
		char *text = dm_pool_zalloc(pool, 256);
		struct lvwc_stock_table table;
		struct lvwc_row *row;

		for (size_t i = random_below(14); i > 0; i--)
			lvwc_append(text, 256, "%s", parts[random_below(LVWC_COUNT(parts))]);
		if (lvwc_stock_table_parse(ctx, pool, text, &table) < 0)
			assert_true(dm_list_empty(&table.rows));
		dm_list_iterate_items(row, &table.rows)
			assert_non_null(row->cells[table.field_count - 1]);
		dm_pool_free(pool, text);
	}
}

static bool get_only_cell(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	value->text = row->cells[index];
	return true;
}

static void any_text_survives_json(void **state)
{
	static const struct lvwc_field field = { .id = "lv_host",
						 .type = LVWC_FIELD_TEXT,
						 .get = get_only_cell };
	LVWC_AUTO(lvwc_request_release)
	struct lvwc_lvs_request *request =
		request_for((struct lvwc_report_options){ .format = "json" });
	const struct lvwc_table_spec spec = { &request->columns, &request->keys, NULL };

	(void)state;
	request->columns.count = 1;
	request->columns.items[0] = (struct lvwc_term){ .name = field.id, .field = &field };
	request->keys.count = 0;
	for (int round = 0; round < 500; round++) {
		char *value = random_text("a\"\\%s{},u0", 12);
		struct lvwc_row row = { .cells = (const char *[]){ value } };
		struct dm_list rows = DM_LIST_HEAD_INIT(rows);
		char *text;

		dm_list_add(&rows, &row.list);
		assert_int_equal(lvwc_engine_print(request, &spec, &rows, &text), 0);
		assert_string_equal(json_at(kept(text), "/report/0/lv/0/lv_host"), value);
		free(value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_old_kernel_gives_empty_counters),
		cmocka_unit_test(a_newer_kernel_s_extra_fields_are_ignored),
		cmocka_unit_test(any_error_is_1),
		cmocka_unit_test(every_field_is_found_under_each_spelling),
		cmocka_unit_test(comparisons_are_found_whatever_their_values_hold),
		cmocka_unit_test(any_selection_is_scanned_to_an_end),
		cmocka_unit_test(stock_s_table_gives_names_widths_and_sides),
		cmocka_unit_test(a_damaged_table_is_refused_or_has_whole_rows),
		cmocka_unit_test(any_text_survives_json),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
