// Includes every public header of onchip.
#pragma once

#include <onchip/budget.cuh>
#include <onchip/chain.cuh>
#include <onchip/codes.cuh>
#include <onchip/constant.cuh>
#include <onchip/counters.cuh>
#include <onchip/device.cuh>
#include <onchip/error.cuh>
#include <onchip/gather.cuh>
#include <onchip/grid.cuh>
#include <onchip/histogram.cuh>
#include <onchip/immediate.cuh>
#include <onchip/launch.cuh>
#include <onchip/layout.cuh>
#include <onchip/load.cuh>
#include <onchip/resident.cuh>
#include <onchip/search.cuh>
#include <onchip/segmented_sorted_table.cuh>
#include <onchip/sorted_table.cuh>
#include <onchip/staged.cuh>
#include <onchip/stencil.cuh>
#include <onchip/table.cuh>
#include <onchip/tune.cuh>
#include <onchip/tuner.cuh>
#include <onchip/version.cuh>
