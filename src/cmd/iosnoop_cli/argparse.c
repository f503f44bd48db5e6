/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/argparse.h"

#include <stdio.h>
#include <string.h>

#include "base/text/number.h"

/* Far beyond any trace, and small enough to add and multiply freely. */
#define DECIMAL_MAX (INT64_C(1) << 50)

static bool is_option(const char *word)
{
	/* A condition may start with a minus sign too. */
	return word[0] == '-' && word[1] && !is_digit(word[1]) && word[1] != '.' &&
	       !memchr(word, ' ', strcspn(word, "="));
}

static const struct option_spec *find_option(struct argparse *parser, const char *word,
					     size_t length)
{
	const struct option_spec *found = NULL;
	char matches[256] = "";
	uint32_t count = 0;

	for (const struct option_spec *option = parser->options; option->key; option++) {
		size_t used = strlen(matches);

		if (word[1] != '-' && length == 2 && word[1] == option->key)
			return option;
		if (word[1] != '-' || length < 3 ||
		    strncmp(word + 2, option->name, length - 2) != 0)
			continue;
		if (!option->name[length - 2])
			return option;
		snprintf(matches + used, sizeof(matches) - used, "%s--%s", count++ ? ", " : "",
			 option->name);
		found = option;
	}
	if (count > 1)
		error_usage(parser->err, "%.*s could be %s", (int)length, word, matches);
	else if (!count)
		error_usage(parser->err, "unknown option '%.*s'%s", (int)length, word,
			    parser->subcommands ? "" : " (filters go before csv or plot)");
	return count == 1 ? found : NULL;
}

static bool is_subcommand(const struct argparse *parser, const char *word)
{
	for (const char *const *name = parser->subcommands; name && *name; name++) {
		if (!strcmp(word, *name))
			return true;
	}
	return false;
}

/* In "--io-commands csv plot", the last such word is the subcommand. */
static bool ends_list(const struct argparse *parser, char *const *word)
{
	if (!*word || is_option(*word))
		return true;
	if (!is_subcommand(parser, *word))
		return false;
	for (word++; *word && !is_option(*word); word++) {
		if (is_subcommand(parser, *word))
			return false;
	}
	return true;
}

static void take_values(struct argparse *parser, bool is_list)
{
	parser->values = (struct word_list){ parser->next, 0 };
	if (*parser->next && !is_option(*parser->next)) {
		do
			parser->values.count++;
		while (!ends_list(parser, ++parser->next) && is_list);
	}
	if (!parser->values.count)
		error_usage(parser->err, "--%s needs a value", parser->option);
}

int argparse_next(struct argparse *parser)
{
	const struct option_spec *option;
	char *word = *parser->next;
	size_t length;

	if (parser->err->failed || !word || !is_option(word))
		return 0;
	length = strcspn(word, "=");
	option = find_option(parser, word, length);
	if (!option)
		return 0;
	parser->option = option->name;
	if (word[length] && !option->argument)
		error_usage(parser->err, "--%s takes no value", option->name);
	if (word[length]) {
		*parser->next = word + length + 1;
		parser->values = (struct word_list){ parser->next, 1 };
	}
	parser->next++;
	if (!word[length] && option->argument)
		take_values(parser, strstr(option->argument, LIST_MARK));
	parser->value = option->argument ? parser->values.words[0] : NULL;
	return parser->err->failed ? 0 : option->key;
}

uint32_t argparse_choice(struct argparse *parser, const char *const *choices)
{
	char known[128] = "";

	for (uint32_t i = 0; choices[i]; i++) {
		size_t used = strlen(known);

		if (!strcasecmp(parser->value, choices[i]))
			return i;
		snprintf(known + used, sizeof(known) - used, "%s%s", i ? ", " : "", choices[i]);
	}
	error_usage(parser->err, "--%s cannot be '%s'; choose from %s", parser->option,
		    parser->value, known);
	return 0;
}

static int64_t check_decimal(struct argparse *parser, bool parsed, int64_t value, bool positive)
{
	if (parsed && value < DECIMAL_MAX && value > (positive ? 0 : -DECIMAL_MAX))
		return value;
	error_usage(parser->err, "--%s must be a number%s, not '%s'", parser->option,
		    positive ? " from 0.000001 to a billion" : "", parser->value);
	return 0;
}

int64_t argparse_decimal(struct argparse *parser)
{
	int64_t value = 0;
	bool parsed = parse_scaled(parser->value, 6, &value);

	return check_decimal(parser, parsed, value, false);
}

int64_t argparse_time(struct argparse *parser, uint64_t bare_ns, bool positive)
{
	int64_t time_ns = 0;
	bool parsed = parse_duration(parser->value, bare_ns, &time_ns);

	return check_decimal(parser, parsed, time_ns / (int64_t)(bare_ns / NS_PER_MS), positive);
}
