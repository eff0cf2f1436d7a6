/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/excerpt.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "system/lvm/syntax.h"

struct span {
	const char *start;
	size_t length;
};

/* The part of the text that describes one LV, from its name to its closing brace. */
struct section {
	struct span spellings[2]; /* LVM and lvwc lay the same words out differently */
	struct span place;        /* in the text that is being read */
	struct section *user;     /* the cached volume or the thin pool over it */
	struct section *next;     /* in that text */
	struct section *next_wanted;
	/* These are numbers of texts. */
	unsigned seen_in;
	unsigned changed_in;
	unsigned wanted_in;
};

struct lvwc_excerpts {
	struct dm_pool *pool;
	struct dm_hash_table *by_name;
	struct section *first;
	struct section *wanted; /* those whose own names are still to be followed */
	unsigned number;        /* of the last text */
	unsigned settled;
};

struct lvwc_excerpts *lvwc_excerpts_new(void)
{
	struct lvwc_excerpts *excerpts = calloc(1, sizeof(*excerpts));

	if (excerpts && (!(excerpts->pool = dm_pool_create("excerpts", 16 * LVWC_KIB)) ||
			 !(excerpts->by_name = dm_hash_create(4096))))
		lvwc_excerpts_release(&excerpts);
	return excerpts;
}

void lvwc_excerpts_release(struct lvwc_excerpts **excerpts)
{
	if (!*excerpts)
		return;
	lvwc_hash_release(&(*excerpts)->by_name);
	lvwc_pool_release(&(*excerpts)->pool);
	free(*excerpts);
	*excerpts = NULL;
}

static bool is_word(const struct lvwc_token *token, const char *word)
{
	return token->length == strlen(word) && memcmp(token->start, word, token->length) == 0;
}

static struct span unquoted(const struct lvwc_token *token)
{
	const size_t quote = token->kind == LVWC_TOKEN_STRING && token->length >= 2;

	return (struct span){ token->start + quote, token->length - 2 * quote };
}

static struct section *find(const struct lvwc_excerpts *excerpts, struct span name)
{
	return dm_hash_lookup_binary(excerpts->by_name, name.start, (uint32_t)name.length);
}

static struct section *find_or_add(struct lvwc_excerpts *excerpts, struct span name)
{
	struct section *section = find(excerpts, name);

	if (section || !(section = dm_pool_zalloc(excerpts->pool, sizeof(*section))))
		return section;
	return dm_hash_insert_binary(excerpts->by_name, name.start, (uint32_t)name.length, section)
		       ? section
		       : NULL;
}

/* Leaves the token on the brace that opens the list of LVs. */
static bool find_lvs(struct lvwc_token *token)
{
	int depth = 0;

	for (struct lvwc_token before = *token; lvwc_token_next(token); before = *token) {
		if (token->kind == '{' && depth == 1 && is_word(&before, "logical_volumes"))
			return true;
		depth += (token->kind == '{') - (token->kind == '}');
	}
	return false;
}

/* Reads a section that is spelt in a new way, which may still have the same words. */
static bool read_section(struct lvwc_excerpts *excerpts, struct section *section,
			 struct lvwc_token token)
{
	struct lvwc_token old = { .start = section->spellings[0].start };
	bool is_same = old.start && lvwc_token_next(&old);
	struct lvwc_token key = { 0 };
	struct span copy;
	int depth = 0;

	do {
		const struct lvwc_token before = token;

		if (!lvwc_token_next(&token) || (depth == 0 && token.kind != '{'))
			return false;
		depth += (token.kind == '{') - (token.kind == '}');
		is_same = is_same && lvwc_token_next(&old) && old.length == token.length &&
			  memcmp(old.start, token.start, token.length) == 0;
		if (token.kind == '=') {
			key = before;
		} else if (before.kind == '=' &&
			   (is_word(&key, "writecache") || is_word(&key, "pool"))) {
			struct section *beneath = find_or_add(excerpts, unquoted(&token));

			if (!beneath)
				return false;
			beneath->user = section;
		}
	} while (depth > 0);
	section->place.length = copy.length = (size_t)(token.start + 1 - section->place.start);
	if (!(copy.start = dm_pool_strndup(excerpts->pool, section->place.start, copy.length)))
		return false;
	section->spellings[1] = is_same ? section->spellings[0] : (struct span){ 0 };
	section->spellings[0] = copy;
	if (!is_same)
		section->changed_in = excerpts->number;
	return true;
}

