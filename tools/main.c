/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the command, runs it or prints its help, and turns the outcome into an exit code. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/complete.h"
#include "cli/link.h"
#include "cli/messages.h"
#include "cli/parse.h"
#include "cli/signals.h"
#include "cmd/commands.h"

#define HELP_COLUMN 30

static void print_overview(const struct cli *cli, FILE *stream)
{
	fputs("Usage: lvwc COMMAND [OPTIONS] [ARGUMENTS]\n\n"
	      "Persistent-memory write caches for LVM volumes.\n\nCommands:\n",
	      stream);
	for (const struct cli_command *const *command = cli->commands; *command; command++)
		fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
	fputs("\nSee lvwc COMMAND --help, lvwc(8) and lvwritecache(7).\n", stream);
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s", option->name);
	if (option->value)
		width += printf(" %s", option->value);
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static int print_help(struct cli *cli)
{
	const struct cli_command *command = cli->command;

	printf("lvwc %s: %s\n\nUsage:\n", command->name, command->summary);
	for (const char *const *form = command->usage; *form; form++)
		printf("  lvwc %s%s%s\n", command->name, **form ? " " : "", *form);
	puts("\nOptions:");
	for (const struct cli_option **option = cli_options_of(cli); *option; option++)
		if (!(*option)->refusal)
			print_option(*option);
	printf("\nSee lvwc-%s(8).\n", command->name);
	return 0;
}

static int print_version(void)
{
	printf("lvwc %s\n", lvwc_version());
	return 0;
}

/* This runs lvm by its full path, because a drop-in link in PATH would lead back here. */
static int exec_stock(struct cli *cli)
{
	struct cli_words argv = { 0 };

	if (cli_interrupted())
		return cli_fail(cli, -EINTR, "interrupted");
	cli_add_word(cli, &argv, cli->command->name);
	cli_add_words(cli, &argv, (const char *const *)cli->words);
	fflush(stdout);
	execv(LVWC_LVM_PATH, (char *const *)argv.items);
	return cli_fail(cli, -ENOEXEC, "cannot run %s: %s; install lvm2", LVWC_LVM_PATH,
			strerror(errno));
}

static int run_command(struct cli *cli)
{
	int rc = cli_parse(cli);
	int context_rc = cli_configure_context(cli);

	cli->malformed = rc < 0;
	if (cli->through_link && (context_rc < 0 || !cli->command->claims(cli)))
		return exec_stock(cli);
	if (cli_has(cli, "help"))
		return print_help(cli);
	if (cli_has(cli, "version"))
		return print_version();
	LVWC_TRY(rc);
	LVWC_TRY(context_rc);

	cli_set_callbacks(cli);
	for (size_t i = 0; i < cli->given_count; i++)
		if (cli->given[i].option->list && strcmp(cli->given[i].value, "help") == 0)
			return cli->given[i].option->list(cli);
	if (cli->command->arg_count != CLI_ANY_NUMBER)
		LVWC_TRY(cli_need_args(cli, cli->command->arg_count, cli->command->arg_count));
	cli_catch_signals(cli);
	cli_link_begin(cli);
	rc = cli->command->run(cli);
	if (rc == CLI_RUN_STOCK)
		return exec_stock(cli);
	cli_link_end(cli);
	return rc;
}

/* What people try first. Each list of words ends with a blank. */
static const struct {
	const char *words;
	const char *usage;
} other_names[] = {
	{ "attach add cache enable ", "lvconvert --type writecache --cachedevice PV VG/LV" },
	{ "detach split splitcache disable ", "lvconvert --splitcache VG/LV" },
	{ "uncache remove ", "lvconvert --uncache VG/LV" },
	{ "tune set configure ", "lvchange --cachesettings 'KEY=VALUE' VG/LV" },
	{ "activate ", "lvchange -ay VG/LV" },
	{ "deactivate ", "lvchange -an VG/LV" },
	{ "refresh ", "lvchange --refresh VG/LV" },
	{ "resize grow shrink ", "replace --cachesize SIZE VG/LV" },
	{ "move migrate ", "replace --cachedevice PV VG/LV" },
	{ "drain sync ", "flush VG/LV" },
	{ "list ls ", "lvs" },
	{ "iostat top watch ", "status --watch" },
	{ "log events ", "history" },
};

static const char *usage_for(struct cli *cli, const char *name)
{
	for (size_t i = 0; i < LVWC_COUNT(other_names); i++)
		if (strcasestr(cli_format(cli, " %s", other_names[i].words),
			       cli_format(cli, " %s ", name)))
			return other_names[i].usage;
	return NULL;
}

static int choose_command(struct cli *cli, const char *name)
{
	struct cli_words names = { 0 };
	const char *near;

	cli->command = cli_find_command(cli, name);
	if (cli->command)
		return 0;
	if (name[0] == '-')
		return cli_fail(cli, -EINVAL, "put the command before %s; see lvwc --help", name);
	if (usage_for(cli, name))
		return cli_fail(cli, -EINVAL, "there is no command \"%s\"; use lvwc %s", name,
				usage_for(cli, name));
	for (size_t i = 0; cli->commands[i]; i++)
		cli_add_word(cli, &names, cli->commands[i]->name);
	near = lvwc_suggest(name, names.items, names.count);
	if (near)
		return cli_fail(cli, -EINVAL, "there is no command \"%s\"; did you mean %s?", name,
				near);
	return cli_fail(cli, -EINVAL, "there is no command \"%s\"; lvwc --help lists them", name);
}

static int run_help(struct cli *cli, const char *name)
{
	if (!name) {
		print_overview(cli, stdout);
		return 0;
	}
	LVWC_TRY(choose_command(cli, name));
	return print_help(cli);
}

static int dispatch(struct cli *cli, const char *program, char **words)
{
	const struct cli_command *linked = cli_find_command(cli, basename(program));

	if (linked && linked->claims) {
		cli->command = linked;
		cli->through_link = true;
		cli->words = words;
		return run_command(cli);
	}
	if (!words[0]) {
		print_overview(cli, stderr);
		return CLI_EXIT_USAGE;
	}
	if (!strcmp(words[0], "help") || !strcmp(words[0], "--help") || !strcmp(words[0], "-h"))
		return run_help(cli, words[1]);
	if (!strcmp(words[0], "version") || !strcmp(words[0], "--version"))
		return print_version();
	if (!strcmp(words[0], "--complete")) {
		cli_complete(cli, words + 1);
		return 0;
	}
	cli->words = words + 1;
	LVWC_TRY(choose_command(cli, words[0]));
	return run_command(cli);
}

static int exit_code(struct cli *cli, int rc)
{
	if ((fflush(stdout) != 0 || ferror(stdout)) && rc >= 0) {
		const char *cause = strerror(errno);

		/* The change has been made, so the exit code must still report success. */
		if (cli->command && cli->command->changes_state)
			cli_log(cli, LVWC_LOG_WARNING, "cannot write the output: %s", cause);
		else
			rc = cli_fail(cli, -EIO, "cannot write the output: %s", cause);
	}
	if (rc >= 0)
		return rc;
	if (cli->command && cli->command->report_failure)
		return cli->command->report_failure(cli, cli_error_text(cli));
	cli_print_error(cli);
	return rc == -EINVAL ? CLI_EXIT_USAGE : CLI_EXIT_FAILURE;
}

/* With stderr closed, a PV could be opened in its place, and a warning written onto it. */
static bool fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	struct cli cli = { .commands = cli_commands };
	int code;

	if (argc < 1 || !fill_standard_descriptors() || lvwc_ctx_new(&cli.ctx) < 0) {
		perror("lvwc: cannot start");
		return CLI_EXIT_FAILURE;
	}
	code = exit_code(&cli, dispatch(&cli, argv[0], argv + 1));
	cli_forget_context();
	lvwc_ctx_free(cli.ctx);
	cli_free_owned(&cli);
	return code;
}
