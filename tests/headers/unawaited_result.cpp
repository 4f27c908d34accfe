// Must not compile.
#include <weft/schedule.hpp>
#include <weft/task.hpp>

weft::Task<> load();

void load_both() {
  weft::schedule([] { return weft::when_all(load(), load()); });
}
