/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The changes to caches that an archive shows. */
#include "../report/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/files.h"
#include "core/text.h"
#include "format/metadata/excerpt.h"
#include "format/metadata/import.h"
#include "report/history/changes.h"
#include "system/lvm/config_load.h"

#define MOST_VERSIONS 5
#define MANY_VERSIONS 300
#define VOLUMES 4

/* One version of a VG, and the command that ended it. The last in a list is the current one. */
struct version {
	const char *lv; /* its name, or "" when it does not exist */
	const char *command;
	const char *settings;
	const char *lvs;   /* the text of all its LVs, in place of those that `lv` stands for */
	unsigned cachevol; /* the digit in its UUID, or 0 without a cache */
	bool is_interim;
	bool is_of_earlier_vg;
	bool is_unreadable;
};

static const char *linear(const char *name, unsigned id, unsigned extent, const char *more)
{
	return lvwc_pool_printf(pool,
				"%s { id = \"L%031u\" status = [\"READ\", \"WRITE\"] %s "
				"segment_count = 1 segment1 { start_extent = 0 "
				"extent_count = 1 type = \"striped\" stripe_count = 1 stripes = "
				"[\"pv0\", %u] } }\n",
				name, id, more, extent);
}

static const char *text_of(const struct version *version, unsigned seqno, const char *description)
{
	const char *lvs = version->lvs     ? version->lvs
			  : version->lv[0] ? linear(version->lv, 0, 0, "")
					   : "";

	if (version->cachevol)
		lvs = lvwc_pool_printf(
			pool,
			"%s%s%s { id = \"L%031u\" status = [\"READ\", \"WRITE\", \"VISIBLE\"] "
			"segment_count = 1 segment1 { start_extent = 0 extent_count = 1 "
			"type = \"writecache\" origin = \"o_wcorig\" writecache = \"c_cvol\" "
			"writecache_block_size = 512 %s } }\n",
			linear("o_wcorig", 9, 0, ""),
			linear("c_cvol", version->cachevol, 1,
			       version->is_interim ? "tags = [\"lvwc_bridge\"]" : ""),
			version->lv, 0U, version->settings ? version->settings : "");
	return lvwc_pool_printf(
		pool,
		"description = \"%s\" creation_time = %u vg { id = \"V%031u\" seqno = %u format = "
		"\"lvm2\" extent_size = 8192 status = [\"READ\", \"WRITE\"] "
		"physical_volumes { pv0 { id = \"P%031u\" device = \"/dev/a\" status = "
		"[\"ALLOCATABLE\"] pe_start = 2048 pe_count = 99 } } logical_volumes { %s } }",
		description, seqno, version->is_of_earlier_vg, seqno, 0U, lvs);
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

/* Gives each change as its time, volume, kind and command. */
static const char *changes_in(const struct version *versions)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;
	char folder[] = "archive-XXXXXX";
	struct lvwc_cache_change *change;
	const char *found = "";
	unsigned count = 0;

	assert_non_null(mkdtemp(folder));
	for (; versions[count].command; count++) {
		FILE *file = fopen(lvwc_path("%s/vg_%05u-1.vg", folder, count).text, "w");
		const char *description = lvwc_pool_printf(pool, "Created *before* executing '%s'",
							   versions[count].command);

		assert_non_null(file);
		fputs(versions[count].is_unreadable
			      ? "vg {"
			      : text_of(&versions[count], count + 1, description),
		      file);
		assert_int_equal(fclose(file), 0);
	}
	assert_int_equal(
		lvwc_ctx_set_option(ctx, LVWC_OPTION_CONFIG,
				    lvwc_pool_printf(pool, "backup/archive_dir=\"%s\"", folder)),
		0);
	assert_int_equal(lvwc_config_load(ctx), 0);
	if (lvwc_vg_from_text(ctx, text_of(&versions[count], count + 1, "now"), "a test", &vg) < 0)
		fail_msg("%s", lvwc_ctx_error(ctx));
	assert_int_equal(lvwc_find_cache_changes(pool, vg, &change), 0);
	nftw(folder, remove_file, 2, FTW_DEPTH);

	for (; change; change = change->next)
		found = lvwc_pool_printf(pool, "%s%s%d %s %s by %s", found, found[0] ? ", " : "",
					 (int)change->event.time, change->event.volume,
					 change->event.kind,
					 change->event.command ? change->event.command : "?");
	return found;
}

