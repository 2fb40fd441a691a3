#pragma once

#define AGLET_VERSION "0.2.0"
