// Decides whether a place gets a suggestion, and gives the model's writer for it, on a warm prompt.
#pragma once

#include <memory>

#include "completion/prompt/masked_spot.h"
#include "completion/suggest/suggestion_writer.h"
#include "completion/suggest/switches.h"
#include "completion/warm/warm_context.h"

namespace completion {
class Writers {
 public:
  struct Prepared {
    MaskedSpot masked;
    Request request;                           // In the offsets of the masked text.
    std::shared_ptr<SuggestionWriter> writer;  // Null where there are no suggestions.
    std::string excuse;
  };

  explicit Writers(WarmContext& context)
      : context_(context), switches_(context.repository().options().folders, context.options()) {}

  // Takes the options of a document's folder, or null for the usual ones, and says whether they differ from the last.
  bool follow_options(const std::shared_ptr<const Options>& own);

  [[nodiscard]] Prepared for_request(const Document& document, const Request& request);
  // For where the cursor will be if the user accepts a suggestion. It may give null.
  [[nodiscard]] std::shared_ptr<SuggestionWriter> ahead(const Spot& spot, Trigger trigger);
  // These two have the context warm the spots at which suggestions are likely to be asked for next.
  void rest_at(const Document& document, std::size_t offset);
  void expect_edit(const Document& document, const support::Edit& edit);

 private:
  void warm(Rests::Kind kind, std::vector<Spot> spots);
  [[nodiscard]] std::shared_ptr<SuggestionWriter> writer_on(Fit found, const Spot& spot, Trigger trigger) const;

  WarmContext& context_;
  Switches switches_;
};
}  // namespace completion
