// `doctor --full`. A driver that crashes or hangs takes only its own part with it, and the report says which.

#include <fstream>

#include "media/checks/checks.hpp"
#include "pipeline/files/file.hpp"
#include "tools/cli/signals.hpp"
#include "tools/doctor/child_process.hpp"
#include "tools/doctor/finding_printer.hpp"
#include "tools/scratch_folder.hpp"

namespace camlane::tools {
namespace {

constexpr int kDoctorReportVersion = 1;
constexpr std::array<const char*, 3> kResultNames = {"ok", "note", "fail"};
constexpr std::array kParts = {"basics", "kernels", "decoders", "encoders", "throughput", "import"};
/// The last part compares the import with the copy, and then runs four feeds through it.
constexpr const char* kImportPart = kParts.back();

Json json_of(const Finding& finding) {
  Json json = {{"result", kResultNames.at(static_cast<std::size_t>(finding.result))},
               {"subject", redact(finding.subject)},
               {"detail", redact(finding.detail)}};
  if (!finding.figures.is_null()) json["figures"] = finding.figures;
  return json;
}

Finding finding_in(const Json& json) {
  const auto* name =
      std::find(kResultNames.begin(), kResultNames.end(), json.at("result").get<std::string>());
  return {static_cast<Finding::Result>(name - kResultNames.begin()), json.at("subject"), json.at("detail"),
          json.value("figures", Json())};
}

fs::path findings_file(const fs::path& scratch, const std::string& part) {
  return scratch / (part + ".jsonl");
}

std::vector<Finding> findings_of(const std::string& part, const std::vector<std::string>& own_command,
                                 std::vector<std::string> arguments, const fs::path& scratch) {
  // Several times what the slowest part takes on two busy cores.
  constexpr Nanos kLongestPart = 180 * kSecond;
  // Right after the command's name, and so before any `--`.
  arguments.insert(arguments.begin() + 1, {"--part", part, "--scratch", scratch.string()});
  const std::string trouble = run_own_program(own_command, arguments, kLongestPart);
  std::vector<Finding> findings;
  std::ifstream lines(findings_file(scratch, part));
  for (std::string line; std::getline(lines, line) && Json::accept(line);)
    findings.push_back(finding_in(Json::parse(line)));
  if (!trouble.empty()) findings.push_back({Finding::Result::fails, "the test of " + part, trouble});
  return findings;
}

bool all_work(const std::vector<Finding>& findings) {
  return !findings.empty() && std::all_of(findings.begin(), findings.end(), [](const Finding& finding) {
    return finding.result == Finding::Result::works;
  });
}

void check_part(const std::string& part, const DoctorSetup& setup, const FindingListener& found) {
  if (part == "basics") {
    try_basics(setup, found);
    return;
  }
  // The basics have said so if the GPU that was asked for is not there.
  const std::shared_ptr<Device> device =
      open_device(setup.backend == Backend::cpu ? Backend::cpu : Backend::automatic, setup.gpu());
  if (part == "kernels") {
    // Narrower than a block, and many blocks each way with even and odd sides.
    const std::vector<Size> sizes = {{6, 130}, {256, 144}, {333, 101}};
    found(media::attempt("kernels at more sizes", [&] { return check_kernels(*device, sizes); }));
  } else if (part == "decoders") {
    media::check_decoders(*device, setup.scratch, found);
  } else if (part == "encoders") {
    media::check_encoders(*device, setup.scratch, found);
  } else if (part == "throughput") {
    found(measure_four_feeds(device, Transfers::automatic, setup.scratch));
  } else {
    const Finding import = media::check_import(*device, setup.scratch);
    found(import);
    if (import.result == Finding::Result::works)
      found(measure_four_feeds(device, Transfers::nvmm, setup.scratch));
  }
}

}  // namespace

void run_acceptance_part(const std::string& part, const DoctorSetup& setup) {
  File file(findings_file(setup.scratch, part), File::Mode::append);
  const FindingListener found = [&](const Finding& finding) { file.write(to_text(json_of(finding)) + "\n"); };
  try {
    check_part(part, setup, found);
  } catch (const std::exception& error) {
    found({Finding::Result::fails, "the test of " + part, error.what()});
  }
}

int run_acceptance_test(const std::vector<std::string>& own_command,
                        const std::vector<std::string>& arguments, const fs::path& report) {
  const Nanos start = now();
  const ScratchFolder scratch("doctor");
  FindingPrinter printer;
  Json checks = Json::array();
  bool recommends_nvmm = false;
  for (const std::string part : kParts) {
    const std::vector<Finding> findings = findings_of(part, own_command, arguments, scratch.path());
    // What it found then is not the machine's doing, and an earlier report is worth more than half of one.
    if (was_interrupted()) fail("the test was interrupted, so no report is written");
    for (const Finding& finding : findings) {
      printer.show(finding);
      Json check = {{"part", part}};
      check.update(json_of(finding));
      checks.push_back(std::move(check));
    }
    if (part == kImportPart) recommends_nvmm = all_work(findings);
  }
  printer.show_verdict();
  if (recommends_nvmm)
    print("Recommended: put `transfers: nvmm` in your config, to spare the CPU its copies.\n");
  const Json json = {{"version", kDoctorReportVersion},
                     {"passed", printer.has_passed()},
                     {"recommended_transfers", recommends_nvmm ? "nvmm" : "auto"},
                     {"wall_s", to_seconds(now() - start)},
                     {"machine", describe_machine()},
                     {"checks", checks}};
  replace_file(report, to_text(json, 2) + "\n");
  print(fmt::format("The report is in {}; send it with any bug report.\n", report.string()));
  return printer.has_passed() ? 0 : 1;
}

}  // namespace camlane::tools
