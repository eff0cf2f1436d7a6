/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text on standard output: wrapped to the width and, on a terminal, coloured and drawn over. */
#ifndef LVWC_TOOLS_SCREEN_H
#define LVWC_TOOLS_SCREEN_H

#include "cli.h"

#define SCREEN_MAX_COLUMNS 240

enum screen_style {
	SCREEN_PLAIN,
	SCREEN_BOLD,
	SCREEN_FAINT,
	SCREEN_GOOD,
	SCREEN_WARNING,
	SCREEN_CRITICAL,
	SCREEN_DATA,
};

struct screen {
	bool terminal;
	bool colour;
	bool unicode;
	unsigned columns;
	unsigned rows; /* that a frame may take; UINT_MAX when there is no limit */

	bool in_frame;
	bool overflowed;
	unsigned line; /* within the frame */
	unsigned column;
	enum screen_style style;
};

void screen_init(struct screen *screen);
/* On a terminal, a frame takes the place of the one before, and is cut to the window. */
void screen_begin_frame(struct screen *screen);
void screen_end_frame(struct screen *screen);

/* Adds to the line. What does not fit is dropped. */
void screen_put(struct screen *screen, enum screen_style style, const char *format, ...)
	CLI_PRINTF(3, 4);
void screen_pad_to(struct screen *screen, unsigned column);
void screen_end_line(struct screen *screen);
/* Whole lines. The first starts with `lead`, and the others are indented as far. */
void screen_paragraph(struct screen *screen, enum screen_style style, const char *lead,
		      const char *format, ...) CLI_PRINTF(4, 5);

#endif
