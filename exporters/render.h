/* A query's document as text, CSV, JSON or Markdown. */
#pragma once

#include "convert/query/document.h"
#include "format/base/number.h"

#include <stdio.h>

enum pp_render_format { PP_RENDER_TEXT, PP_RENDER_CSV, PP_RENDER_JSON, PP_RENDER_MARKDOWN };

/** Ends with NULL. */
extern const char *const pp_render_format_names[];

/** `colour` applies to text. A failed write is left for ferror() to report. */
PP_MUST_USE struct pp_error *pp_render(const struct pp_document *document,
				       enum pp_render_format format, bool colour, FILE *stream);

/** A value that is not text, as people see it. */
struct pp_number pp_render_rounded(const struct pp_column *column, const struct pp_value *value);

/* The parts of pp_render(). */
PP_MUST_USE struct pp_error *pp_render_for_people(const struct pp_document *document, bool markdown,
						  bool colour, FILE *stream);
void pp_render_json(const struct pp_document *document, FILE *stream);
