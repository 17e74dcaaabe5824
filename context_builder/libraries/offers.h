// The ways in which a cursor, a pack and a question all offer what a name stands for.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "context_builder/libraries/listing.h"

namespace context_builder {
[[nodiscard]] bool is_third_party(const Meaning& meaning);

// A type is called through its constructor, which is offered with it.
void offer_called(SignatureList& list, Resolver& resolver, const Meaning& meaning, float score);

// Shares the score among the members that begin with `typed`, by their popularity. Gives them, the likeliest first.
std::vector<Found> offer_members(SignatureList& list, std::vector<Found> members, std::string_view typed, float score,
                                 const std::function<float(std::string_view)>& popularity);
}  // namespace context_builder
