/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* lvchange works on many volumes at once, of which only those with a writecache are ours. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "change.h"

#define FOR_LVM "use lvm lvchange for that, which works on cached volumes too"

static const struct cli_option own_options[] = {
	{ .name = "activate",
	  .synonym = "available",
	  .letter = 'a',
	  .value = "y|n|ay",
	  .help = "activate or deactivate" },
	{ .name = "refresh", .help = "reload from the metadata, clearing an error" },
	{ .name = "ignoreactivationskip", .letter = 'K', .help = "activate despite the skip flag" },
	{ .name = "select",
	  .letter = 'S',
	  .value = "CRITERIA",
	  .repeats = true,
	  .help = "only the volumes that match; see lvmreport(7)" },
	{ 0 },
};

static const struct cli_option refused_options[] = {
	{ .name = "activationmode", .value = "MODE", .refusal = FOR_LVM },
	{ .name = "addtag", .value = "TAG", .refusal = FOR_LVM },
	{ .name = "alloc", .value = "POLICY", .refusal = FOR_LVM },
	{ .name = "contiguous", .letter = 'C', .value = "y|n", .refusal = FOR_LVM },
	{ .name = "deltag", .value = "TAG", .refusal = FOR_LVM },
	{ .name = "detachprofile", .refusal = FOR_LVM },
	{ .name = "discards", .value = "MODE", .refusal = FOR_LVM },
	{ .name = "errorwhenfull", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "ignorelockingfailure", .refusal = FOR_LVM },
	{ .name = "ignoremonitoring", .refusal = FOR_LVM },
	{ .name = "maxrecoveryrate", .value = "SIZE", .refusal = FOR_LVM },
	{ .name = "metadataprofile", .synonym = "profile", .value = "NAME", .refusal = FOR_LVM },
	{ .name = "minrecoveryrate", .value = "SIZE", .refusal = FOR_LVM },
	{ .name = "monitor", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "partial", .letter = 'P', .refusal = FOR_LVM },
	{ .name = "permission", .letter = 'p', .value = "rw|r", .refusal = FOR_LVM },
	{ .name = "persistent", .letter = 'M', .value = "y|n", .refusal = FOR_LVM },
	{ .name = "poll", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "readahead", .letter = 'r', .value = "N", .refusal = FOR_LVM },
	{ .name = "readonly", .refusal = FOR_LVM },
	{ .name = "resync", .refusal = FOR_LVM },
	{ .name = "setactivationskip", .letter = 'k', .value = "y|n", .refusal = FOR_LVM },
	{ .name = "setautoactivation", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "sysinit", .refusal = FOR_LVM },
	{ .name = "zero", .letter = 'Z', .value = "y|n", .refusal = FOR_LVM },
	{ 0 },
};

struct texts {
	const char **items;
	size_t count;
};

/* What was asked for, and how far it has got. */
struct batch {
	struct cli *cli;
	struct lvwc_change_options options;
	bool tunes;
	cli_change_fn activation; /* NULL for none, and for -aay */
	bool autoactivates;

	struct texts ours;
	struct texts others;
	bool has_dm_cache;
	const char *named_other; /* one of the others that was asked for by name */

	struct texts plans; /* as JSON */
	bool changed;
	int rc; /* of the first failure */
};

static bool tunes(const struct cli *cli)
{
	return cli_has(cli, "cachesettings") || cli_has(cli, "preset");
}

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && strcasecmp(word, *words) != 0)
		words++;
	return *words;
}

/* Old scripts say e or l as well, which on a local VG change nothing. */
static int read_activation(struct batch *batch)
{
	const char *value = cli_value(batch->cli, "activate");

	if (cli_has(batch->cli, "refresh"))
		batch->activation = lvwc_refresh;
	else if (!value)
		return 0;
	else if (is_one_of(value, CLI_LIST(const char *, "y", "yes", "ey", "ye", "ly", "yl")))
		batch->activation = lvwc_activate;
	else if (is_one_of(value, CLI_LIST(const char *, "n", "no", "en", "ne", "ln", "nl")))
		batch->activation = lvwc_deactivate;
	else if (is_one_of(value, CLI_LIST(const char *, "ay", "ya", "a")))
		batch->autoactivates = true;
	else
		return cli_fail(batch->cli, -EINVAL, "--activate takes y, n or ay, not \"%s\"",
				value);
	return 0;
}

