/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/settings_json.h"

void lvwc_json_add_settings(struct json_object *object, const struct lvwc_settings *settings)
{
	struct json_object *given;

	lvwc_json_add_number(object, "block_size", settings->block_size);
	given = lvwc_json_nest(object, "settings", json_object_new_object());
	for (enum lvwc_setting_id id = 0; given && id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id])
			json_object_object_add(
				given, lvwc_setting_key(id),
				lvwc_setting_is_flag(id)
					? json_object_new_boolean(true)
					: json_object_new_uint64(settings->value[id]));
}
