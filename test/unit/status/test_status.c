/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <locale.h>

#include "../report/fixture.h"

#include "core/json.h"
#include "core/text.h"
#include "report/status/findings.h"
#include "report/status/wanted.h"

static struct lvwc_cache_status *cache_with(const char *lv, const char *status_line)
{
	struct lvwc_cache_status *cache = dm_pool_zalloc(pool, sizeof(*cache));

	lvwc_format(cache->name.vg, sizeof(cache->name.vg), "vg");
	lvwc_format(cache->name.lv, sizeof(cache->name.lv), "%s", lv);
	cache->volume = lvwc_pool_printf(pool, "vg/%s", lv);
	cache->facts = (struct lvwc_cache_facts){ .settings.block_size = 4096,
						  .mode = LVWC_MODE_PMEM,
						  .running = true };
	assert_int_equal(lvwc_status_line_parse(ctx, status_line, &cache->facts.status), 0);
	return cache;
}

struct outputs {
	enum lvwc_severity severity;
	const char *health;
	const char *metrics;
	const char *json;
};

static struct outputs outputs_of(struct lvwc_cache_status **caches, size_t count)
{
	const struct lvwc_status status = { .caches = caches, .cache_count = count };
	struct outputs outputs;
	char *text;

	for (size_t i = 0; i < count; i++)
		assert_true(lvwc_cache_status_judge(caches[i], pool));
	assert_int_equal(lvwc_status_health(ctx, &status, &outputs.severity, &text), 0);
	outputs.health = kept(text);
	assert_int_equal(lvwc_status_metrics(ctx, &status, &text), 0);
	outputs.metrics = kept(text);
	assert_int_equal(lvwc_status_json(ctx, &status, &text), 0);
	outputs.json = kept(text);
	return outputs;
}

static void volumes_are_named_from_their_mappings(void **state)
{
	static const char *const cases[][2] = {
		{ "vg-data", "vg/data" },
		{ "vg-data-real", "vg/data" },
		{ "vg-pool_tdata", "vg/pool" },
		{ "vg--ceph-osd0.cache--wc", "vg-ceph/osd0.cache-wc" },
		{ "vg-data--real", "vg/data-real" },
		{ "vg-snap-cow", NULL },
		{ "swap", NULL },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		struct lvwc_volume_name name;

		assert_true(lvwc_volume_of_mapping(cases[i][0], &name) == (cases[i][1] != NULL));
		if (cases[i][1])
			assert_string_equal(lvwc_pool_printf(pool, "%s/%s", name.vg, name.lv),
					    cases[i][1]);
	}
}

static void an_old_kernel_s_counters_are_unknown(void **state)
{
	struct lvwc_cache_status *cache = cache_with("data", "0 8224895 7402836 0");
	const struct outputs outputs = outputs_of(&cache, 1);

	(void)state;
	assert_string_equal(json_at(outputs.json, "/caches/0/used_blocks"), "822059");
	assert_string_equal(json_at(outputs.json, "/caches/0/read_hits"), "null");
	assert_string_equal(json_at(outputs.json, "/caches/0/error"), "false");
	assert_has(outputs.metrics, "\nlvwc_used_bytes{vg=\"vg\",lv=\"data\"} 3367153664\n");
	assert_has(outputs.metrics, "\nlvwc_low_watermark_ratio{vg=\"vg\",lv=\"data\"} 0.45\n");
	assert_null(strstr(outputs.metrics, "_bytes_total"));
	assert_null(strstr(outputs.metrics, "lvwc_writer_waits_total"));
	assert_null(strstr(outputs.metrics, "lvwc_flushes_total"));
	assert_null(strstr(outputs.metrics, "dimm_failed"));
	assert_string_equal(outputs.health,
			    "LVWC OK: the cache of vg/data is 10% full | caches=1;;;0 "
			    "'vg/data_used'=3367153664B;;;0;33689169920 "
			    "'vg/data_writeback'=0B;;;0;33689169920\n");
}

static void assert_judged(struct lvwc_cache_status *cache, enum lvwc_severity severity,
			  const char *code)
{
	const struct outputs outputs = outputs_of(&cache, 1);

	assert_int_equal(outputs.severity, severity);
	if (code)
		assert_string_equal(json_at(outputs.json, "/caches/0/findings/0/code"), code);
	assert_null(lvwc_cache_status_finding(cache, code ? 1 : 0));
}