/* clang-format off */
#define V(name, cache, ...)                                                                        \
	{                                                                                          \
		.lv = (name), .cachevol = (cache), .command = __VA_ARGS__                          \
	}
/* clang-format on */

static void each_change_has_its_time_and_command(void **state)
{
	static const struct {
		struct version versions[MOST_VERSIONS];
		const char *changes;
	} cases[] = {
		{ { V("a", 0, "x"), V("a", 0, NULL) }, "" },
		{ { V("a", 0, "lvs"), V("a", 1, NULL) }, "-1 vg/a attached by ?" },
		{ { V("a", 1, NULL) }, "-1 vg/a attached by ?" },
		{ { V("", 0, "lvwc make"), V("a", 1, "lvwc drop"), V("", 0, NULL) },
		  "1 vg/a attached by lvwc make, 2 vg/a removed by lvwc drop" },
		{ { V("a", 0, "lvwc on"), V("a", 1, "lvwc rename"), V("b", 1, "lvwc tune"),
		    V("b", 1, NULL, .settings = "max_age = 5") },
		  "1 vg/a attached by lvwc on, 3 vg/b tuned by lvwc tune" },
		{ { V("a", 0, "lvwc on"), V("a", 1, "lvwc off"),
		    V("a", 1, "lvwc off", .settings = "cleaner = 1"), V("a", 0, NULL) },
		  "1 vg/a attached by lvwc on, 3 vg/a detached by lvwc off" },
		{ { V("a", 0, "lvwc on"), V("a", 1, "lvwc clean"),
		    V("a", 1, "lvwc off", .settings = "cleaner = 1"), V("a", 0, NULL) },
		  "1 vg/a attached by lvwc on, 2 vg/a tuned by lvwc clean, 3 vg/a detached by lvwc "
		  "off" },
		{ { V("a", 0, "lvwc on"), V("a", 1, "lvwc grow"),
		    V("a", 2, "lvwc grow", .is_interim = true), V("a", 3, NULL) },
		  "1 vg/a attached by lvwc on, 3 vg/a replaced by lvwc grow" },
		{ { V("a", 0, "x"), V("a", 0, "lvwc on", .is_unreadable = true), V("a", 1, NULL) },
		  "-1 vg/a attached by ?" },
		{ { V("a", 1, "lvwc old", .is_of_earlier_vg = true), V("a", 0, "lvwc on"),
		    V("a", 1, NULL) },
		  "2 vg/a attached by lvwc on" },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(cases); i++)
		assert_string_equal(changes_in(cases[i].versions), cases[i].changes);
}

/* One volume of several. With `is_pool`, it is the data of a thin pool. */
struct volume {
	bool exists, is_pool;
	unsigned name, cachevol, max_age;
};

/* `more` goes into every LV. A cachevol keeps its name when another takes its place. */
static const char *lvs_of(const struct volume *volume, unsigned index, const char *more)
{
	const char *stem = lvwc_pool_printf(pool, "v%u_%u", index, volume->name);
	const char *name = lvwc_pool_printf(pool, "%s%s", stem, volume->is_pool ? "_tdata" : "");
	const char *text = "";
	const unsigned id = 10 * index;

	if (!volume->exists)
		return text;
	if (volume->is_pool)
		text = lvwc_pool_printf(
			pool,
			"%s%s { id = \"L%031u\" status = [\"READ\"] %s segment_count = 1 segment1 "
			"{ "
			"start_extent = 0 extent_count = 1 type = \"thin-pool\" metadata = \"m%u\" "
			"pool = \"%s\" transaction_id = 0 chunk_size = 128 } }\n",
			linear(lvwc_words("m%u", index).text, id + 7, id + 2, more), stem, id + 8,
			more, index, name);
	if (!volume->cachevol)
		return lvwc_pool_printf(pool, "%s%s", text, linear(name, id, id, more));
	return lvwc_pool_printf(
		pool,
		"%s%s%s%s { id = \"L%031u\" status = [\"READ\"] %s segment_count = 1 segment1 { "
		"start_extent = 0 extent_count = 1 type = \"writecache\" origin = \"o%u\" "
		"writecache = \"c%u\" writecache_block_size = 512 max_age = %u } }\n",
		text, linear(lvwc_words("o%u", index).text, id + 9, id, more),
		linear(lvwc_words("c%u", index).text, id + volume->cachevol, id + 1, more), name,
		id, more, index, index, 1 + volume->max_age);
}

