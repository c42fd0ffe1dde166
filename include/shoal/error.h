#pragma once

#include <stdexcept>

/// Marks what the shared library exports; everything else in it is hidden.
#ifndef _WIN32
#define SHOAL_API __attribute__((visibility("default")))
#elif defined(SHOAL_EXPORTS)
#define SHOAL_API __declspec(dllexport)
#else
#define SHOAL_API __declspec(dllimport)
#endif

namespace shoal {

/// A job failed. The message names the file, line, column or id, and what would work.
class SHOAL_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request was wrong whatever the data: an unknown option, a bad value, a contradiction.
class SHOAL_API UsageError : public Error {
 public:
  using Error::Error;
};

/// A GPU cannot do what was asked: its driver is missing, a kernel did not build, its memory is
/// full.
class SHOAL_API DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace shoal
