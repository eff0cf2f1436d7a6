/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "../report/fixture.h"

#include "advise/rules.h"

#define GIB (1024 * LVWC_MIB)
#define SLICES 40
#define ORIGIN_MS 5

/* Ten seconds of load. All but `busy_slices` of its quarters of a second are idle. */
struct pattern {
	unsigned busy_slices;
	uint64_t writes, write_bytes, write_ms; /* in each of those */
	uint64_t reads, read_ms;
	uint64_t origin_writes, waits;
};

/* What the next call of advise() also sees. */
static struct more {
	uint64_t distinct_blocks; /* that the writes choose from; 0 leaves the fill as it is */
	uint64_t flushes;         /* in each slice */
	unsigned inner_percent, cachevol_percent; /* of the time of writes */
} more;

static struct lvwc_subject uncached(void)
{
	return (struct lvwc_subject){ .volume = "vg/data",
				      .bytes = 1024 * GIB,
				      .memory_bytes = 64 * GIB,
				      .sector_size = 4096,
				      .place = { LVWC_PLACE_PMEM, "/dev/pmem0", 128 * GIB,
						 .is_member = true } };
}

static struct lvwc_subject cached(uint64_t high_watermark)
{
	struct lvwc_subject subject = uncached();

	subject.cached = subject.cachevol_is_linear = true;
	subject.cache = (struct lvwc_cache_facts){
		.settings.block_size = 4096,
		.mode = LVWC_MODE_PMEM,
		.running = true,
		.status = { .total_blocks = GIB / 4096, .free_blocks = 1000 },
	};
	lvwc_setting_set(&subject.cache.settings, LVWC_SETTING_HIGH_WATERMARK, high_watermark);
	return subject;
}

static struct lvwc_advice *advise(struct lvwc_subject subject, struct pattern pattern)
{
	struct lvwc_advice *advice = dm_pool_zalloc(pool, sizeof(*advice));
	struct lvwc_status_line *status = &subject.cache.status;
	struct lvwc_activity now = { .has_io = true, .has_counters = subject.cached };

	advice->subject = subject;
	for (unsigned slice = 0; slice < SLICES; slice++) {
		const struct lvwc_activity before = now;

		now.ms += 250;
		if (slice < pattern.busy_slices) {
			now.volume.writes += pattern.writes;
			now.volume.write_sectors += pattern.writes * pattern.write_bytes / 512;
			now.volume.write_ms += pattern.write_ms;
			now.volume.reads += pattern.reads;
			now.volume.read_ms += pattern.read_ms;
			now.origin.writes += pattern.origin_writes;
			now.origin.write_sectors += pattern.origin_writes * 8;
			now.origin.busy_ms += pattern.origin_writes * ORIGIN_MS;
			now.origin.write_ms += more.flushes ? pattern.write_ms : 0;
			now.counters[LVWC_COUNTER_WRITES_BLOCKED] += pattern.waits;
			now.counters[LVWC_COUNTER_FLUSHES] += more.flushes;
			if (more.distinct_blocks)
				status->free_blocks -= pattern.writes - pattern.origin_writes -
						       pattern.writes * lvwc_used_blocks(status) /
							       more.distinct_blocks;
		}
		lvwc_load_add_slice(&advice->load, &before, &now, subject.cached ? status : NULL);
	}
	advice->load.inner_write_ms = now.volume.write_ms * more.inner_percent / 100;
	advice->load.cachevol_write_ms = now.volume.write_ms * more.cachevol_percent / 100;
	memset(&more, 0, sizeof(more));
	lvwc_advice_decide(advice);
	return advice;
}

static const struct pattern slow_log = { SLICES, 50, 4096, 245, 0, 0, 0, 0 };

static void assert_advice(struct lvwc_advice *advice, const char *recommend, const char *pattern)
{
	const char *json = lvwc_advice_json(advice);

	assert_string_equal(json_at(json, "/pattern"), pattern);
	assert_string_equal(json_at(json, "/recommend"), recommend);
	assert_non_null(lvwc_advice_reason(advice, 0));
	json_object_put(advice->json);
}

