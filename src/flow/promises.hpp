// The promises that have not been set, for shutdown and for reports.
#pragma once

#include <vector>

#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Those that something waits for.
std::vector<Ref<Completion>> awaited_promises();

/// For a simulation that is abandoned. Its promises are the newest, and their waiters are gone.
void forget_simulated_promises();

/// As Hooks::abandon_promises. The promises themselves stay as they are, and may still be set.
void abandon_promises(bool end_waits);

}  // namespace weft::detail
