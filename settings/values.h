// Checks, stores and shows the value of one setting, by its type.
#pragma once

#include <string>
#include <string_view>

#include "settings/assignment.h"
#include "settings/table.h"

namespace settings {
// Such as "a whole number from 1 to 1024".
[[nodiscard]] std::string accepted_values(const SettingRow& row);

// Throws support::Error for a value that the row does not accept, and then changes nothing.
void store_value(Settings& settings, const SettingRow& row, const WrittenValue& value, std::string_view origin);

[[nodiscard]] std::string show_value(const Settings& settings, const SettingRow& row);
}  // namespace settings
