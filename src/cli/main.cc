#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <exception>

#include "base/heap.h"
#include "base/process.h"
#include "base/version.h"
#include "cli/check_command.h"
#include "cli/completion.h"
#include "cli/console.h"
#include "cli/examples.h"
#include "cli/exit_status.h"
#include "cli/init_command.h"
#include "cli/pipeline_command.h"
#include "cli/script_command.h"
#include "cli/table_commands.h"
#include "cli/verify_command.h"
#include "cli/watch_flags.h"
#include "client/option_reference.h"

namespace {

using aglet::cli::ScriptArguments;

void PrepareProcess() {
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe or socket is then an error of the write
  aglet::PrepareForJobs();
  aglet::TuneOwnHeap();
}

void AddKeyOption(CLI::App& app, aglet::Options& keys, const std::string& about = "SET this before anything else") {
  app.add_option("-D", about)
      ->type_name("KEY=VALUE")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each([&keys](const std::string& pair) {
        const size_t equals = pair.find('=');
        if (equals == std::string::npos) throw CLI::ValidationError("expected KEY=VALUE");
        keys.Set(pair.substr(0, equals), pair.substr(equals + 1));
      });
}

// What running and checking have in common.
void AddSessionOptions(CLI::App& app, ScriptArguments& arguments, CLI::Option* file, const std::string& verb) {
  app.add_option("-e,--execute,-u,--update", arguments.sql, verb + " these statements")
      ->type_name("SQL")
      ->excludes(file);
  app.add_option("-i,--init", arguments.setup_files, verb + " this script first")
      ->type_name("FILE")
      ->allow_extra_args(false);
  AddKeyOption(app, arguments.keys);
}

void AddScriptOptions(CLI::App& app, ScriptArguments& arguments) {
  AddSessionOptions(app, arguments,
                    app.add_option("-f,--file", arguments.file, "Run the script in this file")->type_name("FILE"),
                    "Run");
  app.add_flag("--until-caught-up", arguments.until_caught_up,
               "End each endless statement once it has read what existed at its start");
  app.add_option("--format", arguments.format, "How to print results: tableau (the default), csv or json")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"tableau", "csv", "json"}));
  aglet::cli::AddHttpFlag(app, arguments.http);

  // What Flink's sql-client.sh is started with. There is no cluster to name, no jar to load and no Python to run.
  app.allow_non_standard_option_names();
  for (const char* name : {"-s,--session", "-j,--jar", "-l,--library", "--history", "-pyfs,--pyFiles",
                           "-pyarch,--pyArchives", "-pyexec,--pyExecutable", "-pyreq,--pyRequirements"}) {
    app.add_option(name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->group("");
  }
  for (const char* name : {"embedded", "shell"}) app.add_subcommand(name)->fallthrough()->silent()->group("");
}

void AddCheckCommand(CLI::App& app, ScriptArguments& arguments, std::function<int()>& command) {
  CLI::App* check = app.add_subcommand("check", "List what Aglet would refuse in a script, or do otherwise than Flink");
  AddSessionOptions(
      *check, arguments,
      check->add_option("script,-f,--file", arguments.file, "The script; else standard input")->type_name("FILE"),
      "Check");
  check->add_option("--format", arguments.format, "How to print the findings: text (the default) or json")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json"}));
  check->callback([&] { command = [&] { return aglet::cli::CheckScript(arguments); }; });
}

