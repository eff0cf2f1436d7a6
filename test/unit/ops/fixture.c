/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fixture.h"

#include <ctype.h>

#include "../core/support.h"
#include "world.h"

#include "format/metadata/import.h"
#include "format/segment/presets.h"
#include "plan/ops/safeguards.h"
#include "system/lvm/config_load.h"

#define MAX_ROWS 256
#define MAX_FACTS 32
#define TEXT_SIZE 8192

struct trial {
	char name[128];
	const struct table *table;
	const struct row *row;
	struct lvwc_ctx *ctx;
	struct world world;
	struct lvwc_request request;
	const char *cachedevices[3];
	struct lvwc_journal journal;
	struct lvwc_round round;
};

static void make_request(struct trial *trial)
{
	const struct row *row = trial->row;
	const bool *has = trial->world.has;
	struct lvwc_request *request = &trial->request;
	static const char *const lvcreate_args[] = { "--size", "32m", NULL };
	const char *cachevol = row->cachevol || row->cachedevice || row->cache_mib
				       ? row->cachevol
				       : trial->table->cachevol;

	trial->cachedevices[0] = row->cachedevice;
	trial->cachedevices[1] = row->second_device;
	*request = (struct lvwc_request){
		.operation = trial->table->operation,
		.volume = { "vg", "lv" },
		.change_given = row->settings,
		.options = { .force = has[FORCE],
			     .discard_cached_writes = has[DISCARD],
			     .remove_cachevol = has[UNCACHE],
			     .keep_cachevol = has[KEEP_CACHEVOL],
			     .partition = has[PARTITION],
			     .sorted = has[SORTED],
			     .interactive = has[INTERACTIVE],
			     .ignore_skip = has[IGNORE_SKIP],
			     .max_pause_ms = has[MAX_PAUSE] ? 1000 : has[GENEROUS_PAUSE] * 60000ULL,
			     .cachevol = cachevol,
			     .cachedevices = row->cachedevice ? trial->cachedevices : NULL,
			     .cachesize = row->cache_mib * LVWC_MIB,
			     .cachelegs = row->legs,
			     .lvcreate_args = lvcreate_args },
	};
	if (cachevol)
		assert_ok(trial->ctx,
			  lvwc_volume_name_parse(trial->ctx, cachevol, "vg", &request->cachevol));
	assert_ok(trial->ctx, lvwc_settings_change_parse(trial->ctx, NULL, LVWC_ARGS(row->settings),
							 &request->change));
	lvwc_settings_apply(&request->initial_settings, &request->change);
}

static void make_journal(struct trial *trial)
{
	const struct world *world = &trial->world;

	for (size_t i = 0; i < LVWC_COUNT(trial->row->done) && trial->row->done[i].action; i++) {
		const struct past_step *past = &trial->row->done[i];
		const struct lvwc_step step = {
			.action = past->action,
			.undo = past->undo,
			.removes_lv = past->removes_lv,
			.lv = past->lv ? lvwc_vg_find_lv(world->now.vg, past->lv) : NULL,
			.device = past->device ? world_device(world, past->device) : NULL,
		};

		assert_true(!past->lv || step.lv);
		lvwc_journal_add(&trial->journal, &step, past->failed);
	}
	trial->journal.settled_blocks = world->has[SETTLED] ? DIRTY_BLOCKS : 0;
}

/* Plans as the executor does, which spares the safeguards to what changes no metadata or table. */
static int plan(struct trial *trial)
{
	const char *operation = trial->table->operation;
	bool is_guarded = strcmp(operation, "flush") != 0 && strcmp(operation, "check") != 0 &&
			  strcmp(operation, "table_line") != 0;

	for (unsigned count = 0; count < MAX_FACTS; count++) {
		int rc = lvwc_round_plan(&trial->round, trial->table->planner,
					 is_guarded ? lvwc_plan_safeguards : NULL, &trial->request,
					 &trial->world.now, &trial->journal);

		if (rc != LVWC_WANTS_FACT)
			return rc;
		world_gather(&trial->world, &trial->request, &trial->round.wanted);
	}
	return LVWC_WANTS_FACT;
}

/* The cachevol or LV that the step is about, or else its device without the VG's name. */
static const char *object_of(const struct lvwc_step *step)
{
	if (step->cachevol.name[0] && step->action != LVWC_DO_CREATE_VOLUME)
		return step->cachevol.name;
	if (step->lv && step->action != LVWC_DO_MAP)
		return step->lv->name;
	if (step->partition)
		return step->partition->path;
	if (step->device)
		return step->device->path;
	return step->mapping.name[0] ? step->mapping.name + strlen("vg-") : "";
}

