#include "tools/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <sstream>

#include "media/background_job.hpp"
#include "media/gst/debug_log.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/process.hpp"

namespace camlane::tools {
namespace {

class CommandLine {
 public:
  explicit CommandLine(const Launcher& launcher) {
    run_.config.make_catalog = launcher.make_catalog;
    doctor_.own_command = launcher.command;
    app_.set_version_flag("--version", "camlane " CAMLANE_VERSION);
    // Or else a folder named clip would be taken for a second command.
    app_.require_subcommand(0, 1);
    add_runs();
    add_batch();
    add_recordings();
    add_profile();
    add_inspections();
    add_doctor();
    add_bench();
    add_writers();
  }

  int execute(const std::vector<std::string>& arguments) {
    std::vector<std::string> known;
    for (const auto& [command, action] : actions_)
      known.push_back(command->get_parent() == &app_ ? command->get_name()
                                                     : command->get_parent()->get_name());
    if (!arguments.empty() && !arguments[0].starts_with('-') && !contains(known, arguments[0]))
      refuse("unknown command \"{}\"{}", arguments[0], suggest(arguments[0], known));
    doctor_.arguments = arguments;
    try {
      // CLI11 takes them from the back.
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& request) {
      std::ostringstream text;
      const int status = app_.exit(request, text);
      print(text.str());
      return status;
    } catch (const CLI::ParseError& error) {
      refuse("{}; see `camlane {}--help`", error.what(),
             app_.get_subcommands().empty() ? "" : app_.get_subcommands()[0]->get_name() + " ");
    }
    for (const auto& [command, action] : actions_) {
      if (command->parsed()) return action();
    }
    std::fputs(app_.help().c_str(), stderr);
    return 2;
  }

 private:
  static CLI::Validator within(double low, double high) {
    const auto check = [=](const std::string& text) {
      const double value = parse_number(text).value_or(low - 1);
      return value >= low && value <= high
                 ? ""
                 : fmt::format("must be a number from {:.15g} to {:.15g}, not \"{}\"", low, high, text);
    };
    return {check, ""};
  }

  CLI::App& add(const std::string& name, const std::string& help, std::function<int()> action,
                CLI::App* parent = nullptr) {
    return *actions_
                .emplace_back((parent != nullptr ? parent : &app_)->add_subcommand(name, help),
                              std::move(action))
                .first;
  }

  void add_config_flags(CLI::App& command, bool required = true) {
    ConfigFlags& flags = run_.config;
    command.add_option("CONFIG", flags.path, "The YAML config")->required(required);
    command.add_option("--backend", flags.backend, "Where the stages run")
        ->transform(CLI::IsMember({"auto", "cuda", "cpu"}, CLI::ignore_case));
    command.add_option("--set", flags.overrides.sets, "Changes a key, as in stages.smooth.diameter=5")
        ->type_name("PATH=VALUE")
        ->allow_extra_args(false);
    command.add_option("--output", flags.overrides.outputs, "In place of the config's outputs")
        ->type_name("URI")
        ->allow_extra_args(false);
    command.add_flag("--overwrite", flags.overrides.overwrite, "Replaces existing output files");
    command.add_option("--log-level", flags.log_level, "trace, debug, info, warn, error or off")
        ->type_name("LEVEL");
  }

  void add_run_flags(CLI::App& command, const std::string& duration_help) {
    add_config_flags(command);
    command.add_option("--frames", run_.frames, "Stops each camera after this many")
        ->type_name("N")
        ->check(within(1, 1e15));
    command.add_option("--duration", run_.duration, duration_help)
        ->type_name("SECONDS")
        ->check(within(0.001, 1e9));
    command.add_option("--web", run_.config.web, "Serves the live page, as on 127.0.0.1:8080")
        ->type_name("ADDRESS");
    command.add_option("--report", run_.report, "Writes the figures as JSON")->type_name("FILE");
    command.add_option("--trace", run_.trace, "Writes a timeline for Perfetto")->type_name("FILE");
  }

