#pragma once

/// Major * 10000 + minor * 100 + patch.
#define WEFT_VERSION 200 // NOLINT(modernize-macro-to-enum): it is for the preprocessor.