static void small_sectors_and_rotating_disks_get_their_commands(void **state)
{
	const struct pattern scattered = { SLICES, 50, 4096, 245, 0, 0, 50, 20 };
	struct lvwc_subject small = uncached();
	struct lvwc_subject full = cached(50);

	(void)state;
	small.sector_size = 512;
	small.tried_block_size = 4096;
	assert_has(lvwc_advice_command(advise(small, slow_log)), "--cachesettings block_size=auto");
	small.tried_block_size = 512;
	small.tried_ram_bytes = 137 * LVWC_MIB;
	assert_null(strstr(lvwc_advice_json(advise(small, slow_log)), "block_size=auto"));
	assert_has(lvwc_advice_json(advise(small, slow_log)), "512-byte blocks takes 137 MiB");
	assert_null(lvwc_advice_command(advise(full, scattered)));
	full.rotates = true;
	assert_string_equal(advise(full, scattered)->command, "lvwc writeback vg/data");
	lvwc_format(full.no_deep_queue, sizeof(full.no_deep_queue), "it is shared");
	assert_has(lvwc_advice_command(advise(full, scattered)), "writeback --max-pass 22min ");
	full.is_sorted = true;
	assert_null(lvwc_advice_command(advise(full, scattered)));
}

static void each_load_gets_its_verdict(void **state)
{
	const struct {
		unsigned high_watermark; /* 0 without a cache */
		struct pattern load;
		const char *recommend;
		const char *pattern;
	} cases[] = {
		{ 0, { 0 }, "null", "idle" },
		{ 0, { 4, 10, 4096, 50, 0, 0, 0, 0 }, "null", "idle" },
		{ 0, slow_log, "true", "synchronous_writes" },
		{ 0, { 10, 50, 4096, 5000, 0, 0, 0, 0 }, "true", "queued_writes" },
		{ 0, { 8, 25, LVWC_MIB, 250, 0, 0, 0, 0 }, "true", "queued_writes" },
		{ 0, { SLICES, 0, 0, 0, 50, 245, 0, 0 }, "false", "read_bound" },
		{ 0, { SLICES, 5, 4096, 25, 45, 220, 0, 0 }, "false", "read_bound" },
		{ 0, { SLICES, 5000, 4096, 150, 0, 0, 0, 0 }, "false", "fast_origin" },
		{ 0, { SLICES, 5, 4096, 5, 0, 0, 0, 0 }, "false", "light_writes" },
		{ 0, { SLICES, 25, LVWC_MIB, 250, 0, 0, 0, 0 }, "false", "streaming" },
		{ 50, { 0 }, "null", "idle" },
		{ 50, { SLICES, 500, 4096, 10, 0, 0, 5, 0 }, "true", "absorbed" },
		{ 50, { SLICES, 50, 4096, 245, 0, 0, 5, 0 }, "false", "fast_origin" },
		{ 50, { SLICES, 500, 4096, 10, 0, 0, 0, 0 }, "null", "unmeasured" },
		{ 50, { SLICES, 1, 4096, 0, 50, 245, 0, 0 }, "false", "read_bound" },
		{ 50, { 8, 500, 4096, 200, 0, 0, 50, 20 }, "true", "bursts_overflow" },
		{ 50, { SLICES, 500, 4096, 245, 0, 0, 50, 20 }, "true", "origin_bound" },
		{ 50, { SLICES, 50, 4096, 245, 0, 0, 50, 20 }, "false", "origin_bound" },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++)
		assert_advice(advise(cases[i].high_watermark ? cached(cases[i].high_watermark)
							     : uncached(),
				     cases[i].load),
			      cases[i].recommend, cases[i].pattern);
}

static void a_cache_that_is_filling_is_told_when_and_what_then(void **state)
{
	/* 8,000 blocks a second come in, and 200 leave. */
	const struct pattern flood = { SLICES, 2000, 4096, 10, 0, 0, 50, 0 };
	struct lvwc_subject subject = cached(10);
	struct lvwc_advice *advice;

	(void)state;
	subject.cache.status.free_blocks = subject.cache.status.total_blocks;
	more.distinct_blocks = UINT64_MAX;
	advice = advise(subject, flood);
	assert_int_equal((int)advice->full_in_seconds, 23);
	assert_int_equal((int)advice->writes_when_full, 200);
	assert_advice(advice, "true", "filling");

	more.distinct_blocks = 100000;
	assert_advice(advise(subject, flood), "true", "absorbed");
}

static void what_writers_wait_for_beside_the_cache_is_named(void **state)
{
	const struct pattern slow = { SLICES, 10, 4096, 245, 0, 0, 0, 0 };
	struct lvwc_subject copied = cached(50);
	struct lvwc_subject on_ssd = cached(50);
	struct lvwc_advice *advice;

	(void)state;
	lvwc_format(copied.snapshots, sizeof(copied.snapshots), "vg/snap");
	more.inner_percent = 1;
	advice = advise(copied, slow);
	assert_has(advice->summary, "vg/snap");
	assert_advice(advice, "false", "snapshot");
	more.inner_percent = 90;
	assert_advice(advise(copied, slow), "null", "unmeasured");

	on_ssd.cache.mode = LVWC_MODE_SSD;
	more = (struct more){ .flushes = 5, .inner_percent = 100, .cachevol_percent = 5 };
	advice = advise(on_ssd, slow);
	assert_string_equal(advice->command,
			    "lvwc replace --cachedevice /dev/pmem0 --cachesize 1g vg/data");
	assert_advice(advice, "false", "origin_flushes");
	more = (struct more){ .flushes = 5, .inner_percent = 100, .cachevol_percent = 90 };
	assert_advice(advise(on_ssd, slow), "null", "unmeasured");
}

