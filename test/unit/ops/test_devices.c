/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The planners of the operations on a device, whose snapshots have no volume group. */
#include "../core/support.h"

#include "plan/ops/free_device.h"
#include "plan/ops/release_partitions.h"
#include "plan/ops/rescue.h"

#define DISK 100

struct expected {
	const char *steps; /* their actions, and "again" for LVWC_LOOK_AGAIN; "" after a refusal */
	int error;
	const char *says; /* part of the error, of a message or of the summary */
};

static void check(lvwc_planner planner, struct lvwc_device_facts *facts,
		  struct lvwc_change_options options, const struct expected *expected)
{
	static const struct lvwc_journal journal;
	static struct lvwc_round round;
	const struct lvwc_request request = { .options = options };
	struct lvwc_snapshot now = { .pool = dm_pool_create("test", LVWC_KIB),
				     .volume = "/dev/big",
				     .on_device = *facts };
	char said[LVWC_MESSAGE_SIZE] = "";
	char steps[LVWC_MESSAGE_SIZE] = "";
	int rc;

	assert_int_equal(lvwc_ctx_new(&now.ctx), 0);
	rc = lvwc_round_plan(&round, planner, NULL, &request, &now, &journal);
	for (size_t i = 0; rc >= 0 && i < round.step_count; i++)
		lvwc_append(steps, sizeof(steps), "%s%s", i ? " " : "",
			    lvwc_action_type(round.steps[i]->action)->name);
	if (rc == LVWC_LOOK_AGAIN)
		lvwc_append(steps, sizeof(steps), " again");
	assert_string_equal(steps, expected->steps);
	assert_int_equal(LVWC_MIN(rc, 0), expected->error);
	for (const struct lvwc_message *at = round.messages; at; at = at->next)
		lvwc_append(said, sizeof(said), "%s\n", at->text);
	lvwc_append(said, sizeof(said), "%s",
		    rc < 0 ? lvwc_ctx_error(now.ctx) : round.outcome.summary);
	if (!strstr(said, expected->says))
		fail_msg("\"%s\" is not in:\n%s", expected->says, said);
	dm_pool_destroy(now.pool);
	lvwc_ctx_free(now.ctx);
}

#define UNUSED .standing = LVWC_STANDING_UNUSED
#define STRANDED_CACHE                                                                             \
	.standing = LVWC_STANDING_STRANDED, .volume = "vg/lv", .cachevol_id = "id",                \
	.cachevol = "vg/fast", .vg = "vg", .lacks_pv = true
#define UNLABEL "PVREMOVE CLEAR_PARTITION DELETE_PARTITION"

static void a_release_takes_only_what_no_cache_uses(void **state)
{
	static struct {
		struct lvwc_surveyed partitions[2];
		struct expected expected;
		bool discards;
	} rows[] = {
		{ { { UNUSED, .partition.is_in_devices_file = true } },
		  .expected = { "CLEAR_PARTITION DELDEV DELETE_PARTITION",
				.says = "is now free" } },
		{ { { .standing = LVWC_STANDING_IN_USE } }, { "", .says = "" }, .discards = true },
		{ { { UNUSED, .vg = "vg", .present_pvs = 2 },
		    { UNUSED, .vg = "vg", .present_pvs = 2 } },
		  .expected = { "CHECK_PV VGREDUCE " UNLABEL " CHECK_PV VGREMOVE " UNLABEL,
				.says = "the volume group vg" } },
		{ { { UNUSED, .vg = "vg", .vg_error = -ENODEV, .vg_refusal = "a PV is hidden" } },
		  .expected = { "", -ENODEV, "hidden" } },
		{ { { STRANDED_CACHE, .present_pvs = 2 } },
		  .expected = { "", -EBUSY, "lvwc release --discard-cached-writes" } },
		{ { { STRANDED_CACHE, .present_pvs = 2 }, { UNUSED } },
		  .expected = { "CLEAR_PARTITION DELETE_PARTITION",
				.says = "could still need it" } },
		{ { { STRANDED_CACHE, .present_pvs = 2 }, { STRANDED_CACHE, .present_pvs = 2 } },
		  { "DISCARD_CACHE REMOVE_CACHEVOL CLEAR_PV DROP_PV DELETE_PARTITION "
		    "CLEAR_PV DELETE_PARTITION",
		    .says = "the cachevol vg/fast" },
		  .discards = true },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(rows); i++) {
		struct lvwc_surveyed *partitions = rows[i].partitions;
		struct lvwc_device_facts facts = { .number = DISK, .survey = partitions };

		for (size_t j = 0; j < LVWC_COUNT(rows[i].partitions); j++) {
			partitions[j].partition.entry.disk = DISK;
			partitions[j].partition.device =
				(struct lvwc_device){ "/dev/big1", .number = DISK + 1 + j };
		}
		partitions[0].next = partitions[1].standing ? &partitions[1] : NULL;
		check(lvwc_plan_release_partitions, &facts,
		      (struct lvwc_change_options){ .discard_cached_writes = rows[i].discards },
		      &rows[i].expected);
	}
}

