/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/condition.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/pattern.h"

#define MATCHER_CACHE 64

/* A trace has few distinct names, and regexec() is slow. */
struct matcher {
	regex_t regex;
	struct {
		bool used, matched;
		char text[DEVICE_NAME_SIZE];
	} cache[MATCHER_CACHE];
};

struct matcher *matcher_create(const char *pattern, bool anchored, bool ignore_case, char *reason,
			       size_t size)
{
	char posix[PATTERN_SIZE];
	const char *why = pattern_from_python(posix, pattern, anchored, ignore_case);
	struct matcher *matcher = why ? NULL : calloc(1, sizeof(*matcher));

	if (!matcher) {
		snprintf(reason, size, "%s", why ? why : "out of memory");
		return NULL;
	}
	if (pattern_compile(&matcher->regex, posix, ignore_case, reason, size))
		return matcher;
	free(matcher);
	return NULL;
}

static bool matches(struct matcher *matcher, const char *text)
{
	size_t slot = hash_u64(hash_bytes(0, text, strlen(text))) % MATCHER_CACHE;

	if (!matcher->cache[slot].used || strcmp(matcher->cache[slot].text, text) != 0) {
		snprintf(matcher->cache[slot].text, DEVICE_NAME_SIZE, "%s", text);
		matcher->cache[slot].used = true;
		matcher->cache[slot].matched = !regexec(&matcher->regex, text, 0, NULL, 0);
	}
	return matcher->cache[slot].matched;
}

static const char *text_of(const struct operand *operand, const struct table_row *row)
{
	switch (operand->column) {
	case COLUMN_COMM:
		return row->request->issuer->comm;
	case COLUMN_TYPE:
		return row->request->type.text;
	case COLUMN_DEV:
		return row->dev;
	default:
		return operand->text;
	}
}

/* Each is the double nearest to its decimal, as a constant is, so that equality works. */
static double number_of(const struct operand *operand, const struct table_row *row)
{
	switch (operand->column) {
	case COLUMN_START:
		return (double)row->start_us / 1e6;
	case COLUMN_END:
		return (double)row->end_us / 1e6;
	case COLUMN_OFFSET:
		return (double)row->offset_us / 1e6;
	case COLUMN_LATENCY:
		return (double)row->latency_us / 1e3;
	case COLUMN_PID:
		return row->request->issuer->tid;
	case COLUMN_BLOCK:
		return (double)row->request->sector;
	case COLUMN_BYTES:
		return (double)row->request->bytes;
	default:
		return operand->number;
	}
}

static uint32_t order_of(const struct node *node, const struct table_row *row)
{
	double a = 0, b = 0;

	if (node->a.is_text) {
		int difference = strcmp(text_of(&node->a, row), text_of(&node->b, row));

		a = difference;
	} else {
		a = number_of(&node->a, row);
		b = number_of(&node->b, row);
	}
	if (a < b)
		return ORDER_LESS;
	return a > b ? ORDER_GREATER : ORDER_EQUAL;
}

static bool text_test(const struct node *node, const char *text)
{
	const char *part = node->b.text;
	size_t length = strlen(text), part_length = strlen(part);

	if (node->kind == NODE_CONTAINS)
		return node->ignore_case ? strcasestr(text, part) : strstr(text, part);
	return length >= part_length &&
	       !memcmp(text + (node->kind == NODE_ENDS_WITH ? length - part_length : 0), part,
		       part_length);
}

static bool evaluate(const struct node *node, const bool *results, const struct table_row *row)
{
	switch (node->kind) {
	case NODE_FALSE:
		return false;
	case NODE_NOT:
		return !results[node->left];
	case NODE_AND:
		return results[node->left] && results[node->right];
	case NODE_OR:
		return results[node->left] || results[node->right];
	case NODE_COMPARE:
		return order_of(node, row) & node->orders;
	case NODE_REGEX:
		return matches(node->matcher, text_of(&node->a, row));
	default:
		return text_test(node, text_of(&node->a, row));
	}
}

/* A node comes after those that it combines, so one pass does, without recursion. */
bool condition_holds(struct condition *condition, const struct table_row *row)
{
	for (uint32_t i = 0; i < condition->count; i++)
		condition->results[i] = evaluate(&condition->nodes[i], condition->results, row);
	return condition->results[condition->root];
}

void condition_free(struct condition *condition)
{
	for (uint32_t i = 0; i < condition->count; i++) {
		if (condition->nodes[i].matcher)
			regfree(&condition->nodes[i].matcher->regex);
		free(condition->nodes[i].matcher);
	}
	free(condition->nodes);
	free(condition->results);
	free(condition->strings);
	*condition = (struct condition){ 0 };
}
