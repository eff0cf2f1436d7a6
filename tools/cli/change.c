/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/change.h"

void cli_print_plan(struct cli *cli, const struct lvwc_plan *plan)
{
	const char *summary = lvwc_plan_summary(plan);

	if (lvwc_plan_is_test(plan)) {
		for (size_t i = 0; i < lvwc_plan_step_count(plan); i++)
			printf("%2zu. %s\n", i + 1, lvwc_plan_step_text(plan, i));
		if (lvwc_plan_table(plan))
			printf("Table: %s\n", lvwc_plan_table(plan));
	}
	if (summary && (lvwc_plan_is_test(plan) || !cli_has(cli, "quiet")))
		puts(summary);
}

void cli_print_plans(struct cli *cli, const struct cli_words *plans, bool changed)
{
	printf("{\"changed\": %s, \"plans\": [%s]}\n", changed ? "true" : "false",
	       cli_join(cli, plans->items, ", "));
}

void cli_show_plan(struct cli *cli, struct lvwc_plan *plan)
{
	if (plan && cli_has(cli, "json"))
		puts(lvwc_plan_json(plan));
	else if (plan)
		cli_print_plan(cli, plan);
	lvwc_plan_free(plan);
}

int cli_run_change(struct cli *cli, cli_change_fn change, const char *volume,
		   const struct lvwc_change_options *options)
{
	struct lvwc_plan *plan = NULL;
	int rc = change(cli->ctx, volume, options, &plan);

	if (rc == -EMEDIUMTYPE && cli->command->claims && !cli_has_own_option(cli)) {
		lvwc_plan_free(plan);
		return CLI_RUN_STOCK;
	}
	cli_show_plan(cli, plan);
	return rc;
}

int cli_change_argument(struct cli *cli, cli_change_fn change)
{
	struct lvwc_change_options options;

	LVWC_TRY(cli_read_change_options(cli, &options));
	return cli_run_change(cli, change, cli->args[0], &options);
}

static int has_writecache(const struct lvwc_listed_volume *volume, void *data)
{
	(void)data;
	return volume->cache == LVWC_CACHE_WRITECACHE;
}

bool cli_names_writecache(struct cli *cli)
{
	const char *selection = cli_selection(cli);

	return (cli->arg_count || selection) &&
	       lvwc_volumes_walk(cli->ctx, cli->args, selection, has_writecache, NULL) > 0;
}
