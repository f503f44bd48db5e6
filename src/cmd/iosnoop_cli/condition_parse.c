/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Recursive descent, from the loosest binding to the tightest:
 *
 *   or |     and &     not ~     comparison, in     + -     * / // %     sign     **     method
 *
 * As in pandas' query(), & and | bind more loosely than comparisons. Arithmetic is folded here.
 */
#include <math.h>
#include <string.h>

#include "cmd/iosnoop_cli/condition.h"
#include "cmd/iosnoop_cli/condition_lex.h"

#define DEPTH_MAX 64
#define NODES_MAX 4096

struct parser {
	struct lexer lexer;
	struct condition *condition;
	uint32_t depth;
};

struct value {
	const char *place;
	bool is_test;
	uint32_t node;
	struct operand operand;
};

static const struct {
	const char *sign, *method;
	uint32_t orders;
} comparisons[] = {
	{ "==", "eq", ORDER_EQUAL },
	{ "!=", "ne", ORDER_LESS | ORDER_GREATER },
	{ "<=", "le", ORDER_LESS | ORDER_EQUAL },
	{ ">=", "ge", ORDER_GREATER | ORDER_EQUAL },
	{ "<", "lt", ORDER_LESS },
	{ ">", "gt", ORDER_GREATER },
};

static struct value parse_or(struct parser *parser);
static struct value parse_sum(struct parser *parser);

static bool take(struct parser *parser, const char *word)
{
	return lexer_take(&parser->lexer, word);
}

static bool descend(struct parser *parser)
{
	if (++parser->depth > DEPTH_MAX)
		lexer_fail(&parser->lexer, parser->lexer.at, "this is nested too deeply");
	return !parser->lexer.err->failed;
}

static struct value add_node(struct parser *parser, const char *place, struct node node)
{
	struct condition *condition = parser->condition;
	struct value value = { .place = place, .is_test = true, .node = condition->count };
	struct node *nodes = NULL;

	if (condition->count == NODES_MAX)
		lexer_fail(&parser->lexer, place, "the condition is too long");
	else
		nodes = alloc_grow(condition->nodes, condition->count, sizeof(node),
				   parser->lexer.err);
	if (nodes) {
		condition->nodes = nodes;
		nodes[condition->count++] = node;
	}
	return value;
}

static uint32_t as_test(struct parser *parser, struct value value)
{
	if (!value.is_test)
		lexer_fail(&parser->lexer, value.place,
			   "this needs a comparison, as in BYTES > 4096");
	return value.node;
}

static struct value combine(struct parser *parser, enum node_kind kind, struct value a,
			    struct value b)
{
	struct node node = { .kind = kind, .left = as_test(parser, a) };

	node.right = as_test(parser, b);
	return add_node(parser, a.place, node);
}

static struct value compare(struct parser *parser, struct value a, uint32_t orders, struct value b)
{
	struct node node = {
		.kind = NODE_COMPARE, .a = a.operand, .b = b.operand, .orders = orders
	};

	if (a.is_test || b.is_test)
		lexer_fail(&parser->lexer, b.place, "only columns and constants can be compared");
	else if (a.operand.is_text != b.operand.is_text)
		lexer_fail(&parser->lexer, b.place, "expected %s",
			   a.operand.is_text ? "text in quotes" : "a number");
	return add_node(parser, a.place, node);
}

static struct value parse_list(struct parser *parser, struct value subject)
{
	struct value any = add_node(parser, subject.place, (struct node){ .kind = NODE_FALSE });
	const char *closing = take(parser, "(") ? ")" : "]";

	if (*closing == ']')
		lexer_expect(&parser->lexer, "[");
	while (!parser->lexer.err->failed && !take(parser, closing)) {
		any = combine(parser, NODE_OR, any,
			      compare(parser, subject, ORDER_EQUAL, parse_sum(parser)));
		if (!take(parser, ",") && *parser->lexer.at != *closing)
			lexer_fail(&parser->lexer, parser->lexer.at, "expected ',' or '%s'",
				   closing);
	}
	return any;
}

static bool parse_flag(struct parser *parser)
{
	lexer_expect(&parser->lexer, "=");
	if (take(parser, "True"))
		return true;
	if (!take(parser, "False"))
		lexer_fail(&parser->lexer, parser->lexer.at, "expected True or False");
	return false;
}

