#pragma once

// Figures as a person reads them: three digits and a prefix.

#include <string>

namespace ricci {

/// In powers of 1,000: `1.25 M`.
std::string format_count(double count);

/// In powers of 1,024: `1.25 MiB`.
std::string format_bytes(double bytes);

}  // namespace ricci
