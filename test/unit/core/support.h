/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cmocka, a fresh context for each test, and random numbers that repeat from run to run. */
#ifndef LVWC_TEST_SUPPORT_H
#define LVWC_TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, new_context, free_context)

#define assert_ok(ctx, call)                                                                       \
	do {                                                                                       \
		if ((call) < 0)                                                                    \
			fail_msg("%s", lvwc_ctx_error(ctx));                                       \
	} while (0)

#define assert_says(ctx, words)                                                                    \
	do {                                                                                       \
		if (!strstr(lvwc_ctx_error(ctx), words))                                           \
			fail_msg("\"%s\" lacks \"%s\"", lvwc_ctx_error(ctx), words);               \
	} while (0)

static unsigned short random_state[3];

static inline uint64_t random_under(uint64_t limit)
{
	uint64_t high = (uint64_t)nrand48(random_state);

	return (high << 31 | (uint64_t)nrand48(random_state)) % limit;
}

static inline int new_context(void **state)
{
	memset(random_state, 7, sizeof(random_state));
	return lvwc_ctx_new((struct lvwc_ctx **)state);
}

static inline int free_context(void **state)
{
	lvwc_ctx_free(*state);
	return 0;
}

#endif
