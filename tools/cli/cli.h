/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The descriptor of a command, and the state of one run of it. Each command is a descriptor in
 * cmd/NAME.c and a line in cmd/commands.def. Parsing, --help and completion use its option tables.
 */
#pragma once

#include <errno.h>
#include <limits.h>
#include <lvwc.h>
#include <stdio.h>

#include "core/util.h" /* only its macros: the library does not export its functions */

/* These are LVM's exit codes. */
#define CLI_EXIT_USAGE 3
#define CLI_EXIT_FAILURE 5

#define CLI_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define CLI_GROUPS(...) ((const struct cli_option *const[]){ __VA_ARGS__, NULL })
#define CLI_FOR_CONTEXT(option) .for_context = true, .context_option = LVWC_OPTION_##option
#define CLI_ANY_NUMBER UINT_MAX

/* A command returns this to hand the whole command line to stock lvm. */
#define CLI_RUN_STOCK INT_MAX

struct cli;

/* Calls cli_offer() with each word that completion should propose. */
typedef void (*cli_complete_fn)(struct cli *cli);

/* What a drop-in link does with an option of LVM's that lvwc itself refuses. */
enum cli_on_link {
	CLI_LINK_REFUSES,
	CLI_LINK_TAKES,
	CLI_LINK_PASSES_ON, /* It is a change of its own, which stock lvm makes after ours. */
};

/* A row gives the first three members by position. A table of options ends with { 0 }. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is for the rows.
struct cli_option {
	const char *name;    /* without the dashes */
	char letter;         /* or 0 */
	const char *value;   /* for --help: "SIZE", or choices such as "y|n"; NULL for a flag */
	const char *help;    /* at most 50 columns */
	const char *refusal; /* shown instead of help: why this option of LVM's is not supported */
	const char *synonym; /* another long name */
	cli_complete_fn complete;     /* not needed for choices */
	int (*list)(struct cli *cli); /* runs instead of the command when the value is "help" */
	enum cli_on_link on_link;
	enum lvwc_option context_option;
	bool for_context; /* The library gets it as `context_option`, and passes it on to lvm. */
	bool repeats;     /* several values may be given; a flag may always repeat */
	bool in_full;     /* it is too dangerous to be abbreviated */
};

struct cli_command {
	const char *name;
	const char *summary;      /* at most 64 columns, as on the NAME line of its man page */
	const char *const *usage; /* each form, without "lvwc NAME" */
	/* If two options have one name, the first counts. The parser adds --help, -v and so on. */
	const struct cli_option *const *options;
	unsigned arg_count;       /* exactly this many arguments, or CLI_ANY_NUMBER */
	cli_complete_fn complete; /* completes its arguments */

	/* SIGINT, SIGTERM and SIGHUP interrupt the library instead of killing the process. */
	bool catches_signals;
	/* This implies catches_signals, and a closed output does not kill the process either. */
	bool changes_state;

	/* Returns an exit code, or a negative errno after the library or cli_fail() said why. */
	int (*run)(struct cli *cli);
	/* If set, this reports any failure, even a bad command line, and returns the exit code. */
	int (*report_failure)(struct cli *cli, const char *message);
	/*
	 * If set, the command also runs through a drop-in link of its name. Returning false hands
	 * the command line to stock lvm. It is called even if the line has an unknown option.
	 */
	bool (*claims)(struct cli *cli);
};

struct cli_given {
	const struct cli_option *option;
	const char *value; /* NULL for a flag */
};

/* A growing list of strings. `items` is NULL while the list is empty, and then ends with NULL. */
struct cli_words {
	const char **items;
	size_t count;
};

/* One run of one command. */
struct cli {
	struct lvwc_ctx *ctx;
	const struct cli_command *const *commands; /* ends with NULL */
	const struct cli_command *command;
	bool through_link;
	bool malformed; /* the command line has a mistake, or an option that we refuse */
	char **words;   /* all that followed the command's name, untouched; ends with NULL */

	struct cli_given *given; /* in the order typed */
	size_t given_count;
	const char **args; /* ends with NULL */
	size_t arg_count;

	char error[2048];
	void **owned;
	size_t owned_count;
};

/* Returns NULL if there is no such command. */
const struct cli_command *cli_find_command(const struct cli *cli, const char *name);

/* These take an option's long name. An option that the command lacks counts as not given. */
unsigned cli_count(const struct cli *cli, const char *name);
bool cli_has(const struct cli *cli, const char *name);
/* Returns the first of the names that was given, or NULL. */
const char *cli_first_given(const struct cli *cli, const char *const *names);
/* These return the last value, and a NULL-terminated list of all values. Both may return NULL. */
const char *cli_value(const struct cli *cli, const char *name);
const char *const *cli_values(struct cli *cli, const char *name);
/* These leave the result alone when the option was not given. */
int cli_duration(struct cli *cli, const char *name, uint64_t *milliseconds);
int cli_size(struct cli *cli, const char *name, uint64_t *bytes);
int cli_number(struct cli *cli, const char *name, uint64_t min, uint64_t max, uint64_t *out);

/* Passes the command line, and each option that is `for_context`, to the library. */
int cli_configure_context(struct cli *cli);

/* This memory is freed when the command ends. Running out of memory ends the program. */
void *cli_own(struct cli *cli, void *memory);
void *cli_alloc(struct cli *cli, size_t count, size_t size);
char *cli_format(struct cli *cli, const char *format, ...) LVWC_PRINTF(2, 3);
void cli_add_word(struct cli *cli, struct cli_words *words, const char *word);
void cli_add_words(struct cli *cli, struct cli_words *words, const char *const *list);
/* Adds --NAME, and the value unless that is NULL. */
void cli_add_option(struct cli *cli, struct cli_words *words, const char *name, const char *value);
bool cli_is_listed(const char *const *list, const char *word);
char *cli_join(struct cli *cli, const char *const *list, const char *separator);
/* Quotes the word if a shell needs that, for a command that is only shown. */
const char *cli_shell_word(struct cli *cli, const char *word);
const char *cli_command_line(struct cli *cli);
void cli_free_owned(struct cli *cli);

/* Records the message of a failure, and evaluates to `code`. */
#define cli_fail(cli, code, ...)                                                                   \
	((void)snprintf((cli)->error, sizeof((cli)->error), __VA_ARGS__), (code))
/* Returns that message if there is one, and otherwise the library's. */
const char *cli_error_text(const struct cli *cli);
