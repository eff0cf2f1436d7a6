/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Additions to image/json_fields.h for reports of measured figures. */
#ifndef LVWC_REPORT_JSON_H
#define LVWC_REPORT_JSON_H

#include "image/json_fields.h"
#include "report/text.h"

static inline void lvwc_json_add_real(struct json_object *object, const char *key, double number)
{
	json_object_object_add(object, key,
			       json_object_new_double_s(number, lvwc_decimal(number, 3).text));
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

#endif
