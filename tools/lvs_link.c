/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The drop-in link lvs. Loading lvwc's libraries takes a third as long as stock's whole report, so
 * this program needs none, and hands lvwc only the lines that could be for it.
 */
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define EXIT_LVM_FAILURE 5

/* This has to let through at least what claims() in cmd/lvs.c takes. */
static bool could_be_ours(char **words)
{
	for (; *words; words++)
		if (strcasestr(*words, "writecache") || strncasecmp(*words, "--j", 3) == 0)
			return true;
	return false;
}

/* The link beside this program leads to the lvwc that was installed with it. */
static const char *find_lvwc(char path[PATH_MAX])
{
	char own[PATH_MAX];
	int length;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (!realpath((const char *)getauxval(AT_EXECFN), own))
		return "";
	length = snprintf(path, PATH_MAX, "%.*slvchange", (int)(basename(own) - own), own);
	return length < PATH_MAX ? path : "";
}

int main(int argc, char **argv)
{
	static char name[] = "lvs";
	char path[PATH_MAX];
	const char *program;

	if (argc < 1)
		return EXIT_LVM_FAILURE;
	program = could_be_ours(argv + 1) ? find_lvwc(path) : LVWC_LVM_PATH;
	argv[0] = name;
	execv(program, argv);
	fprintf(stderr, "lvwc: cannot run %s: %m\n", program[0] ? program : "lvwc");
	return EXIT_LVM_FAILURE;
}
