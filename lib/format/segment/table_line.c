/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/table_line.h"

#include <inttypes.h>
#include <libdevmapper.h>
#include <string.h>
#include <strings.h>

#define FIXED_WORDS 5 /* mode, origin, cache, block size, count */
#define MOST_WORDS 64

void lvwc_table_line_format(enum lvwc_mode mode, const char *origin, const char *cache,
			    const struct lvwc_settings *settings, char line[LVWC_TABLE_LINE_SIZE])
{
	char words[LVWC_SETTINGS_TEXT_SIZE] = "";
	unsigned count = 0;

	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++) {
		if (!settings->given[id])
			continue;
		lvwc_append(words, sizeof(words), " %s", lvwc_setting_key(id));
		if (!lvwc_setting_is_flag(id))
			lvwc_append(words, sizeof(words), " %" PRIu64, settings->value[id]);
		count += lvwc_setting_is_flag(id) ? 1 : 2;
	}
	/* The metadata has room for only one of these two. */
	if (settings->other_key[0] && !settings->given[LVWC_SETTING_START_SECTOR]) {
		lvwc_append(words, sizeof(words), " %s %s", settings->other_key,
			    settings->other_value);
		count += 2;
	}
	lvwc_format(line, LVWC_TABLE_LINE_SIZE, "%c %s %s %" PRIu32 " %u%s",
		    mode == LVWC_MODE_PMEM ? 'p' : 's', origin, cache, settings->block_size, count,
		    words);
}

size_t lvwc_table_words_read(const char *const *words, size_t count, struct lvwc_settings *settings)
{
	size_t at = 0;

	while (at < count) {
		enum lvwc_setting_id id = lvwc_setting_find(words[at]);
		uint64_t value = 1;

		if (id == LVWC_SETTING_COUNT)
			break;
		if (!lvwc_setting_is_flag(id) &&
		    (at + 1 == count || !lvwc_parse_u64(words[at + 1], &value) ||
		     value > INT64_MAX))
			break;
		lvwc_setting_set(settings, id, value);
		at += lvwc_setting_is_flag(id) ? 1 : 2;
	}
	return at;
}

/* A newer kernel may know more than we do: keep its first such pair, and read on. */
static void read_options(const char *const *words, size_t count, struct lvwc_settings *settings)
{
	size_t at = 0;

	while ((at += lvwc_table_words_read(words + at, count - at, settings)) < count) {
		const char *key = words[at++];
		bool has_value = at < count && lvwc_setting_find(words[at]) == LVWC_SETTING_COUNT;
		const char *value = has_value ? words[at++] : key;

		if (settings->other_key[0])
			continue;
		lvwc_format(settings->other_key, sizeof(settings->other_key), "%s", key);
		lvwc_format(settings->other_value, sizeof(settings->other_value), "%s", value);
	}
}

static bool read_line(char *line, struct lvwc_table_line *out)
{
	char *words[MOST_WORDS];
	int count = dm_split_words(line, MOST_WORDS, 0, words);
	uint64_t block_size;
	uint64_t option_count;

	/* The count is not relied on: before Linux 5.9.14 the kernel got it wrong. */
	if (count < FIXED_WORDS || count == MOST_WORDS ||
	    !lvwc_parse_device(words[1], &out->origin) ||
	    !lvwc_parse_device(words[2], &out->cache) || !lvwc_parse_u64(words[3], &block_size) ||
	    block_size == 0 || block_size > UINT32_MAX || !lvwc_parse_u64(words[4], &option_count))
		return false;
	if (strcasecmp(words[0], "p") == 0)
		out->mode = LVWC_MODE_PMEM;
	if (strcasecmp(words[0], "s") == 0)
		out->mode = LVWC_MODE_SSD;
	out->settings.block_size = (uint32_t)block_size;
	read_options((const char *const *)words + FIXED_WORDS, (size_t)count - FIXED_WORDS,
		     &out->settings);
	return out->mode != LVWC_MODE_UNKNOWN;
}

int lvwc_table_line_parse(struct lvwc_ctx *ctx, const char *line, struct lvwc_table_line *out)
{
	char copy[LVWC_TABLE_LINE_SIZE];

	memset(out, 0, sizeof(*out));
	if (!lvwc_format(copy, sizeof(copy), "%s", line) || !read_line(copy, out))
		return lvwc_fail(ctx, -EBADMSG, "cannot understand the writecache table \"%.200s\"",
				 line);
	return 0;
}
