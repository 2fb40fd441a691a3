// What statements change in a session, and what one statement has to work with.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "catalog/catalogs.h"
#include "client/session.h"
#include "exec/settings.h"
#include "sql/binder.h"

namespace aglet {

struct Environment {
  Catalogs catalogs;
  Options set_keys;
  Options initial_keys;  // what RESET returns to
  exec::Settings settings;
  // Nothing outside the process may change. Its catalogs are then those of MakeRehearsalCatalog.
  bool rehearsal = false;
};

struct StatementContext {
  Environment& environment;
  const sql::Script& script;
  sql::Span span;
  ResultHandler& handler;

  sql::BindContext binding() const { return {script, environment.catalogs, environment.settings.runtime.time_zone}; }

  Status Done(std::string_view message) const {
    handler.Acknowledge(message);
    return Status::OK();
  }
};

}  // namespace aglet