static int read_request(struct batch *batch)
{
	struct cli *cli = batch->cli;
	int rc;

	batch->tunes = tunes(cli);
	if (!batch->tunes && !cli_has(cli, "activate") && !cli_has(cli, "refresh"))
		return cli_fail(cli, -EINVAL,
				"give --cachesettings, --preset, -ay, -an or --refresh");
	if (cli_has(cli, "refresh") && (batch->tunes || cli_has(cli, "activate")))
		return cli_fail(cli, -EINVAL, "--refresh does not go with other changes");
	if (!cli->arg_count && !cli_has(cli, "select"))
		return cli_fail(cli, -EINVAL, "name a volume, a volume group or a @tag");
	for (size_t i = 0; batch->tunes && i < cli->arg_count; i++)
		if (cli->args[i][0] != '@' && strchr(cli->args[i], '='))
			return cli_fail(cli, -EINVAL,
					"\"%s\" is not a volume; put several settings in quotes",
					cli->args[i]);
	rc = read_activation(batch);
	if (batch->autoactivates && (batch->tunes || cli_has_own_option(cli)))
		return cli_fail(cli, -EINVAL,
				"-aay is a policy of lvm's and goes to it whole; run it apart from "
				"lvwc's own options");
	return rc < 0 ? rc : cli_read_change_options(cli, &batch->options);
}

static int check_settings(struct cli *cli)
{
	char *settings = NULL;
	int rc = lvwc_settings_normalize(cli->ctx, cli_values(cli, "cachesettings"), &settings);

	free(settings);
	return rc;
}

/* One action on one volume, whose JSON is the plan itself. */
static bool is_single(const struct batch *batch)
{
	const struct cli *cli = batch->cli;
	const char *slash = cli->arg_count == 1 ? strrchr(cli->args[0], '/') : NULL;

	return slash && slash[1] && cli->args[0][0] != '@' && !cli_has(cli, "select") &&
	       !(batch->tunes && cli_has(cli, "activate")) &&
	       strcmp(cli->args[0], cli_format(batch->cli, "/dev%s", slash)) != 0;
}

static const char *add_copy(struct cli *cli, struct texts *texts, const char *text)
{
	texts->items = cli_grow(cli, texts->items, texts->count, sizeof(*texts->items));
	return texts->items[texts->count++] = cli_format(cli, "%s", text);
}

static int sort_volume(const struct lvwc_listed_volume *volume, void *data)
{
	struct batch *batch = data;
	bool ours = volume->cache == LVWC_CACHE_WRITECACHE;
	const char *name = add_copy(batch->cli, ours ? &batch->ours : &batch->others, volume->name);

	batch->has_dm_cache |= volume->cache == LVWC_CACHE_OTHER;
	if (volume->named && !ours)
		batch->named_other = name;
	return 0;
}

static void note_outcome(struct batch *batch, int rc)
{
	if (rc >= 0)
		return;
	cli_print_error(batch->cli);
	batch->rc = batch->rc ? batch->rc : rc;
}

static int change_one(struct batch *batch, cli_change_fn change, const char *volume)
{
	struct cli *cli = batch->cli;
	struct lvwc_plan *plan = NULL;
	int rc = change(cli->ctx, volume, &batch->options, &plan);

	if (plan && cli_has(cli, "json"))
		add_copy(cli, &batch->plans, lvwc_plan_json(plan));
	else if (plan)
		cli_print_plan(cli, plan);
	batch->changed |= plan && lvwc_plan_changed(plan);
	lvwc_plan_free(plan);
	note_outcome(batch, rc);
	return rc;
}

static void change_ours(struct batch *batch)
{
	for (size_t i = 0; i < batch->ours.count && batch->rc != -EINTR; i++) {
		int rc = batch->tunes ? change_one(batch, lvwc_tune, batch->ours.items[i]) : 0;

		if (rc == 0 && batch->activation)
			rc = change_one(batch, batch->activation, batch->ours.items[i]);
		if (rc == -EINTR)
			batch->rc = rc;
	}
}

/* A selection of the others, in terms that lvm knows. */
static const char *select_others(struct batch *batch)
{
	bool by_exclusion = !cli_has(batch->cli, "select");
	const struct texts *names = by_exclusion ? &batch->ours : &batch->others;
	const char *selection;
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return NULL;
	/* Deactivating, lvm would also try the hidden layers of ours. */
	fputs(by_exclusion ? "lv_parent=\"\"&&lv_name!~\"_cvol|_wcorig\"" : "lv_name=\"\"", stream);
	for (size_t i = 0; i < names->count; i++)
		fprintf(stream, by_exclusion ? "&&lv_full_name!=\"%s\"" : "||lv_full_name=\"%s\"",
			names->items[i]);
	selection = fclose(stream) == 0 ? cli_format(batch->cli, "%s", text) : NULL;
	free(text);
	return selection;
}