#define PV .is_pv = true, .vg = "vg"
#define OURS .found.entry.is_ours = true

static void freeing_a_device_leaves_what_is_in_use(void **state)
{
	static struct {
		struct lvwc_device_part part;
		struct expected expected;
		bool test;
	} rows[] = {
		{ { PV }, .expected = { "VGREDUCE PVREMOVE again", .says = "the unused PV" } },
		{ { PV, .is_outdated = true },
		  .expected = { "UPDATE_METADATA PVREMOVE again", .says = "" } },
		{ { PV, .other_extents = 1 }, .expected = { "", .says = "\n  pvmove /dev/big1" } },
		{ { PV, .is_all_of_vg = true }, .expected = { "", .says = "still in use" } },
		{ { PV, .cache_extents = 1 }, .expected = { "", -EBUSY, "has put a cache" } },
		{ { PV, OURS, .cache_extents = 1 }, { "", .says = "would be free" }, .test = true },
		{ { OURS }, .expected = { "DELETE_PARTITION again", .says = "the partition" } },
		{ { OURS, .contents.signatures = "xfs" }, .expected = { "", .says = "holds xfs" } },
		{ { OURS, .holder = "is mounted" }, .expected = { "", .says = "still in use" } },
		{ { .hidden_pv = "is a PV" }, .expected = { "", -EBUSY, "hides it" } },
		{ { .is_freed = true }, .expected = { "", .says = "is now free" } },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(rows); i++) {
		struct lvwc_device_facts facts = { .parts = &rows[i].part };

		rows[i].part.found.device.path = "/dev/big1";
		check(lvwc_plan_free_device, &facts,
		      (struct lvwc_change_options){ .test = rows[i].test }, &rows[i].expected);
	}
}

static void a_rescue_doubts_an_origin_that_is_too_small(void **state)
{
	static const struct {
		struct lvwc_pair_facts pair;
		struct expected expected;
		bool discards;
	} rows[] = {
		{ { "fast", "slow", 0, 0, 0 }, .expected = { "", .says = "" } },
		{ { "fast", "slow", 3, 0, 0 },
		  .expected = { "WRITE_BACK ERASE", .says = "the 3 blocks of fast to slow?" } },
		{ { "fast", "slow", 2, 1, 1 }, .expected = { "", -ERANGE, "the wrong origin" } },
		{ { "fast", "slow", 2, 1, 1 },
		  { "WRITE_BACK ERASE", .says = "cannot be read or placed" },
		  .discards = true },
	};

	(void)state;
	for (size_t i = 0; i < LVWC_COUNT(rows); i++)
		check(lvwc_plan_rescue_devices, &(struct lvwc_device_facts){ .pair = rows[i].pair },
		      (struct lvwc_change_options){ .discard_cached_writes = rows[i].discards },
		      &rows[i].expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_release_takes_only_what_no_cache_uses),
		cmocka_unit_test(freeing_a_device_leaves_what_is_in_use),
		cmocka_unit_test(a_rescue_doubts_an_origin_that_is_too_small),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
