// The names from support/text/ that this folder uses on every page.
#pragma once

#include "support/text/ascii.h"
#include "support/text/edits.h"
#include "support/text/fences.h"
#include "support/text/lines.h"
#include "support/text/utf8.h"

namespace completion {
using support::apply_edits;
using support::ByteRange;
using support::character_start;
using support::Edit;
using support::fence_for;
using support::indentation;
using support::is_blank;
using support::is_digit;
using support::is_fence;
using support::is_listed;
using support::is_word_byte;
using support::line_end;
using support::line_start;
using support::lines_down;
using support::lines_up;
using support::take_characters;
using support::trim;
using support::trim_end;
using support::valid_utf8_prefix;
}  // namespace completion
