/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/change.h"

#include <string.h>

#include "cli/link.h"
#include "cli/messages.h"
#include "ui/screen.h"

static const char *estimate(struct cli *cli, const struct lvwc_plan *plan, enum lvwc_estimate which)
{
	const int64_t ms = lvwc_plan_estimate(plan, which);

	if (ms < 0)
		return "unknown";
	if (ms == 0 && which == LVWC_ESTIMATE_PAUSE)
		return "not at all";
	if (ms < 1000 && which == LVWC_ESTIMATE_DURATION)
		return "under a second";
	return cli_format(cli, "about %s", lvwc_format_duration((uint64_t)ms).text);
}

static void print_forecast(struct cli *cli, const struct lvwc_plan *plan)
{
	struct screen screen = screen_open();

	if (!lvwc_plan_erasure(plan, 0))
		puts("  Erases     nothing");
	for (size_t i = 0; lvwc_plan_erasure(plan, i); i++)
		screen_paragraph(&screen, SCREEN_WARNING, "  Erases     ", "%s",
				 lvwc_plan_erasure(plan, i));
	printf("  Takes      %s\n", estimate(cli, plan, LVWC_ESTIMATE_DURATION));
	printf("  Holds I/O  %s\n", estimate(cli, plan, LVWC_ESTIMATE_PAUSE));
}

static void print_steps(struct cli *cli, const struct lvwc_plan *plan)
{
	struct screen screen = screen_open();

	if (lvwc_plan_step_count(plan))
		puts("Steps:");
	for (size_t i = 0; i < lvwc_plan_step_count(plan); i++) {
		const char *number = cli_format(cli, "%2zu. ", i + 1);

		if (strcmp(lvwc_plan_step_action(plan, i), "lvm") == 0)
			screen_whole_line(&screen, number, lvwc_plan_step_text(plan, i));
		else
			screen_paragraph(&screen, SCREEN_PLAIN, number, "%s",
					 lvwc_plan_step_text(plan, i));
	}
	if (lvwc_plan_table(plan))
		printf("Table: %s\n", lvwc_plan_table(plan));
}

/* Prints the outcome and, under --test, what it costs, the steps and the table. */
static void print_plan(struct cli *cli, const struct lvwc_plan *plan)
{
	const char *reattach = lvwc_plan_reattach_command(plan);
	const char *summary = lvwc_plan_summary(plan);
	const bool is_test = lvwc_plan_is_test(plan);
	struct screen screen = screen_open();

	if ((!is_test && cli_has(cli, "quiet")) || cli_prints_command_log(cli))
		return;
	if (summary)
		screen_paragraph(&screen, SCREEN_PLAIN, "", "%s", summary);
	if (is_test && summary && lvwc_plan_changed(plan))
		print_forecast(cli, plan);
	if (is_test)
		print_steps(cli, plan);
	else if (reattach)
		printf("To attach the cache again:\n%s\n",
		       cli_with_devices(cli, cli_format(cli, "  %s", reattach)));
}

void cli_report(void *data, struct lvwc_plan *plan, int result)
{
	struct cli_outcome *outcome = data;
	struct cli *cli = outcome->cli;

	if (plan && cli_has(cli, "json"))
		cli_add_word(cli, &outcome->plans, cli_format(cli, "%s", lvwc_plan_json(plan)));
	else if (plan)
		print_plan(cli, plan);
	outcome->changed |= plan && lvwc_plan_changed(plan);
	if (result < 0)
		cli_print_error(cli);
	fflush(stdout);
}

void cli_print_outcome(const struct cli_outcome *outcome)
{
	if (cli_has(outcome->cli, "json"))
		printf("{\"changed\": %s, \"plans\": [%s]}\n", outcome->changed ? "true" : "false",
		       cli_join(outcome->cli, outcome->plans.items, ", "));
}

void cli_show_plan(struct cli *cli, struct lvwc_plan *plan)
{
	if (plan && cli_has(cli, "json"))
		puts(lvwc_plan_json(plan));
	else if (plan)
		print_plan(cli, plan);
	lvwc_plan_free(plan);
}

int cli_run_change(struct cli *cli, lvwc_change_fn change, const char *volume,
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

int cli_change_argument(struct cli *cli, lvwc_change_fn change)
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
