// The n-queens search, less the recursion, which each runtime writes in its own way.
#pragma once

#include <array>

namespace bench {

/// A partial placement, as the squares attacked in the next row.
struct Board {
  static constexpr unsigned size = 11;
  static constexpr unsigned full_row = (1U << size) - 1;
  unsigned columns, left, right;

  bool solved() const { return columns == full_row; }
};

/// Every legal way to add a queen to a board, with a place for each one's number of solutions.
struct Placements {
  unsigned size = 0;
  std::array<Board, Board::size> boards;
  std::array<long, Board::size> solutions;

  explicit Placements(Board from) {
    unsigned open = ~(from.columns | from.left | from.right) & Board::full_row;
    for (; open != 0; open &= open - 1) {
      const unsigned queen = open & -open;
      boards[size++] = {from.columns | queen, (from.left | queen) << 1, (from.right | queen) >> 1};
    }
  }
  long total() const {
    long sum = 0;
    for (unsigned i = 0; i < size; ++i) sum += solutions[i];
    return sum;
  }
};

}  // namespace bench
