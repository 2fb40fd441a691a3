#pragma once

#include <memory>

#include "catalog/catalog.h"

namespace aglet {

// Shows `base` with the changes that are made to it, and never passes those on. A `remote` base is asked only for
// tables that were not created here: every database is taken to exist, and every CREATE and DROP to succeed.
std::unique_ptr<Catalog> MakeRehearsalCatalog(std::shared_ptr<Catalog> base, bool remote);

}  // namespace aglet
