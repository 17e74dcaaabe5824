// The names from the lexer that this folder uses on every page.
#pragma once

#include "languages/lexer.h"

namespace completion::trimming {
using languages::Brackets;
using languages::closer_of;
using languages::comment_body;
using languages::comment_end;
using languages::first_word;
using languages::is_closer;
using languages::is_code;
using languages::is_one_of;
using languages::is_opener;
using languages::Language;
using languages::Lexer;
using languages::none;
using languages::statement_start;
using languages::string_body;
using languages::string_end;
using languages::string_start;
using languages::without_last_comment;
}  // namespace completion::trimming
