/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ui/progress.h"
#include "ui/screen.h"

/* The list may be of any length, so each entry is printed as it is found. */
struct output {
	struct cli *cli;
	bool has_files;
	bool has_ranges;
	bool has_metadata;
	bool out_of_memory;
};

/* A name must not pass for another line, or steer the terminal. */
static void print_path(const char *path)
{
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		printf(*at < ' ' || *at == '\\' || *at == 0x7f ? "\\%03o" : "%c", *at);
}

static int print_file(void *data, const struct lvwc_file *file)
{
	struct output *output = data;

	progress_clear();
	if (!output->has_files)
		printf("\n%14s  %s\n", "BYTES", "FILE");
	output->has_files = true;
	if (file->problem)
		printf("%14s  ", "unknown");
	else
		printf("%14" PRId64 "  ", file->bytes);
	print_path(file->path);
	if (file->problem)
		printf(" (%s)", file->problem);
	putchar('\n');
	return 0;
}

static int print_range(void *data, const struct lvwc_bare_range *range)
{
	struct output *output = data;

	if (!output->has_ranges)
		printf("\n%14s  %16s  %s\n", "BYTES", "OFFSET", "IN NO FILE");
	output->has_ranges = true;
	output->has_metadata |= range->filesystem != NULL;
	printf("%14" PRIu64 "  %16" PRIu64 "  %s", range->bytes, range->offset,
	       range->filesystem ? "metadata of " : "unknown");
	print_path(range->filesystem ? range->filesystem : "");
	putchar('\n');
	return 0;
}

static int print_text(struct output *output, struct lvwc_files *files, bool lost)
{
	const char *volume = lvwc_files_volume(files);
	const struct lvwc_account *account;

	for (size_t i = 0; (account = lvwc_files_account(files, i)); i++) {
		const char *amount =
			cli_format(output->cli, "%s%s", account->doubt ? "at least " : "",
				   lvwc_format_size(account->bytes).text);

		if (account->doubt && !account->bytes)
			amount = "an unknown amount";
		if (lost)
			printf("%s lost %s at %s; the record is %s\n", volume, amount,
			       screen_date(account->time).text, account->record);
		else
			printf("%s has %s only in its cache\n", volume, amount);
	}
	LVWC_TRY(lvwc_files_walk(files, print_file, print_range, output));
	if (lost && output->has_metadata)
		puts("\nLost metadata can shorten, remove or bring back files that are not "
		     "listed.");
	return 0;
}

static void put_text(struct output *output, const char *key, const char *text)
{
	char *quoted = text ? lvwc_json_quote(text) : NULL;

	output->out_of_memory |= text && !quoted;
	printf("\"%s\": %s", key, quoted ? quoted : "null");
	/* Bytes that are not UTF-8 have become U+FFFD, so the path is also given exactly. */
	if (quoted && strcmp(key, "path") == 0 && strstr(quoted, "\xef\xbf\xbd")) {
		fputs(", \"path_hex\": \"", stdout);
		for (const char *at = text; *at; at++)
			printf("%02x", (unsigned char)*at);
		putchar('"');
	}
	free(quoted);
}

static void put_number(const char *key, int64_t number)
{
	if (number < 0)
		printf("\"%s\": null, ", key);
	else
		printf("\"%s\": %" PRId64 ", ", key, number);
}

static int put_file(void *data, const struct lvwc_file *file)
{
	struct output *output = data;

	progress_clear();
	printf("%s\n    { ", output->has_files ? "," : "");
	output->has_files = true;
	put_text(output, "path", file->path);
	printf(", \"inode\": %" PRIu64 ", ", file->inode);
	put_number("bytes", file->bytes);
	put_text(output, "problem", file->problem);
	fputs(" }", stdout);
	return 0;
}

static void begin_ranges(struct output *output)
{
	fputs(output->has_ranges ? "," : "\n  ],\n  \"ranges\": [", stdout);
	output->has_ranges = true;
}

static int put_range(void *data, const struct lvwc_bare_range *range)
{
	begin_ranges(data);
	printf("\n    { \"offset\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"kind\": \"%s\", ",
	       range->offset, range->bytes, range->filesystem ? "metadata" : "unknown");
	put_text(data, "filesystem", range->filesystem);
	fputs(" }", stdout);
	return 0;
}

static int print_json(struct output *output, struct lvwc_files *files, bool lost)
{
	const struct lvwc_account *account;

	fputs("{\n  ", stdout);
	put_text(output, "volume", lvwc_files_volume(files));
	printf(",\n  \"lost\": %s,\n  \"bytes\": %" PRIu64 ",\n  \"accounts\": [",
	       lost ? "true" : "false", lvwc_files_bytes(files));
	for (size_t i = 0; (account = lvwc_files_account(files, i)); i++) {
		printf("%s\n    { \"bytes\": %" PRIu64 ", ", i ? "," : "", account->bytes);
		put_number("time", account->time);
		put_number("complete_time", account->complete_time);
		put_text(output, "doubt", account->doubt);
		fputs(", ", stdout);
		put_text(output, "record", account->record);
		fputs(" }", stdout);
	}
	fputs("\n  ],\n  \"files\": [", stdout);
	/* After a failure the text stays unfinished, so that it cannot pass for the whole list. */
	LVWC_TRY(lvwc_files_walk(files, put_file, put_range, output));
	if (output->out_of_memory)
		return cli_fail(output->cli, -ENOMEM, "out of memory");
	if (!output->has_ranges)
		begin_ranges(output);
	puts("\n  ]\n}");
	return 0;
}

static int check_whole(struct cli *cli, const struct lvwc_files *files)
{
	const struct lvwc_account *account;

	for (size_t i = 0; (account = lvwc_files_account(files, i)); i++)
		if (account->doubt)
			return cli_fail(cli, -ENODATA,
					"any part of %s may be affected, as %s. Its origin is last "
					"known to "
					"have been complete at %s",
					lvwc_files_volume(files), account->doubt,
					account->complete_time < 0
						? "an unknown time"
						: screen_date(account->complete_time).text);
	return 0;
}

static int run(struct cli *cli)
{
	const bool lost = cli_has(cli, "lost");
	struct output output = { .cli = cli };
	struct lvwc_files *files;
	int rc;

	LVWC_TRY(lvwc_files_read(cli->ctx, cli->args[0], lost ? LVWC_FILES_LOST : 0, &files));
	rc = cli_has(cli, "json") ? print_json(&output, files, lost)
				  : print_text(&output, files, lost);
	if (rc == 0)
		rc = check_whole(cli, files);
	lvwc_files_free(files);
	return rc;
}

static const struct cli_option options[] = {
	{ "lost", 0, NULL, .help = "name the files on ranges that were given up" },
	{ 0 },
};

const struct cli_command cli_command_files = {
	.name = "files",
	.summary = "name the files that have blocks only in the cache, or lost some",
	.usage = CLI_WORDS("[--lost] [--json] VG/LV"),
	.options = CLI_GROUPS(options, cli_json_options, cli_lvm_options),
	.arg_count = 1,
	.complete = cli_complete_volumes,
	.catches_signals = true,
	.run = run,
};
