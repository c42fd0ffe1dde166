// Mat, Col, Row and Cube, on the CPU or a GPU, under Armadillo's names. See
// docs/reference/matrix.md.
//
// A wrong size or index, or a mixture of devices, is a UsageError and changes nothing. What a GPU
// cannot do is a DeviceError. Many threads may read a matrix while none writes it.

#pragma once

#include "shoal/matrix/arrange.h"
#include "shoal/matrix/cube.h"
#include "shoal/matrix/elementwise.h"
#include "shoal/matrix/mat.h"
#include "shoal/matrix/reductions.h"
#include "shoal/matrix/solve.h"
#include "shoal/matrix/vec.h"
