/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When the service starts a pass, and how long it expects that to take. */
#include "../core/support.h"

#include "plan/drain/pass_rules.h"

#define MIB LVWC_MIB

static const struct lvwc_backlog scattered = { 40 * MIB, 10240 };
static const struct lvwc_backlog sequential = { 40 * MIB, 321 };

static struct lvwc_pass_facts busy(uint64_t total_mib, uint64_t used_mib)
{
	return (struct lvwc_pass_facts){ .total_bytes = total_mib * MIB,
					 .used_bytes = used_mib * MIB,
					 .high_bytes = total_mib * MIB / 2,
					 .write_rate = 100 * LVWC_KIB,
					 .max_pass_ms = 60000,
					 .slowness = 1 };
}

static void a_pass_comes_before_the_watermark_and_within_the_limit(void **state)
{
	static const struct {
		uint64_t total_mib;
		uint64_t used_mib;
		bool is_due;
	} cases[] = {
		{ 32, 12, false }, { 32, 13, true }, { 8192, 46, false }, { 8192, 47, true }
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		struct lvwc_pass_facts facts = busy(cases[i].total_mib, cases[i].used_mib);

		assert_int_equal(lvwc_pass_is_due(&facts), cases[i].is_due);
	}
}

static void an_unknown_pace_is_measured_while_the_backlog_is_small(void **state)
{
	struct lvwc_pass_facts facts = busy(8192, 1);

	(void)state;
	assert_false(lvwc_pass_is_due(&facts));
	facts.slowness = 0;
	assert_true(lvwc_pass_is_due(&facts));
}

static void an_idle_cache_is_emptied_whatever_it_holds(void **state)
{
	struct lvwc_pass_facts facts = busy(8192, 40);

	(void)state;
	assert_true(lvwc_pass_would_help(&facts, &scattered));
	assert_false(lvwc_pass_would_help(&facts, &sequential));
	facts.write_rate = 0;
	assert_false(lvwc_pass_is_due(&facts));
	facts.idle_ms = 5000;
	facts.used_bytes = 512;
	assert_true(lvwc_pass_is_due(&facts));
	assert_true(lvwc_pass_would_help(&facts, &sequential));
	facts.used_bytes = 0;
	assert_false(lvwc_pass_is_due(&facts));
}

static void seeks_make_a_pass_long(void **state)
{
	struct lvwc_pass_facts facts = busy(8192, 40);

	(void)state;
	assert_in_range(lvwc_pass_expected_ms(&facts, &sequential), 800, 900);
	assert_in_range(lvwc_pass_expected_ms(&facts, &scattered), 25000, 26000);
	facts.slowness = 0.5;
	assert_in_range(lvwc_pass_expected_ms(&facts, &scattered), 12500, 13000);
}

static void a_second_sweep_counts(void **state)
{
	struct lvwc_pass_facts flooded = busy(120, 40);
	struct lvwc_pass_facts full = busy(40, 40);
	struct lvwc_pass_facts aging = busy(8192, 40);

	(void)state;
	flooded.write_rate = 100 * MIB;
	aging.has_max_age = true;
	assert_in_range(lvwc_pass_longest_ms(&flooded, &scattered), 102000, 104000);
	assert_in_range(lvwc_pass_longest_ms(&full, &scattered), 51000, 52000);
	assert_in_range(lvwc_pass_longest_ms(&aging, &scattered), 27000, 28000);
	assert_in_range(lvwc_pass_expected_ms(&flooded, &scattered), 25000, 26000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pass_comes_before_the_watermark_and_within_the_limit),
		cmocka_unit_test(an_unknown_pace_is_measured_while_the_backlog_is_small),
		cmocka_unit_test(an_idle_cache_is_emptied_whatever_it_holds),
		cmocka_unit_test(seeks_make_a_pass_long),
		cmocka_unit_test(a_second_sweep_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