static void each_condition_has_its_severity(void **state)
{
	const struct {
		struct lvwc_cache_hardware hardware;
		enum lvwc_severity severity;
		const char *code;
	} cases[] = {
		{ { .failed_dimm = "nmem0" }, LVWC_SEVERITY_CRITICAL, "dimm_failed" },
		{ { .media = { .volatile_why = "x", .unarmed = true } },
		  LVWC_SEVERITY_CRITICAL,
		  "dimm_unarmed" },
		{ { .bad_sectors = 1 }, LVWC_SEVERITY_CRITICAL, "bad_blocks" },
		{ { .failed_legs = 1 }, LVWC_SEVERITY_WARNING, "mirror_degraded" },
		{ { .degraded_array = "/dev/md0" }, LVWC_SEVERITY_WARNING, "array_degraded" },
		{ { .shared_disk = "/dev/sda" }, LVWC_SEVERITY_WARNING, "cache_on_origin_disk" },
		{ { .shared_disk = "/dev/pmem0", .origin_has_own_disk = true },
		  LVWC_SEVERITY_WARNING,
		  "origin_on_cache_device" },
		{ { .degraded_dimm = "nmem0" }, LVWC_SEVERITY_WARNING, "dimm_degraded" },
		{ { .media.volatile_why = "a RAM disk" }, LVWC_SEVERITY_WARNING, "volatile" },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		struct lvwc_cache_status *cache = cache_with("data", "0 1000 900 0");

		cache->hardware = cases[i].hardware;
		assert_judged(cache, cases[i].severity, cases[i].code);
	}
	assert_judged(cache_with("data", "1 1000 0 0"), LVWC_SEVERITY_CRITICAL, "error");
	assert_judged(cache_with("data", "0 1000 0 500"), LVWC_SEVERITY_WARNING, "full");
	assert_judged(cache_with("data", "0 1000 2 500 0 0 9 0 0 0 9 7 0 0"), LVWC_SEVERITY_WARNING,
		      "full");
	/* Writers that waited long ago are no reason to call anyone. */
	assert_judged(cache_with("data", "0 1000 500 0 0 0 9 0 0 0 9 7 0 0"), LVWC_SEVERITY_OK,
		      NULL);
}

static const char *judge_array(struct lvwc_array_above array, const char *code)
{
	struct lvwc_cache_status *cache = cache_with("data", "0 1000 900 0");

	lvwc_format(array.path, sizeof(array.path), "/dev/md0");
	array.sides = 2;
	cache->hardware.array = array;
	cache->facts.cachevol_bytes = LVWC_MIB;
	assert_judged(cache, array.drops_flushes ? LVWC_SEVERITY_CRITICAL : LVWC_SEVERITY_WARNING,
		      code);
	return lvwc_cache_status_finding(cache, 0)->remedy;
}

static void a_side_is_overwritten_only_from_an_array_that_has_newer_data(void **state)
{
	struct lvwc_array_above array = {
		.whole_sides = 1,
		.survives = true,
		.lost = { "/dev/b/data", { "b", "data" }, LVWC_SIDE_LOST_CACHE, .lacks_pv = true },
		.free_device = "/dev/pmem1",
	};

	(void)state;
	array.lost.is_cached = true;
	assert_string_equal(
		judge_array(array, "side_lost"),
		"rebuild that side from the array: \"lvwc lvconvert --uncache --force b/data\", "
		"\"vgreduce --removemissing b\", \"lvwc lvconvert --type writecache --cachedevice "
		"/dev/pmem1 --cachesize 1024k --cachesettings 'block_size=4096' b/data\", "
		"\"lvchange -ay b/data\", \"mdadm /dev/md0 --add-spare /dev/b/data\"");
	array.survives = false;
	assert_null(strchr(judge_array(array, "side_lost"), '"'));
	array.survives = true;
	array.lost.is_newer = true;
	assert_null(strstr(judge_array(array, "side_lost"), "--add"));
	array.lost.state = LVWC_SIDE_IS_SOUND;
	array.lost.is_newer = false;
	assert_null(strstr(judge_array(array, "side_lost"), "--add"));
	judge_array((struct lvwc_array_above){ .whole_sides = 2, .drops_flushes = true },
		    "flushes_dropped");
}

