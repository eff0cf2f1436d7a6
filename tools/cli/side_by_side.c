/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/side_by_side.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/parse.h"
#include "cli/signals.h"
#include "ui/progress.h"

#define POLL_US 20000

/* The bits of a lane's outcome, which is also the exit code of its process. */
enum {
	CHANGED = 1,
	FAILED = 2
};

/* The caches before one disk, which take their turns. */
struct cli_lane {
	dev_t disk;
	struct cli_words volumes;
	struct cli_outcome done; /* in the process that runs the lane */
	FILE *plans;             /* as JSON, each ended by a NUL */
	pid_t process;
	int outcome;
	struct cli_lane *next;
};

void cli_add_cache(struct cli_caches *caches, const char *volume, dev_t disk)
{
	struct cli *cli = caches->cli;
	struct cli_lane **at = &caches->lanes;

	for (const struct cli_lane *lane = caches->lanes; lane; lane = lane->next)
		if (cli_is_listed(lane->volumes.items, volume))
			return;
	while (*at && (*at)->disk != disk)
		at = &(*at)->next;
	if (!*at) {
		*at = cli_alloc(cli, 1, sizeof(**at));
		**at = (struct cli_lane){ .disk = disk, .done.cli = cli };
	}
	cli_add_word(cli, &(*at)->volumes, cli_format(cli, "%s", volume));
}

static void report_turn(void *data, struct lvwc_plan *plan, int result)
{
	struct cli_lane *lane = data;
	struct cli_outcome *done = &lane->done;

	cli_report(done, plan, result);
	if (plan && done->plans.count)
		fprintf(lane->plans, "%s%c", done->plans.items[done->plans.count - 1], '\0');
	fflush(lane->plans);
	/* Another lane may have taken a PV away. */
	if (!cli_has(done->cli, "test"))
		lvwc_ctx_rescan(done->cli->ctx);
}

static int run_lane(struct cli_lane *lane, lvwc_change_fn change,
		    const struct lvwc_change_options *options)
{
	int rc = lvwc_change_many(lane->done.cli->ctx, lane->volumes.items, change, options,
				  report_turn, lane);

	return (lane->done.changed ? CHANGED : 0) | (rc < 0 ? FAILED : 0);
}

static void start_lane(struct cli_lane *lane, lvwc_change_fn change,
		       const struct lvwc_change_options *options, bool apart)
{
	pid_t parent = getpid();

	fflush(NULL);
	lane->process = apart ? fork() : -1;
	if (lane->process < 0)
		lane->outcome = run_lane(lane, change, options);
	if (lane->process != 0)
		return;
	/* If the command is killed, each lane stops at its next safe point. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	progress_use_lines();
	_exit(getppid() == parent ? run_lane(lane, change, options) : FAILED);
}

static void wait_for_lane(struct cli_lane *lane, bool *were_told)
{
	int status = 0;
	pid_t ended;

	while ((ended = waitpid(lane->process, &status, WNOHANG)) == 0) {
		const bool tells = cli_interrupted() && !*were_told;

		for (const struct cli_lane *at = lane; tells && at; at = at->next)
			if (at->process > 0)
				kill(at->process, SIGTERM);
		*were_told |= tells;
		usleep(POLL_US);
	}
	if (ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) <= (CHANGED | FAILED)) {
		lane->outcome = WEXITSTATUS(status);
		return;
	}
	lane->outcome = CHANGED | FAILED;
	cli_log(lane->done.cli, LVWC_LOG_WARNING,
		"the process for %s and any others on its disk ended early; run the command again",
		lane->volumes.items[0]);
}

static void collect_plans(struct cli *cli, FILE *file, struct cli_words *plans)
{
	char *plan = NULL;
	size_t size = 0;

	fseek(file, 0, SEEK_SET);
	while (getdelim(&plan, &size, '\0', file) > 0 && !feof(file))
		cli_add_word(cli, plans, cli_format(cli, "%s", plan));
	free(plan);
	fclose(file);
}

int cli_change_caches(const struct cli_caches *caches, lvwc_change_fn change,
		      const struct lvwc_change_options *options)
{
	/* A forced detach may have a question, and processes cannot share a terminal for those. */
	const bool apart = caches->lanes && caches->lanes->next && !options->test &&
			   !(options->force && options->interactive);
	struct cli *cli = caches->cli;
	struct cli_words plans = { 0 };
	bool were_told = false;
	int outcome = 0;

	for (struct cli_lane *lane = caches->lanes; lane; lane = lane->next)
		if (!(lane->plans = fdopen(memfd_create("lvwc-plans", MFD_CLOEXEC), "w+")))
			return cli_fail(cli, -EIO, "cannot make a file in memory: %s",
					strerror(errno));
	/* Were it left ignored by whoever started us, the lanes' exit codes would be lost. */
	signal(SIGCHLD, SIG_DFL);
	for (struct cli_lane *lane = caches->lanes; lane; lane = lane->next)
		start_lane(lane, change, options, apart);
	for (struct cli_lane *lane = caches->lanes; lane; lane = lane->next) {
		if (lane->process > 0)
			wait_for_lane(lane, &were_told);
		outcome |= lane->outcome;
		collect_plans(cli, lane->plans, &plans);
	}
	cli_print_outcome(&(struct cli_outcome){ cli, plans, outcome & CHANGED });
	return outcome & FAILED ? CLI_EXIT_FAILURE : 0;
}

int cli_change_side_by_side(struct cli *cli, cli_find_fn find, lvwc_change_fn change,
			    const struct lvwc_change_options *options)
{
	struct cli_caches caches = { .cli = cli };
	bool lacks_some = false;

	LVWC_TRY(cli_need_args(cli, 1, CLI_ANY_NUMBER));
	if (cli->arg_count == 1 && !lvwc_names_group(cli->ctx, cli->args[0]))
		return cli_run_change(cli, change, cli->args[0], options);
	if (options->discard_cached_writes)
		return cli_fail(
			cli, -EINVAL,
			"--discard-cached-writes loses data, so give it one volume at a time");
	for (size_t i = 0; i < cli->arg_count; i++) {
		int rc = find(&caches, cli->args[i]);

		if (rc == -EINVAL || rc == -EINTR)
			return rc;
		if (rc < 0)
			cli_print_error(cli);
		lacks_some |= rc < 0;
	}
	if (!caches.lanes && !lacks_some && !cli_has(cli, "json") && !cli_has(cli, "quiet"))
		printf("No volume of %s has a writecache of LVM's\n",
		       cli_join(cli, cli->args, " or "));
	LVWC_TRY(cli_change_caches(&caches, change, options));
	return lacks_some ? CLI_EXIT_FAILURE : 0;
}
