/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <inttypes.h>

static void print_text(const struct lvwc_check *check)
{
	static const struct {
		enum lvwc_check_figure figure;
		const char *name;
		const char *meaning;
	} rare[] = {
		{ LVWC_CHECK_SUPERSEDED_BLOCKS, "superseded",
		  "older copies, normal after a crash" },
		{ LVWC_CHECK_UNCOMMITTED_BLOCKS, "uncommitted",
		  "never flushed, normal after a crash" },
		{ LVWC_CHECK_CUT_OFF_BLOCKS, "cut off", "past the end, left by lvreduce" },
		{ LVWC_CHECK_DAMAGED_ENTRIES, "damaged", "their entries cannot be right" },
		{ LVWC_CHECK_UNREADABLE_ENTRIES, "unreadable", "their entries cannot be read" },
	};
	int64_t block_size = lvwc_check_get(check, LVWC_CHECK_BLOCK_SIZE);
	int64_t dirty = lvwc_check_get(check, LVWC_CHECK_DIRTY_BLOCKS);

	printf("%s: the cache is %s\n", lvwc_check_volume(check), lvwc_check_state(check));
	if (dirty < 0)
		return;
	printf("  %-11s %10" PRId64 "  of %" PRId64 " bytes each\n", "blocks",
	       lvwc_check_get(check, LVWC_CHECK_TOTAL_BLOCKS), block_size);
	printf("  %-11s %10" PRId64 "  %s that the origin lacks\n", "dirty", dirty,
	       lvwc_format_size((uint64_t)(dirty * block_size)).text);
	printf("  %-11s %10" PRId64 "\n", "free", lvwc_check_get(check, LVWC_CHECK_FREE_BLOCKS));
	for (size_t i = 0; i < LVWC_COUNT(rare); i++) {
		int64_t count = lvwc_check_get(check, rare[i].figure);

		if (count > 0)
			printf("  %-11s %10" PRId64 "  %s\n", rare[i].name, count, rare[i].meaning);
	}
}

static int report_damage(struct cli *cli, const struct lvwc_check *check)
{
	const char *volume = lvwc_check_volume(check);
	const char *problem;

	if (lvwc_check_get(check, LVWC_CHECK_DIRTY_BLOCKS) < 0 && !cli->arg_count)
		return cli_fail(cli, -EBADMSG,
				"%s. No block can be found without it; is that the cache device?",
				lvwc_check_problem(check, 0));
	if (lvwc_check_get(check, LVWC_CHECK_DIRTY_BLOCKS) < 0)
		return cli_fail(
			cli, -EBADMSG,
			"%s. No block can be found without it. If the cache is beyond repair, "
			"give it up with \"lvwc lvconvert --splitcache --discard-cached-writes "
			"%s\"",
			lvwc_check_problem(check, 0), volume);
	for (size_t i = 0; (problem = lvwc_check_problem(check, i)); i++)
		cli_log(cli, LVWC_LOG_WARNING, "%s", problem);
	if (!cli->arg_count)
		return cli_fail(
			cli, -EBADMSG,
			"the cache on %s is damaged, or that is not its origin; do not load "
			"it. lvwc rescue, with the same options, copies its sound blocks",
			volume);
	return cli_fail(cli, -EBADMSG,
			"the cache of %s is damaged; do not activate it. To copy its sound blocks "
			"to the origin, run \"lvwc rescue %s\"",
			volume, volume);
}

static int run(struct cli *cli)
{
	struct lvwc_check *check;
	uint64_t start_sector = 0;
	int rc = 0;

	LVWC_TRY(cli_read_other_cache(cli, &start_sector));
	LVWC_TRY(cli->arg_count
			 ? lvwc_check(cli->ctx, cli->args[0], &check)
			 : lvwc_check_devices(cli->ctx, cli_value(cli, "cache"), start_sector,
					      cli_value(cli, "origin"), &check));
	if (cli_has(cli, "json"))
		rc = cli_print_json(cli, lvwc_check_json(check));
	else
		print_text(check);
	if (lvwc_check_is_damaged(check))
		rc = report_damage(cli, check);
	lvwc_check_free(check);
	return rc;
}

const struct cli_command cli_command_check = {
	.name = "check",
	.summary = "validate an inactive volume's cache and count its dirty blocks",
	.usage = CLI_WORDS("[--json] VG/LV", "[--json] --cache DEVICE [--origin DEVICE]"),
	.options = CLI_GROUPS(cli_other_cache_options, cli_json_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.catches_signals = true,
	.run = run,
};
