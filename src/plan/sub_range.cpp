#include "plan/sub_range.hpp"

namespace ricci {

SubStep sub_range(const Step& step, std::span<const Range> ranges) {
  const auto offset = [&](const Access& access) {
    Index bytes = 0;
    for (std::size_t label = 0; label < ranges.size(); ++label) {
      bytes += ranges[label].begin * access.strides[label];
    }
    return bytes;
  };
  SubStep part{.step = step, .input_offsets = {}, .output_offset = offset(step.output)};
  for (std::size_t label = 0; label < ranges.size(); ++label) {
    part.step.extents[label] = ranges[label].end - ranges[label].begin;
    if (step.summed[label] && ranges[label].begin > 0) part.accumulates = true;
  }
  for (const Access& input : step.inputs) part.input_offsets.push_back(offset(input));
  if (part.accumulates) part.step.addend.reset();
  if (part.step.addend) part.addend_offset = offset(*part.step.addend);
  return part;
}

}  // namespace ricci
