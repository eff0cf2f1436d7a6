/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints on standard output. On a terminal, it wraps, colours and redraws the text. */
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
	bool overlong; /* The present line may run past the right edge. */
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

/* Adds to the line. What does not fit a terminal is dropped. */
void screen_put(struct screen *screen, enum screen_style style, const char *format, ...)
	LVWC_PRINTF(3, 4);
void screen_pad_to(struct screen *screen, unsigned column);
void screen_end_line(struct screen *screen);
/*
 * Prints whole lines. The first starts with `lead`, and the others are indented as far. A line
 * never ends inside a word, nor inside a command in double quotes.
 */
void screen_paragraph(struct screen *screen, enum screen_style style, const char *lead,
		      const char *format, ...) LVWC_PRINTF(4, 5);
/* Prints a line that is never broken, such as a command. */
void screen_whole_line(struct screen *screen, const char *lead, const char *text);

/* Seconds since the epoch, as a local date and time. */
struct lvwc_text screen_date(int64_t seconds);
