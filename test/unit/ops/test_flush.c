/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flush planner, on snapshots that are built by hand. */
#include "../core/support.h"

#include "ops/flush.h"

struct row {
	const char *name;
	uint64_t used_blocks;
	bool not_running, suspended, loaded_table, failed, flush_pass;

	int refusal;      /* Without one, the plan is a single flush. */
	const char *says; /* in the refusal */
	bool incidental;
};

static const struct row rows[] = {
	{ "cached blocks", .used_blocks = 256 },
	{ "an empty cache", .incidental = true },
	{ "a loaded table", .used_blocks = 1, .loaded_table = true },
	{ "no running cache", .not_running = true, .refusal = -ENODATA, .says = "lvwc rescue" },
	{ "suspended", .used_blocks = 1, .suspended = true, .refusal = -EBUSY,
	  .says = "vg/lv is suspended" },
	{ "suspended with a loaded table", .suspended = true, .loaded_table = true,
	  .refusal = -EBUSY, .says = "vg/lv is suspended" },
	{ "a failed instance", .used_blocks = 1, .failed = true, .refusal = -EIO,
	  .says = "--refresh vg/lv" },
	{ "a stuck flush pass", .used_blocks = 1, .failed = true, .flush_pass = true,
	  .refusal = -EIO, .says = "Do not refresh" },
};

static void plans_row(struct lvwc_ctx *ctx, const struct row *row)
{
	static const struct lvwc_request request = { .operation = "flush" };
	static const struct lvwc_history history;
	struct lvwc_dm_device device = { .exists = true,
					 .live_table = true,
					 .suspended = row->suspended,
					 .inactive_table = row->loaded_table };
	struct lvwc_snapshot snapshot = {
		.ctx = ctx,
		.pool = dm_pool_create("snapshot", 4096),
		.volume = "vg/lv",
		.device = &device,
		.active = true,
		.running = !row->not_running,
		.flush_pass = row->flush_pass,
		.instance = { .line.settings.block_size = 4096,
			      .status = { .error = row->failed ? -EIO : 0,
					  .total_blocks = 1024,
					  .free_blocks = 1024 - row->used_blocks } },
	};
	struct lvwc_round round;
	int rc;

	assert_non_null(snapshot.pool);
	rc = lvwc_round_plan(&round, lvwc_plan_flush, &request, &snapshot, &history);
	if (rc != row->refusal)
		fail_msg("%s: the planner gave %d, not %d", row->name, rc, row->refusal);
	assert_int_equal(round.step_count, row->refusal ? 0 : 1);
	if (row->refusal) {
		assert_says(ctx, row->says);
	} else {
		assert_int_equal(round.steps[0]->action, LVWC_DO_FLUSH);
		assert_int_equal(round.steps[0]->incidental, row->incidental);
	}
	dm_pool_destroy(snapshot.pool);
}

static void flushes_only_a_healthy_running_cache(void **state)
{
	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++)
		plans_row(*state, &rows[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = { TEST(flushes_only_a_healthy_running_cache) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
