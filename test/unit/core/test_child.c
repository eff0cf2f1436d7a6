/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a program counts as done, and that none is left behind. */
#include "support.h"

#include <sys/wait.h>

#include "stock/child.h"

static int status_of(struct lvwc_ctx *ctx, const char *script, const char *output)
{
	const char *const argv[] = { "sh", "-c", script, NULL };
	struct lvwc_child child;

	assert_ok(ctx, lvwc_child_run(ctx, "/bin/sh", argv, "}\n", &child));
	assert_string_equal(child.output, output);
	free(child.output);
	free(child.errors);
	return WEXITSTATUS(child.status);
}

static void assert_no_child(void)
{
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void a_whole_output_is_not_waited_beyond(void **state)
{
	struct lvwc_ctx *ctx = *state;

	/* It ends only once its output is closed, which a wait for its end would never do. */
	const char *script = "echo '{}'; while sleep 0.5; do printf x; done";

	assert_int_equal(status_of(ctx, script, "{}\n"), 0);
	assert_non_null(ctx->exiting_child.data);
	lvwc_kept_drop(&ctx->exiting_child);
	assert_no_child();
}

static void after_a_complaint_the_exit_code_counts(void **state)
{
	assert_int_equal(status_of(*state, "echo bad >&2; echo '{}'; sleep 0.1; exit 5", "{}\n"),
			 5);
	assert_no_child();
}

static void without_the_ending_the_exit_code_counts(void **state)
{
	assert_int_equal(status_of(*state, "echo '{'; exit 5", "{\n"), 5);
	assert_no_child();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_whole_output_is_not_waited_beyond),
		TEST(after_a_complaint_the_exit_code_counts),
		TEST(without_the_ending_the_exit_code_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
