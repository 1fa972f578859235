#pragma once

#include <vector>

namespace ricci::bench {

/// A constant of src/cpu/rates.hpp, which this program's build turns into a variable.
struct Rate {
  const char* name;
  double* value;
};

inline std::vector<Rate> rates;

inline bool enlist(const char* name, double& value) {
  rates.push_back({name, &value});
  return true;
}

}  // namespace ricci::bench
