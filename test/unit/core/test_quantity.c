/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes and durations as people type them, and suggestions for misspelt words. */
#include "support.h"

struct reading {
	const char *text;
	uint64_t value;
};

static void sizes_are_binary_and_default_to_mib(void **state)
{
	static const struct reading cases[] = {
		{ "512", 512 << 20 },  { "8g", 8ULL << 30 },   { " 8 GiB\r\n", 8ULL << 30 },
		{ "8GB", 8ULL << 30 }, { "1.5T", 3ULL << 39 }, { ".5k", 512 },
		{ "8s", 4096 },        { "100b", 100 },        { "010", 10 << 20 },
		{ "7e", 7ULL << 60 },
	};

	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		uint64_t bytes = 0;

		assert_ok(*state, lvwc_parse_size(*state, "--size", cases[i].text, &bytes));
		assert_int_equal(bytes, cases[i].value);
	}
}

static void durations_default_to_seconds(void **state)
{
	static const struct reading cases[] = {
		{ "90", 90000 },    { "1.5s", 1500 },  { "250 ms", 250 },
		{ "5MIN", 300000 }, { "2h", 7200000 },
	};

	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		uint64_t ms = 0;

		assert_ok(*state, lvwc_parse_duration(*state, "--timeout", cases[i].text, &ms));
		assert_int_equal(ms, cases[i].value);
	}
}

static void bad_quantities_are_quoted_with_the_reason(void **state)
{
	static const char *const cases[][2] = {
		{ "", "is not a size" },         { "-1", "is not a size" },
		{ "1e3", "is not a size" },      { "0x10", "is not a size" },
		{ "5 apples", "is not a size" }, { "1.5b", "is not a size" },
		{ "1.2.3", "is not a size" },    { "1,5g", "comma" },
		{ "8e", "too large" },           { "99999999999999999999b", "too large" },
	};
	uint64_t bytes;

	for (size_t i = 0; i < LVWC_COUNT(cases); i++) {
		assert_int_equal(lvwc_parse_size(*state, "--size", cases[i][0], &bytes), -EINVAL);
		assert_says(*state, "--size");
		assert_says(*state, cases[i][0]);
		assert_says(*state, cases[i][1]);
	}
}

static void a_printed_size_reads_back_within_its_rounding(void **state)
{
	for (int round = 0; round < 20000; round++) {
		uint64_t bytes = random_under(2ULL << random_under(61));
		uint64_t back = 0;

		assert_ok(*state,
			  lvwc_parse_size(*state, "size", lvwc_format_size(bytes).text, &back));
		assert_in_range(back, bytes - bytes / 19, bytes + bytes / 19);
	}
}

static void printing_picks_the_unit(void **state)
{
	(void)state;
	assert_string_equal(lvwc_format_size(0).text, "0 B");
	assert_string_equal(lvwc_format_size(3ULL << 29).text, "1.5 GiB");
	assert_string_equal(lvwc_format_size((1 << 20) - 1).text, "1 MiB");
	assert_string_equal(lvwc_format_size(UINT64_MAX).text, "16 EiB");
	assert_string_equal(lvwc_format_duration(250).text, "250 ms");
	assert_string_equal(lvwc_format_duration(1500).text, "1.5 s");
	assert_string_equal(lvwc_format_duration(125000).text, "2 min 5 s");
	assert_string_equal(lvwc_format_duration(3660000).text, "1 h 1 min");
}

static const char *const words[] = { "high_watermark", "low_watermark", "writeback_jobs",
				     "max_age" };

static void any_one_slip_is_corrected(void **state)
{
	(void)state;
	for (int round = 0; round < 2000; round++) {
		const char *word = words[random_under(LVWC_COUNT(words))];
		int at = (int)random_under(strlen(word));
		size_t slip = random_under(3); /* drop, replace or add a letter */
		char typed[32];

		lvwc_format(typed, sizeof(typed), "%.*s%s%s", at, word, slip ? "z" : "",
			    word + at + (slip < 2));
		assert_ptr_equal(lvwc_suggest(typed, words, LVWC_COUNT(words)), word);
	}
}

static void only_near_words_are_suggested(void **state)
{
	char long_word[1000] = { 0 };

	(void)state;
	memset(long_word, 'a', sizeof(long_word) - 1);
	assert_ptr_equal(lvwc_suggest("MAX-AGE", words, LVWC_COUNT(words)), words[3]);
	assert_ptr_equal(lvwc_suggest("writeb", words, LVWC_COUNT(words)), words[2]);
	assert_null(lvwc_suggest("colour", words, LVWC_COUNT(words)));
	assert_null(lvwc_suggest("", words, LVWC_COUNT(words)));
	assert_null(lvwc_suggest(long_word, words, LVWC_COUNT(words)));
	assert_null(lvwc_suggest("max_age", NULL, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(sizes_are_binary_and_default_to_mib),
		TEST(durations_default_to_seconds),
		TEST(bad_quantities_are_quoted_with_the_reason),
		TEST(a_printed_size_reads_back_within_its_rounding),
		TEST(printing_picks_the_unit),
		TEST(any_one_slip_is_corrected),
		TEST(only_near_words_are_suggested),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
