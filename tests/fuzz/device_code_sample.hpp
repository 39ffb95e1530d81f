#pragma once

namespace weft::testing {

/// Where the fat binary of device_code_sample.cu starts.
const void* sample_fat_binary();

} // namespace weft::testing
