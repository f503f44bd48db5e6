/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text/escape.h"

#include <locale.h>
#include <stdio.h>
#include <wchar.h>

/* Returns the length of the UTF-8 sequence, or 0 if it is not valid. */
static size_t decode_utf8(const uint8_t *p, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length;

	*code = *p;
	if (*p < 0x80)
		return 1;
	if (*p < 0xc0 || *p > 0xf4)
		return 0;
	length = 2U + (*p >= 0xe0) + (*p >= 0xf0);
	*code = *p & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((p[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (p[i] & 0x3fU);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;
	return length;
}

/* C0, C1, line and direction controls, and the non-characters that XML forbids. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

/* Escapes the next character into "to". Returns the number of input bytes used. */
static size_t escape_one(char to[8], const uint8_t *p, enum escape_style style)
{
	uint32_t code;
	size_t length = decode_utf8(p, &code);

	if (style == ESCAPE_JSON && length && is_control(code)) {
		snprintf(to, 8, "\\u%04x", code & 0xffff);
	} else if (!length || is_control(code)) {
		snprintf(to, 8, style == ESCAPE_JSON ? "\\\\x%02x" : "\\x%02x", *p);
		return 1;
	} else if (style == ESCAPE_JSON && (code == '"' || code == '\\')) {
		snprintf(to, 8, "\\%c", *p);
	} else if (style == ESCAPE_XML && strchr("<>&\"'", *p)) {
		snprintf(to, 8, "&#%u;", *p);
	} else {
		memcpy(to, p, length);
		to[length] = '\0';
	}
	return length;
}

size_t escape_into(char *to, size_t size, const char *text, enum escape_style style)
{
	size_t used = 0;

	while (*text) {
		char piece[8];
		size_t length;

		if (*text > '>' && *text < 0x7f && *text != '\\' && used + 1 < size) {
			to[used++] = *text++;
			continue;
		}
		text += escape_one(piece, (const uint8_t *)text, style);
		length = strlen(piece);
		if (used + length >= size)
			break;
		memcpy(to + used, piece, length);
		used += length;
	}
	to[used] = '\0';
	return used;
}

void escape_write(struct outbuf *out, const char *text, enum escape_style style)
{
	while (*text) {
		char piece[8];

		text += escape_one(piece, (const uint8_t *)text, style);
		outbuf_puts(out, piece);
	}
}

/*
 * The text is UTF-8 whatever the user's locale, so its width is asked of C.UTF-8. On a machine
 * without that locale wcwidth() knows only ASCII, and any other character takes one column.
 */
static size_t character_columns(uint32_t code)
{
	static locale_t utf8;
	static bool loaded;
	locale_t previous;
	int columns;

	if (code < 0x80)
		return 1;
	if (!loaded)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	loaded = true;
	previous = uselocale(utf8);
	columns = wcwidth((wchar_t)code);
	uselocale(previous);
	return columns < 0 ? 1 : (size_t)columns;
}

/* Returns the length of the longest start of the text that fits, and takes its width off "room". */
static size_t fit(const char *text, size_t *room)
{
	size_t length = 0;

	while (text[length]) {
		uint32_t code;
		size_t bytes = decode_utf8((const uint8_t *)text + length, &code);
		size_t columns = bytes ? character_columns(code) : 1;

		if (columns > *room)
			break;
		*room -= columns;
		length += bytes ? bytes : 1;
	}
	return length;
}

size_t text_columns(const char *text)
{
	size_t room = SIZE_MAX;

	fit(text, &room);
	return SIZE_MAX - room;
}

size_t text_prefix(const char *text, size_t columns)
{
	return fit(text, &columns);
}

size_t escape_column(char *to, const char *text, size_t width)
{
	size_t length, padding = width;

	escape_into(to, 4 * width + 1, text, ESCAPE_TEXT);
	length = fit(to, &padding);
	memset(to + length, ' ', padding);
	to[length + padding] = '\0';
	return length + padding;
}