static bool is_spelt_as_before(struct section *section, const char *end)
{
	for (size_t i = 0; i < LVWC_COUNT(section->spellings); i++) {
		const struct span *old = &section->spellings[i];

		if (old->start && old->length <= (size_t)(end - section->place.start) &&
		    memcmp(old->start, section->place.start, old->length) == 0) {
			section->place.length = old->length;
			return true;
		}
	}
	return false;
}

/* Takes the token from the brace that opens the list of LVs to the one that closes it. */
static bool read_sections(struct lvwc_excerpts *excerpts, struct lvwc_token *token, const char *end)
{
	struct section **link = &excerpts->first;

	while (lvwc_token_next(token) && token->kind != '}') {
		struct section *section = find_or_add(excerpts, unquoted(token));

		if (!section || section->seen_in == excerpts->number)
			return false;
		section->place.start = token->start;
		if (!is_spelt_as_before(section, end) && !read_section(excerpts, section, *token))
			return false;
		if (section->seen_in + 1 != excerpts->number)
			section->changed_in = excerpts->number;
		section->seen_in = excerpts->number;
		*link = section;
		link = &section->next;
		*token = (struct lvwc_token){ '}', section->place.start, section->place.length };
	}
	*link = NULL;
	return token->kind == '}';
}

static bool is_left_out(const struct lvwc_excerpts *excerpts, const struct section *section)
{
	return section && section->seen_in == excerpts->number &&
	       section->wanted_in != excerpts->number;
}

static void want(struct lvwc_excerpts *excerpts, struct section *section)
{
	if (!is_left_out(excerpts, section))
		return;
	section->wanted_in = excerpts->number;
	section->next_wanted = excerpts->wanted;
	excerpts->wanted = section;
}

static void choose_sections(struct lvwc_excerpts *excerpts)
{
	for (struct section *section = excerpts->first; section; section = section->next)
		if (section->changed_in > excerpts->settled)
			want(excerpts, section);
	while (excerpts->wanted) {
		const struct section *section = excerpts->wanted;
		struct lvwc_token token = { .start = section->spellings[0].start };

		excerpts->wanted = section->next_wanted;
		want(excerpts, section->user);
		while (lvwc_token_next(&token))
			if (token.kind == LVWC_TOKEN_STRING)
				want(excerpts, find(excerpts, unquoted(&token)));
	}
}

char *lvwc_excerpt(struct lvwc_excerpts *excerpts, const char *text)
{
	struct lvwc_token token = { .start = text };
	const size_t length = strlen(text);
	size_t head;
	char *excerpt;
	char *at;

	excerpts->number++;
	if (!find_lvs(&token))
		return NULL;
	head = (size_t)(token.start + 1 - text);
	if (!read_sections(excerpts, &token, text + length) || !(excerpt = malloc(length + 1))) {
		/* A number that no section has makes all of them count as new next time. */
		excerpts->number++;
		return NULL;
	}
	choose_sections(excerpts);
	at = mempcpy(excerpt, text, head);
	for (const struct section *section = excerpts->first; section; section = section->next)
		if (!is_left_out(excerpts, section))
			at = mempcpy(at, section->place.start, section->place.length);
	memcpy(at, token.start, (size_t)(text + length - token.start) + 1);
	return excerpt;
}

void lvwc_excerpts_settle(struct lvwc_excerpts *excerpts)
{
	excerpts->settled = excerpts->number;
}

bool lvwc_excerpt_leaves_out(const struct lvwc_excerpts *excerpts, const char *lv)
{
	return is_left_out(excerpts, find(excerpts, (struct span){ lv, strlen(lv) }));
}