static void parse_text_options(struct parser *parser, struct node *node, bool *is_regex)
{
	while (take(parser, ",")) {
		if (node->kind == NODE_CONTAINS && take(parser, "case"))
			node->ignore_case = !parse_flag(parser);
		else if (node->kind == NODE_CONTAINS && take(parser, "regex"))
			*is_regex = parse_flag(parser);
		else if (take(parser, "na"))
			parse_flag(parser);
		else
			lexer_fail(&parser->lexer, parser->lexer.at,
				   "this method has no such option");
	}
}

static struct value parse_text_method(struct parser *parser, struct value subject)
{
	struct node node = { .kind = NODE_CONTAINS, .a = subject.operand };
	struct lexer *lexer = &parser->lexer;
	bool anchored = take(parser, "match");
	bool is_regex = anchored || take(parser, "contains");
	const char *place;
	struct value value;
	char reason[128];

	if (!subject.operand.is_text)
		lexer_fail(lexer, subject.place, ".str needs a text column: COMM, TYPE or DEV");
	if (!is_regex && take(parser, "startswith"))
		node.kind = NODE_STARTS_WITH;
	else if (!is_regex && take(parser, "endswith"))
		node.kind = NODE_ENDS_WITH;
	else if (!is_regex)
		lexer_fail(lexer, lexer->at, "expected contains, match, startswith or endswith");
	lexer_expect(lexer, "(");
	place = lexer->at;
	node.b.text = lexer_take_string(lexer);
	if (!node.b.text)
		lexer_fail(lexer, place, "expected text in quotes");
	parse_text_options(parser, &node, &is_regex);
	lexer_expect(lexer, ")");
	node.kind = is_regex || anchored ? NODE_REGEX : node.kind;
	value = add_node(parser, subject.place, node);
	if (node.kind != NODE_REGEX || lexer->err->failed)
		return value;
	node.matcher =
		matcher_create(node.b.text, anchored, node.ignore_case, reason, sizeof(reason));
	parser->condition->nodes[value.node].matcher = node.matcher;
	if (!node.matcher)
		lexer_fail(lexer, place, "bad regular expression: %s", reason);
	return value;
}

static struct value parse_between(struct parser *parser, struct value subject)
{
	struct value low = compare(parser, subject, ORDER_GREATER | ORDER_EQUAL, parse_sum(parser));

	lexer_expect(&parser->lexer, ",");
	return combine(parser, NODE_AND, low,
		       compare(parser, subject, ORDER_LESS | ORDER_EQUAL, parse_sum(parser)));
}

static struct value parse_method(struct parser *parser, struct value subject)
{
	struct lexer *lexer = &parser->lexer;
	bool between = take(parser, "between");
	bool isin = !between && take(parser, "isin");
	uint32_t orders = 0;

	if (!between && !isin && take(parser, "str")) {
		lexer_expect(lexer, ".");
		return parse_text_method(parser, subject);
	}
	for (size_t i = 0; !between && !isin && !orders && i < ARRAY_SIZE(comparisons); i++)
		orders = take(parser, comparisons[i].method) ? comparisons[i].orders : 0;
	if (!between && !isin && !orders)
		lexer_fail(lexer, lexer->at,
			   "expected between, isin, str, eq, ne, gt, ge, lt or le");
	lexer_expect(lexer, "(");
	if (between)
		subject = parse_between(parser, subject);
	else if (isin)
		subject = parse_list(parser, subject);
	else
		subject = compare(parser, subject, orders, parse_sum(parser));
	lexer_expect(lexer, ")");
	return subject;
}

static struct value parse_column(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct value value = { 0 };
	size_t length;

	/* Habit from pandas. */
	if (take(parser, "df"))
		lexer_expect(lexer, ".");
	value.place = lexer->at;
	length = lexer_take_name(lexer);
	value.operand.column = column_find(value.place, length);
	if (!length)
		lexer_fail(lexer, value.place, "expected a column, a number or text in quotes");
	else if (value.operand.column >= COLUMN_LOCAL_TIME)
		lexer_fail(lexer, value.place, "unknown column; there are " COLUMN_LIST);
	value.operand.is_text = value.operand.column == COLUMN_COMM ||
				value.operand.column == COLUMN_TYPE ||
				value.operand.column == COLUMN_DEV;
	return take(parser, ".") ? parse_method(parser, value) : value;
}

static struct value parse_atom(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct value value = { .place = lexer->at, .operand.column = COLUMN_COUNT };

	if (take(parser, "(")) {
		value = parse_or(parser);
		lexer_expect(lexer, ")");
		return value;
	}
	if (lexer_take_number(lexer, &value.operand.number))
		return value;
	value.operand.text = lexer_take_string(lexer);
	value.operand.is_text = true;
	return value.operand.text ? value : parse_column(parser);
}

