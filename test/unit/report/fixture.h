/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LVWC_TEST_REPORT_FIXTURE_H
#define LVWC_TEST_REPORT_FIXTURE_H

#include <json.h>
#include <libdevmapper.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/context.h"

static struct lvwc_ctx *ctx;
static struct dm_pool *pool;

static inline int set_up(void **state)
{
	(void)state;
	setenv("LVM_SYSTEM_DIR", "", 1);
	pool = dm_pool_create("test", 1024);
	return pool ? lvwc_ctx_new(&ctx) : -1;
}

static inline int tear_down(void **state)
{
	(void)state;
	dm_pool_destroy(pool);
	lvwc_ctx_free(ctx);
	return 0;
}

/* The same numbers in every run. */
static inline uint64_t random_below(uint64_t limit)
{
	static uint64_t seed = 1;

	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 24) % limit;
}

/* Moves a text that the library handed over into the pool. */
static inline const char *kept(char *text)
{
	const char *copy = dm_pool_strdup(pool, text);

	free(text);
	return copy;
}

static inline void assert_has(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no \"%s\" in:\n%s", part, text);
}

/* The string at a JSON pointer of a strictly valid text; "null" for null. */
static inline const char *json_at(const char *text, const char *pointer)
{
	struct json_tokener *tokener = json_tokener_new();
	char *ascii = dm_pool_strdup(pool, text);
	struct json_object *root;
	struct json_object *value = NULL;
	const char *found;

	/* The strict parser of json-c 0.18 takes any byte past ASCII for a control character. */
	for (char *at = ascii; *at; at++)
		if ((unsigned char)*at > 0x7f)
			*at = '?';
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	if (!json_object_put(json_tokener_parse_ex(tokener, ascii, -1)))
		fail_msg("this is not JSON:\n%s", text);
	json_tokener_set_flags(tokener, JSON_TOKENER_VALIDATE_UTF8);
	root = json_tokener_parse_ex(tokener, text, -1);
	if (!root || json_pointer_get(root, pointer, &value) < 0)
		fail_msg("no %s in:\n%s", pointer, text);
	found = dm_pool_strdup(pool, value ? json_object_get_string(value) : "null");
	json_object_put(root);
	json_tokener_free(tokener);
	return found;
}

#endif
