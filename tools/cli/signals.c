/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/signals.h"

#include <signal.h>

static struct lvwc_ctx *volatile interruptible;
static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
	struct lvwc_ctx *ctx = interruptible;

	if (number == SIGPIPE)
		return;
	interrupted = 1;
	if (ctx)
		lvwc_ctx_interrupt(ctx);
}

/* A handler, unlike SIG_IGN, is not inherited by the programs that we run. */
static void catch_signal(int number)
{
	/* Without SA_RESTART, a wait for a lock or an answer ends at once. */
	struct sigaction action = { .sa_handler = on_signal };
	struct sigaction before;

	/* Under nohup, a hangup stays ignored. */
	if (number == SIGHUP && sigaction(number, NULL, &before) == 0 &&
	    before.sa_handler == SIG_IGN)
		return;
	sigaction(number, &action, NULL);
}

void cli_catch_signals(struct cli *cli)
{
	interruptible = cli->ctx;
	if (cli->command->changes_state)
		catch_signal(SIGPIPE);
	if (cli->command->changes_state || cli->command->catches_signals) {
		catch_signal(SIGINT);
		catch_signal(SIGTERM);
		catch_signal(SIGHUP);
	}
}

void cli_forget_context(void)
{
	interruptible = NULL;
}

bool cli_interrupted(void)
{
	return interrupted;
}
