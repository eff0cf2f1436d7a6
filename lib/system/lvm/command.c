/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/lvm/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "core/child.h"
#include "core/log.h"
#include "system/lvm/config.h"
#include "system/lvm/devices_option.h"

/* The commands that take an option, where not all of them do. */
static const char *const takers[LVWC_OPTION_COUNT] = {
	[LVWC_OPTION_AUTOBACKUP] = " lvchange lvcreate lvextend lvremove lvrename vgchange"
				   " vgextend vgreduce ",
	[LVWC_OPTION_NOUDEVSYNC] = " lvchange lvconvert lvcreate lvextend lvremove lvrename"
				   " vgchange ",
};

struct command {
	const char **argv;
	char *config;
	char *devices;
};

static void command_release(struct command *command)
{
	free(command->argv);
	free(command->config);
	free(command->devices);
}

static bool has_word(const char *const *args, const char *word)
{
	while (*args && strcmp(*args, word) != 0)
		args++;
	return *args;
}

static bool passes_on(const struct lvwc_ctx *ctx, const char *const *args, enum lvwc_option option)
{
	return ctx->options[option] && option != LVWC_OPTION_CONFIG &&
	       (!takers[option] || strstr(takers[option], lvwc_words(" %s ", args[0]).text)) &&
	       (option == LVWC_OPTION_DEVICES || !has_word(args, lvwc_option_flag(option)));
}

/* lvm would take the blank after a comma for part of a path. */
static char *tidy_devices(const char *given)
{
	struct lvwc_device_list list = { .rest = given };
	size_t size = strlen(given) + 1;
	char *tidy = calloc(1, size);

	while (tidy && lvwc_device_list_next(&list))
		lvwc_append(tidy, size, "%s%s", *tidy ? "," : "", list.path);
	return tidy;
}

static bool add_config(struct command *command, const char *text)
{
	char *older = command->config;

	if (!text)
		return true;
	if (asprintf(&command->config, "%s%s%s", older ? older : "", older ? "\n" : "", text) < 0)
		command->config = NULL;
	free(older);
	return command->config;
}

/* A command log takes lvm's errors off its standard error. From 2.03.26, JSON turns it on. */
static bool may_keep_command_log(struct lvwc_ctx *ctx, const char *const *args)
{
	return lvwc_config_bool(ctx, "log/report_command_log", false) || has_word(args, "json") ||
	       strcmp(lvwc_config_string(ctx, "report/output_format", "basic"), "basic") != 0;
}

/* lvm takes --config only once, and the last value of a setting in it wins. */
static bool merge_config(struct lvwc_ctx *ctx, const char *const *args, struct command *command)
{
	bool merged = add_config(command, ctx->options[LVWC_OPTION_CONFIG]);

	for (size_t i = 1; merged && args[i]; i++)
		if (strcmp(args[i], "--config") == 0)
			merged = add_config(command, args[i + 1]);
	if (merged && may_keep_command_log(ctx, args))
		merged = add_config(command, "log/report_command_log=0");
	return merged;
}

static bool build(struct lvwc_ctx *ctx, const char *const *args, struct command *command)
{
	size_t count = 0;
	const char **at;

	while (args[count])
		count++;
	at = command->argv = calloc(count + 2 * LVWC_OPTION_COUNT + 2, sizeof(*at));
	if (!at || !merge_config(ctx, args, command))
		return false;
	*at++ = "lvm";
	*at++ = args[0];
	if (command->config) {
		*at++ = "--config";
		*at++ = command->config;
	}
	for (enum lvwc_option option = 0; option < LVWC_OPTION_COUNT; option++) {
		const char *value = ctx->options[option];

		if (!passes_on(ctx, args, option))
			continue;
		if (option == LVWC_OPTION_DEVICES)
			value = command->devices = tidy_devices(value);
		if (!value)
			return false;
		*at++ = lvwc_option_flag(option);
		if (lvwc_option_has_value(option))
			*at++ = value;
	}
	for (size_t i = 1; i < count; i++) {
		if (strcmp(args[i], "--config") == 0)
			i++;
		else
			*at++ = args[i];
	}
	return true;
}

/* Copies the next line that says something, without lvm's indent, prefix and full stop. */
static bool next_line(const char **rest, char *line, size_t size)
{
	do {
		const char *start = *rest + strspn(*rest, " \t\n");
		size_t length;

		if (!*start)
			return false;
		if (lvwc_starts_with(start, "WARNING: "))
			start += strlen("WARNING: ");
		length = strcspn(start, "\n");
		*rest = start + length;
		length -= length > 0 && start[length - 1] == '.';
		lvwc_format(line, size, "%.*s", (int)length, start);
		/* lvm says this only because we merged two values of --config. */
	} while (lvwc_starts_with(line, "Ignoring duplicate config value"));
	return true;
}

static int explain_failure(struct lvwc_ctx *ctx, const char *name, const struct lvwc_child *child)
{
	const int bad_command_line = 3;
	char said[LVWC_MESSAGE_SIZE] = "";
	char line[LVWC_MESSAGE_SIZE];

	for (const char *rest = child->errors; next_line(&rest, line, sizeof(line));)
		lvwc_append(said, sizeof(said), "%s%s", *said ? "; " : ": ", line);
	if (WIFSIGNALED(child->status))
		return lvwc_fail(ctx, ctx->interrupted ? -EINTR : -EIO,
				 "lvm %s was ended by signal %d%s", name, WTERMSIG(child->status),
				 said);
	return lvwc_fail(ctx, WEXITSTATUS(child->status) == bad_command_line ? -EINVAL : -EIO,
			 "lvm %s failed%s", name, said);
}

int lvwc_stock_capture(struct lvwc_ctx *ctx, const char *const *args, char **output, char **errors)
{
	LVWC_AUTO(command_release) struct command command = { 0 };
	char shown[LVWC_MESSAGE_SIZE] = "running";
	struct lvwc_child child;
	int rc;

	*output = *errors = NULL;
	if (ctx->locks_held > 0 || ctx->holding_messages)
		return lvwc_fail(ctx, -EDEADLK, "lvm %s would wait for a lock or a suspend of ours",
				 args[0]);
	if (lvwc_device_list_has_image(ctx))
		return lvwc_fail(ctx, -ENOTBLK,
				 "this takes lvm %s, which cannot work on image files; "
				 "attach them with losetup and name the loop devices",
				 args[0]);
	if (!build(ctx, args, &command))
		return lvwc_fail_memory(ctx);
	for (const char **word = command.argv; *word; word++)
		lvwc_append(shown, sizeof(shown), " %s", *word);
	lvwc_verbose(ctx, "%s", shown);

	rc = lvwc_child_run(ctx, LVWC_LVM_PATH, command.argv, &child);
	*output = child.output;
	*errors = child.errors;
	return rc == 0 && child.status != 0 ? explain_failure(ctx, args[0], &child) : rc;
}

void lvwc_stock_warn(struct lvwc_ctx *ctx, const char *errors)
{
	char line[LVWC_MESSAGE_SIZE];

	while (next_line(&errors, line, sizeof(line)))
		lvwc_warn(ctx, "lvm: %s", line);
}

int lvwc_stock_run(struct lvwc_ctx *ctx, const char *const *args, char **output)
{
	LVWC_AUTO(lvwc_free_release) char *unwanted = NULL;
	LVWC_AUTO(lvwc_free_release) char *errors = NULL;

	LVWC_TRY(lvwc_stock_capture(ctx, args, output ? output : &unwanted, &errors));
	lvwc_stock_warn(ctx, errors);
	return 0;
}
