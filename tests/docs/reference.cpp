#include <keelson/api/batch_v1.hpp>
#include <keelson/operator.hpp>
#include <keelson/testkit/control_plane.hpp>
#include <keelson/testkit/manual_clock.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/running_operator.hpp>
#include <keelson/testkit/simulated_server.hpp>
#include <keelson/wait.hpp>
#include "support/catch.hpp"

// Nothing here is linked or run, so what a listing takes as given is only declared.
// NOLINTBEGIN(misc-use-internal-linkage, performance-*)

namespace keelson::listings {

using namespace std::chrono_literals;

namespace readme {
#include "listings/README_1.inc"
}

#include "listings/objects_2.inc"
#include "listings/status_1.inc"

struct OldSpec {
  std::string tier;
};
BOOST_DESCRIBE_STRUCT(OldSpec, (), (tier))

struct OldBucket {
  static constexpr std::string_view api_version = "example.com/v1beta1", kind = "Bucket";
  ObjectMeta metadata;
  OldSpec spec;
};
BOOST_DESCRIBE_STRUCT(OldBucket, (), (metadata, spec))

struct Notice {
  Key site;
};
using Site = Bucket;

Task<Result<Next>> reconcile_site(Ref<Site> site, Context ctx);
Task<Result<Next>> provision(Ref<Bucket> bucket, Context ctx);
Task<Result<Next>> release(Ref<Bucket> bucket, Context ctx);
std::vector<Key> sites_using(const Entry& secret);
Crd<Bucket> bucket_definition();
Operator make_operator();
void add_buckets(Manager& manager, std::string region);
void add_my_controller(Manager& manager);

#include "listings/operators_1.inc"

void definitions() {
#include "listings/operators_2.inc"
#include "listings/operators_3.inc"
}

Task<void> loops(Notice notice) {
#include "listings/credentials_1.inc"
  // clang-format off
#include "listings/controllers_1.inc"
#include "listings/controllers_2.inc"
#include "listings/controllers_4.inc"
#include "listings/objects_5.inc"
#include "listings/webhooks_1.inc"
  // clang-format on
}

Task<Result<void>> calls(Context ctx, Client client, Ref<Pod> pod, TaskGroup group,
                         Executor executor) {
#include "listings/controllers_3.inc"
#include "listings/controllers_5.inc"
#include "listings/objects_3.inc"
  co_return Result<void>{};
}

void objects(Ref<Bucket> bucket, Conditions conditions, Context ctx, PodTemplateSpec ours,
             PodTemplateSpec theirs) {
#include "listings/objects_1.inc"
#include "listings/objects_4.inc"
#include "listings/objects_6.inc"
#include "listings/objects_7.inc"
}

void operator_test() {
#include "listings/testing_1.inc"
}

void real_server_test() {
#include "listings/testing_2.inc"
}

void simulated_test(DaemonSet a_daemon_set, std::shared_ptr<testkit::ManualClock> clock) {
#include "listings/testing_3.inc"
#include "listings/testing_4.inc"
}

}  // namespace keelson::listings
// NOLINTEND(misc-use-internal-linkage, performance-*)
