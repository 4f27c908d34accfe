// All that sample_profiles_with_page has and sample_profiles lacks.
#include "weft/profile.hpp"

void call_write_report(std::ostream& out) { weft::Profile().write_report(out); }
