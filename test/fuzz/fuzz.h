/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each harness defines fuzz(), which gets a fresh context and the input with a NUL after it. */
#ifndef LVWC_TEST_FUZZ_H
#define LVWC_TEST_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"

#define REQUIRE(ctx, condition)                                                                    \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: %s fails (%s)\n", __FILE__, __LINE__, #condition,  \
				lvwc_ctx_error(ctx));                                              \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

void fuzz(struct lvwc_ctx *ctx, char *data, size_t size);

/* Whether the call succeeded. One that failed must have said why. */
bool fuzz_accepts(struct lvwc_ctx *ctx, int rc);
/* A file in memory: the data, then zeros up to `file_size`. */
int fuzz_file(const char *data, size_t size, size_t file_size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
