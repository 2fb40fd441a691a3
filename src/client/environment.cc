#include "client/environment.h"

#include "base/log.h"
#include "catalog/rehearsal_catalog.h"
#include "storage/access_options.h"

namespace aglet {

Status Environment::Apply(Options keys) {
  ARROW_ASSIGN_OR_RAISE(settings, exec::Settings::From(keys));
  catalogs.connection_keys = AccessOptions(keys);
  set_keys = std::move(keys);
  return Status::OK();
}

Environment Environment::ForRehearsal() const {
  Environment copy = *this;
  copy.rehearsal = true;
  for (auto& [name, entry] : copy.catalogs.by_name)
    entry.catalog = MakeRehearsalCatalog(entry.catalog, !entry.in_memory);
  return copy;
}

sql::BindContext StatementContext::binding() const {
  const exec::Settings& settings = environment.settings;
  const auto start = settings.batch_mode ? std::optional(settings.runtime.clock->Now()) : std::nullopt;
  return {script,
          environment.catalogs,
          {settings.runtime.time_zone, start, settings.legacy_cast, environment.catalogs.current_database}};
}

Status StatementContext::Done(std::string_view message) const {
  handler.Acknowledge(message);
  return Status::OK();
}

Status StatementContext::Notice(std::string_view message) const {
  if (!environment.rehearsal) Log(LogLevel::kNotice, message);
  return Status::OK();
}

}  // namespace aglet
