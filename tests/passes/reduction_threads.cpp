#include <cstddef>
#include <system_error>
#include <thread>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/threads.hpp>

#include "support/catch.hpp"
#include "support/families.hpp"

namespace {

/// As many threads as asked for, however small the graph and the machine.
auto removed_by_threads(const families::successor_lists& lists, unsigned count) {
  const flowpass::detail::reduction_method method{
      .may_use_table = false, .max_jobs = count, .least_job_cost = 1, .run_jobs = flowpass::detail::run_on_threads};
  return flowpass::detail::reduction_of(flowpass::from_successors(lists), method).value().removed_edges();
}

auto removed_on(const families::successor_lists& lists, auto... allowed) {
  return flowpass::transitive_reduction(flowpass::from_successors(lists), allowed...).value().removed_edges();
}

}  // namespace

TEST_CASE("threads remove the same edges as one does") {
  for (const families::family& family : families::all) {
    const families::successor_lists lists = family.make(family.benchmark_nodes / 4, 1);
    const auto expected = removed_on(lists);
    REQUIRE(!expected.empty());
    for (const unsigned count : {2U, 3U, 100U}) {
      CAPTURE(family.name, count);
      CHECK((removed_by_threads(lists, count) == expected));
    }
  }
}

TEST_CASE("any number of threads may be asked for") {
  const families::successor_lists lists = families::scattered(12'000);
  const auto expected = removed_on(lists);
  for (const unsigned count : {0U, 2U, ~0U}) CHECK((removed_on(lists, flowpass::threads{count}) == expected));
  CHECK(removed_on({}, flowpass::threads{2}).empty());

  const families::successor_lists cycle{{1}, {0}};
  const auto refused = flowpass::transitive_reduction(flowpass::from_successors(cycle), flowpass::threads{2});
  REQUIRE(!refused);
  CHECK(refused.error().what == flowpass::fault::cycle);
}

#if defined(__GLIBC__)
#include <pthread.h>

namespace {

/// While one lives, each new thread of this process asks for a stack that cannot be had.
class no_new_threads {
 public:
  no_new_threads() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, ~std::size_t{0} / 4);
    pthread_setattr_default_np(&impossible);
    pthread_attr_destroy(&impossible);
  }
  no_new_threads(const no_new_threads&) = delete;
  no_new_threads& operator=(const no_new_threads&) = delete;
  ~no_new_threads() {
    pthread_setattr_default_np(&usual_);
    pthread_attr_destroy(&usual_);
  }

 private:
  pthread_attr_t usual_{};
};

}  // namespace

TEST_CASE("the caller does the work of threads that cannot be started") {
  const families::successor_lists lists = families::scattered(3000);
  const no_new_threads guard;
  REQUIRE_THROWS_AS(std::thread([] {}).join(), std::system_error);
  CHECK((removed_by_threads(lists, 3) == removed_on(lists)));
}
#endif
