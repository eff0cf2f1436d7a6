/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/settings.h"

#include <blkid.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define GAPS " \t\n\"'"

static bool search_file(const char *path, const char *key, lvwc_boot_setting_fn visit, void *data)
{
	LVWC_AUTO(lvwc_free_release) char *line = NULL;
	FILE *file = fopen(path, "re");
	bool ended = false;
	size_t size = 0;

	if (!file)
		return false;
	while (!ended && getline(&line, &size, file) > 0) {
		char *rest = NULL;

		for (const char *word = strtok_r(line, GAPS, &rest); word && *word != '#' && !ended;
		     word = strtok_r(NULL, GAPS, &rest)) {
			if (!lvwc_starts_with(word, key))
				continue;
			/* A quotation mark parts the value from its key. */
			word = word[strlen(key)] ? word + strlen(key) : strtok_r(NULL, GAPS, &rest);
			ended = visit(word ? word : "", path, data);
		}
	}
	(void)fclose(file);
	return ended;
}

bool lvwc_boot_each_setting(const char *files, const char *key, lvwc_boot_setting_fn visit,
			    void *data)
{
	LVWC_AUTO(globfree) glob_t found = lvwc_glob(files);

	for (size_t i = 0; i < found.gl_pathc; i++)
		if (search_file(found.gl_pathv[i], key, visit, data))
			return true;
	return false;
}

static bool keep(const char *value, const char *file, void *data)
{
	struct lvwc_boot_setting *setting = data;

	lvwc_format(setting->value, sizeof(setting->value), "%s", value);
	lvwc_format(setting->file, sizeof(setting->file), "%s", file);
	return false;
}

struct lvwc_boot_setting lvwc_boot_setting(const char *files, const char *key)
{
	struct lvwc_boot_setting setting = { 0 };

	lvwc_boot_each_setting(files, key, keep, &setting);
	return setting;
}

/* udev's links answer for a tag, because a scan would hang on a suspended device. */
void lvwc_boot_device_path(const char *value, char *path, size_t size)
{
	LVWC_AUTO(lvwc_free_release) char *tag = NULL;
	LVWC_AUTO(lvwc_free_release) char *text = NULL;
	char encoded[256];

	lvwc_format(path, size, "%s", value);
	if (value[0] == '/' || blkid_parse_tag_string(value, &tag, &text) < 0 ||
	    blkid_encode_string(text, encoded, sizeof(encoded)) < 0)
		return;
	for (char *at = tag; *at; at++)
		*at = (char)tolower(*at);
	lvwc_format(path, size, "/dev/disk/by-%s/%s", tag, encoded);
}
