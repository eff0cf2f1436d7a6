/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Members of JSON reports, in which what is unknown is null. */
#pragma once

#include <json.h>

#include "core/quantity.h"

/* A path may be in any encoding. Each byte that is not UTF-8 becomes U+FFFD. The caller frees it.
 */
char *lvwc_valid_utf8(const char *text);
/* The object owns the text, which is NULL when memory runs out. `flags` are json-c's. */
const char *lvwc_json_format(struct json_object *object, int flags);

static inline void lvwc_json_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

/* A negative number is unknown. */
static inline void lvwc_json_add_number(struct json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, number >= 0 ? json_object_new_int64(number) : NULL);
}

/* Here too, a negative number is unknown. */
static inline void lvwc_json_add_real(struct json_object *object, const char *key, double number)
{
	json_object_object_add(
		object, key,
		number >= 0 ? json_object_new_double_s(number, lvwc_decimal(number, 3).text)
			    : NULL);
}

static inline void lvwc_json_add_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

static inline const char *lvwc_json_text(struct json_object *object)
{
	return lvwc_json_format(object, JSON_C_TO_STRING_PRETTY);
}

/* Adds a new array or object under the key, or at the end of an array if that is NULL. */
static inline struct json_object *lvwc_json_nest(struct json_object *parent, const char *key,
						 struct json_object *child)
{
	if (!child || (key ? json_object_object_add(parent, key, child)
			   : json_object_array_add(parent, child)) < 0) {
		json_object_put(child);
		return NULL;
	}
	return child;
}
