/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/change_many.h"

#include <string.h>
#include <sys/stat.h>

struct batch {
	struct cli *cli;
	struct lvwc_change_options options;
	bool tunes;
	lvwc_change_fn activation;

	struct cli_words cached; /* the volumes with a writecache */
	struct cli_words others;
	bool has_dm_cache;
	bool has_named;
	const char *named_other; /* one of the others that was asked for by name */

	struct cli_outcome outcome;
	size_t reported;
	struct cli_words tuned;
	int rc; /* of the first failure */
};

/* For one action on one named volume, --json prints a bare plan and not a list. */
static bool is_one_action(const struct batch *batch)
{
	return batch->cli->arg_count == 1 && !cli_has(batch->cli, "select") &&
	       !(batch->tunes && batch->activation);
}

static bool is_cache_device(struct cli *cli, const char *name)
{
	struct stat node;

	return name[0] == '/' && stat(name, &node) == 0 && S_ISBLK(node.st_mode) &&
	       lvwc_names_group(cli->ctx, name);
}

static const char *find_cache_device(struct cli *cli)
{
	for (size_t i = 0; i < cli->arg_count; i++)
		if (is_cache_device(cli, cli->args[i]))
			return cli->args[i];
	return NULL;
}

/* A path outside /dev could also be a VG under devices/dir, which only the library can tell. */
static bool is_surely_a_volume(const char *name)
{
	const char *vg = strncmp(name, "/dev/", 5) == 0 ? name + 5 : name;
	const char *slash = strrchr(vg, '/');

	return vg[0] != '/' && vg[0] != '@' && slash && slash[1];
}

static int add_volume(const struct lvwc_listed_volume *volume, void *data)
{
	struct batch *batch = data;
	const bool cached = volume->cache == LVWC_CACHE_WRITECACHE;
	const char *name = cli_format(batch->cli, "%s", volume->name);

	cli_add_word(batch->cli, cached ? &batch->cached : &batch->others, name);
	batch->has_dm_cache |= volume->cache == LVWC_CACHE_OTHER;
	batch->has_named |= volume->named;
	if (volume->named && !cached)
		batch->named_other = name;
	return 0;
}

static void record(struct batch *batch, int rc)
{
	if (rc < 0 && (batch->rc == 0 || rc == -EINTR))
		batch->rc = rc;
}

static void report_tuning(void *data, struct lvwc_plan *plan, int result)
{
	struct batch *batch = data;
	const char *volume = batch->cached.items[batch->reported++];

	cli_report(&batch->outcome, plan, result);
	if (result == 0)
		cli_add_word(batch->cli, &batch->tuned, volume);
}

/* Returns a selection of the other volumes that uses only the fields of stock lvm. */
static const char *select_others(struct batch *batch)
{
	struct cli *cli = batch->cli;
	const bool by_exclusion = !cli_has(cli, "select");
	const struct cli_words *names = by_exclusion ? &batch->cached : &batch->others;
	const char *relation = by_exclusion ? "!=" : "=";
	struct cli_words terms = { 0 };

	/* Without this, lvm would also try to deactivate the hidden sub-LVs of a cached volume. */
	cli_add_word(cli, &terms,
		     by_exclusion ? "lv_parent=\"\"&&lv_name!~\"_cvol|_wcorig\"" : "lv_name=\"\"");
	for (size_t i = 0; i < names->count; i++)
		cli_add_word(cli, &terms,
			     cli_format(cli, "lv_full_name%s\"%s\"", relation, names->items[i]));
	return cli_join(cli, terms.items, by_exclusion ? "&&" : "||");
}

/* lvm gets the same arguments, so that it applies its usual rules for a VG or a tag. */
static void change_others(struct batch *batch)
{
	static const char *const passed_on[] = { "refresh", "ignoreactivationskip", "test", "yes",
						 "force" };
	struct cli *cli = batch->cli;
	struct cli_words args = { 0 };
	int rc;

	if (!batch->activation || !batch->others.count || batch->rc == -EINTR)
		return;
	cli_add_word(cli, &args, "lvchange");
	for (size_t i = 0; i < LVWC_COUNT(passed_on); i++)
		if (cli_has(cli, passed_on[i]))
			cli_add_option(cli, &args, passed_on[i], NULL);
	if (batch->activation != lvwc_refresh)
		cli_add_word(cli, &args, batch->activation == lvwc_activate ? "-ay" : "-an");
	cli_add_words(cli, &args, CLI_WORDS("--select", select_others(batch)));
	for (size_t i = 0; i < cli->arg_count; i++)
		if (!is_cache_device(cli, cli->args[i]))
			cli_add_word(cli, &args, cli->args[i]);
	rc = lvwc_run_lvm(cli->ctx, args.items);
	cli_report(&batch->outcome, NULL, rc);
	record(batch, rc);
}

