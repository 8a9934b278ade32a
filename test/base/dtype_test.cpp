#include <doctest/doctest.h>

#include <symshape/device.hpp>
#include <symshape/dtype.hpp>

#include "support/errors.hpp"

using namespace symshape;

TEST_CASE("promotion gives the smallest dtype that holds both") {
  CHECK(promote(DType::boolean, DType::int8) == DType::int8);
  CHECK(promote(DType::uint8, DType::int8) == DType::int16);
  CHECK(promote(DType::int64, DType::float16) == DType::float16);
  CHECK(promote(DType::bfloat16, DType::float16) == DType::float32);
  CHECK(promote(DType::float64, DType::complex64) == DType::complex128);
  CHECK(promote(DType::bfloat16, DType::complex32) == DType::complex64);
  CHECK(promote(DType::uint32, DType::float32) == DType::float32);
}

TEST_CASE("storage-only dtypes do not promote") {
  CHECK(test::error_kind_of([] { promote(DType::uint16, DType::int32); }) == "invalid_argument");
  CHECK(test::error_kind_of([] { promote(DType::float8_e5m2, DType::float32); }) ==
        "invalid_argument");
}

TEST_CASE("dtypes and devices read back from their names") {
  for (int i = 0; i <= static_cast<int>(DType::string); ++i) {
    CHECK(parse_dtype(name(static_cast<DType>(i))) == static_cast<DType>(i));
  }
  CHECK(name(parse_device("cuda:3").value()) == "cuda:3");
  for (const char* bad : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999"}) {
    CHECK_FALSE(parse_device(bad).has_value());
  }
}