static void describe_step(const struct lvwc_step *step, char text[TEXT_SIZE])
{
	bool shows_settings = step->action == LVWC_DO_LOAD || step->action == LVWC_DO_SWITCH ||
			      lvwc_action_commits(step->action);
	const char *upper = lvwc_action_type(step->action)->name;
	char name[32] = "";
	bool makes_live = step->action == LVWC_DO_START || step->action == LVWC_DO_SWITCH;
	char settings[LVWC_SETTINGS_TEXT_SIZE] = "";
	const char *const qualifiers[] = {
		settings,
		step->action == LVWC_DO_ERASE &&
				step->table.settings.value[LVWC_SETTING_START_SECTOR] == 2048
			? "at 2048"
			: "",
		makes_live && step->mapping.read_only ? "read-only" : "",
		step->action == LVWC_DO_BYPASS && step->most_dirty_blocks ? "with blocks" : "",
		step->deferred ? "deferred" : "",
		step->if_closed ? "if closed" : "",
		step->may_fail ? "may fail" : "",
		step->outlives_error ? "outlives error" : "",
		step->sorted ? "sorted" : "",
		step->discards_unreadable ? "discards" : "",
		step->removes_lv ? "to remove" : "",
		step->accepted_faults ? "accepts" : "",
		step->undo ? "undoable" : "",
	};

	for (size_t i = 0; upper[i] && i + 1 < sizeof(name); i++)
		name[i] = (char)tolower(upper[i]);
	if (shows_settings)
		lvwc_settings_describe(&step->table.settings, settings, sizeof(settings));
	lvwc_append(text, TEXT_SIZE, "%s%s%s%s", text[0] ? ", " : "", name,
		    object_of(step)[0] ? " " : "", object_of(step));
	for (size_t i = 0; i < LVWC_COUNT(qualifiers); i++)
		if (qualifiers[i][0])
			lvwc_append(text, TEXT_SIZE, " (%s)", qualifiers[i]);
}

static void check_plan(const struct trial *trial, int rc)
{
	const struct lvwc_round *round = &trial->round;
	const struct row *row = trial->row;
	char steps[TEXT_SIZE] = "";
	char said[TEXT_SIZE] = "";
	const bool *has = trial->world.has;
	bool lacks_pv = has[DISK0_MISSING] || has[PMEM_MISSING] || has[SSD_MISSING];
	bool changes = false;

	for (size_t i = 0; i < round->step_count; i++) {
		const struct lvwc_step *step = round->steps[i];

		/* Rule 3: a load shows as part of the switch only if nothing comes between. */
		if (step->action == LVWC_DO_LOAD && i + 1 < round->step_count &&
		    round->steps[i + 1]->action == LVWC_DO_SWITCH)
			round->steps[i + 1]->table = step->table;
		else
			describe_step(step, steps);
		lvwc_append(said, sizeof(said), "%s\n", step->text);
		changes |= !step->incidental;
		/* Rule 2: lvm runs unlocked, so no step may follow it in the same round. */
		if (step->argv && (i + 1 < round->step_count || rc != LVWC_LOOK_AGAIN))
			fail_msg("the round goes on after \"%s\"", step->text);
		if (lvwc_action_commits(step->action) && lacks_pv && !step->despite_missing_pvs)
			fail_msg("\"%s\" would fail for the missing PV", step->text);
	}
	if (rc == LVWC_LOOK_AGAIN)
		lvwc_append(steps, sizeof(steps), ", again");
	if (row->error || strcmp(steps, row->steps) != 0)
		fail_msg("\n planned: %s\nexpected: %s", steps,
			 row->error ? "a refusal" : row->steps);
	for (const struct lvwc_message *at = round->messages; at; at = at->next)
		lvwc_append(said, sizeof(said), "%s\n", at->text);
	lvwc_append(said, sizeof(said), "%s\n%s\n",
		    changes ? round->outcome.summary : round->outcome.summary_unchanged,
		    round->outcome.table);
	if (row->says && !strstr(said, row->says))
		fail_msg("\"%s\" is not in:\n%s", row->says, said);
}

static void plans_row(void **state)
{
	struct trial *trial = *state;
	const struct row *row = trial->row;
	struct lvwc_ctx *ctx;
	int rc;

	for (size_t i = 0; i < MAX_TRAITS; i++)
		trial->world.has[row->traits[i]] = trial->world.has[trial->table->traits[i]] = true;
	assert_int_equal(lvwc_ctx_new(&trial->ctx), 0);
	ctx = trial->ctx;
	if (trial->world.has[NOT_LISTED])
		assert_ok(ctx, lvwc_ctx_set_option(ctx, LVWC_OPTION_CONFIG,
						   "activation/volume_list=[\"other\"]"));
	if (row->config)
		assert_ok(ctx, lvwc_ctx_set_option(ctx, LVWC_OPTION_CONFIG, row->config));
	assert_ok(ctx, lvwc_config_load(ctx));
	world_look(&trial->world, ctx);
	make_request(trial);
	make_journal(trial);

	rc = plan(trial);
	assert_int_not_equal(rc, LVWC_WANTS_FACT);
	if (rc >= 0)
		check_plan(trial, rc);
	else if (rc != row->error)
		fail_msg("refused with %d, not %d: %s", rc, row->error, lvwc_ctx_error(ctx));
	else
		assert_says(ctx, row->says);
}

static int end_trial(void **state)
{
	struct trial *trial = *state;

	lvwc_vg_release(&trial->world.now.vg);
	lvwc_ctx_free(trial->ctx);
	return 0;
}

int run_tables(const struct table *tables, size_t count)
{
	struct CMUnitTest tests[MAX_ROWS] = { 0 };
	static struct trial trials[MAX_ROWS];
	size_t used = 0;

	setenv("LVM_SYSTEM_DIR", "", 1);
	for (const struct table *table = tables; table < tables + count; table++) {
		for (size_t i = 0; i < table->row_count; i++, used++) {
			struct trial *trial = &trials[used];

			assert_true(used < MAX_ROWS);
			trial->table = table;
			trial->row = &table->rows[i];
			lvwc_format(trial->name, sizeof(trial->name), "%s: %s", table->operation,
				    trial->row->name);
			tests[used] = (struct CMUnitTest){ .name = trial->name,
							   .test_func = plans_row,
							   .teardown_func = end_trial,
							   .initial_state = trial };
		}
	}
	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
