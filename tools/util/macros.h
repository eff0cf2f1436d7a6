/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Macros that every folder of the program uses. */
#ifndef LVWC_TOOLS_MACROS_H
#define LVWC_TOOLS_MACROS_H

/* These are LVM's exit codes. */
#define CLI_EXIT_USAGE 3
#define CLI_EXIT_FAILURE 5

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLI_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

#endif
