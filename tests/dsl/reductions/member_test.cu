// Scalars that are structs, complex numbers or 16-bit numbers.
#include "support/assembly.hpp"

#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

using namespace weft;
using namespace weft::testing;

namespace {

struct three_letters {
  char first, second, third;
};

struct mixed {
  bool flag;
  three_letters letters;
  signed char small;
  three_letters more;
  short middle;
  float single;
  double wide;
};

struct large_part {
  double padding[9];
  int last;
};

struct outer_record : mixed {
  large_part inner;
};

} // namespace

TEST_CASE("a scalar takes a struct's members") {
  const device dev = test_device();
  const mixed given{.flag = true,
                    .letters = {.first = 'a', .second = 'b', .third = 'c'},
                    .small = -5,
                    .more = {.first = 'x', .second = 'y', .third = 'z'},
                    .middle = -300,
                    .single = 1.5F,
                    .wide = 2.25};
  const var<mixed> held(dev, given);
  const buffer<outer_record> records(dev, {outer_record{}, outer_record{given, {.padding = {}, .last = 41}}});
  const param<mixed> launched(given);
  const buffer<double> found(dev, 9);
  const var<large_part> part(dev);
  const flow work =
      fill(found, 0) >> when(held.member(&mixed::flag), assign(found[0], held.member(&mixed::small))) >>
      assign(found[1], held.member(&mixed::letters).member(&three_letters::third)) >>
      assign(found[2], held.member(&mixed::more).member(&three_letters::second)) >>
      assign(found[3], held.member(&mixed::middle) + 1) >>
      assign(found[4], launched.member(&mixed::single)) >>
      assign(found[5], records[1].member(&mixed::wide)) >>
      assign(part, records[1].member(&outer_record::inner)) >>
      assign(found[6], part.member(&large_part::last)) >>
      assign(found[7], where(held.member(&mixed::flag), records[0], records[1]).member(&mixed::wide) + 8) >>
      assign(found[8], cast<mixed>(given).member(&mixed::middle));
  under_each_setting(work, [&](const program& ready) {
    ready.run();
    CHECK(found.to_host() == std::vector<double>{-5, 'c', 'y', -299, 1.5, 2.25, 41, 8, -300});
  });
  if (!on_gpu())
    CHECK(!assemble_all(work, {}, 75).empty());
}

TEST_CASE("complex scalars have their maths functions") {
  using complex = cuda::std::complex<double>;
  const device dev = test_device();
  const var<complex> z(dev, complex(3, 4));
  const buffer<double> found(dev, 6);
  compile(dev, assign(found[0], abs(z)) >> assign(found[1], norm(z)) >> assign(found[2], imag(conj(z))) >>
                   assign(found[3], real(sqrt(z))) >> assign(found[4], arg(exp(z / 4.0))) >>
                   assign(found[5], real(pow(z, 2.0))))
      .run();
  const std::vector<double> expected{5, 25, -4, 2, 1, -7};
  const std::vector<double> results = found.to_host();
  for (std::size_t index = 0; index < expected.size(); ++index)
    CHECK(results[index] == doctest::Approx(expected[index]));
}

TEST_CASE_TEMPLATE("16-bit scalars have their maths functions", T, __half, __nv_bfloat16) {
  const device dev = test_device();
  const var<T> number(dev, T(-6.25F));
  const var<T> magnitude(dev);
  const buffer<double> found(dev, 3);
  compile(dev, assign(magnitude, abs(number)) >> assign(found[0], sqrt(magnitude)) >>
                   assign(found[1], floor(number)) >> assign(found[2], isnan(sqrt(number))))
      .run();
  CHECK(static_cast<float>(magnitude.get()) == 6.25F);
  CHECK(found.to_host() == std::vector<double>{2.5, -7, 1});
}
