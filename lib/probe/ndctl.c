/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/ndctl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define LIBRARY "libndctl.so.6"

struct lvwc_ndctl lvwc_ndctl;

static char failure[256];

static void load(void)
{
	static const struct {
		const char *name;
		void *pointer;
	} functions[] = {
#define ROW(name) { "ndctl_" #name, &lvwc_ndctl.name },
		LVWC_NDCTL_FUNCTIONS(ROW)
#undef ROW
	};
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
	void *found = library;

	for (size_t i = 0; found && i < LVWC_COUNT(functions); i++) {
		found = dlsym(library, functions[i].name);
		memcpy(functions[i].pointer, &found, sizeof(found));
	}
	if (!found)
		lvwc_format(failure, sizeof(failure), "%s", dlerror());
}

int lvwc_ndctl_load(struct lvwc_ctx *ctx)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (failure[0])
		return lvwc_fail(
			ctx, -ELIBACC,
			"persistent memory cannot be examined without libndctl (%s); install "
			"libndctl6 (Debian) or ndctl-libs (Fedora)",
			failure);
	return 0;
}
