#pragma once

#include "sparse/steps/terms.hpp"

namespace ricci::mixed {

/// The tensor into which terms are summed, with unwritten values. It has an entry for each tuple of
/// the kept sparse labels that occurs, and `terms` gets a column for that entry. If every tuple
/// occurs, or the run may pad it, the tensor is dense instead.
Factor group(Terms& terms, const Labels& kept, Run& run);

}  // namespace ricci::mixed