static double as_constant(struct parser *parser, struct value value)
{
	if (value.is_test || value.operand.is_text || value.operand.column != COLUMN_COUNT)
		lexer_fail(&parser->lexer, value.place,
			   "arithmetic works on constant numbers only");
	return value.operand.number;
}

static struct value fold(struct parser *parser, struct value left, char operation,
			 struct value right)
{
	double a = as_constant(parser, left);
	double b = as_constant(parser, right);

	if (operation == '+' || operation == '-')
		a += operation == '+' ? b : -b;
	else if (operation == '*' || operation == '^')
		a = operation == '*' ? a * b : pow(a, b);
	else if (operation == '%')
		a -= b * floor(a / b);
	else
		a = operation == '/' ? a / b : floor(a / b);
	if (!isfinite(a))
		lexer_fail(&parser->lexer, right.place, "the result is not a finite number");
	left.operand.number = a;
	return left;
}

static struct value parse_signed(struct parser *parser)
{
	struct value value = { .place = parser->lexer.at, .operand.column = COLUMN_COUNT };

	if (!descend(parser))
		return value;
	if (take(parser, "-") || take(parser, "+")) {
		value = fold(parser, value, *value.place, parse_signed(parser));
	} else {
		value = parse_atom(parser);
		if (take(parser, "**"))
			value = fold(parser, value, '^', parse_signed(parser));
	}
	parser->depth--;
	return value;
}

static struct value parse_product(struct parser *parser)
{
	struct value value = parse_signed(parser);

	for (;;) {
		char operation = *parser->lexer.at;

		if (take(parser, "//"))
			operation = 'f';
		else if (!take(parser, "*") && !take(parser, "/") && !take(parser, "%"))
			return value;
		value = fold(parser, value, operation, parse_signed(parser));
	}
}

static struct value parse_sum(struct parser *parser)
{
	struct value value = parse_product(parser);

	for (;;) {
		char operation = *parser->lexer.at;

		if (!take(parser, "+") && !take(parser, "-"))
			return value;
		value = fold(parser, value, operation, parse_product(parser));
	}
}

static uint32_t take_comparison(struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		if (take(parser, comparisons[i].sign))
			return comparisons[i].orders;
	}
	if (*parser->lexer.at == '=')
		lexer_fail(&parser->lexer, parser->lexer.at, "write == to compare");
	return 0;
}

static struct value parse_comparison(struct parser *parser)
{
	struct value left = parse_sum(parser), all = left;
	uint32_t orders;

	if (take(parser, "in"))
		return parse_list(parser, left);
	if (take(parser, "not")) {
		lexer_expect(&parser->lexer, "in");
		all = parse_list(parser, left);
		return combine(parser, NODE_NOT, all, all);
	}
	/* 1 < LATms < 5 */
	for (bool first = true; (orders = take_comparison(parser)); first = false) {
		struct value right = parse_sum(parser);
		struct value one = compare(parser, left, orders, right);

		all = first ? one : combine(parser, NODE_AND, all, one);
		left = right;
	}
	return all;
}

static struct value parse_not(struct parser *parser)
{
	bool negated = false;
	struct value value;

	while (take(parser, "not") || take(parser, "~"))
		negated = !negated;
	value = parse_comparison(parser);
	return negated ? combine(parser, NODE_NOT, value, value) : value;
}

static struct value parse_and(struct parser *parser)
{
	struct value value = parse_not(parser);

	while (take(parser, "and") || take(parser, "&"))
		value = combine(parser, NODE_AND, value, parse_not(parser));
	return value;
}

static struct value parse_or(struct parser *parser)
{
	struct value value = parse_and(parser);

	while (take(parser, "or") || take(parser, "|"))
		value = combine(parser, NODE_OR, value, parse_and(parser));
	return value;
}

int condition_parse(struct condition *condition, const char *text, struct error *err)
{
	struct parser parser = { .condition = condition };
	struct value value;

	*condition = (struct condition){ .strings = alloc_zeroed(strlen(text) + 1, 1, err) };
	if (!condition->strings)
		return -1;
	lexer_init(&parser.lexer, text, condition->strings, err);
	value = parse_or(&parser);
	if (*parser.lexer.at)
		lexer_fail(&parser.lexer, parser.lexer.at, "expected the end of the condition");
	condition->root = as_test(&parser, value);
	condition->results = alloc_zeroed(condition->count, sizeof(bool), err);
	return err->failed ? -1 : 0;
}
