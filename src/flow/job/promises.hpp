// What shutdown does about promises that have not been set.
#pragma once

#include <vector>

#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Those that something waits for.
std::vector<Ref<Completion>> awaited_promises();

/// For a simulation that is abandoned. Its promises and coroutines never finish.
void forget_simulated_promises();

/// As UpperLayers::abandon_promises. The promises themselves stay as they are, and may still be set.
///
/// Under Shutdown::cancel it first cancels the coroutines. It then spares their own promises and their
/// shielded awaits, until a later call with `end_waits`.
void abandon_promises(bool end_waits);

}  // namespace weft::detail