static int change_all(struct batch *batch)
{
	const struct cli_words *ready = batch->tunes ? &batch->tuned : &batch->cached;
	struct lvwc_ctx *ctx = batch->cli->ctx;

	/* Thin volumes may lie on a cached pool: they are deactivated first and activated last. */
	if (batch->activation == lvwc_deactivate)
		change_others(batch);
	if (batch->tunes)
		record(batch, lvwc_change_many(ctx, batch->cached.items, lvwc_tune, &batch->options,
					       report_tuning, batch));
	if (batch->activation)
		record(batch, lvwc_change_many(ctx, ready->items, batch->activation,
					       &batch->options, cli_report, &batch->outcome));
	if (batch->activation != lvwc_deactivate)
		change_others(batch);

	cli_print_outcome(&batch->outcome);
	if (batch->rc == 0)
		return 0;
	return batch->rc == -EINVAL ? CLI_EXIT_USAGE : CLI_EXIT_FAILURE;
}

/* This runs after the volumes are listed, because settings for a dm-cache must reach lvm. */
static int check_tuning(struct batch *batch, int listing_rc)
{
	struct cli *cli = batch->cli;
	const char *listing_error = cli_format(cli, "%s", lvwc_ctx_error(cli->ctx));
	const char *settings;

	LVWC_TRY(cli_normal_settings(cli, &settings));
	if (listing_rc < 0)
		return cli_fail(cli, listing_rc, "%s", listing_error);
	if (batch->named_other)
		return cli_fail(cli, -ENODATA, "%s has no writecache to tune; nothing was changed",
				batch->named_other);
	if (!batch->cached.count)
		return cli_fail(cli, -ENODATA, "none of those volumes has a writecache to tune");
	return 0;
}

/* A thin pool stays active while one of its volumes is, and the device may be pulled next. */
static int check_device_idle(struct cli *cli, const char *device)
{
	const struct lvwc_status_options options = { .struct_size = sizeof(options),
						     .volumes = CLI_WORDS(device) };
	const struct lvwc_cache_status *cache;
	struct lvwc_status *status;
	int rc = 0;

	if (lvwc_status_read(cli->ctx, &options, &status) < 0)
		return 0;
	if ((cache = lvwc_status_cache(status, 0)) || (cache = lvwc_status_other_cache(status, 0)))
		rc = cli_fail(cli, -EBUSY,
			      "the cache of %s still runs on %s; stop what uses it, such as the "
			      "volumes of a thin pool",
			      lvwc_cache_status_volume(cache), device);
	lvwc_status_free(status);
	return rc;
}

int cli_change_many(struct cli *cli, bool tunes, lvwc_change_fn activation)
{
	struct batch batch = {
		.cli = cli, .tunes = tunes, .activation = activation, .outcome.cli = cli
	};
	const char *device = find_cache_device(cli);
	const char *settings;
	int rc;

	LVWC_TRY(cli_read_change_options(cli, &batch.options));
	if (tunes && !device && is_one_action(&batch) && is_surely_a_volume(cli->args[0]) &&
	    cli_normal_settings(cli, &settings) == 0)
		return cli_run_change(cli, lvwc_tune, cli->args[0], &batch.options);

	rc = lvwc_volumes_walk(cli->ctx, cli->args, cli_selection(cli), add_volume, &batch);
	if (rc == 0 && device && !batch.cached.count && !batch.others.count)
		return cli_fail(cli, -ENODATA,
				"no volume%s has its cache on %s; \"lvwc devices\" shows where the "
				"caches are",
				cli_has(cli, "select") ? " that matches" : "", device);
	if (rc == 0 && !device && !batch.cached.count && (!tunes || batch.has_dm_cache) &&
	    !cli_has_own_option(cli))
		return CLI_RUN_STOCK;
	LVWC_TRY(tunes ? check_tuning(&batch, rc) : rc);
	if (activation && batch.others.count && cli_has(cli, "json"))
		return cli_fail(cli, -EINVAL,
				"%s has no writecache, so lvm would change it, and --json cannot "
				"show that; name only cached volumes, or leave out --json",
				batch.others.items[0]);
	if (is_one_action(&batch) && batch.has_named && !batch.others.count)
		return cli_run_change(cli, tunes ? lvwc_tune : activation, cli->args[0],
				      &batch.options);
	LVWC_TRY(change_all(&batch));
	if (activation != lvwc_deactivate || batch.options.test || cli_has(cli, "select"))
		return 0;
	for (size_t i = 0; i < cli->arg_count; i++)
		if (is_cache_device(cli, cli->args[i]))
			LVWC_TRY(check_device_idle(cli, cli->args[i]));
	return 0;
}
