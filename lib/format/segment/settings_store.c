/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Settings in the text metadata. Stock LVM has keys for most of them, and one generic pair of
 * strings that it hands to the kernel unread. The pair carries what a key would not.
 */
#include "format/segment/settings_store.h"

#include <inttypes.h>
#include <string.h>

#include "format/metadata/node_edit.h"
#include "format/segment/table_line.h"

#define BLOCK_SIZE_KEY "writecache_block_size"
#define PAIR_KEY "writecache_setting_key"
#define PAIR_VALUE "writecache_setting_val"

static int fail_damaged(const struct lvwc_lv *lv, const char *key, const char *wanted)
{
	return lvwc_fail(lv->vg->ctx, -EBADMSG,
			 "%s/%s: the metadata is damaged: %s is not %s; vgcfgrestore(8) can bring "
			 "back an earlier copy",
			 lv->vg->name, lv->name, key, wanted);
}

static const struct dm_config_node *find_key(const struct lvwc_lv *lv, const char *key)
{
	return dm_config_find_node(lvwc_lv_first_segment(lv)->child, key);
}

static int read_number(const struct lvwc_lv *lv, const char *key, uint64_t *value)
{
	const struct dm_config_node *node = find_key(lv, key);

	if (!node || !node->v || node->v->type != DM_CFG_INT || node->v->v.i < 0)
		return fail_damaged(lv, key, "a whole number");
	*value = (uint64_t)node->v->v.i;
	return 0;
}

static int read_word(const struct lvwc_lv *lv, const char *key, char *word, size_t size)
{
	const struct dm_config_node *node = find_key(lv, key);

	if (!node || !node->v || node->v->type != DM_CFG_STRING ||
	    !lvwc_format(word, size, "%s", node->v->v.str))
		return fail_damaged(lv, key, "a short string");
	return 0;
}

static int import_pair(const struct lvwc_lv *lv, struct lvwc_settings *settings)
{
	struct lvwc_settings understood = *settings;
	const char *const words[] = { settings->other_key, settings->other_value };

	LVWC_TRY(read_word(lv, PAIR_KEY, settings->other_key, sizeof(settings->other_key)));
	LVWC_TRY(read_word(lv, PAIR_VALUE, settings->other_value, sizeof(settings->other_value)));
	if (lvwc_table_words_read(words, 2, &understood) == 2)
		*settings = understood;
	return 0;
}

int lvwc_settings_import(const struct lvwc_lv *lv, struct lvwc_settings *out)
{
	uint64_t value = 0;

	memset(out, 0, sizeof(*out));
	if (read_number(lv, BLOCK_SIZE_KEY, &value) < 0 ||
	    (value && (value < 512 || value > 65536 || (value & (value - 1)))))
		return fail_damaged(lv, BLOCK_SIZE_KEY, "a block size");
	out->block_size = value ? (uint32_t)value : 4096;

	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++) {
		if (lvwc_setting_table[id].storage == LVWC_KEY_IN_NO_LVM ||
		    !find_key(lv, lvwc_setting_key(id)))
			continue;
		LVWC_TRY(read_number(lv, lvwc_setting_key(id), &value));
		/* Stock gives the kernel every stored flag but cleaner, even one stored as 0. */
		if (lvwc_setting_is_flag(id) && id != LVWC_SETTING_CLEANER)
			value = 1;
		lvwc_setting_set(out, id, value);
	}
	return find_key(lv, PAIR_KEY) ? import_pair(lv, out) : 0;
}

static bool lvm_has_key(bool has_newer_keys, enum lvwc_setting_id id)
{
	enum lvwc_setting_storage storage = lvwc_setting_table[id].storage;

	return storage == LVWC_KEY_IN_EVERY_LVM ||
	       (storage == LVWC_KEY_SINCE_2_03_18 && has_newer_keys);
}

/* The setting that the pair carries, or LVWC_SETTING_COUNT for none of ours. */
static enum lvwc_setting_id paired_setting(bool has_newer_keys,
					   const struct lvwc_settings *settings)
{
	/* Without its start sector a cache could not be read at all. */
	if (settings->given[LVWC_SETTING_START_SECTOR])
		return LVWC_SETTING_START_SECTOR;
	/* The pair comes last in the table, where it would overrule what lvm sets under a key. */
	for (size_t id = 0; !settings->other_key[0] && id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id] && !lvm_has_key(has_newer_keys, id))
			return id;
	return LVWC_SETTING_COUNT;
}

int lvwc_settings_export(struct lvwc_lv *lv, const struct lvwc_settings *settings,
			 bool has_newer_keys)
{
	struct dm_config_node *segment = lvwc_lv_first_segment(lv);
	enum lvwc_setting_id paired = paired_setting(has_newer_keys, settings);
	const char *key = settings->other_key;
	const char *value = settings->other_value;
	char number[24];

	LVWC_TRY(lvwc_node_set_int(lv->vg, segment, BLOCK_SIZE_KEY, settings->block_size));
	lvwc_node_unset(segment, PAIR_KEY);
	lvwc_node_unset(segment, PAIR_VALUE);
	for (enum lvwc_setting_id id = 0; id < LVWC_SETTING_COUNT; id++) {
		lvwc_node_unset(segment, lvwc_setting_key(id));
		if (settings->given[id] && id != paired)
			LVWC_TRY(lvwc_node_set_int(lv->vg, segment, lvwc_setting_key(id),
						   (int64_t)settings->value[id]));
	}

	if (paired != LVWC_SETTING_COUNT) {
		key = lvwc_setting_key(paired);
		lvwc_format(number, sizeof(number), "%" PRIu64, settings->value[paired]);
		/* The pair is always two words, and the kernel does not mind a flag twice. */
		value = lvwc_setting_is_flag(paired) ? key : number;
	}
	if (!*key)
		return 0;
	LVWC_TRY(lvwc_node_set_string(lv->vg, segment, PAIR_KEY, key));
	return lvwc_node_set_string(lv->vg, segment, PAIR_VALUE, value);
}

void lvwc_settings_warn_portability(const char *volume, const struct lvwc_settings *settings,
				    bool has_newer_keys, lvwc_log_fn sink, void *data)
{
	enum lvwc_setting_id paired = paired_setting(has_newer_keys, settings);
	const char *paired_key =
		paired == LVWC_SETTING_COUNT ? settings->other_key : lvwc_setting_key(paired);

	if (paired != LVWC_SETTING_COUNT && settings->other_key[0])
		sink(data, LVWC_LOG_WARNING,
		     lvwc_words("%s: %s=%s is dropped, because %s needs its place in the metadata",
				volume, settings->other_key, settings->other_value, paired_key)
			     .text);
	for (enum lvwc_setting_id id = 0; id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id] && id != paired && !lvm_has_key(has_newer_keys, id))
			sink(data, LVWC_LOG_WARNING,
			     lvwc_words("%s: LVM before 2.03.18 cannot keep %s beside %s: it "
					"activates the "
					"cache without it, and drops it at its next change to the "
					"volume "
					"group",
					volume, lvwc_setting_key(id), paired_key)
				     .text);
}
