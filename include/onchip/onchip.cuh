// All of onchip.
#pragma once

#include <onchip/budget.cuh>
#include <onchip/device.cuh>
#include <onchip/error.cuh>
#include <onchip/launch.cuh>
#include <onchip/layout.cuh>
#include <onchip/table.cuh>
#include <onchip/tune.cuh>