void AddVerifyCommand(CLI::App& app, ScriptArguments& script, aglet::cli::VerifyArguments& arguments,
                      std::function<int()>& command) {
  CLI::App* verify = app.add_subcommand("verify", "Check a table, and with its job's script compare it with MySQL");
  verify->footer("The exit status is 0 if the table is sound, 1 if it is not, and 2 if that could not be told.");
  verify->add_option("path,--path", arguments.path, "The table's folder")->required();
  auto* file = verify->add_option("-f,--file", script.file, "The job's script, which is not run")->type_name("FILE");
  AddSessionOptions(*verify, script, file, "Read");
  verify->add_flag("--repair", arguments.repair, "Mend the keys that differ, even while the job runs");
  verify->add_option("--unique-in", arguments.unique_in, "Without a script: where no key may be twice")
      ->check(CLI::IsMember({"table", "partition", "none"}))
      ->excludes(file);
  verify->add_option("--limit", arguments.limit, "List so many findings of each kind")
      ->check(CLI::Range(1, 100'000).description(""))
      ->capture_default_str();
  verify->add_option("--format", script.format, "How to print the findings")->check(CLI::IsMember({"text", "json"}));
  for (const std::string name : {"memory", "threads"}) {
    const auto set = [&arguments, key = "aglet." + name](const std::string& value) {
      arguments.overrides.Set(key, value);
    };
    verify->add_option_function<std::string>("--" + name, set, "In place of aglet." + name);
  }
  verify->callback([&] { command = [&] { return aglet::cli::VerifyTable(arguments, script); }; });
}

void AddPipelineCommand(CLI::App& app, ScriptArguments& arguments, aglet::cli::PipelineArguments& own,
                        std::function<int()>& command) {
  CLI::App* pipeline = app.add_subcommand("pipeline", "Mirror MySQL databases as a Flink CDC pipeline file says");
  pipeline->add_option("file", arguments.file, "The pipeline, in YAML")->type_name("FILE")->required();
  pipeline->add_flag("--until-caught-up", arguments.until_caught_up,
                     "End once every table has what existed at the start");
  pipeline
      ->add_option("--reload", own.reload, "Replace the rows of these Hudi tables with MySQL's, such as shop.orders")
      ->type_name("TABLES");
  pipeline->add_flag("--sql", own.prints_sql, "Print the SQL that it stands for, and run nothing");
  AddKeyOption(*pipeline, arguments.keys);
  aglet::cli::AddHttpFlag(*pipeline, arguments.http);
  pipeline->callback([&] { command = [&] { return aglet::cli::RunPipeline(arguments, own); }; });
}

void AddInitCommand(CLI::App& app, aglet::cli::InitArguments& arguments, std::function<int()>& command) {
  CLI::App* init = app.add_subcommand("init", "Check a MySQL server, and print a job that mirrors a table or database");
  init->footer("The password is read from MYSQL_PASSWORD or a file, to which the job then refers.");
  init->add_option("--host", arguments.host, "MySQL's host")->capture_default_str();
  init->add_option("--port", arguments.port, "Its port")->capture_default_str();
  init->add_option("--user", arguments.user, "Who to log in as")->required();
  init->add_option("--password-file", arguments.password_file, "A file that holds the password")->type_name("FILE");
  // Otherwise the message about an unknown flag would repeat it.
  init->add_option("-p,--password")->group("")->each([](const std::string&) {
    throw CLI::ValidationError("others can see a command line, so set MYSQL_PASSWORD or give --password-file");
  });
  init->add_option("--database", arguments.request.database, "The database")->required();
  init->add_option("--table", arguments.request.table, "Print a script for this table, not a pipeline file for all");
  init->add_option("--path", arguments.request.path, "The Hudi table's folder, or that of all tables")->required();
  AddKeyOption(*init, arguments.request.options, "An option of mysql-cdc, of Hudi or of its store");
  init->callback([&] { command = [&] { return aglet::cli::PrintDraft(arguments); }; });
}

int PrintText(const std::string& text) {
  aglet::cli::Console console;
  return console.Conclude(console.Output(text));
}

void AddExamples(CLI::App& command) {
  const std::string notes = command.get_footer().empty() ? "" : command.get_footer() + "\n\n";
  command.footer(notes + "EXAMPLES:" + std::string(aglet::cli::ExamplesOf(command.get_name())));
  command.get_formatter()->enable_footer_formatting(false);
}

void AddOptionsCommand(CLI::App& app, std::function<int()>& command) {
  app.add_subcommand("options", "Print the SET keys and the connectors' options")->callback([&] {
    command = [] { return PrintText(aglet::OptionReference()); };
  });
}

int Run(int argc, char** argv) {
  CLI::App app("Aglet runs the Flink SQL that loads Apache Hudi tables.", "aglet");
  app.set_version_flag("--version", "aglet " AGLET_VERSION);
  ScriptArguments arguments;
  AddScriptOptions(app, arguments);
  std::function<int()> command = [&] { return aglet::cli::RunScript(arguments); };
  aglet::cli::InitArguments init;
  AddInitCommand(app, init, command);
  AddCheckCommand(app, arguments, command);
  aglet::cli::PipelineArguments pipeline;
  AddPipelineCommand(app, arguments, pipeline, command);
  aglet::cli::AddTableCommands(app, command);
  AddOptionsCommand(app, command);
  aglet::cli::VerifyArguments verify_arguments;
  AddVerifyCommand(app, arguments, verify_arguments, command);
  aglet::cli::AddLogFlags(app);
  std::vector<const char*> words(argv, argv + argc);
  // The shells' scripts call this with words that need not parse.
  if (argc > 1 && words[1] == std::string_view("complete")) {
    return PrintText(aglet::cli::Completions(app, std::vector<std::string>(argv + 2, argv + argc)));
  }
  app.footer("With neither -f nor -e, statements are read from standard input; on a terminal, that is the shell.");
  AddExamples(app);
  for (CLI::App* subcommand : app.get_subcommands({})) AddExamples(*subcommand);
  std::ranges::replace(words, std::string_view("-hist"), "--history");  // or it would be -h
  try {
    app.parse(argc, words.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : aglet::cli::kUsageError;
  }
  return command();
}

}  // namespace

int main(int argc, char** argv) {
  PrepareProcess();
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    return aglet::cli::Console().Conclude(aglet::Status::UnknownError(error.what()));
  }
}
