/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wraps text on standard output. On a terminal, it also colours and redraws it. */
#pragma once

#include <lvwc.h>
#include <stdio.h>

#include "core/util.h"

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
	unsigned rows; /* the most that a frame may take, or UINT_MAX */

	bool in_frame;
	bool overflowed;
	unsigned line; /* within the frame */
	unsigned column;
	enum screen_style style;
};

/* Returns the width of a terminal that can redraw, and 0 for any other stream. */
unsigned screen_terminal_columns(FILE *stream);

struct screen screen_open(void);
/* On a terminal, a frame takes the place of the one before, and is cut to the window. */
void screen_begin_frame(struct screen *screen);
void screen_end_frame(struct screen *screen);

/* Adds to the line. What does not fit is dropped. */
void screen_put(struct screen *screen, enum screen_style style, const char *format, ...)
	LVWC_PRINTF(3, 4);
void screen_pad_to(struct screen *screen, unsigned column);
void screen_end_line(struct screen *screen);
/* Prints whole lines. The first starts with `lead`, and the others are indented as far. */
void screen_paragraph(struct screen *screen, enum screen_style style, const char *lead,
		      const char *format, ...) LVWC_PRINTF(4, 5);
