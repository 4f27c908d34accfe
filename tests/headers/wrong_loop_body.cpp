// Must not compile.
#include <weft/loops.hpp>

void print_names() {
  weft::parallel_for(10, [](const char*) {});
}