static void change_at_random(struct volume *volume, unsigned *seed)
{
	const unsigned value = (unsigned)rand_r(seed) % 3;

	switch (rand_r(seed) % 5) {
	case 0:
		volume->exists = value;
		break;
	case 1:
		volume->is_pool = !value;
		break;
	case 2:
		volume->name = value;
		break;
	case 3:
		volume->cachevol = value;
		break;
	default:
		volume->max_age = value;
	}
}

/* With `is_restless`, every LV differs from one version to the next, so no excerpt lacks any. */
static const char *random_changes(bool is_restless)
{
	struct version versions[MANY_VERSIONS] = { 0 };
	struct volume volumes[VOLUMES] = { 0 };
	unsigned seed = 1;

	for (unsigned at = 0; at < MANY_VERSIONS; at++) {
		const char *more = rand_r(&seed) % 2 ? "# another spelling\n" : "";

		change_at_random(&volumes[rand_r(&seed) % VOLUMES], &seed);
		versions[at] = (struct version){ .lvs = "", .is_unreadable = at % 40 == 20 };
		if (at + 1 < MANY_VERSIONS)
			versions[at].command = lvwc_pool_printf(pool, "lvwc %u", at);
		if (is_restless)
			more = lvwc_pool_printf(pool, "version = %u", at);
		for (unsigned i = 0; i < VOLUMES; i++)
			versions[at].lvs = lvwc_pool_printf(pool, "%s%s", versions[at].lvs,
							    lvs_of(&volumes[i], i, more));
	}
	return changes_in(versions);
}

static void excerpts_show_the_same_changes_as_whole_texts(void **state)
{
	static const char *const kinds[] = { "attached", "detached", "replaced", "tuned",
					     "removed" };
	const char *whole = random_changes(true);

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(kinds); i++)
		assert_non_null(strstr(whole, kinds[i]));
	assert_string_equal(random_changes(false), whole);
}

static void an_excerpt_has_only_what_a_change_concerns(void **state)
{
	LVWC_AUTO(lvwc_excerpts_release) struct lvwc_excerpts *excerpts = lvwc_excerpts_new();
	static const char *const steps[][2] = {
		{ "a {writecache=\"c\"} c {id=1} x {id=2}",
		  "a {writecache=\"c\"}c {id=1}x {id=2}" },
		{ "x { id = 2 } a {writecache=\"c\"} c {id=1}", "" },
		{ "a {writecache=\"c\"} c {id=3} x {id=2}", "a {writecache=\"c\"}c {id=3}" },
		{ "a {writecache=\"c\"} c {id=3}", "" },
		{ "a {writecache=\"c\"} c {id=3} x {id=2}", "x {id=2}" },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(steps); i++) {
		LVWC_AUTO(lvwc_free_release)
		char *excerpt = lvwc_excerpt(
			excerpts, lvwc_words("vg {logical_volumes {%s}}", steps[i][0]).text);

		assert_string_equal(excerpt,
				    lvwc_words("vg {logical_volumes {%s}}", steps[i][1]).text);
		lvwc_excerpts_settle(excerpts);
	}
	assert_null(lvwc_excerpt(excerpts, "vg {logical_volumes {a {writecache=\"c\""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_change_has_its_time_and_command),
		cmocka_unit_test(excerpts_show_the_same_changes_as_whole_texts),
		cmocka_unit_test(an_excerpt_has_only_what_a_change_concerns),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
