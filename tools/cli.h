/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a command is made of. Each is a descriptor in tools/cmd_NAME.c and a line in commands.def.
 * Parsing, --help and completion all come from its tables of options.
 */
#ifndef LVWC_TOOLS_CLI_H
#define LVWC_TOOLS_CLI_H

#include <errno.h>
#include <limits.h>
#include <lvwc.h>
#include <stdio.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLI_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define CLI_LIST(type, ...) ((type const[]){ __VA_ARGS__, NULL })
#define CLI_USAGE(...) CLI_LIST(const char *, __VA_ARGS__)
#define CLI_GROUPS(...) CLI_LIST(const struct cli_option *, __VA_ARGS__)
#define CLI_ANY_NUMBER UINT_MAX

#define CLI_EXIT_USAGE 3
#define CLI_EXIT_FAILURE 5

/* For a command to return: stock lvm is to take over the whole command line. */
#define CLI_RUN_STOCK INT_MAX

struct cli;

/* Calls cli_offer() with each word that could stand in some place. */
typedef void (*cli_complete_fn)(struct cli *cli);

/* A table of options ends with { 0 }. */
struct cli_option {
	const char *name;    /* without the dashes */
	const char *synonym; /* another long name */
	const char *value;   /* for --help: "SIZE", or choices such as "y|n"; NULL for a flag */
	const char *help;    /* at most 50 columns */
	const char *refusal; /* instead of help, for an LVM option that we do not honour: why not */
	cli_complete_fn complete;     /* not needed for choices */
	int (*list)(struct cli *cli); /* runs instead of the command when the value is "help" */
	char letter;
	bool repeats; /* several values may be given; a flag may always repeat */
	bool in_full; /* too dangerous to abbreviate */
};

struct cli_command {
	const char *name;
	const char *summary;      /* at most 64 columns, as on the NAME line of its man page */
	const char *const *usage; /* each form, without "lvwc NAME" */
	/* The first option of a name counts. cli_basic_options come last without being listed. */
	const struct cli_option *const *options;
	unsigned min_args;
	unsigned max_args;
	cli_complete_fn complete; /* its arguments */

	/* SIGINT, SIGTERM and SIGHUP interrupt the context instead of killing. */
	bool catches_signals;
	/* That, and a closed output does not kill either. */
	bool changes_state;

	/* Gives an exit code, or a negative errno with a message (context or cli_fail()). */
	int (*run)(struct cli *cli);
	/* Reports any failure, a bad command line included, and gives the exit code. Optional. */
	int (*report_failure)(struct cli *cli, int rc, const char *message);
	/*
	 * Having this makes the command answer to a link of its name: if it gives false, stock lvm
	 * gets the command line. Called before a bad or unknown option is held against that line.
	 */
	bool (*claims)(struct cli *cli);
};

struct cli_given {
	const struct cli_option *option;
	const char *value; /* NULL for a flag */
};

/* One run of one command. */
struct cli {
	struct lvwc_ctx *ctx;
	const struct cli_command *command;
	bool through_link;
	bool malformed; /* the command line has a mistake, or an option that we lack */
	char **words;   /* all that followed the command's name, untouched; ends with NULL */

	struct cli_given *given; /* in the order typed */
	size_t given_count;
	const char **args; /* ends with NULL */
	size_t arg_count;

	char error[2048];
	void **owned;
	size_t owned_count;
};

#define CLI_COMMAND(name) extern const struct cli_command cli_command_##name;
#include "commands.def"
#undef CLI_COMMAND

/* options.c. The dispatcher acts on both groups before a command runs. */
extern const struct cli_option cli_basic_options[]; /* --help, --version, -q, -v, -d */
extern const struct cli_option cli_lvm_options[];   /* --config, --devices, -y and the like */

/* args.c. Options go by their long name; one that the command lacks was never given. */
unsigned cli_count(const struct cli *cli, const char *name);
bool cli_has(const struct cli *cli, const char *name);
const char *cli_value(const struct cli *cli, const char *name); /* the last, or NULL */
/* All values, ending with NULL; or NULL when there is none. */
const char *const *cli_values(struct cli *cli, const char *name);
/* These leave *out alone when the option was not given. */
int cli_duration(struct cli *cli, const char *name, uint64_t *milliseconds);
int cli_size(struct cli *cli, const char *name, uint64_t *bytes);
int cli_number(struct cli *cli, const char *name, uint64_t min, uint64_t max, uint64_t *out);

/* memory.c. Freed when the command ends. Running out of memory ends the program. */
void *cli_alloc(struct cli *cli, size_t count, size_t size);
/* An array with room for one more than `count`, which must go up from 0 a call at a time. */
void *cli_grow(struct cli *cli, void *array, size_t count, size_t size);
char *cli_format(struct cli *cli, const char *format, ...) CLI_PRINTF(2, 3);

/* terminal.c */
void cli_set_error(struct cli *cli, const char *format, ...) CLI_PRINTF(2, 3);
#define cli_fail(cli, code, ...) (cli_set_error(cli, __VA_ARGS__), (code))
/* Prints the reason for the last failure now, for a command that goes on. */
void cli_print_error(struct cli *cli);
/* A line on stderr; -q, -v and -d decide which levels show. */
void cli_log(struct cli *cli, enum lvwc_log_level level, const char *format, ...) CLI_PRINTF(3, 4);
/* The width of a terminal that can redraw, or 0 for any other stream. */
unsigned cli_terminal_columns(FILE *stream);

/* signals.c */
bool cli_interrupted(void);

/* complete.c */
void cli_offer(const char *word);
void cli_complete_volumes(struct cli *cli);
void cli_complete_cached_volumes(struct cli *cli);
void cli_complete_files(struct cli *cli);
void cli_complete_settings(struct cli *cli);
void cli_complete_presets(struct cli *cli);

#endif
