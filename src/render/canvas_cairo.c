/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/canvas.h"

#ifdef HAVE_CAIRO

#include <cairo-pdf.h>
#include <cairo.h>
#include <stdlib.h>

#define POINTS_PER_INCH 72.0

struct picture {
	struct canvas canvas;
	struct outbuf *out;
	cairo_surface_t *surface;
	cairo_t *cairo;
	bool pdf;
};

static cairo_t *pick_colour(struct canvas *canvas, uint32_t colour)
{
	cairo_t *cairo = container_of(canvas, struct picture, canvas)->cairo;

	cairo_set_source_rgb(cairo, (colour >> 16) / 255.0, (colour >> 8 & 0xff) / 255.0,
			     (colour & 0xff) / 255.0);
	return cairo;
}

static void picture_fill(struct canvas *canvas, struct box box, uint32_t colour)
{
	cairo_t *cairo = pick_colour(canvas, colour);

	cairo_rectangle(cairo, box.x, box.y, box.width, box.height);
	cairo_fill(cairo);
}

static void picture_cell(struct canvas *canvas, struct box box, uint32_t colour, double level,
			 const char *tooltip)
{
	(void)level;
	(void)tooltip;
	picture_fill(canvas, box, colour);
}

static void picture_text(struct canvas *canvas, double x, double y, enum anchor anchor,
			 const char *text)
{
	static const double shifts[] = { 0, 0.5, 1, 0.5 };
	const double quarter_turn = 1.5707963267948966;
	cairo_t *cairo = pick_colour(canvas, INK);
	cairo_text_extents_t extents;

	cairo_text_extents(cairo, text, &extents);
	cairo_save(cairo);
	cairo_translate(cairo, x, y);
	if (anchor == ANCHOR_UPWARDS)
		cairo_rotate(cairo, -quarter_turn);
	cairo_move_to(cairo, -shifts[anchor] * extents.x_advance, 0.35 * FONT_PIXELS);
	cairo_show_text(cairo, text);
	cairo_restore(cairo);
}

static cairo_status_t write_bytes(void *out, const unsigned char *data, unsigned int length)
{
	outbuf_write(out, data, length);
	return CAIRO_STATUS_SUCCESS;
}

static int picture_finish(struct canvas *canvas, struct error *err)
{
	struct picture *picture = container_of(canvas, struct picture, canvas);
	cairo_status_t status = cairo_status(picture->cairo);

	cairo_destroy(picture->cairo);
	if (!status && !picture->pdf)
		status = cairo_surface_write_to_png_stream(picture->surface, write_bytes,
							   picture->out);
	cairo_surface_finish(picture->surface);
	if (!status)
		status = cairo_surface_status(picture->surface);
	cairo_surface_destroy(picture->surface);
	free(picture);
	if (status)
		error_set(err, "cannot draw the picture: %s", cairo_status_to_string(status));
	return err->failed ? -1 : 0;
}

struct canvas *cairo_canvas_create(struct outbuf *out, uint32_t width, uint32_t height, bool pdf,
				   struct error *err)
{
	static const struct canvas_ops ops = { picture_fill, picture_cell, picture_text,
					       picture_finish };
	struct picture *picture = alloc_zeroed(1, sizeof(*picture), err);
	double scale = pdf ? POINTS_PER_INCH / PIXELS_PER_INCH : 1;

	if (!picture)
		return NULL;
	picture->canvas = (struct canvas){
		&ops, width, height, FONT_CHAR_WIDTH, FONT_LINE_HEIGHT, .is_text = false
	};
	picture->out = out;
	picture->pdf = pdf;
	if (pdf)
		picture->surface = cairo_pdf_surface_create_for_stream(
			write_bytes, out, width * scale, height * scale);
	else
		picture->surface =
			cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
	picture->cairo = cairo_create(picture->surface);
	cairo_scale(picture->cairo, scale, scale);
	cairo_select_font_face(picture->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
			       CAIRO_FONT_WEIGHT_NORMAL);
	cairo_set_font_size(picture->cairo, FONT_PIXELS);
	picture_fill(&picture->canvas, (struct box){ 0, 0, width, height }, 0xffffff);
	return &picture->canvas;
}

#else

struct canvas *cairo_canvas_create(struct outbuf *out, uint32_t width, uint32_t height, bool pdf,
				   struct error *err)
{
	(void)out;
	(void)width;
	(void)height;
	error_set(err,
		  "this build has no cairo, so it cannot write %s; give --fig-output a name that "
		  "ends in .svg, or use --backend terminal",
		  pdf ? "PDF" : "PNG");
	return NULL;
}

#endif
