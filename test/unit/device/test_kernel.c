/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which kernels misread a cache in pmem mode. */
#include "../core/support.h"

#include "device/kernel.h"

static void a_kernel_in_the_range_needs_a_late_enough_date(void **state)
{
	static const struct {
		const char *release;
		const char *version;
		bool misreads;
	} cases[] = {
		{ "5.10.0-32-amd64", "#1 SMP Debian 5.10.223-1 (2024-08-10)", false },
		{ "5.19.17", "", false },
		{ "6.0.0", "#1 SMP Sun Oct  2 14:09:07 PDT 2022", true },
		{ "6.1.0-59-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.195-1 (2026-12-16)", false },
		{ "6.8.0-90-generic", "#91-Ubuntu SMP PREEMPT_DYNAMIC Sat Oct 31 23:00:00 UTC 2026",
		  true },
		{ "6.12.0-1.x86_64", "#1 SMP PREEMPT_DYNAMIC Mon Nov  9 10:00:00 UTC 2026", false },
		{ "6.12.0-1.x86_64",
		  "#1 SMP PREEMPT_DYNAMIC Tue Jan  5 10:00:00 UTC 2027 (1a2b3c4)", false },
		{ "6.18.2", "#1 SMP", true },
		{ "7.2.13+deb14-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 7.2.13-1 (2026-10-28)",
		  true },
		{ "7.4.0", "", false },
		{ "7.10.1", "", false },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++)
		if (lvwc_kernel_misreads_pmem(cases[i].release, cases[i].version) !=
		    cases[i].misreads)
			fail_msg("%s %s", cases[i].release, cases[i].version);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_kernel_in_the_range_needs_a_late_enough_date),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