static void a_log_gets_its_preset_and_a_size(void **state)
{
	const struct lvwc_advice *advice = advise(uncached(), slow_log);

	(void)state;
	assert_string_equal(advice->reasons[0], "In 10 s the volume had 200 writes or flushes a "
						"second, of 4 KiB and 4.9 ms each, and no reads.");
	assert_string_equal(advice->command,
			    "lvwc lvconvert --type writecache --cachedevice "
			    "/dev/pmem0 --cachesize 512m --preset redo-log vg/data");
}

static void the_size_stays_within_volume_ram_and_free_room(void **state)
{
	struct lvwc_subject subject = uncached();

	(void)state;
	subject.bytes = 300 * LVWC_MIB;
	assert_int_equal(advise(subject, slow_log)->cache_bytes, 300 * LVWC_MIB);
	subject = uncached();
	subject.place.free_bytes = 100 * LVWC_MIB;
	assert_int_equal(advise(subject, slow_log)->cache_bytes, 100 * LVWC_MIB);
	subject = uncached();
	subject.sector_size = 512;
	subject.memory_bytes = GIB / 2;
	assert_int_equal(advise(subject, slow_log)->cache_bytes, 256 * LVWC_MIB);
}

static void overflow_gets_earlier_writeback_before_a_larger_cache(void **state)
{
	const struct pattern bursts = { 8, 500, 4096, 200, 0, 0, 50, 20 };
	struct lvwc_subject cramped = cached(10);
	struct lvwc_subject mirrored = cached(10);

	(void)state;
	assert_string_equal(advise(cached(50), bursts)->command,
			    "lvwc lvchange --preset redo-log vg/data");
	assert_string_equal(advise(cached(10), bursts)->command,
			    "lvwc replace --cachedevice /dev/pmem0 --cachesize 2g vg/data");
	cramped.place.free_bytes = GIB / 2;
	assert_null(lvwc_advice_command(advise(cramped, bursts)));
	mirrored.cachevol_is_linear = false;
	assert_null(lvwc_advice_command(advise(mirrored, bursts)));
}

static void a_cache_full_of_scattered_writes_is_told_of_a_short_queue(void **state)
{
	const struct pattern scattered = { SLICES, 50, 4096, 245, 0, 0, 50, 50 };
	struct lvwc_subject subject = cached(50);

	(void)state;
	assert_non_null(strstr(lvwc_advice_json(advise(subject, scattered)), "writeback_jobs=1 "));
	lvwc_setting_set(&subject.cache.settings, LVWC_SETTING_WRITEBACK_JOBS, 32);
	assert_null(strstr(lvwc_advice_json(advise(subject, scattered)), "writeback_jobs"));
}

static void a_cache_on_its_origin_s_disk_does_not_help(void **state)
{
	struct lvwc_subject subject = cached(50);

	(void)state;
	lvwc_format(subject.shared_disk, sizeof(subject.shared_disk), "/dev/sda");
	assert_advice(advise(subject, (struct pattern){ SLICES, 500, 4096, 10, 0, 0, 5, 0 }),
		      "false", "same_disk");
}

static void the_command_fits_the_place(void **state)
{
	const struct {
		struct lvwc_place place;
		bool has_unfit_pmem;
		bool has_dm_cache;
		const char *command;
	} cases[] = {
		{ { LVWC_PLACE_PMEM, "/dev/p", .free_bytes = GIB },
		  .command = "writecache -y --cachedevice /dev/p --cachesize 512m" },
		{ { LVWC_PLACE_SSD, "/dev/s", GIB, .may_hold_data = true },
		  .command = "writecache --cachedevice /dev/s " },
		{ { LVWC_PLACE_PMEM, "/dev/p", GIB, .is_divided = true },
		  .command = "/dev/p --partition" },
		{ { LVWC_PLACE_PMEM, "/dev/p", .free_bytes = GIB },
		  .has_dm_cache = true,
		  .command = "--uncache vg/data && lvwc " },
		{ .has_unfit_pmem = true, .command = "lvwc devices" },
		{ .command = NULL },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		struct lvwc_subject subject = uncached();
		const struct lvwc_advice *advice;

		subject.place = cases[i].place;
		subject.has_unfit_pmem = cases[i].has_unfit_pmem;
		subject.has_dm_cache = cases[i].has_dm_cache;
		advice = advise(subject, slow_log);
		assert_int_equal(advice->verdict, LVWC_VERDICT_CACHE);
		if (cases[i].command)
			assert_has(advice->command, cases[i].command);
		else
			assert_null(lvwc_advice_command(advice));
	}
}

