/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include "ui/screen.h"

static void print(struct cli *cli, const struct lvwc_events *events)
{
	struct screen screen = screen_open();
	const struct lvwc_event *event;

	if (!lvwc_events_get(events, 0))
		puts("LVM's archive shows no writecache.");
	for (size_t i = 0; (event = lvwc_events_get(events, i)); i++) {
		screen_put(&screen, SCREEN_FAINT, "%-21s",
			   event->time < 0 ? "time unknown" : screen_date(event->time).text);
		screen_whole_line(&screen, "",
				  cli_format(cli, "%s %s", event->volume, event->kind));
		screen_paragraph(&screen, SCREEN_PLAIN, "  ", "%s", event->text);
		if (event->command)
			screen_whole_line(&screen, "  # ", event->command);
	}
}

static int run(struct cli *cli)
{
	struct lvwc_events *events;
	int rc = 0;

	LVWC_TRY(lvwc_events_read(cli->ctx, cli->args, &events));
	if (cli_has(cli, "json"))
		rc = cli_print_json(cli, lvwc_events_json(events));
	else
		print(cli, events);
	lvwc_events_free(events);
	return rc;
}

const struct cli_command cli_command_history = {
	.name = "history",
	.summary = "show when caches were attached, tuned, replaced or detached",
	.usage = CLI_WORDS("[--json] [VG|VG/LV]..."),
	.options = CLI_GROUPS(cli_json_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_volumes,
	.run = run,
};
