// From the bytes of a CSV file to the digests of its rows, in six launches for any
// number of chunks.
//
// kernel.ptx is compiled from this file. It also compiles as host C++ inside the
// stand-in driver, which runs threads one by one, so it must use no barriers,
// shuffles or shared memory: a thread reads what another wrote only in a later launch.

#include "rows.cuh"
#include "cells.cuh"
#include "hash.cuh"