  void add_runs() {
    CLI::App& run = add("run", "Runs a config until its inputs end, a limit is reached, or Ctrl-C",
                        [this] { return run_command(run_); });
    add_run_flags(run, "Stops after this long");
    run.add_flag("--exit-if-camera-fails", run_.exit_if_camera_fails,
                 "Stops once only a new start can bring a live camera back");
    CLI::App& replay = add("replay", "Runs a config on files or a recording, dropping nothing",
                           [this] { return replay_command(run_, replay_); });
    add_run_flags(replay, "Stops after this much media");
    replay.add_option("FILE", replay_.files,
                      "NAME=FILE, files in the cameras' order, or one recording folder");
    replay.add_flag("--realtime", replay_.realtime, "Plays at the files' own pace");
    CLI::Option* start =
        replay.add_option("--start", replay_.start, "Starts this far into the files or the run")
            ->type_name("SECONDS")
            ->check(within(0, 1e9));
    for (CLI::Option* end : add_span_flags(replay, replay_.span)) end->excludes(start);
  }

  static std::array<CLI::Option*, 2> add_span_flags(CLI::App& command, SpanFlags& span) {
    CLI::Option* from = command.add_option(
        "--from", span.from,
        "A time such as 2026-01-01T08:00:00Z, or seconds before the newest frame, as in -20");
    CLI::Option* to = command.add_option("--to", span.to, "Where it ends, in the same way");
    return {from->type_name("TIME"), to->type_name("TIME")};
  }

  void add_batch() {
    CLI::App& batch =
        add("batch", "Replays many files or recordings, several at a time, each into its own folder",
            [this] { return batch_command(run_, batch_); });
    add_config_flags(batch);
    batch.add_option("INPUT", batch_.inputs, "Video files, runs of a recording, or folders of either")
        ->required();
    batch.add_option("-o", batch_.output, "Each input's results land in DIR/NAME/")
        ->type_name("DIR")
        ->required();
    batch.add_option("--jobs", batch_.jobs, "Inputs at a time on each GPU")
        ->type_name("N")
        ->check(within(1, 256));
    batch.add_option("--gpus", batch_.gpus, "The cards to use, as in 0,1")
        ->type_name("N")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(within(0, 255));
    batch.add_option("--shard", batch_.shard, "Does only part I of N, with I from 0")->type_name("I/N");
  }

  void add_recordings() {
    CLI::App& info = add("info", "Says what a recordings folder, a run or a video file holds",
                         [this] { return info_command(path_, as_json_); });
    info.add_option("PATH", path_, "The folder or the file")->required();
    info.add_flag("--json", as_json_, "As JSON");
    CLI::App& clip = add("clip", "Cuts a span of time out of recordings, with no encoding",
                         [this] { return clip_command(clip_); });
    clip.add_option("RECORDINGS", clip_.recordings, "A recordings folder, or one run")->required();
    add_span_flags(clip, clip_.span)[0]->required();
    clip.add_option("--cameras", clip_.cameras, "Only these, as in front,back")
        ->type_name("NAME")
        ->delimiter(',')
        ->allow_extra_args(false);
    clip.add_option("-o,--output", clip_.output, "A new folder, which is then a recording itself")
        ->type_name("DIR")
        ->required();
  }

  void add_profile() {
    CLI::App& profile = add("profile", "Finds the highest throughput and what limits it",
                            [this] { return profile_command(run_, profile_); });
    add_run_flags(profile, "Measures for this long (3)");
    profile.add_option("--cameras", profile_.cameras, "Repeats the feeds up to this many")
        ->type_name("N")
        ->check(within(1, 256));
    profile.add_flag("--require-realtime", profile_.require_realtime,
                     "Exits 1 unless every camera holds its rate");
    CLI::App& compare = add("compare", "Shows two reports side by side",
                            [this] { return compare_command(path_, second_path_); });
    compare.add_option("A", path_, "A report, as --report writes it")->required();
    compare.add_option("B", second_path_, "Another")->required();
  }

  void add_inspections() {
    add_config_flags(add("check", "Validates a config and prints its plan",
                         [this] { return check_command(run_.config); }));
    add("devices", "Lists GPUs and local cameras", devices_command);
    CLI::App& stages = add("stages", "Describes the stages and their parameters",
                           [this] { return stages_command(type_, markdown_); });
    stages.add_option("TYPE", type_, "Only this one");
    stages.add_flag("--markdown", markdown_, "The whole reference page");
    add("schema", "Prints the config's JSON Schema, for editors", [] {
      print(config_schema(full_catalog()) + "\n");
      return 0;
    });
  }

