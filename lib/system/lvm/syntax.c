/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/lvm/syntax.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/devmapper_log.h"

/* Tokens are so short that a table is several times as fast as strspn() and its kin. */
enum {
	BLANK = 1,
	ENDS_WORD = 2,
	SIGN = 4,
	STARTS_NUMBER = 8,
};

/* clang-format off */
static const unsigned char classes[UCHAR_MAX + 1] = {
	['\0'] = ENDS_WORD, ['#'] = ENDS_WORD,
	[' '] = BLANK | ENDS_WORD, ['\t' ... '\r'] = BLANK | ENDS_WORD,
	['{'] = SIGN | ENDS_WORD, ['}'] = SIGN | ENDS_WORD, ['='] = SIGN | ENDS_WORD,
	['['] = SIGN, [']'] = SIGN, [','] = SIGN,
	['0' ... '9'] = STARTS_NUMBER, ['+'] = STARTS_NUMBER, ['-'] = STARTS_NUMBER,
	['.'] = STARTS_NUMBER,
};
/* clang-format on */

static const struct {
	size_t bytes;
	size_t items;
} limits[] = {
	[LVWC_SYNTAX_CONFIG] = { LVWC_CONFIG_MAX_BYTES, LVWC_CONFIG_MAX_ITEMS },
	[LVWC_SYNTAX_METADATA] = { LVWC_METADATA_MAX_BYTES, LVWC_METADATA_MAX_ITEMS },
};

static bool is(const char *at, unsigned class)
{
	return classes[(unsigned char)*at] & class;
}

static const char *skip_blanks_and_comments(const char *at)
{
	while (is(at, BLANK) || *at == '#')
		at = *at == '#' ? strchrnul(at, '\n') : at + 1;
	return at;
}

static const char *end_of_string(const char *at)
{
	char quote = *at++;

	for (; *at && *at != quote; at++)
		if (quote == '"' && at[0] == '\\' && at[1])
			at++;
	return *at ? at + 1 : at;
}

static const char *end_of_number(const char *at)
{
	bool has_point = *at == '.';

	for (at++; (*at >= '0' && *at <= '9') || (*at == '.' && !has_point); at++)
		has_point |= *at == '.';
	return at;
}

bool lvwc_token_next(struct lvwc_token *token)
{
	bool is_value = token->kind == '=' || token->kind == '[' || token->kind == ',';
	const char *at = skip_blanks_and_comments(token->start + token->length);

	token->start = at;
	token->kind = *at;
	if (*at == '"' || *at == '\'') {
		token->kind = LVWC_TOKEN_STRING;
		at = end_of_string(at);
	} else if (is(at, SIGN)) {
		at++;
	} else if (*at) {
		token->kind = LVWC_TOKEN_WORD;
		if (is_value && is(at, STARTS_NUMBER))
			at = end_of_number(at);
		else
			while (!is(at, ENDS_WORD))
				at++;
	}
	token->length = (size_t)(at - token->start);
	return token->kind != LVWC_TOKEN_END;
}

/* The key "a/b/c" stands for three levels. */
static size_t levels_of(const struct lvwc_token *key)
{
	size_t levels = 1;

	for (size_t i = 0; i < key->length; i++)
		levels += key->start[i] == '/';
	return levels;
}

/* Notes in `lists`, if given, which assignments have a list, counting from 0. */
static int measure(struct lvwc_ctx *ctx, const char *what, const char *text,
		   enum lvwc_syntax syntax, bool *lists)
{
	size_t depths[LVWC_SYNTAX_MAX_DEPTH + 1] = { 0 };
	struct lvwc_token token = { .start = text };
	size_t assignments = 0;
	size_t items = 0;
	size_t open = 0;

	if (strnlen(text, limits[syntax].bytes + 1) > limits[syntax].bytes)
		return lvwc_fail(ctx, -EBADMSG, "%s is larger than the limit of %s", what,
				 lvwc_format_size(limits[syntax].bytes).text);
	for (struct lvwc_token before = token; lvwc_token_next(&token); before = token) {
		if (token.kind == '{' || token.kind == '=') {
			size_t levels = levels_of(&before);
			size_t depth = depths[open] + levels;

			if (depth > LVWC_SYNTAX_MAX_DEPTH)
				return lvwc_fail(ctx, -EBADMSG,
						 "%s is nested deeper than the limit of %d levels",
						 what, LVWC_SYNTAX_MAX_DEPTH);
			items += levels;
			if (token.kind == '{')
				depths[++open] = depth;
			else
				assignments++;
		} else if (token.kind == '}') {
			open -= open > 0;
		} else if (token.kind == '[' && before.kind == '=' && lists) {
			lists[assignments - 1] = true;
		}
		/* Of two words in a row, or one before a comma or an end, the first is a value. */
		if (token.kind != '{' && token.kind != '=')
			items += before.kind == LVWC_TOKEN_WORD || before.kind == LVWC_TOKEN_STRING;
		if (items > limits[syntax].items)
			return lvwc_fail(ctx, -EBADMSG,
					 "%s has more than the limit of %zu keys and values", what,
					 limits[syntax].items);
	}
	return 0;
}

int lvwc_syntax_check(struct lvwc_ctx *ctx, const char *what, const char *text,
		      enum lvwc_syntax syntax)
{
	return measure(ctx, what, text, syntax, NULL);
}

/* In the parsed tree, a list of one would look like a plain value. */
static void mark_lists(struct dm_config_node *node, const bool *lists, size_t *assignments)
{
	for (; node; node = node->sib) {
		mark_lists(node->child, lists, assignments);
		if (!node->v)
			continue;
		if (lists[*assignments])
			node->v->format_flags |= DM_CONFIG_VALUE_FMT_COMMON_ARRAY;
		++*assignments;
	}
}

static bool parse(struct dm_config_tree *tree, const char *text, const char *end,
		  enum lvwc_syntax syntax)
{
	/* libdevmapper would call a text with nothing but comments an error. */
	if (!lvwc_token_next(&(struct lvwc_token){ .start = text }))
		return true;
	if (syntax == LVWC_SYNTAX_CONFIG)
		return dm_config_parse(tree, text, end);
	return dm_config_parse_without_dup_node_check(tree, text, end);
}

int lvwc_syntax_parse(struct lvwc_ctx *ctx, const char *what, const char *text,
		      enum lvwc_syntax syntax, struct dm_config_tree **out)
{
	LVWC_AUTO(lvwc_free_release) bool *lists = NULL;
	const char *end = text + strlen(text);
	struct dm_config_tree *tree;
	size_t assignments = 0;

	*out = NULL;
	lvwc_devmapper_quiet();
	lists = calloc(LVWC_MIN((size_t)(end - text), limits[syntax].items) + 1, sizeof(*lists));
	if (!lists)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(measure(ctx, what, text, syntax, lists));
	tree = dm_config_create();
	if (!tree)
		return lvwc_fail_memory(ctx);
	if (!parse(tree, text, end, syntax)) {
		dm_config_destroy(tree);
		return lvwc_fail(ctx, -EBADMSG, "%s is not in LVM's syntax: %s", what,
				 *lvwc_devmapper_said() ? lvwc_devmapper_said() : "parse error");
	}
	/* libdevmapper leaves these pointing into its own stack. */
	for (struct dm_config_node *node = tree->root; node; node = node->sib)
		node->parent = NULL;
	if (syntax == LVWC_SYNTAX_METADATA)
		mark_lists(tree->root, lists, &assignments);
	*out = tree;
	return 0;
}
