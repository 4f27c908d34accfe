#include <weft/join.hpp>
#include <weft/task.hpp>

weft::Task<> load();

void load_both() { weft::join(load, load); }
