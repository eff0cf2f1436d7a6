/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings in a segment's text, as we and as stock LVM read them. */
#include "fixture.h"
#include "format/metadata/node_edit.h"
#include "format/segment/settings_store.h"
#include "system/lvm/installed.h"

struct volume {
	struct dm_config_tree *tree;
	struct lvwc_vg vg;
	struct lvwc_lv lv;
};

static void volume_release(struct volume *volume)
{
	dm_config_destroy(volume->tree);
}

static void volume_init(struct volume *volume, struct lvwc_ctx *ctx, const char *keys)
{
	char text[1024];

	lvwc_format(text, sizeof(text),
		    "data { segment_count = 1 segment1 { type = \"writecache\" %s } }", keys);
	volume->tree = dm_config_from_string(text);
	assert_non_null(volume->tree);
	volume->vg = (struct lvwc_vg){ .ctx = ctx, .name = "vg", .pool = volume->tree->mem };
	volume->lv =
		(struct lvwc_lv){ .vg = &volume->vg, .name = "data", .node = volume->tree->root };
}

#define SIZED "writecache_block_size = 4096 "
#define PAIR(key, value)                                                                           \
	"writecache_setting_key = \"" key "\" writecache_setting_val = \"" value "\""

static void import_gives_what_the_kernel_gets(void **state)
{
	static const char *const cases[][2] = {
		{ "writecache_block_size = 0", "" },
		{ SIZED "high_watermark = 0 max_age = 5", "high_watermark=0 max_age=5" },
		{ SIZED "nofua = 0", "nofua=1" },
		{ SIZED "cleaner = 0", "" },
		{ SIZED "fua = 1 nofua = 1", "nofua=1" },
		{ SIZED "metadata_only = 1 pause_writeback = 0",
		  "metadata_only=1 pause_writeback=0" },
		{ SIZED "start_sector = 8", "" },
		{ SIZED PAIR("start_sector", "2048"), "start_sector=2048" },
		{ SIZED "pause_writeback = 1 " PAIR("Pause_Writeback", "2"), "pause_writeback=2" },
		{ SIZED PAIR("metadata_only", "nofua"), "nofua=1 metadata_only=1" },
		{ SIZED PAIR("novelty", "7"), "novelty=7" },
	};

	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		LVWC_AUTO(volume_release) struct volume volume;
		struct lvwc_settings settings;

		volume_init(&volume, *state, cases[i][0]);
		assert_int_equal(lvwc_settings_import(&volume.lv, &settings), 0);
		assert_described(&settings, cases[i][1]);
		assert_int_equal(settings.block_size, 4096);
	}
}

static void damage_is_named(void **state)
{
	static const char *const cases[][2] = {
		{ "", "writecache_block_size" },
		{ "writecache_block_size = 1000", "writecache_block_size" },
		{ SIZED "max_age = \"5\"", "max_age" },
		{ SIZED "max_age = -1", "max_age" },
		{ SIZED "max_age { }", "max_age" },
		{ SIZED "writecache_setting_key = \"x\"", "writecache_setting_val" },
	};

	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		LVWC_AUTO(volume_release) struct volume volume;
		struct lvwc_settings settings;

		volume_init(&volume, *state, cases[i][0]);
		assert_int_equal(lvwc_settings_import(&volume.lv, &settings), -EBADMSG);
		assert_mentions(lvwc_ctx_error(*state), cases[i][1]);
	}
}

/* This is what LVM 2.03.16 stores for --cachesettings metadata_only=1. */
static void a_pair_that_cannot_load_can_be_mended(void **state)
{
	LVWC_AUTO(volume_release) struct volume volume;
	const struct lvwc_settings_change change = { .set = settings_of(*state, "metadata_only") };
	struct lvwc_settings settings;

	volume_init(&volume, *state, SIZED PAIR("metadata_only", "1"));
	assert_int_equal(lvwc_settings_import(&volume.lv, &settings), 0);
	assert_int_equal(lvwc_settings_validate(*state, "vg/data", &settings, 0, NULL), -EINVAL);
	assert_mentions(lvwc_ctx_error(*state), "metadata_only=default");
	lvwc_settings_apply(&settings, &change);
	assert_true(lvwc_settings_equal(&settings, &change.set));
}

