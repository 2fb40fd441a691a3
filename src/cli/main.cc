#include <arrow/util/config.h>
#include <malloc.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "cli/script_command.h"
#include "cli/table_commands.h"

namespace {

constexpr int kUsageError = 2;

void PrepareProcess() {
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe or socket is then an error of the write
#ifdef ARROW_JEMALLOC
  // For the same CPU time, loads peak up to a quarter lower than with Arrow's default, mimalloc.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "jemalloc", /*overwrite=*/0);
#endif
  // Otherwise the heap keeps the old copies of large, growing hash tables.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  // A table with many partitions has a file open in each.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void AddScriptOptions(CLI::App& app, aglet::cli::ScriptArguments& arguments) {
  auto* file = app.add_option("-f,--file", arguments.file, "Run the script in this file")->type_name("FILE");
  app.add_option("-e,--execute", arguments.sql, "Run these statements")->type_name("SQL")->excludes(file);
  app.add_flag("--until-caught-up", arguments.until_caught_up,
               "End each endless statement once it has read what existed at its start");
  app.add_option("--format", arguments.format, "How to print results: tableau (the default), csv or json")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"tableau", "csv", "json"}).description(""));

  // What Flink's sql-client.sh is started with. There is no cluster to name and no jar to load.
  for (const char* name : {"-s,--session", "-j,--jar", "-l,--library"}) {
    app.add_option(name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->group("");
  }
  for (const char* name : {"embedded", "shell"}) app.add_subcommand(name)->fallthrough()->silent()->group("");
}

int Run(int argc, char** argv) {
  CLI::App app("Aglet runs the Flink SQL that loads Apache Hudi tables.", "aglet");
  app.footer("With neither -f nor -e, statements are read from standard input.");
  app.set_version_flag("--version", "aglet " AGLET_VERSION);
  aglet::cli::ScriptArguments arguments;
  AddScriptOptions(app, arguments);
  std::function<int()> command = [&] { return aglet::cli::RunScript(arguments); };
  aglet::cli::AddTableCommands(app, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  return command();
}

}  // namespace

int main(int argc, char** argv) {
  PrepareProcess();
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "[ERROR] %s\n", error.what());
    return 1;
  }
}
