// The library's version, for the preprocessor. The build reads it from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for #if
#define ONCHIP_VERSION_MAJOR 0
#define ONCHIP_VERSION_MINOR 2
#define ONCHIP_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// 1.2.3 is 10203.
#define ONCHIP_VERSION \
  (ONCHIP_VERSION_MAJOR * 10000 + ONCHIP_VERSION_MINOR * 100 + ONCHIP_VERSION_PATCH)
