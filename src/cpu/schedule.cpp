#include "cpu/schedule.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

namespace ricci::cpu {
namespace {

/// Sorts loops into a tensor's memory order, with those along which it stays put last.
void follow(Order& order, const Nest& nest, Role role) {
  std::ranges::sort(order, {}, [&](int l) {
    const Index stride = nest.loops[l].stride[role];
    return std::tuple(stride == 0, std::abs(stride), l);
  });
}

}  // namespace

Sides::Sides(const Nest& source, Form kernel_form, Role lead) : nest(source), form(kernel_form) {
  for (int l = 0; std::cmp_less(l, nest.loops.size()); ++l) {
    const Loop& loop = nest.loops[l];
    const bool in_x = loop.summed || loop.stride[X] != 0;
    const bool in_y = loop.summed || loop.stride[Y] != 0 || !in_x;
    if (in_x) loops_of[X].push_back(l);
    if (in_y) loops_of[Y].push_back(l);
    if (loop.summed) {
      sum.push_back(l);
      continue;
    }
    loops_of[D].push_back(l);
    Order& side = in_x ? rows : columns;
    (in_x && in_y ? batch : side).push_back(l);
  }
  for (const Role role : {X, Y, D}) {
    follow(loops_of[role], nest, role);
    bytes[role] = nest.bytes(role);
  }
  const auto larger = [&](Role a, Role b) { return bytes[a] >= bytes[b] ? a : b; };
  follow(batch, nest, form == Form::batched ? lead : larger(larger(X, Y), D));
  follow(rows, nest, larger(X, D));
  follow(columns, nest, form == Form::outer ? lead : larger(Y, D));
  follow(sum, nest, form == Form::dot ? lead : larger(X, Y));
}

Strategy strategy_of(const Schedule& schedule) {
  if (schedule.form == Form::batched) return Strategy::batched;
  if (schedule.form == Form::dot) return Strategy::dot;
  return schedule.packs[X] && schedule.packs[Y] ? Strategy::blocked : Strategy::streamed;
}

}  // namespace ricci::cpu