  void add_bench() {
    CLI::App& bench = add("bench", "Times each kernel alone, on the CPU and the GPU",
                          [this] { return bench_command(bench_); });
    bench.add_option("STAGE", bench_.stages, "Only these; link times the bare copies");
    bench.add_option("--size,--sizes", bench_.sizes, "In place of the usual six")
        ->type_name("WxH")
        ->delimiter(',')
        ->allow_extra_args(false);
    bench.add_option("--threads", bench_.threads, "For the CPU kernels and OpenCV alike (all)")
        ->type_name("N")
        ->check(within(1, 1024));
    bench.add_option("--gpu", bench_.gpu, "Which card")->type_name("N")->check(within(0, 255));
    bench.add_flag("--gpu-only", bench_.gpu_only, "Leaves out the CPU's times");
    bench.add_flag("--variants", bench_.variants,
                   "Compares block shapes and memories for the bilateral kernel");
    bench.add_flag("--sweep", bench_.sweep, "Times the bilateral kernel at every diameter");
    const auto take_json = [this](const std::vector<std::string>& given) {
      bench_.json = given.empty() || given[0].empty() ? "-" : given[0];
    };
    bench
        .add_option_function<std::vector<std::string>>("--json", take_json,
                                                       "JSON to this file, or alone in place of the table")
        ->type_name("[FILE]")
        ->expected(0, 1)
        ->allow_extra_args(false);
  }

  void add_doctor() {
    CLI::App& doctor =
        add("doctor", "Tries the GPU, codecs, cameras and outputs, and says how to fix what fails",
            [this] { return doctor_command(run_.config, doctor_); });
    add_config_flags(doctor, false);
    CLI::Option* full =
        doctor.add_flag("--full", doctor_.full, "The acceptance test for a machine; about a minute");
    doctor.add_option("--report", doctor_.report, "Its JSON report; the default is " + doctor_.report)
        ->type_name("FILE")
        ->needs(full);
    // With no group, these are left out of the help.
    doctor.add_option("--part", doctor_.part)
        ->group("")
        ->needs(doctor.add_option("--scratch", doctor_.scratch)->group(""));
  }

  void add_writers() {
    CLI::App& init = add("init", "Writes a starter config with the cameras it finds",
                         [this] { return init_command(path_, overwrite_); });
    init.add_option("FILE,-o,--output", path_,
                    "The default is camlane.yaml, or standard output where that is redirected");
    init.add_flag("--overwrite", overwrite_, "Replaces an existing file");
    CLI::App* calibrate = app_.add_subcommand("calibrate", "Calibrates a lens")->require_subcommand(1);
    CLI::App& lens = add(
        "lens", "Writes a lens file from pictures of a chessboard",
        [this] { return calibrate_command(calibrate_); }, calibrate);
    lens.add_option("IMAGE", calibrate_.inputs, "Pictures, a folder of them, or a video")->required();
    lens.add_option("--board", calibrate_.board, "Inner corners, as in 7x6")
        ->type_name("COLSxROWS")
        ->required();
    lens.add_option("--model", calibrate_.model, "The default is fisheye")
        ->transform(CLI::IsMember({"fisheye", "pinhole"}, CLI::ignore_case));
    lens.add_option("-o,--output", calibrate_.output, "The lens file, YAML or XML")
        ->type_name("FILE")
        ->required();
    lens.add_flag("--overwrite", calibrate_.overwrite, "Replaces an existing file");
  }

  CLI::App app_{"camlane: a streaming video pipeline for several cameras", "camlane"};
  std::vector<std::pair<CLI::App*, std::function<int()>>> actions_;
  RunFlags run_;
  ReplayFlags replay_;
  BenchFlags bench_;
  DoctorFlags doctor_;
  CalibrateFlags calibrate_;
  BatchFlags batch_;
  ClipFlags clip_;
  ProfileFlags profile_;
  std::string type_;
  std::string path_;
  std::string second_path_;
  bool as_json_ = false;
  bool markdown_ = false;
  bool overwrite_ = false;
};

int exit_status_of(const std::vector<std::string>& arguments, const Launcher& launcher) {
  try {
    set_up_process();
    return CommandLine(launcher).execute(arguments);
  } catch (const Refusal& refusal) {
    log::fatal(refusal.what());
    return 2;
  } catch (const std::exception& error) {
    log::fatal(error.what());
    return 1;
  }
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments, const Launcher& launcher) {
  const media::DebugLogCapture debug_log;
  const int status = exit_status_of(arguments, launcher);
  const bool is_logged = finish_log();
  // A thread that is stuck may hold what the exit handlers need.
  if (!is_logged || media::BackgroundJob::running() > 0) std::_Exit(status);
  return status;
}

}  // namespace camlane::tools
