#pragma once

// All of weft but its opt-in headers.

#include <weft/dsl/arguments.hpp>
#include <weft/dsl/assign.hpp>
#include <weft/dsl/bind.hpp>
#include <weft/dsl/buffer.hpp>
#include <weft/dsl/copy.hpp>
#include <weft/dsl/each.hpp>
#include <weft/dsl/errors.hpp>
#include <weft/dsl/failure.hpp>
#include <weft/dsl/loop.hpp>
#include <weft/dsl/match.hpp>
#include <weft/dsl/param.hpp>
#include <weft/dsl/priority.hpp>
#include <weft/dsl/reduce.hpp>
#include <weft/dsl/require.hpp>
#include <weft/dsl/scalar_functions.hpp>
#include <weft/dsl/scalar_operators.hpp>
#include <weft/dsl/sequence.hpp>
#include <weft/dsl/slot.hpp>
#include <weft/dsl/span.hpp>
#include <weft/dsl/var.hpp>
#include <weft/dsl/view.hpp>
#include <weft/dsl/when.hpp>
#include <weft/lowering/capture.hpp>
#include <weft/lowering/flow.hpp>
#include <weft/lowering/launch_kernel.hpp>
#include <weft/lowering/on_host.hpp>
#include <weft/lowering/tiles.hpp>
#include <weft/runtime/devices.hpp>
#include <weft/runtime/embedding.hpp>
#include <weft/runtime/program.hpp>
#include <weft/version.hpp>