static void a_fault_of_the_kernel_is_critical_until_the_cache_is_safe(void **state)
{
	const unsigned misreads = LVWC_FAULT_BIT(LVWC_FAULT_MISREADS);
	const unsigned loses = LVWC_FAULT_BIT(LVWC_FAULT_LOSES_WRITES);
	const char *const dirty = "0 1000 900 0";
	const struct {
		const char *line;
		bool draining;
		struct lvwc_exposure exposure;
		enum lvwc_severity severity;
		const char *code;
	} cases[] = {
		{ dirty,
		  false,
		  { .running = misreads, .as_stock = misreads },
		  LVWC_SEVERITY_CRITICAL,
		  "kernel_misreads" },
		{ dirty,
		  true,
		  { .running = loses, .as_stock = misreads },
		  LVWC_SEVERITY_CRITICAL,
		  "kernel_loses_writes" },
		{ dirty, true, { .as_stock = misreads }, LVWC_SEVERITY_WARNING, "caching_off" },
		{ "0 1000 1000 0",
		  true,
		  { .running = loses, .as_stock = loses },
		  LVWC_SEVERITY_WARNING,
		  "caching_off" },
		{ dirty,
		  false,
		  { .running = loses, .as_stock = loses, .accepted = loses },
		  LVWC_SEVERITY_WARNING,
		  "kernel_fault_accepted" },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		struct lvwc_cache_status *cache = cache_with("data", cases[i].line);

		cache->exposure = cases[i].exposure;
		cache->facts.draining = cases[i].draining;
		assert_true(lvwc_cache_status_judge(cache, pool));
		assert_string_equal(cache->facts.health, cases[i].code);
		assert_int_equal(lvwc_cache_status_finding(cache, 0)->severity, cases[i].severity);
	}
}

static void the_gravest_problems_are_named_first(void **state)
{
	struct lvwc_cache_status *caches[8];
	struct outputs outputs;

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(caches); i++)
		caches[i] = cache_with(lvwc_pool_printf(pool, "lv%zu", i),
				       i == 7 ? "1 10 5 0" : "0 10 0 0");
	outputs = outputs_of(caches, LVWC_COUNT(caches));
	assert_true(lvwc_starts_with(outputs.health, "LVWC CRITICAL: vg/lv7: "));
	assert_has(outputs.health, "; and 3 more | caches=8");
}

static size_t count_of(const char *text, char wanted)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == wanted;
	return count;
}

static void odd_names_stay_text(void **state)
{
	struct lvwc_cache_status *cache = cache_with("a\"b\\c\nd|e'=\xff", "1 10 5 0");
	struct lvwc_cache_status *plain = cache_with("plain", "1 10 5 0");
	const struct outputs outputs = outputs_of(&cache, 1);

	(void)state;
	assert_string_equal(json_at(outputs.json, "/caches/0/lv"), "a\"b\\c\nd|e'=\xef\xbf\xbd");
	assert_int_equal(count_of(outputs.json, '\n'), 1);
	assert_has(outputs.metrics,
		   "lvwc_error{vg=\"vg\",lv=\"a\\\"b\\\\c\\\\x0ad|e'=\\\\xff\"} 1\n");
	assert_int_equal(count_of(outputs.metrics, '\n'),
			 count_of(outputs_of(&plain, 1).metrics, '\n'));
	assert_int_equal(count_of(outputs.health, '\n'), 1);
	assert_int_equal(count_of(outputs.health, '|'), 1);
	assert_int_equal(count_of(outputs.health, '\''), 4);
}

static double rate_of(const struct lvwc_activity *activity, enum lvwc_rate rate)
{
	double value = -1;

	assert_true(lvwc_activity_rate(activity, rate, &value));
	return value;
}

static void rates_leave_out_flushes_and_count_from_a_reset(void **state)
{
	const struct lvwc_activity before = {
		.ms = 1000,
		.has_io = true,
		.volume = { .writes = 50, .write_sectors = 400, .write_ms = UINT32_MAX - 9 },
		.has_counters = true,
		.counters = { [LVWC_COUNTER_WRITES] = 900, [LVWC_COUNTER_WRITES_BLOCKED] = 1 },
	};
	const struct lvwc_activity after = {
		.ms = 3000,
		.has_io = true,
		.volume = { .writes = 250, .write_sectors = 1200, .write_ms = 20 },
		.origin = { .writes = 2, .write_sectors = 512 },
		.has_counters = true,
		.counters = { [LVWC_COUNTER_WRITES] = 100,
			      [LVWC_COUNTER_WRITE_HITS_COMMITTED] = 25,
			      [LVWC_COUNTER_FLUSHES] = 100,
			      [LVWC_COUNTER_WRITES_BLOCKED] = 6 },
	};
	struct lvwc_activity sum = { 0 };
	double unknown;

	(void)state;
	assert_false(lvwc_activity_rate(&sum, LVWC_RATE_WRITES, &unknown));
	lvwc_activity_add_since(&sum, &before, &after);
	assert_int_equal(sum.volume.write_ms, 30);
	assert_true(rate_of(&sum, LVWC_RATE_WRITES) == 50);
	assert_true(rate_of(&sum, LVWC_RATE_WRITE_REQUEST_BYTES) == 4096);
	assert_true(rate_of(&sum, LVWC_RATE_ORIGIN_REQUEST_BYTES) == 128 * 1024);
	assert_true(rate_of(&sum, LVWC_RATE_WRITE_HIT_RATIO) == 0.25);
	assert_true(rate_of(&sum, LVWC_RATE_WRITER_WAITS) == 3);
	assert_false(lvwc_activity_rate(&sum, LVWC_RATE_READ_HIT_RATIO, &unknown));
	assert_true(rate_of(&sum, LVWC_RATE_WRITE_LATENCY) == 300);
	assert_false(lvwc_activity_rate(&sum, LVWC_RATE_ORIGIN_READ_LATENCY, &unknown));
}