/* lvm gets the same targets, so that a VG or a tag means to it what it always does. */
static int change_others(struct batch *batch)
{
	static const char *const passed_on[] = { "refresh", "ignoreactivationskip", "test", "yes",
						 "force" };
	struct cli *cli = batch->cli;
	const char **args =
		cli_alloc(cli, CLI_COUNT(passed_on) + cli->arg_count + 5, sizeof(*args));
	const char *selection;
	size_t count = 0;

	if (!batch->activation || !batch->others.count || batch->rc == -EINTR)
		return 0;
	selection = select_others(batch);
	if (!selection)
		return cli_fail(cli, -ENOMEM, "out of memory");
	args[count++] = "lvchange";
	for (size_t i = 0; i < CLI_COUNT(passed_on); i++)
		if (cli_has(cli, passed_on[i]))
			args[count++] = cli_format(cli, "--%s", passed_on[i]);
	if (cli_has(cli, "activate"))
		args[count++] = batch->activation == lvwc_activate ? "-ay" : "-an";
	args[count++] = "--select";
	args[count++] = selection;
	memcpy(args + count, cli->args, cli->arg_count * sizeof(*args));
	return lvwc_run_lvm(cli->ctx, args);
}

static void print_json(const struct batch *batch)
{
	printf("{\"changed\": %s, \"plans\": [", batch->changed ? "true" : "false");
	for (size_t i = 0; i < batch->plans.count; i++)
		printf("%s%s", i ? ", " : "", batch->plans.items[i]);
	puts("]}");
}

static int change_all(struct batch *batch)
{
	/* Thin volumes and the like lie on top of ours: first to go, last to come. */
	if (batch->activation == lvwc_deactivate)
		note_outcome(batch, change_others(batch));
	change_ours(batch);
	if (batch->activation != lvwc_deactivate)
		note_outcome(batch, change_others(batch));

	if (cli_has(batch->cli, "json"))
		print_json(batch);
	if (batch->rc == 0)
		return 0;
	return batch->rc == -EINVAL ? CLI_EXIT_USAGE : CLI_EXIT_FAILURE;
}

/* Settings are checked last, because those of dm-cache are not ours to refuse. */
static int check_tuning(struct batch *batch, int listing_rc)
{
	struct cli *cli = batch->cli;
	const char *listing_error = cli_format(cli, "%s", lvwc_ctx_error(cli->ctx));
	int rc = check_settings(cli);

	if (rc < 0)
		return rc;
	if (listing_rc < 0)
		return cli_fail(cli, listing_rc, "%s", listing_error);
	if (batch->named_other)
		return cli_fail(cli, -ENODATA, "%s has no writecache to tune; nothing was changed",
				batch->named_other);
	if (!batch->ours.count)
		return cli_fail(cli, -ENODATA, "none of those volumes has a writecache to tune");
	return 0;
}

static int run(struct cli *cli)
{
	struct batch batch = { .cli = cli };
	int rc = read_request(&batch);

	if (rc < 0)
		return rc;
	if (batch.tunes && is_single(&batch) && check_settings(cli) == 0)
		return cli_run_change(cli, lvwc_tune, cli->args[0], &batch.options);
	if (batch.autoactivates)
		return CLI_RUN_STOCK;

	rc = lvwc_volumes_walk(cli->ctx, cli->args, cli_selection(cli), sort_volume, &batch);
	if (rc == 0 && !batch.ours.count && (!batch.tunes || batch.has_dm_cache) &&
	    !cli_has_own_option(cli))
		return CLI_RUN_STOCK;
	if (batch.tunes)
		rc = check_tuning(&batch, rc);
	if (rc < 0)
		return rc;
	if (batch.activation && batch.others.count && cli_has(cli, "json"))
		return cli_fail(cli, -EINVAL,
				"%s has no writecache, so it is for lvm to change, and --json has "
				"no plan of that",
				batch.others.items[0]);
	if (!batch.tunes && is_single(&batch) && !batch.others.count)
		return cli_run_change(cli, batch.activation, cli->args[0], &batch.options);
	return change_all(&batch);
}

/* lvm activates our volumes just as well, so an option that we lack sends those lines to it. */
static bool claims(struct cli *cli)
{
	if (cli_has(cli, "preset"))
		return true;
	if (!tunes(cli) &&
	    (cli->malformed || !(cli_has(cli, "activate") || cli_has(cli, "refresh"))))
		return false;
	return cli_has_own_option(cli) || cli_names_writecache(cli);
}

static void complete(struct cli *cli)
{
	if (tunes(cli))
		cli_complete_cached_volumes(cli);
	else
		cli_complete_volumes(cli);
}

const struct cli_command cli_command_lvchange = {
	.name = "lvchange",
	.summary = "tune, activate or refresh cached volumes",
	.usage = CLI_USAGE("--cachesettings 'KEY=VALUE ...' VG/LV|VG|@TAG...",
			   "--preset NAME VG/LV|VG|@TAG...", "-ay|-an|--refresh VG/LV|VG|@TAG..."),
	.options =
		CLI_GROUPS(cli_settings_options, own_options, cli_timeout_options,
			   cli_commit_options, cli_plan_options, refused_options, cli_lvm_options),
	.max_args = CLI_ANY_NUMBER,
	.complete = complete,
	.changes_state = true,
	.run = run,
	.claims = claims,
};
