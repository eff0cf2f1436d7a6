/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/reading.h"

#include "cli/messages.h"

const struct lvwc_cache_status *cli_any_cache(const struct lvwc_status *status, size_t index)
{
	size_t count = 0;

	if (lvwc_status_cache(status, index))
		return lvwc_status_cache(status, index);
	while (lvwc_status_cache(status, count))
		count++;
	return lvwc_status_other_cache(status, index - count);
}

int cli_read_status(struct cli *cli, const struct lvwc_status_options *options,
		    struct lvwc_status **out)
{
	struct lvwc_status_options rest = *options;
	struct lvwc_status *status;
	int rc = lvwc_status_read(cli->ctx, options, out);

	if (rc != -ENODATA || cli->arg_count < 2)
		return rc;
	for (size_t i = 0; i < cli->arg_count; i++) {
		const struct lvwc_status_options one = { .struct_size = sizeof(one),
							 .volumes = CLI_WORDS(cli->args[i]) };

		if (lvwc_status_read(cli->ctx, &one, &status) == 0)
			lvwc_status_free(status);
		else
			cli_print_error(cli);
	}
	rest.allow_absent = true;
	LVWC_TRY(lvwc_status_read(cli->ctx, &rest, out));
	return CLI_EXIT_FAILURE;
}
