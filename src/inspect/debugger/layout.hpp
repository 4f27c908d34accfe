#pragma once

namespace weft::detail {

/// Does nothing, but makes a static link keep the table that the gdb script reads.
void keep_debug_layout();

}  // namespace weft::detail
