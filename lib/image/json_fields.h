/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Members of JSON reports, in which what is unknown is null. */
#ifndef LVWC_IMAGE_JSON_FIELDS_H
#define LVWC_IMAGE_JSON_FIELDS_H

#include <json.h>

#include "core/util.h"

static inline void lvwc_json_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

/* A negative number is unknown. */
static inline void lvwc_json_add_number(struct json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, number >= 0 ? json_object_new_int64(number) : NULL);
}

static inline void lvwc_json_add_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

/* The object owns the text. */
static inline const char *lvwc_json_text(struct json_object *object)
{
	return json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
							      JSON_C_TO_STRING_SPACED |
							      JSON_C_TO_STRING_NOSLASHESCAPE);
}

#endif
