/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

/* With a listener, messages get formatted, and the sanitizers see their arguments. */
static void ignore(void *data, enum lvwc_log_level level, const char *message)
{
	(void)data, (void)level, (void)message;
}

bool fuzz_accepts(struct lvwc_ctx *ctx, int rc)
{
	REQUIRE(ctx, rc >= 0 || ctx->error[0]);
	ctx->error[0] = '\0';
	return rc >= 0;
}

int fuzz_file(const char *data, size_t size, size_t file_size)
{
	int fd = memfd_create("fuzz", 0);

	if (write(fd, data, size) != (ssize_t)size || ftruncate(fd, (off_t)file_size) < 0)
		abort();
	return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *copy = malloc(size + 1);
	struct lvwc_ctx *ctx;

	if (!copy || lvwc_ctx_new(&ctx) < 0)
		abort();
	memcpy(copy, data, size);
	copy[size] = '\0';
	lvwc_ctx_set_log(ctx, ignore, NULL);
	fuzz(ctx, copy, size);
	lvwc_ctx_free(ctx);
	free(copy);
	return 0;
}
