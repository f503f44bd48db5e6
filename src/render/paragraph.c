/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/paragraph.h"

#include "base/text/escape.h"
#include "base/text/number.h"

void paragraph_write_within(struct outbuf *out, const char *label, size_t indent, size_t width,
			    const char *text)
{
	while (*text) {
		size_t length = text_prefix(text, width - indent);
		size_t cut = length;

		/* A number stays with its unit. */
		while (text[length] && cut && (text[cut] != ' ' || is_digit(text[cut - 1])))
			cut--;
		length = cut ? cut : length;
		outbuf_printf(out, "%-*s%.*s\n", (int)indent, label, (int)length, text);
		text += length + (text[length] == ' ');
		label = "";
	}
}

void paragraph_write(struct outbuf *out, const char *label, size_t indent, const char *text)
{
	paragraph_write_within(out, label, indent, SCREEN_COLUMNS, text);
}
