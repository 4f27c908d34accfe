#include "c/arguments.hpp"

using namespace weft::detail::c;

weft_status weft_resource_create(const char* name, weft_resource** resource) {
  return giving(__func__, resource, "resource", [&](weft_resource*& made) -> weft_status {
    made = new weft_resource(name != nullptr ? name : "");
    return WEFT_OK;
  });
}

void weft_resource_destroy(weft_resource* resource) { delete resource; }

weft_status weft_resource_reset(weft_resource* resource) {
  return guarded(__func__, [&]() -> weft_status {
    if (resource == nullptr) return refuse_null("resource");
    resource->reset();
    return WEFT_OK;
  });
}
