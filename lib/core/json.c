/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/json.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

char *lvwc_valid_utf8(const char *text)
{
	size_t left = strlen(text);
	size_t room = strlen(REPLACEMENT) * left;
	iconv_t converter = iconv_open("UTF-8", "UTF-8");
	char *in = (char *)text;
	char *valid;
	char *out;

	if ((intptr_t)converter == -1)
		return NULL;
	valid = out = calloc(1, room + 1);
	for (; valid && iconv(converter, &in, &left, &out, &room) == (size_t)-1; in++, left--) {
		out = stpcpy(out, REPLACEMENT);
		room -= strlen(REPLACEMENT);
	}
	iconv_close(converter);
	return valid;
}

const char *lvwc_json_format(struct json_object *object, int flags)
{
	const char *raw = json_object_to_json_string_ext(
		object, flags | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
	char *text = raw ? lvwc_valid_utf8(raw) : NULL;

	json_object_set_userdata(object, text, json_object_free_userdata);
	return text;
}

char *lvwc_json_quote(const char *text)
{
	struct json_object *string = json_object_new_string(text);
	const char *quoted = string ? lvwc_json_format(string, 0) : NULL;
	char *copy = quoted ? strdup(quoted) : NULL;

	json_object_put(string);
	return copy;
}
