/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/quantity.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\n\v\f\r"
#define SIZE_UNIT(letter, shift)                                                                   \
	{ letter, 1ULL << (shift) }, { letter "b", 1ULL << (shift) },                              \
	{                                                                                          \
		letter "ib", 1ULL << (shift)                                                       \
	}

static const struct lvwc_unit size_units[] = {
	{ "b", 1 },         { "s", LVWC_SECTOR }, SIZE_UNIT("k", 10),
	SIZE_UNIT("m", 20), SIZE_UNIT("g", 30),   SIZE_UNIT("t", 40),
	SIZE_UNIT("p", 50), SIZE_UNIT("e", 60),   { NULL, LVWC_MIB },
};

static const struct lvwc_unit duration_units[] = {
	{ "ms", 1 },      { "s", 1000 },    { "sec", 1000 }, { "m", 60000 },
	{ "min", 60000 }, { "h", 3600000 }, { NULL, 1000 },
};

static bool find_factor(const char *text, const struct lvwc_unit *unit, uint64_t *factor)
{
	size_t length = strlen(text);

	while (length > 0 && strchr(BLANKS, text[length - 1]))
		length--;
	while (unit->name &&
	       (strlen(unit->name) != length || strncasecmp(unit->name, text, length) != 0))
		unit++;
	*factor = unit->factor;
	return unit->name || length == 0;
}

int lvwc_parse_quantity(const char *text, const struct lvwc_unit *units, uint64_t *value)
{
	uint64_t whole = 0;
	uint64_t fraction = 0;
	uint64_t scale = 1;
	uint64_t factor;
	bool overflow = false;

	text += strspn(text, BLANKS);
	if (!isdigit((unsigned char)text[text[0] == '.']))
		return -EINVAL;
	for (; isdigit((unsigned char)*text); text++)
		overflow |= __builtin_mul_overflow(whole, 10, &whole) ||
			    __builtin_add_overflow(whole, *text - '0', &whole);
	if (*text == '.')
		text++;
	for (; isdigit((unsigned char)*text); text++) {
		if (scale == 1000000000)
			continue;
		fraction = fraction * 10 + (uint64_t)(*text - '0');
		scale *= 10;
	}
	if (!find_factor(text + strspn(text, BLANKS), units, &factor))
		return -EINVAL;
	/* Half a byte or half a block is a typing error, not something to round away. */
	if (factor == 1 && fraction != 0)
		return -EINVAL;
	fraction = factor / scale * fraction + factor % scale * fraction / scale;
	if (overflow || __builtin_mul_overflow(whole, factor, value) ||
	    __builtin_add_overflow(*value, fraction, value))
		return -ERANGE;
	return 0;
}

static int parse_or_explain(struct lvwc_ctx *ctx, const char *what, const char *text,
			    const struct lvwc_unit *units, const char *examples, uint64_t *value)
{
	int rc = lvwc_parse_quantity(text, units, value);

	if (rc == 0 && *value <= INT64_MAX)
		return 0;
	if (rc != -EINVAL)
		return lvwc_fail(ctx, -EINVAL, "%s \"%s\" is too large", what, text);
	return lvwc_fail(ctx, -EINVAL, "%s \"%s\" is not %s%s", what, text, examples,
			 strchr(text, ',') ? "; a comma could mean decimals or thousands" : "");
}

int lvwc_parse_duration(struct lvwc_ctx *ctx, const char *what, const char *text,
			uint64_t *milliseconds)
{
	return parse_or_explain(ctx, what, text, duration_units,
				"a duration such as 500ms, 30s, 1.5min or 2h", milliseconds);
}

int lvwc_parse_size(struct lvwc_ctx *ctx, const char *what, const char *text, uint64_t *bytes)
{
	return parse_or_explain(ctx, what, text, size_units, "a size such as 512m, 8g or 1.5 TiB",
				bytes);
}

struct lvwc_text lvwc_decimal(double number, unsigned most_digits)
{
	struct lvwc_text out;
	uint64_t scale = 1;
	uint64_t scaled;
	int digits = 0;

	for (; digits < (int)most_digits && number * (double)scale < 1e17; digits++)
		scale *= 10;
	scaled = (uint64_t)LVWC_MIN(number * (double)scale + 0.5, 1e19);
	for (; digits > 0 && scaled % 10 == 0; digits--) {
		scaled /= 10;
		scale /= 10;
	}
	lvwc_format(out.text, sizeof(out.text), "%" PRIu64, scaled / scale);
	if (digits > 0)
		lvwc_append(out.text, sizeof(out.text), ".%0*" PRIu64, digits, scaled % scale);
	return out;
}

struct lvwc_text lvwc_format_size(uint64_t bytes)
{
	static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	struct lvwc_text out;
	double amount = (double)bytes;
	size_t unit = 0;

	for (; amount >= 1023.95; unit++)
		amount /= 1024;
	lvwc_format(out.text, sizeof(out.text), "%s %s", lvwc_decimal(amount, 1).text, names[unit]);
	return out;
}

struct lvwc_text lvwc_format_duration(uint64_t milliseconds)
{
	struct lvwc_text out;
	uint64_t seconds = milliseconds / 1000;
	uint64_t tenths = milliseconds / 100;

	if (seconds == 0 && milliseconds > 0)
		lvwc_format(out.text, sizeof(out.text), "%" PRIu64 " ms", milliseconds);
	else if (seconds < 10)
		lvwc_format(out.text, sizeof(out.text), "%s s",
			    lvwc_decimal((double)tenths / 10, 1).text);
	else if (seconds < 60)
		lvwc_format(out.text, sizeof(out.text), "%" PRIu64 " s", seconds);
	else if (seconds < 3600)
		lvwc_format(out.text, sizeof(out.text), "%" PRIu64 " min %" PRIu64 " s",
			    seconds / 60, seconds % 60);
	else
		lvwc_format(out.text, sizeof(out.text), "%" PRIu64 " h %" PRIu64 " min",
			    seconds / 3600, seconds % 3600 / 60);
	return out;
}
