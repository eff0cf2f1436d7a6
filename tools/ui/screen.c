/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ui/screen.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#define FEWEST_COLUMNS 20
#define TEXT_SIZE 2048

#define CLEAR_REST_OF_LINE "\033[K"
#define CLEAR_BELOW "\033[J"
#define CLEAR_WINDOW "\033[H\033[2J"

unsigned screen_terminal_columns(FILE *stream)
{
	const char *term = getenv("TERM");
	struct winsize size;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size) < 0 || (term && strcmp(term, "dumb") == 0))
		return 0;
	return size.ws_col ? size.ws_col : 80;
}

/* This reads the environment, because loading a locale would cost more than the whole command. */
static bool locale_is_utf8(void)
{
	static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < LVWC_COUNT(names); i++) {
		const char *locale = getenv(names[i]);

		if (locale && *locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}

static unsigned current_columns(void)
{
	const char *asked = getenv("COLUMNS");
	unsigned long columns = screen_terminal_columns(stdout);

	if (columns == 0 && asked)
		columns = strtoul(asked, NULL, 10);
	if (columns == 0)
		return 80;
	return (unsigned)LVWC_MIN(LVWC_MAX(columns, FEWEST_COLUMNS), SCREEN_MAX_COLUMNS);
}

struct screen screen_open(void)
{
	const bool terminal = screen_terminal_columns(stdout) > 0;
	const char *no_colour = getenv("NO_COLOR");

	return (struct screen){
		.terminal = terminal,
		.colour = terminal && !(no_colour && *no_colour),
		.unicode = locale_is_utf8(),
		.columns = current_columns(),
		.rows = UINT_MAX,
	};
}

void screen_begin_frame(struct screen *screen)
{
	const unsigned columns = current_columns();
	struct winsize size = { 0 };
	unsigned rows;

	if (!screen->terminal) {
		if (screen->line > 0)
			putchar('\n');
		return;
	}
	ioctl(fileno(stdout), TIOCGWINSZ, &size);
	/* The cursor takes the last row. */
	rows = size.ws_row > 2 ? size.ws_row - 1U : 23;
	if (screen->line > 0 && (columns != screen->columns || rows != screen->rows))
		fputs(CLEAR_WINDOW, stdout);
	else if (screen->line > 0)
		printf("\r\033[%uA", screen->line);
	screen->columns = columns;
	screen->rows = rows;
	screen->line = 0;
	screen->overflowed = false;
	screen->in_frame = true;
}

void screen_end_frame(struct screen *screen)
{
	if (screen->overflowed)
		printf("\033[A%.*s" CLEAR_REST_OF_LINE "\n", (int)screen->columns - 1,
		       "... more than fits: name a volume, or enlarge the window");
	if (screen->in_frame)
		fputs(CLEAR_BELOW, stdout);
	fflush(stdout);
}

static void set_style(struct screen *screen, enum screen_style style)
{
	static const char *const codes[] = {
		[SCREEN_PLAIN] = "0",   [SCREEN_BOLD] = "0;1",     [SCREEN_FAINT] = "0;2",
		[SCREEN_GOOD] = "0;32", [SCREEN_WARNING] = "0;33", [SCREEN_CRITICAL] = "0;1;31",
		[SCREEN_DATA] = "0;36",
	};

	if (screen->colour && style != screen->style)
		printf("\033[%sm", codes[style]);
	screen->style = style;
}

static void put_text(struct screen *screen, enum screen_style style, const char *text,
		     size_t length)
{
	if (screen->line >= screen->rows)
		return;
	set_style(screen, style);
	for (const char *end = text + length; text < end; text++) {
		const bool starts_character = ((unsigned char)*text & 0xc0) != 0x80;

		/* Writing in the last column makes some terminals wrap. */
		if (starts_character && ++screen->column >= screen->columns && screen->terminal &&
		    !screen->overlong)
			return;
		putchar((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text);
	}
}

void screen_put(struct screen *screen, enum screen_style style, const char *format, ...)
{
	char text[TEXT_SIZE];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	put_text(screen, style, text, strlen(text));
}

void screen_pad_to(struct screen *screen, unsigned column)
{
	if (column > screen->column)
		screen_put(screen, SCREEN_PLAIN, "%*s", (int)(column - screen->column), "");
}

void screen_end_line(struct screen *screen)
{
	const unsigned column = screen->column;
	const bool overlong = screen->overlong;

	screen->column = 0;
	screen->overlong = false;
	if (screen->line >= screen->rows) {
		screen->overflowed = true;
		return;
	}
	set_style(screen, SCREEN_PLAIN);
	/* At the right edge, the cursor is still on the last character. */
	if (screen->in_frame && !(overlong && column % screen->columns == 0))
		fputs(CLEAR_REST_OF_LINE, stdout);
	putchar('\n');
	screen->line += overlong ? (column - 1) / screen->columns + 1 : 1;
}

/* The length of the whole words that fit, or else of the first. What is in quotes is one word. */
static size_t length_that_fits(const char *text, size_t room)
{
	size_t fitting = 0;

	for (size_t at = 0;; at++) {
		if (text[at] == '"' && strchr(text + at + 1, '"'))
			at = (size_t)(strchr(text + at + 1, '"') - text);
		if (text[at] && text[at] != ' ')
			continue;
		if (at > room && fitting)
			return fitting;
		if (at > room || !text[at])
			return at;
		fitting = at;
	}
}

/* The terminal wraps such a line by itself, so that it can still be copied in one piece. */
static void allow_overlong(struct screen *screen, size_t length)
{
	screen->overlong = screen->line + (length - 1) / screen->columns < screen->rows;
}

void screen_paragraph(struct screen *screen, enum screen_style style, const char *lead,
		      const char *format, ...)
{
	const size_t indent =
		!screen->terminal || strlen(lead) < screen->columns / 2 ? strlen(lead) : 2;
	const size_t room = screen->terminal ? screen->columns - 1 - indent : SIZE_MAX;
	char buffer[TEXT_SIZE];
	const char *text = buffer;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(buffer, sizeof(buffer), format, args);
	va_end(args);

	screen_put(screen, SCREEN_PLAIN, "%s", lead);
	if (indent < strlen(lead))
		screen_end_line(screen);
	while (*text) {
		const size_t length = length_that_fits(text, room);

		if (length > room)
			allow_overlong(screen, indent + length);
		screen_pad_to(screen, (unsigned)indent);
		put_text(screen, style, text, length);
		screen_end_line(screen);
		text += length + strspn(text + length, " ");
	}
}

void screen_whole_line(struct screen *screen, const char *lead, const char *text)
{
	screen->overlong = true;
	screen_put(screen, SCREEN_PLAIN, "%s", lead);
	put_text(screen, SCREEN_PLAIN, text, strlen(text));
	screen_end_line(screen);
}

struct lvwc_text screen_date(int64_t seconds)
{
	const time_t time = (time_t)seconds;
	struct lvwc_text out = { "" };
	struct tm parts;

	if (localtime_r(&time, &parts))
		strftime(out.text, sizeof(out.text), "%F %T", &parts);
	return out;
}
