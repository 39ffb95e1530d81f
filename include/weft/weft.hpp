#pragma once

// All of weft but its opt-in headers.

#include <weft/dsl/control/batched.hpp>
#include <weft/dsl/control/loop.hpp>
#include <weft/dsl/control/match.hpp>
#include <weft/dsl/control/require.hpp>
#include <weft/dsl/control/sequence.hpp>
#include <weft/dsl/control/when.hpp>
#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/core/failure.hpp>
#include <weft/dsl/core/priority.hpp>
#include <weft/dsl/core/span.hpp>
#include <weft/dsl/data/bind.hpp>
#include <weft/dsl/data/buffer.hpp>
#include <weft/dsl/data/param.hpp>
#include <weft/dsl/data/slot.hpp>
#include <weft/dsl/data/var.hpp>
#include <weft/dsl/data/view.hpp>
#include <weft/dsl/flow/flow.hpp>
#include <weft/dsl/scalar/scalar_functions.hpp>
#include <weft/dsl/scalar/scalar_operators.hpp>
#include <weft/dsl/steps/arguments.hpp>
#include <weft/dsl/steps/assign.hpp>
#include <weft/dsl/steps/capture.hpp>
#include <weft/dsl/steps/copy.hpp>
#include <weft/dsl/steps/each.hpp>
#include <weft/dsl/steps/launch_kernel.hpp>
#include <weft/dsl/steps/on_host.hpp>
#include <weft/dsl/steps/reduce.hpp>
#include <weft/dsl/tiles/tiles.hpp>
#include <weft/runtime/devices.hpp>
#include <weft/runtime/embedding.hpp>
#include <weft/runtime/program.hpp>
#include <weft/version.hpp>