static void write_hits_are_blocks_in_both_modes(void **state)
{
	/* Of 400 blocks, 100 were new, and the others came as 75 runs over cached ones. */
	struct lvwc_cache_status *ssd = cache_with("ssd", "0 1000 900 0 0 0 400 25 50 0 100 0 0 0");
	struct lvwc_cache_status *pmem =
		cache_with("pmem", "0 1000 900 0 0 0 400 100 200 0 300 0 0 0");

	(void)state;
	ssd->facts.mode = LVWC_MODE_SSD;
	assert_has(outputs_of(&ssd, 1).metrics,
		   "lvwc_write_hit_bytes_total{vg=\"vg\",lv=\"ssd\"} 1228800\n");
	assert_string_equal(json_at(outputs_of(&pmem, 1).json, "/caches/0/write_hits"), "300");
}

static void any_bytes_become_valid_text_and_valid_text_stays(void **state)
{
	(void)state;
	assert_string_equal(kept(lvwc_json_quote("caf\xe9 \xc3\xa9 \xc3")),
			    "\"caf\xef\xbf\xbd \xc3\xa9 \xef\xbf\xbd\"");
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (int round = 0; round < 2000; round++) {
		char bytes[12] = "";
		const char *valid;

		for (size_t i = 0; i < sizeof(bytes) - 1; i++)
			bytes[i] = (char)(1 + random_below(255));
		valid = kept(lvwc_valid_utf8(bytes));
		assert_true(mbstowcs(NULL, valid, 0) != (size_t)-1);
		assert_string_equal(kept(lvwc_valid_utf8(valid)), valid);
	}
}

static struct lvwc_activity random_totals(uint64_t ms)
{
	struct lvwc_activity totals = { .ms = ms, .has_io = true, .has_counters = true };

	totals.volume.reads = random_below(1000);
	totals.volume.read_sectors = random_below(1000);
	totals.volume.writes = random_below(1000);
	totals.volume.write_sectors = random_below(1000);
	totals.origin.writes = random_below(1000);
	totals.origin.write_sectors = random_below(1000);
	for (size_t i = 0; i < LVWC_COUNTER_COUNT; i++)
		totals.counters[i] = random_below(1000);
	return totals;
}

static void no_jump_of_the_counters_gives_a_wild_rate(void **state)
{
	(void)state;
	for (int round = 0; round < 20000; round++) {
		const struct lvwc_activity before = random_totals(0);
		const struct lvwc_activity after = random_totals(1000);
		struct lvwc_activity sum = { 0 };
		double value;

		lvwc_activity_add_since(&sum, &before, &after);
		for (unsigned rate = 0; rate < LVWC_RATE_COUNT; rate++)
			if (lvwc_activity_rate(&sum, rate, &value))
				assert_true(value >= 0 && value <= 1000 * 512);
	}
}

static void decimals_read_back_as_what_they_were(void **state)
{
	(void)state;
	assert_string_equal(lvwc_decimal(0.05, 2).text, "0.05");
	assert_string_equal(lvwc_decimal(9.9996, 3).text, "10");
	for (int round = 0; round < 20000; round++) {
		const double number = (double)random_below(1000000000000) / 1000;

		assert_true(strtod(lvwc_decimal(number, 3).text, NULL) == number);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(volumes_are_named_from_their_mappings),
		cmocka_unit_test(an_old_kernel_s_counters_are_unknown),
		cmocka_unit_test(each_condition_has_its_severity),
		cmocka_unit_test(a_side_is_overwritten_only_from_an_array_that_has_newer_data),
		cmocka_unit_test(a_fault_of_the_kernel_is_critical_until_the_cache_is_safe),
		cmocka_unit_test(the_gravest_problems_are_named_first),
		cmocka_unit_test(odd_names_stay_text),
		cmocka_unit_test(rates_leave_out_flushes_and_count_from_a_reset),
		cmocka_unit_test(write_hits_are_blocks_in_both_modes),
		cmocka_unit_test(any_bytes_become_valid_text_and_valid_text_stays),
		cmocka_unit_test(no_jump_of_the_counters_gives_a_wild_rate),
		cmocka_unit_test(decimals_read_back_as_what_they_were),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