static void a_cache_that_is_not_caching_gets_no_verdict(void **state)
{
	struct lvwc_subject subject = cached(50);

	(void)state;
	subject.cache.draining = true;
	assert_advice(advise(subject, slow_log), "null", "draining");
	subject.cache.status.error = 1;
	assert_advice(advise(subject, slow_log), "null", "failed");
}

static void any_load_gets_advice_that_holds_together(void **state)
{
	(void)state;
	for (int round = 0; round < 1000; round++) {
		const struct pattern pattern = {
			.busy_slices = (unsigned)random_below(SLICES + 1),
			.writes = random_below(3) * random_below(2000),
			.write_bytes = random_below(2) * (512ULL << random_below(13)),
			.write_ms = random_below(2000),
			.reads = random_below(2) * random_below(2000),
			.read_ms = random_below(2000),
			.origin_writes = random_below(2000),
			.waits = random_below(2),
		};
		struct lvwc_advice *advice =
			advise(round % 2 ? cached(random_below(101)) : uncached(), pattern);

		assert_string_equal(json_at(lvwc_advice_json(advice), "/summary"), advice->summary);
		assert_true(advice->cache_bytes <= advice->subject.place.free_bytes);
		if (!advice->subject.cached)
			assert_true((advice->verdict == LVWC_VERDICT_CACHE) ==
				    (lvwc_advice_command(advice) != NULL));
		json_object_put(advice->json);
		dm_pool_free(pool, advice);
	}
}

static void a_redundant_origin_is_offered_a_mirror(void **state)
{
	const struct pattern absorbed = { SLICES, 500, 4096, 10, 0, 0, 5, 0 };
	const struct lvwc_place second = { LVWC_PLACE_SSD, "/dev/sdb", 68 * LVWC_MIB,
					   .is_divided = true };
	struct lvwc_subject subject = uncached();

	(void)state;
	subject.lacks_mirror = true;
	subject.extent_bytes = 4 * LVWC_MIB;
	assert_null(strstr(lvwc_advice_json(advise(subject, slow_log)), "cachemirrors"));

	subject.second_place = second;
	subject.place.kind = LVWC_PLACE_SSD;
	assert_has(advise(subject, slow_log)->command,
		   "--cachesize 64m --cachemirrors 1 --cachedevice /dev/sdb --partition ");

	subject.second_place.free_bytes = GIB;
	subject.place.kind = LVWC_PLACE_PMEM;
	assert_null(strstr(advise(subject, slow_log)->command, "cachemirrors"));
	assert_has(lvwc_advice_json(advise(subject, slow_log)), "at the price of the slower ssd");

	subject = cached(50);
	subject.lacks_mirror = true;
	assert_true(advise(subject, absorbed)->needs_place);
	subject.second_place = second;
	assert_has(lvwc_advice_json(advise(subject, absorbed)), "lvwc replace --cachemirrors 1");
	subject.cachevol_bytes = GIB;
	assert_null(strstr(lvwc_advice_json(advise(subject, absorbed)), "cachemirrors"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_load_gets_its_verdict),
		cmocka_unit_test(small_sectors_and_rotating_disks_get_their_commands),
		cmocka_unit_test(a_cache_that_is_filling_is_told_when_and_what_then),
		cmocka_unit_test(what_writers_wait_for_beside_the_cache_is_named),
		cmocka_unit_test(a_log_gets_its_preset_and_a_size),
		cmocka_unit_test(the_size_stays_within_volume_ram_and_free_room),
		cmocka_unit_test(overflow_gets_earlier_writeback_before_a_larger_cache),
		cmocka_unit_test(a_cache_full_of_scattered_writes_is_told_of_a_short_queue),
		cmocka_unit_test(a_cache_on_its_origin_s_disk_does_not_help),
		cmocka_unit_test(the_command_fits_the_place),
		cmocka_unit_test(a_redundant_origin_is_offered_a_mirror),
		cmocka_unit_test(a_cache_that_is_not_caching_gets_no_verdict),
		cmocka_unit_test(any_load_gets_advice_that_holds_together),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
