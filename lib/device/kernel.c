/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "device/kernel.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>

/* The year and month of the build, as in 202611, or 0. Debian has a form of its own. */
static int month_of_build(const char *version)
{
	for (const char *at = version; *at; at++) {
		struct tm day = { 0 };

		if (strptime(at, "(%Y-%m-%d)", &day) || strptime(at, "%a %b %d %T %Z %Y", &day))
			return (day.tm_year + 1900) * 100 + day.tm_mon + 1;
	}
	return 0;
}

/* A distribution's release does not say which fixes it has, but its date rules the later ones out.
 */
bool lvwc_kernel_misreads_pmem(const char *release, const char *version)
{
	return strverscmp(release, "6.0") >= 0 && strverscmp(release, "7.4") < 0 &&
	       month_of_build(version) < 202611;
}

bool lvwc_running_kernel_misreads_pmem(void)
{
	struct utsname kernel;

	uname(&kernel);
	return lvwc_kernel_misreads_pmem(kernel.release, kernel.version);
}