static void count_warning(void *count, enum lvwc_log_level level, const char *message)
{
	(void)message;
	*(int *)count += level == LVWC_LOG_WARNING;
}

static void forget_keys_that_lvm_2_03_16_lacks(struct volume *volume)
{
	struct dm_config_node *segment = lvwc_lv_first_segment(&volume->lv);

	lvwc_node_unset(segment, "start_sector");
	lvwc_node_unset(segment, "metadata_only");
	lvwc_node_unset(segment, "pause_writeback");
}

static void exports_import_back_and_survive_old_lvm_unless_warned(void **state)
{
	int warnings;

	((struct lvwc_ctx *)*state)->lvm_version = (struct lvwc_text){ "2.03.16" };
	for (int round = 0; round < ROUNDS; round++) {
		LVWC_AUTO(volume_release) struct volume volume;
		const struct lvwc_settings before = random_settings();
		struct lvwc_settings settings = random_settings();
		struct lvwc_settings again;

		if (!settings.given[LVWC_SETTING_START_SECTOR] && random_below(4) == 0) {
			lvwc_format(settings.other_key, sizeof(settings.other_key), "novelty");
			lvwc_format(settings.other_value, sizeof(settings.other_value), "7");
		}
		volume_init(&volume, *state, "");
		assert_int_equal(lvwc_settings_export(&volume.lv, &before,
						      lvwc_stock_has_newer_keys(volume.lv.vg->ctx)),
				 0);
		assert_int_equal(lvwc_settings_export(&volume.lv, &settings,
						      lvwc_stock_has_newer_keys(volume.lv.vg->ctx)),
				 0);
		assert_int_equal(lvwc_settings_import(&volume.lv, &again), 0);
		assert_true(lvwc_settings_equal(&settings, &again));

		warnings = 0;
		lvwc_settings_warn_portability("vg/data", &settings,
					       lvwc_stock_has_newer_keys(*state), count_warning,
					       &warnings);
		forget_keys_that_lvm_2_03_16_lacks(&volume);
		assert_int_equal(lvwc_settings_import(&volume.lv, &again), 0);
		assert_int_equal(lvwc_settings_equal(&settings, &again), warnings == 0);
		assert_int_equal(again.value[LVWC_SETTING_START_SECTOR],
				 settings.value[LVWC_SETTING_START_SECTOR]);
	}
}

static void a_newer_lvm_gets_its_own_keys_in_place_of_the_pair(void **state)
{
	LVWC_AUTO(volume_release) struct volume volume;
	const struct lvwc_settings settings =
		settings_of(*state, "pause_writeback=7 metadata_only");
	struct lvwc_ctx *ctx = *state;
	int warnings = 0;
	uint64_t value;

	ctx->lvm_version = (struct lvwc_text){ "2.03.18" };
	volume_init(&volume, ctx, SIZED PAIR("pause_writeback", "100"));
	lvwc_settings_warn_portability("vg/data", &settings, lvwc_stock_has_newer_keys(ctx),
				       count_warning, &warnings);
	assert_int_equal(warnings, 0);
	assert_int_equal(lvwc_settings_export(&volume.lv, &settings,
					      lvwc_stock_has_newer_keys(volume.lv.vg->ctx)),
			 0);
	assert_null(lvwc_node_get(lvwc_lv_first_segment(&volume.lv), "writecache_setting_key"));
	assert_true(lvwc_node_u64(lvwc_lv_first_segment(&volume.lv), "metadata_only", &value));
	assert_true(lvwc_node_u64(lvwc_lv_first_segment(&volume.lv), "pause_writeback", &value));
	assert_int_equal(value, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CONTEXT(import_gives_what_the_kernel_gets),
		WITH_CONTEXT(damage_is_named),
		WITH_CONTEXT(a_newer_lvm_gets_its_own_keys_in_place_of_the_pair),
		WITH_CONTEXT(a_pair_that_cannot_load_can_be_mended),
		WITH_CONTEXT(exports_import_back_and_survive_old_lvm_unless_warned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
